package codegen

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// variable returns an expression for a variable of the notebook.
func (e *emitter) variable(variable *types.Var, at token.Pos) string {
	text := e.TypeText(variable.Type())
	if name := e.copies[variable]; name != "" && !e.inLiteral() {
		return name
	}
	if name := e.locals[variable]; name != "" && (!e.inLiteral() || !scope.Nameable(text)) {
		return name
	}
	slot := e.slot(e.Slot(variable))
	if scope.Nameable(text) {
		return "(*(*" + e.program.alias(text) + ")(" + slot + "))"
	}
	example := e.example(variable.Type())
	if example == "" {
		e.fail(e.Fault(at, fmt.Sprintf("%s has the type %s, which its package does not export, so this cell cannot use it; "+
			"declare it with an interface type, or define it in this cell", variable.Name(), variable.Type())))
	}
	return "(*" + bridged + "Like(&" + example + ", " + slot + "))"
}

// example declares a variable of a library's unexported type by inference, from a variable or
// function that the library does export. Its initialiser never runs.
func (e *emitter) example(t types.Type) string {
	base := t
	for {
		container, ok := types.Unalias(base).(interface{ Elem() types.Type })
		if !ok {
			break
		}
		base = container.Elem()
	}
	named, ok := types.Unalias(base).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return ""
	}
	key := source.Key("example", e.TypeText(t))
	pkg := named.Obj().Pkg()
	for _, name := range pkg.Scope().Names() {
		if targets, value := e.yields(pkg.Scope().Lookup(name), t, "_example"+key); value != "" {
			e.program.define(key, "var "+targets+" = "+value, "", nil)
			return "_example" + key
		}
	}
	return ""
}

// yields returns the two sides of an assignment that gives target the type t by using object.
func (e *emitter) yields(object types.Object, t types.Type, target string) (targets, value string) {
	if !object.Exported() {
		return "", ""
	}
	value = source.Alias(object.Pkg().Path()) + "." + object.Name()
	switch object := object.(type) {
	case *types.Var, *types.Const:
		if types.Identical(object.Type(), t) {
			return target, value
		}
	case *types.Func:
		var names, arguments []string
		for result := range object.Signature().Results().Variables() {
			if names = append(names, "_"); target != "" && types.Identical(result.Type(), t) {
				names[len(names)-1], target = target, ""
			}
		}
		for parameter := range object.Signature().Params().Variables() {
			arguments = append(arguments, "*new("+e.TypeText(parameter.Type())+")")
		}
		if object.Signature().Variadic() {
			arguments = arguments[:len(arguments)-1]
		}
		if value += "(" + strings.Join(arguments, ", ") + ")"; target == "" && object.Signature().TypeParams() == nil && scope.Nameable(value) {
			return strings.Join(names, ", "), value
		}
	}
	return "", ""
}

// constant declares a constant of the notebook by its exact value, and returns its name.
func (e *emitter) constant(object *types.Const) string {
	value, typeText := exactLiteral(object.Val()), ""
	switch basic, _ := object.Type().(*types.Basic); {
	case basic == nil || basic.Info()&types.IsUntyped == 0:
		typeText = e.TypeText(object.Type())
	case basic.Kind() == types.UntypedRune:
		value = `'\x00' + ` + value
	case basic.Kind() == types.UntypedFloat:
		value = "0.0 + " + value
	case basic.Kind() == types.UntypedComplex:
		value = "0i + " + value
	}
	if !scope.Nameable(typeText) {
		e.fail(e.Fault(object.Pos(), fmt.Sprintf("the constant %s has a type that its package does not export; make it a variable", object.Name())))
	}
	key := source.Key("const", typeText, value)
	e.program.define(key, "const _const"+key+" "+typeText+" = "+value, "", nil)
	return "_const" + key
}

func exactLiteral(value constant.Value) string {
	text := value.ExactString()
	switch value.Kind() {
	case constant.Complex:
		return "complex(" + exactLiteral(constant.Real(value)) + ", " + exactLiteral(constant.Imag(value)) + ")"
	case constant.Float:
		if numerator, denominator, ok := strings.Cut(text, "/"); ok {
			return "(" + numerator + ".0 / " + denominator + ".0)"
		} else if !strings.Contains(text, "p") {
			text += ".0"
		}
	}
	return "(" + text + ")"
}
