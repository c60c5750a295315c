package raster

import (
	"encoding/binary"
	"image"
	"image/draw"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
)

// Pixels returns the whole pixels that an upright box covers.
func (c *Canvas) Pixels(box vg.Rectangle) image.Rectangle {
	a, b := c.place(box.Min), c.place(box.Max)
	return image.Rect(int(math.Round(a.x)), int(math.Round(a.y)), int(math.Round(b.x)), int(math.Round(b.y)))
}

// DrawImage implements [vg.Canvas] for upright images.
func (c *Canvas) DrawImage(box vg.Rectangle, picture image.Image) {
	if target := c.Pixels(box); !target.Empty() && !picture.Bounds().Empty() {
		resampled, operation := Resample(picture, target.Size()), draw.Over
		if resampled.Opaque() {
			operation = draw.Src
		}
		draw.Draw(c.Image(), target, resampled, image.Point{}, operation)
	}
}

// Resample gives each new pixel the mean of the area that it covers. Unlike interpolation, this
// keeps the pixels of an enlarged picture sharp.
func Resample(picture image.Image, size image.Point) *image.RGBA {
	source, ok := picture.(*image.RGBA)
	if !ok || source.Rect.Min != (image.Point{}) {
		source = image.NewRGBA(image.Rectangle{Max: picture.Bounds().Size()})
		draw.Draw(source, source.Rect, picture, picture.Bounds().Min, draw.Src)
	}
	if source.Rect.Size() == size {
		return source
	}
	result := image.NewRGBA(image.Rectangle{Max: size})
	columns := overlaps(source.Rect.Dx(), size.X)
	// Two channels share each sum, 32 bits apart.
	sums := make([][2]uint64, source.Rect.Dx())
	var above []overlap
	for y, rows := range overlaps(source.Rect.Dy(), size.Y) {
		if slices.Equal(rows, above) {
			copy(result.Pix[y*result.Stride:], result.Pix[(y-1)*result.Stride:][:result.Stride])
			continue
		}
		above = rows
		clear(sums)
		for _, row := range rows {
			pixels := source.Pix[row.index*source.Stride:]
			for x := range sums {
				p := uint64(binary.LittleEndian.Uint32(pixels[4*x:]))
				sums[x][0] += (p&0xff | p&0xff00<<24) * row.weight
				sums[x][1] += (p>>16&0xff | p&0xff000000<<8) * row.weight
			}
		}
		for x, parts := range columns {
			const half = 1<<23 | 1<<55
			first, second := uint64(half), uint64(half)
			for _, part := range parts {
				first += sums[part.index][0] * part.weight
				second += sums[part.index][1] * part.weight
			}
			binary.LittleEndian.PutUint32(result.Pix[y*result.Stride+4*x:],
				uint32(first>>24&0xff|first>>56<<8|second>>24&0xff<<16|second>>56<<24))
		}
	}
	return result
}

type overlap struct {
	index  int
	weight uint64 // of 4,096
}

// overlaps returns the old pixels that each new one covers.
func overlaps(old, count int) [][]overlap {
	all, parts := make([][]overlap, count), make([]overlap, 0, old+count)
	for i := range all {
		start, given := len(parts), 0
		for index := i * old / count; index*count < (i+1)*old; index++ {
			reached := 4096 * (min((index+1)*count, (i+1)*old) - i*old) / old
			parts, given = append(parts, overlap{index, uint64(reached - given)}), reached
		}
		all[i] = parts[start:]
	}
	return all
}
