package interpret

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
)

// An operand is a value that has not been read yet. Go's compiler makes a statement's calls
// first, in order, and reads the other operands afterwards; so does a script.
type operand struct {
	t    reflect.Type // nil for nil
	read func() register
	// settled says that no later call can change the value.
	settled bool
	// constant is the value, if it is known before the script runs.
	constant reflect.Value
}

func ready(r register) operand {
	return operand{t: r.Type(), read: func() register { return r }, settled: true}
}

func (l *lowering) known(value reflect.Value) operand {
	return operand{t: value.Type(), settled: true, constant: value, read: func() register {
		result := l.newRegister(value.Type())
		result.Set(value)
		return result
	}}
}

func force(operands []operand) []register {
	var registers []register
	for _, operand := range operands {
		require(operand.t != nil)
		registers = append(registers, operand.read())
	}
	return registers
}

// uncertain marks an operand that the compiler sometimes reads early. If a call comes before it is
// read, the cell is declined.
func (l *lowering) uncertain(value operand) operand {
	if value.settled {
		return value
	}
	l.unsure++
	read := value.read
	value.read = func() register {
		l.unsure--
		return read()
	}
	return value
}

// derived returns an operand computed from others, when it is read.
func derived(t reflect.Type, compute func(inputs []register) register, inputs ...operand) operand {
	result := operand{t: t, settled: true, read: func() register { return compute(force(inputs)) }}
	for _, input := range inputs {
		result.settled = result.settled && input.settled
	}
	return result
}

// operands lowers a list of expressions, or a single one with any number of values.
func (l *lowering) operands(list []ast.Expr) []operand {
	if len(list) == 1 && len(l.Results(list[0])) != 1 {
		if call, ok := ast.Unparen(list[0]).(*ast.CallExpr); ok {
			return l.call(call)
		}
		index, ok := ast.Unparen(list[0]).(*ast.IndexExpr)
		require(ok)
		m, key := l.mapAndKey(index)
		inputs := force([]operand{m, key})
		value, found := l.newRegister(m.t.Elem()), l.newRegister(reflect.TypeFor[bool]())
		l.step(index, func() {
			element, ok := lookUp(inputs[0], inputs[1])
			value.Set(element)
			found.SetBool(ok)
		})
		return []operand{ready(value), ready(found)}
	}
	var operands []operand
	for _, expr := range list {
		operands = append(operands, l.operand(expr))
	}
	return operands
}

func (l *lowering) operand(expr ast.Expr) operand {
	switch tv := l.Info.Types[expr]; {
	case tv.Value != nil:
		return l.known(l.constant(tv))
	case tv.IsNil():
		return operand{}
	}
	switch expr := expr.(type) {
	case *ast.ParenExpr:
		return l.operand(expr.X)
	case *ast.CallExpr:
		return l.call(expr)[0]
	case *ast.CompositeLit:
		return l.composite(expr, l.typeOf(expr))
	case *ast.SliceExpr:
		return l.slice(expr)
	case *ast.UnaryExpr:
		return l.unary(expr)
	case *ast.BinaryExpr:
		return l.binary(expr)
	case *ast.StarExpr:
		return l.load(expr, l.place(expr))
	case *ast.IndexExpr:
		if _, inMap := l.Info.TypeOf(expr.X).Underlying().(*types.Map); inMap {
			return l.load(expr, l.entry(expr))
		}
		return l.load(expr, l.element(expr))
	case *ast.Ident:
		return l.named(expr, expr)
	case *ast.SelectorExpr:
		return l.named(expr, expr.Sel)
	}
	panic(declined{})
}

func (l *lowering) named(expr ast.Expr, name *ast.Ident) operand {
	switch object := l.Info.Uses[name].(type) {
	case *types.Var:
		return l.load(expr, l.place(expr))
	case *types.Func:
		return l.known(l.function(object, false))
	}
	panic(declined{})
}

