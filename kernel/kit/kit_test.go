package kit

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestMissingCompilerNamesTheCure(t *testing.T) {
	if err := CheckCompiler(); err != nil {
		t.Fatal(err)
	}
	t.Setenv("CC", "no-such-compiler")
	_, err := Build(t.Context(), ".", t.TempDir(), nil)
	if err == nil || !strings.Contains(err.Error(), "no-such-compiler") || !strings.Contains(err.Error(), "Get one with") {
		t.Errorf("got %v", err)
	}
}

func TestIncompleteKitIsRefused(t *testing.T) {
	if _, err := Open(t.TempDir()); err == nil || !strings.Contains(err.Error(), "go run ./install") {
		t.Errorf("got %v", err)
	}
}

func TestThinLinkingNeedsTheWorkerToPass(t *testing.T) {
	t.Setenv("SHEEN_LINK", "")
	for script, want := range map[string]string{"exit 0": "", "echo wrong sum; echo more; exit 1": "install: wrong sum", "kill -KILL $$": "killed"} {
		k := Kit{Dir: t.TempDir()}
		if k.ThinLinking() == nil {
			t.Error("it is on before any test")
		}
		if err := errors.Join(os.WriteFile(k.Worker(), []byte("#!/bin/sh\n"+script), 0o700), k.testThinLinking(t.Context())); err != nil {
			t.Fatal(err)
		}
		if err := k.ThinLinking(); (err == nil) != (want == "") || err != nil && !strings.HasSuffix(err.Error(), want) {
			t.Errorf("after %q got %v, want %q", script, err, want)
		}
	}
}

func TestGoIsPinnedToTheModulesToolchain(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module m\ngo 1.26.0\ntoolchain go1.26.3\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOTOOLCHAIN", "local")
	settings := slices.DeleteFunc(Go(t.Context(), dir, "version").Environ(), func(s string) bool { return !strings.HasPrefix(s, "GOTOOLCHAIN=") })
	if !slices.Equal(settings, []string{"GOTOOLCHAIN=go1.26.3"}) {
		t.Errorf("got %v", settings)
	}
}
