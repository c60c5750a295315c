package codegen

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// These packages call the functions that they are given in goroutines of their own, where a slip in
// an objective or an integrand would end the process.
var concurrentPackages = []string{"gonum.org/v1/gonum/optimize", "gonum.org/v1/gonum/diff/fd", "gonum.org/v1/gonum/integrate/quad"}

// handedOver reports whether expr is a function that goes to one of those packages.
func handedOver(checked *scope.Checked, expr ast.Expr, parent ast.Node) bool {
	if tv := checked.Info.Types[expr]; !tv.IsValue() {
		return false
	} else if _, ok := tv.Type.Underlying().(*types.Signature); !ok {
		return false
	}
	var receiver types.Object
	switch parent := parent.(type) {
	case *ast.CallExpr:
		if function := checked.Callee(parent); function != nil && expr != parent.Fun {
			receiver = function
		}
	case *ast.KeyValueExpr:
		field, _ := parent.Key.(*ast.Ident)
		receiver = checked.Info.Uses[field]
	case *ast.AssignStmt:
		if i := slices.Index(parent.Rhs, expr); i >= 0 {
			if field, ok := parent.Lhs[i].(*ast.SelectorExpr); ok {
				receiver = checked.Info.Uses[field.Sel]
			}
		}
	}
	return receiver != nil && receiver.Pkg() != nil && slices.Contains(concurrentPackages, receiver.Pkg().Path())
}

// HandsOverFunc reports whether a statement gives a function to a package that may call it in a
// goroutine of its own.
func HandsOverFunc(checked *scope.Checked, statement ast.Stmt) (hands bool) {
	ast.PreorderStack(statement, nil, func(node ast.Node, stack []ast.Node) bool {
		expr, ok := node.(ast.Expr)
		hands = hands || ok && handedOver(checked, expr, stack[len(stack)-1])
		return true
	})
	return hands
}

// shielded wraps a function that is handed over, so that its panic is an error of the cell.
func (e *emitter) shielded(expr ast.Expr, text string) string {
	if !handedOver(e.Checked, expr, e.parent(0)) {
		return text
	}
	signature := e.underlying(expr).(*types.Signature)
	if _, global := e.typeText(signature); !global {
		return text
	}
	name, key := e.typeName(signature), source.Key("shield", e.TypeText(signature))
	e.program.define(key, fmt.Sprintf(`func _shield%[1]s(f %[2]s) %[2]s {
		if f == nil { return nil }
		return func%[3]s {
			failing := true
			defer func() { if failing && %[4]sUnguarded() { %[4]sRescue(recover()) } }()
			%[5]s
		}}`, key, name, e.parameters(signature), bridged, shieldedCall(signature)), "", nil)
	return "_shield" + key + "(" + text + ")"
}

func shieldedCall(signature *types.Signature) string {
	var results []string
	for i := range signature.Results().Len() {
		results = append(results, fmt.Sprint("result", i))
	}
	list, call := strings.Join(results, ", "), callWithParameters("f", nil, signature)
	if list != "" {
		call = list + " := " + call
	}
	return call + "; failing = false; return " + list
}
