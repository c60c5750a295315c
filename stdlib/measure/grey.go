package measure

import (
	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/fft"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// This file makes a pass grey in borrowed memory, since a new image takes longer than most measures.
// The picture is taken as it is, and any other pass as a screen shows it.

// stretchPixels are few enough to stay in the processor's nearest cache.
const stretchPixels = 1024

// fillGrey sets dst to the grey of the pixels in values. It may overwrite spare, which has room for
// them and may be values itself.
func fillGrey(dst, values, spare []float32, space img.Space, pass img.Pass) {
	if pass != img.Picture {
		vec.Clamp(spare[:len(values)], values, 0, 1)
		values = spare[:len(values)]
		if space == img.Linear {
			for i, v := range values {
				values[i] = img.EncodeSRGB(v)
			}
			space = img.SRGB
		}
	}
	if red, _, blue := space.GreyWeights(); len(values) > len(dst) {
		vec.Grey(dst, values, red, blue)
	} else {
		copy(dst, values)
	}
}

func lendPlane(memory *fft.Memory, width, height int) *img.Image {
	return &img.Image{Width: width, Height: height, Channels: 1, Space: img.Data, Pix: memory.Floats(width * height)}
}

// lendGrey may return m itself.
func lendGrey(memory *fft.Memory, m *img.Image, pass img.Pass) *img.Image {
	if m.Channels == 1 && pass == img.Picture {
		return m
	}
	grey := lendPlane(memory, m.Width, m.Height)
	parallel.Spans(len(grey.Pix), 1<<16, func(from, to int) {
		var memory fft.Memory
		defer memory.Release()
		var spare []float32
		if pass != img.Picture {
			spare = memory.Floats(stretchPixels * m.Channels)
		}
		for ; from < to; from += stretchPixels {
			end := min(from+stretchPixels, to)
			fillGrey(grey.Pix[from:end], m.Pix[from*m.Channels:end*m.Channels], spare, m.Space, pass)
		}
	})
	return grey
}

// readGrey is lendGrey for image i of a set that holds the pass as its pictures.
func readGrey(memory *fft.Memory, set *imageset.Set, i int, pass img.Pass) (*img.Image, error) {
	shape, space := set.Shape(), set.Space()
	grey := lendPlane(memory, shape.Width, shape.Height)
	return grey, set.Scan(memory.Floats(stretchPixels*shape.Channels), i, func(offset int, values []float32) {
		fillGrey(grey.Pix[offset/shape.Channels:][:len(values)/shape.Channels], values, values, space, pass)
	})
}

// greyMeasure is a measure of the picture in grey, which compute must neither change nor keep.
func greyMeasure(names []string, compute func(grey *img.Image) []float64) pictureMeasure {
	return pictureMeasure{names: names, grey: true, compute: func(m *img.Image) []float64 {
		var memory fft.Memory
		defer memory.Release()
		return compute(lendGrey(&memory, m, img.Picture))
	}}
}
