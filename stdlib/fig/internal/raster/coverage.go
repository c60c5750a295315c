package raster

import (
	"math"
	"math/bits"
)

// A coverage finds the exact area of each pixel that polygons cover. Each edge adds to the pixels
// it crosses the change that it makes to the area; a running sum along the row gives the area.
type coverage struct {
	width, height int
	stride        int // a multiple of 64, with room to the right of the last pixel
	changes       []float32
	touched       []uint64 // a bit for each of changes
	top, bottom   int      // the rows that are touched
}

func newCoverage(width, height int) coverage {
	stride := (width + 2 + 63) &^ 63
	return coverage{width, height, stride, make([]float32, stride*height), make([]uint64, stride*height/64), height, 0}
}

func (c *coverage) polygon(corners ...spot) {
	for _, p := range corners {
		if sum := p.x + p.y; math.IsNaN(sum - sum) {
			return
		}
	}
	previous := corners[len(corners)-1]
	for _, p := range corners {
		c.edge(previous, p)
		previous = p
	}
}

func (c *coverage) edge(a, b spot) {
	sign := 1.0
	if a.y > b.y {
		a, b, sign = b, a, -1
	}
	top, bottom := max(a.y, 0), min(b.y, float64(c.height))
	if bottom-top < 1e-9 {
		return
	}
	c.top, c.bottom = min(c.top, int(top)), max(c.bottom, int(math.Ceil(bottom)))
	slope, width := (b.x-a.x)/(b.y-a.y), float64(c.width)
	x := a.x + (top-a.y)*slope
	for row, y := int(top), top; y < bottom; row++ {
		next := float64(row + 1)
		if next > bottom {
			next = bottom
		}
		left, right := x, x+(next-y)*slope
		rise := sign * (next - y)
		x, y = right, next
		if left > right {
			left, right = right, left
		}
		if column := int(left); left >= 0 && right < width && int(right) == column {
			c.add(row*c.stride+column, rise, (left+right)/2-float64(column))
		} else {
			c.cross(row*c.stride, left, right, rise)
		}
	}
}

// cross shares an edge's rise in one row among the pixels that it passes, or the sides of the canvas.
func (c *coverage) cross(start int, left, right, rise float64) {
	width := float64(c.width)
	switch {
	case right <= 0:
		c.add(start, rise, 0)
		return
	case left >= width:
		c.add(start+c.width, rise, 0)
		return
	}
	rate := rise / (right - left)
	if left < 0 {
		c.add(start, -left*rate, 0)
		left = 0
	}
	if right > width {
		c.add(start+c.width, (right-width)*rate, 0)
		right = width
	}
	for column := int(left); left < right; column++ {
		next := min(float64(column+1), right)
		c.add(start+column, (next-left)*rate, (left+next)/2-float64(column))
		left = next
	}
}

// add records a piece of edge within one pixel, whose middle is that far across it.
func (c *coverage) add(index int, rise, across float64) {
	c.changes[index] += float32(rise * (1 - across))
	c.changes[index+1] += float32(rise * across)
	c.touched[index>>6] |= 1 << (index & 63)
	c.touched[(index+1)>>6] |= 1 << ((index + 1) & 63)
}

// sweep visits each run of pixels that are equally covered, and leaves the coverage empty.
func (c *coverage) sweep(visit func(y, from, to int, part float32)) {
	for y := c.top; y < c.bottom; y++ {
		changes, touched := c.changes[y*c.stride:][:c.stride], c.touched[y*c.stride/64:][:c.stride/64]
		sum, from := float32(0), 0
		for i, word := range touched {
			for ; word != 0; word &= word - 1 {
				x := 64*i + bits.TrailingZeros64(word)
				if part := max(sum, -sum); part > 1.0/512 && from < c.width {
					visit(y, from, min(x, c.width), min(part, 1))
				}
				sum, from, changes[x] = sum+changes[x], x, 0
			}
			touched[i] = 0
		}
	}
	c.top, c.bottom = c.height, 0
}
