package scope

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/source"
	"golang.org/x/tools/go/types/typeutil"
)

// Members returns the names that can follow operand and a dot, or any name if operand is "".
func (c *Catalog) Members(w *World, operand string) []string {
	var names []string
	if operand == "" {
		names = slices.Concat(types.Universe.Names(), []string{"ctx", "must"}, slices.Collect(maps.Keys(w.Variables)),
			slices.Collect(maps.Keys(w.Decls)), slices.Collect(maps.Keys(w.Imports)))
		for name := range c.byName {
			if c.packageNamed(w, name) != "" {
				names = append(names, name)
			}
		}
	} else if path := c.packageNamed(w, operand); path != "" && !w.declares(operand) {
		if pkg, err := c.Import(path); err == nil {
			names = slices.DeleteFunc(pkg.Scope().Names(), func(name string) bool { return !token.IsExported(name) })
		}
	} else {
		names = c.fieldsAndMethods(w, operand)
	}
	for i, name := range names {
		names[i] = source.StripSuffixes(name)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return strings.ContainsAny(name, "."+source.Mark) })
	slices.Sort(names)
	return slices.Compact(names)
}

func (c *Catalog) fieldsAndMethods(w *World, operand string) []string {
	cell, err := source.Split(operand)
	if err != nil || len(cell.Statements) != 1 {
		return nil
	}
	change, err := c.Apply(w, cell)
	if err != nil {
		return nil
	}
	statement, ok := change.Run.Statements[0].(*ast.ExprStmt)
	if !ok {
		return nil
	}
	t := change.Run.Info.TypeOf(statement.X)
	var members []types.Object
	for _, method := range typeutil.IntuitiveMethodSet(t, nil) {
		members = append(members, method.Obj())
	}
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if structure, ok := t.Underlying().(*types.Struct); ok {
		for field := range structure.Fields() {
			members = append(members, field)
		}
	}
	var names []string
	for _, member := range members {
		if member.Exported() || member.Pkg() == change.Run.Package {
			names = append(names, member.Name())
		}
	}
	return names
}
