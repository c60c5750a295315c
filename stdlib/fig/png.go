package fig

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/sheen-lab/sheen/stdlib/fig/internal/raster"
)

const (
	maxPixels = 200_000_000
	// A notebook's photographs stay exact while they take fewer bytes than this.
	losslessBudget = 150_000
)

func (d drawing) raster(dpi float64) (*image.RGBA, error) {
	if count := d.size.X.Dots(dpi) * d.size.Y.Dots(dpi); count > maxPixels {
		return nil, fmt.Errorf("there would be %.0f pixels, and the limit is %d; lower the Resolution", count, maxPixels)
	}
	canvas := raster.New(vg.Rectangle{Max: d.size}, dpi)
	return canvas.Image(), d.paint(canvas)
}

func (d drawing) png() ([]byte, error) {
	picture, err := d.raster(d.dpi)
	if err != nil {
		return nil, err
	}
	return raster.PNG(picture, d.dpi), nil
}

// encodeSmall encodes a picture for a notebook.
func encodeSmall(picture *image.RGBA, holds traits) (mediaType string, content []byte, err error) {
	if !holds.photographs {
		content, err = encodePNG(compact(picture, holds.ramps))
		return "image/png", content, err
	}
	if content = raster.PNG(picture, screenDPI); len(content) <= losslessBudget {
		return "image/png", content, nil
	}
	var lossy bytes.Buffer
	if err := jpeg.Encode(&lossy, picture, &jpeg.Options{Quality: 90}); err != nil || lossy.Len() > len(content) {
		return "image/png", content, err
	}
	return "image/jpeg", lossy.Bytes(), nil
}

func encodePNG(picture image.Image) ([]byte, error) {
	var encoded bytes.Buffer
	err := png.Encode(&encoded, picture)
	return encoded.Bytes(), err
}

// A pixel is four bytes of an [image.RGBA], read as a little-endian number.
type pixel uint32

func (p pixel) distance(q pixel) (largest int) {
	for shift := 0; shift < 24; shift += 8 {
		difference := int(p>>shift&0xff) - int(q>>shift&0xff)
		largest = max(largest, difference, -difference)
	}
	return largest
}

// compact returns an opaque picture in 256 colours, which makes its file much smaller. The
// commonest colours stay exact, and the rare ones at smoothed edges move a little: less if the
// picture has ramps, which would show steps.
func compact(picture *image.RGBA, ramps bool) *image.Paletted {
	counts := map[pixel]int{}
	eachRun(picture, func(p pixel, start, end int) { counts[p] += end - start })
	common := slices.SortedFunc(maps.Keys(counts), func(a, b pixel) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	var chosen []pixel
	tolerance := 10
	if ramps {
		tolerance = 2
	}
	for ; chosen == nil; tolerance += 1 + tolerance/3 {
		chosen = representatives(common, tolerance)
	}
	small := image.NewPaletted(picture.Rect, nil)
	for _, p := range chosen {
		small.Palette = append(small.Palette, color.RGBA{uint8(p), uint8(p >> 8), uint8(p >> 16), 255})
	}
	nearest := make(map[pixel]uint8, len(common))
	for _, p := range common {
		best, least := 0, math.MaxInt
		for i, q := range chosen {
			if distance := p.distance(q); distance < least {
				best, least = i, distance
			}
		}
		nearest[p] = uint8(best)
	}
	eachRun(picture, func(p pixel, start, end int) {
		index := nearest[p]
		for i := start; i < end; i++ {
			small.Pix[i] = index
		}
	})
	return small
}

// representatives returns colours such that all others are within tolerance of one, or nil if
// that takes more than 256.
func representatives(colors []pixel, tolerance int) (chosen []pixel) {
	const exact = 24
	for i, p := range colors {
		if i < exact || !slices.ContainsFunc(chosen, func(q pixel) bool { return p.distance(q) <= tolerance }) {
			if chosen = append(chosen, p); len(chosen) > 256 {
				return nil
			}
		}
	}
	return chosen
}

// eachRun visits each run of equal pixels.
func eachRun(picture *image.RGBA, visit func(p pixel, start, end int)) {
	at := func(i int) pixel { return pixel(binary.LittleEndian.Uint32(picture.Pix[4*i:])) }
	for start, count := 0, len(picture.Pix)/4; start < count; {
		p, end := at(start), start+1
		for end < count && at(end) == p {
			end++
		}
		visit(p, start, end)
		start = end
	}
}
