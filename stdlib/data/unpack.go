package data

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/display"
)

const (
	maxUnpackedBytes = 50_000_000_000
	maxMembers       = 1_000_000
)

// unzip writes an archive's ordinary files into dir. Links are left out: they could point anywhere.
func unzip(ctx context.Context, path, dir string) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := checkMembers(archive.File); err != nil {
		return err
	}
	for _, member := range archive.File {
		if !member.Mode().IsRegular() || strings.HasSuffix(member.Name, `\`) {
			continue
		}
		if err := save(ctx, dir, member.Name, member.Open); err != nil {
			return fmt.Errorf("member %q: %w", member.Name, err)
		}
	}
	return nil
}

// checkMembers can trust the declared sizes, because archive/zip refuses to read past them.
func checkMembers(members []*zip.File) error {
	if len(members) > maxMembers {
		return fmt.Errorf("it has %d members; the limit is %d", len(members), maxMembers)
	}
	var total uint64
	for _, member := range members {
		if _, err := localName(member.Name); err != nil {
			return err
		}
		if member.UncompressedSize64 > maxUnpackedBytes-total {
			return fmt.Errorf("it unpacks to more than the limit of %s", display.Bytes(maxUnpackedBytes))
		}
		total += member.UncompressedSize64
	}
	return nil
}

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
