package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/sheen-lab/sheen/kernel/internal/jupytertest"
)

// startKernel returns a kernel's process and client, and the id of a cell that it is running.
func startKernel(t *testing.T, environment ...string) (*exec.Cmd, *jupytertest.Client, string) {
	connection := jupytertest.NewConnection(t, "ipc")
	text, err := json.Marshal(connection)
	must(t, err)
	path := filepath.Join(t.TempDir(), "kernel.json")
	must(t, os.WriteFile(path, text, 0o600))
	kernel := command(t, "kernel", path, "--front-end-option=1")
	kernel.Env, kernel.Stderr = append(kernel.Env, environment...), os.Stderr
	must(t, kernel.Start())
	client := jupytertest.Connect(t, connection)
	return kernel, client, client.StartCell("block")
}

func wantEnding(t *testing.T, client *jupytertest.Client, id, want string) {
	t.Helper()
	if reply := client.Reply(client.Shell, id); reply["ename"] != want {
		t.Errorf("the cell ended with %v, want %s", reply, want)
	}
}

func TestSIGINTInterruptsAndSIGTERMEnds(t *testing.T) {
	kernel, client, id := startKernel(t)
	must(t, kernel.Process.Signal(os.Interrupt))
	wantEnding(t, client, id, "Interrupted")
	id = client.StartCell("block")
	must(t, kernel.Process.Signal(syscall.SIGTERM))
	wantEnding(t, client, id, "Closed")
	must(t, kernel.Wait())
}

func TestKernelEndsWithItsServer(t *testing.T) {
	server := exec.CommandContext(t.Context(), "sleep", "600")
	must(t, server.Start())
	kernel, client, id := startKernel(t, "JPY_PARENT_PID="+strconv.Itoa(server.Process.Pid))
	must(t, server.Process.Kill())
	_ = server.Wait() // reports the kill
	wantEnding(t, client, id, "Closed")
	must(t, kernel.Wait())
}

func TestKernelNeedsConnectionFile(t *testing.T) {
	sheen(t, "kernel missing.json", 1, "connection file", "missing.json")
}
