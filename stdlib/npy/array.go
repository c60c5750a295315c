// Package npy reads and writes NumPy's .npy and .npz files, as arrays of float64 or text.
package npy

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
)

// An Array is a block of numbers with any number of axes.
//
// Like a slice, it panics when it is given an index or an axis that it does not have.
type Array struct {
	// Shape is the length of each axis. It is empty for a single number.
	Shape []int
	// Data holds the values in C order: the last index changes fastest.
	Data []float64
	// Fields names the positions on the last axis of an array that was stored as records.
	Fields []string
	// Imaginary is nil, unless the values are complex and Data has their real parts.
	Imaginary []float64
	// Texts is nil, unless Data cannot tell all. It then runs beside Data, with strings (where Data
	// has NaN), dates in ISO 8601 (seconds since 1970) or the digits of integers beyond 2⁵³ (rounded).
	Texts []string
	// DType is NumPy's name for how the values are stored, such as "uint8", "bool" or "str". It may
	// be left empty, and for records it is.
	DType string

	fieldTypes map[string]string
}

// Check reports an error if the parts of an array that was made by hand do not fit together.
func (a *Array) Check() error {
	if a == nil {
		return errors.New("the array is nil")
	}
	size := max(len(a.Data), len(a.Texts))
	count, ok := packed.Count(a.Shape, size)
	switch {
	case !ok || count != size || len(a.Data) != size && a.Data != nil:
		return fmt.Errorf("%d values do not fit shape %v", len(a.Data), a.Shape)
	case a.Texts != nil && len(a.Texts) != size || a.Imaginary != nil && len(a.Imaginary) != len(a.Data):
		return errors.New("the array's Data, Texts and Imaginary differ in length")
	case a.Fields != nil && (len(a.Shape) == 0 || a.Shape[len(a.Shape)-1] != len(a.Fields)):
		return fmt.Errorf("%d fields do not fit the last axis of shape %v", len(a.Fields), a.Shape)
	}
	return nil
}

// Matrix returns an array of two axes for gonum. It shares memory with a.
func (a *Array) Matrix() *mat.Dense {
	if len(a.Shape) != 2 || len(a.Data) == 0 || a.Imaginary != nil || a.DType == textType {
		panic(fmt.Sprintf("npy: a matrix has rows and columns of real numbers, and this is an %s", a.heading()))
	}
	return mat.NewDense(a.Shape[0], a.Shape[1], a.Data)
}

// Len returns the length of the first axis, or 0 for a single number.
func (a *Array) Len() int {
	if len(a.Shape) == 0 {
		return 0
	}
	return a.Shape[0]
}

// At returns one value, given an index for each axis.
func (a *Array) At(index ...int) float64 {
	if len(index) < len(a.Shape) {
		panic(fmt.Sprintf("npy: index %v is too short for shape %v", index, a.Shape))
	}
	return a.Index(index...).Data[0]
}

// Index fixes the leading axes, as NumPy's a[i, j] does. The result shares memory with a.
func (a *Array) Index(index ...int) *Array {
	if len(index) > len(a.Shape) {
		panic(fmt.Sprintf("npy: index %v is too long for shape %v", index, a.Shape))
	}
	position := 0
	for axis, i := range index {
		a.checkIndex(axis, i)
		position = position*a.Shape[axis] + i
	}
	shape := slices.Clone(a.Shape[len(index):])
	size := product(shape)
	part := *a
	part.Shape = shape
	part.Data, part.Imaginary, part.Texts = block(a.Data, position, size), block(a.Imaginary, position, size), block(a.Texts, position, size)
	if len(shape) == 0 {
		part.Fields = nil
	}
	return &part
}

func block[T any](values []T, position, size int) []T {
	if values == nil {
		return nil
	}
	return values[position*size:][:size:size]
}

func take[T any](values []T, shape []int, axis int, indices []int) []T {
	if values == nil {
		return nil
	}
	blocks, run := product(shape[:axis]), product(shape[axis+1:])
	taken := make([]T, 0, blocks*len(indices)*run)
	for b := 0; b < blocks && len(values) > 0; b++ {
		for _, i := range indices {
			taken = append(taken, block(values, b*shape[axis]+i, run)...)
		}
	}
	return taken
}

// Take copies the given positions on one axis, in the order given, as NumPy's take does.
func (a *Array) Take(axis int, indices ...int) *Array {
	a.checkAxis(axis)
	for _, i := range indices {
		a.checkIndex(axis, i)
	}
	taken := *a
	taken.Shape = slices.Clone(a.Shape)
	taken.Shape[axis] = len(indices)
	taken.Data, taken.Imaginary = take(a.Data, a.Shape, axis, indices), take(a.Imaginary, a.Shape, axis, indices)
	taken.Texts = take(a.Texts, a.Shape, axis, indices)
	if a.Fields != nil && axis == len(a.Shape)-1 {
		taken.Fields = make([]string, len(indices))
		for k, i := range indices {
			taken.Fields[k] = a.Fields[i]
		}
	}
	return &taken
}

// Slice copies the positions on one axis from start up to, but not including, end.
func (a *Array) Slice(axis, start, end int) *Array {
	a.checkAxis(axis)
	if start < 0 || end < start || end > a.Shape[axis] {
		panic(fmt.Sprintf("npy: %d:%d is out of range for axis %d of shape %v", start, end, axis, a.Shape))
	}
	indices := make([]int, end-start)
	for i := range indices {
		indices[i] = start + i
	}
	return a.Take(axis, indices...)
}

// Reshape gives the same values another shape, sharing memory with a. One length may be -1,
// and is then worked out from the others.
func (a *Array) Reshape(shape ...int) (*Array, error) {
	lengths := slices.Clone(shape)
	if free := slices.Index(lengths, -1); free >= 0 {
		lengths[free] = 1
		if others, ok := packed.Count(lengths, len(a.Data)); ok && others > 0 {
			lengths[free] = len(a.Data) / others
		} else if len(a.Data) == 0 {
			lengths[free] = 0
		}
	}
	if count, ok := packed.Count(lengths, len(a.Data)); !ok || count != len(a.Data) {
		return nil, fmt.Errorf("npy: the %d values of shape %v do not fit shape %v", len(a.Data), a.Shape, shape)
	}
	return &Array{Shape: lengths, Data: a.Data, Imaginary: a.Imaginary, Texts: a.Texts, DType: a.DType}, nil
}

// Rows returns the runs of values along the last axis. They share memory with a.
func (a *Array) Rows() [][]float64 {
	if len(a.Shape) == 0 {
		return [][]float64{a.Data}
	}
	return slices.Collect(slices.Chunk(a.Data, max(1, a.Shape[len(a.Shape)-1])))
}

func (a *Array) checkAxis(axis int) {
	if axis < 0 || axis >= len(a.Shape) {
		panic(fmt.Sprintf("npy: shape %v has no axis %d", a.Shape, axis))
	}
}

func (a *Array) checkIndex(axis, i int) {
	if i < 0 || i >= a.Shape[axis] {
		panic(fmt.Sprintf("npy: index %d is out of range for axis %d of shape %v", i, axis, a.Shape))
	}
}

func product(lengths []int) int {
	count := 1
	for _, length := range lengths {
		count *= length
	}
	return count
}
