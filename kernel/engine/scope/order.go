package scope

import (
	"go/ast"
	"go/types"
	"slices"
)

// Order returns the indices of the statements in the order in which they run. That is the cell's
// own order, but that a var declaration comes before the first statement that needs it, as
// package-level variables do in a program.
func (c *Change) Order() []int {
	declaredBy := map[string]int{}
	for _, define := range c.Defines {
		if define.Variable.Parent() == c.Run.Package.Scope() {
			declaredBy[define.Variable.Name()] = define.Statement
		}
	}
	uses := map[string][]string{}
	if c.Bodies != nil && len(declaredBy) > 0 {
		for _, decl := range c.Bodies.Decls {
			if function, ok := decl.Node.(*ast.FuncDecl); ok {
				uses[c.Bodies.Info.Defs[function.Name].(*types.Func).FullName()] = c.Bodies.references(function)
			}
		}
	}
	var order []int
	placed := map[int]bool{}
	var place func(int)
	place = func(i int) {
		if placed[i] {
			return
		}
		placed[i] = true
		if len(declaredBy) > 0 {
			var needed []int
			for name := range Reach(c.Run.references(c.Run.Statements[i]), func(name string) []string { return uses[name] }) {
				if statement, ok := declaredBy[name]; ok {
					needed = append(needed, statement)
				}
			}
			slices.Sort(needed)
			for _, statement := range needed {
				place(statement)
			}
		}
		order = append(order, i)
	}
	for i := range c.Run.Statements {
		place(i)
	}
	return order
}

// references returns the package-level variables and the functions that node uses.
func (c *Checked) references(node ast.Node) []string {
	var names []string
	for node := range ast.Preorder(node) {
		name, _ := node.(*ast.Ident)
		switch object := c.Info.Uses[name].(type) {
		case *types.Var:
			if object.Parent() == c.Package.Scope() {
				names = append(names, object.Name())
			}
		case *types.Func:
			names = append(names, object.Origin().FullName())
		}
	}
	return names
}
