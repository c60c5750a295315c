package codegen

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// A call through a slot cannot be inlined, which makes a loop around a small function several
// times slower. So a loop in late code calls the direct form while a guard says that it is current.
// That is safe only for a function that returns at once, since a redefinition cannot reach it.

// Marks for what is known only when a unit is assembled. A key follows each.
const (
	versionMark = source.Mark + "V" // the version as a number
	promptMark  = source.Mark + "Q" // whether the direct form returns at once
)

var markPattern = regexp.MustCompile("(" + versionMark + "|" + promptMark + ")(" + source.KeyPattern.String() + ")")

// Number returns a version as guards compare it.
func (p *Program) Number(key string) uint64 {
	number, _ := strconv.ParseUint(strings.TrimPrefix(p.Version(key), source.Mark), 16, 64) // a key is hexadecimal
	return number + 1
}

func (p *Program) fillMarks(text string) string {
	return markPattern.ReplaceAllStringFunc(text, func(mark string) string {
		if key, ok := strings.CutPrefix(mark, versionMark); ok {
			return fmt.Sprint(p.Number(key))
		}
		prompt := "0 == 0" // a local name may hide true
		for key := range scope.Reach([]string{strings.TrimPrefix(mark, promptMark)}, p.callees) {
			if !p.Has(key) || !p.definitions[key].prompt || p.recurs(key) {
				prompt = "0 != 0"
			}
		}
		return prompt
	})
}

func lingers(body *ast.BlockStmt) bool {
	return contains(body, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ForStmt, *ast.RangeStmt, *ast.SelectStmt, *ast.SendStmt, *ast.LabeledStmt, *ast.DeferStmt, *ast.FuncLit:
			return true
		case *ast.UnaryExpr:
			return node.Op == token.ARROW
		}
		return false
	})
}

func (e *emitter) isCurrent(id string, signature *types.Signature, key string) string {
	return fmt.Sprintf("%sVersions[%d] == %s%s", bridged, e.slotIndex(e.slotName(id, signature)), versionMark, key)
}

func (e *emitter) inLoop() bool {
	for _, node := range slices.Backward(e.stack) {
		switch node.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			return true
		case *ast.FuncLit:
			return false
		}
	}
	return false
}

// guardedCall returns a call in a loop as a choice between two callees, or "" if it is not worth it.
func (e *emitter) guardedCall(call *ast.CallExpr) string {
	if _, deferred := e.parent(0).(*ast.DeferStmt); deferred || e.shared || e.becomesPointer() || !e.inLoop() {
		return ""
	}
	if e.direct {
		return e.literalCall(call)
	}
	if !e.ownCode(call) {
		return ""
	}
	c := e.callable(e.Callee(call))
	if c.generic() || c.past {
		return ""
	}
	key, signature := DirectKey(c.id), c.Signature()
	condition := promptMark + key + " && " + e.isCurrent(c.id, signature, key)
	if c.receiver == nil {
		return e.choice(call, nil, condition, c.nameOf(key), e.throughSlot(c.id, signature))
	}
	selector, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || e.Info.Selections[selector].Kind() != types.MethodVal || !types.Identical(e.Info.TypeOf(selector.X), signature.Recv().Type()) {
		return ""
	}
	return e.choice(call, selector.X, condition, receiverName+"."+c.nameOf(key), receiverName+"."+c.Name())
}

// literalCall calls the literal that a variable was given, if the variable still holds it.
func (e *emitter) literalCall(call *ast.CallExpr) string {
	variable := e.Variable(call.Fun)
	if variable == nil {
		return ""
	}
	name, signature := e.change.World.LiteralOf(variable.Name()), e.underlying(call.Fun).(*types.Signature)
	roots := e.program.functions[name]
	if e.key != runKey || roots == nil || roots[0].Slot != e.slotIndex(e.slotName(name, signature)) || !e.program.definitions[LateKey(name)].prompt {
		return ""
	}
	condition := fmt.Sprintf("%[1]s := %[2]s; *(*%[3]s)(%[3]s(&%[1]s)) == *(*%[3]s)(%[3]s(&%[4]s))",
		source.Mark+"given", e.standIn(name, signature), bridged+"Pointer", receiverName)
	return e.choice(call, call.Fun, condition, "_"+name+LateKey(name), receiverName)
}

