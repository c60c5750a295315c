package lab

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// CopyNotebooks copies the notebooks that dir lacks into it, and returns their paths. A file that
// exists is never touched.
func CopyNotebooks(notebooks fs.FS, dir string) (copied []string, err error) {
	err = fs.WalkDir(notebooks, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".ipynb" || entry.IsDir() || strings.Contains("/"+name, "/.") {
			return err
		}
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		content, err := fs.ReadFile(notebooks, name)
		if err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		copied = append(copied, path)
		// Half a notebook would never be replaced.
		return renameio.WriteFile(path, content, 0o666)
	})
	return copied, err
}
