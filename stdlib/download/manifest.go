package download

import (
	"context"
	_ "embed"
	"strconv"
	"strings"
)

// manifest has a line for each pinned file: its set, name, size and MD5, and its place under gitHub.
//
//go:embed manifest.txt
var manifest string

// gitHub is a variable so that tests can serve their own.
var gitHub = "https://raw.githubusercontent.com/"

func pinned(set string) (files []File) {
	for line := range strings.Lines(manifest) {
		if fields := strings.Fields(line); fields[0] == set {
			size, _ := strconv.ParseInt(fields[2], 10, 64) // a test compares the manifest with the files
			files = append(files, File{fields[1], size, "md5:" + fields[3], gitHub + fields[4]})
		}
	}
	return files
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
