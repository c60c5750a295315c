package stats

import (
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// maxCells bounds subjects × conditions, which is vast when a column of measurements is taken for
// a column of conditions.
const maxCells = 50_000_000

// measurements returns a column's numbers, of which some may be missing but none infinite.
func measurements(data *table.Table, name string) ([]float64, error) {
	values := data.Col(name).Floats()
	if slices.ContainsFunc(values, func(v float64) bool { return math.IsInf(v, 0) }) {
		return nil, fmt.Errorf("column %q has an infinite value", name)
	}
	return values, nil
}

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

// labels returns the levels of a column of conditions or subjects, and the level of each row.
func labels(data *table.Table, name string) (levels []string, index []int, err error) {
	levels, index = data.Col(name).Levels()
	if slices.Contains(index, -1) {
		return nil, nil, fmt.Errorf("a row has no %q; leave such rows out with DropMissing(%[1]q)", name)
	}
	return levels, index, nil
}

// conditions holds the measurements made at each level of a factor.
type conditions struct {
	factor *table.Column
	levels []string
	values [][]float64
}

// betweenSubjects splits a column by the levels of another.
func betweenSubjects(data *table.Table, y, factor string) (conditions, error) {
	values, err := measurements(data, y)
	if err != nil {
		return conditions{}, err
	}
	levels, index, err := labels(data, factor)
	if err != nil {
		return conditions{}, err
	}
	c := conditions{data.Col(factor), levels, make([][]float64, len(levels))}
	for row, level := range index {
		c.values[level] = append(c.values[level], values[row])
	}
	return c, nil
}

// withinSubjects gives every level one value for each subject, in the same order, or NaN.
func withinSubjects(data *table.Table, y, factor, subject string) (conditions, error) {
	c, err := betweenSubjects(data, y, factor)
	if err != nil {
		return c, err
	}
	subjects, subjectOf, err := labels(data, subject)
	if err != nil {
		return c, err
	}
	if len(subjects)*len(c.levels) > maxCells {
		return c, fmt.Errorf("%d subjects by %d levels of %q is more than %d cells", len(subjects), len(c.levels), factor, maxCells)
	}
	for level := range c.values {
		c.values[level] = slices.Repeat([]float64{math.NaN()}, len(subjects))
	}
	_, levelOf := c.factor.Levels()
	seen := make([]bool, len(subjects)*len(c.levels))
	measured := data.Col(y)
	for row, level := range levelOf {
		at := level*len(subjects) + subjectOf[row]
		if seen[at] {
			return c, fmt.Errorf("more than one row has %v; first average them with GroupBy(%q, %q).Summarise(...)",
				data.Select(subject, factor).Row(row), subject, factor)
		}
		seen[at] = true
		c.values[level][subjectOf[row]] = measured.Float(row)
	}
	return c, nil
}
