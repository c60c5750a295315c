package cpu

import (
	"math"
	"slices"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/compiler"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/vm"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/vm/opcode"
)

// A reduction combines values within each tile, then the tiles of a chunk in turn, and then the chunks
// in pairs. No running sum is long, so tens of millions of values lose only a few ulp.
type reduction struct {
	stream int
	op     opcode.RowOp
	period int // consecutive tiles that have the same results

	// If chunks share results, each has a row of partial ones, numbered chunk + tile/period.
	shared       bool
	partials     location
	start, width int
}

func (l *loop) planReductions() {
	const enoughChunks = 64
	unit := 1
	for i, s := range l.streams {
		if !s.reduces() {
			continue
		}
		r := reduction{stream: i, op: opcode.AddRows, period: 1, width: 1}
		if s.output.Combine == ir.Max {
			r.op = opcode.MaxRows
		}
		for axis, stride := range s.outer {
			if stride == 0 {
				r.period *= l.outer[axis]
			}
		}
		for axis, stride := range s.inner {
			if stride != 0 {
				r.width *= l.shapes[0][axis]
			}
		}
		if l.tiles/r.period >= enoughChunks {
			unit = max(unit, r.period)
		}
		l.reductions = append(l.reductions, r)
	}
	l.tilesInChunk = roundUp(l.tilesInChunk, unit)
	length := 0
	for i := range l.reductions {
		if r := &l.reductions[i]; l.chunks() > 1 && l.tilesInChunk%r.period != 0 {
			r.shared, r.start = true, length
			length += (l.chunks() + l.tiles/r.period) * r.width
		}
	}
	if length > 0 {
		l.step.Scratch = &compiler.Array{Len: length, Layer: l.step.Layer}
	}
}

// A fold reduces one tile, in scratch memory.
type fold struct {
	scratch int
	running int // how many totals the machine keeps, or 0 if it stores every value
	neutral float32
	stages  []stage
	results int
}

// A stage reduces the middle axis of an array of three.
type stage struct{ outer, length, inner int }

func newFold(set simd.Set, b box, op ir.Op) fold {
	f := fold{results: b.len()}
	if op == ir.Max {
		f.neutral = float32(math.Inf(-1))
	}
	// There are as many totals as the widest accumulator holds, or a cycle of them if that accumulator
	// adds itself up first. Either way each total takes few additions.
	if outer := b[len(b)-1]; outer.stride == 0 && len(b) <= 2 && b.len()%opcode.Run == 0 {
		width := roundUp(vm.Overrun, b.period().len())
		if opcode.Period%b.period().len() == 0 && b.len()%vm.Overrun == 0 && op == ir.Sum && opcode.Width(set) == vm.Overrun {
			width = opcode.Period
		}
		if width < b.len() {
			f.running, f.results = width, outer.tileStride
			f.stages = []stage{{1, width / f.results, f.results}}
			return f
		}
	}
	for _, a := range slices.Backward(b) {
		if a.stride == 0 {
			f.results /= a.length
			f.stages = append(f.stages, stage{f.results / a.tileStride, a.length, a.tileStride})
		}
	}
	return f
}

func (f *fold) clear(set simd.Set, scratch unsafe.Pointer) {
	if f.running > 0 {
		vm.Rows(set, opcode.SpreadRows, advance(scratch, f.scratch), 0, unsafe.Pointer(&f.neutral), 0, 1, f.running)
	}
}

// apply works in place, by halves, until so little is left of each row that vectors would get in each
// other's way.
func (s stage) apply(set simd.Set, op opcode.RowOp, values unsafe.Pointer) {
	stride, left := s.length*s.inner, s.length
	for ; left > 1 && (s.inner > 1 || left > opcode.Run); left -= left / 2 {
		vm.Rows(set, op, values, stride, advance(values, (left-left/2)*s.inner), stride, s.outer, left/2*s.inner)
	}
	if s.inner == 1 {
		reduceRows(op, unsafe.Slice((*float32)(values), s.outer*stride), stride, left)
	} else if s.outer > 1 {
		vm.Rows(set, opcode.CopyRows, values, s.inner, values, stride, s.outer, s.inner)
	}
}

// reduceRows combines the first few values of each row, and leaves the results side by side.
func reduceRows(op opcode.RowOp, values []float32, stride, length int) {
	for row, start := 0, 0; start < len(values); row, start = row+1, start+stride {
		result := values[start]
		if op == opcode.AddRows {
			for _, value := range values[start+1 : start+length] {
				result += value
			}
		} else {
			for _, value := range values[start+1 : start+length] {
				result = max(result, value)
			}
		}
		values[row] = result
	}
}

func (r *reduction) row(number int) unsafe.Pointer { return r.partials.at(r.start + number*r.width) }

// collect adds a tile to its results.
func (l *loop) collect(r *reduction, f *fold, scratch, results unsafe.Pointer, chunk, tile int) {
	values := advance(scratch, f.scratch)
	for _, s := range f.stages {
		s.apply(l.set, r.op, values)
	}
	op := r.op
	if tile%r.period == 0 || tile == chunk*l.tilesInChunk {
		op = opcode.CopyRows
	}
	if r.shared {
		results = r.row(chunk + tile/r.period)
	}
	vm.Rows(l.set, op, results, 0, values, 0, 1, f.results)
}

// finish is the task of joining the chunks' partial results.
type finish loop

func (f *finish) Do(_, _ int) {
	l := (*loop)(f)
	for i := range l.reductions {
		r := &l.reductions[i]
		for tile := 0; r.shared && tile < l.tiles; tile += r.period {
			first, last := tile/l.tilesInChunk, (tile+r.period-1)/l.tilesInChunk
			rows, s := r.row(first+tile/r.period), &l.streams[r.stream]
			stage{1, last - first + 1, r.width}.apply(l.set, r.op, rows)
			at, plan := l.position(tile)
			vm.Rows(l.set, opcode.CopyRows, s.at(s.offsetAt(&at)), 0, rows, 0, 1, plan.folds[i].results)
		}
	}
}
