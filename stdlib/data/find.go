package data

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Find returns the path of the folder or file with the given name that lies least deep under dir.
// It does not look inside hidden folders or __MACOSX. Two matches at the same depth are an error.
func Find(dir, name string) (string, error) {
	for level := []string{dir}; len(level) > 0; {
		var matches, deeper []string
		for _, parent := range level {
			entries, err := os.ReadDir(parent)
			if err != nil {
				return "", fmt.Errorf("looking for %q: %w", name, err)
			}
			for _, entry := range entries {
				path := filepath.Join(parent, entry.Name())
				if entry.Name() == name {
					matches = append(matches, path)
				} else if entry.IsDir() && entry.Name() != "__MACOSX" && !strings.HasPrefix(entry.Name(), ".") {
					deeper = append(deeper, path)
				}
			}
		}
		if len(matches) > 1 {
			return "", fmt.Errorf("%q could be %s or %s; search under one of their parents", name, matches[0], matches[1])
		}
		if len(matches) == 1 {
			return matches[0], nil
		}
		level = deeper
	}
	return "", fmt.Errorf("nothing under %s is named %q", dir, name)
}
