package download

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// manifest has a line for each pinned file: its set, name, size, checksum and address.
//
//go:embed manifest.txt
var manifest string

func pinned(set string) (files []File) {
	for line := range strings.Lines(manifest) {
		if fields := strings.Fields(line); fields[0] == set {
			size, _ := strconv.ParseInt(fields[2], 10, 64) // a test compares the manifest with the files
			files = append(files, File{fields[1], size, fields[3], fields[4]})
		}
	}
	return files
}

// ReadPinned returns the contents of a small set's files by name. Each is checked wherever it came
// from, as a program that other people's browsers will run must be.
func ReadPinned(ctx context.Context, set string) (map[string][]byte, error) {
	dir, err := Fetch(ctx, set)
	if err != nil {
		return nil, err
	}
	contents := map[string][]byte{}
	for _, file := range pinned(set) {
		path := filepath.Join(dir, file.Name)
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		damage, err := file.verify(ctx, bytes.NewReader(content), int64(len(content)))
		if err != nil {
			return nil, err
		}
		if damage != "" {
			return nil, fmt.Errorf("%s is not the pinned release: %s; delete %s and fetch it again", path, damage, dir)
		}
		contents[file.Name] = content
	}
	return contents, nil
}

// placePinned puts a set's files in dir, with R's data frames as CSV.
func placePinned(ctx context.Context, set string, files []File, dir string) error {
	paths, err := downloadAll(ctx, set, files)
	if err != nil {
		return err
	}
	for i, file := range files {
		if stem, isR := strings.CutSuffix(file.Name, ".rda"); isR {
			err = saveFrame(ctx, dir, stem+".csv", paths[i])
		} else {
			err = copyInto(ctx, dir, file.Name, paths[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}
