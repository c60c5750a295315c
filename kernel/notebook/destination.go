package notebook

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// Destinations returns the file to which each input's result goes. The argument out is one
// .ipynb or .html file, or else a folder, where results keep the names of their inputs. An input
// is a destination only if out names it.
func Destinations(inputs []string, out string) ([]string, error) {
	info, err := os.Stat(out)
	isFolder := strings.HasSuffix(out, "/") || (err == nil && info.IsDir())
	switch extension := filepath.Ext(out); {
	case isFolder:
	case extension == ".ipynb" || extension == ".html":
		if len(inputs) > 1 {
			return nil, fmt.Errorf("%d notebooks cannot all be written to %s: name a folder", len(inputs), out)
		}
		return []string{out}, nil
	case extension != "" || err == nil:
		return nil, fmt.Errorf("cannot write %s: name an .ipynb or .html file, or a folder (end its name with /)", out)
	}
	var destinations []string
	for _, input := range inputs {
		destination := filepath.Join(out, strings.TrimSuffix(filepath.Base(input), ".ipynb")+".ipynb")
		if slices.Contains(destinations, destination) {
			return nil, fmt.Errorf("two notebooks would both be written to %s: run them apart", destination)
		}
		if slices.ContainsFunc(inputs, func(input string) bool { return sameFile(input, destination) }) {
			return nil, fmt.Errorf("writing to the folder %s would overwrite an input; to mean that, say -o %s", out, destination)
		}
		destinations = append(destinations, destination)
	}
	return destinations, nil
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// CheckWritable makes the folder of a destination and finds out, ahead of a long run, whether
// WriteFile would succeed.
func CheckWritable(path string) error {
	file, err := pendingFile(path)
	if err != nil {
		return err
	}
	return file.Cleanup()
}

// WriteFile replaces a file in one step, keeping its permissions and any link to it.
func WriteFile(path string, content []byte) error {
	file, err := pendingFile(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if _, err := file.Write(content); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

func pendingFile(path string) (file *renameio.PendingFile, err error) {
	switch target, linkErr := filepath.EvalSymlinks(path); {
	case linkErr == nil:
		path = target
		err = checkReplaceable(path)
	case errors.Is(linkErr, fs.ErrNotExist):
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	default:
		err = linkErr
	}
	if err == nil {
		file, err = renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)),
			renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return file, nil
}

// checkReplaceable honours a file's being read-only, which renaming over it would not.
func checkReplaceable(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return file.Close()
}
