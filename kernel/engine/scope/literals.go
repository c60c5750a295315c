package scope

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/source"
)

const literalPrefix = source.Mark + "L"

// IsLiteral reports whether a declaration was made from a function literal.
func IsLiteral(name string) bool { return strings.HasPrefix(name, literalPrefix) }

// LiteralOf returns the declaration made from a literal that a variable was given, or "".
func (w *World) LiteralOf(variable string) (literal string) {
	for name, owner := range w.owners {
		if owner == variable {
			literal = max(literal, name)
		}
	}
	return literal
}

// liftLiterals makes declarations of the function literals that statements store in variables.
// In a notebook `f := func…` is a way to define a function, so f must follow later changes to
// constants, generic functions and the types of variables as a declared function does.
func (c *Change) liftLiterals(s *settling) {
	c.Literals = map[*ast.FuncLit]string{}
	for _, statement := range c.Run.Statements {
		var target ast.Node
		var values []ast.Expr
		switch statement := statement.(type) {
		case *ast.AssignStmt:
			target, values = statement.Lhs[0], statement.Rhs
		case *ast.DeclStmt:
			spec := statement.Decl.(*ast.GenDecl).Specs[0].(*ast.ValueSpec)
			target, values = spec.Names[0], spec.Values
		}
		for _, literal := range c.Run.storedLiterals(values) {
			owner := c.Run.firstVariable(target)
			if owner == nil || c.Run.Recovers(literal.Body) || c.Run.usesHidden(literal) || len(c.Run.Predecessors(statement, literal)) > 0 {
				continue
			}
			rest := c.Run.Directive(literal.Type.Params.Pos()) + c.Run.Between(literal.Type.Params.Pos(), literal.End())
			rest = source.KeyPattern.ReplaceAllString(rest, "")
			name := literalPrefix + strings.TrimPrefix(source.Key(rest), source.Mark)
			c.World.store(mustDecl(c.Run.Directive(literal.Pos()) + "func " + name + rest))
			c.World.owners[name], c.Literals[literal], s.changed[name] = owner.Name(), name, true
		}
	}
}

// storedLiterals finds the literals that may end up in values.
func (c *Checked) storedLiterals(values []ast.Expr) []*ast.FuncLit {
	var literals []*ast.FuncLit
	for _, value := range values {
		ast.Inspect(value, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncLit:
				literals = append(literals, node)
				return false
			case *ast.CallExpr:
				_, calledAtOnce := ast.Unparen(node.Fun).(*ast.FuncLit)
				return !calledAtOnce
			}
			return true
		})
	}
	return literals
}

func (c *Checked) firstVariable(target ast.Node) *types.Var {
	for node := range ast.Preorder(target) {
		if name, ok := node.(*ast.Ident); ok {
			return c.Variable(name)
		}
	}
	return nil
}

// Predecessors returns the variables used in node whose names the statement around it defines anew.
// In `f := func() int { return 2 * f() }` that must go on meaning the old variable.
func (c *Checked) Predecessors(statement ast.Stmt, node ast.Node) (variables []*types.Var) {
	for _, declared := range source.DeclaredNames(statement) {
		for inner := range ast.Preorder(node) {
			name, _ := inner.(*ast.Ident)
			used, ok := c.Info.Uses[name].(*types.Var)
			if ok && name.Name == declared.Name && c.Global(used) && c.Info.Defs[declared] != nil && used != c.Info.Defs[declared] && !slices.Contains(variables, used) {
				variables = append(variables, used)
			}
		}
	}
	return variables
}

func (c *Checked) usesHidden(literal *ast.FuncLit) bool {
	for node := range ast.Preorder(literal) {
		if name, ok := node.(*ast.Ident); ok && c.Variable(name) != nil && !Nameable(c.Slot(c.Variable(name))) {
			return true
		}
	}
	return false
}
