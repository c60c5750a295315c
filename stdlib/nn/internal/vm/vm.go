// Package vm runs elementwise programs on an accumulator machine. The accumulator is half of the
// processor's vector registers, and each instruction jumps straight to the next, so a chain of
// operations runs nearly as fast as compiled code, with its memory traffic behind its arithmetic.
package vm

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/internal/simd"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/vm/opcode"
)

//go:generate go run ./generate

// Overrun is more than the number of values by which a program may pass the end of a dense operand.
const Overrun = 256

const word = bits.UintSize / 8

// An Operand is memory at an offset from one of the addresses that [Program.Run] is given.
type Operand struct {
	slot, offset, mask int // in bytes
	table              *int
}

// The mask of a dense operand says how far it moves with the values. Others use it as a mark.
const (
	moving, still     = -1, 0
	single, repeating = 1, 2
)

// Scalar is one value. Offsets count values.
func Scalar(slot, offset int) Operand { return Operand{word * slot, 4 * offset, single, nil} }

// Dense is as many consecutive values as are computed, rounded up to the accumulator's width.
func Dense(slot, offset int) Operand { return Operand{word * slot, 4 * offset, moving, nil} }

// Temporary is room for one accumulator.
func Temporary(slot, offset int) Operand { return Operand{word * slot, 4 * offset, still, nil} }

// Listed is the values that a table lists.
func Listed(slot, offset int, table *Table) Operand {
	return Operand{word * slot, 4 * offset, table.mask, &table.offsets[0]}
}

// A Table holds the offset of each run of values.
type Table struct {
	offsets []int // in bytes
	mask    int
}

// NewTable lists where each run of length values starts. Runs that only fill up the accumulator repeat
// the last one; they are stored first, so that the real values replace them.
func NewTable(length int, offset func(index int) int) *Table {
	t := &Table{make([]int, (length+Overrun-1)/Overrun*Overrun/opcode.Run), repeating}
	for i := range t.offsets {
		t.offsets[i] = 4 * offset(min(i, (length-1)/opcode.Run)*opcode.Run)
		if runs := opcode.Period / opcode.Run; i%(Overrun/opcode.Run) >= runs && t.offsets[i] != t.offsets[i-runs] {
			t.mask = still
		}
	}
	return t
}

// Mode returns how the operand is addressed.
func (o Operand) Mode() opcode.Mode {
	switch {
	case o.table != nil:
		return opcode.Table
	case o.mask == single:
		return opcode.Scalar
	}
	return opcode.Dense
}

type instruction struct {
	handler uintptr
	code    opcode.Code
	x, y    Operand
}

// A Program is a list of instructions.
type Program struct {
	set          simd.Set
	instructions []instruction
}

// New returns an empty program.
func New(set simd.Set) *Program { return &Program{set: set} }

// Add appends an instruction. The last must be [opcode.End].
func (p *Program) Add(op opcode.Op, operands ...Operand) {
	in := instruction{code: opcode.Code{Op: op}}
	if len(operands) > 0 {
		in.x, in.code.X = operands[0], operands[0].Mode()
	}
	if len(operands) > 1 {
		in.y, in.code.Y = operands[1], operands[1].Mode()
	}
	if cyclic := (opcode.Code{Op: op, X: opcode.Cycle}); in.x.mask == repeating {
		if _, exists := handlers()[p.set][cyclic]; exists {
			in.code = cyclic
		}
	}
	handler, ok := handlers()[p.set][in.code]
	if !ok {
		panic("vm: an operand's mode does not suit its operation")
	}
	in.handler = handler
	p.instructions = append(p.instructions, in)
}

// Len returns the number of instructions.
func (p *Program) Len() int { return len(p.instructions) }

type machine struct {
	program *instruction
	slots   *unsafe.Pointer
	bytes   int
}

// Run computes length values, and some more if that does not fill the accumulator.
func (p *Program) Run(slots []unsafe.Pointer, length int) {
	handle(p.set, int(opcode.Start), &machine{&p.instructions[0], &slots[0], 4 * length})
}

type directory struct{ addresses *uintptr }

var handlers = sync.OnceValue(func() map[simd.Set]map[opcode.Code]uintptr {
	codes, all := opcode.All(), map[simd.Set]map[opcode.Code]uintptr{}
	for _, set := range simd.Available() {
		addresses := make([]uintptr, len(codes))
		locate(set, &directory{&addresses[0]})
		all[set] = map[opcode.Code]uintptr{}
		for i, code := range codes {
			all[set][code] = addresses[i]
		}
	}
	return all
})

type matrices struct {
	to, from                          unsafe.Pointer
	toStride, fromStride, rows, bytes int
}

// Rows applies an operation to a matrix, and touches nothing outside it. Strides count values.
func Rows(set simd.Set, op opcode.RowOp, to unsafe.Pointer, toStride int, from unsafe.Pointer, fromStride, rows, columns int) {
	if op == opcode.CopyRows && columns == 1 { // a mask would cost more than the value
		for row := range rows {
			*(*float32)(unsafe.Add(to, 4*row*toStride)) = *(*float32)(unsafe.Add(from, 4*row*fromStride))
		}
		return
	}
	eachRow(set, int(op), &matrices{to, from, 4 * toStride, 4 * fromStride, rows, 4 * columns})
}
