package table

import (
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
	"github.com/sheen-lab/sheen/stdlib/npy"
)

// FromArray makes a table of an array. Records give their fields, a vector gives one column
// "value", and a matrix gives "value_1", "value_2" and so on. Names, if given, replace those.
func FromArray(array *npy.Array, names ...string) *Table {
	if err := array.Check(); err != nil {
		fail("%v", err)
	}
	return readSettings{rows: -1, header: names}.trim(assemble(arrayPieces(array, "value")))
}

func readNPY(path string, _ []string) (*Table, error) {
	array, err := npy.Read(path)
	if err != nil {
		return nil, err
	}
	return FromArray(array), nil
}

func readNPZ(path string, members []string) (*Table, error) {
	archive, err := npy.ReadArchive(path, members...)
	if err != nil {
		return nil, err
	}
	if members == nil {
		members = archive.Names()
	}
	var pieces []piece
	for _, name := range members {
		array, err := archive.Lookup(name)
		if err != nil {
			return nil, fmt.Errorf("%w, or give table.Member with the other arrays", err)
		}
		pieces = append(pieces, arrayPieces(array, name)...)
	}
	return assemble(pieces), nil
}

func arrayPieces(a *npy.Array, name string) []piece {
	var columns []*Column
	switch long := longAxes(a.Shape); {
	case a.Fields != nil && len(longAxes(a.Shape[:len(a.Shape)-1])) <= 1:
		checkCells(0, len(a.Fields))
		for _, field := range a.Fields {
			columns = append(columns, arrayColumns(a.Field(field), field)...)
		}
	case len(long) <= 1 || slices.Contains(long, 0):
		return mapSlice(arrayColumns(a, name), func(c *Column) piece { return single(c, name) })
	case len(long) == 2 && a.Fields == nil:
		checkCells(0, long[1])
		matrix := *a
		matrix.Shape = long
		for k := range long[1] {
			columns = append(columns, arrayColumns(matrix.Take(1, k), numbered(name, k))...)
		}
	default:
		fail("%s has the shape %v, and a table has two axes; read it with package npy and use table.FromArray on a part, or give table.Member to leave it out", name, a.Shape)
	}
	return spread(columns, name)
}

// longAxes leaves out the lengths that are 1.
func longAxes(shape []int) []int {
	return slices.DeleteFunc(slices.Clone(shape), func(length int) bool { return length == 1 })
}

// arrayColumns returns all the values as one column, or as two if they are complex.
func arrayColumns(a *npy.Array, name string) []*Column {
	switch {
	case a.Texts != nil:
		return []*Column{Texts(name, a.Texts...)}
	case a.Imaginary != nil:
		return []*Column{Numbers(name+"_real", a.Data...), Numbers(name+"_imag", a.Imaginary...)}
	case a.DType == "bool":
		return []*Column{{name: name, kind: Bool, numbers: slices.Clone(a.Data)}}
	}
	return []*Column{Numbers(name, a.Data...)}
}

func (c *Column) hasMissing() bool {
	for row := range c.Len() {
		if c.IsMissing(row) {
			return true
		}
	}
	return false
}

// isWhole reports whether a column has numbers, and all could be stored as integers.
func (c *Column) isWhole() bool {
	return c.Kind() == Number && !c.allMissing() && !slices.ContainsFunc(c.floats(), func(number float64) bool {
		return number != math.Trunc(number) && !math.IsNaN(number) || math.Abs(number) >= packed.MaxExact
	})
}

// array returns the column for NumPy, whose booleans and integers cannot be missing.
func (c *Column) array() *npy.Array {
	a := &npy.Array{Shape: []int{c.Len()}}
	if c.Kind() == Text {
		a.Texts, a.DType = append([]string{}, c.Texts()...), "str"
		return a
	}
	switch a.Data = c.floats(); {
	case c.hasMissing():
	case c.Kind() == Bool:
		a.DType = "bool"
	case c.isWhole():
		a.DType = "int64"
	}
	return a
}

func (t *Table) writeNPY(path string) error {
	records, err := npy.Records(t.Names(), mapSlice(t.Columns(), (*Column).array)...)
	if err != nil {
		return err
	}
	return npy.Write(path, records)
}

func (t *Table) writeNPZ(path string) error {
	columns := t.Columns()
	var more []any
	for _, c := range columns[1:] {
		more = append(more, c.Name(), c.array())
	}
	return npy.WriteArchive(path, columns[0].Name(), columns[0].array(), more...)
}
