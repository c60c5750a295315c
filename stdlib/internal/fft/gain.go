package fft

import (
	"math"

	"github.com/sheen-lab/sheen/stdlib/internal/lanes"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// A Gain is a real factor for each frequency of a spectrum.
type Gain struct {
	strips [][]float32 // nil where all are zero, which saves transforming that strip
}

// Negligible is the gain below which a filter counts as zero. What it lets through is lost in
// rounding, and smaller gains would make subnormal numbers, on which processors are slow.
const Negligible = 1e-10

// A Filter is a value that decides a gain at each number of cycles across and down an image.
type Filter interface {
	comparable
	At(across, down int) float64
}

// GainOf tabulates a filter for an image of the given size, or finds the table in the cache.
func GainOf[F Filter](filter F, width, height int) *Gain {
	type key struct {
		filter        F
		width, height int
	}
	return Cached(key{filter, width, height}, func() (*Gain, int) {
		g := &Gain{make([][]float32, (height+lanes.Width-1)/lanes.Width)}
		parallel.Spans(height, lanes.Width, func(from, to int) {
			strip := make([]float32, width*lanes.Width)
			for row := range width {
				for column := from; column < to; column++ {
					if gain := filter.At(Frequency(row, width), Frequency(column, height)); math.Abs(gain) > Negligible {
						strip[row*lanes.Width+column-from] = float32(gain)
						g.strips[from/lanes.Width] = strip
					}
				}
			}
		})
		return g, 4 * len(g.strips) * lanes.Width * width
	})
}

// indexOf returns where, along an axis of n values, a shorter axis has its frequency at an index.
func indexOf(index, shorter, n int) int { return (Frequency(index, shorter) + n) % n }

// Crop sets a spectrum to the lowest frequencies of one that is no smaller, times a scale and
// turned by (−i)^quarterTurns.
func (p Plane) Crop(larger Plane, scale float32, quarterTurns int) {
	re, im, reScale, imScale := larger.Re, larger.Im, scale, scale
	for range quarterTurns % 4 {
		re, im, reScale, imScale = im, re, imScale, -reScale
	}
	positive := (p.Columns + 1) / 2
	for row := range p.Rows {
		start := indexOf(row, p.Rows, larger.Rows) * larger.Columns
		for _, span := range [...][3]int{{0, positive, start}, {positive, p.Columns, start + larger.Columns - p.Columns + positive}} {
			dst := p.Slice(row*p.Columns+span[0], row*p.Columns+span[1])
			lanes.Affine(dst.Re, re[span[2]:], reScale, 0)
			lanes.Affine(dst.Im, im[span[2]:], imScale, 0)
		}
	}
}

// AddFiltered adds to a spectrum one that is no larger, times a factor and its gains.
func (p Plane) AddFiltered(smaller Plane, factor complex64, gains ...*Gain) {
	for row := range smaller.Rows {
		start := indexOf(row, smaller.Rows, p.Rows) * p.Columns
		for column := range smaller.Columns {
			weight := float32(1)
			for _, gain := range gains {
				weight *= gain.at(row, column)
			}
			if weight != 0 {
				from, to := row*smaller.Columns+column, start+indexOf(column, smaller.Columns, p.Columns)
				z := factor * complex(weight*smaller.Re[from], weight*smaller.Im[from])
				p.Re[to] += real(z)
				p.Im[to] += imag(z)
			}
		}
	}
}

func (g *Gain) at(row, column int) float32 {
	if strip := g.strips[column/lanes.Width]; strip != nil {
		return strip[row*lanes.Width+column%lanes.Width]
	}
	return 0
}
