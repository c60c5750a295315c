package decode

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/decode/internal/layout"
	"github.com/sheen-lab/sheen/stdlib/internal/dense"
	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// ErrUnlinked is in the error of an [LLE] that needs more [Neighbors].
var ErrUnlinked = errors.New("unlinked pieces")

// LLE is locally linear embedding. It writes each row of the features as a weighted mean of its [Neighbors], with
// a regulariser of 0.001 of their scatter, and finds the points that the same weights reconstruct best. Each
// dimension has mean 0 and length 1, and the Loss is the squared error of that reconstruction.
//
// It is an error if the neighbours do not link all the rows, since the dimensions would then only name the pieces.
// The other options are [Dimensions], [Standardize], [Labels] and [Columns].
//
// Reference: Roweis and Saul (2000), Science 290, 2323–2326.
func LLE(ctx context.Context, features any, options ...Option) (*Embedding, error) {
	a := analysis{"LLE", []string{"Dimensions", "Neighbors", "Standardize", "Labels", "Columns"}}
	return run(ctx, a, options, func(s *settings) (*Embedding, error) {
		sp, err := spaceOf(ctx, features, s, MaxItems)
		switch {
		case err != nil:
			return nil, err
		case sp.features == nil:
			return nil, errNeedsFeatures
		case s.neighbors >= sp.items:
			return nil, fmt.Errorf("%d neighbours need more than %[1]d rows, not %d", s.neighbors, sp.items)
		}
		if err := sp.checkDimensions(s.dimensions); err != nil {
			return nil, err
		}
		mixtures, err := sp.nearest(ctx, s.neighbors)
		if err != nil {
			return nil, err
		}
		pieces := grouping(lists.UpTo(sp.items))
		for i, row := range mixtures {
			for _, n := range row {
				pieces.join(i, n.Index)
			}
		}
		if count := len(pieces.members(lists.UpTo(sp.items))); count > 1 {
			return nil, fmt.Errorf("with %d neighbours the rows fall into %d %w; give more decode.Neighbors", s.neighbors, count, ErrUnlinked)
		}
		if err := sp.weigh(ctx, mixtures); err != nil {
			return nil, err
		}
		axes, loss, err := reconstructed(ctx, mixtures, s.dimensions)
		if err != nil {
			return nil, err
		}
		return sp.embedding(dense.Transposed[float64](axes), 1, loss, 0), nil
	})
}

// weigh replaces the distances to each row's neighbours by the weights that best reconstruct it, which sum to 1.
func (sp *space) weigh(ctx context.Context, mixtures [][]layout.Neighbor) error {
	const batch = 64
	k, f := len(mixtures[0]), sp.features
	return parallel.For(ctx, (sp.items+batch-1)/batch, func(part int) error {
		readOwn, readOther := f.newReader(), f.newReader()
		offsets, scatter := dense.New[float64](k, f.columns), dense.New[float64](k, k)
		for i := part * batch; i < min((part+1)*batch, sp.items) && ctx.Err() == nil; i++ {
			own, err := readOwn(i)
			if err != nil {
				return err
			}
			trace := 0.0
			for a, n := range mixtures[i] {
				other, err := readOther(n.Index)
				if err != nil {
					return err
				}
				dense.Standardize(offsets.Row(a), other, own, sp.scaler.scales)
				for b := range a + 1 {
					scatter.Row(a)[b] = dense.Dot(offsets.Row(a), offsets.Row(b))
				}
				trace += scatter.Row(a)[a]
			}
			regularizer := max(1e-3*trace, 1e-200)
			for a := range k {
				scatter.Row(a)[a] += regularizer
			}
			dense.Cholesky(ctx, scatter, regularizer)
			weights := slices.Repeat([]float64{1}, k)
			dense.Solve(scatter, weights)
			total := floats.Sum(weights)
			for a, weight := range weights {
				mixtures[i][a].Value = weight / total
			}
		}
		return nil
	})
}

// reconstructed returns the eigenvectors of (I − W)ᵀ(I − W) with the least eigenvalues, after the constant one, and the
// sum of those values. They are far too close together for anything but the matrix's inverse to tell apart.
func reconstructed(ctx context.Context, mixtures [][]layout.Neighbor, dimensions int) (axes dense.Matrix[float64], loss float64, err error) {
	const shift = 1e-11
	n := len(mixtures)
	bar := newProgressBar("LLE", 3)
	defer bar.Finish()
	m := dense.New[float64](n, n)
	for i := range mixtures {
		mixtures[i] = append(mixtures[i], layout.Neighbor{Index: i, Value: -1})
		for _, a := range mixtures[i] {
			for _, b := range mixtures[i] {
				if b.Index <= a.Index {
					m.Row(a.Index)[b.Index] += a.Value * b.Value
				}
			}
		}
		m.Row(i)[i] += shift
	}
	bar.Add(1)
	dense.Cholesky(ctx, m, shift)
	bar.Add(1)
	_, axes, err = dense.Leading(ctx, n, dimensions, 1e-6, func(dst, src dense.Matrix[float64]) {
		copy(dst.Values[:dst.Rows*dst.Stride], src.Values)
		centerRows(dst)
		parallel.Spans(dst.Rows, 8, func(from, to int) {
			var rows [][]float64
			for k := from; k < to && ctx.Err() == nil; k++ {
				rows = append(rows, dst.Row(k))
			}
			dense.Solve(m, rows...)
		})
		centerRows(dst)
	})
	if err != nil {
		return axes, 0, err
	}
	bar.Add(1)
	for k := range dimensions {
		orient(axes.Row(k), 1)
		for _, mixture := range mixtures {
			var miss float64
			for _, a := range mixture {
				miss += a.Value * axes.Row(k)[a.Index]
			}
			loss += miss * miss
		}
	}
	return axes, loss, nil
}
