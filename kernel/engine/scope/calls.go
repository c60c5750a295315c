package scope

import (
	"go/ast"
	"go/types"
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
