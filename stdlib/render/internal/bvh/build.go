package bvh

import (
	"cmp"
	"math"
	"slices"
)

const (
	// Boxes are built from whole numbers of this size, whose minima need no branches.
	step = 1.0 / (1 << 22)
	// margin widens each box by more than the rounding in the test of a ray against it.
	margin = 16
	bins   = 16
	// From this level on, parts are halved by count, which bounds the depth for any input.
	balancedLevel = 16
)

type corner struct{ x, y, z int32 }

func (a corner) min(b corner) corner { return corner{min(a.x, b.x), min(a.y, b.y), min(a.z, b.z)} }
func (a corner) max(b corner) corner { return corner{max(a.x, b.x), max(a.y, b.y), max(a.z, b.z)} }
func (a corner) dot(b corner) int32  { return a.x*b.x + a.y*b.y + a.z*b.z }

type box struct{ low, high corner }

var nothing = box{corner{1 << 24, 1 << 24, 1 << 24}, corner{-1 << 24, -1 << 24, -1 << 24}}

func (a box) join(b box) box { return box{a.low.min(b.low), a.high.max(b.high)} }

// middle is twice the centre.
func (a box) middle() corner {
	return corner{a.low.x + a.high.x, a.low.y + a.high.y, a.low.z + a.high.z}
}

func (a box) area() float32 {
	x, y, z := float32(a.high.x-a.low.x), float32(a.high.y-a.low.y), float32(a.high.z-a.low.z)
	return x*y + y*z + z*x
}

type item struct {
	box
	triangle int32
}

// A part is some triangles and the box round them.
type part struct {
	box
	items []item
}

func partOf(items []item) part {
	all := nothing
	for i := range items {
		all = all.join(items[i].box)
	}
	return part{all, items}
}

type builder struct {
	Tree
	corners func(int) *[3]Point
}

// Build arranges at least one triangle by the surface area heuristic (Wald 2007). Coordinates must
// be from −1 to 1.
func Build(count int, corners func(triangle int) *[3]Point) *Tree {
	items := make([]item, count)
	for i := range items {
		bounds := nothing
		for _, p := range corners(i) {
			c := corner{int32(p[0] / step), int32(p[1] / step), int32(p[2] / step)}
			bounds = bounds.join(box{c, c})
		}
		items[i] = item{bounds, int32(i)}
	}
	b := builder{Tree{make([]node, 0, count/24+1), make([]leaf, 0, count/6+1)}, corners}
	b.addNode(partOf(items), 0)
	return &b.Tree
}

func (b *builder) addNode(whole part, level int) int32 {
	var room [width]part
	parts := append(room[:0], whole)
	balanced := level >= balancedLevel
	for len(parts) < width {
		largest, most := -1, float32(-1)
		for i, p := range parts {
			size := p.area()
			if balanced {
				size = float32(len(p.items))
			}
			if len(p.items) > width && size > most {
				largest, most = i, size
			}
		}
		if largest < 0 {
			break
		}
		first, second := parts[largest].split(balanced)
		parts[largest] = first
		parts = append(parts, second)
	}
	index := len(b.nodes)
	b.nodes = append(b.nodes, nodeOf(parts))
	for lane, p := range parts {
		var child int32
		if len(p.items) > width {
			child = b.addNode(p, level+1)
		} else {
			child = ^b.addLeaf(p.items)
		}
		b.nodes[index].children[lane] = child
	}
	return int32(index)
}

func nodeOf(parts []part) (n node) {
	var boxes [width]box
	for lane := range boxes {
		b := nothing
		if lane < len(parts) {
			b = parts[lane].box
		}
		boxes[lane] = b
		for axis, sides := range [3][2]int32{{b.low.x, b.high.x}, {b.low.y, b.high.y}, {b.low.z, b.high.z}} {
			n.bounds[axis][0][lane], n.bounds[axis][1][lane] = float32(sides[0]-margin)*step, float32(sides[1]+margin)*step
		}
	}
	for octant := range int32(4) {
		direction := corner{1 - octant&1*2, 1 - octant&2, 1}
		var ranked [width]int32
		for lane, b := range boxes {
			ranked[lane] = b.middle().dot(direction)*width + int32(lane)
		}
		slices.Sort(ranked[:])
		for place, rank := range ranked {
			lane := uint32(rank) % width
			n.order[octant] |= lane << (4 * (width - 1 - place))
			n.order[octant^7] |= lane << (4 * place)
		}
	}
	return n
}

func (b *builder) addLeaf(items []item) int32 {
	var l leaf
	for lane, it := range items {
		l.triangles[lane] = it.triangle
		for c, p := range b.corners(int(it.triangle)) {
			l.corners[c][0][lane], l.corners[c][1][lane], l.corners[c][2][lane] = p[0], p[1], p[2]
		}
	}
	b.leaves = append(b.leaves, l)
	return int32(len(b.leaves) - 1)
}

// split cuts a part across the axis along which its triangles are most spread out.
func (p part) split(balanced bool) (first, second part) {
	spread := nothing
	for i := range p.items {
		middle := p.items[i].middle()
		spread = spread.join(box{middle, middle})
	}
	var axis corner
	var length int32
	for _, other := range [...]corner{{x: 1}, {y: 1}, {z: 1}} {
		if l := spread.high.dot(other) - spread.low.dot(other); l > length {
			axis, length = other, l
		}
	}
	if balanced || length == 0 {
		slices.SortFunc(p.items, func(a, b item) int { return cmp.Compare(a.middle().dot(axis), b.middle().dot(axis)) })
		half := len(p.items) / 2
		return partOf(p.items[:half]), partOf(p.items[half:])
	}
	start, scale := spread.low.dot(axis), (bins<<32-1)/int64(length)
	binOf := func(it *item) int { return int(int64(it.middle().dot(axis)-start) * scale >> 32) }
	var counts [bins]int
	var boxes [bins]box
	for bin := range boxes {
		boxes[bin] = nothing
	}
	for i := range p.items {
		it := &p.items[i]
		bin := binOf(it)
		counts[bin]++
		boxes[bin] = boxes[bin].join(it.box)
	}
	cut, below, above := cheapestCut(&boxes, &counts, len(p.items))
	lower := 0
	for i, it := range p.items {
		p.items[i], p.items[lower] = p.items[lower], it
		lower += int(uint(binOf(&it)-cut) >> 63)
	}
	return part{below, p.items[:lower]}, part{above, p.items[lower:]}
}

// cheapestCut returns the first bin of the upper side. A leaf costs the same however full it is.
func cheapestCut(boxes *[bins]box, counts *[bins]int, total int) (cut int, below, above box) {
	uppers := *boxes
	for bin := bins - 2; bin > 0; bin-- {
		uppers[bin] = uppers[bin].join(uppers[bin+1])
	}
	lower, count, least := nothing, 0, float32(math.Inf(1))
	for bin := 1; bin < bins; bin++ {
		lower, count = lower.join(boxes[bin-1]), count+counts[bin-1]
		cost := lower.area()*float32((count+width-1)/width) + uppers[bin].area()*float32((total-count+width-1)/width)
		if cost < least {
			cut, below, above, least = bin, lower, uppers[bin], cost
		}
	}
	return cut, below, above
}
