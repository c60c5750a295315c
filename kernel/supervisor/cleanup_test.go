package supervisor

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func isGone(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func TestOnlyAbandonedFoldersAreSwept(t *testing.T) {
	parent, elsewhere := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", parent)
	living, err := newFolder()
	check(t, err)
	<-living.swept
	abandoned, other, precious := filepath.Join(parent, folderPrefix+"1"), filepath.Join(parent, "sheen-notes"), filepath.Join(elsewhere, "data")
	for _, dir := range []string{filepath.Join(abandoned, "cell"), other, precious} {
		check(t, os.MkdirAll(dir, 0o700))
	}
	check(t, os.Symlink(elsewhere, filepath.Join(parent, folderPrefix+"2")))

	next, err := newFolder()
	check(t, err)
	info, err := os.Stat(next.path)
	check(t, err)
	if info.Mode().Perm() != 0o700 {
		t.Errorf("the folder's mode is %v", info.Mode())
	}
	check(t, next.remove())
	for path, want := range map[string]bool{abandoned: true, next.path: true, living.path: false, other: false, precious: false} {
		if isGone(path) != want {
			t.Errorf("%s is gone: %t", path, !want)
		}
	}
	check(t, living.remove())
}

// The worker here never looks at its orders, and has a child. Both hold a FIFO open while they live.
func TestNothingOutlivesAKilledKernel(t *testing.T) {
	const role = "SHEEN_TEST_WORKER"
	if program := os.Getenv(role); program != "" {
		temp, err := newFolder()
		check(t, err)
		worker, err := spawn(program, filepath.Dir(program), temp.path)
		check(t, err)
		fmt.Println(temp.path)
		<-worker.done
		return
	}
	dir := t.TempDir()
	program := filepath.Join(dir, "worker")
	check(t, exec.Command("mkfifo", filepath.Join(dir, "alive")).Run())
	check(t, os.WriteFile(program, []byte("#!/bin/sh\nexec >alive\nsleep 1000 &\necho started\nwait\n"), 0o700))
	kernel := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
	kernel.Env = append(os.Environ(), role+"="+program, "TMPDIR="+dir)
	printed, err := kernel.StdoutPipe()
	check(t, err)
	check(t, kernel.Start())
	temp, _, err := bufio.NewReader(printed).ReadLine()
	check(t, err)
	alive, err := os.Open(filepath.Join(dir, "alive"))
	check(t, err)
	defer alive.Close()
	_, _, err = bufio.NewReader(alive).ReadLine()
	check(t, err)
	if isGone(string(temp)) {
		t.Fatalf("there is no folder %s", temp)
	}

	check(t, kernel.Process.Kill())
	_ = kernel.Wait()                                  // reports the kill
	_ = alive.SetDeadline(time.Now().Add(time.Minute)) // not on every system
	_, err = io.ReadAll(alive)
	check(t, err)
	for began := time.Now(); !isGone(string(temp)); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatalf("%s is still there", temp)
		}
	}
}
