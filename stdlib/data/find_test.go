package data

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestFind(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{".git/x", "a/b/x/x", "a/b/c/x", "a/y", "b/y"} {
		if err := os.MkdirAll(filepath.Join(dir, path), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := Find(dir, "x"); got != filepath.Join(dir, "a/b/x") {
		t.Errorf("got %q, %v", got, err)
	}
	_, err := Find(dir, "y")
	checkError(t, err, "could be")
	_, err = Find(dir, "z")
	checkError(t, err, "nothing under")
}
