package stats

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// maxCells bounds subjects × conditions, which is vast when a column of measurements is taken for
// a column of conditions.
const maxCells = 20_000_000

// A measured column has numbers, of which some may be missing, in a range where sums of their
// fourth powers are safe.
type measured struct {
	values  []float64 // the table's own
	largest float64   // in size
}

func measure(data *table.Table, name string) (measured, error) {
	m := measured{values: data.Col(name).SharedFloats()}
	for _, v := range m.values {
		if size := math.Abs(v); size > m.largest {
			m.largest = size
		}
	}
	return m, checkRange(name, m.largest)
}

func checkRange(column string, largest float64) error {
	const extreme = 1e70
	switch {
	case math.IsInf(largest, 0):
		return fmt.Errorf("column %q has an infinite value", column)
	case largest > extreme || largest > 0 && largest < 1/extreme:
		return fmt.Errorf("the values of %q, up to %.3g, are too large or too small to compute with; rescale them", column, largest)
	}
	return nil
}

// measurements returns a copy of a [measured] column's numbers.
func measurements(data *table.Table, name string) ([]float64, error) {
	m, err := measure(data, name)
	return slices.Clone(m.values), err
}

// roundoff bounds the error that storing or averaging leaves in a number, relative to its size.
const roundoff = 1e-15

func isFinite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// minus returns the values less an origin. That is exact for values near it, so a large offset
// costs later sums no digits.
func minus(values []float64, origin float64) []float64 {
	shifted := slices.Clone(values)
	floats.AddConst(-origin, shifted)
	return shifted
}

func centered(values []float64) []float64 {
	shifted := minus(values, values[0])
	floats.AddConst(-summary.Mean(shifted), shifted)
	return shifted
}

func sumOfSquares(values []float64) float64 { return floats.Dot(values, values) }

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }

// complete leaves out each position at which any of the equally long lists is missing.
func complete(lists ...[]float64) (kept [][]float64, dropped int) {
	kept = make([][]float64, len(lists))
	for i := range lists[0] {
		if slices.ContainsFunc(lists, func(list []float64) bool { return math.IsNaN(list[i]) }) {
			dropped++
			continue
		}
		for j, list := range lists {
			kept[j] = append(kept[j], list[i])
		}
	}
	return kept, dropped
}

// points are the complete pairs of two columns.
type points struct {
	x, y    []float64
	dropped int
}

// pointsOf needs at least that many pairs, in which both columns vary.
func pointsOf(data *table.Table, x, y string, least int) (points, error) {
	xs, err := measurements(data, x)
	if err != nil {
		return points{}, err
	}
	ys, err := measurements(data, y)
	if err != nil {
		return points{}, err
	}
	kept, dropped := complete(xs, ys)
	if len(kept[0]) < least {
		return points{}, fmt.Errorf("at least %d rows must have both %q and %q, and %d do", least, x, y, len(kept[0]))
	}
	for i, name := range []string{x, y} {
		if summary.Constant(kept[i]) {
			return points{}, fmt.Errorf("%q does not vary", name)
		}
	}
	return points{kept[0], kept[1], dropped}, nil
}

func unlabeled(column string) error {
	return fmt.Errorf("a row has no %q; leave such rows out with DropMissing(%[1]q)", column)
}
