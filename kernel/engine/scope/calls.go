package scope

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// Callee returns the function or method that a call names, or nil.
func (c *Checked) Callee(call *ast.CallExpr) *types.Func {
	function, _ := typeutil.Callee(c.Info, call).(*types.Func)
	return function
}

// Builtin returns the name of the built-in function that a call names, or "".
func (c *Checked) Builtin(call *ast.CallExpr) string {
	if builtin, ok := typeutil.Callee(c.Info, call).(*types.Builtin); ok {
		return builtin.Name()
	}
	return ""
}

// Recovers reports whether a body calls recover itself. That works only in the very function
// that was deferred, so no wrapper may stand in for it.
func (c *Checked) Recovers(body *ast.BlockStmt) (recovers bool) {
	ast.Inspect(body, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok && c.Builtin(call) == "recover" {
			recovers = true
		}
		_, literal := node.(*ast.FuncLit)
		return !literal
	})
	return recovers
}

// mayCallBack reports whether a statement may run a function of the notebook.
func (c *Checked) mayCallBack(statement ast.Stmt) bool {
	for node := range ast.Preorder(statement) {
		switch node := node.(type) {
		case *ast.RangeStmt:
			if _, iterator := c.Info.TypeOf(node.X).Underlying().(*types.Signature); iterator {
				return true
			}
		case *ast.CallExpr:
			if c.Info.Types[node.Fun].IsType() || c.Builtin(node) != "" {
				continue
			}
			function := c.Callee(node)
			if function == nil || function.Pkg() == c.Package || function.Signature().Recv() != nil || slices.ContainsFunc(node.Args, func(argument ast.Expr) bool {
				return slices.ContainsFunc(c.Results(argument), func(t types.Type) bool { return holdsCode(t, true, 0) })
			}) {
				return true
			}
		}
	}
	return false
}

// holdsCode reports whether a value of type t may lead to a function or, if they count, a method.
func holdsCode(t types.Type, methods bool, depth int) bool {
	if named, ok := types.Unalias(t).(*types.Named); depth > 8 || ok && methods && named.NumMethods() > 0 {
		return true
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return false
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(field *types.Var) bool { return holdsCode(field.Type(), methods, depth+1) })
	case *types.Map:
		return holdsCode(t.Key(), methods, depth+1) || holdsCode(t.Elem(), methods, depth+1)
	case interface{ Elem() types.Type }:
		return holdsCode(t.Elem(), methods, depth+1)
	}
	return true
}

// Results returns the types of the values of an expression.
func (c *Checked) Results(expr ast.Expr) []types.Type {
	tuple, ok := c.Info.TypeOf(expr).(*types.Tuple)
	if !ok {
		return []types.Type{c.Info.TypeOf(expr)}
	}
	var results []types.Type
	for result := range tuple.Variables() {
		results = append(results, result.Type())
	}
	return results
}

// DropsError reports whether an expression statement is a call whose last result is an error.
func (c *Checked) DropsError(statement *ast.ExprStmt) bool {
	call, ok := ast.Unparen(statement.X).(*ast.CallExpr)
	if !ok || c.Info.Types[call.Fun].IsType() {
		return false
	}
	results := c.Results(call)
	return len(results) > 0 && types.Identical(results[len(results)-1], types.Universe.Lookup("error").Type())
}

// Shown returns how many of a statement's values are displayed: those of the cell's last
// expression, but for an error that stops the cell and a count of bytes written.
func (c *Change) Shown(statement *ast.ExprStmt) int {
	if c.Quiet || statement != c.Run.Statements[len(c.Run.Statements)-1] {
		return 0
	}
	shown := len(c.Run.Results(statement.X))
	if c.Run.DropsError(statement) {
		shown--
	}
	if call, ok := ast.Unparen(statement.X).(*ast.CallExpr); ok && shown == 1 && c.Run.countsBytes(call) {
		return 0
	}
	return shown
}

func (c *Checked) countsBytes(call *ast.CallExpr) bool {
	function := c.Callee(call)
	if function == nil || function.Signature().Results().Len() != 2 {
		return c.Builtin(call) == "copy"
	}
	first := function.Signature().Results().At(0)
	count, ok := first.Type().(*types.Basic)
	if !ok || count.Info()&types.IsInteger == 0 || function.Pkg() == c.Package && !strings.HasPrefix(function.Name(), "Write") {
		return false
	}
	return first.Name() == "n" || first.Name() == "written" || strings.HasPrefix(function.Name(), "Write")
}
