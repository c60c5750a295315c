package npy

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// Records joins arrays of one shape as the named fields of records, which is NumPy's structured array.
func Records(names []string, fields ...*Array) (*Array, error) {
	if len(names) != len(fields) || len(fields) == 0 {
		return nil, fmt.Errorf("npy: records need a name for each of one or more fields, not %d names for %d", len(names), len(fields))
	}
	records := &Array{Fields: slices.Clone(names), fieldTypes: map[string]string{}}
	for k, field := range fields {
		if err := field.Check(); err != nil {
			return nil, fmt.Errorf("npy: field %q: %w", names[k], err)
		} else if !slices.Equal(field.Shape, fields[0].Shape) {
			return nil, fmt.Errorf("npy: field %q has shape %v, and %q has %v", names[k], field.Shape, names[0], fields[0].Shape)
		} else if _, taken := records.fieldTypes[names[k]]; taken || names[k] == "" {
			return nil, fmt.Errorf("npy: each field needs a name of its own, and %q is not", names[k])
		}
		if k == 0 {
			records.Shape = append(slices.Clone(field.Shape), len(fields))
			records.Data = slices.Repeat([]float64{math.NaN()}, product(records.Shape))
		}
		records.fieldTypes[names[k]] = field.dtype()
		interleave(&records.Data, field.Data, k, len(fields))
		interleave(&records.Imaginary, field.Imaginary, k, len(fields))
		interleave(&records.Texts, field.Texts, k, len(fields))
	}
	return records, nil
}

func interleave[T any](records *[]T, field []T, position, width int) {
	if field != nil && *records == nil {
		*records = make([]T, len(field)*width)
	}
	for i, value := range field {
		(*records)[i*width+position] = value
	}
}

// Field copies one field of records, as NumPy's a["name"] does. The fields of a field are named as
// in "gaze.x", and the elements of one as in "rgb_1", "rgb_2" and "rgb_3".
func (a *Array) Field(name string) *Array {
	k := slices.Index(a.Fields, name)
	if k < 0 {
		panic(fmt.Sprintf("npy: there is no field %q%s", name, spell.Suggest(name, a.Fields)))
	}
	last := len(a.Shape) - 1
	field := &Array{Shape: slices.Clone(a.Shape[:last]), Data: take(a.Data, a.Shape, last, []int{k}), DType: a.fieldTypes[name]}
	if strings.HasPrefix(field.DType, "complex") || field.DType == "" {
		field.Imaginary = take(a.Imaginary, a.Shape, last, []int{k})
	}
	texts := take(a.Texts, a.Shape, last, []int{k})
	if field.DType == textType || field.DType == dateType || slices.ContainsFunc(texts, func(text string) bool { return text != "" }) {
		field.Texts = texts
	}
	return field
}
