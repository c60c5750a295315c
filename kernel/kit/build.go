package kit

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sheen-lab/sheen/kernel/manual"
	"github.com/sheen-lab/sheen/stdlib/symbols"
)

const (
	workerPackage = symbols.Module + "/kernel/worker"
	loaderPackage = symbols.Module + "/kernel/engine/loader"
)

// Every package is compiled twice: for the worker, and for the plugins that cells become. One set
// would link, but a runtime compiled for plugins corrupts the heap under load (Go 1.26, with
// test/fixedbugs/issue39541.go), and its code is slower.
const (
	forWorker = "-buildmode=default"
	forCells  = "-buildmode=plugin"
)

// Progress is told how far a step has come. A total of 0 means that it is not known.
type Progress = func(step string, done, total int)

// Build builds the kit of the checkout in moduleDir into the empty folder dir. It may create dir.
func Build(ctx context.Context, moduleDir, dir string, progress Progress) (Kit, error) {
	if err := CheckCompiler(); err != nil {
		return Kit{}, err
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Kit{}, err
	}
	k := Kit{Dir: dir}
	progress("Fetching modules", 0, 0)
	bound, total, err := boundPackages(ctx, moduleDir)
	if err != nil {
		return Kit{}, err
	}
	if err := fetchModuleGraph(ctx, moduleDir); err != nil {
		return Kit{}, err
	}
	compiled := 0
	tick := func(string) {
		compiled++
		progress("Compiling packages", min(compiled, 2*total), 2*total)
	}
	archives, err := compileArchives(ctx, moduleDir, forCells, bound, tick)
	if err != nil {
		return Kit{}, err
	}
	workerArchives, err := compileArchives(ctx, moduleDir, forWorker, bound, tick)
	if err != nil {
		return Kit{}, err
	}
	var packages []Package
	for i, archive := range archives {
		progress("Copying packages", i+1, len(archives))
		packages = append(packages, archive.Package())
		packages[i].Bound = slices.Contains(bound, archive.ImportPath)
		if err := copyFile(archive.Export, k.Archive(archive.ImportPath), 0o644); err != nil {
			return Kit{}, err
		}
	}
	if err := k.copySource(moduleDir, archives); err != nil {
		return Kit{}, err
	}
	if err := k.copyTools(ctx, moduleDir); err != nil {
		return Kit{}, err
	}
	if err := k.writeManual(ctx, moduleDir, bound); err != nil {
		return Kit{}, err
	}
	progress("Linking the kernel", 0, 0)
	if err := k.buildWorker(ctx, packages, workerArchives); err != nil {
		return Kit{}, err
	}
	list, err := json.Marshal(packages)
	if err != nil {
		return Kit{}, err
	}
	if err := os.WriteFile(filepath.Join(dir, packageList), list, 0o644); err != nil {
		return Kit{}, err
	}
	progress("Testing thin linking", 0, 0)
	return k, k.testThinLinking(ctx)
}

