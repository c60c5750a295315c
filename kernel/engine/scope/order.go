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
				name := c.Bodies.Info.Defs[function.Name].(*types.Func).FullName()
				if uses[name] = c.Bodies.references(function); function.Recv != nil {
					uses[anyMethod] = append(uses[anyMethod], name)
				}
			}
		}
	}
	declares := func(i int) bool {
		_, ok := c.Run.Statements[i].(*ast.DeclStmt)
		return ok
	}
	needs := make([][]int, len(c.Run.Statements))
	for i := 0; i < len(needs) && len(declaredBy) > 0; i++ {
		used := c.Run.references(c.Run.Statements[i])
		if !declares(i) && c.Run.mayCallBack(c.Run.Statements[i]) {
			used = append(used, anyMethod)
		}
		for name := range Reach(used, func(name string) []string { return uses[name] }) {
			if statement, ok := declaredBy[name]; ok && statement != i {
				needs[i] = append(needs[i], statement)
			}
		}
	}
	return schedule(needs, declares)
}

// anyMethod stands for all methods, any of which a call may reach through an interface.
const anyMethod = "."

// schedule orders statements, given those that each needs. While one waits, the earliest that is
// ready goes first, as in the initialisation of a package: of those it needs and, if it is a
// declaration, those that follow it without a break.
func schedule(needs [][]int, declares func(int) bool) []int {
	var order []int
	placed := make([]bool, len(needs))
	waits := func(i int) bool {
		return slices.ContainsFunc(needs[i], func(needed int) bool { return !placed[needed] })
	}
	for i := range needs {
		for !placed[i] {
			next := i
			if waits(i) {
				next = firstReady(i, needs, declares, placed, waits)
			}
			order, placed[next] = append(order, next), true
		}
	}
	return order
}

func firstReady(waiting int, needs [][]int, declares func(int) bool, placed []bool, waits func(int) bool) int {
	candidate := make([]bool, len(needs))
	for stack := []int{waiting}; len(stack) > 0; stack = stack[1:] {
		if !candidate[stack[0]] {
			candidate[stack[0]], stack = true, append(stack, needs[stack[0]]...)
		}
	}
	for i := waiting; i < len(needs) && declares(i); i++ {
		candidate[i] = true
	}
	for i := range needs {
		if candidate[i] && !placed[i] && !waits(i) {
			return i
		}
	}
	return waiting // they need each other, through functions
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
