// Package npy reads NumPy's .npy files into arrays of float64.
package npy

import (
	"fmt"
	"slices"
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
	part := &Array{Shape: shape, Data: a.Data[position*size : (position+1)*size : (position+1)*size]}
	if len(shape) > 0 {
		part.Fields = a.Fields
	}
	return part
}

// Take copies the given positions on one axis, in the order given, as NumPy's take does.
func (a *Array) Take(axis int, indices ...int) *Array {
	a.checkAxis(axis)
	for _, i := range indices {
		a.checkIndex(axis, i)
	}
	taken := &Array{Shape: slices.Clone(a.Shape), Fields: a.Fields}
	taken.Shape[axis] = len(indices)
	taken.Data = make([]float64, 0, product(taken.Shape))
	run := product(a.Shape[axis+1:])
	for block := range product(a.Shape[:axis]) {
		for _, i := range indices {
			start := (block*a.Shape[axis] + i) * run
			taken.Data = append(taken.Data, a.Data[start:start+run]...)
		}
	}
	if a.Fields != nil && axis == len(a.Shape)-1 {
		taken.Fields = make([]string, len(indices))
		for k, i := range indices {
			taken.Fields[k] = a.Fields[i]
		}
	}
	return taken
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
		if others, ok := countWithin(lengths, len(a.Data)); ok && others > 0 {
			lengths[free] = len(a.Data) / others
		} else if len(a.Data) == 0 {
			lengths[free] = 0
		}
	}
	if count, ok := countWithin(lengths, len(a.Data)); !ok || count != len(a.Data) {
		return nil, fmt.Errorf("npy: the %d values of shape %v do not fit shape %v", len(a.Data), a.Shape, shape)
	}
	return &Array{Shape: lengths, Data: a.Data}, nil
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

// countWithin is product for lengths from outside, which may be negative or overflow.
func countWithin(lengths []int, limit int) (count int, ok bool) {
	if len(lengths) > 0 && slices.Min(lengths) <= 0 {
		return 0, slices.Min(lengths) == 0
	}
	count = 1
	for _, length := range lengths {
		if count > limit/length {
			return 0, false
		}
		count *= length
	}
	return count, count <= limit
}
