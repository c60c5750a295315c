package interpret

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"math"
	"reflect"

	"github.com/sheen-lab/sheen/kernel/engine/abi"
	"github.com/sheen-lab/sheen/kernel/engine/source"
)

var basicTypes = map[types.BasicKind]reflect.Type{
	types.Bool: reflect.TypeFor[bool](), types.String: reflect.TypeFor[string](),
	types.Int: reflect.TypeFor[int](), types.Int8: reflect.TypeFor[int8](), types.Int16: reflect.TypeFor[int16](),
	types.Int32: reflect.TypeFor[int32](), types.Int64: reflect.TypeFor[int64](),
	types.Uint: reflect.TypeFor[uint](), types.Uint8: reflect.TypeFor[uint8](), types.Uint16: reflect.TypeFor[uint16](),
	types.Uint32: reflect.TypeFor[uint32](), types.Uint64: reflect.TypeFor[uint64](),
	types.Float32: reflect.TypeFor[float32](), types.Float64: reflect.TypeFor[float64](),
}

// LinkedIn makes common types part of the worker, so that cells can use them without being compiled.
var LinkedIn = []any{[][]float64{}, [][]int{}, [][]string{}, [][]any{}, map[string]float64{}, map[string]int{}, map[string]bool{},
	map[string]string{}, map[string]any{}, map[string][]float64{}, map[string][]string{}, map[int]string{}, map[int]float64{}}

func (l *lowering) typeOf(expr ast.Expr) reflect.Type { return l.resolve(l.Info.TypeOf(expr)) }

// resolve returns the runtime's type for t. It never makes one, as a type made by reflection is
// not identical to the one that a later compiled cell brings.
func (l *lowering) resolve(t types.Type) reflect.Type {
	resolved := l.lookUp(types.Unalias(types.Default(t)))
	require(resolved != nil)
	return resolved
}

func (l *lowering) lookUp(t types.Type) reflect.Type {
	if pointer, ok := t.(*types.Pointer); ok {
		return pointerTo(l.resolve(pointer.Elem()))
	}
	if text := l.TypeText(t); source.KeyPattern.MatchString(text) {
		return l.environment.Type(text)
	}
	switch t := t.(type) {
	case *types.Basic:
		return basicTypes[t.Kind()]
	case *types.Interface:
		require(t.Empty() && t.NumEmbeddeds() == 0)
		return reflect.TypeFor[any]()
	case *types.Slice:
		return containerOf("[]", l.resolve(t.Elem()), nil)
	case *types.Array:
		return containerOf(fmt.Sprintf("[%d]", t.Len()), l.resolve(t.Elem()), nil)
	case *types.Map:
		key := l.resolve(t.Key())
		return containerOf("map["+key.String()+"]", l.resolve(t.Elem()), key)
	case *types.Named:
		pkg := t.Obj().Pkg()
		if pkg == nil {
			return reflect.TypeFor[error]()
		}
		require(t.TypeArgs() == nil && t.Obj().Exported())
		for _, pointer := range abi.LinkedTypes("*" + pkg.Name() + "." + t.Obj().Name()) {
			if pointer.Elem().PkgPath() == pkg.Path() {
				return pointer.Elem()
			}
		}
	}
	return nil
}

func containerOf(prefix string, element, key reflect.Type) reflect.Type {
	for _, candidate := range abi.LinkedTypes(prefix + element.String()) {
		if candidate.Name() == "" && candidate.Elem() == element && (key == nil || candidate.Key() == key) {
			return candidate
		}
	}
	return nil
}

func pointerTo(element reflect.Type) reflect.Type {
	pointer := containerOf("*", element, nil)
	require(pointer != nil && pointer == reflect.PointerTo(element))
	return pointer
}

// constant declines what overflows: the checker lets a last expression such as 1<<70 pass.
func (l *lowering) constant(tv types.TypeAndValue) reflect.Value {
	value := reflect.New(l.resolve(tv.Type)).Elem()
	switch {
	case value.Kind() == reflect.Bool:
		value.SetBool(constant.BoolVal(tv.Value))
	case value.Kind() == reflect.String:
		value.SetString(constant.StringVal(tv.Value))
	case value.CanInt():
		n, exact := constant.Int64Val(constant.ToInt(tv.Value))
		require(exact && !value.OverflowInt(n))
		value.SetInt(n)
	case value.CanUint():
		n, exact := constant.Uint64Val(constant.ToInt(tv.Value))
		require(exact && !value.OverflowUint(n))
		value.SetUint(n)
	default:
		require(value.CanFloat())
		x, _ := constant.Float64Val(tv.Value) // the checker has rounded it to its type
		require(!math.IsInf(x, 0))
		value.SetFloat(x)
	}
	return value
}
