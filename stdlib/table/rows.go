package table

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

func (t *Table) take(rows []int32) *Table {
	return (&Table{rows: len(rows), columns: mapSlice(t.columns, func(c *Column) *Column { return c.take(rows) })}).from(t)
}

func (t *Table) keep(wanted func(row int) bool) *Table {
	rows := allocate[int32](t.rows)[:0]
	for row := range t.rows {
		if wanted(row) {
			rows = append(rows, int32(row))
		}
	}
	if len(rows) == t.rows {
		return t
	}
	return t.take(rows)
}

// Take returns the given rows, counted from 0, in the order given. A row may repeat.
func (t *Table) Take(rows ...int) *Table {
	return t.take(mapSlice(rows, func(row int) int32 {
		t.checkRow(row)
		return int32(row)
	}))
}

// Head returns the first n rows, or all of them if there are fewer.
func (t *Table) Head(n int) *Table {
	return t.take(firstRows(min(checkCount("Head", n), t.rows)))
}

// Tail returns the last n rows, or all of them if there are fewer.
func (t *Table) Tail(n int) *Table {
	n = min(checkCount("Tail", n), t.rows)
	return t.take(mapSlice(firstRows(n), func(row int32) int32 { return row + int32(t.rows-n) }))
}

func checkCount(verb string, n int) int {
	if n < 0 {
		fail("%s needs a count of rows, not %d", verb, n)
	}
	return n
}

// A SampleOption changes how rows are drawn.
type SampleOption func(*sampling)

type sampling struct {
	seed    uint64
	replace bool
}

// Seed chooses which rows are drawn. The default is 1.
func Seed(seed int) SampleOption { return func(s *sampling) { s.seed = uint64(seed) } }

// WithReplacement lets a row be drawn more than once.
func WithReplacement() SampleOption { return func(s *sampling) { s.replace = true } }

// Sample draws n rows at random, in random order, so Sample(t.Len()) shuffles the table.
// The same seed gives the same rows.
func (t *Table) Sample(n int, options ...SampleOption) *Table {
	return t.GroupBy().Sample(n, options...)
}

// Sample draws n rows from each group, as [Table.Sample] does.
func (g *Groups) Sample(n int, options ...SampleOption) *Table {
	s := sampling{seed: 1}
	for _, option := range options {
		option(&s)
	}
	checkRows(checkRows(checkCount("Sample", n)) * g.Len())
	random := rand.New(rand.NewPCG(s.seed, 0))
	return g.choose(func(rows []int32) []int32 {
		if n > len(rows) && (!s.replace || len(rows) == 0) {
			fail("cannot draw %d rows from %d; table.WithReplacement() lets a row be drawn again", n, len(rows))
		}
		if s.replace {
			return mapSlice(firstRows(n), func(int32) int32 { return rows[random.IntN(len(rows))] })
		}
		rows = slices.Clone(rows)
		for i := range n {
			j := i + random.IntN(len(rows)-i)
			rows[i], rows[j] = rows[j], rows[i]
		}
		return rows[:n]
	})
}

// Head returns the first n rows of each group, one group after another.
func (g *Groups) Head(n int) *Table {
	checkCount("Head", n)
	return g.choose(func(rows []int32) []int32 { return rows[:min(n, len(rows))] })
}

// Tail returns the last n rows of each group, one group after another.
func (g *Groups) Tail(n int) *Table {
	checkCount("Tail", n)
	return g.choose(func(rows []int32) []int32 { return rows[max(0, len(rows)-n):] })
}

func (g *Groups) choose(from func(rows []int32) []int32) *Table {
	var chosen []int32
	for group := range g.Len() {
		chosen = append(chosen, from(g.members().of(group))...)
	}
	return g.table.take(chosen)
}

// Filter keeps the rows for which an expression is true, and drops those where it is false or missing.
//
//	t.Filter(`task == "rating" && rt < 2`)
func (t *Table) Filter(condition string) *Table { return t.GroupBy().Filter(condition) }

// FilterFunc keeps the rows for which wanted returns true.
func (t *Table) FilterFunc(wanted func(Row) bool) *Table {
	return t.keep(func(row int) bool { return wanted(Row{t, row}) })
}

// Where keeps the rows whose value in the named column is one of those given, and puts them in
// the order of those values. A value that no row has is taken for a mistake, and Where panics;
// [Table.Filter] allows it.
//
//	t.Where("model", "pixelvae", "resnet")
func (t *Table) Where(name string, values ...any) *Table {
	c := t.column(name)
	if len(values) == 0 {
		fail("Where(%q) needs at least one value", name)
	}
	wanted := mapSlice(values, func(value any) *Column {
		one := constant(value)
		if one.kind != c.kind {
			fail("column %q holds %v values, so none equals %#v", name, c.kind, value)
		}
		return one
	})
	sought := New(concat(name, wanted...)).Distinct()
	rows, matches := match(sought, t, []string{name}).pairs(true)
	if i := slices.Index(matches, absent); i >= 0 {
		levels, _ := c.Levels()
		value := sought.takeOrAll(rows).column(name).Text(i)
		fail("no row has %q in column %q%s", value, name, spell.Suggest(value, levels))
	}
	return t.take(matches)
}

// DropMissing keeps the rows that have a value in each named column, or in all if none is named.
func (t *Table) DropMissing(names ...string) *Table {
	columns := t.colsOrAll(names)
	return t.keep(func(row int) bool { return !anyMissing(columns, row) })
}

// FillMissing puts a number, string or bool in place of missing values in the named columns, or in
// all of that kind if none is named. The functions coalesce and filldown fill from other values.
func (t *Table) FillMissing(value any, names ...string) *Table {
	filling := constant(value).Named(fmt.Sprint(value)).repeat(t.rows)
	var filled []*Column
	for _, c := range t.colsOrAll(names) {
		if len(names) > 0 || c.kind == filling.kind {
			filled = append(filled, coalesce(c, filling).Named(c.name))
		}
	}
	return t.Put(filled...)
}

func anyMissing(columns []*Column, row int) bool {
	return slices.ContainsFunc(columns, func(c *Column) bool { return c.IsMissing(row) })
}

func (t *Table) colsOrAll(names []string) []*Column {
	if len(names) == 0 {
		return t.columns
	}
	return t.cols(names)
}

// Distinct returns each combination of values in the named columns once, or each whole row if
// none is named.
func (t *Table) Distinct(names ...string) *Table {
	columns := t.colsOrAll(names)
	return New(columns...).take(partitionBy(t.rows, columns).firsts).from(t)
}

// Stack puts tables one below another, matching columns by name. Where a table lacks a column,
// its rows have missing values there.
func Stack(tables ...*Table) *Table {
	var names []string
	seen := map[string]bool{}
	if slices.Contains(tables, nil) {
		fail("a table to stack is nil")
	}
	if slices.ContainsFunc(tables, func(t *Table) bool { return t.simulatedColumn() != nil }) {
		tables = mapSlice(tables, (*Table).withSimulatedColumn)
	}
	for _, t := range tables {
		for _, c := range t.columns {
			if !seen[c.name] {
				seen[c.name] = true
				names = append(names, c.name)
			}
		}
	}
	return New(mapSlice(names, func(name string) *Column {
		return concat(name, mapSlice(tables, func(t *Table) *Column {
			if t.Has(name) {
				return t.column(name)
			}
			return blank(name, Number, t.rows)
		})...)
	})...).from(tables...)
}
