package cpu

import (
	"context"
	"fmt"
	"slices"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
	"github.com/sheen-lab/sheen/stdlib/internal/team"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/compiler"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/vm"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/vm/opcode"
)

// Sizes depend on the loop alone, never on the machine or its threads, since they set the order of sums.
const (
	largestTile  = 8192 // values: 32 kB, shared by the streams that are copied to scratch memory
	smallestTile = 1024
	chunkWork    = 1 << 19 // values times their cost: some microseconds
	mostChunks   = 256
)

// A loop cuts its shape into tiles, each of which is one call of the machine. A thread takes a chunk of
// consecutive tiles at a time.
type loop struct {
	step  *compiler.Step
	set   simd.Set
	bases *bases

	streams    []stream // loads, random numbers and then outputs
	reductions []reduction
	outer      ir.Shape // numbers of tiles, in the order in which they are visited
	split      int      // the axis of outer that cuts a longer one, so that its last tile may be short

	shapes [2]ir.Shape // of whole tiles and of short ones
	plans  [2]*tilePlan

	tiles, tilesInChunk int
}

// A stream is an access, with its strides from tile to tile and within one.
type stream struct {
	location
	access       compiler.Access
	outer, inner []int
	term         *compiler.Term
	output       *compiler.Output

	seed, step location // of random numbers
}

func newLoop(step *compiler.Step, set simd.Set) *loop {
	l := &loop{step: step, set: set}
	cost := 0
	for _, t := range l.step.Loop.Terms {
		if cost += compiler.Cost(t.Op); t.Op == ir.Variable || t.Op == ir.Uniform {
			l.streams = append(l.streams, stream{access: t.Access, term: t})
		}
	}
	for i := range step.Loop.Outputs {
		l.streams = append(l.streams, stream{access: step.Loop.Outputs[i].Access, output: &step.Loop.Outputs[i]})
	}
	l.cut(l.joinAxes())
	l.tiles = l.outer.Len()
	l.tilesInChunk = max(chunkWork/(l.shapes[0].Len()*(cost+3*len(l.streams))), (l.tiles+mostChunks-1)/mostChunks)
	l.planReductions()
	return l
}

// joinAxes merges the axes that every stream takes as one, and leaves all the strides in inner.
func (l *loop) joinAxes() ir.Shape {
	shape := ir.Shape{1}
	for i := range l.streams {
		l.streams[i].inner = []int{0}
	}
	for axis, length := range l.step.Loop.Shape {
		last := len(shape) - 1
		if axis > 0 && slices.ContainsFunc(l.streams, func(s stream) bool { return s.inner[last] != length*s.access.Strides[axis] }) {
			shape, last = append(shape, 1), last+1
		}
		shape[last] *= length
		for i := range l.streams {
			s := &l.streams[i]
			s.inner = append(s.inner[:last], s.access.Strides[axis])
		}
	}
	return shape
}

// tileShape takes whole inner axes and a part of the next, if possible one that fills the accumulator.
func tileShape(shape ir.Shape, capacity int) ir.Shape {
	axis, inner := len(shape)-1, 1
	for axis > 0 && inner*shape[axis] <= capacity {
		axis, inner = axis-1, inner*shape[axis]
	}
	tile := slices.Clone(shape[axis:])
	if rows := capacity / inner; rows < tile[0] {
		tile[0] = rows
		for _, width := range []int{opcode.Run, vm.Overrun} {
			if unit := width / gcd(width, inner); unit <= rows {
				tile[0] = rows / unit * unit
			}
		}
	}
	return tile
}

func (l *loop) cut(shape ir.Shape) {
	tile, copied := tileShape(shape, largestTile), 0
	for _, s := range l.streams {
		if b := newBox(tile, s.inner[len(shape)-len(tile):]); !b.dense() && !b.inRuns() && b[len(b)-1].stride != 0 {
			copied++
		}
	}
	tile = tileShape(shape, max(smallestTile, largestTile/max(copied, 1)))
	split := len(shape) - len(tile)
	l.shapes[0], l.shapes[1] = tile, slices.Clone(tile)
	l.shapes[1][0] = (shape[split]-1)%tile[0] + 1

	// Reduced axes go last, so that the tiles of each result are consecutive.
	order := make([]int, split+1)
	reducers := slices.Clone(order)
	for axis := range order {
		order[axis] = axis
		for _, s := range l.streams {
			if s.reduces() && s.inner[axis] == 0 {
				reducers[axis]++
			}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return reducers[a] - reducers[b] })
	l.split = slices.Index(order, split)
	for _, axis := range order {
		step := 1
		if axis == split {
			step = tile[0]
		}
		l.outer = append(l.outer, (shape[axis]+step-1)/step)
		for i := range l.streams {
			l.streams[i].outer = append(l.streams[i].outer, l.streams[i].inner[axis]*step)
		}
	}
	for i := range l.streams {
		l.streams[i].inner = l.streams[i].inner[split:]
	}
}

