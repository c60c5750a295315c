package decode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/decode/internal/layout"
	"github.com/sheen-lab/sheen/stdlib/internal/dense"
	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A space is items that have dissimilarities: an [RDM], or features and a measure.
type space struct {
	items     int
	about     *table.Table
	simulated bool

	given layout.Triangle // or else:

	features *features // changed so that the measure is a function of their distance
	scaler   *scaler
	measure  string
}

func spaceOptions(more ...string) []string {
	return append(more, "Measure", "Standardize", "Labels", "Columns")
}

// spaceOf accepts an RDM or features, with at least two items and at most limit.
func spaceOf(ctx context.Context, data any, s *settings, limit int) (*space, error) {
	rdm, ok := data.(*RDM)
	if !ok || rdm == nil {
		f, err := featuresOf(data, s, nil)
		if err == nil {
			f, err = standardized(ctx, f, s)
		}
		if err != nil {
			return nil, err
		}
		return measured(ctx, f, s.measure, limit)
	}
	if s.has("Measure") || s.has("Standardize") || s.has("Columns") {
		return nil, errors.New("the options Measure, Standardize and Columns apply to features, not to a dissimilarity matrix")
	}
	sp := &space{items: len(rdm.values), about: cmp.Or(s.labels, rdm.Items), simulated: simulated(rdm, s.labels), given: rdm.values}
	if sp.about != nil && sp.about.Len() != sp.items {
		return nil, fmt.Errorf("the matrix has %d items, but the labels have %d rows", sp.items, sp.about.Len())
	}
	if !slices.ContainsFunc(sp.given, func(row []float64) bool { return len(row) > 0 && floats.Max(row) > 0 }) {
		return nil, errors.New("all the dissimilarities are 0")
	}
	return sp, checkItems(sp.items, limit)
}

func checkItems(items, limit int) error {
	if items < 2 || items > limit {
		return fmt.Errorf("this takes from 2 to %d items, not %d", limit, items)
	}
	return nil
}

func standardized(ctx context.Context, f *features, s *settings) (*features, error) {
	if !s.standardize {
		return f, nil
	}
	scaler, err := fitScaler(ctx, f, lists.UpTo(f.rows), true)
	if err != nil {
		return nil, err
	}
	return f.mapped(func(dst, row []float64) error {
		dense.Standardize(dst, row, scaler.means, scaler.scales)
		return nil
	}), nil
}

func measured(ctx context.Context, f *features, measure string, limit int) (_ *space, err error) {
	if err := checkItems(f.rows, limit); err != nil {
		return nil, err
	}
	sp := &space{items: f.rows, about: f.about, simulated: f.simulated, features: f, measure: measure}
	if sp.angular() {
		sp.features = f.mapped(func(dst, row []float64) error { return toUnitVector(dst, row, measure) })
	}
	sp.scaler, err = fitScaler(ctx, sp.features, lists.UpTo(f.rows), false)
	return sp, err
}

// angular reports whether the measure is 1 − cos, which is half the squared distance between vectors of length 1.
func (sp *space) angular() bool {
	return sp.measure == "correlation" || sp.measure == "spearman" || sp.measure == "cosine"
}

func toUnitVector(dst, row []float64, measure string) error {
	if !finite(floats.Sum(row)) {
		return errors.New("has a missing or infinite feature")
	}
	if copy(dst, row); measure == "spearman" {
		setRanks(dst)
	}
	if measure != "cosine" {
		if len(dst) < 2 || summary.Constant(dst) {
			return errors.New("has the same value for every feature, so it has no correlation with another")
		}
		floats.AddConst(-summary.Mean(dst), dst)
	}
	length := floats.Norm(dst, 2)
	if length == 0 {
		return errors.New("is all zeros, so it makes no angle with another")
	}
	floats.Scale(1/length, dst)
	return nil
}

// setRanks replaces values by their ranks. Ties share their mean rank.
func setRanks(values []float64) {
	sorted, order := slices.Clone(values), make([]int, len(values))
	floats.Argsort(sorted, order)
	eachTie(len(sorted), func(k int) float64 { return sorted[k] }, func(from, to int) {
		for _, i := range order[from:to] {
			values[i] = float64(from+to+1) / 2
		}
	})
}

