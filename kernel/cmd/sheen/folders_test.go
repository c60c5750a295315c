package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/sheen-lab/sheen/kernel/internal/jupytertest"
	"github.com/sheen-lab/sheen/kernel/notebook"
)

// linkedFolder returns a new folder, and a link from elsewhere to its subfolder "work".
func linkedFolder(t *testing.T) (parent, link string) {
	parent, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	link = filepath.Join(t.TempDir(), "link")
	must(t, os.Mkdir(filepath.Join(parent, "work"), 0o700))
	must(t, os.Symlink(filepath.Join(parent, "work"), link))
	return parent, link
}

func TestRunTakesRelativeFoldersFromWhereItIsTyped(t *testing.T) {
	parent, link := linkedFolder(t)
	t.Chdir(link)
	t.Setenv("SHEEN_DATA", "../sets")
	t.Setenv("SHEEN_CACHE", "cache")
	write(t, "deep/down.ipynb", notebook.New("env SHEEN_DATA", "env SHEEN_CACHE"))
	if got, want := sheen(t, "run deep/down.ipynb", 0), parent+"/sets\n"+parent+"/work/cache\n"; got != want {
		t.Errorf("cells see %q, want %q", got, want)
	}
}

func TestKernelTakesRelativeFoldersFromWhereJupyterWasTyped(t *testing.T) {
	parent, link := linkedFolder(t)
	kernel, client, id := startKernel(t, "PWD="+link, "SHEEN_DATA=../sets")
	must(t, kernel.Process.Signal(os.Interrupt))
	wantEnding(t, client, id, "Interrupted")
	var printed any
	for _, message := range client.Published(client.Send(client.Shell, "execute_request", jupytertest.Object{"code": "env SHEEN_DATA"})) {
		if message.Type == "stream" {
			printed = message.Content["text"]
		}
	}
	if want := parent + "/sets\n"; printed != want {
		t.Errorf("cells see %q, want %q", printed, want)
	}
}
