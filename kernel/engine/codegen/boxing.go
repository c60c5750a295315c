package codegen

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// Adding a method makes a new version of a type, while closures and goroutines compiled for the
// old version live on. So where such code puts a value in an interface it asks for the latest
// version, and every assertion asks for the version that it was compiled with.

// boxed returns the text of expr, which may be about to be converted to an interface.
func (e *emitter) boxed(expr ast.Expr, text string) string {
	if name, ok := expr.(*ast.Ident); ok {
		e.noteInstance(name)
	}
	tv := e.Info.Types[expr]
	if !tv.IsValue() || types.IsInterface(tv.Type) {
		return text
	}
	target := e.destination(expr)
	if target == nil || !types.IsInterface(target) || isTypeParam(target) {
		return text
	}
	versioned := false
	for _, t := range e.Results(expr) {
		versioned = e.witness(t)
	}
	if !versioned || e.direct || len(e.Results(expr)) != 1 || e.typeName(target) == "" {
		return text
	}
	return e.retagged(text, target, "nil")
}

// retagged wraps a value in a literal, which the compiler inlines whatever its size.
func (e *emitter) retagged(text string, t types.Type, cases string) string {
	name, value := e.typeName(t), source.Mark+"v"
	if name == "" {
		return bridged + "As(" + text + ", " + cases + ")"
	}
	condition := bridged + "Retyped != 0"
	if e.direct { // it is compiled again when the first type is replaced
		condition = "_retyped" + retypedKey
	}
	return fmt.Sprintf("func(%[1]s %[2]s) %[2]s { if %[3]s { return %[4]sAs(%[1]s, %[5]s) }; return %[1]s }(%[6]s)", value, name, condition, bridged, cases, text)
}

var retypedKey = source.Key("retyped")

func (p *Program) defineRetyped(retyped bool) {
	p.define(retypedKey, fmt.Sprint("const _retyped", retypedKey, " = ", retyped), "", nil)
}

func isTypeParam(t types.Type) bool {
	_, ok := types.Unalias(t).(*types.TypeParam)
	return ok
}

// witness has the process keep track of t's versions, and reports whether it can have any.
func (e *emitter) witness(t types.Type) bool {
	text, global := e.typeText(t)
	if global {
		e.program.witness(text)
	} else if pattern := e.pattern(t); e.shared && pattern != "" {
		e.generic.patterns = append(e.generic.patterns, pattern)
	}
	return global && source.KeyPattern.MatchString(text)
}

// destination returns the type to which the expression being emitted is converted, or nil.
func (e *emitter) destination(expr ast.Expr) types.Type {
	switch parent := e.parent(0).(type) {
	case *ast.CallExpr:
		return e.parameterType(parent, slices.Index(parent.Args, expr))
	case *ast.AssignStmt:
		if i := slices.Index(parent.Rhs, expr); i >= 0 {
			return e.Info.TypeOf(parent.Lhs[i])
		}
	case *ast.ValueSpec:
		if parent.Type != nil {
			return e.Info.TypeOf(parent.Type)
		}
	case *ast.ReturnStmt:
		return e.enclosingSignature().Results().At(slices.Index(parent.Results, expr)).Type()
	case *ast.SendStmt:
		if channel, ok := e.Info.TypeOf(parent.Chan).Underlying().(*types.Chan); ok && expr == parent.Value {
			return channel.Elem()
		}
	case *ast.IndexExpr:
		if m, ok := e.underlying(parent.X).(*types.Map); ok && expr == parent.Index {
			return m.Key()
		}
	case *ast.BinaryExpr:
		if parent.Op == token.EQL || parent.Op == token.NEQ {
			return e.Info.TypeOf(map[bool]ast.Expr{true: parent.Y, false: parent.X}[expr == parent.X])
		}
	case *ast.CaseClause:
		if choice, ok := e.parent(2).(*ast.SwitchStmt); ok && choice.Tag != nil {
			return e.Info.TypeOf(choice.Tag)
		}
	case *ast.CompositeLit:
		return e.elementType(parent, expr, nil)
	case *ast.KeyValueExpr:
		return e.elementType(e.parent(1).(*ast.CompositeLit), expr, parent)
	}
	return nil
}

func (e *emitter) underlying(expr ast.Expr) types.Type {
	if t := e.Info.TypeOf(expr); t != nil {
		return t.Underlying()
	}
	return nil
}

func (e *emitter) parameterType(call *ast.CallExpr, index int) types.Type {
	if index < 0 {
		return nil
	}
	if e.Info.Types[call.Fun].IsType() {
		return e.Info.TypeOf(call.Fun)
	}
	signature, ok := e.underlying(call.Fun).(*types.Signature)
	if !ok || signature.Params().Len() == 0 {
		return nil
	}
	last := signature.Params().Len() - 1
	t := signature.Params().At(min(index, last)).Type()
	if slice, ok := t.(*types.Slice); ok && signature.Variadic() && index >= last && !call.Ellipsis.IsValid() {
		return slice.Elem()
	}
	return t
}

func (e *emitter) elementType(literal *ast.CompositeLit, expr ast.Expr, pair *ast.KeyValueExpr) types.Type {
	t := e.underlying(literal)
	if pointer, ok := t.(*types.Pointer); ok { // the literal's &T is elided
		t = pointer.Elem().Underlying()
	}
	isKey := pair != nil && pair.Key == expr
	switch t := t.(type) {
	case *types.Struct:
		if pair == nil {
			return t.Field(slices.Index(literal.Elts, expr)).Type()
		} else if !isKey {
			return e.Info.TypeOf(pair.Key)
		}
	case *types.Map:
		if isKey {
			return t.Key()
		}
		return t.Elem()
	case interface{ Elem() types.Type }:
		if !isKey {
			return t.Elem()
		}
	}
	return nil
}

func (e *emitter) enclosingSignature() *types.Signature {
	for _, node := range slices.Backward(e.stack[:len(e.stack)-1]) {
		switch node := node.(type) {
		case *ast.FuncLit:
			return e.Info.TypeOf(node).(*types.Signature)
		case *ast.FuncDecl:
			return e.declared(node).Signature()
		}
	}
	return nil
}

func (e *emitter) assertion(assertion *ast.TypeAssertExpr) string {
	cases := []ast.Expr{assertion.Type}
	for up := 0; assertion.Type == nil && up < 2; up++ {
		if choice, ok := e.parent(1 + up).(*ast.TypeSwitchStmt); ok {
			cases = nil
			for _, clause := range choice.Body.List {
				cases = append(cases, clause.(*ast.CaseClause).List...)
			}
			break
		}
	}
	var versioned []string
	needed := false
	for _, expr := range cases {
		t := e.Info.TypeOf(expr)
		if e.Info.Types[expr].IsNil() {
			continue
		}
		if needed = needed || types.IsInterface(t); e.witness(t) || isTypeParam(t) {
			versioned, needed = append(versioned, e.typeName(t)), true
		}
	}
	return e.copyWith(assertion, func(child ast.Node) string {
		if child != assertion.X || !needed {
			return e.emit(child)
		}
		return e.retagged(e.emit(child), e.Info.TypeOf(assertion.X), "(func("+strings.Join(versioned, ", ")+"))(nil)")
	})
}
