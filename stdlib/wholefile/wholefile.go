// Package wholefile replaces a user's file in one step, so that a failure leaves the old one.
package wholefile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Write makes or replaces a file, keeping its permissions and any link to it.
func Write(path string, content []byte) error {
	return Stream(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// Stream is [Write] for what fill writes.
func Stream(path string, fill func(io.Writer) error) error {
	file, err := begin(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := fill(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// Check finds out whether [Write] could begin, and changes nothing.
func Check(path string) error {
	file, err := begin(path)
	if err != nil {
		return err
	}
	return file.Cleanup()
}

func begin(path string) (*renameio.PendingFile, error) {
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		path, err = target, checkReplaceable(target)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)),
		renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if failed, ok := errors.AsType[*fs.PathError](err); ok { // the user never named the temporary file
		failed.Op, failed.Path = "cannot write in the folder", filepath.Dir(path)
	}
	return file, err
}

// checkReplaceable honours a file's being read-only, which renaming over it would not.
func checkReplaceable(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return file.Close()
}
