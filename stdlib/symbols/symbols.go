// Package symbols says which packages are prebound in cells, and defines the table through
// which the interpreter reaches their functions and variables.
//
// The installer generates the table from the very archives that it installs, so it is never out
// of date and always fits the platform.
package symbols

import (
	"slices"
	"strings"
)

// Module is the import path of sheen itself.
const Module = "github.com/sheen-lab/sheen"

const libraries = Module + "/stdlib/"

// Outside is the package whose imports are the prebound packages of other modules.
const Outside = libraries + "symbols/outside"

// A Symbol is a function, a pointer to a variable, or a nil value that links a type in.
type Symbol struct {
	Name  string
	Value any
}

// A Table lists each package's symbols in order of name.
type Table map[string][]Symbol

// Find returns the value of a package's symbol.
func (t Table) Find(path, name string) (any, bool) {
	list := t[path]
	i, found := slices.BinarySearchFunc(list, name, func(s Symbol, name string) int {
		return strings.Compare(s.Name, name)
	})
	if !found {
		return nil, false
	}
	return list[i].Value, true
}

// Ours reports whether path is one of sheen's libraries.
func Ours(path string) bool { return strings.HasPrefix(path, libraries) }

// Automatic reports whether cells can use a package without importing it.
func Automatic(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return Ours(path) || !strings.Contains(first, ".") && path != "math/rand"
}

// Bindable reports whether a package of the standard library or of stdlib is offered to cells.
func Bindable(path string) bool {
	switch path {
	case "expvar", "net/http/pprof": // merely linking these adds pages to users' HTTP servers
		return false
	case "runtime/race", "runtime/cgo", libraries + "symbols", libraries + "wholefile", libraries + "cache", libraries + "download",
		libraries + "study/runner", Outside:
		return false
	}
	return !slices.ContainsFunc(strings.Split(path, "/"), func(element string) bool {
		return element == "internal" || element == "vendor" || element == "cuda"
	})
}
