package render

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// loadFolder loads the files with an ending, in order of name, but not hidden ones.
func loadFolder[T any](folder, ending string, load func(path string) (T, error)) ([]T, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var all []T
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && name[0] != '.' && strings.EqualFold(filepath.Ext(name), ending) {
			loaded, err := load(filepath.Join(folder, name))
			if err != nil {
				return nil, err
			}
			all = append(all, loaded)
		}
	}
	if all == nil {
		return nil, fmt.Errorf("%s has no %s files", folder, ending)
	}
	return all, nil
}
