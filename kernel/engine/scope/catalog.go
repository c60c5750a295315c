package scope

import (
	"fmt"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/kernel/kit"
	"github.com/sheen-lab/sheen/stdlib/symbols"
)

// BridgePath is the package that holds must, and all else that generated code calls.
const BridgePath = symbols.Module + "/kernel/engine/bridge"

// ContextFunc is the name of the function that stands for ctx.
const ContextFunc = source.Mark + "ctx"

const hiddenPrefix = source.Mark + "H"

// A Catalog knows the packages that cells can use.
type Catalog struct {
	importer types.Importer
	bound    map[string]bool
	byName   map[string][]string
	// hidden holds the libraries' types that source text cannot name.
	hidden []types.Type
}

// NewCatalog returns the catalog of a kit's packages.
func NewCatalog(packages []kit.Package, importer types.Importer) *Catalog {
	c := &Catalog{importer: importer, bound: map[string]bool{"unsafe": true}, byName: map[string][]string{"unsafe": {"unsafe"}}}
	for _, p := range packages {
		if p.Bound {
			c.bound[p.Path] = true
			c.byName[p.Name] = append(c.byName[p.Name], p.Path)
		}
	}
	return c
}

// Fork returns a catalog for use on another goroutine, which reads packages with its own importer.
func (c *Catalog) Fork(importer types.Importer) *Catalog {
	fork := *c
	fork.importer, fork.hidden = importer, slices.Clip(c.hidden)
	return &fork
}

// Paths lists the packages that can be imported.
func (c *Catalog) Paths() []string { return slices.Sorted(maps.Keys(c.bound)) }

// Import returns a package's types.
func (c *Catalog) Import(path string) (*types.Package, error) { return c.importer.Import(path) }

// packageNamed returns the path that name stands for, or "" if there is none, or more than one.
func (c *Catalog) packageNamed(w *World, name string) string {
	if path, ok := w.Imports[name]; ok {
		return path
	}
	paths := slices.DeleteFunc(slices.Clone(c.byName[name]), func(path string) bool {
		return !symbols.Automatic(path) || name == "rand" && path != "math/rand/v2"
	})
	if i := slices.IndexFunc(paths, symbols.Ours); i >= 0 {
		return paths[i]
	}
	if len(paths) == 1 {
		return paths[0]
	}
	return ""
}

func (c *Catalog) exports(path, name string) bool {
	pkg, err := c.Import(path)
	if err != nil {
		return false
	}
	object := pkg.Scope().Lookup(name)
	return object != nil && object.Exported()
}

func (c *Catalog) addImport(w *World, imported source.Import) error {
	pkg, err := c.Import(imported.Path)
	if err != nil {
		return err
	}
	switch imported.Name {
	case "_":
	case ".":
		w.Imports["."+imported.Path] = imported.Path
	case "":
		w.Imports[pkg.Name()] = imported.Path
	default:
		w.Imports[imported.Name] = imported.Path
	}
	return nil
}

func (c *Catalog) hide(t types.Type) string {
	i := slices.IndexFunc(c.hidden, func(known types.Type) bool { return types.Identical(known, t) })
	if i < 0 {
		i, c.hidden = len(c.hidden), append(c.hidden, t)
	}
	return hiddenName(i)
}

func hiddenName(i int) string { return fmt.Sprint(hiddenPrefix, i) }

// Nameable reports whether a type's text can be compiled.
func Nameable(text string) bool { return !strings.Contains(text, hiddenPrefix) }

var (
	mustPattern      = regexp.MustCompile(`(` + source.Alias(BridgePath) + `|bridge)\.Must\d`)
	undefinedPattern = regexp.MustCompile(`^undefined: (\w+)$`)
)

// Readable rewrites a message of the type checker or compiler in the user's own names.
func (c *Catalog) Readable(message string) string {
	message = strings.ReplaceAll(mustPattern.ReplaceAllString(message, "must"), ContextFunc+"()", "ctx")
	message = source.ReplaceAliases(message, func(path string) string {
		if pkg, err := c.Import(path); err == nil {
			return pkg.Name()
		}
		return path
	})
	message = strings.ReplaceAll(message, " in argument to bridge.Show", "")
	message = source.StripSuffixes(source.KeyPattern.ReplaceAllString(message, " (an earlier definition)"))
	if match := undefinedPattern.FindStringSubmatch(message); match != nil && len(c.byName[match[1]]) > 0 {
		paths := c.byName[match[1]]
		if len(paths) > 1 || !symbols.Automatic(paths[0]) {
			message += fmt.Sprintf(`; for the package, import "%s"`, strings.Join(paths, `" or "`))
		}
	}
	return message
}
