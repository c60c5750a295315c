package export

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// A family is one definition of a type, with all the methods that it ever gets.
type family struct {
	name    *name
	methods map[string]*function
	// embeds says that it may have other methods, from a field.
	embeds bool
}

func (x *exporter) familyOf(checked *scope.Checked, object *types.TypeName) *family {
	key := checked.Printer(nil).Name(object)
	if x.families[key] == nil {
		structure, ok := object.Type().Underlying().(*types.Struct)
		x.families[key] = &family{name: x.newName(object.Name(), usersType), methods: map[string]*function{},
			embeds: ok && slices.ContainsFunc(slices.Collect(structure.Fields()), (*types.Var).Embedded)}
	}
	return x.families[key]
}

// constant returns the name of a constant. One that keeps its type and value is the same.
func (x *exporter) constant(checked *scope.Checked, object *types.Const) *name {
	key := strings.Join([]string{object.Name(), object.Type().Underlying().String(), checked.TypeText(object.Type()), object.Val().ExactString()}, " ")
	if x.constants[key] == nil {
		x.constants[key] = x.newName(object.Name(), usersValue)
	}
	return x.constants[key]
}

// declare adds what is new among the declarations that a change has checked, and puts it in force.
func (x *exporter) declare(into *block, change *scope.Change, notes map[ast.Node]note) error {
	if change.Bodies == nil {
		return nil
	}
	decls := slices.Clone(change.Bodies.Decls)
	slices.SortStableFunc(decls, func(a, b scope.Declared) int { return x.compare(a.Position, b.Position) })
	for _, decl := range decls {
		c := x.newCopier(change.Bodies, nil)
		switch node := decl.Node.(type) {
		case *ast.GenDecl:
			c.declareNames(node, notes[node])
		case *ast.FuncDecl:
			if len(decl.Names) == 0 {
				continue
			}
			if err := c.declareFunction(into, decl, change.World.Broken[decl.Names[0]], notes[node]); err != nil {
				return err
			}
		}
	}
	return nil
}

// declareNames adds a type or a group of constants, but for the names that the program has already.
func (c *copier) declareNames(group *ast.GenDecl, n note) {
	c.read(group)
	needed := false
	for _, ident := range source.DeclaredNames(group) {
		for _, declared := range c.x.mentioned(c.between(ident.Pos(), ident.End())) {
			if needed = needed || !declared.declared; declared.declared {
				c.edits[slices.IndexFunc(c.edits, func(e edit) bool { return e.from == c.Offset(ident.Pos()) })].text = "_"
			}
			declared.declared = true
		}
	}
	if text := n.above + c.whole(group) + n.beside; needed {
		c.x.declarations = append(c.x.declarations, func() string { return text })
	}
}
