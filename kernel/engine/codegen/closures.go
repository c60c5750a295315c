package codegen

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/stdlib/symbols"
)

// A closure that exists already cannot be compiled again, so it keeps the constants, the generic
// functions and the types of variables that it was made with. The user is told when that matters.

// keepers are the library functions that go on calling a function after they have returned.
var keepers = []string{symbols.Module + "/stdlib/ui.Interact", "net/http.HandleFunc", "(*net/http.ServeMux).HandleFunc"}

// A closure is a function literal that may outlive its cell.
type closure struct {
	position  token.Position
	goroutine bool
}

func (s *Slots) noteClosures(change *scope.Change, checked *scope.Checked, root ast.Node) {
	ast.PreorderStack(root, nil, func(node ast.Node, stack []ast.Node) bool {
		literal, ok := node.(*ast.FuncLit)
		if !ok || change.Literals[literal] != "" {
			return !ok
		}
		_, goroutine := stack[max(len(stack)-2, 0)].(*ast.GoStmt)
		switch parent := stack[len(stack)-1].(type) {
		case *ast.CallExpr:
			callee := checked.Callee(parent)
			ok = goroutine || checked.Builtin(parent) == "append" || callee != nil && slices.Contains(keepers, callee.FullName())
		case *ast.AssignStmt:
			name, plain := parent.Lhs[0].(*ast.Ident)
			ok = !plain || checked.Variable(name) != nil
		case *ast.ReturnStmt:
			ok = !isIterator(checked.Info.TypeOf(literal).(*types.Signature))
		}
		for used := range ast.Preorder(literal) {
			if name, _ := used.(*ast.Ident); ok && checked.Global(checked.Info.Uses[name]) {
				s.enclosed[name.Name] = closure{checked.Fset.Position(literal.Pos()), goroutine}
			}
		}
		return true
	})
}

// isIterator reports whether a function is one to range over, which is seldom kept.
func isIterator(signature *types.Signature) bool {
	if signature.Params().Len() != 1 || signature.Results().Len() != 0 {
		return false
	}
	_, yields := signature.Params().At(0).Type().Underlying().(*types.Signature)
	return yields
}

// LeftBehind returns a notice for each closure that will not see what a change does. It leaves
// out those in rerun, the file that the cell held when it last ran, and goroutines unless some are busy.
func (s *Slots) LeftBehind(before *scope.World, change *scope.Change, rerun string, busy bool) (notices source.Errors) {
	for _, name := range slices.Sorted(maps.Keys(s.enclosed)) {
		made := s.enclosed[name]
		if !change.Replaces(before, name) {
			continue
		}
		delete(s.enclosed, name)
		if made.position.Filename != rerun && (busy || !made.goroutine) {
			notices = append(notices, source.Error{Position: made.position, Message: fmt.Sprintf(
				"a closure or goroutine that was made here goes on using the earlier %s; make it again to use the new one", source.StripSuffixes(name))})
		}
	}
	return notices
}
