package export

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// A rank says which of two things keeps a name that they cannot share. The lower does.
type rank int

const (
	shownType rank = iota
	imported
	usersType
	usersValue
	helping
	invented
)

// A name is something that the program has to call by a name. It prints as its placeholder.
type name struct {
	id     int
	wanted string
	rank   rank
	// standsFor replaces the placeholder, if the thing turns out not to need a name of its own.
	standsFor string
	final     string

	declared bool      // of a type or constant
	path     string    // of a package
	source   string    // of a helper
	variable *variable // of a variable
}

var (
	placeholder = regexp.MustCompile(source.Mark + `N\d+` + source.Mark)
	directive   = regexp.MustCompile(`/\*line (` + source.FilePrefix + `[0-9a-f]{12}|/generated):\d+:\d+\*/`)
)

func (n *name) String() string { return fmt.Sprint(source.Mark, "N", n.id, source.Mark) }

// plain returns text without its positions.
func plain(text string) string { return directive.ReplaceAllString(text, "") }

func (x *exporter) newName(wanted string, r rank) *name {
	n := &name{id: len(x.names), wanted: source.StripSuffixes(wanted), rank: r}
	x.names = append(x.names, n)
	return n
}

// nameOf returns what a placeholder stands for, or nil if it is other text.
func (x *exporter) nameOf(text string) *name {
	id, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(text, source.Mark+"N"), source.Mark))
	if err != nil || id >= len(x.names) {
		return nil
	}
	return x.names[id]
}

func (x *exporter) replaceNames(text string, with func(*name) string) string {
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		if n := x.nameOf(match); n != nil {
			return with(n)
		}
		return match
	})
}

// expand replaces the placeholders that stand for other text.
func (x *exporter) expand(text string) string {
	return x.replaceNames(text, func(n *name) string {
		if n.standsFor == "" {
			return n.String()
		}
		return x.expand(n.standsFor)
	})
}

// mentioned lists the names in text, once it is expanded.
func (x *exporter) mentioned(text string) (names []*name) {
	x.replaceNames(x.expand(text), func(n *name) string {
		names = append(names, n)
		return ""
	})
	return names
}

// inOrder lists the values of a map as they were made.
func inOrder[T any](things map[string]T, nameOf func(T) *name) []T {
	return slices.SortedFunc(maps.Values(things), func(a, b T) int { return nameOf(a).id - nameOf(b).id })
}

// pkg returns the placeholder of a package, which keeps any name that the user has given it.
func (x *exporter) pkg(path string) string {
	if x.packages[path] == nil {
		n := x.newName(x.packageName(path), imported)
		for _, alias := range slices.Sorted(maps.Keys(x.world.Imports)) {
			if x.world.Imports[alias] == path && token.IsIdentifier(alias) {
				n.wanted = alias
			}
		}
		n.path, x.packages[path] = path, n
	}
	return x.packages[path].String()
}

func (x *exporter) packageName(path string) string {
	pkg, err := x.catalog.Import(path)
	if err != nil { // the check of the program says so
		return "missing"
	}
	return pkg.Name()
}

// A christening gives each placeholder of a checked program the name that it wants, unless that
// would change what some identifier means.
type christening struct {
	pkg     *types.Package
	uses    map[types.Object][]token.Pos
	holders map[string][]types.Object
}

func (x *exporter) chooseNames(d *draft) {
	c := christening{d.pkg, map[types.Object][]token.Pos{}, map[string][]types.Object{}}
	objects := map[types.Object]bool{}
	for ident, object := range d.info.Uses {
		if object.Parent() == types.Universe || object.Pkg() == d.pkg {
			objects[object], c.uses[object] = true, append(c.uses[object], ident.Pos())
		}
	}
	for _, object := range d.info.Defs {
		objects[object] = true
	}
	delete(objects, nil)
	waiting := map[*name]types.Object{}
	for object := range objects {
		_, method := object.(*types.Func)
		if n := x.nameOf(object.Name()); n != nil && (object.Parent() != nil || method) {
			waiting[n] = object
		} else if _, label := object.(*types.Label); object.Parent() != nil && !label {
			c.holders[object.Name()] = append(c.holders[object.Name()], object)
		}
	}
	for _, n := range slices.SortedFunc(maps.Keys(waiting), func(a, b *name) int { return cmp.Or(int(a.rank-b.rank), a.id-b.id) }) {
		object := waiting[n]
		for attempt := 1; n.final == ""; attempt++ {
			candidate := numbered(n.wanted, attempt)
			own := attempt == 1 && n.rank != invented
			if (own || !x.words[candidate]) && (candidate != "init" || c.depth(object) > 1) &&
				!slices.ContainsFunc(c.holders[candidate], func(holder types.Object) bool { return c.clash(object, holder) }) {
				n.final, c.holders[candidate] = candidate, append(c.holders[candidate], object)
			}
		}
	}
}

func numbered(name string, attempt int) string {
	switch {
	case attempt == 1:
		return name
	case strings.TrimRight(name, "0123456789") != name:
		return fmt.Sprint(name, "_", attempt)
	}
	return fmt.Sprint(name, attempt)
}

// depth is 0 for predeclared names, and 1 for imports, methods and the package level.
func (c christening) depth(object types.Object) (depth int) {
	if object.Parent() == types.Universe {
		return 0
	}
	for s := object.Parent(); s != nil && s != c.pkg.Scope(); s = s.Parent() {
		depth++
	}
	return max(depth, 1)
}

// clash reports whether two objects cannot have one name.
func (c christening) clash(outer, inner types.Object) bool {
	if c.depth(outer) > c.depth(inner) {
		outer, inner = inner, outer
	}
	switch {
	case c.depth(inner) == 1:
		return c.depth(outer) == 1 || len(c.uses[outer]) > 0
	case outer.Parent() == inner.Parent():
		return true
	}
	return slices.ContainsFunc(c.uses[outer], func(use token.Pos) bool {
		_, found := inner.Parent().LookupParent(inner.Name(), use)
		return inner.Parent().Contains(use) && found == inner
	})
}
