// Package loader turns Go source into code that runs in this process: by thin linking where that is
// possible, and otherwise as an ordinary plugin.
package loader

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"plugin"
	"reflect"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/thin"
	"github.com/sheen-lab/sheen/kernel/kit"
)

// A Loader compiles, links and loads units of source.
type Loader struct {
	kit          kit.Kit
	importConfig []byte
	dir          string
	units        int
	thin         *thin.Linker // nil if every unit is a plugin
}

// New returns a loader that works in dir, a private folder.
func New(k kit.Kit, packages []kit.Package, dir string) *Loader {
	l := &Loader{kit: k, importConfig: k.ImportConfig(packages), dir: dir}
	if k.ThinLinking() == nil {
		l.thin, _ = thin.New(k.Archive) // it would have failed the kit's test too
	}
	return l
}

// Load returns the result of the unit's function `func Entry() []any`. The source is a main
// package that imports unsafe and exports no other function or variable. Its initialisers do not
// run. Types with the same name as in an earlier unit are that unit's, and functions may be.
func (l *Loader) Load(ctx context.Context, source string) ([]any, error) {
	if l.thin != nil {
		values, err := l.load(ctx, source, l.linkThinly)
		if !errors.Is(err, thin.ErrDeclined) {
			return values, err
		}
	}
	return l.load(ctx, source, l.linkPlugin)
}

// A unit is a folder with a file of source.
type unit struct{ name, dir string }

const sourceFile, objectFile = "unit.go", "unit.o"

func (u unit) path(file string) string { return filepath.Join(u.dir, file) }

func (u unit) entry() string { return u.name + ".Entry" }

type linker = func(context.Context, unit) (entry func() []any, err error)

func (l *Loader) load(ctx context.Context, source string, link linker) ([]any, error) {
	l.units++
	u := unit{name: fmt.Sprint("unit", l.units)}
	u.dir = filepath.Join(l.dir, u.name)
	// The folder above is made again if a cleaner of old temporary files has removed it.
	if err := os.MkdirAll(u.dir, 0o700); err != nil {
		return nil, err
	}
	defer os.RemoveAll(u.dir)
	if err := os.WriteFile(u.path("importcfg"), l.importConfig, 0o600); err != nil {
		return nil, err
	}
	if err := os.WriteFile(u.path(sourceFile), []byte(source+"\n//go:linkname Entry "+u.entry()+"\n"), 0o600); err != nil {
		return nil, err
	}
	entry, err := link(ctx, u)
	if err != nil {
		return nil, err
	}
	return entry(), nil
}

func (l *Loader) compile(ctx context.Context, u unit, flags ...string) error {
	if err := l.kit.Compile(ctx, u.dir, sourceFile, objectFile, flags...); err != nil {
		return err
	}
	return restoreNames(u.path(objectFile))
}

func (l *Loader) linkThinly(ctx context.Context, u unit) (func() []any, error) {
	if err := l.compile(ctx, u, thin.CompilerFlags...); err != nil {
		return nil, err
	}
	return l.thin.Link(u.path(objectFile), u.entry())
}

func (l *Loader) linkPlugin(ctx context.Context, u unit) (func() []any, error) {
	library := u.name + ".so"
	if err := l.compile(ctx, u, "-dynlink"); err != nil {
		return nil, err
	}
	// An imported package's unit refers by name to initialisers, perhaps the standard library's.
	if err := l.kit.Link(ctx, u.dir, objectFile, library, "-buildmode=plugin", "-pluginpath", u.name, "-checklinkname=0"); err != nil {
		return nil, err
	}
	if err := l.shareTypes(ctx, u); err != nil {
		return nil, err
	}
	loaded, err := plugin.Open(u.path(library))
	if err != nil {
		return nil, l.withAdvice(err)
	}
	entry, err := loaded.Lookup("Entry")
	if err != nil {
		return nil, err
	}
	return entry.(func() []any), unifyItabs(u.path(library), u.entry(), reflect.ValueOf(entry).Pointer())
}

func (l *Loader) shareTypes(ctx context.Context, u unit) error {
	if l.thin == nil {
		return nil
	}
	err := l.thin.Share(func(assembly string) (string, error) {
		if err := os.WriteFile(u.path("types.s"), []byte(assembly), 0o600); err != nil {
			return "", err
		}
		return u.path("types.so"), kit.Assemble(ctx, u.dir, "types.s", "types.so")
	})
	if err != nil {
		return l.withAdvice(err)
	}
	return nil
}

func (l *Loader) withAdvice(err error) error {
	if strings.Contains(err.Error(), "symbol") { // the file could be run, then
		return err
	}
	return fmt.Errorf("%w\nIf %s is on a disk that forbids running programs, set TMPDIR to another folder", err, filepath.Dir(l.dir))
}
