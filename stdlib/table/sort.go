package table

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// Sort orders rows by the named columns, rising, or falling where a name has "-" before it. Text is
// compared byte by byte unless [Table.Order] has ordered it. Missing values come last, and ties keep
// their order.
func (t *Table) Sort(names ...string) *Table {
	rows := firstRows(t.rows)
	for _, name := range slices.Backward(names) {
		rest, falling := strings.CutPrefix(name, "-")
		if !falling || t.Has(name) {
			rest, falling = name, false
		}
		rows = sortRows(rows, t.column(rest).sortable(), falling)
	}
	return t.take(rows)
}

// Order sets the order of a column's levels, which [Table.Sort], [Table.Wider], the comparison <,
// figures and statistics then follow. It moves no row, and makes the column text.
//
//	t.Order("gloss", "low", "medium", "high")
//
// Levels that are not listed come last in natural order, in which s2 is before s10. A level that no
// row has is taken for a mistake.
func (t *Table) Order(name string, levels ...string) *Table {
	c := t.column(name)
	present, index := c.Levels()
	places := map[string]int32{}
	for _, level := range present {
		places[level] = absent
	}
	for _, level := range levels {
		if _, ok := places[level]; !ok {
			fail("no row has %q in column %q%s", level, name, spell.Suggest(level, present))
		}
	}
	rest := slices.Clone(present)
	if c.kind == Text {
		slices.SortFunc(rest, compareNaturally)
	}
	scale := Texts(name, slices.Concat(levels, rest)...)
	for place, level := range scale.words {
		places[level] = int32(place)
	}
	codes := mapSlice(present, func(level string) int32 { return places[level] })
	scale.codes, scale.ordered = gather(codes, mapSlice(index, func(i int) int32 { return int32(i) }), absent), true
	return t.Put(scale)
}

// compareNaturally compares runs of digits by their value, and all else byte by byte.
func compareNaturally(a, b string) int {
	number := func(text string) (digits, rest string) {
		rest = strings.TrimLeft(text, "0123456789")
		return strings.TrimLeft(text[:len(text)-len(rest)], "0"), rest
	}
	x, y := a, b
	for x != "" && y != "" {
		order := cmp.Compare(x[0], y[0])
		if x[0]-'0' <= 9 && y[0]-'0' <= 9 {
			var m, n string
			m, x = number(x)
			n, y = number(y)
			order = cmp.Or(cmp.Compare(len(m), len(n)), strings.Compare(m, n))
		} else {
			x, y = x[1:], y[1:]
		}
		if order != 0 {
			return order
		}
	}
	return cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(a, b))
}

// sortable returns numbers that are in the same order as the values.
func (c *Column) sortable() []float64 {
	if c.kind != Text {
		return c.numbers
	}
	c = c.compact()
	order := firstRows(len(c.words))
	if !c.ordered {
		slices.SortFunc(order, func(a, b int32) int { return strings.Compare(c.words[a], c.words[b]) })
	}
	places := make([]float64, len(order))
	for place, code := range order {
		places[code] = float64(place)
	}
	return gather(places, c.codes, math.NaN())
}

// placesAmong returns where each value stands among the levels of an ordered column.
func (c *Column) placesAmong(scale *Column) []float64 {
	levels := *scale
	levels.codes = firstRows(len(scale.words))
	both := concat("", &levels, c)
	places := both.sortable()[len(scale.words):]
	if row := slices.IndexFunc(places, func(place float64) bool { return place >= float64(len(scale.words)) }); row >= 0 {
		fail("%q is not a level of %s%s", c.Text(row), scale.name, spell.Suggest(c.Text(row), scale.words))
	}
	return places
}

func (c *Column) sortedRows() []int32 { return sortRows(firstRows(c.Len()), c.sortable(), false) }

// sortRows puts rows in the order of their values, with NaN last and ties as they were. It may
// overwrite rows. Many are sorted by radix, a byte of their values at a time.
func sortRows(rows []int32, values []float64, falling bool) []int32 {
	keyOf := func(row int32) uint64 {
		v := values[row]
		if falling {
			v = -v
		}
		switch {
		case math.IsNaN(v):
			return math.MaxUint64
		case v < 0:
			return ^math.Float64bits(v)
		}
		return math.Float64bits(v) | 1<<63
	}
	if len(rows) < 256 {
		slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(keyOf(a), keyOf(b)) })
		return rows
	}
	keys := mapSlice(rows, keyOf)
	var varying uint64
	for _, key := range keys {
		varying |= key ^ keys[0]
	}
	spareKeys, spareRows := allocate[uint64](len(rows)), allocate[int32](len(rows))
	for shift := 0; shift < 64; shift += 8 {
		if byte(varying>>shift) == 0 {
			continue
		}
		var starts [257]int32
		for _, key := range keys {
			starts[int(byte(key>>shift))+1]++
		}
		for i := range 256 {
			starts[i+1] += starts[i]
		}
		for i, key := range keys {
			at := &starts[byte(key>>shift)]
			spareKeys[*at], spareRows[*at] = key, rows[i]
			*at++
		}
		keys, spareKeys, rows, spareRows = spareKeys, keys, spareRows, rows
	}
	return rows
}
