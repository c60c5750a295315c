package modules

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/sheen-lab/sheen/kernel/kit"
	"github.com/sheen-lab/sheen/stdlib/display"
)

// A build has the go command make one package, in the kit's source with a private go.mod.
type build struct {
	kit     kit.Kit
	path    string
	modFile string
	// needed is the package, after all that it needs.
	needed []kit.Listed
}

func (m *Importer) plan(wanted Import) (*build, error) {
	if err := checkPath(wanted.Path); err != nil {
		return nil, err
	}
	requirements, err := m.requirements(wanted.Lab)
	if err != nil {
		return nil, err
	}
	if err := requirements.allow(wanted.Path); err != nil {
		return nil, err
	}
	if _, err := exec.LookPath("go"); err != nil {
		return nil, fmt.Errorf("package %q is not part of this install, and building it needs the go command on the PATH", wanted.Path)
	}
	b := &build{kit: m.kit, path: wanted.Path, modFile: filepath.Join(m.dir, "go.mod")}
	return b, requirements.write(m.dir)
}

// checkPath refuses what the go command would take for a folder, a pattern or an option.
func checkPath(path string) error {
	switch {
	case path == "C":
		return errors.New(`a cell cannot import "C", but a package that it imports can`)
	case strings.HasPrefix(path, ".") || filepath.IsAbs(path):
		return fmt.Errorf("%q is a folder; import a package by the name of its module in go.mod, followed by its folder", path)
	case strings.Contains(path, "@"):
		return fmt.Errorf("%q names a version; require that in a go.mod beside the notebook", path)
	case strings.Contains(path, "...") || strings.HasSuffix(path, ".go") && !strings.Contains(path, "/") ||
		slices.Contains([]string{"all", "std", "cmd", "tool", "work", "main"}, path):
		return fmt.Errorf("%q is not the path of a package", path)
	}
	return module.CheckImportPath(path)
}

func (b *build) list(ctx context.Context, log func(line string), flags ...string) ([]kit.Listed, error) {
	// With -mod=mod, go adds the latest version of any module that is missing, as go get would.
	return b.kit.List(ctx, log, slices.Concat([]string{"-modfile", b.modFile, "-mod=mod", "-deps"}, flags, []string{b.path})...)
}

// resolve fetches what is missing, and finds what is needed.
func (b *build) resolve(ctx context.Context) error {
	var fetching *display.Progress
	needed, err := b.list(ctx, func(line string) {
		if fetching == nil {
			fetching = display.NewProgress("Modules fetched for "+b.path+":", 0)
		}
		if strings.HasPrefix(line, kit.Downloading) {
			fetching.Add(1)
		}
	}, "-e")
	if fetching != nil {
		fetching.Finish()
	}
	if err != nil {
		return b.failed(err.Error())
	}
	for _, p := range needed {
		if p.Error != nil {
			return b.failed(strings.TrimPrefix(p.Error.Pos+": "+p.Error.Err, ": "))
		}
	}
	switch root := len(needed) - 1; {
	case root < 0 || needed[root].ImportPath != b.path:
		return b.failed("there is no such package")
	case needed[root].Name == "main":
		return b.failed("it is a program")
	case len(needed[root].GoFiles)+len(needed[root].CgoFiles) == 0:
		return b.failed("it has only tests")
	}
	b.needed = needed
	return nil
}

func (b *build) failed(reason string) error {
	return fmt.Errorf("cannot import %q: %s", b.path, reason)
}

func (b *build) progress() *display.Progress {
	label := "Building " + b.path
	if root := b.needed[len(b.needed)-1]; root.Module != nil && !root.Editable() {
		label += " " + root.Module.Version
	}
	return display.NewProgress(label, len(b.needed))
}

// compile puts the archives of packages where the kit finds them.
func (b *build) compile(ctx context.Context, packages []kit.Package, progress *display.Progress) error {
	if len(packages) == 0 {
		return nil
	}
	// The go command goes down the list, and names only what it does not find in its cache.
	done := 0
	built, err := b.list(ctx, func(path string) {
		done = max(done, slices.IndexFunc(b.needed, func(p kit.Listed) bool { return p.ImportPath == path }))
		progress.Set(int64(done))
	}, kit.ArchiveFlags()...)
	if err != nil {
		return b.failed(err.Error())
	}
	for _, p := range built {
		if slices.ContainsFunc(packages, func(fresh kit.Package) bool { return fresh.Path == p.ImportPath }) {
			if err := b.kit.AddArchive(p); err != nil {
				return err
			}
		}
	}
	return nil
}

// moduleAround returns the nearest folder with a go.mod, from dir upwards, or "".
func moduleAround(dir string) string {
	for dir != "" {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			break
		}
		dir = filepath.Dir(dir)
	}
	return ""
}
