package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// Longer turns the given columns into rows. Each row becomes one row for each of them, with the
// column's name in a new column called names and its value in one called values.
//
//	wide.Longer("condition", "rating", "matte", "glossy")
func (t *Table) Longer(names, values string, columns ...string) *Table {
	if len(columns) == 0 {
		fail("Longer needs the columns to turn into rows, after the two new names")
	}
	stacked := concat(values, t.cols(columns)...)
	sources, cells := make([]int32, stacked.Len()), make([]int32, stacked.Len())
	for i := range cells {
		row, column := i/len(columns), i%len(columns)
		sources[i], cells[i] = int32(row), int32(column*t.rows+row)
	}
	rest := t.Drop(columns...).take(sources)
	return New(append(rest.columns, Texts(names, columns...).repeat(t.rows), stacked.take(cells))...).from(t)
}

// Wider undoes [Table.Longer]: it makes a column for each distinct value in the column names, filled
// from the column values. All other columns together identify a row. A combination that does not
// occur is missing, and one that occurs twice is a mistake.
func (t *Table) Wider(names, values string) *Table {
	headings, filling := t.column(names), t.column(values)
	rest := t.Drop(names, values)
	rows := partitionBy(t.rows, rest.columns)
	columns := partitionBy(t.rows, []*Column{headings})
	height := len(rows.firsts)
	if height*len(columns.firsts) > MaxRows {
		fail("Wider would make %d rows by %d columns, more than %d cells", height, len(columns.firsts), MaxRows)
	}
	cells := slices.Repeat([]int32{absent}, height*len(columns.firsts))
	for row := range t.rows {
		if headings.IsMissing(row) {
			fail("row %d has no %q to name its column", row, names)
		}
		cell := &cells[int(columns.ids[row])*height+int(rows.ids[row])]
		if *cell != absent {
			fail("more than one row has %v; summarise them first", t.Drop(values).Row(row))
		}
		*cell = int32(row)
	}
	wide := rest.take(rows.firsts).columns
	order := firstRows(len(columns.firsts))
	if headings.ordered {
		order = headings.take(columns.firsts).sortedRows()
	}
	for _, i := range order {
		wide = append(wide, filling.take(cells[int(i)*height:][:height]).Named(headings.Text(int(columns.firsts[i]))))
	}
	return New(wide...).from(t)
}

// String describes the row, as in "observer = 03, gloss = matte".
func (r Row) String() string {
	return strings.Join(mapSlice(r.table.columns, func(c *Column) string {
		return fmt.Sprintf("%s = %s", c.name, spell.Clip(c.Text(r.index)))
	}), ", ")
}
