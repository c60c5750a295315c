// Package raster draws gonum's vector graphics as pixels, and writes them as PNG.
//
// Gonum's own raster canvas takes microseconds for each dot and blurs turned text. This one visits
// only the pixels that a mark touches, and stamps repeated marks.
package raster

import (
	"image"
	"image/color"
	"math"
	"unsafe"

	"gonum.org/v1/plot/vg"
)

// A Canvas is a [vg.Canvas] with an opaque white ground.
type Canvas struct {
	width, height int
	pixels        []uint32 // red in the lowest byte
	state
	saved []state
	cover coverage
	trace []spot // scratch for one flattened subpath
}

// A spot is in pixels, from the top left corner.
type spot struct{ x, y float64 }

type state struct {
	origin, right, up spot // where the origin and the unit vectors fall
	ink               color.NRGBA
	lineWidth         vg.Length
	dashes            []vg.Length
	dashOffset        vg.Length
}

// New returns a canvas that shows an area, at about dpi pixels an inch: a whole number of pixels
// fits each side.
func New(area vg.Rectangle, dpi float64) *Canvas {
	size := area.Size()
	c := blank(max(1, int(math.Round(size.X.Dots(dpi)))), max(1, int(math.Round(size.Y.Dots(dpi)))))
	c.origin = spot{0, float64(c.height)}
	c.right, c.up = spot{float64(c.width) / size.X.Points(), 0}, spot{0, -float64(c.height) / size.Y.Points()}
	c.Translate(area.Min.Scale(-1))
	vg.Initialize(c)
	return c
}

func blank(width, height int) *Canvas {
	c := &Canvas{width: width, height: height, pixels: make([]uint32, width*height), cover: newCoverage(width, height)}
	fill(c.pixels, math.MaxUint32)
	return c
}

func fill(pixels []uint32, value uint32) {
	done := min(len(pixels), 16)
	for i := range done {
		pixels[i] = value
	}
	for ; done < len(pixels); done *= 2 {
		copy(pixels[done:], pixels[:done])
	}
}

// Image shares the canvas's pixels. Every machine that sheen runs on is little-endian.
func (c *Canvas) Image() *image.RGBA {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&c.pixels[0])), 4*len(c.pixels))
	return &image.RGBA{Pix: bytes, Stride: 4 * c.width, Rect: image.Rect(0, 0, c.width, c.height)}
}

func (s *state) direction(x, y float64) spot {
	return spot{x*s.right.x + y*s.up.x, x*s.right.y + y*s.up.y}
}

func (s *state) place(p vg.Point) spot {
	d := s.direction(float64(p.X), float64(p.Y))
	return spot{s.origin.x + d.x, s.origin.y + d.y}
}

// magnification is in pixels to a point.
func (s *state) magnification() float64 { return math.Hypot(s.right.x, s.right.y) }

// SetLineWidth implements [vg.Canvas].
func (c *Canvas) SetLineWidth(width vg.Length) { c.lineWidth = width }

// SetLineDash implements [vg.Canvas].
func (c *Canvas) SetLineDash(pattern []vg.Length, offset vg.Length) {
	c.dashes, c.dashOffset = pattern, offset
}

// SetColor implements [vg.Canvas].
func (c *Canvas) SetColor(ink color.Color) {
	if ink == nil {
		ink = color.Black
	}
	c.ink = color.NRGBAModel.Convert(ink).(color.NRGBA)
}

// Rotate implements [vg.Canvas].
func (c *Canvas) Rotate(angle float64) {
	sin, cos := math.Sincos(angle)
	c.right, c.up = c.direction(cos, sin), c.direction(-sin, cos)
}

// Translate implements [vg.Canvas].
func (c *Canvas) Translate(by vg.Point) { c.origin = c.place(by) }

// Scale implements [vg.Canvas].
func (c *Canvas) Scale(x, y float64) { c.right, c.up = c.direction(x, 0), c.direction(0, y) }

// Push implements [vg.Canvas].
func (c *Canvas) Push() { c.saved = append(c.saved, c.state) }

