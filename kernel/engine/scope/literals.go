package scope

import (
	"go/ast"
	"go/types"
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
		var targets, values []ast.Expr
		switch statement := statement.(type) {
		case *ast.AssignStmt:
			targets, values = statement.Lhs, statement.Rhs
		case *ast.DeclStmt:
			spec := statement.Decl.(*ast.GenDecl).Specs[0].(*ast.ValueSpec)
			targets, values = []ast.Expr{spec.Names[0]}, spec.Values
		}
		for i, value := range values {
			owner := c.Run.firstVariable(targets[i])
			if owner == nil || !holdsCode(c.Run.Info.TypeOf(targets[i]), false, 0) {
				continue
			}
			for _, literal := range c.Run.storedLiterals(value) {
				if !c.Run.Recovers(literal.Body) && !c.Run.usesHidden(literal) {
					s.changed[c.lift(literal, owner)] = true
				}
			}
		}
	}
}

func (c *Change) lift(literal *ast.FuncLit, owner *types.Var) (name string) {
	rest := c.Run.Directive(literal.Type.Params.Pos()) + c.Run.Between(literal.Type.Params.Pos(), literal.End())
	rest = source.KeyPattern.ReplaceAllString(rest, "")
	name = literalPrefix + strings.TrimPrefix(source.Key(rest), source.Mark)
	c.World.store(mustDecl(c.Run.Directive(literal.Pos()) + "func " + name + rest))
	c.World.owners[name], c.Literals[literal] = owner.Name(), name
	return name
}

// storedLiterals finds the literals that may end up in a value.
func (c *Checked) storedLiterals(value ast.Expr) (literals []*ast.FuncLit) {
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

func (c *Checked) usesHidden(literal *ast.FuncLit) bool {
	for node := range ast.Preorder(literal) {
		if name, ok := node.(*ast.Ident); ok && c.Variable(name) != nil && !Nameable(c.Slot(c.Variable(name))) {
			return true
		}
	}
	return false
}

// IsFunction reports whether a node is a function's declaration or literal.
func IsFunction(node ast.Node) bool {
	switch node.(type) {
	case *ast.FuncLit, *ast.FuncDecl:
		return true
	}
	return false
}