// convert makes the conversion that an assignment makes implicitly.
func (l *lowering) convert(at ast.Node, value operand, t reflect.Type) operand {
	if value.t == nil {
		return l.known(reflect.Zero(t))
	}
	if value.t == t {
		return value
	}
	require(value.t.AssignableTo(t))
	if value.constant.IsValid() {
		return l.known(value.constant.Convert(t))
	}
	if t.Kind() == reflect.Interface && boxedEarly(value.t) {
		value = l.uncertain(value)
	}
	return derived(t, func(in []register) register {
		return l.produce(at, t, func() reflect.Value { return in[0].Value })
	}, value)
}

// boxedEarly reports whether the compiler copies a value of type t aside to put it in an interface.
func boxedEarly(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.String, reflect.Slice, reflect.Pointer, reflect.Map, reflect.Func, reflect.Interface:
		return false
	}
	return !isNumber(t) || t.Size() == 1
}

func (l *lowering) unary(expr *ast.UnaryExpr) operand {
	if expr.Op == token.AND {
		return l.address(expr, l.container(expr.X))
	}
	value := l.operand(expr.X)
	require(expr.Op != token.ARROW && (isNumber(value.t) || value.t.Kind() == reflect.Bool))
	if expr.Op == token.ADD {
		return value
	}
	return derived(value.t, func(in []register) register {
		return l.compute(value.t, expr.Op.String()+l.read(in[0]))
	}, value)
}

func (l *lowering) address(at ast.Node, p place) operand {
	t := pointerTo(p.t)
	return operand{t: t, read: func() register {
		location := p.locate()
		return l.produce(at, t, func() reflect.Value { return location.load().Addr() })
	}}
}

func (l *lowering) composite(literal *ast.CompositeLit, t reflect.Type) operand {
	if t.Kind() == reflect.Pointer { // an element whose &T is left out
		return l.address(literal, l.temporary(l.composite(literal, t.Elem())))
	}
	element := func(expr ast.Expr, t reflect.Type) operand {
		if inner, ok := expr.(*ast.CompositeLit); ok && inner.Type == nil {
			return l.composite(inner, t)
		}
		return l.convert(expr, l.operand(expr), t)
	}
	var parts []operand
	var fields []int
	for i, expr := range literal.Elts {
		pair, keyed := expr.(*ast.KeyValueExpr)
		switch {
		case t.Kind() == reflect.Map:
			parts = append(parts, l.uncertain(element(pair.Key, t.Key())), l.uncertain(element(pair.Value, t.Elem())))
		case t.Kind() == reflect.Struct:
			if keyed {
				field, _ := t.FieldByName(pair.Key.(*ast.Ident).Name)
				i, expr = field.Index[0], pair.Value
			}
			require(t.Field(i).Name != "_")
			parts, fields = append(parts, element(expr, t.Field(i).Type)), append(fields, i)
		default:
			require(!keyed)
			parts = append(parts, element(expr, t.Elem()))
		}
	}
	return l.assemble(literal, t, parts, fields)
}

// assemble makes a value from its elements, its fields, or its keys and values in turn.
func (l *lowering) assemble(at ast.Node, t reflect.Type, parts []operand, fields []int) operand {
	return derived(t, func(in []register) register {
		result := l.newRegister(t)
		l.step(at, func() {
			switch t.Kind() {
			case reflect.Map:
				result.Set(reflect.MakeMap(t))
				for i := 0; i < len(in); i += 2 {
					result.SetMapIndex(in[i].Value, in[i+1].Value)
				}
				return
			case reflect.Slice:
				result.Set(reflect.MakeSlice(t, len(in), len(in)))
			}
			for i, part := range in {
				if t.Kind() == reflect.Struct {
					fieldOf(result.Value, fields[i]).Set(part.Value)
				} else {
					result.Index(i).Set(part.Value)
				}
			}
		})
		return result
	}, parts...)
}
