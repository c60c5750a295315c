//go:build linux && amd64

package provision

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/sheen-lab/sheen/stdlib/cuda"
	"github.com/sheen-lab/sheen/stdlib/download"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// serve stands in for the channel, with one package that is laid out as NVIDIA's are.
func serve(t *testing.T) (server *httptest.Server, archive []byte) {
	var whole bytes.Buffer
	outer := zip.NewWriter(&whole)
	compressed := must(zstd.NewWriter(must(outer.Create("pkg-all.tar.zst"))))
	members, content := tar.NewWriter(compressed), "int cuInit(unsigned);\n"
	err := members.WriteHeader(&tar.Header{Name: "lib/libcudnn.so.9", Typeflag: tar.TypeSymlink, Linkname: "libcudnn.so.9.10.2"})
	for _, name := range []string{
		"targets/x86_64-linux/include/cuda.h", "targets/x86_64-linux/lib/libnvrtc.so.12.9.86", "targets/x86_64-linux/lib/libnvrtc.alt.so.12.9.86",
		"lib/libnvrtc-builtins.so.12.9.86", "lib/libcublasLt.so.12.9.1.4", "lib/libcudnn.so.9.10.2", "../libcudnn_ops.so.9.10.2", "include/cuda.hpp",
	} {
		err = errors.Join(err, members.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}))
		must(members.Write([]byte(content)))
	}
	must(0, errors.Join(err, members.Close(), compressed.Close(), outer.Close()))
	archive = whole.Bytes()
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) }))
	realChannel, realPackages := channel, packages
	t.Cleanup(func() { server.Close(); channel, packages = realChannel, realPackages })
	channel, packages = server.URL+"/", []download.File{{Name: "all.conda", Size: int64(len(archive)), Checksum: fmt.Sprintf("sha256:%x", sha256.Sum256(archive))}}
	t.Setenv("SHEEN_CACHE", t.TempDir())
	t.Setenv(cuda.Variable, t.TempDir())
	return server, archive
}

func installation(t *testing.T, fetch bool, goCommand string) Installation {
	return Installation{Folder: filepath.Join(t.TempDir(), "a build"), Fetch: fetch, Build: func(...string) *exec.Cmd { return exec.Command(goCommand) }}
}

func TestFetchedLibrariesOutliveTheirBuild(t *testing.T) {
	server, _ := serve(t)
	first, second := installation(t, true, "true"), installation(t, false, "true")
	must(first.Install(t.Context()))
	server.Close()
	second.Earlier = first.Folder
	finding, fetched := must(second.Install(t.Context())), filepath.Join(second.Folder, fetchedFolder)
	must(0, os.RemoveAll(first.Folder))
	var names []string
	for _, file := range must(os.ReadDir(fetched)) {
		names = append(names, file.Name())
	}
	if want := []string{"cuda.h", "libcublasLt.so.12", "libcudnn.so.9", "libcudnn_ops.so.9", "libnvrtc-builtins.so.12.9", "libnvrtc.so.12"}; !slices.Equal(names, want) {
		t.Errorf("the files are %q", names)
	}
	if roots := string(must(os.ReadFile(filepath.Join(second.Folder, cuda.RootsFile)))); roots != fetched || !strings.Contains(finding, "CUDA 12 from "+fetched) {
		t.Errorf("the roots are %q, and it says %q", roots, finding)
	}
}

func TestOnlyAskingForAGPUMakesItsLackAnError(t *testing.T) {
	_, archive := serve(t)
	if finding := must(installation(t, false, "false").Install(t.Context())); !strings.Contains(finding, "with --gpu") {
		t.Errorf("without CUDA it says %q", finding)
	}
	archive[100]++
	if _, err := installation(t, true, "true").Install(t.Context()); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("an altered package gave %v", err)
	}
	archive[100]--
	failing := installation(t, true, "false")
	if _, err := failing.Install(t.Context()); err == nil || !strings.Contains(err.Error(), "did not build") {
		t.Errorf("a failed build gave %v", err)
	}
	t.Setenv(cuda.Variable, filepath.Join(failing.Folder, fetchedFolder))
	if finding := must(installation(t, false, "false").Install(t.Context())); !strings.Contains(finding, "CUDA was found, but the driver's binding did not build") {
		t.Errorf("a failed build that nobody asked for says %q", finding)
	}
}
