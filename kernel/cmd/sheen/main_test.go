package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/internal/jupytertest"
	"github.com/sheen-lab/sheen/kernel/internal/scripted"
	"github.com/sheen-lab/sheen/stdlib/download"
)

var must = jupytertest.Check

// asSheen, set in its environment, makes the test binary act as sheen on a scripted runner.
const asSheen = "SHEEN_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asSheen) == "" {
		os.Exit(m.Run())
	}
	var last *scripted.Runner
	status := execute(func(dir string, output func(cell.Output)) (runner, error) {
		last = scripted.New(dir, output)
		return last, nil
	})
	if last != nil {
		select {
		case <-last.Closed:
		default:
			panic("the runner was left open")
		}
	}
	os.Exit(status)
}

func command(t *testing.T, args ...string) *exec.Cmd {
	program, err := os.Executable()
	must(t, err)
	sheen := exec.CommandContext(t.Context(), program, args...)
	sheen.Env = append(os.Environ(), asSheen+"=1", "JPY_PARENT_PID=")
	return sheen
}

// sheen runs the command, checks its exit status and that each want is in what it printed, and
// returns its standard output.
func sheen(t *testing.T, line string, status int, want ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	run := command(t, strings.Fields(line)...)
	run.Stdout, run.Stderr = &stdout, &stderr
	err := run.Run()
	printed := stdout.String() + stderr.String()
	if run.ProcessState.ExitCode() != status {
		t.Errorf("sheen %s: %v, want status %d\n%s", line, err, status, printed)
	}
	for _, text := range want {
		if !strings.Contains(printed, text) {
			t.Errorf("sheen %s does not print %q:\n%s", line, text, printed)
		}
	}
	return stdout.String()
}

func TestSmallCommands(t *testing.T) {
	sheen(t, "version", 0, "sheen 0.", "go1.")
	sheen(t, "rnu", 1, "unknown command", "run")
	sheen(t, "data fetsh", 1, "unknown command")
	sheen(t, "lab --port 1", 1, "see `sheen lab --help`")
	sheen(t, "lab a b", 1, "after --")
	sheen(t, "uninstall", 1, "not part of an installation")
	for _, set := range download.Sets() {
		sheen(t, "data list", 0, set.Name, set.URL, set.Licence)
	}
	t.Chdir(t.TempDir())
	sheen(t, "data fetch sets unheard-of", 1, "unheard-of")
	sheen(t, "data list", 0, "only if it is named", "checksum  none", "python    import safetensors")
}

func TestDoctorSaysHowToMend(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("file", nil, 0o600))
	t.Setenv("PATH", "")
	t.Setenv("SHEEN_CACHE", "file/cache")
	t.Setenv("SHEEN_DATA", "missing")
	t.Setenv("CUDA_VISIBLE_DEVICES", "")
	want := []string{"go run ./install", "test cells printed", "pip install jupyterlab", "set SHEEN_CACHE", "sheen data fetch", "install again with --gpu"}
	for _, name := range []string{"install", "C compiler", "cells", "kernelspec", "Jupyter", "cache", "SHEEN_DATA"} {
		want = append(want, fmt.Sprintf("FAIL  %-10s", name))
	}
	sheen(t, "doctor", 1, want...)
	sheen(t, "lab", 1, "SHEEN_DATA must name a folder")

	t.Setenv("SHEEN_CACHE", "not/made/yet")
	t.Setenv("SHEEN_DATA", ".")
	sheen(t, "doctor", 1, "ok    cache", "note  SHEEN_DATA  /", " lacks "+download.Sets()[0].Name)
}

// The kernel's start is quick only as long as it initialises none of these.
func TestLinksNoHeavyPackage(t *testing.T) {
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	must(t, err)
	for _, heavy := range []string{"gonum.org/", "gorgonia.org/", "/yaegi", "/chroma", "/stdlib/fig"} {
		if strings.Contains(string(listed), heavy) {
			t.Errorf("sheen links %s", heavy)
		}
	}
}
