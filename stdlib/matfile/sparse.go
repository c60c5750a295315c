package matfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
)

// A SparseMatrix lists the elements that are not zero, by column and then by row. Its real part is
// a gonum [mat.Matrix], which [mat.DenseCopyOf] writes out in full.
type SparseMatrix struct {
	Rows, Columns int
	Row, Column   []int // of each value, counted from 0
	Values        []float64
	Imaginary     []float64 // nil unless the matrix is complex
}

// Dims returns the numbers of rows and columns.
func (s *SparseMatrix) Dims() (rows, columns int) { return s.Rows, s.Columns }

// At returns the real part of one element.
func (s *SparseMatrix) At(row, column int) float64 {
	if row < 0 || row >= s.Rows || column < 0 || column >= s.Columns {
		panic(mat.ErrIndexOutOfRange)
	}
	if i, found := sort.Find(len(s.Values), func(i int) int { return s.compare(row, column, i) }); found {
		return s.Values[i]
	}
	return 0
}

// T returns the transpose.
func (s *SparseMatrix) T() mat.Matrix { return mat.Transpose{Matrix: s} }

// String gives the size and the number of values.
func (s *SparseMatrix) String() string {
	return fmt.Sprintf("%d×%d sparse matrix with %d values", s.Rows, s.Columns, len(s.Values))
}

func (s *SparseMatrix) compare(row, column, i int) int {
	return cmp.Or(cmp.Compare(column, s.Column[i]), cmp.Compare(row, s.Row[i]))
}

var errBadSparse = errors.New("a sparse matrix has indices that do not fit it")

// value checks the matrix, and puts its elements in order.
func (s *SparseMatrix) value(class string) (*Value, error) {
	count := len(s.Values)
	if s.Rows < 0 || s.Columns < 0 || len(s.Row) != count || len(s.Column) != count || s.Imaginary != nil && len(s.Imaginary) != count {
		return nil, errBadSparse
	}
	order := make([]int, count)
	for i := range order {
		if order[i] = i; s.Row[i] < 0 || s.Row[i] >= s.Rows || s.Column[i] < 0 || s.Column[i] >= s.Columns {
			return nil, errBadSparse
		}
	}
	sort.Slice(order, func(a, b int) bool { return s.compare(s.Row[order[a]], s.Column[order[a]], order[b]) < 0 })
	sorted := &SparseMatrix{s.Rows, s.Columns, pick(s.Row, order), pick(s.Column, order), pick(s.Values, order), pick(s.Imaginary, order)}
	return &Value{kind: Sparse, class: class, shape: []int{s.Rows, s.Columns}, sparse: sorted}, nil
}

// fromColumns reads compressed columns: starts has the position of each column's first element.
func fromColumns(class string, height int, rows, starts, values, imaginary packed.Numbers) (*Value, error) {
	s := &SparseMatrix{Rows: height, Columns: starts.Len() - 1}
	for column := range s.Columns {
		end := starts.At(column + 1)
		if starts.At(column) != float64(len(s.Row)) || end > float64(rows.Len()) {
			return nil, errBadSparse
		}
		for i := len(s.Row); i < int(end); i++ {
			s.Row, s.Column = append(s.Row, int(rows.At(i))), append(s.Column, column)
		}
	}
	count := len(s.Row)
	if class == "logical" && values.Len() < count { // MATLAB stores a byte for each value and calls it a double
		values.Type = elementTypes[miUint8]
	}
	if values.Len() < count || imaginary.Size > 0 && imaginary.Len() < count {
		return nil, errBadSparse
	}
	if s.Values = values.Floats()[:count]; class == "logical" {
		s.Values = slices.Repeat([]float64{1}, count)
	}
	if imaginary.Size > 0 {
		s.Imaginary = imaginary.Floats()[:count]
	}
	return s.value(class)
}

// pick copies the values at the given positions. Of nil it picks nil.
func pick[T any](values []T, positions []int) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(positions))
	for i, position := range positions {
		picked[i] = values[position]
	}
	return picked
}
