package img

import (
	"fmt"
	"math"

	"github.com/sheen-lab/sheen/stdlib/internal/lanes"
	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// Add returns the sum of two images of one size. A grey image counts for each channel of a colour
// one. They must be in the same space, or one of them [Data]. Nothing is clipped.
func (m *Image) Add(other *Image) *Image { return m.combine("add", other, add) }

// Sub returns m minus other, under the rules of [Image.Add].
func (m *Image) Sub(other *Image) *Image { return m.combine("subtract", other, subtract) }

// Mul returns the product, pixel by pixel, under the rules of [Image.Add].
func (m *Image) Mul(other *Image) *Image { return m.combine("multiply", other, vec.Mul) }

func add(dst, a, b []float32)      { vec.Mix(dst, []float32{1, 1}, a, b) }
func subtract(dst, a, b []float32) { vec.Mix(dst, []float32{1, -1}, a, b) }

func (m *Image) combine(verb string, other *Image, operation func(dst, a, b []float32)) *Image {
	m.mustFit()
	other.mustFit()
	if m.Bounds() != other.Bounds() {
		panic(fmt.Errorf("cannot %s images of %d × %d and %d × %d pixels", verb, m.Width, m.Height, other.Width, other.Height))
	}
	space := m.Space
	if space == Data {
		space = other.Space
	}
	if other.Space != space && other.Space != Data {
		panic(fmt.Errorf("cannot %s %v and %v images; convert one with To", verb, m.Space, other.Space))
	}
	result := New(m.Width, m.Height, max(m.Channels, other.Channels), space)
	result.inBands(1, func(from, to int) {
		for y := from; y < to; y++ {
			dst := result.Row(y)
			operation(dst, spread(dst, m.Row(y)), spread(dst, other.Row(y)))
		}
	})
	return result
}

// spread returns a row as long as spare: row itself, or its values three times each in spare.
func spread(spare, row []float32) []float32 {
	if len(row) == len(spare) {
		return row
	}
	for x, v := range row {
		p := (*[3]float32)(spare[3*x:])
		p[0], p[1], p[2] = v, v, v
	}
	return spare
}

// mapValues returns an image of the same shape, whose values convert makes a stretch at a time.
func (m *Image) mapValues(cost int, convert func(dst, src []float32)) *Image {
	result := m.blank()
	m.inBands(cost, func(from, to int) { convert(result.rows(from, to), m.rows(from, to)) })
	return result
}

// finite returns a number as a pixel's value, and panics if no pixel may hold it.
func finite(role string, number float64) float32 {
	if !(math.Abs(number) <= math.MaxFloat32) {
		panic(fmt.Errorf("%s cannot be %v", role, number))
	}
	return float32(number)
}

// Scale multiplies every value by a factor.
func (m *Image) Scale(factor float64) *Image {
	weights := []float32{finite("a factor", factor)}
	return m.mapValues(1, func(dst, src []float32) { vec.Mix(dst, weights, src) })
}

// Offset adds an amount to every value.
func (m *Image) Offset(amount float64) *Image {
	step := finite("an offset", amount)
	return m.mapValues(1, func(dst, src []float32) { lanes.Affine(dst, src, 1, step) })
}

// Clip keeps every value from 0 to 1.
func (m *Image) Clip() *Image {
	return m.mapValues(1, func(dst, src []float32) { vec.Clamp(dst, src, 0, 1) })
}

// Above returns a mask in [Data]: 1 where a value is greater than level, and 0 elsewhere.
func (m *Image) Above(level float64) *Image {
	m.mustBeFinite()
	threshold := finite("a level", level)
	mask := m.mapValues(1, func(dst, src []float32) { vec.Above(dst, src, threshold) })
	mask.Space = Data
	return mask
}

// Mean returns the mean of all values, of every channel.
func (m *Image) Mean() float64 {
	m.mustFit()
	return vec.Sum(m.Pix) / float64(len(m.Pix))
}

// Range returns the least and the greatest value.
func (m *Image) Range() (least, greatest float64) {
	m.mustBeFinite()
	low, high := lanes.Extremes(m.Pix)
	return float64(low), float64(high)
}

// Normalize stretches the values to run from 0 to 1, as is needed to look at depths or at a
// filter's response. A flat image becomes black.
func (m *Image) Normalize() *Image {
	least, greatest := m.Range()
	if least == greatest {
		return m.blank()
	}
	return m.mapValues(4, func(dst, src []float32) {
		for i, v := range src {
			dst[i] = float32((float64(v) - least) / (greatest - least))
		}
	})
}