// Pop implements [vg.Canvas].
func (c *Canvas) Pop() { c.state, c.saved = c.saved[len(c.saved)-1], c.saved[:len(c.saved)-1] }

// Fill implements [vg.Canvas], by the non-zero winding rule.
func (c *Canvas) Fill(path vg.Path) {
	c.flatten(path, func(corners []spot, _ bool) { c.cover.polygon(corners...) })
	c.paint()
}

// paint puts the ink on what has been covered.
func (c *Canvas) paint() {
	ink, opacity := pack(c.ink), float32(c.ink.A)*256/255
	c.cover.sweep(func(y, from, to int, part float32) {
		span := c.pixels[y*c.width+from : y*c.width+to]
		weight := uint32(part*opacity + 0.5)
		if weight == 256 {
			fill(span, ink)
			return
		}
		for i, ground := range span {
			span[i] = blend(ground, ink, weight)
		}
	})
}

func pack(ink color.NRGBA) uint32 {
	return uint32(ink.R) | uint32(ink.G)<<8 | uint32(ink.B)<<16 | 0xff<<24
}

// blend mixes in weight parts of ink in 256, with red and blue in one multiplication.
func blend(ground, ink, weight uint32) uint32 {
	const redBlue, green = 0xff00ff, 0xff00
	rest := 256 - weight
	return (ink&redBlue*weight+ground&redBlue*rest+0x800080)>>8&redBlue | (ink&green*weight+ground&green*rest+0x8000)>>8&green | 0xff<<24
}

// flatten visits each subpath as straight lines.
func (c *Canvas) flatten(path vg.Path, visit func(corners []spot, closed bool)) {
	c.trace = c.trace[:0]
	finish := func(closed bool) {
		if len(c.trace) > 1 {
			visit(c.trace, closed)
		}
	}
	for _, step := range path {
		switch step.Type {
		case vg.MoveComp:
			finish(false)
			c.trace = append(c.trace[:0], c.place(step.Pos))
		case vg.LineComp:
			c.trace = append(c.trace, c.place(step.Pos))
		case vg.ArcComp:
			count := 2 + int(min(2*math.Abs(step.Angle)*math.Sqrt(math.Abs(step.Radius.Points())*c.magnification()), 1000))
			for i := range count + 1 {
				sin, cos := math.Sincos(step.Start + step.Angle*float64(i)/float64(count))
				c.trace = append(c.trace, c.place(step.Pos.Add(vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}.Scale(step.Radius))))
			}
		case vg.CurveComp:
			c.traceCurve(step)
		case vg.CloseComp:
			finish(true)
			c.trace = c.trace[:min(1, len(c.trace))]
		}
	}
	finish(false)
}

// traceCurve follows a Bézier curve of one or two control points, by de Casteljau's construction.
func (c *Canvas) traceCurve(step vg.PathComp) {
	var hull [4]spot
	last := min(len(step.Control), 2) + 1
	hull[last] = c.place(step.Pos)
	hull[0] = hull[last]
	if len(c.trace) > 0 {
		hull[0] = c.trace[len(c.trace)-1]
	}
	length := 0.0
	for i := 1; i <= last; i++ {
		if i < last {
			hull[i] = c.place(step.Control[i-1])
		}
		length += hull[i].distance(hull[i-1])
	}
	count := 1 + int(min(1.2*math.Sqrt(length), 1000))
	for i := 1; i <= count; i++ {
		points := hull
		for level := last; level > 0; level-- {
			for k := range level {
				points[k] = points[k].towards(points[k+1], float64(i)/float64(count))
			}
		}
		c.trace = append(c.trace, points[0])
	}
}

func (a spot) plus(b spot) spot  { return spot{a.x + b.x, a.y + b.y} }
func (a spot) minus(b spot) spot { return spot{a.x - b.x, a.y - b.y} }

func (a spot) distance(b spot) float64 {
	return math.Sqrt((a.x-b.x)*(a.x-b.x) + (a.y-b.y)*(a.y-b.y))
}

func (a spot) towards(b spot, part float64) spot {
	return spot{a.x + (b.x-a.x)*part, a.y + (b.y-a.y)*part}
}
