package table

import (
	"strconv"

	"gonum.org/v1/gonum/mat"
)

// FromMatrix makes a table with a column for each column of m. Give a name for each, or one stem to
// be numbered from 1: "pc" gives pc1, pc2 and so on. Without names the stem is "x". NaN is missing.
func FromMatrix(m mat.Matrix, names ...string) *Table {
	if m == nil {
		fail("FromMatrix needs a matrix, not nil")
	}
	_, width := m.Dims()
	if len(names) > 1 && len(names) != width {
		fail("the matrix has %d columns, but there are %d names", width, len(names))
	}
	columns := make([]*Column, width)
	for j := range columns {
		columns[j] = &Column{numbers: mat.Col(nil, j, m)}
		switch len(names) {
		case width:
			columns[j].name = names[j]
		case 1:
			columns[j].name = names[0] + strconv.Itoa(j+1)
		default:
			columns[j].name = "x" + strconv.Itoa(j+1)
		}
	}
	return New(columns...)
}

// Matrix copies the named columns, or all if none is named, into a matrix with a row for each row of
// the table. Booleans become 0 and 1, and missing values NaN. A column of text is a mistake.
func (t *Table) Matrix(names ...string) *mat.Dense {
	columns := t.colsOrAll(names)
	if t.rows == 0 || len(columns) == 0 {
		fail("a matrix cannot be empty, and this one would have %d rows and %d columns", t.rows, len(columns))
	}
	m := mat.NewDense(t.rows, len(columns), nil)
	for j, c := range columns {
		m.SetCol(j, c.floats())
	}
	return m
}
