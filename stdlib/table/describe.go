package table

// Describe returns a row for each named column, or for all if none is named: its kind, and the
// number of its values (n), of those missing and of distinct ones. For numbers and booleans it adds
// the mean, sd, min, quartiles and max.
func (t *Table) Describe(names ...string) *Table { return t.GroupBy().Describe(names...) }

// Describe is like [Table.Describe], with a row for each column and group. It leaves out the keys
// unless they are named.
func (g *Groups) Describe(names ...string) *Table {
	keys := g.Keys()
	columns := g.table.cols(names)
	if len(names) == 0 {
		columns = g.table.Drop(keys.Names()...).columns
	}
	return Stack(mapSlice(columns, func(c *Column) *Table {
		numbers := c
		if c.kind == Text {
			numbers = c.as(Number)
		}
		own := *g
		own.table = New(c.Named("value"), numbers.Named("x"))
		described := own.Summarise("n", "count(value)", "missing", "count() - count(value)", "distinct", "distinct(value)",
			"mean", "mean(x)", "sd", "sd(x)", "min", "min(x)", "q1", "quantile(x, 0.25)", "median", "median(x)", "q3", "quantile(x, 0.75)", "max", "max(x)")
		labels := New(Texts("column", c.name), Texts("kind", c.kind.String())).repeat(described.rows)
		return New(append(labels.columns, described.columns...)...)
	})...).from(g.table)
}
