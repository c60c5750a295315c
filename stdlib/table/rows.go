package table

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

func (t *Table) take(rows []int32) *Table {
	return &Table{rows: len(rows), columns: mapSlice(t.columns, func(c *Column) *Column { return c.take(rows) })}
}

func (t *Table) keep(wanted func(row int) bool) *Table {
	var rows []int32
	for row := range t.rows {
		if wanted(row) {
			rows = append(rows, int32(row))
		}
	}
	return t.take(rows)
}

func firstRows(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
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
	if n < 0 {
		fail("Head needs a count of rows, not %d", n)
	}
	return t.take(firstRows(min(n, t.rows)))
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
	c := t.Col(name)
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
	rows, matches := match(sought, t, []string{name}, true)
	if i := slices.Index(matches, absent); i >= 0 {
		levels, _ := c.Levels()
		value := sought.Col(name).Text(int(rows[i]))
		fail("no row has %q in column %q%s", value, name, spell.Suggest(value, levels))
	}
	return t.take(matches)
}

// DropMissing keeps the rows that have a value in each named column, or in all if none is named.
func (t *Table) DropMissing(names ...string) *Table {
	columns := t.colsOrAll(names)
	return t.keep(func(row int) bool { return !anyMissing(columns, row) })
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
	return New(columns...).take(partitionBy(t.rows, columns).firsts)
}

// Sort orders rows by the named columns, rising, or falling where a name has "-" before it.
// Text is compared byte by byte, missing values come last, and ties keep their order.
func (t *Table) Sort(names ...string) *Table {
	comparers := mapSlice(names, func(name string) func(a, b int) int {
		if rest, falling := strings.CutPrefix(name, "-"); falling && !t.Has(name) {
			return t.Col(rest).comparer(-1)
		}
		return t.Col(name).comparer(1)
	})
	rows := firstRows(t.rows)
	slices.SortFunc(rows, func(a, b int32) int {
		for _, compare := range comparers {
			if order := compare(int(a), int(b)); order != 0 {
				return order
			}
		}
		return cmp.Compare(a, b)
	})
	return t.take(rows)
}

func (c *Column) comparer(direction int) func(a, b int) int {
	return func(a, b int) int {
		switch {
		case c.IsMissing(a) || c.IsMissing(b):
			return cmp.Compare(truth(c.IsMissing(a)), truth(c.IsMissing(b)))
		case c.kind == Text:
			return direction * strings.Compare(c.Text(a), c.Text(b))
		}
		return direction * cmp.Compare(c.numbers[a], c.numbers[b])
	}
}

// Stack puts tables one below another, matching columns by name. Where a table lacks a column,
// its rows have missing values there.
func Stack(tables ...*Table) *Table {
	var names []string
	seen := map[string]bool{}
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
				return t.Col(name)
			}
			return blank(name, Number, t.rows)
		})...)
	})...)
}
