package decode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/decode/internal/layout"
	"github.com/sheen-lab/sheen/stdlib/internal/dense"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// An RDM is a representational dissimilarity matrix: a value for each pair of items. It is a gonum matrix too.
type RDM struct {
	// Items has a row for each item, or is nil. If the values of its first column are distinct, they name the items.
	Items   *table.Table
	Measure string

	values    layout.Triangle
	blocks    []string // each item's level of what they were sorted by, or nil
	simulated bool
}

// Dissimilarity compares every two rows of the features, or with [By] the means of every two conditions. It takes
// [Measure], [Standardize], [Labels] and [Columns]. A condition keeps those labels that do not vary within any.
func Dissimilarity(ctx context.Context, features any, options ...Option) (*RDM, error) {
	return run(ctx, analysis{"Dissimilarity", spaceOptions("By")}, options, func(s *settings) (*RDM, error) {
		f, err := featuresOf(features, s, nil)
		if err == nil {
			f, err = standardized(ctx, f, s)
		}
		if err == nil && s.has("By") {
			f, err = conditionMeans(ctx, f, s.by)
		}
		if err != nil {
			return nil, err
		}
		sp, err := measured(ctx, f, s.measure, MaxItems)
		if err != nil {
			return nil, err
		}
		values, err := sp.triangle(ctx)
		return &RDM{Items: f.about, Measure: s.measure, values: values, simulated: f.simulated}, err
	})
}

// conditionMeans leaves out the rows that have no condition.
func conditionMeans(ctx context.Context, f *features, key any) (*features, error) {
	condition, err := columnOf(key, f.rows, f.about)
	if err != nil {
		return nil, err
	}
	levels, levelOf := condition.Levels()
	if err := checkItems(len(levels), MaxItems); err != nil {
		return nil, fmt.Errorf("by %q: %w", condition.Name(), err)
	}
	means, members, read := dense.New[float64](len(levels), f.columns), make([][]int, len(levels)), f.newReader()
	for i, level := range levelOf {
		if level >= 0 {
			row, err := read(i)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			dense.AddScaled(means.Row(level), 1, row)
			members[level] = append(members[level], i)
		}
	}
	firsts := make([]int, len(levels))
	for level, rows := range members {
		if floats.Scale(1/float64(len(rows)), means.Row(level)); !finite(floats.Sum(means.Row(level))) {
			return nil, f.blame(rows)
		}
		firsts[level] = rows[0]
	}
	kept := []*table.Column{condition}
	if about := cmp.Or(f.about, condition.Source()); about != nil {
		for _, c := range about.Columns() {
			varies := func(rows []int) bool {
				return slices.ContainsFunc(rows, func(i int) bool { return c.Text(i) != c.Text(rows[0]) })
			}
			if c.Name() != condition.Name() && !slices.ContainsFunc(members, varies) {
				kept = append(kept, c)
			}
		}
	}
	conditions := stridedFeatures(means.Values, means.Rows, means.Columns, means.Stride)
	conditions.about, conditions.simulated = table.New(kept...).Take(firsts...), f.simulated
	return conditions, nil
}

// RDMOf takes dissimilarities that you have, such as observers' judgements, in any form that features may have. They
// must be square, symmetric and not negative, with zeros on the diagonal. It takes [Labels] and [Columns].
func RDMOf(dissimilarities any, options ...Option) (*RDM, error) {
	ctx := context.Background()
	return run(ctx, analysis{"RDMOf", []string{"Labels", "Columns"}}, options, func(s *settings) (*RDM, error) {
		f, err := featuresOf(dissimilarities, s, nil)
		if err != nil {
			return nil, err
		}
		if f.rows != f.columns {
			return nil, fmt.Errorf("dissimilarities form a square, and these are %d × %d", f.rows, f.columns)
		}
		if err := checkItems(f.rows, MaxItems); err != nil {
			return nil, err
		}
		values, read := layout.NewTriangle(f.rows), f.newReader()
		for i := range f.rows {
			row, err := read(i)
			if err != nil {
				return nil, err
			}
			if !finite(floats.Dot(row, row)) {
				return nil, f.blame([]int{i})
			}
			rounding := 1e-6 * floats.Max(row)
			for j, d := range row {
				switch {
				case d < -rounding, j == i && d > rounding:
					return nil, fmt.Errorf("row %d, column %d has %v; a dissimilarity is 0 on the diagonal, and never negative", i, j, d)
				case j > i:
					values[j][i] = max(d, 0)
				case j < i && math.Abs(d-values[i][j]) > rounding:
					return nil, fmt.Errorf("row %d, column %d has %v, but row %[2]d, column %[1]d has %[4]v; average the matrix with its transpose", i, j, d, values[i][j])
				}
			}
		}
		return &RDM{Items: f.about, Measure: "given", values: values, simulated: f.simulated}, nil
	})
}

// ModelRDM returns the dissimilarities that a factor predicts: for numbers the size of their difference, and
// otherwise 0 for the same level and 1 for another. Its items are the rows of the factor's table.
func ModelRDM(factor *table.Column) (*RDM, error) {
	return run(context.Background(), analysis{name: "ModelRDM"}, nil, func(*settings) (*RDM, error) {
		if factor == nil {
			return nil, errors.New("the factor is nil")
		}
		if err := checkItems(factor.Len(), MaxItems); err != nil {
			return nil, err
		}
		_, levelOf := factor.Levels()
		r := &RDM{Items: factor.Source(), Measure: "difference in " + factor.Name(), values: layout.NewTriangle(factor.Len()), simulated: simulated(factor)}
		var numbers []float64
		if factor.Kind() == table.Number {
			numbers = factor.Floats()
		}
		for i, row := range r.values {
			if levelOf[i] < 0 || numbers != nil && !finite(numbers[i]*numbers[i]) {
				return nil, fmt.Errorf("%q is missing or infinite in row %d", factor.Name(), i)
			}
			for j := range row {
				if numbers != nil {
					row[j] = math.Abs(numbers[i] - numbers[j])
				} else if levelOf[i] != levelOf[j] {
					row[j] = 1
				}
			}
		}
		return r, nil
	})
}

