// Package modules brings into the process the packages that were not installed with it: those of the
// module around the notebook, and any that the go command can fetch.
//
// The go command builds them as if they were part of sheen's own module, so that whatever they share
// with the worker comes out the same. A process can hold only one version of a package, for good, so
// all else is refused with the reason.
package modules

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/sheen-lab/sheen/kernel/engine/loader"
	"github.com/sheen-lab/sheen/kernel/kit"
	"github.com/sheen-lab/sheen/kernel/manual"
	"github.com/sheen-lab/sheen/stdlib/symbols"
)

const restart = "restart the kernel"

// An Import is a package that a cell asked for.
type Import struct {
	Path string
	// Lab is the folder of the go.mod that was in force, or "".
	Lab string
}

// An Importer imports packages one at a time.
type Importer struct {
	kit    kit.Kit
	loader *loader.Loader
	dir    string
	// start is the folder in which the kernel began, which is the notebook's.
	start    string
	held     map[string]*held
	imported map[string][]symbols.Symbol
	history  []Import
	// fetchedSums is what go.sum has held after each Compile.
	fetchedSums []byte
	sources     sync.Map // the manual.Source of each package that an import has needed
}

// held is a package that the process has.
type held struct {
	kit.Package
	builtIn bool
	// source is nil for a package of a published version, which cannot change.
	source *source
	// fault says why the package may not be initialised.
	fault error
}

// New returns an importer for a kit with a folder for imported archives. It works in dir, a private folder.
func New(k kit.Kit, packages []kit.Package, l *loader.Loader, dir string) *Importer {
	m := &Importer{kit: k, loader: l, dir: dir, held: map[string]*held{}, imported: map[string][]symbols.Symbol{}}
	m.start, _ = os.Getwd() // without it, there is no go.mod to find
	for _, p := range packages {
		m.held[p.Path] = &held{Package: p, builtIn: true}
	}
	return m
}

// Prebound reports whether cells can use a package with no help from the importer.
func (m *Importer) Prebound(path string) bool {
	return path == "unsafe" || m.held[path] != nil && m.held[path].Bound
}

// Lab returns the folder of the go.mod in or above the working folder, or else the notebook's, or "".
func (m *Importer) Lab() string {
	if current, err := os.Getwd(); err == nil && moduleAround(current) != "" {
		return moduleAround(current)
	}
	return moduleAround(m.start)
}

// LabModule returns the path and the folder of the lab's module, or "". It may be called from any goroutine.
func (m *Importer) LabModule() (path, dir string) {
	dir = m.Lab()
	lab, _, err := readModule(dir)
	if err != nil || lab.Module.Mod.Path == symbols.Module {
		return "", ""
	}
	return lab.Module.Mod.Path, dir
}

// Manual returns what is written about a package. It may be called from any goroutine.
func (m *Importer) Manual(path string) (manual.Package, error) {
	documented, err := manual.Read(m.kit.Dir, path)
	if source, ok := m.sources.Load(path); ok && err != nil {
		return source.(manual.Source).Document()
	}
	return documented, err
}

// History lists what has been imported, in order.
func (m *Importer) History() []Import { return m.history }

// Import builds, loads and initialises a package, and returns its symbols. If the process has it
// already, Import checks that it is still what the go command would build.
func (m *Importer) Import(ctx context.Context, wanted Import) ([]symbols.Symbol, error) {
	build, fresh, err := m.prepare(ctx, wanted)
	if err != nil {
		return nil, err
	}
	if table, ok := m.imported[wanted.Path]; ok {
		return table, nil
	}
	table, err := m.load(ctx, build, fresh)
	if err == nil {
		m.imported[wanted.Path], m.history = table, append(m.history, wanted)
	}
	return table, err
}

