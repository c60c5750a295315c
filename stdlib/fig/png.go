package fig

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/png"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/plot/vg/vgimg"
)

func (d drawing) raster(dpi int) (*image.RGBA, error) {
	canvas := vgimg.NewWith(vgimg.UseWH(d.size.X, d.size.Y), vgimg.UseDPI(dpi))
	if err := d.paint(outlineCanvas{canvas}); err != nil {
		return nil, err
	}
	return canvas.Image().(*image.RGBA), nil
}

func (d drawing) png() ([]byte, error) {
	picture, err := d.raster(printDPI)
	if err != nil {
		return nil, err
	}
	encoded, err := encodePNG(picture)
	if err != nil {
		return nil, err
	}
	// A pHYs chunk after the header gives the picture its size on paper.
	const headerLength = 33
	pixelsPerMetre := uint32(math.Round(printDPI / 0.0254))
	chunk := []byte("\x00\x00\x00\x09pHYs")
	chunk = append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(chunk, pixelsPerMetre), pixelsPerMetre), 1)
	chunk = binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
	return slices.Insert(encoded, headerLength, chunk...), nil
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
// commonest colours stay exact, and the rare ones at smoothed edges move a little.
func compact(picture *image.RGBA) *image.Paletted {
	counts := map[pixel]int{}
	eachRun(picture, func(p pixel, start, end int) { counts[p] += end - start })
	common := slices.SortedFunc(maps.Keys(counts), func(a, b pixel) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	var chosen []pixel
	for tolerance := 10; chosen == nil; tolerance += 1 + tolerance/3 {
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
