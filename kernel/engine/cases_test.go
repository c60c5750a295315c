package engine_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/kernel/cell"
)

var (
	cellLine   = regexp.MustCompile(`(?m)^-- cell --\n`)
	stdoutLine = regexp.MustCompile(`(?m)^-- stdout --\n`)
)

// TestCases runs each case of testdata/cells in a fresh kernel; testdata/README.md has the format.
func TestCases(t *testing.T) {
	paths, err := filepath.Glob("testdata/cells/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			halves := stdoutLine.Split(string(text), 2)
			n, got := open(t), ""
			for _, code := range cellLine.Split(halves[0], -1)[1:] {
				got += n.run(strings.TrimSuffix(code, "\n"))
				if notes := n.text(cell.Stderr); notes != "" && strings.HasPrefix(filepath.Base(path), "quiet_") {
					t.Errorf("needless notes: %s", notes)
				}
			}
			if got != halves[1] {
				t.Errorf("printed\n%s\nwant\n%s", got, halves[1])
			}
		})
	}
}
