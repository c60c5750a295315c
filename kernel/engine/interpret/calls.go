package interpret

import (
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/bridge"
	"github.com/sheen-lab/sheen/kernel/engine/codegen"
	"github.com/sheen-lab/sheen/kernel/engine/scope"
)

func (l *lowering) function(function *types.Func, called bool) reflect.Value {
	require(function.Signature().Recv() == nil && function.Signature().TypeParams() == nil && !codegen.StartsGoroutine(function))
	if standIn := bridge.StandIns[function.FullName()]; standIn != nil {
		return reflect.ValueOf(standIn)
	}
	if function.Pkg() != l.Package {
		require(!readsCaller(function))
		return l.symbol(function)
	}
	value := l.environment.Function(function.Name(), called)
	require(value.IsValid())
	return value
}

// readsCaller reports whether a function may look at the stack, which in a script is yaegi's.
func readsCaller(function *types.Func) bool {
	return function.Pkg() != nil && (function.Pkg().Path() == "log" || strings.HasPrefix(function.FullName(), "runtime.Caller"))
}

// A callee is what is called. prepare adds the steps that find it, and returns the script's name for it.
type callee struct {
	parameters, results []reflect.Type
	variadic            bool
	prepare             func() string
}

func newCallee(t reflect.Type, receivers int, prepare func() string) callee {
	return callee{slices.Collect(t.Ins())[receivers:], slices.Collect(t.Outs()), t.IsVariadic(), prepare}
}

func (l *lowering) call(call *ast.CallExpr) []operand {
	function := l.Callee(call)
	switch tv := l.Info.Types[call.Fun]; {
	case tv.IsType():
		return []operand{l.conversion(call)}
	case tv.IsBuiltin():
		return l.builtin(call)
	case function != nil && function.Name() == scope.ContextFunc:
		return []operand{ready(l.produce(call, l.typeOf(call), func() reflect.Value { return reflect.ValueOf(bridge.Context()) }))}
	case function != nil && function.Pkg() != nil && function.Pkg().Path() == scope.BridgePath:
		return l.must(call)
	}
	target := l.callee(call, function)
	arguments := l.arguments(call, target)
	name := target.prepare()
	var list, results []string
	for _, argument := range force(arguments) {
		list = append(list, l.read(argument))
	}
	require(l.unsure == 0)
	text := name + "(" + strings.Join(list, ", ") + map[bool]string{true: "..."}[target.variadic] + ")\n"
	l.step(call, func() {})
	var operands []operand
	for i := range target.results {
		results = append(results, fmt.Sprint("result", i))
	}
	if len(results) > 0 {
		text = strings.Join(results, ", ") + " := " + text
	}
	l.text.WriteString("{\n" + text)
	for i, t := range target.results {
		operands = append(operands, ready(l.compute(t, results[i])))
	}
	l.text.WriteString("}\n")
	return operands
}

func (l *lowering) must(call *ast.CallExpr) []operand {
	values := force(l.operands(call.Args))
	require(l.unsure == 0)
	l.stopAtError(call, values[len(values)-1])
	var results []operand
	for _, value := range values[:len(values)-1] {
		results = append(results, ready(value))
	}
	return results
}

func (l *lowering) callee(call *ast.CallExpr, function *types.Func) callee {
	if function == nil {
		value := l.operand(call.Fun)
		return newCallee(value.t, 0, func() string { return l.notNil(call, value.read()) })
	}
	if function.Signature().Recv() == nil {
		value := l.function(function, true)
		return newCallee(value.Type(), 0, func() string { return l.export(value) })
	}
	selector := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	selection := l.Info.Selections[selector]
	require(selection.Kind() == types.MethodVal && function.Exported() && !codegen.StartsGoroutine(function) && !codegen.Locks(function))
	require(bridge.StandIns[function.FullName()] == nil && !readsCaller(function))
	holder := l.field(call, l.container(selector.X), selection.Index()[:len(selection.Index())-1])
	if _, wantsPointer := function.Signature().Recv().Type().(*types.Pointer); wantsPointer && holder.t.Kind() != reflect.Pointer {
		holder = l.temporary(l.address(call, holder))
	} else if !wantsPointer {
		holder = l.throughPointer(call, holder)
	}
	method, found := holder.t.MethodByName(function.Name())
	require(found)
	receiver := l.load(call, holder)
	if holder.t.Kind() == reflect.Interface {
		return newCallee(method.Type, 0, func() string { return l.notNil(call, receiver.read()) + "." + method.Name })
	}
	return newCallee(method.Type, 1, func() string { return l.read(receiver.read()) + "." + method.Name })
}

