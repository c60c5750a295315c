package table

import (
	"math"
	"slices"
	"sync"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/summary"
)

// fold sweeps the rows once and keeps a tally for each group. While groups are few, spans of rows
// get tallies of their own, which are merged in order. The spans do not depend on the number of cores.
func fold[T any](e evaluator, add func(tallies []T, ids []int32, from int), merge func(a, b T) T) []T {
	ids, groups := e.partition().ids, e.Len()
	length := max(grain, 16*groups)
	parts := make([][]T, max(1, (len(ids)+length-1)/length))
	parallel.Spans(len(ids), length, func(from, to int) {
		// The extra room keeps two cores' tallies off one cache line.
		parts[from/length] = allocate[T](groups + 16)[:groups]
		add(parts[from/length], ids[from:to], from)
	})
	for _, part := range parts[1:] {
		for group, tally := range part {
			parts[0][group] = merge(parts[0][group], tally)
		}
	}
	return parts[0]
}

// A total is the sum and count of a group's values that are not missing.
type total struct{ sum, count float64 }

func (t total) plus(u total) total { return total{t.sum + u.sum, t.count + u.count} }

func (t total) mean() float64 { return t.sum / t.count }

func (e evaluator) totals(values []float64) []total {
	if e.known == nil || len(values) == 0 {
		return e.addUp(values)
	}
	once, _ := e.known.LoadOrStore(&values[0], sync.OnceValue(func() []total { return e.addUp(values) }))
	return once.(func() []total)()
}

func (e evaluator) addUp(values []float64) []total {
	return fold(e, func(totals []total, ids []int32, from int) {
		for i, v := range values[from:][:len(ids)] {
			if !math.IsNaN(v) {
				t := &totals[ids[i]]
				t.sum += v
				t.count++
			}
		}
	}, total.plus)
}

func ofTotal(f func(total) float64) function {
	return function{1, 1, func(e evaluator, args []operand) operand {
		return operand{&Column{numbers: mapSlice(e.totals(e.spread(args[0], perRow).floats()), func(t total) float64 {
			if t.count == 0 {
				return math.NaN()
			}
			return f(t)
		})}, perGroup}
	}}
}

func ofTruths(holds func(total) bool) function {
	return function{1, 1, func(e evaluator, args []operand) operand {
		args[0].truths()
		result := ofTotal(func(t total) float64 { return truth(holds(t)) }).apply(e, args)
		result.kind = Bool
		return result
	}}
}

func standardDeviation(squares, n float64) float64 { return math.Sqrt(squares / (n - 1)) }

// ofSpread gives f each group's count and sum of squared deviations, by the corrected two-pass
// algorithm (Chan, Golub and LeVeque, 1983). A spread that is only rounding error is zero.
func ofSpread(f func(squares, n float64) float64) function {
	type deviations struct{ mean, sum, squares float64 }
	return function{1, 1, func(e evaluator, args []operand) operand {
		values := e.spread(args[0], perRow).floats()
		totals := e.totals(values)
		spreads := fold(e, func(spreads []deviations, ids []int32, from int) {
			for group, t := range totals {
				spreads[group].mean = t.mean()
			}
			for i, v := range values[from:][:len(ids)] {
				if !math.IsNaN(v) {
					d := &spreads[ids[i]]
					v -= d.mean
					d.sum += v
					d.squares += v * v
				}
			}
		}, func(a, b deviations) deviations { return deviations{a.mean, a.sum + b.sum, a.squares + b.squares} })
		results := allocate[float64](len(spreads))
		for group, d := range spreads {
			n := totals[group].count
			squares := max(0, d.squares-d.sum*d.sum/n)
			if summary.Negligible(2*math.Sqrt(squares/n), d.mean) {
				squares = 0
			}
			results[group] = f(squares, n)
		}
		return operand{&Column{numbers: results}, perGroup}
	}}
}

// extreme finds the highest value, or the lowest if the direction is -1. Text is compared as in a sort.
func extreme(direction float64) function {
	type best struct {
		value float64
		next  int32 // its row plus one
	}
	return function{1, 1, func(e evaluator, args []operand) operand {
		x := e.spread(args[0], perRow)
		values := x.sortable()
		bests := fold(e, func(bests []best, ids []int32, from int) {
			for i, v := range values[from:][:len(ids)] {
				if b := &bests[ids[i]]; v*direction > b.value || b.next == 0 && !math.IsNaN(v) {
					*b = best{v * direction, int32(from + i + 1)}
				}
			}
		}, func(a, b best) best {
			if a.next == 0 || b.next != 0 && b.value > a.value {
				return b
			}
			return a
		})
		result := x.take(mapSlice(bests, func(b best) int32 { return b.next - 1 }))
		if result.kind == Bool {
			result.kind = Number
		}
		return operand{result, perGroup}
	}}
}

func count(e evaluator, args []operand) operand {
	var x *Column
	if len(args) == 1 {
		if x = e.spread(args[0], perRow); x.kind != Text {
			return operand{&Column{numbers: mapSlice(e.totals(x.numbers), func(t total) float64 { return t.count })}, perGroup}
		}
	}
	counts := fold(e, func(counts []int32, ids []int32, from int) {
		for i, id := range ids {
			if x == nil || !x.IsMissing(from+i) {
				counts[id]++
			}
		}
	}, func(a, b int32) int32 { return a + b })
	return operand{&Column{numbers: mapSlice(counts, func(n int32) float64 { return float64(n) })}, perGroup}
}

func distinct(e evaluator, args []operand) operand {
	x := e.spread(args[0], perRow)
	counts, ids := make([]float64, e.Len()), e.partition().ids
	for _, row := range partitionBy(x.Len(), append(slices.Clone(e.keys), x)).firsts {
		if !x.IsMissing(int(row)) {
			counts[ids[row]]++
		}
	}
	return operand{&Column{numbers: counts}, perGroup}
}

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
