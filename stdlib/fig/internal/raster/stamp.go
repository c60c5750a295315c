package raster

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
)

// phases is the number of places within a pixel, each way, at which a stamp can fall.
const phases = 4

// A Stamp fills one small outline many times over.
type Stamp struct {
	canvas  *Canvas
	outline vg.Path
	reach   int // in pixels from the centre
	masks   [phases * phases][]dab
}

type dab struct {
	offset int32 // in the canvas's pixels
	x, y   int16
	weight uint32 // of 256
}

// NewStamp prepares an outline that lies within radius of the origin.
func (c *Canvas) NewStamp(outline vg.Path, radius vg.Length) *Stamp {
	return &Stamp{canvas: c, outline: outline, reach: int(radius.Points()*c.magnification()) + 2}
}

func (s *Stamp) mask(phaseX, phaseY int) (dabs []dab) {
	small := Canvas{state: s.canvas.state, cover: newCoverage(2*s.reach+1, 2*s.reach+1)}
	small.origin = spot{float64(s.reach) + (float64(phaseX)+0.5)/phases, float64(s.reach) + (float64(phaseY)+0.5)/phases}
	small.flatten(s.outline, func(corners []spot, _ bool) { small.cover.polygon(corners...) })
	small.cover.sweep(func(y, from, to int, part float32) {
		y -= s.reach
		for x := from - s.reach; x < to-s.reach; x++ {
			dabs = append(dabs, dab{int32(y*s.canvas.width + x), int16(x), int16(y), uint32(part*256 + 0.5)})
		}
	})
	return dabs
}

// At fills the outline around a point.
func (s *Stamp) At(centre vg.Point, ink color.NRGBA) {
	c := s.canvas
	at := c.place(centre)
	fineX, fineY := int(math.Floor(at.x*phases)), int(math.Floor(at.y*phases))
	phaseX, phaseY := fineX&(phases-1), fineY&(phases-1)
	mask := &s.masks[phaseY*phases+phaseX]
	if *mask == nil {
		*mask = s.mask(phaseX, phaseY)
	}
	x, y := (fineX-phaseX)/phases, (fineY-phaseY)/phases
	pixels, start := c.pixels, y*c.width+x
	packed, opacity := pack(ink), uint32(ink.A)+uint32(ink.A>>7)
	dabs := *mask
	if x < s.reach || y < s.reach || x >= c.width-s.reach || y >= c.height-s.reach {
		dabs = nil
		for _, d := range *mask {
			if uint(x+int(d.x)) < uint(c.width) && uint(y+int(d.y)) < uint(c.height) {
				dabs = append(dabs, d)
			}
		}
	}
	for _, d := range dabs {
		pixel := &pixels[start+int(d.offset)]
		*pixel = blend(*pixel, packed, d.weight*opacity>>8)
	}
}