func (l *lowering) notNil(at ast.Node, value register) string {
	l.step(at, func() { checkNil(value.Value) })
	return l.read(value)
}

// arguments returns one operand for each parameter. Yaegi would pass an empty list for a missing
// one, so the variadic arguments are packed here.
func (l *lowering) arguments(call *ast.CallExpr, target callee) []operand {
	parameters := target.parameters
	packed, last := target.variadic && !call.Ellipsis.IsValid(), len(parameters)-1
	convert := func(i int, value operand) operand {
		if packed && i >= last {
			return l.convert(call, value, parameters[last].Elem())
		}
		return l.convert(call, value, parameters[i])
	}
	var arguments []operand
	for _, expr := range call.Args { // each is converted before the next is lowered, which may be a call
		for _, value := range l.operands([]ast.Expr{expr}) {
			arguments = append(arguments, convert(len(arguments), value))
		}
	}
	switch {
	case !packed:
		return arguments
	case len(arguments) == last:
		return append(arguments, l.known(reflect.Zero(parameters[last])))
	}
	return append(arguments[:last:last], l.assemble(call, parameters[last], arguments[last:], nil))
}

func (l *lowering) builtin(call *ast.CallExpr) []operand {
	name := l.Builtin(call)
	switch name {
	case "len", "cap":
		value, t := l.operand(call.Args[0]), reflect.TypeFor[int]()
		require(value.t.Kind() != reflect.Pointer)
		return []operand{l.uncertain(derived(t, func(in []register) register { return l.compute(t, name+"("+l.read(in[0])+")") }, value))}
	case "make":
		return []operand{l.make(call)}
	case "append":
		slice := l.operand(call.Args[0])
		require(slice.t.Name() == "")
		rest := &ast.CallExpr{Fun: call.Fun, Args: call.Args[1:], Ellipsis: call.Ellipsis}
		in := force(append([]operand{slice}, l.arguments(rest, callee{parameters: []reflect.Type{slice.t}, variadic: true})...))
		require(l.unsure == 0)
		return []operand{ready(l.produce(call, slice.t, func() reflect.Value { return reflect.AppendSlice(in[0].Value, in[1].Value) }))}
	case "delete":
		m := l.operand(call.Args[0])
		in := force([]operand{m, l.convert(call, l.operand(call.Args[1]), m.t.Key())})
		l.step(call, func() { in[0].SetMapIndex(in[1].Value, reflect.Value{}) })
		return nil
	}
	panic(declined{})
}

func (l *lowering) make(call *ast.CallExpr) operand {
	t := l.typeOf(call)
	var sizes []operand
	for _, size := range call.Args[1:] {
		sizes = append(sizes, l.integer(size))
	}
	require(t.Kind() == reflect.Slice || t.Kind() == reflect.Map && len(sizes) == 0)
	return l.uncertain(derived(t, func(in []register) register {
		return l.produce(call, t, func() reflect.Value {
			if t.Kind() == reflect.Map {
				return reflect.MakeMap(t)
			}
			shape := make([]struct{}, in[0].Int(), in[len(in)-1].Int())
			return reflect.MakeSlice(t, len(shape), cap(shape))
		})
	}, sizes...))
}
