package img

import (
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

const maxFootprint = 2001 // pixels across

// A Footprint is the neighbourhood that [Image.Erode] and [Image.Dilate] search: a [Disc] or a [Box].
type Footprint struct {
	// columns run from left to right, as offsets from the pixel. Of any two, one spans all the rows
	// of the other.
	columns []image.Rectangle
}

// Disc returns the pixels within radius, from 0 to 1,000, of the centre. It is scikit-image's disk.
func Disc(radius int) Footprint {
	if radius < 0 || radius > maxFootprint/2 {
		panic(fmt.Errorf("a disc's radius must be from 0 to %d pixels, not %d", maxFootprint/2, radius))
	}
	var disc Footprint
	for x := -radius; x <= radius; x++ {
		reach := int(math.Sqrt(float64(radius*radius - x*x)))
		disc.columns = append(disc.columns, image.Rect(x, -reach, x+1, reach+1))
	}
	return disc
}

// Box returns a rectangle of up to 2,001 pixels a side. An even side has no centre: erosion then
// reaches one pixel further to the left or up, as in OpenCV and SciPy, and dilation one further to
// the right or down, as in SciPy, so that one after the other moves nothing.
func Box(width, height int) Footprint {
	if min(width, height) < 1 || max(width, height) > maxFootprint {
		panic(fmt.Errorf("a box's sides must be from 1 to %d pixels, not %d × %d", maxFootprint, width, height))
	}
	var box Footprint
	for x := -width / 2; x < width-width/2; x++ {
		box.columns = append(box.columns, image.Rect(x, -height/2, x+1, height-height/2))
	}
	return box
}

// String describes the footprint.
func (f Footprint) String() string {
	var bounds image.Rectangle
	pixels := 0
	for _, column := range f.columns {
		bounds, pixels = bounds.Union(column), pixels+column.Dy()
	}
	return fmt.Sprintf("footprint of %d pixels, %d × %d", pixels, bounds.Dx(), bounds.Dy())
}

// Erode gives each pixel, channel by channel, the least value under the footprint, which shrinks
// bright spots. What lies beyond the border is left out.
func (m *Image) Erode(footprint Footprint) *Image {
	return m.extreme(footprint.columns, vec.Min, float32(math.Inf(1)))
}

// Dilate is [Image.Erode] with the greatest value, which makes bright spots grow.
func (m *Image) Dilate(footprint Footprint) *Image {
	turned := make([]image.Rectangle, len(footprint.columns))
	for i, c := range footprint.columns {
		turned[len(turned)-1-i] = image.Rect(1-c.Max.X, 1-c.Max.Y, 1-c.Min.X, 1-c.Min.Y)
	}
	return m.extreme(turned, vec.Max, float32(math.Inf(-1)))
}

// extreme picks, for each row, down the columns of each height, every height building on the one
// before, and then across the columns. The work grows with the footprint's side, not with its area.
func (m *Image) extreme(columns []image.Rectangle, pick func([]float32, ...[]float32), beyond float32) *Image {
	m.mustBeFinite()
	result := m.blank()
	if len(columns) == 0 {
		panic(errors.New("the footprint is empty; make one with img.Disc or img.Box"))
	}
	stride, margin := m.Width*m.Channels, len(columns)/2*m.Channels
	type level struct {
		top, bottom int
		padded      []float32
	}
	m.inBands(len(columns), func(from, to int) {
		var levels []level
		across := make([][]float32, len(columns))
		for i, column := range columns[:(len(columns)+1)/2] {
			if i == 0 || column.Dy() > columns[i-1].Dy() {
				padded := make([]float32, stride+2*margin)
				for k := range margin {
					padded[k], padded[margin+stride+k] = beyond, beyond
				}
				levels = append(levels, level{column.Min.Y, column.Max.Y, padded})
			}
			for _, twin := range [...]int{i, len(columns) - 1 - i} {
				across[twin] = levels[len(levels)-1].padded[margin+columns[twin].Min.X*m.Channels:]
			}
		}
		var down [][]float32
		for y := from; y < to; y++ {
			picked, top, bottom := m.Row(y), y, y+1
			for _, l := range levels {
				down = append(down[:0], picked)
				for ; top > max(y+l.top, 0); top-- {
					down = append(down, m.Row(top-1))
				}
				for ; bottom < min(y+l.bottom, m.Height); bottom++ {
					down = append(down, m.Row(bottom))
				}
				picked = l.padded[margin:][:stride]
				pick(picked, down...)
			}
			pick(result.Row(y), across...)
		}
	})
	return result
}
