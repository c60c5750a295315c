package kit

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/manual"
)

// Listed is a package as `go list` describes it.
type Listed struct {
	ImportPath, Name, Dir, Export string
	Imports                       []string
	DepOnly                       bool
	Module                        *ListedModule
	Error                         *struct{ Pos, Err string }

	GoFiles, CgoFiles, CFiles, CXXFiles, MFiles, HFiles, FFiles, SFiles, SysoFiles, EmbedFiles []string
	TestGoFiles, XTestGoFiles                                                                  []string
}

// ListedModule is the module of a package outside the standard library.
type ListedModule struct {
	Path, Version, Dir string
	Replace            *ListedModule
}

// Files returns the files in p.Dir from which the package is built.
func (p Listed) Files() []string {
	files := slices.Concat(p.GoFiles, p.CgoFiles, p.CFiles, p.CXXFiles, p.MFiles, p.HFiles, p.FFiles, p.SFiles, p.SysoFiles, p.EmbedFiles)
	slices.Sort(files)
	return slices.Compact(files) // a package may embed its own source
}

// Source returns the files that document the package.
func (p Listed) Source() manual.Source {
	return manual.Source{Path: p.ImportPath, Dir: p.Dir, Files: slices.Concat(p.GoFiles, p.CgoFiles, p.XTestGoFiles, p.TestGoFiles)}
}

// Editable reports whether the package comes from a folder, and not from a published version.
func (p Listed) Editable() bool {
	return p.Module != nil && cmp.Or(p.Module.Replace, p.Module).Version == ""
}

// Package returns what a kit records of the package.
func (p Listed) Package() Package {
	recorded := Package{Path: p.ImportPath, Name: p.Name, C: len(p.CgoFiles) > 0, CXX: len(p.CXXFiles) > 0}
	switch m := p.Module; {
	case m == nil:
	case m.Replace == nil:
		recorded.Module = strings.TrimSpace(m.Path + " " + m.Version)
	default:
		recorded.Module = m.Path + " from " + strings.TrimSpace(m.Replace.Path+" "+m.Replace.Version)
	}
	return recorded
}

// Downloading begins the line that the go command logs for each module that it fetches.
const Downloading = "go: downloading "

// List runs `go list`. Each line that tells of its progress goes to log, unless that is nil.
func List(ctx context.Context, moduleDir string, log func(line string), args ...string) ([]Listed, error) {
	return readList(ctx, listCommand(ctx, moduleDir, args), log)
}

// List runs `go list` in the kit's source. Its temporary files, which stay if it is stopped, go
// with the additions.
func (k Kit) List(ctx context.Context, log func(line string), args ...string) ([]Listed, error) {
	if err := os.MkdirAll(k.Additions, 0o700); err != nil {
		return nil, err
	}
	command := listCommand(ctx, k.Source(), args)
	command.Env = append(command.Env, "GOTMPDIR="+k.Additions)
	return readList(ctx, command, log)
}

func listCommand(ctx context.Context, moduleDir string, args []string) *exec.Cmd {
	var fields []string
	for field := range reflect.TypeFor[Listed]().Fields() {
		fields = append(fields, field.Name)
	}
	return Go(ctx, moduleDir, append([]string{"list", "-json=" + strings.Join(fields, ",")}, args...)...)
}

func readList(ctx context.Context, command *exec.Cmd, log func(line string)) ([]Listed, error) {
	var output bytes.Buffer
	command.Stdout = &output
	logged, err := command.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	// A program that go has started may hold the pipe open after go is stopped.
	defer context.AfterFunc(ctx, func() { _ = logged.Close() })()
	var complaints []string
	lines := bufio.NewScanner(logged)
	for lines.Buffer(nil, 1<<30); lines.Scan(); {
		if line := lines.Text(); !isProgress(line) {
			complaints = append(complaints, line)
		} else if log != nil {
			log(line)
		}
	}
	if err := command.Wait(); err != nil {
		return nil, errors.New(cmp.Or(strings.Join(complaints, "\n"), "go list: "+err.Error()))
	}
	var packages []Listed
	for decoder := json.NewDecoder(&output); decoder.More(); {
		var p Listed
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		packages = append(packages, p)
	}
	return packages, nil
}

// isProgress is true of news of a module, and of the bare path of a package that is being compiled.
func isProgress(line string) bool {
	return !strings.ContainsAny(line, " \t") || slices.ContainsFunc([]string{Downloading, "go: finding ", "go: found "}, func(start string) bool {
		return strings.HasPrefix(line, start)
	})
}