// choice wraps a call in a literal, which the compiler inlines whatever its size. first, if it is
// not nil, is passed before the arguments, as the receiver.
func (e *emitter) choice(call *ast.CallExpr, first ast.Expr, condition, quick, slow string) string {
	signature, parameters, arguments := e.underlying(call.Fun).(*types.Signature), "", ""
	if first != nil {
		if len(call.Args) == 1 && len(e.Results(call.Args[0])) > 1 || e.typeName(e.Info.TypeOf(first)) == "" {
			return ""
		}
		parameters, arguments = receiverName+" "+e.typeName(e.Info.TypeOf(first))+", ", e.emit(first)+", "
	}
	_, list, _ := strings.Cut(e.copyWith(call, func(child ast.Node) string {
		if child == call.Fun {
			return ""
		}
		return e.emit(child)
	}), "(")
	e.opaque = true
	return fmt.Sprintf("func(%s%s { if %s %s else %s }%s(%s%s", parameters, e.parameters(signature)[1:], condition,
		passOn(quick, nil, signature), passOn(slow, nil, signature), e.Directive(call.Lparen), arguments, list)
}

// parameters returns the head of a literal that stands among the user's local names.
func (e *emitter) parameters(signature *types.Signature) string {
	text := "("
	for i, parameter := range slices.Collect(signature.Params().Variables()) {
		name := e.typeName(parameter.Type())
		if signature.Variadic() && i == signature.Params().Len()-1 {
			name = "..." + e.typeName(parameter.Type().(*types.Slice).Elem())
		}
		text += scope.Parameter(i) + " " + name + ", "
	}
	text += ") ("
	for result := range signature.Results().Variables() {
		text += e.typeName(result.Type()) + ", "
	}
	return text + ")"
}

// standIn defines the function value that takes the place of a lifted literal, and returns its name.
func (e *emitter) standIn(literal string, signature *types.Signature) string {
	late := LateKey(literal)
	body := e.guardedForwarding(literal, "_"+literal+late, late, signature, e.program.definitions[late].prompt)
	key := source.Key("literal", literal, e.TypeText(signature))
	e.program.define(key, "func "+source.StandIn+key+e.printer(nil).Signature(signature, true)+body, "", nil)
	return source.StandIn + key
}

// guardedForwarding returns a body that calls a slot or, if it may and that is current, a late form.
func (e *emitter) guardedForwarding(id, name, key string, signature *types.Signature, mayCopy bool) string {
	if !mayCopy {
		return e.forwarding(id, signature)
	}
	return "{ if " + e.isCurrent(id, signature, key) + passOn(name, nil, signature) + " else" + e.forwarding(id, signature) + "}"
}

// shortcut returns a mark, with which a method can begin by trying its direct form. The type's
// version leaves that out: whichever unit's copy the linker keeps, the guard makes it right.
func (e *emitter) shortcut(c callable) string {
	key := DirectKey(c.id)
	e.shortcuts[key] = "if " + e.isCurrent(c.id, c.Signature(), key) + passOn(receiverName+"."+c.nameOf(key), nil, c.Signature()) + " else "
	return shortcutMark(key)
}

func shortcutMark(key string) string { return "/*" + strings.TrimPrefix(key, source.Mark) + "*/" }

// usableShortcuts returns the direct forms of a type's methods that are current, brief and call nothing.
func (p *Program) usableShortcuts(key string) (usable []string) {
	if !p.Has(key) || len(p.definitions[key].shortcuts) == 0 {
		return nil
	}
	for _, roots := range p.functions {
		if direct := roots[0].Guard; p.definitions[key].shortcuts[direct] != "" && p.definitions[direct].prompt && p.definitions[direct].calls == nil {
			usable = append(usable, direct)
		}
	}
	return usable
}

func (p *Program) withShortcuts(key, text string) string {
	for _, direct := range p.usableShortcuts(key) {
		text = strings.Replace(text, shortcutMark(direct), p.definitions[key].shortcuts[direct], 1)
	}
	return text
}
