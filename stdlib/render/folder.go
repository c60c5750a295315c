package render

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// filesIn lists the files with an ending, in order of name, but not hidden ones.
func filesIn(folder, ending string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && name[0] != '.' && strings.EqualFold(filepath.Ext(name), ending) {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	if paths == nil {
		return nil, fmt.Errorf("%s has no %s files", folder, ending)
	}
	return paths, nil
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
