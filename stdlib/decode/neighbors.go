package decode

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/decode/internal/layout"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// nearest returns each item's k nearest others, nearest first, with their dissimilarities.
func (sp *space) nearest(ctx context.Context, k int) ([][]layout.Neighbor, error) {
	heaps := slices.Collect(slices.Chunk(slices.Repeat([]layout.Neighbor{{Value: math.Inf(1)}}, sp.items*k), k))
	bounds := slices.Repeat([]float64{math.Inf(1)}, sp.items) // the top of each heap
	err := sp.scan(ctx, nil, func(top int, rows [][]float64) {
		parallel.Spans(len(rows), 32, func(from, to int) {
			for i := top + from; i < top+to && ctx.Err() == nil; i++ {
				for j, d := range rows[i-top] {
					if d < bounds[i] {
						bounds[i] = replaceFarthest(heaps[i], layout.Neighbor{Index: j, Value: d})
					}
				}
			}
		})
		parallel.Spans(top+len(rows), 256, func(from, to int) {
			for i := max(top, from); i < top+len(rows) && ctx.Err() == nil; i++ {
				for j, end := from, min(to, i); j < end; j++ {
					if d := rows[i-top][j]; d < bounds[j] {
						bounds[j] = replaceFarthest(heaps[j], layout.Neighbor{Index: i, Value: d})
					}
				}
			}
		})
	})
	parallel.Spans(sp.items, 256, func(from, to int) {
		for _, heap := range heaps[from:to] {
			slices.SortFunc(heap, func(a, b layout.Neighbor) int {
				return cmp.Or(cmp.Compare(a.Value, b.Value), a.Index-b.Index)
			})
		}
	})
	return heaps, err
}

// replaceFarthest replaces the top of a heap, and returns the value that is then on top.
func replaceFarthest(heap []layout.Neighbor, n layout.Neighbor) float64 {
	at := 0
	for child := 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].Value > heap[child].Value {
			child++
		}
		if heap[child].Value <= n.Value {
			break
		}
		heap[at] = heap[child]
	}
	heap[at] = n
	return heap[0].Value
}

// Trustworthiness says how far the neighbours in an embedding are neighbours in the data, which are features or an
// [RDM]. It is 1 if all are, and about 0.5 for points at random:
//
//	1 − 2/(n·k·(2n − 3k − 1)) · Σ max(0, rank − k),
//
// over each point's k nearest in the embedding, with their rank among its neighbours in the data. It takes
// [Neighbors], and for the data [Measure], [Standardize] and [Columns].
//
// Reference: Venna and Kaski (2001), ICANN, 485–491.
func Trustworthiness(ctx context.Context, data, embedding any, options ...Option) (float64, error) {
	result, err := run(ctx, analysis{"Trustworthiness", spaceOptions("Neighbors")}, options, func(s *settings) (*float64, error) {
		high, err := spaceOf(ctx, data, s, MaxItems)
		if err != nil {
			return nil, err
		}
		low, err := spaceOf(ctx, embedding, defaults(), MaxItems)
		if err != nil {
			return nil, err
		}
		n, k := high.items, s.neighbors
		if low.items != n {
			return nil, fmt.Errorf("the data have %d rows, but the embedding has %d", n, low.items)
		}
		if 2*k >= n {
			return nil, fmt.Errorf("%d neighbours need more than %d rows, not %d", k, 2*k, n)
		}
		neighbors, err := low.nearest(ctx, k)
		if err != nil {
			return nil, err
		}
		distances, err := high.triangle(ctx)
		if err != nil {
			return nil, err
		}
		score := 1 - 2*intrusions(ctx, distances, neighbors)/(float64(n*k)*float64(2*n-3*k-1))
		return &score, nil
	})
	if err != nil {
		return math.NaN(), err
	}
	return *result, nil
}

// intrusions sums how far each neighbour's rank lies beyond the number of neighbours. Ties take the first rank.
func intrusions(ctx context.Context, distances layout.Triangle, neighbors [][]layout.Neighbor) (total float64) {
	excesses := make([]int, len(distances))
	parallel.Spans(len(distances), 64, func(from, to int) {
		row := make([]float64, len(distances))
		for i := from; i < to && ctx.Err() == nil; i++ {
			for j := range row {
				row[j] = distances.At(i, j)
			}
			row[i] = math.Inf(1)
			for _, n := range neighbors[i] {
				rank, own := 1, row[n.Index]
				for _, d := range row {
					if d < own {
						rank++
					}
				}
				excesses[i] += max(rank-len(neighbors[i]), 0)
			}
		}
	})
	for _, excess := range excesses {
		total += float64(excess)
	}
	return total
}
