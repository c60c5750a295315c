package table

import (
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/summary"
)

// The summaries here need all of a group's rows at once, where those that fold need one at a time.

// eachGroup calls f, side by side, with each group's rows in which none of the columns is missing,
// if it has any. f may reorder them.
func (e evaluator) eachGroup(columns []*Column, f func(group int, rows []int32)) {
	e.spansOfGroups(func(members members, from, to int) {
		var rows []int32
		for group := from; group < to; group++ {
			rows = append(rows[:0], members.of(group)...)
			for _, c := range columns {
				kept := rows[:0]
				for _, row := range rows {
					if !c.IsMissing(int(row)) {
						kept = append(kept, row)
					}
				}
				rows = kept
			}
			if len(rows) > 0 {
				f(group, rows)
			}
		}
	})
}

func (e evaluator) spansOfGroups(f func(members members, from, to int)) {
	members := e.members()
	parallel.Spans(e.Len(), e.Len()*grain/(e.table.rows+1), func(from, to int) { f(members, from, to) })
}

func pick(choose func(rows []int32) int32) function {
	return function{1, 1, func(e evaluator, args []operand) operand {
		x, chosen := e.spread(args[0], perRow), slices.Repeat([]int32{absent}, e.Len())
		e.eachGroup([]*Column{x}, func(group int, rows []int32) { chosen[group] = choose(rows) })
		return operand{x.take(chosen), perGroup}
	}}
}

// reduce gives f the complete values of each group, which it may reorder. A group without any
// has a missing summary.
func (e evaluator) reduce(args []operand, f func(values [][]float64) float64) operand {
	results := blank("", Number, e.Len())
	numbers := mapSlice(args, func(x operand) []float64 { return e.spread(x, perRow).floats() })
	e.spansOfGroups(func(members members, from, to int) {
		values := make([][]float64, len(args))
		for group := from; group < to; group++ {
			rows := members.of(group)
			for i, all := range numbers {
				values[i] = slices.Grow(values[i][:0], len(rows))[:len(rows)]
				for j, row := range rows {
					values[i][j] = all[row]
				}
			}
			if dropIncomplete(values); len(values[0]) > 0 {
				results.numbers[group] = f(values)
			}
		}
	})
	return operand{results, perGroup}
}

// dropIncomplete removes the places at which either of one or two lists has NaN.
func dropIncomplete(values [][]float64) {
	x, y, kept := values[0], values[len(values)-1], 0
	for i := range x {
		if !math.IsNaN(x[i]) && !math.IsNaN(y[i]) {
			x[kept], y[kept] = x[i], y[i]
			kept++
		}
	}
	values[0], values[len(values)-1] = x[:kept], y[:kept]
}

func summaryOfTwo(f func(x, y []float64) float64) function {
	return function{2, 2, func(e evaluator, args []operand) operand {
		return e.reduce(args, func(values [][]float64) float64 { return f(values[0], values[1]) })
	}}
}

func quantile(e evaluator, args []operand) operand {
	p := args[1]
	if p.scope != perTable || p.kind != Number || p.IsMissing(0) || p.Float(0) < 0 || p.Float(0) > 1 {
		fail("a quantile is a number from 0 to 1, not %s", p.name)
	}
	return e.quantile(args[0], p.Float(0))
}

func (e evaluator) quantile(x operand, p float64) operand {
	return e.reduce([]operand{x}, func(values [][]float64) float64 {
		return summary.SelectQuantile(values[0], p)
	})
}
