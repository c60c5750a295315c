package loader

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/sheen-lab/sheen/kernel/engine/abi"
	"github.com/sheen-lab/sheen/kernel/engine/goobj"
	"github.com/sheen-lab/sheen/kernel/kit"
	"github.com/sheen-lab/sheen/stdlib/symbols"
)

// LoadPackage loads a package as a plugin, and returns its symbols. The packages that are new to the
// process must have their archives in the kit, and later units may then import them.
//
// The caller runs initialize, which initialises those packages in the order given. Go would have done
// so on opening the plugin, and so before its method tables were made the process's.
func (l *Loader) LoadPackage(ctx context.Context, path string, fresh []kit.Package) (table []symbols.Symbol, initialize func(), err error) {
	source, err := l.packageUnit(path, fresh)
	if err != nil {
		return nil, nil, err
	}
	kitBefore, before := l.kit, l.importConfig
	l.importConfig = slices.Concat(before, l.kit.ImportConfig(fresh))
	l.kit.LinksCXX = l.kit.LinksCXX || slices.ContainsFunc(fresh, func(p kit.Package) bool { return p.CXX })
	values, err := l.load(ctx, source, l.linkPlugin)
	if err != nil {
		l.kit, l.importConfig = kitBefore, before
		return nil, nil, err
	}
	return values[0].([]symbols.Symbol), func() {
		for _, task := range values[1:] {
			abi.Initialize(task.(unsafe.Pointer))
		}
	}, nil
}

// packageUnit imports package plugin so that the linker keeps the initialiser of every map, though
// only a later unit may use it.
func (l *Loader) packageUnit(path string, fresh []kit.Package) (string, error) {
	imports, entries, err := kit.TableSource(l.kit.Importer(), path, "imported")
	if err != nil {
		return "", err
	}
	var declarations, tasks strings.Builder
	for i, p := range fresh {
		name, err := initTask(l.kit.Archive(p.Path))
		if err != nil {
			return "", err
		}
		if name != "" {
			fmt.Fprintf(&declarations, "//go:linkname task%[1]d %[2]s\nvar task%[1]d struct{}\n", i, name)
			fmt.Fprintf(&tasks, "unsafe.Pointer(&task%d),\n", i)
		}
	}
	return fmt.Sprintf("package main\nimport (\"unsafe\"; _ \"plugin\"; %q)\n%s%svar _ unsafe.Pointer\n"+
		"func Entry() []any { return []any{[]symbols.Symbol{\n%s},\n%s} }\n",
		symbols.Module+"/stdlib/symbols", imports, &declarations, entries, &tasks), nil
}

// initTask returns the name of the list of a package's initialisers, or "" if it has none.
func initTask(archive string) (string, error) {
	file, err := goobj.Open(archive)
	if err != nil {
		return "", err
	}
	defer file.Close()
	for _, symbol := range file.Definitions() {
		if name := symbol.Name(); strings.HasSuffix(name, "..inittask") && symbol.Kind() == goobj.DataNoPointers {
			return name, nil
		}
	}
	return "", nil
}