// prepare fetches what a package needs, and returns what the process lacks of that, in the order of
// initialisation.
func (m *Importer) prepare(ctx context.Context, wanted Import) (*build, []*held, error) {
	build, err := m.plan(wanted)
	if err != nil {
		return nil, nil, err
	}
	if err := build.resolve(ctx); err != nil {
		return nil, nil, err
	}
	fresh, err := m.lacking(wanted.Path, build.needed)
	return build, initializationOrder(build.needed, fresh), err
}

func packagesOf(all []*held) (packages []kit.Package) {
	for _, p := range all {
		packages = append(packages, p.Package)
	}
	return packages
}

// lacking returns the needed packages that the process does not have, if it can have them all.
func (m *Importer) lacking(path string, needed []kit.Listed) (fresh []*held, err error) {
	for _, p := range needed {
		now := &held{Package: p.Package()}
		if p.Editable() && p.Module.Path != symbols.Module {
			if now.source, err = readSource(p); err != nil {
				return nil, err
			}
		}
		switch had := m.held[p.ImportPath]; {
		case p.ImportPath == "unsafe":
		case had == nil:
			fresh = append(fresh, now)
		case had.Module != now.Module:
			return nil, conflict(path, had, now)
		case had.source != nil && had.source.digest != now.source.digest:
			return nil, errors.New(editedNotice(had.Path))
		case had.fault != nil:
			return nil, fmt.Errorf("an earlier import left %s half made, so %s: %w", had.Path, restart, had.fault)
		}
	}
	return fresh, nil
}

func conflict(path string, had, needed *held) error {
	holder, cure := "this kernel has already loaded", "To change over, "+restart
	if had.builtIn {
		holder = "sheen was built with"
		cure = "In a go.mod beside the notebook, require versions that accept sheen's; or update sheen and install it again"
	}
	return fmt.Errorf("version conflict: importing %s needs %s, but %s %s.\nA kernel can hold only one version of %s. %s",
		path, needed.Module, holder, had.Module, had.Path, cure)
}

func (m *Importer) load(ctx context.Context, build *build, fresh []*held) ([]symbols.Symbol, error) {
	packages, progress := packagesOf(fresh), build.progress()
	defer progress.Finish()
	if err := build.compile(ctx, packages, progress); err != nil {
		return nil, err
	}
	table, initialize, err := m.loader.LoadPackage(ctx, build.path, packages)
	if err != nil {
		return nil, err
	}
	progress.Set(int64(len(build.needed)))
	for _, p := range build.needed {
		m.sources.Store(p.ImportPath, p.Source())
	}
	err = guarded(ctx, initialize)
	for _, p := range fresh {
		p.fault, m.held[p.Path] = err, p
	}
	return table, err
}

// initializationOrder sorts packages as Go's specification does: each is the first, by path, whose
// imports have all gone before.
func initializationOrder(needed []kit.Listed, fresh []*held) (order []*held) {
	waiting, imports := map[string]*held{}, map[string][]string{}
	for _, p := range fresh {
		waiting[p.Path] = p
	}
	for _, p := range needed {
		imports[p.ImportPath] = p.Imports
	}
	for paths := slices.Sorted(maps.Keys(waiting)); len(paths) > 0; {
		next := slices.IndexFunc(paths, func(path string) bool {
			return !slices.ContainsFunc(imports[path], func(imported string) bool { return waiting[imported] != nil })
		})
		order = append(order, waiting[paths[next]])
		delete(waiting, paths[next])
		paths = slices.Delete(paths, next, next+1)
	}
	return order
}

// guarded runs packages' initialisers, which may panic or never return.
func guarded(ctx context.Context, initialize func()) error {
	outcome := make(chan error, 1)
	go func() {
		err := errors.New("its initialisation ended the goroutine")
		defer func() {
			if value := recover(); value != nil {
				err = fmt.Errorf("its initialisation panicked: %v", value)
			}
			outcome <- err
		}()
		initialize()
		err = nil
	}()
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		return errors.New("its initialisation was interrupted")
	}
}
