// Build makes the program gpucheck, with all that it runs packed into its own file. It needs cuda.h, but no card.
//
//	go run ./stdlib/internal/gpucheck/build FILE
package main

import (
	"archive/tar"
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/sheen-lab/sheen/stdlib/cuda"
	"github.com/sheen-lab/sheen/stdlib/cuda/provision"
)

const largest = 50e6 // bytes

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage, in the root of a checkout: go run ./stdlib/internal/gpucheck/build FILE")
		os.Exit(2)
	}
	if err := build(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "build:", err)
		os.Exit(1)
	}
}

func build(path string) error {
	scratch, err := os.MkdirTemp("", "sheen-gpucheck")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	for _, arguments := range [][]string{
		{"test", "-c", "-vet=off", "-o", scratch + "/", "./stdlib/nn/internal/gpu", "./stdlib/nn", "./stdlib/models"},
		{"build", "-o", scratch + "/", "./stdlib/internal/bench", "./stdlib/internal/gpucheck"},
	} {
		command := exec.Command("go", slices.Insert(arguments, 1, "-tags=cu", "-ldflags=-s -w")...)
		command.Stderr = os.Stderr
		if err := provision.WithBinding(context.Background(), cuda.Roots(), command); err != nil {
			return err
		}
	}
	for _, folder := range []string{"stdlib/nn/testdata", "stdlib/models/testdata"} {
		if err := os.CopyFS(filepath.Join(scratch, "testdata"), os.DirFS(folder)); err != nil {
			return err
		}
	}
	launcher, err := os.ReadFile(filepath.Join(scratch, "gpucheck"))
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o777)
	if err != nil {
		return err
	}
	_, err = file.Write(launcher)
	err = errors.Join(err, os.Remove(filepath.Join(scratch, "gpucheck")), pack(file, scratch))
	size, sizeErr := file.Seek(0, io.SeekCurrent)
	if err := errors.Join(err, sizeErr, file.Close()); err != nil {
		return err
	}
	if fmt.Printf("%s has %.1f MB\n", path, float64(size)/1e6); size > largest {
		return fmt.Errorf("that is over %g MB", largest/1e6)
	}
	return nil
}

// pack writes a zip archive, which can be found from a file's end. Its one member holds all the files, so
// that what the programs have in common takes room only once.
func pack(to io.Writer, folder string) error {
	outer := zip.NewWriter(to)
	member, err := outer.CreateHeader(&zip.FileHeader{Name: "all.tar.zst"})
	if err != nil {
		return err
	}
	compressed, err := zstd.NewWriter(member, zstd.WithEncoderLevel(zstd.SpeedBestCompression), zstd.WithWindowSize(1<<26))
	if err != nil {
		return err
	}
	files := tar.NewWriter(compressed)
	return errors.Join(files.AddFS(os.DirFS(folder)), files.Close(), compressed.Close(), outer.Close())
}
