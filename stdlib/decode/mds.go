package decode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/decode/internal/layout"
	"github.com/sheen-lab/sheen/stdlib/internal/dense"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// MDS places points so that their distances d match the dissimilarities δ of the data, which are features or an
// [RDM]. It minimises Σ (d − δ)² by the SMACOF algorithm, from the solution of [ClassicalMDS], until an iteration gains
// under a millionth of Σ d². The Loss is Kruskal's stress-1, √(Σ (d − δ)² / Σ d²).
//
// With [NonMetric], δ gives way to the rising function of it that fits d best, and equal δ stay equal. The other
// options are [Dimensions], [Iterations], [Starts], [Seed], [Measure], [Standardize], [Labels] and [Columns].
//
// Reference: Borg and Groenen (2005), Modern Multidimensional Scaling, chapters 8 and 9.
func MDS(ctx context.Context, data any, options ...Option) (*Embedding, error) {
	a := analysis{"MDS", spaceOptions("Dimensions", "Iterations", "Starts", "NonMetric", "Seed")}
	return run(ctx, a, options, func(s *settings) (*Embedding, error) {
		limit := MaxItems
		if s.has("NonMetric") {
			limit = MaxRanked
		}
		sp, dissimilarities, classical, err := scaleClassically(ctx, data, s, limit)
		if err != nil {
			return nil, err
		}
		scaling := layout.NewScaling(ctx, dissimilarities, s.dimensions, s.has("NonMetric"))
		defer scaling.Close()
		iterations, random := cmp.Or(s.iterations, 300), rand.New(rand.NewPCG(s.seed, 0))
		bar := newProgressBar("MDS", s.starts*iterations)
		defer bar.Finish()
		var best *Embedding
		for start := 0; start < s.starts && ctx.Err() == nil; start++ {
			// Axes that the classical solution does not need stay empty, unless they are given a nudge.
			points := startFrom(classical, scaling.Unit, s.dimensions, 1e-6, random)
			if start > 0 {
				points = startFrom(dense.New[float64](sp.items, 0), 1, s.dimensions, 1, random)
			}
			stress, done := scaling.Run(points, iterations, func() { bar.Add(1) })
			if bar.Add(iterations - done); best == nil || stress < best.Loss {
				best = sp.embedding(points, scaling.Unit, stress, done)
			}
		}
		return best, nil
	})
}

// ClassicalMDS is Torgerson's scaling: the leading eigenvectors of the squared dissimilarities, centred on both
// sides and times −½, each scaled by the root of its eigenvalue. For Euclidean distances these are the scores of
// [PCA]. It takes [Dimensions], [Measure], [Standardize], [Labels] and [Columns]. Asking for more dimensions than
// have a positive eigenvalue is an error.
func ClassicalMDS(ctx context.Context, data any, options ...Option) (*Embedding, error) {
	return run(ctx, analysis{"ClassicalMDS", spaceOptions("Dimensions")}, options, func(s *settings) (*Embedding, error) {
		sp, dissimilarities, points, err := scaleClassically(ctx, data, s, MaxItems)
		if err != nil {
			return nil, err
		}
		if points.Columns < s.dimensions {
			return nil, fmt.Errorf("the dissimilarities span only %d of the %d dimensions", points.Columns, s.dimensions)
		}
		return sp.embedding(points, 1, layout.Stress(dissimilarities, points, 1), 0), nil
	})
}

func scaleClassically(ctx context.Context, data any, s *settings, limit int) (sp *space, t layout.Triangle, points layout.Points, err error) {
	if sp, err = spaceOf(ctx, data, s, limit); err != nil {
		return
	}
	if err = sp.checkDimensions(s.dimensions); err != nil {
		return
	}
	if t, err = sp.triangle(ctx); err != nil {
		return
	}
	if sp.measure == "euclidean" {
		points, err = sp.principalScores(ctx, s.dimensions)
	} else {
		points, err = torgerson(ctx, t, s.dimensions)
	}
	return
}

// torgerson returns up to so many dimensions: those with a positive eigenvalue.
func torgerson(ctx context.Context, t layout.Triangle, dimensions int) (layout.Points, error) {
	const height = 192
	n, unit := len(t), 0.0
	for _, row := range t[1:] {
		unit = max(unit, floats.Max(row))
	}
	block := dense.New[float64](height, n)
	values, vectors, err := dense.Leading(ctx, n, dimensions, 1e-7, func(dst, src dense.Matrix[float64]) {
		copy(dst.Values[:dst.Rows*dst.Stride], src.Values)
		centerRows(dst)
		x, sums := dense.Transposed[float64](dst), dense.New[float64](n, src.Rows)
		for top := 0; top < n && ctx.Err() == nil; top += height {
			bottom := min(top+height, n)
			block.Rows, block.Columns = bottom-top, bottom
			parallel.Spans(block.Rows, 48, func(from, to int) {
				for k := from; k < to; k++ {
					row, factor := block.Row(k), -0.5/(unit*unit)
					for j, d := range t[top+k] {
						row[j] = factor * d * d
					}
					clear(row[top+k:])
				}
			})
			dense.Mul(ctx, sums.Slice(top, bottom), block, x.Slice(0, bottom), dense.Add)
			dense.Mul(ctx, sums.Slice(0, bottom), block, x.Slice(top, bottom), dense.TransposeA|dense.Add)
		}
		dense.Transpose(dst, sums)
		centerRows(dst)
	})
	if err != nil {
		return vectors, err
	}
	if !(values[0] > 0) {
		return vectors, errors.New("the dissimilarities are too large or too small to square; rescale them")
	}
	if null := slices.IndexFunc(values, func(v float64) bool { return v <= 1e-12*values[0] }); null >= 0 {
		values = values[:null]
	}
	for k, value := range values {
		orient(vectors.Row(k), unit*math.Sqrt(value))
	}
	return dense.Transposed[float64](vectors.Slice(0, len(values))), nil
}
