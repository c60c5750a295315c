// Package blur is the Gaussian filter behind img.Image.Blur, in single or double precision.
package blur

import (
	"fmt"
	"math"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// MaxSigma is the widest blur, in pixels.
const MaxSigma = 1000

// Check refuses a standard deviation that [Weights] cannot take.
func Check(sigma float64) error {
	if sigma >= 0 && sigma <= MaxSigma {
		return nil
	}
	return fmt.Errorf("a blur's sigma must be from 0 to %d pixels, not %v", MaxSigma, sigma)
}

// Weights returns half of a Gaussian kernel, from the outermost weight to the middle one. As in
// SciPy, the kernel ends at 4 sigma, rounded, and sums to 1.
func Weights[T vec.Float](sigma float64) []T {
	radius := int(4*sigma + 0.5)
	heights, sum := make([]float64, radius+1), 1.0
	heights[radius] = 1
	for k := range radius {
		heights[k] = math.Exp(-0.5 / (sigma * sigma) * float64((radius-k)*(radius-k)))
		sum += 2 * heights[k]
	}
	weights := make([]T, radius+1)
	for k, height := range heights {
		weights[k] = T(height / sum)
	}
	return weights
}

// An Edge says which of n pixels stands at position i, which may lie outside 0 to n − 1. It gives
// −1 where there is nothing but zero.
type Edge func(i, n int) int

// Mirror is the edge c b a | a b c.
func Mirror(i, n int) int {
	i = Wrap(i, 2*n)
	return min(i, 2*n-1-i)
}

// Wrap is the edge x y z | a b c.
func Wrap(i, n int) int { return (i%n + n) % n }

// Extend is the edge a a a | a b c.
func Extend(i, n int) int { return min(max(i, 0), n-1) }

// Zero is the edge 0 0 0 | a b c.
func Zero(i, n int) int {
	if i < 0 || i >= n {
		return -1
	}
	return i
}

// A Filter blurs a grid of pixels whose channels are interleaved: down the columns, and then along
// the rows.
type Filter[T vec.Float] struct {
	Width, Height, Channels int
	Weights                 []T
	Edge                    Edge
}

// Apply sets dst to src, blurred.
func (f Filter[T]) Apply(dst, src []T) {
	radius, stride := len(f.Weights)-1, f.Width*f.Channels
	zeros := make([]T, stride)
	rows := make([][]T, f.Height+2*radius)
	for i := range rows {
		rows[i] = zeros
		if y := f.Edge(i-radius, f.Height); y >= 0 {
			rows[i] = src[y*stride:][:stride]
		}
	}
	margins := f.margins()
	parallel.Spans(f.Height, max(1<<20/(stride*(radius+2)), 8), func(from, to int) {
		padded := make([]T, stride+2*radius*f.Channels)
		shifted := make([][]T, 2*radius+1)
		for k := range shifted {
			shifted[k] = padded[k*f.Channels:]
		}
		for y := from; y < to; y++ {
			vec.Fold(shifted[radius][:stride], f.Weights, rows[y:][:2*radius+1]...)
			for _, margin := range margins {
				padded[margin.to] = padded[margin.from]
			}
			vec.Fold(dst[y*stride:][:stride], f.Weights, shifted...)
		}
	})
}

type move struct{ to, from int }

// margins lists the copies that fill the two ends of a padded row.
func (f Filter[T]) margins() []move {
	radius := len(f.Weights) - 1
	moves := make([]move, 0, 2*radius*f.Channels)
	for k := range radius {
		for _, x := range [...]int{-1 - k, f.Width + k} {
			source := f.Edge(x, f.Width)
			for c := 0; c < f.Channels && source >= 0; c++ {
				moves = append(moves, move{(x+radius)*f.Channels + c, (source+radius)*f.Channels + c})
			}
		}
	}
	return moves
}
