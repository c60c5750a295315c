package store

import (
	"os"
	"path/filepath"
)

// Environment returns this process's, for one that works in another folder.
func Environment() []string {
	environment := os.Environ()
	for _, name := range []string{"SHEEN_DATA", "SHEEN_CACHE"} {
		if path, err := filepath.Abs(os.Getenv(name)); err == nil && os.Getenv(name) != "" {
			environment = append(environment, name+"="+path)
		}
	}
	return environment
}
