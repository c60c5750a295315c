// Package fft does two-dimensional Fourier transforms of any size, in float32.
//
// Both directions work down columns, sixteen at a time, with one transposition between the two
// axes. A spectrum is therefore transposed: that of an image w wide and h high has w rows, one for
// each horizontal frequency, and h columns. Frequency 0 comes first, as [Frequency] says.
package fft

import (
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/internal/lanes"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// MaxSide is the greatest width or height that can be transformed.
const MaxSide = 1 << 16

// CheckSize refuses an image with a side over [MaxSide], or with more pixels than a limit.
func CheckSize(width, height, maxPixels int) error {
	switch {
	case max(width, height) > MaxSide:
		return fmt.Errorf("an image of %d × %d pixels has a side over the limit of %d", width, height, MaxSide)
	case width*height > maxPixels:
		return fmt.Errorf("an image of %d × %d pixels is over the limit of %d pixels; resize or crop it", width, height, maxPixels)
	}
	return nil
}

// A Plane is a grid of complex numbers, stored by rows.
type Plane struct {
	Rows, Columns int
	lanes.Complex
}

// Frequency returns the signed number of cycles at an index along an axis of n values. That half
// way along an even axis is negative.
func Frequency(index, n int) int {
	if 2*index >= n {
		return index - n
	}
	return index
}

// HalfColumns returns how many columns to ask of [Forward] for the vertical frequencies from 0 to
// highest. It rounds up to what takes no longer.
func HalfColumns(height, highest int) int {
	return min(height, (highest/lanes.Width+1)*lanes.Width)
}

// Forward sets spectrum to the transform of a real image that is spectrum.Rows wide, without
// scaling. If spectrum has fewer columns than the image has rows, it gets the first so many.
func Forward(spectrum Plane, pixels []float32) {
	width, height := spectrum.Rows, len(pixels)/spectrum.Rows
	columns := min(spectrum.Columns, HalfColumns(height, height/2))
	// Two strips of the image are transformed at once, as the two parts of a complex one.
	eachStrip(lineOf(height), width, 2*lanes.Width, func(b *bench, x, count int) {
		packed := b.own
		if count == 2*lanes.Width {
			packed = lanes.Strip{Complex: lanes.Complex{Re: pixels[x:], Im: pixels[x+lanes.Width:]}, Stride: width}
		} else {
			clear(packed.Re)
			copyRows(packed.Re, pixels[x:], packed.Stride, width, height, count)
		}
		b.transform(b.own, packed)
		lanes.Separate(b.spare[0], b.spare[1], b.own, height, columns)
		spectrum.setRows(x, min(count, lanes.Width), columns, b.spare[0])
		if count > lanes.Width {
			spectrum.setRows(x+lanes.Width, count-lanes.Width, columns, b.spare[1])
		}
	})
	spectrum.transformColumns(columns)
	if columns < spectrum.Columns {
		spectrum.mirror(columns, height)
	}
}

// Complete sets a spectrum from its first columns. Unless those are all, they must be more than half
// of a real image's.
func (p Plane) Complete(first Plane) {
	copyRows(p.Re, first.Re, p.Columns, first.Columns, p.Rows, first.Columns)
	copyRows(p.Im, first.Im, p.Columns, first.Columns, p.Rows, first.Columns)
	p.mirror(first.Columns, p.Columns)
}

// mirror fills in the columns from one on, by the symmetry of a real image's spectrum.
func (p Plane) mirror(from, height int) {
	parallel.Spans(p.Rows, valuesPerTask/p.Columns, func(first, last int) {
		for row := first; row < last; row++ {
			dst := p.Slice(row*p.Columns+from, (row+1)*p.Columns)
			opposite := (p.Rows-row)%p.Rows*p.Columns + height - p.Columns + 1
			lanes.Reverse(dst.Re, p.Re[opposite:], 1)
			lanes.Reverse(dst.Im, p.Im[opposite:], -1)
		}
	})
}

// Inverse sets image to the inverse transform of spectrum times the gains, without dividing by the
// number of pixels. The two planes must not share memory.
func Inverse(image, spectrum Plane, gains ...*Gain) {
	image, spectrum = image.swapped(), spectrum.swapped()
	eachStrip(lineOf(spectrum.Rows), spectrum.Columns, lanes.Width, func(b *bench, x, count int) {
		for _, gain := range gains {
			if gain.strips[x/lanes.Width] == nil {
				rows := image.Slice(x*image.Columns, (x+count)*image.Columns)
				clear(rows.Re)
				clear(rows.Im)
				return
			}
		}
		src := spectrum.strip(x, count, b.own)
		for _, gain := range gains {
			lanes.Weigh(b.own, src, gain.strips[x/lanes.Width])
			src = b.own
		}
		b.transform(b.own, src)
		image.setRows(x, count, image.Columns, b.own)
	})
	image.transformColumns(image.Columns)
}

func (p Plane) swapped() Plane {
	p.Re, p.Im = p.Im, p.Re
	return p
}

// transformColumns transforms the first so many columns in place.
func (p Plane) transformColumns(columns int) {
	eachStrip(lineOf(p.Rows), columns, lanes.Width, func(b *bench, x, count int) {
		strip := p.strip(x, count, b.own)
		b.transform(strip, strip)
		if count < lanes.Width {
			copyRows(p.Re[x:], strip.Re, p.Columns, strip.Stride, p.Rows, count)
			copyRows(p.Im[x:], strip.Im, p.Columns, strip.Stride, p.Rows, count)
		}
	})
}

// strip returns count columns from x on: in place if they fill a strip, and else copied to spare.
func (p Plane) strip(x, count int, spare lanes.Strip) lanes.Strip {
	if count == lanes.Width {
		return lanes.Strip{Complex: p.Slice(x, len(p.Re)), Stride: p.Columns}
	}
	clear(spare.Re)
	copyRows(spare.Re, p.Re[x:], spare.Stride, p.Columns, p.Rows, count)
	copyRows(spare.Im, p.Im[x:], spare.Stride, p.Columns, p.Rows, count)
	return spare
}

// setRows makes the columns of a strip the start of count rows.
func (p Plane) setRows(first, count, length int, strip lanes.Strip) {
	lanes.Transpose(p.Re[first*p.Columns:], strip.Re, p.Columns, strip.Stride, length, count)
	lanes.Transpose(p.Im[first*p.Columns:], strip.Im, p.Columns, strip.Stride, length, count)
}

func copyRows(dst, src []float32, dstStride, srcStride, rows, columns int) {
	for y := range rows {
		copy(dst[y*dstStride:y*dstStride+columns], src[y*srcStride:])
	}
}

// valuesPerTask is the least work that is worth handing to another core.
const valuesPerTask = 1 << 15

// eachStrip calls do for each run of at most step columns, on the idle cores.
func eachStrip(l *line, columns, step int, do func(b *bench, x, count int)) {
	parallel.Spans(columns, max(1, valuesPerTask/(l.length*lanes.Width))*step, func(from, to int) {
		var memory Memory
		defer memory.Release()
		b := l.bench(&memory)
		for x := from; x < to; x += step {
			do(&b, x, min(step, to-x))
		}
	})
}
