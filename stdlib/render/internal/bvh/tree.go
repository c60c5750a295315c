// Package bvh finds where rays meet triangles, through a bounding volume hierarchy in which each
// node has eight children and each leaf eight triangles, so that either is one vector test.
package bvh

import "math"

const (
	width = 8
	// stackSize has room for the siblings on every level that Build can make.
	stackSize = 256
)

// A Point is a place.
type Point = [3]float32

// A Vector is a ray's origin or direction. Unlike an array, it is passed in registers.
type Vector struct{ X, Y, Z float32 }

// A Tree is safe for concurrent use.
type Tree struct {
	nodes  []node // the first is the root
	leaves []leaf
}

// The assembly knows the layouts of node, leaf and query from go_asm.h.
type node struct {
	bounds   [3][2][width]float32 // by axis, then low and high
	children [width]int32         // a node's index, or the complement of a leaf's
	// order lists the children from far to near, four bits each, for each octant of directions.
	order [8]uint32
}

type leaf struct {
	corners   [3][3][width]float32 // by corner, then axis
	triangles [width]int32
}

// A Hit is the point origin + Distance × direction, where the triangle's second and third corners
// have the weights U and V.
type Hit struct {
	Distance, U, V float32
	Triangle       int32
}

// A query is a ray, prepared for the tests of boxes and of triangles.
type query struct {
	origin, inverse Point
	axes            [3]uint32 // the last is the one along which the ray goes fastest
	shear           [2]float32
	octant          uint32
	anyHit          bool
	hit             Hit
}

const missed = -1

// Nearest returns the first hit of a ray. The direction may have any length, and the origin should
// be within a few units of the triangles. No ray slips between triangles that share an edge
// (Woop, Benthin & Wald 2013).
func (t *Tree) Nearest(origin, direction Vector) (hit Hit, found bool) {
	var q query
	q.aim(origin, direction)
	t.search(&q)
	return q.hit, q.hit.Triangle != missed
}

// Blocked reports whether a ray hits anything.
func (t *Tree) Blocked(origin, direction Vector) bool {
	var q query
	q.anyHit = true
	q.aim(origin, direction)
	t.search(&q)
	return q.hit.Triangle != missed
}

// aim compares bits, since branches on a random direction cannot be predicted.
func (q *query) aim(origin, direction Vector) {
	const sign, tiny, huge = 1 << 31, 0x20000000, 0x5f000000 // 1e-19 and 1e19: inverses stay finite and above 0
	x, y, z := math.Float32bits(direction.X), math.Float32bits(direction.Y), math.Float32bits(direction.Z)
	invert := func(bits uint32) float32 { return 1 / math.Float32frombits(min(max(bits&^sign, tiny), huge)|bits&sign) }
	q.origin[0], q.origin[1], q.origin[2] = origin.X, origin.Y, origin.Z
	q.inverse[0], q.inverse[1], q.inverse[2] = invert(x), invert(y), invert(z)
	q.octant = x>>31 | y>>31<<1 | z>>31<<2
	along := max(x<<1&^3, y<<1&^3|1, z<<1&^3|2) & 3
	first, second := 0b001001>>(2*along)&uint32(3), 0b010010>>(2*along)&uint32(3)
	q.axes[0], q.axes[1], q.axes[2] = first, second, along
	steps := Point{direction.X, direction.Y, direction.Z}
	q.shear[0], q.shear[1] = steps[first]*q.inverse[along], steps[second]*q.inverse[along]
	q.hit.Distance, q.hit.Triangle = math.MaxFloat32, missed
}

// Walk shows visit the boxes of the hierarchy from the top down, and opens those for which it
// returns true. A box that is last holds only triangles.
func (t *Tree) Walk(visit func(low, high Point, last bool) bool) { t.walk(0, visit) }

func (t *Tree) walk(index int32, visit func(low, high Point, last bool) bool) {
	n := &t.nodes[index]
	for lane, child := range n.children {
		var low, high Point
		for axis := range low {
			low[axis], high[axis] = n.bounds[axis][0][lane], n.bounds[axis][1][lane]
		}
		if low[0] <= high[0] && visit(low, high, child < 0) && child >= 0 {
			t.walk(child, visit)
		}
	}
}
