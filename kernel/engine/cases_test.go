package engine_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/internal/kittest"
)

var (
	cellLine       = regexp.MustCompile(`(?m)^-- cell --\n`)
	printStatement = regexp.MustCompile(`(?m)(^\s*|[{;] )fmt\.Print`)
	stdoutLine     = regexp.MustCompile(`(?m)^-- stdout --\n`)
)

// A case allocates too little to start the collector, so under stress this goes before each print.
// It collects with the case's frames on the stack, then sets off a cycle that runs beside what follows.
const collection = `runtime.GC(); _ = strings.Repeat("x", 4<<20); `

// TestCases runs each case in a fresh kernel, linked both ways; testdata/README.md has the format.
// Under stress the collector also runs as often as it will, checks its own marking, and overwrites
// what it frees.
func TestCases(t *testing.T) {
	bothLinks(t, func(t *testing.T) {
		t.Run("calm", func(t *testing.T) { runCases(t, false) })
		t.Run("stress", func(t *testing.T) {
			t.Setenv("GOGC", "0")
			t.Setenv("GODEBUG", "clobberfree=1,gccheckmark=1")
			runCases(t, true)
		})
	})
}

func runCases(t *testing.T, stress bool) {
	for _, dir := range []string{"testdata/cells", filepath.Join(kittest.Root(), "..", "shared", "cells")} {
		paths, _ := filepath.Glob(filepath.Join(dir, "*.txt"))
		if len(paths) == 0 {
			t.Run("absent", func(t *testing.T) { t.Skip("there are no cases in", dir) })
		}
		for _, path := range paths {
			t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
				t.Parallel()
				runCase(t, path, stress)
			})
		}
	}
}

func runCase(t *testing.T, path string, stress bool) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	halves := stdoutLine.Split(string(text), 2)
	n, got := open(t), ""
	if stress {
		halves[0] = printStatement.ReplaceAllString(halves[0], "${1}"+collection+"fmt.Print")
	}
	for _, code := range cellLine.Split(halves[0], -1)[1:] {
		got += n.run(strings.TrimSuffix(code, "\n"))
		if notes := n.text(cell.Stderr); notes != "" && strings.HasPrefix(filepath.Base(path), "quiet_") {
			t.Errorf("needless notes: %s", notes)
		}
	}
	if got != halves[1] {
		t.Errorf("printed\n%s\nwant\n%s", got, halves[1])
	}
}
