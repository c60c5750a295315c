package store

import (
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Stack is [table.Stack] for the rows of different jobs, which no one job may spoil: a column that
// they fill with different kinds becomes text.
func Stack(parts ...*table.Table) *table.Table {
	kinds, mixed := map[string]table.Kind{}, map[string]bool{}
	for _, part := range parts {
		for _, column := range part.Columns() {
			if levels, _ := column.Levels(); len(levels) == 0 {
				continue
			}
			kind, seen := kinds[column.Name()]
			if kinds[column.Name()] = column.Kind(); seen && kind != column.Kind() {
				mixed[column.Name()] = true
			}
		}
	}
	alike := make([]*table.Table, len(parts))
	for i, part := range parts {
		for name := range mixed {
			if part.Has(name) {
				part = part.Put(table.Texts(name, part.Col(name).Texts()...))
			}
		}
		alike[i] = part
	}
	return table.Stack(alike...)
}
