package interpret

import (
	"go/ast"
	"go/types"
	"reflect"
)

// A place is what an expression denotes in memory. locate adds the steps that read its operands.
type place struct {
	t      reflect.Type
	locate func() location
}

// A location is used while the script runs. It fails as compiled code would, with the runtime's
// own errors.
type location struct {
	// load returns the value, addressable unless it is in a map.
	load  func() reflect.Value
	store func(reflect.Value)
}

func addressed(load func() reflect.Value) location {
	return location{load, func(value reflect.Value) { load().Set(value) }}
}

func fixed(storage reflect.Value) place {
	return place{storage.Type(), func() location { return addressed(func() reflect.Value { return storage }) }}
}

func (l *lowering) place(expr ast.Expr) place {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident:
		if variable := l.Variable(expr); variable != nil {
			return fixed(l.storage(variable))
		}
	case *ast.StarExpr:
		return l.pointee(l.operand(expr.X))
	case *ast.IndexExpr:
		if l.Info.Types[expr].Addressable() {
			return l.element(expr)
		} else if _, inMap := l.Info.TypeOf(expr.X).Underlying().(*types.Map); inMap {
			return l.entry(expr)
		}
	case *ast.SelectorExpr:
		if selection := l.Info.Selections[expr]; selection != nil {
			require(selection.Kind() == types.FieldVal)
			return l.field(expr, l.container(expr.X), selection.Index())
		} else if variable, ok := l.Info.Uses[expr.Sel].(*types.Var); ok {
			return fixed(l.symbol(variable).Elem())
		}
	}
	return l.temporary(l.operand(expr))
}

// container is place for an expression whose parts will be addressed.
func (l *lowering) container(expr ast.Expr) place {
	if l.Info.Types[expr].Addressable() {
		return l.place(expr)
	}
	return l.temporary(l.operand(expr))
}

func (l *lowering) temporary(value operand) place {
	return place{value.t, func() location { return fixed(value.read().Value).locate() }}
}

func (l *lowering) storage(variable *types.Var) reflect.Value {
	if storage, ok := l.defined[variable]; ok {
		return storage
	}
	pointer := l.environment.Variable(l.Slot(variable))
	require(pointer.IsValid())
	return pointer.Elem()
}

func (l *lowering) symbol(object types.Object) reflect.Value {
	value, ok := l.table.Find(object.Pkg().Path(), object.Name())
	require(ok)
	return reflect.ValueOf(value)
}

func (l *lowering) load(at ast.Node, p place) operand {
	return operand{t: p.t, read: func() register { return l.produce(at, p.t, p.locate().load) }}
}

func (l *lowering) pointee(pointer operand) place {
	return place{pointer.t.Elem(), func() location {
		address := pointer.read()
		return addressed(func() reflect.Value {
			checkNil(address.Value)
			return address.Elem()
		})
	}}
}

// throughPointer follows the pointer that selecting and indexing follow implicitly.
func (l *lowering) throughPointer(at ast.Node, p place) place {
	if p.t.Kind() == reflect.Pointer {
		return l.pointee(l.load(at, p))
	}
	return p
}

func (l *lowering) field(at ast.Node, outer place, path []int) place {
	if len(path) == 0 {
		return outer
	}
	outer = l.throughPointer(at, outer)
	return l.field(at, place{outer.t.Field(path[0]).Type, func() location {
		structure := outer.locate()
		return addressed(func() reflect.Value { return fieldOf(structure.load(), path[0]) })
	}}, path[1:])
}

// fieldOf reaches unexported fields too; the checker has allowed the access.
func fieldOf(structure reflect.Value, i int) reflect.Value {
	field := structure.Field(i)
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

// sequence returns the place of a slice's header, of a string or of an array.
func (l *lowering) sequence(expr ast.Expr) place {
	p := l.throughPointer(expr, l.container(expr))
	if p.t.Kind() == reflect.Array {
		return p
	}
	return l.temporary(l.load(expr, p))
}

func (l *lowering) element(expr *ast.IndexExpr) place {
	sequence, index := l.sequence(expr.X), l.integer(expr.Index)
	t := reflect.TypeFor[byte]()
	if sequence.t.Kind() != reflect.String {
		t = sequence.t.Elem()
	}
	return place{t, func() location {
		elements, i := sequence.locate(), index.read()
		return addressed(func() reflect.Value {
			all := elements.load()
			_ = make([]struct{}, all.Len())[i.Int()]
			return all.Index(int(i.Int()))
		})
	}}
}

func (l *lowering) integer(expr ast.Expr) operand {
	value := l.operand(expr)
	require(reflect.Zero(value.t).CanInt())
	return value
}

func (l *lowering) entry(expr *ast.IndexExpr) place {
	m, key := l.mapAndKey(expr)
	return place{m.t.Elem(), func() location {
		m, key := m.read(), key.read()
		return location{
			load:  func() reflect.Value { value, _ := lookUp(m, key); return value },
			store: func(value reflect.Value) { m.SetMapIndex(key.Value, value) },
		}
	}}
}

func (l *lowering) mapAndKey(expr *ast.IndexExpr) (m, key operand) {
	m = l.operand(expr.X)
	return m, l.uncertain(l.convert(expr, l.operand(expr.Index), m.t.Key()))
}

func lookUp(m, key register) (value reflect.Value, found bool) {
	if value := m.MapIndex(key.Value); value.IsValid() {
		return value, true
	}
	return reflect.Zero(m.Type().Elem()), false
}

var nowhere *int

func checkNil(value reflect.Value) {
	if value.IsNil() {
		*nowhere = 0
	}
}

func (l *lowering) slice(expr *ast.SliceExpr) operand {
	sequence := l.sequence(expr.X)
	t := sequence.t
	if t.Kind() == reflect.Array {
		t = l.typeOf(expr)
	}
	var bounds [3]operand
	for i, bound := range []ast.Expr{expr.Low, expr.High, expr.Max} {
		if bound != nil {
			bounds[i] = l.integer(bound)
		}
	}
	return l.uncertain(operand{t: t, read: func() register {
		elements := sequence.locate()
		var given [3]register
		for i, bound := range bounds {
			if bound.t != nil {
				given[i] = bound.read()
			}
		}
		return l.produce(expr, t, func() reflect.Value { return cut(elements.load(), given) })
	}})
}

func cut(all reflect.Value, given [3]register) reflect.Value {
	bounds := [3]int{0, all.Len()}
	for i, bound := range given {
		if bound.IsValid() {
			bounds[i] = int(bound.Int())
		}
	}
	low, high, limit := bounds[0], bounds[1], bounds[2]
	switch {
	case all.Kind() == reflect.String:
		return reflect.ValueOf(all.String()[low:high]).Convert(all.Type())
	case given[2].IsValid():
		_ = make([]struct{}, all.Len(), all.Cap())[low:high:limit]
		return all.Slice3(low, high, limit)
	}
	_ = make([]struct{}, all.Len(), all.Cap())[low:high]
	return all.Slice(low, high)
}
