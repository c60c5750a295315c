package order

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

const sealStart = "\n// sheen export may replace this file until it is edited: "

// seal ends a file with the checksum by which a later export knows that nobody has edited it.
func seal(content []byte) []byte {
	sum := sha256.Sum256(content)
	return fmt.Appendf(bytes.Clone(content), "%s%x\n", sealStart, sum[:6])
}

// checkOurs fails if a file exists that is not just as an export left it.
func checkOurs(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if info.Mode().IsRegular() {
		content, err := os.ReadFile(path)
		if end := bytes.LastIndex(content, []byte(sealStart)); err != nil || end >= 0 && bytes.Equal(seal(content[:end]), content) {
			return err
		}
	}
	return notOurs(path)
}

func notOurs(path string) error {
	return fmt.Errorf("%s was not written by an export, or has been edited since; remove it, or choose another place", path)
}

// Save writes the program to out, which is a .go file, or else a folder that gets a whole module.
// It writes nothing if that would replace a file of the user's.
func (r Result) Save(out string) (err error) {
	info, missing := os.Stat(out)
	files := map[string][]byte{out: seal(r.Program)}
	goMod, goSum := filepath.Join(out, "go.mod"), filepath.Join(out, "go.sum")
	switch extension := filepath.Ext(out); {
	case strings.HasSuffix(out, "/") || missing == nil && info.IsDir() || missing != nil && extension == "":
		files = map[string][]byte{filepath.Join(out, "main.go"): seal(r.Program), goMod: seal(r.GoMod), goSum: r.GoSum}
	case extension != ".go":
		return fmt.Errorf("cannot write %s: name a .go file, or a folder (end its name with /)", out)
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if path != goSum {
			err = cmp.Or(err, checkOurs(path))
		} else if exists(goSum) && !exists(goMod) { // it can have no seal, so it belongs to whoever has the go.mod
			err = cmp.Or(err, notOurs(goSum))
		}
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if err == nil {
			err = os.MkdirAll(filepath.Dir(path), 0o777)
		}
		if err == nil {
			err = wholefile.Write(path, files[path])
		}
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
