// Package table holds tidy data: one row for each observation, one named column for each variable.
//
// A few rules explain the package.
//
//   - Tables and columns never change. A verb such as [Table.Filter] returns a new table, which
//     shares whatever it can with the old one, so any goroutine may use any table.
//   - A column holds numbers, text or booleans, and any of its values may be missing.
//   - Verbs take expressions over columns, written in Go's syntax: see [Table.Derive].
//   - Order is kept. Groups, levels and pivoted columns come in order of first appearance,
//     unless [Table.Order] sets another.
//   - Reading and writing return errors. Verbs chain, so they panic on a caller's mistake, such as a
//     misspelt column, with an [*Error]. A notebook shows it as the cell's error; see also [Try].
package table

import (
	"slices"
	"sync"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// MaxRows is the most rows that a table may have.
const MaxRows = 200_000_000

// A Table is a list of columns of equal length and distinct names.
type Table struct {
	columns []*Column
	rows    int
	marked  bool // as simulated

	indexing sync.Once
	indices  map[string]int // of the columns, if they are many
}

// New makes a table of the columns. It panics if their lengths differ or a name repeats.
func New(columns ...*Column) *Table {
	t := &Table{columns: slices.Clone(columns)}
	seen := make(map[string]bool, len(columns))
	for i, c := range columns {
		if c == nil {
			fail("column %d, counted from 0, is nil", i)
		}
		if i == 0 {
			t.rows = checkRows(c.Len())
		}
		if c.Len() != t.rows {
			fail("column %q has %d values but column %q has %d", c.name, c.Len(), columns[0].name, t.rows)
		}
		if seen[c.name] {
			fail("two columns are named %q; rename or drop one", c.name)
		}
		seen[c.name] = true
	}
	sources := map[*Table]bool{nil: true}
	for i, c := range columns {
		if !sources[c.source] {
			sources[c.source] = true
			t.marked = t.marked || c.source.marked || c.source.hasSimulatedRow() && !t.hasSimulatedRow()
		}
		if c.source != nil {
			t.columns[i] = c.of(nil) // or each table would keep the one before it alive
		}
	}
	return t
}

func checkRows(rows int) int {
	if rows > MaxRows {
		fail("the result would have %d rows, and a table holds at most %d", rows, MaxRows)
	}
	return rows
}

// Len returns the number of rows.
func (t *Table) Len() int { return t.rows }

// Columns returns the columns, from left to right.
func (t *Table) Columns() []*Column {
	return mapSlice(t.columns, func(c *Column) *Column { return c.of(t) })
}

// Names returns the names of the columns, from left to right.
func (t *Table) Names() []string {
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.name
	}
	return names
}

// Has reports whether there is a column of that name.
func (t *Table) Has(name string) bool { return t.index(name) >= 0 }

func (t *Table) index(name string) int {
	if len(t.columns) <= 32 {
		return slices.IndexFunc(t.columns, func(c *Column) bool { return c.name == name })
	}
	t.indexing.Do(func() {
		t.indices = make(map[string]int, len(t.columns))
		for i, c := range t.columns {
			t.indices[c.name] = i + 1
		}
	})
	return t.indices[name] - 1
}

// Lookup returns the named column, or an error that suggests the nearest name.
func (t *Table) Lookup(name string) (*Column, error) {
	var c *Column
	err := Try(func() error {
		c = t.Col(name)
		return nil
	})
	return c, err
}

// Col is like [Table.Lookup], but panics with the error.
func (t *Table) Col(name string) *Column { return t.column(name).of(t) }

func (t *Table) column(name string) *Column {
	i := t.index(name)
	if i < 0 {
		fail("no column %q%s", name, spell.Suggest(name, t.Names()))
	}
	return t.columns[i]
}

func (t *Table) cols(names []string) []*Column {
	columns := make([]*Column, len(names))
	for i, name := range names {
		columns[i] = t.column(name)
	}
	return columns
}

// Value returns the number in the named column of a table that has exactly one row.
func (t *Table) Value(name string) float64 {
	c := t.column(name)
	if t.rows != 1 {
		fail("Value(%q) needs a table of one row, and this one has %d", name, t.rows)
	}
	return c.Float(0)
}

// Select keeps the named columns, in the order given.
func (t *Table) Select(names ...string) *Table { return New(t.cols(names)...).from(t) }

// Matching returns the names that a regular expression matches, for verbs that take several:
//
//	t.Longer("item", "answer", t.Matching(`^q\d+$`)...)
//
// It is a mistake for none to match.
func (t *Table) Matching(pattern string) []string {
	compiled := compile(pattern)
	names := slices.DeleteFunc(t.Names(), func(name string) bool { return !compiled.MatchString(name) })
	if len(names) == 0 {
		fail("no column matches %q%s", pattern, spell.Suggest(pattern, t.Names()))
	}
	return names
}

// SelectMatching keeps the columns that each regular expression matches, in the order of the expressions.
func (t *Table) SelectMatching(patterns ...string) *Table {
	return t.Select(Texts("", slices.Concat(mapSlice(patterns, t.Matching)...)...).words...)
}

// Drop removes the named columns.
func (t *Table) Drop(names ...string) *Table {
	kept := slices.Clone(t.columns)
	for _, c := range t.cols(names) {
		kept[t.index(c.name)] = nil
	}
	kept = slices.DeleteFunc(kept, func(c *Column) bool { return c == nil })
	return (&Table{columns: kept, rows: t.rows}).from(t)
}

// Rename gives a column another name.
func (t *Table) Rename(from, to string) *Table {
	renamed := t.column(from).Named(to)
	columns := slices.Clone(t.columns)
	columns[t.index(from)] = renamed
	return New(columns...).from(t)
}

// Suffix adds to the names of the given columns, as before a join with a table that has them too.
func (t *Table) Suffix(suffix, name string, moreNames ...string) *Table {
	chosen := t.cols(append([]string{name}, moreNames...))
	return New(mapSlice(t.columns, func(c *Column) *Column {
		if slices.Contains(chosen, c) {
			return c.Named(c.name + suffix)
		}
		return c
	})...).from(t)
}

// Put adds columns at the right. One that has the name of an existing column takes its place.
func (t *Table) Put(columns ...*Column) *Table {
	all := slices.Clone(t.columns)
	for _, c := range columns {
		if i := t.index(c.name); i >= 0 {
			all[i] = c
		} else {
			all = append(all, c)
		}
	}
	return New(all...).from(t)
}

// With puts a column that has the same number, string or bool in every row.
// It labels tables before [Stack], and brings a Go variable within reach of an expression.
func (t *Table) With(name string, value any) *Table {
	return t.Put(constant(value).repeat(t.rows).Named(name))
}

// A Row is a view of one row of a table.
type Row struct {
	table *Table
	index int
}

// Row returns row i, counted from 0.
func (t *Table) Row(i int) Row {
	t.checkRow(i)
	return Row{t, i}
}

func (t *Table) checkRow(i int) {
	if i < 0 || i >= t.rows {
		fail("no row %d in a table of %d rows, counted from 0", i, t.rows)
	}
}

// Float returns the row's value in the named column, as [Column.Float] does.
func (r Row) Float(name string) float64 { return r.table.column(name).Float(r.index) }

// Text returns the row's value in the named column, as [Column.Text] does.
func (r Row) Text(name string) string { return r.table.column(name).Text(r.index) }

// IsMissing reports whether the row has no value in the named column.
func (r Row) IsMissing(name string) bool { return r.table.column(name).IsMissing(r.index) }
