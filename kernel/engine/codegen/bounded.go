package codegen

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// An innermost loop that does a little for each element of something in memory ends by itself soon
// enough. A poll would be a good part of its work, so it has none.

// light reports whether a loop's body takes a short, bounded time.
func (e *emitter) light(body *ast.BlockStmt) bool {
	joinsStrings := contains(body, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.AssignStmt:
			return node.Tok == token.ADD_ASSIGN && e.isString(node.Lhs[0])
		case *ast.BinaryExpr:
			return node.Op == token.ADD && e.isString(node)
		}
		return false
	})
	return !lingers(body) && !joinsStrings && !callsBeyond(body, func(call *ast.CallExpr) bool {
		if function := e.Callee(call); function != nil {
			return function.Pkg() != nil && slices.Contains([]string{"math", "math/bits", "math/cmplx", "unicode"}, function.Pkg().Path())
		}
		if e.Info.Types[call.Fun].IsType() {
			return !e.isString(call) && !e.isString(call.Args[0])
		}
		return slices.Contains([]string{"len", "cap", "min", "max", "real", "imag", "complex"}, e.Builtin(call))
	})
}

func callsBeyond(root ast.Node, allowed func(*ast.CallExpr) bool) bool {
	return contains(root, func(call *ast.CallExpr) bool { return !allowed(call) })
}

func (e *emitter) isString(expr ast.Expr) bool {
	basic, ok := e.underlying(expr).(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}

func (e *emitter) boundedRange(loop *ast.RangeStmt) bool {
	switch t := e.underlying(loop.X).(type) {
	case *types.Slice, *types.Array, *types.Map:
		return e.light(loop.Body)
	case *types.Basic:
		return e.light(loop.Body) && (t.Info()&types.IsString != 0 || e.indexesWith(loop.Body, loop.Key))
	}
	return false
}

func (e *emitter) boundedFor(loop *ast.ForStmt) bool {
	step, ok := loop.Post.(*ast.IncDecStmt)
	return ok && e.light(loop.Body) && (loop.Cond == nil || !callsBeyond(loop.Cond, e.prompt)) && e.indexesWith(loop.Body, step.X)
}

// indexesWith reports whether every pass through a body indexes a slice by a counter plus what
// does not change. The bounds check then limits the number of passes.
func (e *emitter) indexesWith(body *ast.BlockStmt, counter ast.Expr) bool {
	name, ok := counter.(*ast.Ident)
	if !ok || !e.invariant(body, name) || !types.Identical(e.Info.TypeOf(name), types.Typ[types.Int]) {
		return false
	}
	for _, statement := range body.List {
		switch statement.(type) {
		case *ast.AssignStmt, *ast.IncDecStmt:
		default:
			return false
		}
		if contains(statement, func(logic *ast.BinaryExpr) bool { return logic.Op == token.LAND || logic.Op == token.LOR }) {
			return false
		}
		if contains(statement, func(index *ast.IndexExpr) bool {
			_, slice := e.underlying(index.X).(*types.Slice)
			return slice && e.follows(body, index.Index, e.Info.ObjectOf(name))
		}) {
			return true
		}
	}
	return false
}

func (e *emitter) follows(body *ast.BlockStmt, index ast.Expr, counter types.Object) bool {
	steady := func(term ast.Expr) bool {
		return !contains(term, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.Ident:
				return e.Info.Uses[node] == counter || !e.invariant(body, node)
			case *ast.BasicLit, *ast.BinaryExpr, *ast.ParenExpr:
				return false
			}
			return true
		})
	}
	switch index := ast.Unparen(index).(type) {
	case *ast.Ident:
		return e.Info.Uses[index] == counter
	case *ast.BinaryExpr:
		return (index.Op == token.ADD || index.Op == token.SUB) &&
			(e.follows(body, index.X, counter) && steady(index.Y) || steady(index.X) && e.follows(body, index.Y, counter))
	}
	return false
}

func (e *emitter) invariant(body *ast.BlockStmt, name *ast.Ident) bool {
	changed := false
	ast.PreorderStack(body, nil, func(node ast.Node, stack []ast.Node) bool {
		if other, ok := node.(*ast.Ident); ok && e.Info.ObjectOf(other) == e.Info.ObjectOf(name) {
			use, parent := wholeUse(e.Checked, other, stack)
			changed = changed || assigns(parent, use)
		}
		return true
	})
	return !changed
}
