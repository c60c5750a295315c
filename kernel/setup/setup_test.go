package setup

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newTarget(t *testing.T) Target {
	target, err := NewTarget(filepath.Join(t.TempDir(), "my tools"))
	check(t, err)
	return target
}

// writing fills a build with a program that holds text.
func writing(text string) func(Build) error {
	return func(build Build) error {
		return errors.Join(
			os.WriteFile(build.Program(), []byte(text), 0o700),
			os.Mkdir(build.Kit(), 0o700),
			os.WriteFile(filepath.Join(build.Kit(), "archive"), nil, 0o666),
		)
	}
}

func install(t *testing.T, target Target, text string) Build {
	t.Helper()
	check(t, Install(t.Context(), target, io.Discard, writing(text)))
	build, err := target.Prefix.current()
	check(t, err)
	return build
}

func wantInstalled(t *testing.T, target Target, text string, builds int) {
	t.Helper()
	got, err := os.ReadFile(target.Prefix.Program())
	check(t, err)
	if found, _ := target.Prefix.builds(); string(got) != text || len(found) != builds {
		t.Errorf("the program is %q among %q, want %q among %d", got, found, text, builds)
	}
}

func walk(t *testing.T, target Target, visit func(name string, mode fs.FileMode)) {
	t.Helper()
	check(t, fs.WalkDir(os.DirFS(string(target.Prefix)), ".", func(name string, entry fs.DirEntry, err error) error {
		check(t, err)
		info, err := entry.Info()
		check(t, err)
		visit(name, info.Mode())
		return nil
	}))
}

func TestInstallRegistersKernel(t *testing.T) {
	target := newTarget(t)
	if build := install(t, target, "one"); build.Prefix() != target.Prefix {
		t.Errorf("%s has the prefix %s", build, build.Prefix())
	}
	var spec kernelspec
	check(t, wholefile.ReadJSON(filepath.Join(string(target.Prefix), "share/jupyter/kernels/sheen/kernel.json"), &spec))
	if want := []string{string(target.Prefix) + "/bin/sheen", "kernel", "{connection_file}"}; !slices.Equal(spec.Argv, want) || spec.Language != "go" {
		t.Errorf("the kernelspec is %+v", spec)
	}
}

func TestOthersMayReadButNotWrite(t *testing.T) {
	for _, umask := range []int{0o077, 0} {
		target := newTarget(t)
		before := syscall.Umask(umask)
		install(t, target, "one")
		syscall.Umask(before)
		walk(t, target, func(name string, mode fs.FileMode) {
			if name != "lib/sheen/lock" && name != "bin/sheen" && mode.Perm() != 0o755 && mode != 0o644 {
				t.Errorf("under umask %o, %s has mode %v", umask, name, mode)
			}
		})
	}
}

func TestFailedOrInterruptedInstallChangesNothing(t *testing.T) {
	target := newTarget(t)
	install(t, target, "one")
	broken := errors.New("self-test failed")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, want := range []error{broken, context.Canceled} {
		err := Install(ctx, target, io.Discard, func(build Build) error {
			check(t, writing("two")(build))
			wantInstalled(t, target, "one", 2)
			if errors.Is(want, broken) {
				return broken
			}
			cancel()
			return nil
		})
		if !errors.Is(err, want) {
			t.Errorf("Install gives %v, want %v", err, want)
		}
		wantInstalled(t, target, "one", 1)
	}
}

func TestHeldBuildOutlivesReinstall(t *testing.T) {
	target := newTarget(t)
	release, err := install(t, target, "one").Hold()
	check(t, err)
	check(t, os.Mkdir(filepath.Join(target.Prefix.lib(), buildPrefix+"killed"), 0o700))
	install(t, target, "two")
	wantInstalled(t, target, "two", 2)
	if err := Uninstall(t.Context(), target.Prefix, io.Discard); err == nil || !strings.Contains(err.Error(), "is running") {
		t.Errorf("Uninstall gives %v", err)
	}
	wantInstalled(t, target, "two", 2)
	release()
	install(t, target, "three")
	wantInstalled(t, target, "three", 1)
}

// A signal is a writer that says when it is written to.
type signal chan struct{}

func (s signal) Write(p []byte) (int, error) {
	close(s)
	return len(p), nil
}

func TestInstallersTakeTurns(t *testing.T) {
	target := newTarget(t)
	waiting, second := make(signal), make(chan error)
	check(t, Install(t.Context(), target, io.Discard, func(build Build) error {
		go func() { second <- Install(t.Context(), target, waiting, writing("second")) }()
		<-waiting
		return writing("first")(build)
	}))
	check(t, <-second)
	wantInstalled(t, target, "second", 1)
}

func TestForeignProgramIsLeftAlone(t *testing.T) {
	target := newTarget(t)
	check(t, os.MkdirAll(filepath.Dir(target.Prefix.Program()), 0o700))
	check(t, os.WriteFile(target.Prefix.Program(), []byte("mine"), 0o700))
	if err := Install(t.Context(), target, io.Discard, writing("one")); err == nil || !strings.Contains(err.Error(), "in the way") {
		t.Errorf("Install gives %v", err)
	}
	if err := Uninstall(t.Context(), target.Prefix, io.Discard); err == nil || !strings.Contains(err.Error(), "not installed") {
		t.Errorf("Uninstall gives %v", err)
	}
	wantInstalled(t, target, "mine", 0)
}

func TestUninstallRemovesOnlyItsOwn(t *testing.T) {
	target := newTarget(t)
	install(t, target, "one")
	// The kernel is registered in a second place too, which another installation then takes over.
	elsewhere, other := target, newTarget(t)
	elsewhere.JupyterData = other.JupyterData
	install(t, elsewhere, "two")
	install(t, other, "other")
	own := []string{"bin/tool", "lib/sheen/work.ipynb"}
	for _, name := range own {
		check(t, os.WriteFile(filepath.Join(string(target.Prefix), name), nil, 0o600))
	}

	check(t, Uninstall(t.Context(), target.Prefix, io.Discard))
	var left []string
	walk(t, target, func(name string, mode fs.FileMode) {
		if !mode.IsDir() || strings.HasSuffix(name, "kernels/sheen") {
			left = append(left, name)
		}
	})
	if !slices.Equal(left, own) || !other.Prefix.StartedBy(KernelspecDir(other.JupyterData)) {
		t.Errorf("left %q, or took the other kernelspec", left)
	}
}

func TestUsersOwnTarget(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	want := func(jupyterData, xdgData, linux, darwin string) {
		t.Helper()
		t.Setenv("JUPYTER_DATA_DIR", jupyterData)
		t.Setenv("XDG_DATA_HOME", xdgData)
		want := Target{"/home/u/.local", map[string]string{"linux": linux, "darwin": darwin}[runtime.GOOS]}
		if got, err := NewTarget(""); got != want {
			t.Errorf("got %+v, %v, want %+v", got, err, want)
		}
	}
	want("", "", "/home/u/.local/share/jupyter", "/home/u/Library/Jupyter")
	want("", "/xdg", "/xdg/jupyter", "/home/u/Library/Jupyter")
	want("/data", "/xdg", "/data", "/data")
}
