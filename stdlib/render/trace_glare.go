package render

import (
	"math"

	"github.com/sheen-lab/sheen/stdlib/img"
)

const (
	glareLevels = 4
	glareWidth  = 256 // of the finest level; each is half as fine as the last
)

// A glareMap holds the greatest luminance in and next to each cell of a panorama.
type glareMap [glareLevels]*img.Image

func newGlareMap(panorama *img.Image) *glareMap {
	var levels glareMap
	luminance := panorama.Grey()
	for level := range levels {
		width := glareWidth >> level
		peaks := img.New(width, width/2, 1, img.Data)
		for y := range luminance.Height {
			cells := peaks.Row(y * peaks.Height / luminance.Height)
			for x, value := range luminance.Row(y) {
				if cell := &cells[x*width/luminance.Width]; value > *cell {
					*cell = value
				}
			}
		}
		left, right := peaks.ShiftWith(-1, 0, img.Wrap), peaks.ShiftWith(1, 0, img.Wrap)
		for i := range left.Pix {
			left.Pix[i] = max(left.Pix[i], peaks.Pix[i], right.Pix[i])
		}
		levels[level], luminance = left.Dilate(img.Box(1, 3)), peaks
	}
	return &levels
}

// near gives the greatest luminance within about that many radians of a direction, up to 15°.
func (g *glareMap) near(direction Vector, reach float32) float32 {
	level := 0
	for cell := float32(2 * math.Pi / glareWidth); cell < reach && level < glareLevels-1; cell *= 2 {
		level++
	}
	peaks := g[level]
	u, v := panoramaPlace(direction)
	return peaks.Pix[cellOf(v, peaks.Height)*peaks.Width+cellOf(u, peaks.Width)]
}
