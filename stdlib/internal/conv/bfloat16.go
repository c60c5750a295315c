package conv

// In bfloat16 each 32-bit lane holds two values from along a product's depth: one from its first half and
// one from its second. The operands are rounded and paired just before the product, after any transform.

// pairRows rounds a matrix whose rows are the depth. It may work in place.
func (w *worker) pairRows(to, from stack, depth, columns int) {
	half := ceilDiv(depth, 2)
	w.pair(to, from, from.from(half, 0), depth/2, columns)
	w.pair(to.from(depth/2, 0), from.from(depth/2, 0), stack{address: w.zero}, depth%2, columns)
}

// pairColumns rounds a matrix whose columns are the depth.
func (w *worker) pairColumns(to, from stack, rows, depth int) {
	half := ceilDiv(depth, 2)
	w.pair(to, from, from.from(0, half), rows, depth/2)
	w.pair(to.from(0, depth/2), from.from(0, depth/2), stack{address: w.zero}, rows, depth%2)
}

func (w *worker) pair(to, x, y stack, rows, columns int) {
	if rows > 0 && columns > 0 {
		combine(w.set, pairing, &terms{
			to: to.address, x: x.address, y: y.address, counts: [2]int{1, rows}, bytes: 4 * columns,
			toSteps: steps{0, 4 * to.pitch}, xSteps: steps{0, 4 * x.pitch}, ySteps: steps{0, 4 * y.pitch},
		})
	}
}

// pairPrepared rounds a chunk's transformed weights where they lie.
func (w *worker) pairPrepared(weights stack, c *chunk, width int) {
	for point := range w.points() {
		for _, s := range w.liveSpans(c, point/w.horizontal.Points, point%w.horizontal.Points) {
			matrix := weights.matrix(point).from(s.at, 0)
			w.pairRows(matrix, matrix, s.length, width)
		}
	}
}

// paired returns a product's operands in bfloat16, with their new depth.
func (w *worker) paired(a, b stack, rows, depth, columns int) (stack, stack, int) {
	left, right := w.own(w.pairedSources), b
	if w.gradient {
		w.pairRows(left, a, depth, rows)
	} else {
		w.pairColumns(left, a, rows, depth)
	}
	if !w.prepares {
		right = w.own(w.pairedOthers)
		w.pairRows(right, b, depth, columns)
	}
	return left, right, ceilDiv(depth, 2)
}
