package img

import (
	"fmt"
	"image"
	"math"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// Crop returns the pixels in a rectangle, which must lie within the image.
func (m *Image) Crop(rectangle image.Rectangle) *Image {
	m.mustFit()
	if rectangle.Empty() || !rectangle.In(m.Bounds()) {
		panic(fmt.Errorf("cannot crop %v from an image of %d × %d pixels", rectangle, m.Width, m.Height))
	}
	cropped := New(rectangle.Dx(), rectangle.Dy(), m.Channels, m.Space)
	for y := range cropped.Height {
		copy(cropped.Row(y), m.Row(rectangle.Min.Y + y)[rectangle.Min.X*m.Channels:])
	}
	return cropped
}

// Shift is [Image.ShiftWith] with black moving in.
func (m *Image) Shift(dx, dy int) *Image { return m.ShiftWith(dx, dy, Zero) }

// ShiftWith moves the picture dx pixels to the right and dy down. The edge says what moves in.
func (m *Image) ShiftWith(dx, dy int, edge Edge) *Image {
	rule := edge.rule()
	if min(dx, dy) < -MaxPixels || max(dx, dy) > MaxPixels {
		panic(fmt.Errorf("cannot shift an image by %d, %d: the limit is %d pixels", dx, dy, MaxPixels))
	}
	return m.rearrange(func(x int) int { return rule(x-dx, m.Width) }, func(y int) int { return rule(y-dy, m.Height) })
}

// FlipX swaps left and right.
func (m *Image) FlipX() *Image {
	return m.rearrange(func(x int) int { return m.Width - 1 - x }, func(y int) int { return y })
}

// FlipY swaps top and bottom.
func (m *Image) FlipY() *Image {
	return m.rearrange(func(x int) int { return x }, func(y int) int { return m.Height - 1 - y })
}

// rearrange takes each column and row from the one that a function names; −1 leaves it black.
func (m *Image) rearrange(column, row func(int) int) *Image {
	result := m.blank()
	type stretch struct{ to, from, length int }
	var stretches []stretch
	for x := 0; x < m.Width; {
		from, length := column(x), 1
		if from >= 0 {
			for x+length < m.Width && column(x+length) == from+length {
				length++
			}
			stretches = append(stretches, stretch{x * m.Channels, from * m.Channels, length * m.Channels})
		}
		x += length
	}
	m.inBands(1, func(from, to int) {
		for y := from; y < to; y++ {
			if source := row(y); source >= 0 {
				dst, src := result.Row(y), m.Row(source)
				for _, s := range stretches {
					copy(dst[s.to:][:s.length], src[s.from:])
				}
			}
		}
	})
	return result
}

// Rotate turns the picture anticlockwise about its centre, with bilinear interpolation. The size
// stays, so corners are lost and black moves in. It is scikit-image's rotate.
func (m *Image) Rotate(degrees float64) *Image {
	m.mustBeFinite()
	rotated := m.blank()
	if degrees*0 != 0 {
		panic(fmt.Errorf("cannot rotate an image by %v degrees", degrees))
	}
	sin, cos := math.Sincos(math.Mod(degrees, 360) * math.Pi / 180)
	if math.Mod(degrees, 90) == 0 {
		sin, cos = math.Round(sin), math.Round(cos)
	}
	centerX, centerY := float64(m.Width-1)/2, float64(m.Height-1)/2
	const tile = 64 // pixels a side: what one tile reads stays in the cache at any angle
	parallel.Spans(m.Height, max(1<<16/(m.Width*m.Channels), tile), func(from, to int) {
		for left := 0; left < m.Width; left += tile {
			for y := from; y < to; y++ {
				right, down := float64(left)-centerX, float64(y)-centerY
				line := rotated.Row(y)[left*m.Channels : min(left+tile, m.Width)*m.Channels]
				m.sampleLine(line, centerX+cos*right-sin*down, centerY+sin*right+cos*down, cos, sin)
			}
		}
	})
	return rotated
}

// sampleLine interpolates pixels from (x, y) on in equal steps. Positions have 32 binary places,
// which makes rounding down a shift.
func (m *Image) sampleLine(dst []float32, startX, startY, stepX, stepY float64) {
	const one = 1 << 32
	fixed := func(v float64) int64 { return int64(math.Round(v * one)) }
	x, y, dx, dy := fixed(startX), fixed(startY), fixed(stepX), fixed(stepY)
	pix, width, height, channels := m.Pix, m.Width, m.Height, m.Channels
	stride := width * channels
	for i := 0; i < len(dst); i, x, y = i+channels, x+dx, y+dy {
		left, top := int(x>>32), int(y>>32)
		right, below := float32(x&(one-1))/one, float32(y&(one-1))/one
		at := top*stride + left*channels
		switch {
		case uint(left) >= uint(width-1) || uint(top) >= uint(height-1):
			if uint(left+1) <= uint(width) && uint(top+1) <= uint(height) {
				m.sampleBorder(dst[i:i+channels], left, top, right, below)
			}
		case channels == 1:
			dst[i] = between(between(pix[at], pix[at+1], right), between(pix[at+stride], pix[at+stride+1], right), below)
		default:
			upper, lower, p := (*[6]float32)(pix[at:]), (*[6]float32)(pix[at+stride:]), (*[3]float32)(dst[i:])
			p[0] = between(between(upper[0], upper[3], right), between(lower[0], lower[3], right), below)
			p[1] = between(between(upper[1], upper[4], right), between(lower[1], lower[4], right), below)
			p[2] = between(between(upper[2], upper[5], right), between(lower[2], lower[5], right), below)
		}
	}
}

// sampleBorder interpolates between four pixels of which some lie outside the image.
func (m *Image) sampleBorder(pixel []float32, left, top int, right, below float32) {
	for c := range pixel {
		value := func(x, y int) float32 {
			if uint(x) >= uint(m.Width) || uint(y) >= uint(m.Height) {
				return 0
			}
			return m.Pix[(y*m.Width+x)*m.Channels+c]
		}
		pixel[c] = between(between(value(left, top), value(left+1, top), right), between(value(left, top+1), value(left+1, top+1), right), below)
	}
}

func between(a, b, share float32) float32 { return a + share*(b-a) }
