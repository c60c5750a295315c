package cuda

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func rootWith(t *testing.T, files ...string) string {
	root := filepath.Join(t.TempDir(), "odd [name]")
	for _, file := range files {
		path := filepath.Join(root, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, nil, 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestLibrariesAreFoundWhereInstallersPutThem(t *testing.T) {
	pip12 := rootWith(t, "nvidia/cuda_nvrtc/lib/libnvrtc.so.12", "nvidia/cublas/lib/libcublasLt.so.12", "nvidia/cudnn/lib/libcudnn.so.9", "nvidia/cuda_runtime/include/cuda.h")
	pip13 := rootWith(t, "nvidia/cu13/lib/libnvrtc.so.13", "nvidia/cu13/lib/libcublasLt.so.13", "nvidia/cudnn/lib/libcudnn.so.9", "nvidia/cu13/include/cuda.h")
	conda := rootWith(t, "lib/libnvrtc.so.12", "lib/libcublasLt.so.12", "lib/libcudnn.so.9", "targets/x86_64-linux/include/cuda.h")
	toolkit := rootWith(t, "lib64/libnvrtc.so.12", "lib64/libcublasLt.so.12", "include/cuda.h")
	system := rootWith(t, "lib/x86_64-linux-gnu/libcudnn.so.9")
	for _, c := range []struct {
		roots, want  []string
		driver, cuda int
	}{
		{[]string{pip13, pip12}, []string{pip13}, 14, 13},
		{[]string{pip13, pip12}, []string{pip12}, 12, 12},
		{[]string{toolkit, conda}, []string{conda}, 13, 12},
		{[]string{system, toolkit}, []string{toolkit, system}, 13, 12},
	} {
		if got, err := Find(c.roots, c.driver); err != nil || got.Major != c.cuda || !slices.Equal(got.Roots, c.want) || Header(got.Roots) == "" {
			t.Errorf("among %q it found %+v and the header %q, with %v", c.roots, got, Header(got.Roots), err)
		}
	}
	for driver, want := range map[int]string{13: "libcudnn.so.9 not found", 11: "runs CUDA 11 at most"} {
		if _, err := Find([]string{toolkit}, driver); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "nvrtc") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheVariableReplacesAllOtherRoots(t *testing.T) {
	t.Setenv("CONDA_PREFIX", "/conda")
	t.Setenv("LD_LIBRARY_PATH", ".:/libraries")
	t.Setenv(Variable, "")
	if roots := Roots(); roots[0] != "/conda" || !slices.Contains(roots, "/libraries") || slices.Contains(roots, ".") {
		t.Errorf("the roots are %q", roots)
	}
	if t.Setenv(Variable, "/a:/b"); !slices.Equal(Roots(), []string{"/a", "/b"}) {
		t.Errorf("the roots are %q", Roots())
	}
}
