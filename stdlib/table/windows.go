package table

import (
	"go/token"
	"iter"
	"math"
	"slices"
)

// The functions here give each row a value that depends on the other rows of its group.

func rowInGroup(e evaluator, _ []operand) operand {
	numbers := allocate[float64](e.table.rows)
	e.eachGroup(nil, func(_ int, rows []int32) {
		for i, row := range rows {
			numbers[row] = float64(i)
		}
	})
	return operand{&Column{numbers: numbers}, perRow}
}

// borrow gives each row the value in the row that f sets as its source, if any.
func (e evaluator) borrow(x *Column, f func(rows, sources []int32)) operand {
	sources := slices.Repeat([]int32{absent}, e.table.rows)
	e.eachGroup(nil, func(_ int, rows []int32) { f(rows, sources) })
	return operand{x.take(sources), perRow}
}

func shift(direction int) function {
	return function{1, 2, func(e evaluator, args []operand) operand {
		back := direction
		if len(args) == 2 {
			back *= args[1].integer(0)
		}
		return e.borrow(e.spread(args[0], perRow), func(rows, sources []int32) {
			for i := max(0, back); i < len(rows)+min(0, back); i++ {
				sources[rows[i]] = rows[i-back]
			}
		})
	}}
}

func fillFrom(inOrder func([]int32) iter.Seq2[int, int32]) function {
	return function{1, 1, func(e evaluator, args []operand) operand {
		x := e.spread(args[0], perRow)
		return e.borrow(x, func(rows, sources []int32) {
			latest := int32(absent)
			for _, row := range inOrder(rows) {
				if !x.IsMissing(int(row)) {
					latest = row
				}
				sources[row] = latest
			}
		})
	}}
}

// overValues lets f set a result for each of a group's rows in which x is not missing.
func (e evaluator) overValues(x *Column, f func(rows []int32, results []float64)) operand {
	results := blank("", Number, e.table.rows)
	e.eachGroup([]*Column{x}, func(_ int, rows []int32) { f(rows, results.numbers) })
	return operand{results, perRow}
}

// running starts with a group's first value, and steps through the others.
func running(step func(sofar, value float64, count int) float64) function {
	return function{1, 1, func(e evaluator, args []operand) operand {
		x := e.spread(args[0], perRow)
		values := x.floats()
		return e.overValues(x, func(rows []int32, results []float64) {
			for i, row := range rows {
				if results[row] = values[row]; i > 0 {
					results[row] = step(results[rows[i-1]], values[row], i+1)
				}
			}
		})
	}}
}

// byPlace gives equal values the same result, from the number of values below them, of those equal,
// and of all in the group.
func (e evaluator) byPlace(arg operand, result func(below, equal, all int) float64) operand {
	x := e.spread(arg, perRow)
	values := x.sortable()
	return e.overValues(x, func(rows []int32, results []float64) {
		rows = sortRows(rows, values, false)
		for from, to := 0, 0; from < len(rows); from = to {
			for to < len(rows) && values[rows[to]] == values[rows[from]] {
				to++
			}
			for _, row := range rows[from:to] {
				results[row] = result(from, to-from, len(rows))
			}
		}
	})
}

// rank counts from 1, and gives ties the mean of their ranks.
func rank(e evaluator, args []operand) operand {
	return e.byPlace(args[0], func(below, equal, _ int) float64 { return float64(below) + float64(equal+1)/2 })
}

// ntile numbers n bins of about equal counts from 1. Ties go to the lowest bin that any of them reaches.
func ntile(e evaluator, args []operand) operand {
	bins := args[1].integer(1)
	return e.byPlace(args[0], func(below, _, all int) float64 { return float64(below*bins/all + 1) })
}

// zScore is missing in a group without spread, where rounding error would pass for a score.
func zScore(e evaluator, args []operand) operand {
	sd := ofSpread(func(squares, n float64) float64 {
		if squares == 0 {
			return math.NaN()
		}
		return standardDeviation(squares, n)
	})
	return e.elementwise([]operand{args[0], ofTotal(total.mean).apply(e, args), sd.apply(e, args)}, func(c ...*Column) *Column {
		return binary(token.QUO, binary(token.SUB, c[0], c[1]), c[2])
	})
}
