// Package loader turns Go source into code that runs in this process, as an ordinary plugin.
package loader

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"plugin"
	"reflect"

	"github.com/sheen-lab/sheen/kernel/kit"
)

// A Loader compiles, links and loads units of source.
type Loader struct {
	kit      kit.Kit
	packages []kit.Package
	dir      string
	units    int
}

// New returns a loader that works in dir, a private folder.
func New(k kit.Kit, packages []kit.Package, dir string) *Loader {
	return &Loader{kit: k, packages: packages, dir: dir}
}

// Load returns the result of the unit's function `func Entry() []any`. The source is a main
// package that imports unsafe and exports no other function or variable. Its initialisers do not
// run. Types and functions with the same name as in an earlier unit are that unit's.
func (l *Loader) Load(ctx context.Context, source string) ([]any, error) {
	l.units++
	name := fmt.Sprint("unit", l.units)
	dir := filepath.Join(l.dir, name)
	// The folder above is made again if a cleaner of old temporary files has removed it.
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	source += "\n//go:linkname Entry " + name + ".Entry\n"
	if err := l.build(ctx, dir, name, source); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, name+".so")
	loaded, err := plugin.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w\nIf %s is on a disk that forbids running programs, set TMPDIR to another folder", err, filepath.Dir(l.dir))
	}
	entry, err := loaded.Lookup("Entry")
	if err != nil {
		return nil, err
	}
	if err := unifyItabs(path, name+".Entry", reflect.ValueOf(entry).Pointer()); err != nil {
		return nil, err
	}
	return entry.(func() []any)(), nil
}

func (l *Loader) build(ctx context.Context, dir, name, source string) error {
	if err := os.WriteFile(filepath.Join(dir, "importcfg"), l.kit.ImportConfig(l.packages), 0o600); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "unit.go"), []byte(source), 0o600); err != nil {
		return err
	}
	if err := l.kit.Compile(ctx, dir, "unit.go", "unit.o", "-dynlink"); err != nil {
		return err
	}
	if err := restoreNames(filepath.Join(dir, "unit.o")); err != nil {
		return err
	}
	return l.kit.Link(ctx, dir, "unit.o", name+".so", "-buildmode=plugin", "-pluginpath", name)
}
