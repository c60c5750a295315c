package matfile

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
	"github.com/sheen-lab/sheen/stdlib/npy"
)

func newNumbers(values []float64, shape ...int) *Value {
	return &Value{class: "double", shape: shape, real: packed.Pack(packed.Float64, values)}
}

func newText(text string) *Value {
	codes := utf16Codes([]rune(text))
	return &Value{kind: Char, class: "char", shape: []int{min(codes.Len(), 1), codes.Len()}, real: codes}
}

func newTextCells(texts []string, shape []int) *Value {
	cells := &Value{kind: Cell, class: "cell", shape: shape, items: make([]*Value, len(texts))}
	for i, text := range texts {
		cells.items[i] = newText(text)
	}
	return cells
}

// valueOf converts what [Write] takes.
func valueOf(given any, depth int) (*Value, error) {
	reflected := reflect.ValueOf(given)
	if depth > MaxDepth {
		return nil, errTooDeep
	} else if given == nil || reflected.Kind() == reflect.Pointer && reflected.IsNil() {
		return empty(), nil
	}
	switch given := given.(type) {
	case *Value:
		return given, nil
	case *SparseMatrix:
		return given.value("double")
	case *npy.Array:
		return fromArray(given)
	case []float64:
		return newNumbers(given, len(given), 1), nil
	case mat.Matrix:
		rows, columns := given.Dims()
		values := make([]float64, rows*columns)
		for i := range values {
			values[i] = given.At(i%rows, i/rows)
		}
		return newNumbers(values, rows, columns), nil
	case map[string]any:
		v := newStruct("struct", slices.Sorted(maps.Keys(given)), nil)
		for _, name := range v.fields {
			item, err := valueOf(given[name], depth+1)
			if err != nil {
				return nil, err
			}
			v.items = append(v.items, item)
		}
		return v, nil
	}
	switch {
	case reflected.Kind() == reflect.String:
		return newText(reflected.String()), nil
	case reflected.Kind() == reflect.Slice:
		return fromSlice(reflected, depth)
	case isNumber(reflected.Type()):
		return fromSlice(reflect.Append(reflect.Zero(reflect.SliceOf(reflected.Type())), reflected), depth)
	}
	return nil, fmt.Errorf("a %T cannot be saved; give numbers, text, slices, a map[string]any, a matrix or an array", given)
}

func isNumber(t reflect.Type) bool { return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Float64 }

func fromSlice(slice reflect.Value, depth int) (*Value, error) {
	shape := []int{slice.Len(), 1}
	if !isNumber(slice.Type().Elem()) {
		cells := &Value{kind: Cell, class: "cell", shape: shape, items: make([]*Value, slice.Len())}
		for i := range cells.items {
			var err error
			if cells.items[i], err = valueOf(slice.Index(i).Interface(), depth+1); err != nil {
				return nil, err
			}
		}
		return cells, nil
	}
	values := make([]float64, slice.Len())
	for i := range values {
		switch item := slice.Index(i); {
		case item.Kind() != reflect.Bool:
			if values[i] = item.Convert(reflect.TypeFor[float64]()).Float(); !item.CanFloat() && math.Abs(values[i]) >= packed.MaxExact {
				return nil, fmt.Errorf("a double would round %v; save it as text", item)
			}
		case item.Bool():
			values[i] = 1
		}
	}
	if slice.Type().Elem().Kind() == reflect.Bool {
		return &Value{kind: Logical, class: "logical", shape: shape, real: packed.Pack(elementTypes[miUint8], values)}, nil
	}
	return newNumbers(values, shape...), nil
}

func fromArray(a *npy.Array) (*Value, error) {
	if err := a.Check(); err != nil {
		return nil, err
	}
	shape, reversed := trimShape(slices.Clone(a.Shape)), packed.Reversed(a.Shape)
	switch {
	case a.Texts != nil && a.Fields != nil:
		return nil, errors.New("records with text cannot be saved as one array; save each Field")
	case a.Texts != nil:
		return newTextCells(packed.ToRowMajor(a.Texts, reversed), shape), nil
	}
	v := newNumbers(packed.ToRowMajor(a.Data, reversed), shape...)
	if a.Imaginary != nil {
		v.imaginary = packed.Pack(packed.Float64, packed.ToRowMajor(a.Imaginary, reversed))
	}
	return v, nil
}
