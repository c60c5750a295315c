package interpret

import (
	"fmt"
	"go/ast"
	"go/token"
	"reflect"
	"runtime"
)

func isInteger(t reflect.Type) bool { return reflect.Int <= t.Kind() && t.Kind() <= reflect.Uint64 }

func isFloat(t reflect.Type) bool { return t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64 }

func isNumber(t reflect.Type) bool { return isInteger(t) || isFloat(t) }

func (l *lowering) binary(expr *ast.BinaryExpr) operand {
	if expr.Op == token.LAND || expr.Op == token.LOR {
		return l.logical(expr)
	}
	left, right := l.operand(expr.X), l.operand(expr.Y)
	if expr.Op.Precedence() != token.EQL.Precedence() {
		return l.arithmetic(expr, expr.Op, left, right)
	}
	t := l.typeOf(expr)
	if left.t == right.t && (isNumber(left.t) || left.t.Kind() == reflect.String) {
		return derived(t, func(in []register) register {
			return l.compute(t, l.read(in[0])+expr.Op.String()+l.read(in[1]))
		}, left, right)
	}
	equal := func(in []register) bool { return in[0].Interface() == in[1].Interface() }
	inputs := []operand{left, right}
	switch {
	case left.t == nil:
		inputs, equal = inputs[1:], isNil
	case right.t == nil:
		inputs, equal = inputs[:1], isNil
	default:
		require(left.t == right.t || left.t.Kind() == reflect.Interface || right.t.Kind() == reflect.Interface)
	}
	return l.uncertain(derived(t, func(in []register) register {
		return l.produce(expr, t, func() reflect.Value { return reflect.ValueOf(equal(in) == (expr.Op == token.EQL)).Convert(t) })
	}, inputs...))
}

func isNil(in []register) bool { return in[0].IsNil() }

func (l *lowering) arithmetic(at ast.Node, operator token.Token, left, right operand) operand {
	require(isNumber(left.t) || left.t.Kind() == reflect.String)
	// Elsewhere the compiler fuses a product with a sum, and rounds once.
	require(operator != token.MUL || !isFloat(left.t) || runtime.GOARCH == "amd64")
	if operator == token.SHL || operator == token.SHR {
		require(isInteger(right.t) && (right.constant.IsValid() || reflect.Zero(right.t).CanUint())) // yaegi shifts by a negative count
	}
	return derived(left.t, func(in []register) register {
		if operator == token.QUO || operator == token.REM {
			l.step(at, func() {}) // so that a division by zero has its place
		}
		return l.compute(left.t, l.read(in[0])+" "+operator.String()+" "+l.read(in[1]))
	}, left, right)
}

// logical is evaluated in order with the calls.
func (l *lowering) logical(expr *ast.BinaryExpr) operand {
	t := l.typeOf(expr)
	left := l.operand(expr.X).read()
	result := l.produce(expr, t, func() reflect.Value { return left.Convert(t) })
	fmt.Fprintf(&l.text, "if %s(%s) {\n", l.export(reflect.ValueOf(func(value any) bool {
		return reflect.ValueOf(value).Bool() == (expr.Op == token.LAND)
	})), l.read(left))
	right := l.operand(expr.Y).read()
	l.step(expr, func() { result.SetBool(right.Bool()) })
	l.text.WriteString("}\n")
	return ready(result)
}

// conversion allows those whose result the language defines, and reflection gives alike.
func (l *lowering) conversion(call *ast.CallExpr) operand {
	t, value := l.typeOf(call), l.operand(call.Args[0])
	if value.t == nil || value.t.AssignableTo(t) {
		return l.convert(call, value, t)
	}
	switch from := value.t; {
	case from.Kind() == reflect.String && t.Kind() == reflect.Slice, from.Kind() == reflect.Slice && t.Kind() == reflect.String:
		require(false) // the capacity, and when the bytes are read, are the compiler's choice
	case isFloat(from) && isInteger(t):
		require(t.Kind() == reflect.Int || t.Kind() == reflect.Int64)
	case isInteger(from) && isFloat(t):
		require(t.Kind() == reflect.Float64)
	default:
		require(from.Kind() == t.Kind() && t.Kind() != reflect.Pointer || isNumber(from) && isNumber(t))
	}
	return derived(t, func(in []register) register {
		return l.produce(call, t, func() reflect.Value { return in[0].Convert(t) })
	}, value)
}
