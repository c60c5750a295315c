package codegen

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
)

var (
	bridged = source.Alias(scope.BridgePath) + "."
	poll    = "if " + bridged + "Attention != 0 { " + bridged + "Poll() };"
)

const pollIfRecursive = "/*" + source.Mark + "poll*/"

// An emitter copies checked source, changing what a notebook needs changed. It never alters the
// syntax tree, so one function can be emitted in both forms.
type emitter struct {
	*scope.Checked
	program *Program
	change  *scope.Change
	err     error

	// Of the definition being emitted:
	key    string
	direct bool
	// shared says that it is a type or is generic, so that its version must not follow functions'.
	shared    bool
	calls     []string
	shortcuts map[string]string
	generic   generic
	// opaque says that the innermost function makes a call which could lead back to it unseen.
	opaque bool
	stack  []ast.Node
	// openings holds text to put first in a block or clause.
	openings map[ast.Node]string
	// locals are the variables that this cell's statements have declared so far.
	locals map[*types.Var]string
	// copies are the variables that the loop being emitted keeps in registers.
	copies map[*types.Var]string
}

func newEmitter(program *Program, change *scope.Change, checked *scope.Checked) *emitter {
	return &emitter{Checked: checked, program: program, change: change, locals: map[*types.Var]string{}}
}

func (e *emitter) begin(key string, direct bool) {
	e.key, e.direct, e.shared, e.calls, e.openings = key, direct, false, nil, map[ast.Node]string{}
	e.shortcuts, e.generic = map[string]string{}, generic{}
}

func (e *emitter) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

// parent returns the node that holds the one being emitted, or with up > 0 a further ancestor.
func (e *emitter) parent(up int) ast.Node {
	if i := len(e.stack) - 2 - up; i >= 0 {
		return e.stack[i]
	}
	return nil
}

func (e *emitter) emit(node ast.Node) string {
	e.stack = append(e.stack, node)
	defer func() { e.stack = e.stack[:len(e.stack)-1] }()
	switch node := node.(type) {
	case ast.Expr:
		return e.boxed(node, e.shielded(node, e.expression(node)))
	case ast.Stmt:
		return e.statement(node)
	}
	return e.copy(node)
}

// copy returns a node's own text around its emitted children.
func (e *emitter) copy(node ast.Node) string { return e.copyWith(node, e.emit) }

func (e *emitter) copyWith(node ast.Node, emit func(child ast.Node) string) string {
	var text strings.Builder
	at, opening := node.Pos(), openingOf(node)
	upTo := func(pos token.Pos) {
		if opening.IsValid() && opening <= pos {
			text.WriteString(e.Between(at, opening) + e.openings[node])
			at, opening = opening, token.NoPos
		}
		text.WriteString(e.Between(at, pos))
	}
	ast.Inspect(node, func(child ast.Node) bool {
		if child == node || child == nil {
			return true
		}
		upTo(child.Pos())
		text.WriteString(emit(child))
		at = child.End()
		return false
	})
	upTo(node.End())
	return text.String()
}

func openingOf(node ast.Node) token.Pos {
	switch node := node.(type) {
	case *ast.BlockStmt:
		return node.Lbrace + 1
	case *ast.CaseClause:
		return node.Colon + 1
	case *ast.CommClause:
		return node.Colon + 1
	}
	return token.NoPos
}

func (e *emitter) expression(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.Ident:
		return e.identifier(expr)
	case *ast.SelectorExpr:
		return e.selector(expr)
	case *ast.CallExpr:
		return e.call(expr)
	case *ast.FuncLit:
		return e.literal(expr)
	case *ast.TypeAssertExpr:
		return e.assertion(expr)
	case *ast.UnaryExpr:
		if expr.Op == token.ARROW {
			return e.receive(expr)
		}
	}
	return e.copy(expr)
}

func (e *emitter) identifier(name *ast.Ident) string {
	object := e.Info.Uses[name] // an embedded field is both a use and a definition
	if object == nil {
		object = e.Info.Defs[name]
	}
	if object == nil || object.Pkg() != e.Package || name.Name == "_" {
		return name.Name
	}
	switch object := object.(type) {
	case *types.TypeName:
		return e.printer(nil).Name(object)
	case *types.Var:
		if object.Embedded() {
			return e.embeddedField(object)
		} else if e.Global(object) {
			return e.variable(object, name.Pos())
		}
	case *types.Const:
		if e.Global(object) {
			return e.constant(object)
		}
	case *types.Func:
		if e.Global(object) {
			return e.function(object)
		}
	}
	return name.Name
}

// printer calls sawLocal, if it is not nil, for each name that has meaning only in this function.
func (e *emitter) printer(sawLocal func()) scope.Printer {
	return e.Printer(func(object *types.TypeName) string {
		if sawLocal != nil {
			sawLocal()
		}
		if _, ok := object.Type().(*types.TypeParam); ok {
			return object.Name()
		}
		// The linker would take another function's type of the same name for this one.
		return object.Name() + source.Key(e.Directive(object.Pos())) + e.key
	})
}

// typeText returns the text of t, and whether it can stand at package level.
func (e *emitter) typeText(t types.Type) (text string, global bool) {
	global = true
	text = e.printer(func() { global = false }).Type(t)
	return text, global && scope.Nameable(text)
}

// typeName returns a way to write t here, or "" if there is none.
func (e *emitter) typeName(t types.Type) string {
	text, global := e.typeText(t)
	switch {
	case global:
		return e.program.alias(text)
	case scope.Nameable(text):
		return text
	}
	return ""
}

func (e *emitter) embeddedField(field *types.Var) string {
	t := field.Origin().Type()
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := t.(interface{ Obj() *types.TypeName }); ok && named.Obj().Pkg() == e.Package {
		return e.printer(nil).Name(named.Obj())
	}
	return field.Name()
}

func (e *emitter) slotIndex(name string) int {
	index, err := e.program.slots.Index(name)
	e.fail(err)
	return index
}

func (e *emitter) slot(name string) string {
	return fmt.Sprintf("%sSlots[%d]", bridged, e.slotIndex(name))
}

func (e *emitter) inLiteral() bool {
	for _, node := range e.stack {
		if _, ok := node.(*ast.FuncLit); ok {
			return true
		}
	}
	return false
}
