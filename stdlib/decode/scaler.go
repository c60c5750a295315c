package decode

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/dense"
	"github.com/sheen-lab/sheen/stdlib/internal/summary"
)

var errConstant = errors.New("no feature varies between the rows")

// A scaler centres features and brings them to a size that float32 can square. A standardised feature, or else a
// centred one, is unit·(x − mean)·scale.
type scaler struct {
	means, scales []float64 // a constant feature has the scale 0
	unit          float64
	squares       float64 // the sum of all the scaled values' squares
}

func fitScaler(ctx context.Context, f *features, rows []int, standardize bool) (*scaler, error) {
	origin, err := f.newReader()(rows[0]) // sums of differences from a real row lose little to cancellation
	if err != nil {
		return nil, err
	}
	parts, run := f.parts(len(rows)), f.run()
	origins := slices.Repeat(origin, run)
	partSums, partSquares := dense.New[float64](parts, len(origins)), dense.New[float64](parts, len(origins))
	err = f.each(ctx, rows, run, func(part, _ int, values []float64) {
		dense.AddMoments(partSums.Row(part), partSquares.Row(part), values, origins)
	})
	if err != nil {
		return nil, err
	}
	sums, squares := make([]float64, f.columns), make([]float64, f.columns)
	for i := range parts * run {
		dense.AddScaled(sums, 1, partSums.Row(i / run)[i%run*f.columns:][:f.columns])
		dense.AddScaled(squares, 1, partSquares.Row(i / run)[i%run*f.columns:][:f.columns])
	}
	s, n := &scaler{means: slices.Clone(origin), scales: make([]float64, f.columns), unit: 1}, float64(len(rows))
	deviations := make([]float64, f.columns)
	for j, sum := range sums {
		if !finite(squares[j]) {
			return nil, f.blame(rows)
		}
		s.means[j] += sum / n
		if sd := math.Sqrt(max(squares[j]/n-(sum/n)*(sum/n), 0)); !summary.Negligible(sd, s.means[j]) {
			deviations[j] = sd
		}
	}
	widest := slices.Max(deviations)
	if widest == 0 {
		return s, errConstant
	}
	if !standardize {
		s.unit = math.Exp2(math.Round(math.Log2(widest)))
	}
	for j, sd := range deviations {
		if sd > 0 {
			if s.scales[j] = 1 / s.unit; standardize {
				s.scales[j] = 1 / sd
			}
			s.squares += n * (sd * s.scales[j]) * (sd * s.scales[j])
		}
	}
	return s, nil
}

// scaled returns a copy of some rows.
func scaled[T dense.Float](ctx context.Context, f *features, rows []int, s *scaler) (dense.Matrix[T], error) {
	run := f.run()
	x, means, scales := dense.Borrow[T](len(rows), f.columns, run == 1), slices.Repeat(s.means, run), slices.Repeat(s.scales, run)
	return x, f.each(ctx, rows, run, func(_, k int, values []float64) {
		dense.Standardize(x.Values[k*x.Stride:][:len(values)], values, means, scales)
	})
}

// eachBlock calls use with the scaled copy of one stretch of the rows after another, and its place among them.
func eachBlock[T dense.Float](ctx context.Context, f *features, rows []int, s *scaler, use func(from int, x dense.Matrix[T])) error {
	step := max(1<<20/f.columns/384, 1) * 384
	for from := 0; from < len(rows); from += step {
		x, err := scaled[T](ctx, f, rows[from:min(from+step, len(rows))], s)
		if err != nil {
			return err
		}
		use(from, x)
		x.Release()
	}
	return nil
}

// project returns the dot products of some rows, scaled, with each row of weights.
func (s *scaler) project(ctx context.Context, f *features, rows []int, weights dense.Matrix[float64]) (dense.Matrix[float64], error) {
	products := dense.New[float64](len(rows), weights.Rows)
	err := eachBlock(ctx, f, rows, s, func(from int, x dense.Matrix[float64]) {
		dense.Mul(ctx, products.Slice(from, from+x.Rows), x, weights, dense.TransposeB)
	})
	if err != nil {
		return products, err
	}
	for k, i := range rows {
		if !finite(products.Row(k)[0]) {
			return products, f.blame([]int{i})
		}
	}
	return products, ctx.Err()
}
