package table

import (
	"go/token"
	"math"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// choose takes each row's value from the column that which names, or none if that is absent.
func choose(columns []*Column, which func(row int) int) *Column {
	rows := firstRows(columns[0].Len())
	all := concat("", columns...)
	for row := range rows {
		if i := which(row); i == absent {
			rows[row] = absent
		} else {
			rows[row] += int32(i * len(rows))
		}
	}
	return all.take(rows)
}

func ifElse(c ...*Column) *Column {
	if len(c)%2 == 0 {
		fail("ifelse takes pairs of a condition and a value, and then the value for all other rows, which may be NA")
	}
	var conditions [][]float64
	var values []*Column
	for ; len(c) > 1; c = c[2:] {
		conditions, values = append(conditions, c[0].truths()), append(values, c[1])
	}
	return choose(append(values, c[0]), func(row int) int {
		for i, condition := range conditions {
			if math.IsNaN(condition[row]) {
				return absent
			} else if condition[row] == 1 {
				return i
			}
		}
		return len(conditions)
	})
}

func coalesce(c ...*Column) *Column {
	return choose(c, func(row int) int { return slices.IndexFunc(c, func(c *Column) bool { return !c.IsMissing(row) }) })
}

// recode replaces the listed values. Others stay, unless a last argument says what they become.
func recode(e evaluator, args []operand) operand {
	x, otherwise := args[0], args[0]
	if args = args[1:]; len(args)%2 == 1 {
		otherwise, args = args[len(args)-1], args[:len(args)-1]
	}
	var from, to []*Column
	for i, arg := range args {
		if arg.scope != perTable {
			fail("recode takes constants as old and new values, not %s; ifelse takes columns", arg.name)
		}
		if i%2 == 0 {
			from = append(from, arg.Column)
		} else {
			to = append(to, arg.Column)
		}
	}
	old, replacements := concat(from[0].name, from...), concat(to[0].name, to...)
	if New(old).Distinct().DropMissing().rows < old.Len() {
		fail("the old values in %q must be distinct and not missing; coalesce replaces missing values", e.source)
	}
	return e.elementwise([]operand{x, otherwise}, func(c ...*Column) *Column {
		_, places := match(New(c[0]), New(old.Named(c[0].name)), []string{c[0].name}).pairs(true)
		others := firstRows(len(places))
		for row, place := range places {
			if place != absent || c[0].IsMissing(row) {
				others[row] = absent
			}
		}
		kept := c[1].take(others)
		if row := slices.IndexFunc(others, func(row int32) bool { return row != absent && !kept.IsMissing(int(row)) }); row >= 0 &&
			kept.kind != replacements.kind && !replacements.allMissing() {
			fail("%q leaves %q among %v values; list it, or end with a value for all others, such as NA", e.source, spell.Clip(kept.Text(row)), replacements.kind)
		}
		return coalesce(replacements.take(places), kept)
	})
}

// bin names the interval that holds each number. Each includes its lower edge, and the last both.
func bin(_ evaluator, args []operand) operand {
	var edges []float64
	var labels []string
	for i, edge := range args[1:] {
		if edge.scope != perTable || edge.kind != Number || edge.IsMissing(0) || i > 0 && edge.Float(0) <= edges[i-1] {
			fail("the edges of bins are rising numbers, and %s is not the next", edge.name)
		}
		if edges = append(edges, edge.Float(0)); i > 0 {
			labels = append(labels, "["+args[i].Text(0)+", "+edge.Text(0)+")")
		}
	}
	last := len(labels) - 1
	labels[last] = strings.TrimSuffix(labels[last], ")") + "]"
	codes := mapSlice(args[0].floats(), func(v float64) int32 {
		above, onEdge := slices.BinarySearch(edges, v)
		switch {
		case onEdge:
			return int32(min(above, last))
		case above == len(edges):
			return absent
		}
		return int32(above - 1)
	})
	return operand{&Column{kind: Text, codes: codes, words: labels, ordered: true}, args[0].scope}
}

func isIn(c ...*Column) *Column {
	found := binary(token.EQL, c[0], c[1])
	for _, candidate := range c[2:] {
		found = binary(token.LOR, found, binary(token.EQL, c[0], candidate))
	}
	return found
}

func isMissing(c ...*Column) *Column {
	return &Column{kind: Bool, numbers: mapSlice(firstRows(c[0].Len()), func(row int32) float64 { return truth(c[0].IsMissing(int(row))) })}
}
