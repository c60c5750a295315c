package cpu

import (
	"math"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/vm"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/vm/opcode"
)

// A tilePlan is what a loop does for a tile of one shape.
type tilePlan struct {
	length        int
	before, after []staging
	folds         []fold // one for each reduction
	constants     []uint32
	scratch       int // values used
	program       *vm.Program
}

// A staging passes a stream that the machine cannot address through scratch memory. For random numbers
// it holds their keys.
type staging struct {
	stream, scratch int
	box             box
	indices         *uint32 // of random numbers, where no table can give them
}

func (p *tilePlan) reserve(values int) (offset int) {
	offset = p.scratch
	p.scratch += roundUp(values, alignment)
	return offset
}

func (p *tilePlan) constant(value float32) vm.Operand {
	p.constants = append(p.constants, math.Float32bits(value))
	return vm.Scalar(constantSlot, len(p.constants)-1)
}

func (l *loop) planTile(b *binder, shape ir.Shape) *tilePlan {
	p := &tilePlan{length: shape.Len()}
	a := newAssembler(p, l.step.Loop.Terms)
	for i, s := range l.streams {
		box := newBox(shape, s.inner)
		if operand, ok := l.fetch(b, box, i); ok {
			a.fetches = append(a.fetches, operand)
		}
		switch {
		case s.reduces():
			op, operand := p.reduce(l.set, b, box, s.output.Combine)
			a.output(s.output, op, operand)
		case s.output != nil:
			a.output(s.output, opcode.Store, p.store(b, box, i))
		case s.term.Op == ir.Uniform:
			a.random[s.term] = p.random(b, box, i)
		default:
			a.places[s.term] = place{operand: p.load(b, box, i), load: s.term}
		}
	}
	p.program = a.finish(l.set)
	b.scratchLength = max(b.scratchLength, p.scratch)
	return p
}

// fetch returns what to ask of memory ahead of a stream. Processors that guess it for themselves fall
// behind by a third.
func (l *loop) fetch(b *binder, of box, stream int) (vm.Operand, bool) {
	const ahead = 1024 // values
	s, slot := l.streams[stream], firstStreamSlot+stream
	switch {
	case s.access.Array == nil || s.reduces() || s.output != nil && s.output.Overwrites != nil:
	case of[len(of)-1].stride == 0 || l.tiles*of.len() < 4*ahead:
	case of.dense():
		return vm.Dense(slot, ahead), true
	case of.inRuns():
		return vm.Listed(slot, of.offset(min(ahead, of.len()/2)), b.table(of, of.len())), true
	case l.tiles > 1: // it is copied a tile at a time
		return vm.Listed(slot, s.outer[len(s.outer)-1], b.table(of, of.len())), true
	}
	return vm.Operand{}, false
}

func (p *tilePlan) load(b *binder, of box, stream int) vm.Operand {
	switch slot := firstStreamSlot + stream; {
	case of.scalar() || p.length == 1:
		return vm.Scalar(slot, 0)
	case of.dense():
		return vm.Dense(slot, 0)
	case of.inRuns():
		return vm.Listed(slot, 0, b.table(of, p.length))
	}
	period := of.period()
	at := p.reserve(period.len())
	p.before = append(p.before, staging{stream: stream, scratch: at, box: period})
	if period.len() < p.length {
		return vm.Listed(scratchSlot, at, b.table(box{{period.len(), 1, 1}}, p.length))
	}
	return vm.Dense(scratchSlot, at)
}

func (p *tilePlan) store(b *binder, of box, stream int) vm.Operand {
	switch slot := firstStreamSlot + stream; {
	case of.dense() && p.length%vm.Overrun == 0:
		return vm.Dense(slot, 0)
	case of.inRuns():
		return vm.Listed(slot, 0, b.table(of, p.length))
	}
	at := p.reserve(roundUp(p.length, vm.Overrun))
	p.after = append(p.after, staging{stream: stream, scratch: at, box: of})
	return vm.Dense(scratchSlot, at)
}

func (p *tilePlan) reduce(set simd.Set, b *binder, of box, op ir.Op) (opcode.Op, vm.Operand) {
	f := newFold(set, of, op)
	if f.running == 0 {
		f.scratch = p.reserve(roundUp(p.length, vm.Overrun))
		p.folds = append(p.folds, f)
		return opcode.Store, vm.Dense(scratchSlot, f.scratch)
	}
	f.scratch = p.reserve(f.running + opcode.Run)
	p.folds = append(p.folds, f)
	totals := vm.Listed(scratchSlot, f.scratch, b.cycle(f.running, p.length))
	if op == ir.Max {
		return opcode.Peak, totals
	}
	return opcode.Total, totals
}

// random returns the instructions that make a tile of random numbers.
func (p *tilePlan) random(b *binder, of box, stream int) []instruction {
	keys := p.reserve(2)
	s := staging{stream: stream, scratch: keys}
	index := instruction{opcode.Count, []place{{operand: vm.Listed(scratchSlot, 0, b.table(of, p.length))}}}
	const farthest = 1 << 30 // that Count can tell
	if !of.dense() && !of.inRuns() || of.offset(p.length-1) >= farthest {
		s.indices, index = b.indices(of), instruction{opcode.Load, []place{{operand: vm.Dense(firstStreamSlot+stream, 0)}}}
	}
	p.before = append(p.before, s)
	return []instruction{index, {opcode.Hash, []place{{operand: vm.Scalar(scratchSlot, keys)}}}}
}
