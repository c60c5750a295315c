package table

import "sync"

// Groups is a table divided by the values of some key columns. Its verbs work within each group
// and return a plain table.
type Groups struct {
	table *Table
	keys  []*Column
	// Both are lazy: an expression without a summary needs neither.
	partition func() partition
	members   func() members
	shared    totalsMemo // set during Summarise
}

// GroupBy divides the rows by their values in the key columns. Groups come in order of first
// appearance, and missing keys form a group of their own. With no keys, all rows are one group.
func (t *Table) GroupBy(keys ...string) *Groups {
	columns := t.Select(keys...)
	g := &Groups{table: t, keys: columns.columns}
	g.partition = sync.OnceValue(func() partition { return partitionBy(t.rows, columns.columns) })
	g.members = sync.OnceValue(func() members { return membersOf(g.partition().ids, g.Len()) })
	return g
}

// Len returns the number of groups.
func (g *Groups) Len() int { return len(g.partition().firsts) }

// Keys returns the key columns, with one row for each group.
func (g *Groups) Keys() *Table { return New(g.keys...).take(g.partition().firsts).from(g.table) }

// Tables returns the rows of each group, in the order of [Groups.Keys].
func (g *Groups) Tables() []*Table {
	tables := make([]*Table, g.Len())
	for i := range tables {
		tables[i] = g.table.take(g.members().of(i))
	}
	return tables
}

// Summarise returns one row for each group: its keys, and the value of an expression that reduces
// the group to one value. More names and expressions may follow, in pairs.
//
//	t.GroupBy("observer").Summarise("rating", "mean(rating)", "trials", "count()")
func (g *Groups) Summarise(name, expression string, more ...string) *Table {
	keys, all := g.Keys(), definitions(name, expression, more)
	columns := make([]*Column, len(all))
	sharing := *g
	sharing.shared = newTotalsMemo()
	eachOf(all, func(i int, d definition) {
		result := sharing.evaluate(d.expression)
		if result.scope == perRow {
			fail("%q gives a value for each row; reduce it with a summary such as mean(...)", d.expression)
		}
		columns[i] = g.spread(result, perGroup).Named(d.name)
	})
	return New(append(keys.columns, columns...)...).from(g.table)
}

// Count returns each combination of values in the key columns, with its number of rows in a column n.
func (t *Table) Count(keys ...string) *Table { return t.GroupBy(keys...).Summarise("n", "count()") }

// Derive is like [Table.Derive], but a summary in the expression is taken over the row's own group.
//
//	t.GroupBy("observer").Derive("z", "(rating - mean(rating)) / sd(rating)")
func (g *Groups) Derive(name, expression string, more ...string) *Table {
	growing := *g
	for _, d := range definitions(name, expression, more) {
		growing.table = growing.table.Put(growing.spread(growing.evaluate(d.expression), perRow).Named(d.name))
	}
	return growing.table
}

// Filter is like [Table.Filter], but a summary in the expression is taken over the row's own group.
//
//	t.GroupBy("observer").Filter("rt < mean(rt) + 3*sd(rt)")
func (g *Groups) Filter(condition string) *Table {
	wanted := g.spread(g.evaluate(condition), perRow).truths()
	return g.table.keep(func(row int) bool { return wanted[row] == 1 })
}

// Apply calls f on the rows of each group and stacks the results, each after its group's keys.
func (g *Groups) Apply(f func(*Table) *Table) *Table {
	keys := g.Keys()
	results := mapSlice(g.Tables(), f)
	for i, result := range results {
		results[i] = keys.Take(i).repeat(result.rows).Put(result.columns...).from(result)
	}
	return Stack(results...).from(g.table)
}

func (t *Table) repeat(n int) *Table {
	return New(mapSlice(t.columns, func(c *Column) *Column { return c.repeat(n) })...)
}

// Summarise reduces the whole table to one row, as [Groups.Summarise] does each group.
func (t *Table) Summarise(name, expression string, more ...string) *Table {
	return t.GroupBy().Summarise(name, expression, more...)
}

// Derive puts a column computed by an expression. More names and expressions may follow, in pairs,
// and each may use those before it.
//
//	t.Derive("gloss", "(rating - 1) / 5", "glossy", "gloss > 0.5")
//
// An expression has Go's syntax. It is made of column names, numbers, "text", true, false, NA (the
// missing value), the operators + - * / % == != < <= > >= && || !, and these functions:
//
//	col("any name")       a column whose name is not a Go name; a.b is the column "a.b"
//	abs ceil exp floor log log2 log10 sign sqrt sin cos tan    of one number
//	round(x)   round(x, decimals)   pow(x, y)   atan2(y, x)   least(a, b, ...)   greatest(a, b, ...)
//	ifelse(condition, a, b)   ifelse(condition, a, condition, b, ..., otherwise)   in(x, a, b, ...)
//	recode(x, old, new, ...)   recode(x, old, new, ..., otherwise)   bin(x, edge, edge, ...)
//	missing(x)   coalesce(a, b, ...)   number(x)   text(x)
//	contains(s, part)   hasPrefix(s, start)   hasSuffix(s, end)   lower upper trim length
//	matches(s, "regexp")   extract(s, "regexp")   replace(s, "regexp", "new")   split(s, "_", index)
//
// these, which go through all rows (or a group's) in order:
//
//	row()   lag(x)   lag(x, n)   lead(x)   lead(x, n)   filldown(x)   fillup(x)
//	cumsum cummean cummin cummax rank zscore    of one column; also ntile(x, n)
//
// and summaries, which reduce them to one value and skip missing values:
//
//	count() count(x) distinct(x) first(x) last(x) any(condition) all(condition)
//	sum mean median min max sd sdpop sem variance    of one column; also quantile(x, p)
//	cor(x, y)   rmse(observed, predicted)   r2(observed, predicted)
//
// Division is never of integers: 1/2 is 0.5. Booleans count as 0 and 1, and + joins text. A missing
// operand gives a missing result, except that false && NA is false and true || NA is true.
func (t *Table) Derive(name, expression string, more ...string) *Table {
	return t.GroupBy().Derive(name, expression, more...)
}

// DeriveFunc puts a column of numbers that f computes from each row.
func (t *Table) DeriveFunc(name string, f func(Row) float64) *Table {
	numbers := make([]float64, t.rows)
	for row := range numbers {
		numbers[row] = f(Row{t, row})
	}
	return t.Put(&Column{name: name, numbers: numbers})
}

type definition struct{ name, expression string }

func definitions(name, expression string, more []string) []definition {
	if len(more)%2 != 0 {
		fail("names and expressions come in pairs, and %q has no partner", more[len(more)-1])
	}
	all := []definition{{name, expression}}
	for i := 0; i < len(more); i += 2 {
		all = append(all, definition{more[i], more[i+1]})
	}
	return all
}
