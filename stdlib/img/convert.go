package img

import (
	"errors"
	"image"
	"image/color"
	"image/draw"
	"sync"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// From converts any Go image to an [SRGB] one, with one channel if its type is grey. Whatever is
// transparent is laid over black. An [*Image] is copied as it is.
func From(source image.Image) *Image {
	if source == nil {
		panic(errors.New("the image is nil"))
	}
	if m, ok := source.(*Image); ok {
		return m.Clone()
	}
	return orientation{}.convert(source)
}

// convert is [From], and turns the image upright without a second copy.
func (o orientation) convert(source image.Image) *Image {
	bounds := source.Bounds()
	channels := 3
	if model := source.ColorModel(); model == color.GrayModel || model == color.Gray16Model {
		channels = 1
	}
	var fill func(row []float32, y int)
	switch s := source.(type) {
	case *image.Gray:
		fill = func(row []float32, y int) { FromBytes(row, s.Pix[s.PixOffset(bounds.Min.X, y):]) }
	case *image.RGBA:
		fill = func(row []float32, y int) { fromRGBA(row, s.Pix[s.PixOffset(bounds.Min.X, y):], false) }
	case *image.NRGBA:
		fill = func(row []float32, y int) { fromRGBA(row, s.Pix[s.PixOffset(bounds.Min.X, y):], true) }
	case *image.YCbCr:
		fill = func(row []float32, y int) { fromYCbCr(row, s, y) }
	case *image.CMYK:
		converted := image.NewRGBA(bounds)
		draw.Draw(converted, bounds, s, bounds.Min, draw.Src)
		return o.convert(converted)
	default:
		at := colorsOf(source)
		fill = func(row []float32, y int) {
			for x := range bounds.Dx() {
				pixel := at(bounds.Min.X+x, y)
				values := [3]float32{float32(pixel.R) / 0xffff, float32(pixel.G) / 0xffff, float32(pixel.B) / 0xffff}
				copy(row[x*channels:], values[:channels])
			}
		}
	}
	return o.assemble(bounds.Dx(), bounds.Dy(), channels, SRGB, func(row []float32, y int) { fill(row, bounds.Min.Y+y) })
}

// colorsOf returns a way to read pixels that allocates nothing for the standard types.
func colorsOf(source image.Image) func(x, y int) color.RGBA64 {
	if direct, ok := source.(image.RGBA64Image); ok {
		return direct.RGBA64At
	}
	return func(x, y int) color.RGBA64 { return color.RGBA64Model.Convert(source.At(x, y)).(color.RGBA64) }
}

func opacity(source image.Image) *Image {
	bounds, at := source.Bounds(), colorsOf(source)
	alpha := New(bounds.Dx(), bounds.Dy(), 1, Data)
	for y := range alpha.Height {
		row := alpha.Row(y)
		for x := range row {
			row[x] = float32(at(bounds.Min.X+x, bounds.Min.Y+y).A) / 0xffff
		}
	}
	return alpha
}

var byteValues = sync.OnceValue(func() *[256]float32 {
	var values [256]float32
	for i := range values {
		values[i] = float32(i) / 255
	}
	return &values
})

// FromBytes fills values with as many bytes, each divided by 255. [Byte] undoes it.
func FromBytes(values []float32, bytes []byte) { vec.FromBytes(values, bytes) }

// ToBytes puts each value in bytes, as [Byte] gives it.
func ToBytes(bytes []byte, values []float32) {
	bytes = bytes[:len(values)]
	for i, v := range values {
		bytes[i] = Byte(v)
	}
}

// fromRGBA rounds what it multiplies by alpha, so that 8 bits still hold the result.
func fromRGBA(row []float32, bytes []byte, multiply bool) {
	table := byteValues()
	for ; len(row) >= 3 && len(bytes) >= 4; row, bytes = row[3:], bytes[4:] {
		r, g, b := bytes[0], bytes[1], bytes[2]
		if a := uint(bytes[3]); multiply && a != 255 {
			r, g, b = uint8((uint(r)*a+127)/255), uint8((uint(g)*a+127)/255), uint8((uint(b)*a+127)/255)
		}
		row[0], row[1], row[2] = table[r], table[g], table[b]
	}
}

// fromYCbCr interpolates halved chroma as libjpeg does, and so as Python and MATLAB do. Go's own
// conversion repeats each sample, which leaves steps along coloured edges.
func fromYCbCr(row []float32, s *image.YCbCr, y int) {
	ratio, bounds, table := s.SubsampleRatio, s.Rect, byteValues()
	otherY := y
	if ratio == image.YCbCrSubsampleRatio420 || ratio == image.YCbCrSubsampleRatio440 {
		otherY = min(max(y-1+2*(y&1), bounds.Min.Y), bounds.Max.Y-1)
	}
	halved := ratio == image.YCbCrSubsampleRatio420 || ratio == image.YCbCrSubsampleRatio422
	first, last := s.COffset(bounds.Min.X, y), s.COffset(bounds.Max.X-1, y)
	toOtherRow := s.COffset(bounds.Min.X, otherY) - first
	// Both chromas of a column, blended between the rows, in the two halves of one number.
	blues, reds := s.Cb, s.Cr
	column := func(at int) uint32 {
		return 3*(uint32(blues[at])<<16|uint32(reds[at])) + (uint32(blues[at+toOtherRow])<<16 | uint32(reds[at+toOtherRow]))
	}
	for i, luma := range s.Y[s.YOffset(bounds.Min.X, y):][:bounds.Dx()] {
		x := bounds.Min.X + i
		var chromas uint32
		if halved {
			near := first + x/2 - bounds.Min.X/2
			chromas = 3*column(near) + column(min(max(near-1+2*(x&1), first), last))
		} else {
			chromas = 4 * column(s.COffset(x, y))
		}
		chromas = (chromas + 8<<16 + 8) >> 4
		r, g, b := color.YCbCrToRGB(luma, uint8(chromas>>16), uint8(chromas))
		*(*[3]float32)(row[3*i:]) = [3]float32{table[r], table[g], table[b]}
	}
}

// screen returns what [Image.At] gives, in a type for which Go's encoders have a fast path.
func (m *Image) screen() image.Image {
	if m.Space == Linear {
		m = m.To(SRGB)
	}
	if m.Channels == 1 {
		grey := image.NewGray(m.Bounds())
		ToBytes(grey.Pix, m.Pix)
		return grey
	}
	shown := image.NewRGBA(m.Bounds())
	parallel.Spans(m.Width*m.Height, 1<<17, func(from, to int) {
		for values, bytes := m.Pix[3*from:3*to], shown.Pix[4*from:]; len(values) >= 3 && len(bytes) >= 4; values, bytes = values[3:], bytes[4:] {
			bytes[0], bytes[1], bytes[2], bytes[3] = Byte(values[0]), Byte(values[1]), Byte(values[2]), 255
		}
	})
	return shown
}
