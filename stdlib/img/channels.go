package img

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// Channel returns one channel as a grey image: 0 is red, 1 green and 2 blue.
func (m *Image) Channel(c int) *Image {
	m.mustFit()
	if c < 0 || c >= m.Channels {
		panic(fmt.Errorf("there is no channel %d in a %v", c, m))
	}
	if m.Channels == 1 {
		return m.Clone()
	}
	return m.mapColors(m.Space, func(dst, colors []float32) {
		for i := range dst {
			dst[i] = colors[3*i+c]
		}
	})
}

// RGB makes a colour image of three grey ones, of one size and space.
func RGB(red, green, blue *Image) *Image {
	red.mustFit()
	joined := New(red.Width, red.Height, 3, red.Space)
	for c, channel := range [...]*Image{red, green, blue} {
		channel.mustFit()
		if channel.Channels != 1 || channel.Bounds() != red.Bounds() || channel.Space != red.Space {
			panic(fmt.Errorf("RGB needs three grey images of one size and space, not: %v; %v; %v", red, green, blue))
		}
		for i, v := range channel.Pix {
			joined.Pix[3*i+c] = v
		}
	}
	return joined
}

// Saturation returns, in [Data], (max − min) / max of each pixel's channels: the S of HSV. It is 0
// for black, and throughout a grey image.
func (m *Image) Saturation() *Image {
	m.mustBeFinite()
	if m.Channels == 1 {
		return New(m.Width, m.Height, 1, Data)
	}
	return m.mapColors(Data, vec.Saturation)
}

// mapColors returns a grey image, which convert makes a stretch at a time from a colour one.
func (m *Image) mapColors(space Space, convert func(dst, colors []float32)) *Image {
	result := New(m.Width, m.Height, 1, space)
	m.inBands(1, func(from, to int) { convert(result.rows(from, to), m.rows(from, to)) })
	return result
}

// Matrix returns the values of a grey image, with a row for each row of pixels.
func (m *Image) Matrix() *mat.Dense {
	m.mustFit()
	if m.Channels != 1 {
		panic(errors.New("a colour image is not one matrix; call Grey or Channel first"))
	}
	values := make([]float64, len(m.Pix))
	for i, v := range m.Pix {
		values[i] = float64(v)
	}
	return mat.NewDense(m.Height, m.Width, values)
}

// FromMatrix undoes [Image.Matrix]. The values must be finite.
func FromMatrix(values mat.Matrix, space Space) *Image {
	if dense, isDense := values.(*mat.Dense); values == nil || isDense && dense == nil {
		panic(errors.New("the matrix is nil"))
	}
	height, width := values.Dims()
	grey := New(width, height, 1, space)
	for y := range height {
		for x := range width {
			grey.Pix[y*width+x] = float32(values.At(y, x))
		}
	}
	grey.mustBeFinite()
	return grey
}
