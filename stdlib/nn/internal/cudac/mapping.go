package cudac

import (
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/compiler"
)

// These are the same for every card, so that all add in the same order.
const (
	blockSize  = 256
	manyBlocks = 1024 // fill a large card
	// A thread takes a vector of values only in loops with enough work for the card, and with programs
	// short enough for its registers.
	leastForVectors = 4096
	longestProgram  = 200
	// A reduction is split among blocks if a thread would take more turns than this.
	mostTurns = 64
	// sector is how many values memory gives at the least.
	sector = 8
)

// An axis moves some steps at a time along an axis of the loop.
type axis struct {
	length, source, step int
	reduced              bool
}

func (a axis) stride(access compiler.Access) int { return access.Strides[a.source] * a.step }

// A mapping shares a loop among threads. Each has one index of the kept axes, and takes turns over the
// reduced ones with the other lanes of its block, and with other blocks if the loop is split.
type mapping struct {
	axes        []axis // the last changes fastest
	vector      axis   // what a thread does at once
	reducedAxes uint   // of the loop; the fewest that any output reduces

	kept, reduced           int // how many indices, in vectors
	keptLanes, reducedLanes int
	splits                  int
}

func (m *mapping) keptBlocks() int { return (m.kept + m.keptLanes - 1) / m.keptLanes }

func newMapping(loop *compiler.Loop) mapping {
	m := mapping{vector: axis{length: 1}, kept: 1, reduced: 1}
	var accesses []compiler.Access
	for _, output := range loop.Outputs {
		accesses = append(accesses, output.Access)
		if axes := reducedBy(output, loop.Shape); axes != 0 && (m.reducedAxes == 0 || axes&m.reducedAxes == axes) {
			m.reducedAxes = axes
		}
	}
	for _, t := range loop.Terms {
		if t.Op == ir.Variable || t.Op == ir.Uniform {
			accesses = append(accesses, t.Access)
		}
	}
	m.join(loop.Shape, accesses)
	if len(m.axes) > 0 {
		last := &m.axes[len(m.axes)-1]
		m.vector = *last
		if m.vector.length = 1; loop.Shape.Len() >= leastForVectors && len(loop.Terms) <= longestProgram {
			m.vector.length = min(last.length&-last.length, 4)
		}
		last.length, last.step = last.length/m.vector.length, m.vector.length
		m.tile(accesses)
	}
	m.share()
	return m
}

// join makes one axis of neighbours along which every access runs on.
func (m *mapping) join(shape ir.Shape, accesses []compiler.Access) {
	for source, length := range shape {
		next := axis{length, source, 1, m.reducedAxes&(1<<source) != 0}
		if source > 0 && !slices.ContainsFunc(accesses, func(a compiler.Access) bool { return a.Strides[source-1] != length*a.Strides[source] }) {
			next.length *= m.axes[len(m.axes)-1].length
			m.axes = m.axes[:len(m.axes)-1]
		}
		m.axes = append(m.axes, next)
	}
}

// tile gives a warp a patch of a transposition, so that both sides use whole sectors.
func (m *mapping) tile(accesses []compiler.Access) {
	end := len(m.axes) - 1
	for i, across := range m.axes[:end] {
		if across.length%sector != 0 || !slices.ContainsFunc(accesses, func(a compiler.Access) bool { return across.stride(a) == 1 && m.vector.stride(a) > 1 }) {
			continue
		}
		outer, inner := m.axes[end], m.axes[end]
		inner.length = min(inner.length&-inner.length, 4)
		outer.length, outer.step = outer.length/inner.length, outer.step*inner.length
		m.axes[i].length, m.axes[i].step, across.length = across.length/sector, sector, sector
		m.axes = append(m.axes[:end], outer, across, inner)
		return
	}
}

// share puts first among a block's threads the lanes that run along memory.
func (m *mapping) share() {
	for _, a := range m.axes {
		if a.reduced {
			m.reduced *= a.length
		} else {
			m.kept *= a.length
		}
	}
	room := blockSize
	if !m.vector.reduced {
		room /= min(m.kept, 16)
	}
	m.reducedLanes = powerOfTwoIn(min(room, m.reduced/4))
	m.keptLanes, m.splits = min(m.kept, blockSize/m.reducedLanes), 1
	if turns := m.reduced / m.reducedLanes; turns > mostTurns {
		// A thread's own sum stays short also where there are blocks enough, to bound its rounding.
		m.splits = max(min(turns/8, manyBlocks/m.keptBlocks()), turns/(mostTurns*mostTurns), 1)
	}
}