func (s stream) reduces() bool { return s.output != nil && s.output.Combine != ir.Identity }

func (l *loop) bind(b *binder) {
	l.bases, b.slots = b.bases, max(b.slots, firstStreamSlot+len(l.streams))
	for i := range l.streams {
		s := &l.streams[i]
		if s.location = b.locate(s.access.Array); s.access.Array == nil {
			s.seed, s.step = b.locate(s.term.Args[0].Array), b.locate(s.term.Args[1].Array)
		}
	}
	for i := range l.reductions {
		l.reductions[i].partials = b.locate(l.step.Scratch)
	}
	l.plans[0] = l.planTile(b, l.shapes[0])
	if l.plans[1] = l.plans[0]; l.shapes[1][0] != l.shapes[0][0] {
		l.plans[1] = l.planTile(b, l.shapes[1])
	}
}

func (l *loop) run(_ context.Context, t *team.Team) error {
	t.Run(l.chunks(), l)
	if slices.ContainsFunc(l.reductions, func(r reduction) bool { return r.shared }) {
		t.Run(1, (*finish)(l))
	}
	return nil
}

func (l *loop) chunks() int { return (l.tiles + l.tilesInChunk - 1) / l.tilesInChunk }

// The machine finds its operands through these slots.
const (
	scratchSlot = iota
	constantSlot
	firstStreamSlot
)

// A worker is one thread's state within a chunk.
type worker struct {
	slots  []unsafe.Pointer
	copied []int // for each stream, the offset of the tile that is in scratch memory
}

func newWorker(slots int) worker {
	const apart = 16 // from other workers' cache lines
	return worker{make([]unsafe.Pointer, slots+apart), make([]int, slots+apart)}
}

// A position is a tile's index on each outer axis.
type position [compiler.MaxRank]int

func (l *loop) position(tile int) (at position, plan *tilePlan) {
	for axis := len(l.outer) - 1; tile > 0; axis-- {
		at[axis], tile = tile%l.outer[axis], tile/l.outer[axis]
	}
	if at[l.split] == l.outer[l.split]-1 {
		return at, l.plans[1]
	}
	return at, l.plans[0]
}

func (s *stream) offsetAt(at *position) int {
	offset := s.access.Offset
	for axis, stride := range s.outer {
		offset += at[axis] * stride
	}
	return offset
}

// Do runs one chunk.
func (l *loop) Do(thread, chunk int) {
	w := &l.bases.workers[thread]
	scratch := advance(l.bases.working, l.bases.scratchStart+thread*l.bases.scratchLength)
	w.slots[scratchSlot] = scratch
	var previous *tilePlan
	for tile := chunk * l.tilesInChunk; tile < min(l.tiles, (chunk+1)*l.tilesInChunk); tile++ {
		at, plan := l.position(tile)
		w.slots[constantSlot] = unsafe.Pointer(unsafe.SliceData(plan.constants))
		for i := range l.streams {
			if s := &l.streams[i]; s.base != nil {
				w.slots[firstStreamSlot+i] = s.at(s.offsetAt(&at))
			}
		}
		for _, c := range plan.before {
			s := &l.streams[c.stream]
			offset, to := s.offsetAt(&at), advance(scratch, c.scratch)
			if s.base == nil {
				first, second := ir.RandomKeys(*(*float32)(s.seed.at(0)), *(*float32)(s.step.at(0)), s.term.Stream)
				*(*[2]uint32)(to) = [2]uint32{first + uint32(offset), second}
				w.slots[firstStreamSlot+c.stream] = unsafe.Pointer(c.indices)
			} else if plan != previous || offset != w.copied[c.stream] {
				c.box.transfer(l.set, s.at(offset), to, false)
				w.copied[c.stream] = offset
			}
		}
		for i := range plan.folds {
			plan.folds[i].clear(l.set, scratch)
		}
		plan.program.Run(w.slots, plan.length)
		for _, c := range plan.after {
			c.box.transfer(l.set, w.slots[firstStreamSlot+c.stream], advance(scratch, c.scratch), true)
		}
		for i := range plan.folds {
			r := &l.reductions[i]
			l.collect(r, &plan.folds[i], scratch, w.slots[firstStreamSlot+r.stream], chunk, tile)
		}
		previous = plan
	}
}

func (l *loop) String() string {
	var read, written int
	for _, s := range l.streams {
		switch {
		case s.base == nil || slices.Contains(s.access.Strides[:len(l.step.Loop.Shape)], 0):
		case s.output != nil:
			written++
		default:
			read++
		}
	}
	plan := l.plans[0]
	return fmt.Sprintf("loop %v: %d read, %d written, %d reduced, %d copied, %d instructions",
		l.step.Loop.Shape, read, written, len(l.reductions), len(plan.before)+len(plan.after), plan.program.Len())
}
