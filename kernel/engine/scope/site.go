package scope

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// A Site is a name in code that has been checked, perhaps with errors.
type Site struct {
	*Checked
	Name *ast.Ident
	// Stack holds the nodes around the name, the outermost first.
	Stack []ast.Node
}

func (c *Checked) site(root ast.Node, wanted func(*ast.Ident) bool) (site *Site) {
	ast.PreorderStack(root, nil, func(node ast.Node, stack []ast.Node) bool {
		if name, ok := node.(*ast.Ident); ok && site == nil && len(stack) > 0 && wanted(name) {
			site = &Site{c, name, slices.Clone(stack)}
		}
		return site == nil
	})
	return site
}

// SiteAt checks a cell as far as its errors allow, and returns the name at a position, or nil.
func (c *Catalog) SiteAt(w *World, cell *source.Cell, at token.Position) *Site {
	checked := c.checkLeniently(w, cell)
	if checked != nil && len(cell.Decls) > 0 && len(cell.Statements) > 0 {
		checked = c.checkLeniently(checked.withVariables(w, at), cell) // which the cell's functions can use
	}
	if checked == nil {
		return nil
	}
	return checked.site(checked.File, func(name *ast.Ident) bool {
		position := checked.Fset.Position(name.Pos())
		position.Offset = 0
		return position == at
	})
}

func (c *Catalog) checkLeniently(w *World, cell *source.Cell) *Checked {
	s := &settling{catalog: c, world: w.clone(), changed: source.Set{}}
	for _, imported := range cell.Imports {
		_ = c.addImport(s.world, imported) // its names are then unknown
	}
	for _, decl := range cell.Decls {
		_ = s.declare(&source.Cell{Decls: []*source.Decl{decl}}) // of two with one name, the first stays
	}
	for _, p := range s.fresh {
		p.body = true
	}
	statements, err := s.statementParts(cell.Statements)
	if err != nil {
		return nil
	}
	checked, _ := c.check(s.world, append(s.fresh, statements...))
	return checked
}

// withVariables returns w with the variables that the statements make, unless a position is among
// those statements, which see only the earlier ones.
func (c *Checked) withVariables(w *World, at token.Position) *World {
	next := w.clone()
	for _, statement := range c.Statements {
		if c.Fset.Position(statement.Pos()).Line <= at.Line && at.Line <= c.Fset.Position(statement.End()).Line {
			return w
		}
		for _, name := range source.DeclaredNames(statement) {
			if variable, ok := c.Info.Defs[name].(*types.Var); ok && name.Name != "_" {
				if text := c.TypeText(variable.Type()); !strings.Contains(text, types.Typ[types.Invalid].Name()) {
					next.Variables[name.Name] = text
				}
			}
		}
	}
	return next
}

// Declaration returns the notebook's declaration of a function, a type, a constant or a
// "Type.Method", or nil.
func (c *Checked) Declaration(name string) *source.Decl { return c.world.Decls[name] }

// TypeOf returns the type of one of the notebook's variables as users write it, or "".
func (c *Catalog) TypeOf(w *World, variable string) string {
	text, hides := w.Variables[variable+source.Shadow]
	if !hides {
		text = w.Variables[variable]
	}
	for i, t := range slices.Backward(c.hidden) {
		text = strings.ReplaceAll(text, hiddenName(i), types.TypeString(t, (*types.Package).Name))
	}
	return strings.ReplaceAll(c.Readable(w.plain(text)), " ()", "")
}
