package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// localName turns a name from outside, with either kind of slash, into a relative path.
func localName(name string) (string, error) {
	local := filepath.FromSlash(strings.ReplaceAll(name, `\`, "/"))
	if !filepath.IsLocal(local) {
		return "", fmt.Errorf("the name %q tries to leave its folder", name)
	}
	return local, nil
}

// save writes a new file under dir.
func save(ctx context.Context, dir, name string, open func() (io.ReadCloser, error)) error {
	local, err := localName(name)
	if err != nil {
		return err
	}
	source, err := open()
	if err != nil {
		return err
	}
	defer source.Close()
	path := filepath.Join(dir, local)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, interruptible(ctx, source))
	return errors.Join(err, file.Close())
}

func copyInto(ctx context.Context, dir, name, path string) error {
	return save(ctx, dir, name, func() (io.ReadCloser, error) { return os.Open(path) })
}

type readerFunc func([]byte) (int, error)

func (read readerFunc) Read(buffer []byte) (int, error) { return read(buffer) }

func interruptible(ctx context.Context, source io.Reader) io.Reader {
	return readerFunc(func(buffer []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		return source.Read(buffer)
	})
}
