package modules

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/sheen-lab/sheen/stdlib/symbols"
)

// Compile builds a package as Import does, so that the kit's importer can read it, but loads and runs nothing.
func (m *Importer) Compile(ctx context.Context, wanted Import) error {
	build, fresh, err := m.prepare(ctx, wanted)
	if err != nil {
		return err
	}
	progress := build.progress()
	defer progress.Finish()
	if err := build.compile(ctx, packagesOf(fresh), progress); err != nil {
		return err
	}
	progress.Set(int64(len(build.needed)))
	for _, p := range fresh {
		m.held[p.Path] = p
	}
	// The next plan starts from the lab's go.sum again, without what was fetched.
	sums, err := os.ReadFile(filepath.Join(m.dir, "go.sum"))
	m.fetchedSums, m.history = append(m.fetchedSums, sums...), append(m.history, wanted)
	return err
}

// HasC reports whether any package that was not installed with the kernel has code in C.
func (m *Importer) HasC() bool {
	for _, p := range m.held {
		if p.C {
			return true
		}
	}
	return false
}

// Module returns the go.mod and go.sum of a program that uses this kit's libraries and what has been compiled.
func (m *Importer) Module(name string) (goMod, goSum []byte, err error) {
	lab := ""
	if len(m.history) > 0 {
		lab = m.Lab()
	}
	r, err := m.requirements(lab)
	if err != nil {
		return nil, nil, err
	}
	// Below the lab's path, it may import the lab's internal packages.
	if err := errors.Join(r.AddModuleStmt(path.Join(r.lab, name)), r.AddRequire(symbols.Module, module.ZeroPseudoVersion(""))); err != nil {
		return nil, nil, err
	}
	r.SortBlocks()
	r.Cleanup()
	goMod = modfile.Format(r.Syntax)
	lines := slices.Compact(slices.Sorted(strings.Lines(string(r.sums) + string(m.fetchedSums))))
	return goMod, []byte(strings.TrimLeft(strings.Join(lines, ""), "\n")), nil
}
