package lab

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// onPath leaves on the PATH only the given shell scripts, and returns their folder.
func onPath(t *testing.T, scripts map[string]string) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	for name, script := range scripts {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n"+script), 0o700))
	}
	t.Setenv("PATH", dir)
	t.Setenv("SHEEN_CACHE", filepath.Join(t.TempDir(), "my cache"))
	return dir
}

// Stand-ins that make an environment where their arguments say, as the real tools would.
const (
	conda  = `mkdir -p "$4/bin" && touch "$4/bin/jupyter-lab"`
	uv     = `if [ "$1" = venv ]; then mkdir "$3" "$3/bin"; else touch "${4%python}jupyter-lab"; fi`
	python = `mkdir -p "$3/bin" && printf '#!/bin/sh\n: > "${0%%python}jupyter-lab"' > "$3/bin/python" && chmod +x "$3/bin/python"`
)

func TestPrefersUsersJupyter(t *testing.T) {
	dir := onPath(t, map[string]string{"jupyter": "", "jupyter-lab": "", "conda": "exit 1"})
	links := t.TempDir()
	check(t, os.Symlink(filepath.Join(dir, "jupyter"), filepath.Join(links, "jupyter")))
	for _, path := range []string{dir, links} {
		t.Setenv("PATH", path)
		if got, err := Ensure(t.Context(), io.Discard); string(got) != dir {
			t.Errorf("Ensure = %q, %v", got, err)
		}
	}
}

func TestMakesPrivateJupyterOnce(t *testing.T) {
	for _, tools := range []map[string]string{
		{"micromamba": conda},
		{"conda": conda, "jupyter": ""}, // a Jupyter without its Lab
		{"uv": uv},
		{"python3": python},
		{"mamba": conda + "; exit 1", "uv": uv}, // the first leaves half an environment
	} {
		onPath(t, tools)
		made, err := Ensure(t.Context(), io.Discard)
		check(t, err)
		t.Setenv("PATH", "")
		if found, ok := Find(); !ok || found != made || !strings.HasPrefix(made.Lab(), os.Getenv("SHEEN_CACHE")) {
			t.Errorf("with %q, made %q and found %q", tools, made, found)
		}
	}
}

func TestNoJupyterGetsCure(t *testing.T) {
	for _, tools := range []map[string]string{{}, {"conda": conda + "; exit 1"}} {
		onPath(t, tools)
		_, err := Ensure(t.Context(), io.Discard)
		if _, found := Find(); found || err == nil || !strings.Contains(err.Error(), Cure) {
			t.Errorf("with %q, found is %v and the error %v", tools, found, err)
		}
	}
}

func TestCopyOverwritesNothing(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "tour.ipynb"), []byte("edited"), 0o600))
	shipped := &fstest.MapFile{Data: []byte("shipped")}
	copied, err := CopyNotebooks(fstest.MapFS{
		"tour.ipynb": shipped, "storrs/a.ipynb": shipped, ".ipynb_checkpoints/tour.ipynb": shipped,
	}, dir)
	check(t, err)
	if !slices.Equal(copied, []string{filepath.Join(dir, "storrs/a.ipynb")}) {
		t.Errorf("copied %q", copied)
	}
	for name, want := range map[string]string{"tour.ipynb": "edited", "storrs/a.ipynb": "shipped"} {
		if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}
}

func TestUsersOptionsWin(t *testing.T) {
	extra := []string{"--LabApp.default_url=/lab", "--allow-root"}
	want := append([]string{"/env/jupyter-lab", "--ServerApp.root_dir=/my work"}, extra...)
	if got := Jupyter("/env").Arguments("/my work", extra); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestOwnKernelComesFirst(t *testing.T) {
	t.Setenv("JUPYTER_PATH", "/theirs")
	got := slices.DeleteFunc(Environment([]string{"/ours"}), func(entry string) bool { return !strings.HasPrefix(entry, "JUPYTER_PATH=") })
	if !slices.Equal(got, []string{"JUPYTER_PATH=/ours:/theirs"}) {
		t.Errorf("got %q", got)
	}
}
