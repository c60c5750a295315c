package decode

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/decode/internal/dense"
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
	parts := f.parts(len(rows))
	sums, squares := dense.New[float64](parts, f.columns), dense.New[float64](parts, f.columns)
	err = f.each(ctx, rows, func(part, _ int, values []float64) {
		dense.AddMoments(sums.Row(part), squares.Row(part), values, origin)
	})
	if err != nil {
		return nil, err
	}
	for part := 1; part < parts; part++ {
		dense.AddScaled(sums.Row(0), 1, sums.Row(part))
		dense.AddScaled(squares.Row(0), 1, squares.Row(part))
	}
	s, n := &scaler{means: slices.Clone(origin), scales: make([]float64, f.columns), unit: 1}, float64(len(rows))
	deviations := make([]float64, f.columns)
	for j, sum := range sums.Row(0) {
		if !finite(squares.Row(0)[j]) {
			return nil, f.blame(rows)
		}
		s.means[j] += sum / n
		if sd := math.Sqrt(max(squares.Row(0)[j]/n-(sum/n)*(sum/n), 0)); !summary.Negligible(sd, s.means[j]) {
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
	x := dense.Borrow[T](len(rows), f.columns)
	return x, f.each(ctx, rows, func(_, k int, values []float64) { dense.Standardize(x.Row(k), values, s.means, s.scales) })
}

// project returns the dot products of some rows, scaled, with each row of weights.
func (s *scaler) project(ctx context.Context, f *features, rows []int, weights dense.Matrix[float64]) (dense.Matrix[float64], error) {
	products, step := dense.New[float64](len(rows), weights.Rows), max(1<<21/f.columns, 256)
	for from := 0; from < len(rows); from += step {
		part := rows[from:min(from+step, len(rows))]
		x, err := scaled[float64](ctx, f, part, s)
		if err != nil {
			return products, err
		}
		dense.Mul(ctx, products.Slice(from, from+len(part)), x, weights, dense.TransposeB)
		x.Release()
	}
	for k, i := range rows {
		if !finite(products.Row(k)[0]) {
			return products, f.blame([]int{i})
		}
	}
	return products, ctx.Err()
}
