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
func fold[T any](groups int, ids []int32, add func(tallies []T, ids []int32, from int), merge func(a, b T) T) []T {
	length := max(grain, 32*groups)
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

// A total sums up a group's values that are not missing.
type total struct{ count, sum, squares float64 }

func (t *total) add(v float64) {
	t.count++
	t.sum += v
	t.squares += v * v
}

func (t total) plus(u total) total {
	return total{t.count + u.count, t.sum + u.sum, t.squares + u.squares}
}

func (t total) mean() float64 { return t.sum / t.count }

// deviations returns the sum of squared deviations from the mean, which is accurate if that is near zero.
func (t total) deviations() float64 { return t.squares - t.sum*t.mean() }

func (e evaluator) totals(values []float64) []total {
	addUp := func() []total {
		return fold(e.Len(), e.partition().ids, func(totals []total, ids []int32, from int) {
			for i, v := range values[from:][:len(ids)] {
				if !math.IsNaN(v) {
					totals[ids[i]].add(v)
				}
			}
		}, total.plus)
	}
	if e.shared == nil || len(values) == 0 {
		return addUp()
	}
	return e.shared(&values[0], addUp)
}

// A totalsMemo adds up each column once for all the summaries that need it. It is a function because
// a sync.Map among a table's types would be compiled anew with every cell that has a table.
type totalsMemo func(column *float64, addUp func() []total) []total

func newTotalsMemo() totalsMemo {
	var known sync.Map
	return func(column *float64, addUp func() []total) []total {
		once, _ := known.LoadOrStore(column, sync.OnceValue(addUp))
		return once.(func() []total)()
	}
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

// ofSpread gives f each group's sum of squared deviations and its count. Where the sums of one sweep
// would lose more than eight bits, a second adds up the values less their mean (the corrected
// two-pass algorithm of Chan, Golub and LeVeque, 1983). A spread that is only rounding error is zero.
func ofSpread(f func(squares, n float64) float64) function {
	return function{1, 1, func(e evaluator, args []operand) operand {
		values := e.spread(args[0], perRow).floats()
		totals := e.totals(values)
		results := allocate[float64](len(totals))
		var doubtful []int
		var means []float64
		places := allocate[int32](len(totals)) // among the doubtful, plus one
		for group, t := range totals {
			if squares := t.deviations(); t.count < 2 || 256*squares > t.squares {
				results[group] = f(squares*truth(t.count > 1), t.count)
			} else {
				doubtful, means = append(doubtful, group), append(means, t.mean())
				places[group] = int32(len(doubtful))
			}
		}
		if doubtful == nil {
			return operand{&Column{numbers: results}, perGroup}
		}
		centered := fold(len(doubtful), e.partition().ids, func(centered []total, ids []int32, from int) {
			for i, id := range ids {
				if place := places[id] - 1; place != absent && !math.IsNaN(values[from+i]) {
					centered[place].add(values[from+i] - means[place])
				}
			}
		}, total.plus)
		for i, t := range centered {
			squares := max(0, t.deviations())
			if summary.Negligible(2*math.Sqrt(squares/t.count), means[i]) {
				squares = 0
			}
			results[doubtful[i]] = f(squares, t.count)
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
		bests := fold(e.Len(), e.partition().ids, func(bests []best, ids []int32, from int) {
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
	counts := fold(e.Len(), e.partition().ids, func(counts []int32, ids []int32, from int) {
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
