package kit

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/symbols"
)

const workerPackage = symbols.Module + "/kernel/worker"

// The worker and every cell are linked from one set of archives, so they always agree.
var archiveFlags = []string{"-trimpath", "-gcflags=all=-dwarf=false", "-buildmode=plugin"}

// Progress is told how far a step has come. A total of 0 means that it is not known.
type Progress = func(step string, done, total int)

// listed is a package as `go list` describes it.
type listed struct {
	ImportPath, Name, Export string
	GoFiles, Imports         []string
	DepOnly                  bool
}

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
	archives, bound, err := compileArchives(ctx, moduleDir, progress)
	if err != nil {
		return Kit{}, err
	}
	var packages []Package
	for i, archive := range archives {
		progress("Copying packages", i+1, len(archives))
		packages = append(packages, Package{archive.ImportPath, archive.Name, slices.Contains(bound, archive.ImportPath)})
		if err := copyFile(archive.Export, k.Archive(archive.ImportPath), 0o644); err != nil {
			return Kit{}, err
		}
	}
	if err := k.copyTools(ctx, moduleDir); err != nil {
		return Kit{}, err
	}
	progress("Linking the kernel", 0, 0)
	if err := k.buildWorker(ctx, packages); err != nil {
		return Kit{}, err
	}
	list, err := json.Marshal(packages)
	if err != nil {
		return Kit{}, err
	}
	return k, os.WriteFile(filepath.Join(dir, packageList), list, 0o644)
}

// Fingerprint compiles the packages of the checkout in moduleDir, and returns a name that changes
// whenever its kit would.
func Fingerprint(ctx context.Context, moduleDir string) (string, error) {
	archives, _, err := compileArchives(ctx, moduleDir, func(string, int, int) {})
	hash := sha256.New()
	for _, archive := range archives {
		hash.Write([]byte(filepath.Base(archive.Export))) // Go's cache names files by content
	}
	return hex.EncodeToString(hash.Sum(nil)[:8]), err
}

func compileArchives(ctx context.Context, moduleDir string, progress Progress) (archives []listed, bound []string, err error) {
	progress("Fetching modules", 0, 0)
	all, err := list(ctx, moduleDir, nil, "-deps", "std", "./stdlib/...", workerPackage)
	if err != nil {
		return nil, nil, err
	}
	for _, p := range all {
		switch {
		case p.ImportPath == symbols.Outside:
			bound = append(bound, p.Imports...)
		case !p.DepOnly && p.ImportPath != workerPackage && p.Name != "main" && len(p.GoFiles) > 0 && symbols.Bindable(p.ImportPath):
			bound = append(bound, p.ImportPath)
		}
	}
	compiled := 0
	args := slices.Concat(archiveFlags, []string{"-v", "-export", "-deps", workerPackage}, bound)
	archives, err = list(ctx, moduleDir, func() {
		compiled++
		progress("Compiling packages", min(compiled, len(all)), len(all))
	}, args...)
	return slices.DeleteFunc(archives, func(p listed) bool { return p.Export == "" }), bound, err
}

// list runs `go list`, calling tick for each line that it logs.
func list(ctx context.Context, moduleDir string, tick func(), args ...string) ([]listed, error) {
	command := Go(ctx, moduleDir, append([]string{"list", "-json=ImportPath,Name,Export,GoFiles,Imports,DepOnly"}, args...)...)
	var output bytes.Buffer
	command.Stdout = &output
	log, err := command.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	var complaints []string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if line := lines.Text(); strings.Contains(line, " ") && !strings.HasPrefix(line, "go: downloading") {
			complaints = append(complaints, line)
		} else if tick != nil {
			tick()
		}
	}
	if err := command.Wait(); err != nil {
		return nil, fmt.Errorf("go list: %w\n%s", err, strings.Join(complaints, "\n"))
	}
	var packages []listed
	for decoder := json.NewDecoder(&output); decoder.More(); {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		packages = append(packages, p)
	}
	return packages, nil
}

func (k Kit) copyTools(ctx context.Context, moduleDir string) error {
	output, err := Go(ctx, moduleDir, "env", "GOTOOLDIR").Output()
	if err != nil {
		return fmt.Errorf("go env: %w", err)
	}
	for _, tool := range []string{"compile", "link"} {
		if err := copyFile(filepath.Join(strings.TrimSpace(string(output)), tool), k.tool(tool), 0o755); err != nil {
			return err
		}
	}
	return nil
}

func (k Kit) buildWorker(ctx context.Context, packages []Package) error {
	dir, err := os.MkdirTemp(k.Dir, "build-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "importcfg"), k.ImportConfig(packages), 0o644); err != nil {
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
	// Code compiled for plugins links correctly only into a position-independent program.
	return k.Link(ctx, dir, "main.o", k.Worker(), "-buildmode=pie", "-linkmode=external")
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
