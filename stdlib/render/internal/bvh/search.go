package bvh

// searchPortably is the twin of the assembly, for other processors.
func (t *Tree) searchPortably(q *query) {
	var stack [stackSize]struct {
		child int32
		entry float32
	}
	for top := 1; top > 0; {
		top--
		next := stack[top]
		if next.entry > q.hit.Distance {
			continue
		}
		if next.child < 0 {
			t.leaves[^next.child].intersect(q)
			if q.anyHit && q.hit.Triangle != missed {
				return
			}
			continue
		}
		n := &t.nodes[next.child]
		x, y, z := q.octant&1, q.octant>>1&1, q.octant>>2&1
		for place := range width {
			lane := n.order[q.octant&7] >> (4 * place) % width
			entry := max(q.reach(n, 0, x, lane), q.reach(n, 1, y, lane), q.reach(n, 2, z, lane), 0)
			exit := min(q.reach(n, 0, x^1, lane), q.reach(n, 1, y^1, lane), q.reach(n, 2, z^1, lane), q.hit.Distance)
			if entry <= exit {
				stack[top].child, stack[top].entry = n.children[lane], entry
				top++
			}
		}
	}
}

// reach is the distance to one side of a child's box.
func (q *query) reach(n *node, axis, side, lane uint32) float32 {
	return (n.bounds[axis][side][lane] - q.origin[axis]) * q.inverse[axis]
}

// intersect rounds each product, which forbids the compiler to fuse it: two triangles must get
// exactly opposite values for the edge that they share.
func (l *leaf) intersect(q *query) {
	for lane := range width {
		ax, ay, az := q.project(&l.corners[0], lane)
		bx, by, bz := q.project(&l.corners[1], lane)
		cx, cy, cz := q.project(&l.corners[2], lane)
		a, b, c := float32(cx*by)-float32(cy*bx), float32(ax*cy)-float32(ay*cx), float32(bx*ay)-float32(by*ax)
		if min(a, b, c) < 0 && max(a, b, c) > 0 {
			continue
		}
		sum := a + b + c
		distance := (float32(a*az) + float32(b*bz) + float32(c*cz)) * q.inverse[q.axes[2]] / sum
		if distance > 0 && distance < q.hit.Distance {
			q.hit = Hit{distance, b / sum, c / sum, l.triangles[lane]}
		}
	}
}

// project moves a corner into the space in which the ray is the z axis.
func (q *query) project(corner *[3][width]float32, lane int) (x, y, z float32) {
	i, j, k := q.axes[0], q.axes[1], q.axes[2]
	z = corner[k][lane] - q.origin[k]
	return corner[i][lane] - q.origin[i] - float32(q.shear[0]*z), corner[j][lane] - q.origin[j] - float32(q.shear[1]*z), z
}
