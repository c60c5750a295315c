package cuda

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Variable lists, like PATH, the only installations in which to look for CUDA's libraries.
const Variable = "SHEEN_CUDA"

// Installed lists installations that come before all others. The kernel sets it to the installer's.
var Installed []string

// The files in the part of an installation that is for GPUs.
const (
	PluginFile = "binding.so"
	RootsFile  = "roots.txt" // the lines of [Installed]
)

// Libraries are the paths of those that sheen needs, all for one major version of CUDA.
type Libraries struct {
	Major                  int
	NVRTC, CuBLASLt, CuDNN string
	Roots                  []string // that hold them
}

// Roots lists the places where CUDA may be installed, the likeliest first: a conda environment,
// Python's packages, the toolkit, and the system's own folders.
func Roots() []string {
	if chosen := os.Getenv(Variable); chosen != "" {
		roots := filepath.SplitList(chosen)
		for i := range roots {
			roots[i], _ = filepath.Abs(roots[i]) // a root that is lost holds nothing
		}
		return roots
	}
	toolkits, _ := filepath.Glob("/usr/local/cuda-*") // the pattern is valid
	roots := slices.Concat(Installed, []string{os.Getenv("CONDA_PREFIX")}, pythonPath(),
		[]string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH")}, filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")),
		[]string{"/usr/local/cuda", "/opt/cuda"}, toolkits, []string{"/usr"})
	return slices.DeleteFunc(roots, func(root string) bool { return !filepath.IsAbs(root) })
}

// pythonPath returns the folders of the packages of python3, and its prefix.
func pythonPath() []string {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	output, _ := exec.CommandContext(ctx, "python3", "-c", `import sys; print(*sys.path, sys.prefix, sep="\n")`).Output() // no Python, no packages
	return strings.Split(string(output), "\n")
}

// Where each kind of installation keeps its files.
var (
	libraryFolders = []string{".", "lib", "lib64", "lib/*-linux-gnu", "targets/*/lib", "nvidia/*/lib"}
	headerFolders  = []string{".", "include", "targets/*/include", "nvidia/*/include"}
)

func locate(roots, folders []string, name string) (path, root string) {
	for _, root := range roots {
		for _, folder := range folders {
			matches, _ := filepath.Glob(filepath.Join(literal.Replace(root), folder, name)) // the pattern is valid
			for _, path := range matches {
				if _, err := os.Stat(path); err == nil { // not a broken link
					return path, root
				}
			}
		}
	}
	return "", ""
}

var literal = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

// Header returns the path of cuda.h, or "".
func Header(roots []string) string {
	path, _ := locate(roots, headerFolders, "cuda.h")
	return path
}

// The major versions of CUDA that sheen knows.
const (
	EarliestMajor = 12
	LatestMajor   = 13
)

// Find returns libraries for CUDA of at most some major version. It prefers a set from one root.
func Find(roots []string, latest int) (Libraries, error) {
	var missing []string
	for _, among := range append(slices.Collect(slices.Chunk(roots, 1)), roots) {
		missing = nil
		for major := min(latest, LatestMajor); major >= EarliestMajor; major-- {
			var lacking []string
			found := Libraries{Major: major}
			find := func(name string) string {
				path, root := locate(among, libraryFolders, name)
				if path == "" {
					lacking = append(lacking, name)
				} else if !slices.Contains(found.Roots, root) {
					found.Roots = append(found.Roots, root)
				}
				return path
			}
			found.NVRTC, found.CuBLASLt = find(fmt.Sprint("libnvrtc.so.", major)), find(fmt.Sprint("libcublasLt.so.", major))
			found.CuDNN = find("libcudnn.so.9")
			if lacking == nil {
				return found, nil
			}
			if missing == nil || len(lacking) <= len(missing) {
				missing = lacking
			}
		}
	}
	if missing == nil {
		return Libraries{}, fmt.Errorf("the driver runs CUDA %d at most, and sheen needs %d: have it updated", latest, EarliestMajor)
	}
	return Libraries{}, fmt.Errorf("%s not found in conda, Python's packages or a CUDA toolkit: install sheen with --gpu, or name their folders in %s",
		strings.Join(missing, ", "), Variable)
}
