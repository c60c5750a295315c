package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestRefusesBeforeMakingAnything(t *testing.T) {
	prefix := filepath.Join(t.TempDir(), "prefix")
	t.Setenv("HOME", prefix)
	t.Setenv("PATH", "")
	for arguments, want := range map[string]string{
		"--lab --uninstall": "exclude each other",
		"somewhere":         "after --prefix",
		"-- --no-browser":   "after --lab --",
		"--prefix=":         "needs the name",
		"--prefix=~/tools":  "did not expand",
		"--uninstall":       "not installed",
		"--lab":             "C compiler",
	} {
		command := newCommand()
		command.SetArgs(strings.Fields(arguments))
		if err := command.Execute(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", arguments, err, want)
		}
	}
	if _, err := os.Stat(prefix); err == nil {
		t.Error("the prefix was made")
	}
}

func TestProgress(t *testing.T) {
	for redraw, want := range map[bool]string{
		false: "  Compiling 30% 100% (N s)\n  Linking (N s)\n",
		true:  "  Compiling\r\x1b[K  Compiling 30/100\r\x1b[K  Compiling 31/100\r\x1b[K  Compiling 100/100 (N s)\n  Linking (N s)\n",
	} {
		var out strings.Builder
		steps := &progress{out: &out, redraw: redraw}
		for _, done := range []int{30, 31, 100} {
			steps.report("Compiling", done, 100)
		}
		steps.report("Linking", 0, 0)
		steps.finish()
		if got := regexp.MustCompile(`\(\d+ s\)`).ReplaceAllString(out.String(), "(N s)"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