// testThinLinking records the first line of the worker's complaint, if it has one or crashes.
func (k Kit) testThinLinking(ctx context.Context) error {
	dir, err := os.MkdirTemp(k.Dir, "test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	limited, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	output, err := exec.CommandContext(limited, k.Worker(), ThinTest, k.Dir, dir).CombinedOutput()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var complaint string
	if err != nil {
		complaint, _, _ = strings.Cut(cmp.Or(strings.TrimSpace(string(output)), err.Error()), "\n")
	}
	return os.WriteFile(filepath.Join(k.Dir, thinVerdict), []byte(complaint), 0o644)
}

// Fingerprint compiles the packages of the checkout in moduleDir, and returns a name that changes
// whenever its kit would.
func Fingerprint(ctx context.Context, moduleDir string) (string, error) {
	bound, _, err := boundPackages(ctx, moduleDir)
	if err != nil {
		return "", err
	}
	archives, err := compileArchives(ctx, moduleDir, forWorker, bound, nil)
	hash := sha256.New()
	for _, archive := range archives {
		hash.Write([]byte(filepath.Base(archive.Export))) // Go's cache names files by content
	}
	return hex.EncodeToString(hash.Sum(nil)[:8]), err
}

// boundPackages returns the packages that cells can import, and how many they and the worker need.
func boundPackages(ctx context.Context, moduleDir string) (bound []string, total int, err error) {
	all, err := List(ctx, moduleDir, nil, "-deps", "std", "./stdlib/...", workerPackage)
	for _, p := range all {
		switch {
		case p.ImportPath == symbols.Outside:
			bound = append(bound, p.Imports...)
		case !p.DepOnly && p.ImportPath != workerPackage && p.Name != "main" && len(p.GoFiles) > 0 && symbols.Bindable(p.ImportPath):
			bound = append(bound, p.ImportPath)
		}
	}
	return bound, len(all), err
}

// fetchModuleGraph gets the go.mod files of modules that sheen requires but does not build. The go
// command reads them all once a lab's module is added, and by then there may be no network.
func fetchModuleGraph(ctx context.Context, moduleDir string) error {
	if _, err := Output(Go(ctx, moduleDir, "mod", "graph")); err != nil {
		return fmt.Errorf("go mod graph: %w", err)
	}
	return nil
}

func buildFlags(mode string) []string {
	return []string{"-trimpath", "-gcflags=all=-dwarf=false", mode}
}

func compileFlags(mode string) []string { return append(buildFlags(mode), "-v", "-export") }

// ArchiveFlags make `go list` compile archives that fit a kit's.
func ArchiveFlags() []string { return compileFlags(forCells) }

func compileArchives(ctx context.Context, moduleDir, mode string, bound []string, log func(string)) ([]Listed, error) {
	archives, err := List(ctx, moduleDir, log, slices.Concat(compileFlags(mode), []string{"-deps", workerPackage}, bound)...)
	return slices.DeleteFunc(archives, func(p Listed) bool { return p.Export == "" }), err
}

// copySource keeps the source of sheen's libraries, for packages that import them to be built against.
func (k Kit) copySource(moduleDir string, packages []Listed) error {
	names := []string{"go.mod", "go.sum"}
	for _, p := range packages {
		if symbols.Ours(p.ImportPath) {
			for _, file := range p.Files() {
				names = append(names, filepath.Join(strings.TrimPrefix(p.ImportPath, symbols.Module), file))
			}
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if err := copyFile(filepath.Join(moduleDir, name), filepath.Join(k.Source(), name), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func (k Kit) copyTools(ctx context.Context, moduleDir string) error {
	dir, err := Output(Go(ctx, moduleDir, "env", "GOTOOLDIR"))
	if err != nil {
		return fmt.Errorf("go env: %w", err)
	}
	for _, tool := range []string{"compile", "link"} {
		if err := copyFile(filepath.Join(dir, tool), k.tool(tool), 0o755); err != nil {
			return err
		}
	}
	return nil
}

func (k Kit) buildWorker(ctx context.Context, packages []Package, archives []Listed) error {
	dir, err := os.MkdirTemp(k.Dir, "build-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var config []byte
	for _, archive := range archives {
		config = appendImport(config, archive.ImportPath, archive.Export)
	}
	if err := os.WriteFile(filepath.Join(dir, "importcfg"), config, 0o644); err != nil {
		return err
	}
	source, err := k.workerSource(packages)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "main.go"), source, 0o644); err != nil {
		return err
	}
	if err := k.Compile(ctx, dir, "main.go", "main.o"); err != nil {
		return err
	}
	return k.Link(ctx, dir, "main.o", k.Worker(), "-buildmode=exe")
}

func copyFile(from, to string, mode os.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer target.Close()
	if _, err := io.Copy(target, source); err != nil {
		return err
	}
	return target.Close()
}

// writeManual includes our internal packages, whose types the libraries pass on.
func (k Kit) writeManual(ctx context.Context, moduleDir string, bound []string) error {
	listed, err := List(ctx, moduleDir, nil, append([]string{"-deps", "builtin", "unsafe"}, bound...)...)
	if err != nil {
		return err
	}
	var sources []manual.Source
	for _, p := range listed {
		if !p.DepOnly || symbols.Ours(p.ImportPath) {
			sources = append(sources, p.Source())
		}
	}
	return manual.Gather(sources, moduleDir, k.Dir)
}
