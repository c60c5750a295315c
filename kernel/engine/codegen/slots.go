package codegen

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/sheen-lab/sheen/kernel/engine/bridge"
	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// Slots numbers the slots of a process, and remembers what code has ever done with each.
type Slots struct {
	index map[string]int
	// Captured holds the variables that a function has used.
	Captured source.Set
	// shared holds those that can change other than by a statement of the running cell.
	shared source.Set
	// enclosed holds the last literal that may outlive its cell and uses each name.
	enclosed map[string]closure
}

// NewSlots returns an empty numbering.
func NewSlots() *Slots {
	return &Slots{map[string]int{}, source.Set{}, source.Set{}, map[string]closure{}}
}

// Index returns the number of the slot with a name.
func (s *Slots) Index(name string) (int, error) {
	index, ok := s.index[name]
	if !ok {
		if index = len(s.index); index == len(bridge.Slots) {
			return 0, fmt.Errorf("the kernel has seen %d different variables and functions, which is its limit; restart it", index)
		}
		s.index[name] = index
	}
	return index, nil
}

// Note records how a change uses variables. It must see every cell, compiled or not.
func (s *Slots) Note(change *scope.Change) {
	if change.Bodies != nil {
		for _, decl := range change.Bodies.Decls {
			s.note(change.Bodies, decl.Node)
			s.noteClosures(change, change.Bodies, decl.Node)
		}
	}
	if change.Run != nil {
		for _, statement := range change.Run.Statements {
			s.note(change.Run, statement)
			s.noteClosures(change, change.Run, statement)
		}
	}
}

func (s *Slots) note(checked *scope.Checked, root ast.Node) {
	ast.PreorderStack(root, nil, func(node ast.Node, stack []ast.Node) bool {
		name, ok := node.(*ast.Ident)
		if !ok || checked.Variable(name) == nil {
			return true
		}
		inFunction := slices.ContainsFunc(stack, scope.IsFunction)
		use, parent := wholeUse(checked, name, stack)
		if inFunction {
			s.Captured[checked.Slot(checked.Variable(name))] = true
		}
		if takesAddress(checked, parent) || inFunction && assigns(parent, use) {
			s.shared[checked.Slot(checked.Variable(name))] = true
		}
		return true
	})
}

// wholeUse returns the largest expression around a variable that is still a part of its own
// storage, such as (v).X.Y, and the node that holds that.
func wholeUse(checked *scope.Checked, expr ast.Expr, stack []ast.Node) (ast.Expr, ast.Node) {
	for _, parent := range slices.Backward(stack) {
		switch parent := parent.(type) {
		case *ast.ParenExpr:
			expr = parent
			continue
		case *ast.SelectorExpr:
			if field := checked.Info.Selections[parent]; field != nil && parent.X == expr && field.Kind() == types.FieldVal && !field.Indirect() {
				expr = parent
				continue
			}
		}
		return expr, parent
	}
	return expr, nil
}

func takesAddress(checked *scope.Checked, parent ast.Node) bool {
	switch parent := parent.(type) {
	case *ast.UnaryExpr:
		return parent.Op == token.AND
	case *ast.SelectorExpr:
		selection := checked.Info.Selections[parent]
		if selection == nil || selection.Kind() != types.MethodVal {
			return false
		}
		return isPointer(selection.Obj().(*types.Func).Signature().Recv().Type()) && !isPointer(selection.Recv())
	}
	return false
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

func assigns(parent ast.Node, target ast.Expr) bool {
	switch parent := parent.(type) {
	case *ast.AssignStmt:
		return slices.Contains(parent.Lhs, target)
	case *ast.IncDecStmt:
		return true
	case *ast.RangeStmt:
		return parent.Key == target || parent.Value == target
	}
	return false
}