// Model is [ModelRDM] for one of the columns of Items.
func (r *RDM) Model(factor string) (*RDM, error) {
	column, err := columnOf(factor, len(r.values), r.Items)
	if err != nil {
		return nil, fmt.Errorf("decode.RDM.Model: %w", err)
	}
	return ModelRDM(column)
}

// Contrast returns one row: the mean dissimilarity of the pairs that have the "same" level of a factor, that of
// the "different" ones, and the "difference" of the second from the first. An item is not paired with itself, and one
// without a level is left out. The factor is a column, or the name of one in Items.
func (r *RDM) Contrast(factor any) (*table.Table, error) {
	return run(context.Background(), analysis{name: "RDM.Contrast"}, nil, func(*settings) (*table.Table, error) {
		column, err := columnOf(factor, len(r.values), r.Items)
		if err != nil {
			return nil, err
		}
		_, levelOf := column.Levels()
		var same, different, samePairs, differentPairs float64
		for i, row := range r.values {
			for j, d := range row {
				switch {
				case levelOf[i] < 0 || levelOf[j] < 0:
				case levelOf[i] == levelOf[j]:
					same, samePairs = same+d, samePairs+1
				default:
					different, differentPairs = different+d, differentPairs+1
				}
			}
		}
		if samePairs == 0 || differentPairs == 0 {
			return nil, fmt.Errorf("%v pairs share a level of %q and %v do not, and both kinds are needed", samePairs, column.Name(), differentPairs)
		}
		same, different = same/samePairs, different/differentPairs
		return markedIf(simulated(r, column), table.New(table.Texts("factor", column.Name()), table.Numbers("same", same), table.Numbers("different", different),
			table.Numbers("difference", different-same))), nil
	})
}

// Blocks returns the mean "dissimilarity" of the "pairs" between each level "a" of a factor and each level "b",
// for a heat map. Items are paired as in [RDM.Contrast].
func (r *RDM) Blocks(factor any) (*table.Table, error) {
	return run(context.Background(), analysis{name: "RDM.Blocks"}, nil, func(*settings) (*table.Table, error) {
		column, err := columnOf(factor, len(r.values), r.Items)
		if err != nil {
			return nil, err
		}
		levels, levelOf := column.Levels()
		k := len(levels)
		if k > MaxClasses {
			return nil, fmt.Errorf("%q has %d levels, and the limit is %d", column.Name(), k, MaxClasses)
		}
		sums, pairs := make([]float64, k*k), make([]float64, k*k)
		for i, row := range r.values {
			for j, d := range row {
				if a, b := min(levelOf[i], levelOf[j]), max(levelOf[i], levelOf[j]); a >= 0 {
					sums[a*k+b] += d
					pairs[a*k+b]++
				}
			}
		}
		for block := range sums {
			if a, b := block/k, block%k; a > b {
				sums[block], pairs[block] = sums[b*k+a], pairs[b*k+a]
			}
		}
		floats.Div(sums, pairs)
		blocks := table.New(table.Texts("a", levels...)).Cross(table.New(table.Texts("b", levels...)))
		return markedIf(simulated(r, column), blocks.Put(table.Numbers("dissimilarity", sums...), table.Numbers("pairs", pairs...))), nil
	})
}

// Dims returns the number of items, twice.
func (r *RDM) Dims() (rows, columns int) { return len(r.values), len(r.values) }

// At returns the dissimilarity of two items, counted from 0.
func (r *RDM) At(i, j int) float64 { return r.values.At(i, j) }

// T returns the matrix itself, which is symmetric.
func (r *RDM) T() mat.Matrix { return r }

// key returns the column that names the items, if there is one.
func (r *RDM) key() *table.Column {
	if r.Items == nil || r.Items.Len() != len(r.values) || len(r.Items.Names()) == 0 {
		return nil
	}
	first := r.Items.Columns()[0]
	if levels, _ := first.Levels(); len(levels) < first.Len() {
		return nil
	}
	return first
}

// Labels returns the items' names, or else their numbers from 0.
func (r *RDM) Labels() []string { return cmp.Or(r.key(), table.Range("item", len(r.values))).Texts() }

// Sort returns the matrix with its items in the order that [table.Table.Sort] gives Items, which shows its blocks.
// Like that verb, it panics at a name that is not there.
func (r *RDM) Sort(key string, moreKeys ...string) *RDM {
	items := beside(cmp.Or(r.Items, table.New(table.Range("item", len(r.values)))), table.Range("\x00place", len(r.values))).Sort(append([]string{key}, moreKeys...)...)
	var order []int
	for _, place := range items.Col("\x00place").Floats() {
		order = append(order, int(place))
	}
	blocks := items.Col(strings.TrimPrefix(key, "-")).Texts()
	return &RDM{Items: items.Drop("\x00place"), blocks: blocks, Measure: r.Measure, values: r.values.Take(order), simulated: r.simulated}
}
