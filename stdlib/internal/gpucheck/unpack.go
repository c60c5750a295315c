package main

import (
	"archive/tar"
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"
)

// unpack copies out the files that package build put after this program.
func unpack(folder string) error {
	outer, err := zip.OpenReader("/proc/self/exe")
	if err != nil {
		return fmt.Errorf("this program holds no tests; make it with `go run ./stdlib/internal/gpucheck/build FILE`: %w", err)
	}
	defer outer.Close()
	member, err := outer.Open("all.tar.zst")
	if err != nil {
		return err
	}
	content, err := zstd.NewReader(member)
	if err != nil {
		return err
	}
	defer content.Close()
	for files := tar.NewReader(content); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		path := filepath.Join(folder, header.Name)
		if header.Typeflag == tar.TypeDir {
			err = os.Mkdir(path, 0o777)
		} else if data, readErr := io.ReadAll(files); readErr != nil {
			err = readErr
		} else {
			err = os.WriteFile(path, data, 0o777)
		}
		if err != nil {
			return err
		}
	}
}