// eachTie calls do for each run of equal values among n sorted ones.
func eachTie(n int, value func(k int) float64, do func(from, to int)) {
	for from, to := 0, 1; from < n; from, to = to, to+1 {
		for to < n && value(to) == value(from) {
			to++
		}
		do(from, to)
	}
}

// scan calls use with one block of the triangle's rows after another. It keeps them in whole, if that is not nil.
func (sp *space) scan(ctx context.Context, whole layout.Triangle, use func(top int, rows [][]float64)) error {
	if sp.given != nil {
		use(0, sp.given)
		return ctx.Err()
	}
	if sp.items*sp.features.columns > 1<<24 {
		return scanFeatures[float32](ctx, sp, 1e-2, whole, use)
	}
	return scanFeatures[float64](ctx, sp, 1e-6, whole, use)
}

// scanFeatures gets squared distances as ‖a‖² + ‖b‖² − 2a·b. One that is under a share of the first two terms
// has lost too many digits, and is summed again directly.
func scanFeatures[T dense.Float](ctx context.Context, sp *space, share float64, whole layout.Triangle, use func(top int, rows [][]float64)) error {
	x, err := scaled[T](ctx, sp.features, lists.UpTo(sp.items), sp.scaler)
	if err != nil {
		return err
	}
	n, unit := sp.items, sp.scaler.unit
	height := min(max(1<<23/n, 96), 768, n)
	bar := newProgressBar("Dissimilarities", n)
	defer bar.Finish()
	products, lengths, origin := dense.New[T](height, n), make([]float64, n), make([]T, x.Columns)
	parallel.Spans(n, 256, func(from, to int) {
		for i := from; i < to; i++ {
			lengths[i] = layout.SquaredDistance(x.Row(i), origin)
		}
	})
	var spare []float64
	if whole == nil {
		spare = dense.Aligned[float64](height * n)
	}
	for top := 0; top < n && ctx.Err() == nil; top += height {
		rows := make([][]float64, min(height, n-top))
		if products.Rows, products.Columns = len(rows), top+len(rows); sp.measure != "cityblock" {
			dense.Mul(ctx, products, x.Slice(top, top+len(rows)), x.Slice(0, top+len(rows)), dense.TransposeB)
		}
		_ = parallel.For(ctx, len(rows), func(k int) error { // which fails only when ctx ends
			i := top + k
			if whole != nil {
				rows[k] = whole[i]
			} else {
				rows[k] = spare[k*n:][:i]
			}
			row := rows[k]
			if sp.measure == "cityblock" {
				for j := range row {
					row[j] = unit * cityBlock(x.Row(i), x.Row(j))
				}
				return nil
			}
			for j, product := range products.Row(k)[:i] {
				both := lengths[i] + lengths[j]
				if row[j] = both - 2*float64(product); row[j] < share*both {
					row[j] = layout.SquaredDistance(x.Row(i), x.Row(j))
				}
			}
			sp.fromSquares(row)
			return nil
		})
		if ctx.Err() == nil {
			use(top, rows)
			bar.Add(len(rows))
		}
	}
	return ctx.Err()
}

// fromSquares turns squared distances, in the scaler's unit, into the measure.
func (sp *space) fromSquares(row []float64) {
	switch unit := sp.scaler.unit; {
	case sp.angular():
		floats.Scale(unit*unit/2, row)
	case sp.measure == "sqeuclidean":
		floats.Scale(unit*unit, row)
	default:
		for j, square := range row {
			row[j] = unit * math.Sqrt(square)
		}
	}
}

func cityBlock[T dense.Float](a, b []T) (sum float64) {
	for j, v := range b[:len(a)] {
		sum += math.Abs(float64(a[j] - v))
	}
	return sum
}

func (sp *space) triangle(ctx context.Context) (layout.Triangle, error) {
	if sp.given != nil {
		return sp.given, nil
	}
	whole := layout.NewTriangle(sp.items)
	return whole, sp.scan(ctx, whole, func(int, [][]float64) {})
}
