// Package img holds images of floating-point values, reads and writes them, and filters them.
//
// An [Image] knows its [Space], so that light is never mistaken for the values that a screen is
// sent. Methods return a new image and leave their receiver as it is. They chain, so they panic
// on a caller's mistake, such as a negative size; a notebook shows that as the cell's error.
package img

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// MaxPixels is the most pixels that an image may have: a panorama of 16,384 × 8,192.
const MaxPixels = 1 << 27

// An Image is a grid of pixels of one channel (grey) or three (red, green, blue). It is an
// [image.Image], and shows in a notebook.
type Image struct {
	Width, Height, Channels int
	Space                   Space
	// Pix holds channel c of the pixel at (x, y) at (y*Width+x)*Channels + c. Row 0 is the top.
	Pix []float32
}

// New returns a black image.
func New(width, height, channels int, space Space) *Image {
	if err := checkShape(width, height, channels); err != nil {
		panic(err)
	}
	return &Image{width, height, channels, space, make([]float32, width*height*channels)}
}

func checkShape(width, height, channels int) error {
	switch {
	case width < 1 || height < 1:
		return fmt.Errorf("an image cannot be %d × %d pixels", width, height)
	case width > MaxPixels/height:
		return fmt.Errorf("an image of %d × %d pixels is over the limit of %d pixels", width, height, MaxPixels)
	case channels != 1 && channels != 3:
		return fmt.Errorf("an image has 1 or 3 channels, not %d", channels)
	}
	return nil
}

// Check reports what is wrong with an image that was filled in by other code: a shape that does
// not fit its pixels, or a value that is not finite.
func (m *Image) Check() error {
	if err := m.CheckShape(); err != nil {
		return err
	}
	if vec.Finite(m.Pix) {
		return nil
	}
	i := slices.IndexFunc(m.Pix, func(v float32) bool { return v*0 != 0 })
	return fmt.Errorf("the pixel at x = %d, y = %d is %v", i/m.Channels%m.Width, i/m.Channels/m.Width, m.Pix[i])
}

// CheckShape is [Image.Check] without reading the values.
func (m *Image) CheckShape() error {
	if m == nil {
		return errors.New("the image is nil")
	}
	if err := checkShape(m.Width, m.Height, m.Channels); err != nil {
		return err
	}
	if len(m.Pix) != m.Width*m.Height*m.Channels {
		return fmt.Errorf("an image of %d × %d × %d has %d values", m.Width, m.Height, m.Channels, len(m.Pix))
	}
	return nil
}

// mustFit panics if the image is nil, or its shape does not fit its pixels.
func (m *Image) mustFit() {
	if err := m.CheckShape(); err != nil {
		panic(err)
	}
}

// mustBeFinite is mustFit for a filter that would spread or hide a value that is not finite.
func (m *Image) mustBeFinite() {
	if err := m.Check(); err != nil {
		panic(err)
	}
}

// blank returns a black image of the same shape and space.
func (m *Image) blank() *Image {
	m.mustFit()
	return New(m.Width, m.Height, m.Channels, m.Space)
}

// inBands shares the rows among the cores, in bands that are worth a core's while. cost is roughly
// the number of additions that a value takes.
func (m *Image) inBands(cost int, do func(from, to int)) {
	parallel.Spans(m.Height, max(1<<19/(cost*m.Width*m.Channels), 8), do)
}

func (m *Image) rows(from, to int) []float32 {
	return m.Pix[from*m.Width*m.Channels : to*m.Width*m.Channels]
}

// Clone returns a copy.
func (m *Image) Clone() *Image {
	m.mustFit()
	clone := *m
	clone.Pix = slices.Clone(m.Pix)
	return &clone
}

// Row returns the values of row y. It shares the image's memory.
func (m *Image) Row(y int) []float32 {
	stride := m.Width * m.Channels
	return m.Pix[y*stride : (y+1)*stride : (y+1)*stride]
}

// Pixel returns the channels of one pixel. It shares the image's memory.
func (m *Image) Pixel(x, y int) []float32 {
	return m.Row(y)[x*m.Channels : (x+1)*m.Channels : (x+1)*m.Channels]
}

// Bounds implements [image.Image].
func (m *Image) Bounds() image.Rectangle { return image.Rect(0, 0, m.Width, m.Height) }

// ColorModel implements [image.Image].
func (m *Image) ColorModel() color.Model { return color.RGBAModel }

// At implements [image.Image]. It gives what a screen is sent: [Linear] values are encoded, and
// all are clipped to 0..1 and rounded to 8 bits.
func (m *Image) At(x, y int) color.Color {
	if !image.Pt(x, y).In(m.Bounds()) {
		return color.RGBA{}
	}
	pixel := m.Pixel(x, y)
	var shown [3]uint8
	for c := range shown {
		v := pixel[c%m.Channels]
		if m.Space == Linear {
			v = EncodeSRGB(v)
		}
		shown[c] = Byte(v)
	}
	return color.RGBA{shown[0], shown[1], shown[2], 255}
}

// Byte clips a value to 0..1 and rounds it to 0..255.
func Byte(v float32) uint8 {
	if v > 0 {
		return uint8(min(v, 1)*255 + 0.5)
	}
	return 0
}

// String describes the image.
func (m *Image) String() string {
	kind := "colour"
	if m.Channels == 1 {
		kind = "grey"
	}
	return fmt.Sprintf("%s image, %d × %d pixels, %v", kind, m.Width, m.Height, m.Space)
}
