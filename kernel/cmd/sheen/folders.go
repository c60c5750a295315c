package main

import (
	"fmt"
	"os"
	"path/filepath"
)

// anchorFolders makes relative SHEEN_DATA and SHEEN_CACHE absolute, since cells run in their
// notebook's folder. They are taken from typedIn, or from the current folder if that is "".
func anchorFolders(typedIn string) error {
	for _, name := range []string{"SHEEN_DATA", "SHEEN_CACHE"} {
		folder := os.Getenv(name)
		if folder == "" || filepath.IsAbs(folder) {
			continue
		}
		base, err := filepath.Abs(typedIn)
		if err == nil {
			// To the system, ".." is the parent of the real folder and not of a link to it.
			base, err = filepath.EvalSymlinks(base)
		}
		if err == nil {
			err = os.Setenv(name, filepath.Join(base, folder))
		}
		if err != nil {
			return fmt.Errorf("%s is the relative path %s: %w; give its full path", name, folder, err)
		}
	}
	return nil
}
