package raster

import (
	"math"

	"gonum.org/v1/plot/vg"
)

// Stroke implements [vg.Canvas], with round joins and ends cut square.
func (c *Canvas) Stroke(path vg.Path) {
	if c.lineWidth <= 0 {
		return
	}
	c.flatten(path, func(corners []spot, closed bool) {
		width := c.lineWidth.Points() * c.magnification()
		if closed {
			corners = append(corners, corners[0], corners[0].towards(corners[1], 1e-3))
		} else if len(corners) == 2 {
			width = snap(&corners[0], &corners[1], width)
		}
		c.eachDash(corners, func(dash []spot) { c.cover.line(dash, width/2) })
	})
	c.paint()
}

// snap fits a level or upright line to whole pixels, so that all axes and ticks look alike.
func snap(a, b *spot, width float64) float64 {
	from, to := &a.x, &b.x
	if a.y == b.y {
		from, to = &a.y, &b.y
	}
	if *from != *to || width < 0.75 {
		return width
	}
	width = math.Round(width)
	*from = math.Round(*from-width/2) + width/2
	*to = *from
	return width
}

func (c *Canvas) eachDash(corners []spot, visit func([]spot)) {
	unit, period := c.magnification(), 0.0
	for _, length := range c.dashes {
		period += length.Points() * unit
	}
	if period < 1 {
		visit(corners)
		return
	}
	// The pattern's entries are drawn and skipped in turn; left is what remains of the current one.
	entry, left := 0, c.dashes[0].Points()*unit-math.Mod(c.dashOffset.Points()*unit, 2*period)
	advance := func() {
		entry++
		left += c.dashes[entry%len(c.dashes)].Points() * unit
	}
	for left < 0 {
		advance()
	}
	dash := []spot{corners[0]}
	for i, to := range corners[1:] {
		length := corners[i].distance(to)
		for ; left < length && length < 1e6; advance() {
			cut := corners[i].towards(to, left/length)
			if entry%2 == 0 {
				visit(append(dash, cut))
			}
			dash = append(dash[:0], cut)
		}
		dash, left = append(dash, to), max(0, left-length)
	}
	if entry%2 == 0 {
		visit(dash)
	}
}

// line covers a rectangle for each segment and a fan outside each bend, all wound the same way.
func (c *coverage) line(corners []spot, radius float64) {
	var before spot
	from := corners[0]
	for _, to := range corners[1:] {
		length := from.distance(to)
		if length < 1e-9 {
			continue
		}
		side := spot{(from.y - to.y) * radius / length, (to.x - from.x) * radius / length}
		c.polygon(from.plus(side), to.plus(side), to.minus(side), from.minus(side))
		switch turn := before.x*side.y - before.y*side.x; {
		case before == spot{}:
		case turn > 0:
			c.fan(from, spot{}.minus(side), spot{}.minus(before), radius)
		default:
			c.fan(from, before, side, radius)
		}
		from, before = to, side
	}
}

// fan covers the sector from one radius to another, which is at most half a turn anticlockwise.
func (c *coverage) fan(centre, first, last spot, radius float64) {
	chord := first.distance(last)
	if !(chord*chord > radius) { // the arc is within an eighth of a pixel of its chord
		c.polygon(centre, centre.plus(first), centre.plus(last))
		return
	}
	middle := spot{(first.y - last.y) * radius / chord, (last.x - first.x) * radius / chord}
	c.fan(centre, first, middle, radius)
	c.fan(centre, middle, last, radius)
}
