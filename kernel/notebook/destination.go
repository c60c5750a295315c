package notebook

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// Inputs replaces each folder by its notebooks and those of the folders in it, but for hidden ones
// and the folder out. It looks no deeper, where studies keep their copies.
func Inputs(names []string, out string) (inputs []string, err error) {
	for _, name := range names {
		if info, err := os.Stat(name); err != nil || !info.IsDir() {
			inputs = append(inputs, name)
			continue
		}
		before := len(inputs)
		for _, pattern := range []string{"[^.]*.ipynb", "[^.]*/[^.]*.ipynb"} {
			found, _ := fs.Glob(os.DirFS(name), pattern) // only a bad pattern fails
			for _, file := range found {
				if input := filepath.Join(name, file); filepath.Dir(file) == "." || !sameFile(filepath.Dir(input), out) {
					inputs = append(inputs, input)
				}
			}
		}
		if len(inputs) == before {
			return nil, fmt.Errorf("the folder %s has no notebooks", name)
		}
	}
	return inputs, nil
}

// Destinations returns the file to which each input's result goes. The argument out is one
// .ipynb or .html file, or else a folder, where results keep the names of their inputs and their
// places among each other. An input is a destination only if out names it.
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
	names, err := belowCommonFolder(inputs)
	if err != nil {
		return nil, err
	}
	var destinations []string
	for _, name := range names {
		destination := filepath.Join(out, strings.TrimSuffix(name, ".ipynb")+".ipynb")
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

// belowCommonFolder returns the files' paths from the deepest folder that holds them all.
func belowCommonFolder(files []string) ([]string, error) {
	paths, common := make([]string, len(files)), ""
	for i, file := range files {
		var err error
		if paths[i], err = filepath.Abs(file); err != nil {
			return nil, err
		}
		if i == 0 {
			common, _ = filepath.Split(paths[i])
		}
		for !strings.HasPrefix(paths[i], common) {
			common, _ = filepath.Split(strings.TrimSuffix(common, "/"))
		}
	}
	for i := range paths {
		paths[i] = paths[i][len(common):]
	}
	return paths, nil
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// CheckWritable makes the folder of a destination and finds out, ahead of a long run, whether
// WriteFile would succeed.
func CheckWritable(path string) error { return inFolder(path, wholefile.Check) }

// WriteFile makes the folder of a destination, and replaces the file in one step.
func WriteFile(path string, content []byte) error {
	return inFolder(path, func(path string) error { return wholefile.Write(path, content) })
}

func inFolder(path string, write func(path string) error) error {
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		err = write(path)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
