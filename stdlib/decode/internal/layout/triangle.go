package layout

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/sheen-lab/sheen/stdlib/internal/dense"
)

// A Triangle has in row i the dissimilarities of item i to those before it.
type Triangle [][]float64

// NewTriangle returns zeros for n items.
func NewTriangle(n int) Triangle {
	t, values := make(Triangle, n), dense.Aligned[float64](n*(n-1)/2)
	for i := range t {
		t[i], values = values[:i:i], values[i:]
	}
	return t
}

// At returns the value for two items, in either order.
func (t Triangle) At(i, j int) float64 {
	if i == j {
		return 0
	}
	return t[max(i, j)][min(i, j)]
}

// A Pair is one value of a triangle, and its place.
type Pair struct {
	Value float64
	I, J  int32
}

// Sorted returns the pairs by rising value, or in any order if ctx ends. Values that differ only by rounding are
// made equal, or it would decide the order of ties.
func (t Triangle) Sorted(ctx context.Context) []Pair {
	pairs := make([]Pair, 0, len(t)*(len(t)-1)/2)
	for i, row := range t {
		for j, value := range row {
			pairs = append(pairs, Pair{value, int32(i), int32(j)})
		}
	}
	var stopped atomic.Bool
	defer context.AfterFunc(ctx, func() { stopped.Store(true) })()
	slices.SortFunc(pairs, func(a, b Pair) int {
		switch {
		case a.Value == b.Value || stopped.Load(): // equal values are sorted at once
			return 0
		case a.Value < b.Value:
			return -1
		}
		return 1
	})
	for k := 1; k < len(pairs); k++ {
		if before := pairs[k-1].Value; pairs[k].Value-before <= 1e-10*before {
			pairs[k].Value = before
		}
	}
	return pairs
}

// Take returns the triangle of some items, in the order given.
func (t Triangle) Take(items []int) Triangle {
	taken := NewTriangle(len(items))
	for i, row := range taken {
		for j := range row {
			row[j] = t.At(items[i], items[j])
		}
	}
	return taken
}

// Coarse returns the mean values between runs of so many items.
func (t Triangle) Coarse(size int) Triangle {
	coarse := NewTriangle((len(t) + size - 1) / size)
	for i, row := range t {
		means, cells := coarse[i/size], float64(size*min(size, len(t)-i/size*size))
		for j, d := range row[:len(means)*size] {
			means[j/size] += d / cells
		}
	}
	return coarse
}
