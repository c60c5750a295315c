// Package opcode lists the instructions of package vm, for it and for the generator of its assembly.
package opcode

import "github.com/sheen-lab/sheen/stdlib/internal/simd"

// An Op changes the accumulator a, or memory, given the operands x and y.
type Op uint8

// Operations without operands.
const (
	Start Op = iota // is not in a program, but enters one
	End             // goes back to the first instruction for the next values
	Neg
	Abs
	NegAbs
	Square
	Floor
	Sqrt
	Exp
	Log
	Tanh
	Sigmoid
	Softplus
	ELU
)

// Operations with one operand.
const (
	Load Op = iota + ELU + 1
	Add
	Sub
	SubFrom // x − a
	Mul
	Div
	DivInto // x / a
	Maximum
	Minimum
	AtLeast // a quicker Maximum, for an x that is not NaN unless a is
	AtMost  // likewise for Minimum
	Greater // 1 if a > x, else 0
	Less
	Store // x = a
	Total // x += a
	Peak  // x = max(x, a)
	Count // a = each value's distance from the start of x, as an integer; x is not read
	Fetch // starts to bring x to the cache
	Hash  // a = ir.Random of the index a, where x is followed by the second of its two keys
)

// Operations with two operands.
const (
	Select         Op = iota + Hash + 1 // x if a is not 0, else y
	SelectPositive                      // x if a > 0, else y
)

// A Mode is how an operand is addressed.
type Mode uint8

// The modes.
const (
	Scalar Mode = iota // one value for all
	Dense              // consecutive values
	Table              // runs of [Run] values, at offsets that a table lists
	Cycle              // a table that repeats itself every [Period] values, such as that of a short bias
)

// Numbers of values.
const (
	Run    = 16 // to each entry of a table
	Period = 64 // in the narrowest accumulator
)

// A Code is an operation with the modes of its operands.
type Code struct {
	Op   Op
	X, Y Mode
}

// All lists the codes that exist.
func All() []Code {
	var all []Code
	for op := Start; op <= SelectPositive; op++ {
		xs, ys := []Mode{Scalar}, []Mode{Scalar}
		switch {
		case op >= Select:
			xs, ys = []Mode{Scalar, Dense}, []Mode{Scalar, Dense}
		case op == Store || op == Fetch:
			xs = []Mode{Dense, Table}
		case op == Total:
			xs = []Mode{Table, Cycle}
		case op == Peak || op == Count:
			xs = []Mode{Table}
		case op >= Add && op <= Div:
			xs = []Mode{Scalar, Dense, Table, Cycle}
		case op >= Load && op != Hash:
			xs = []Mode{Scalar, Dense, Table}
		}
		for _, x := range xs {
			for _, y := range ys {
				all = append(all, Code{op, x, y})
			}
		}
	}
	return all
}

// Width is the number of values in the accumulator, which takes half of the vector registers.
func Width(set simd.Set) int {
	if set == simd.AVX512 {
		return 256
	}
	return Period
}

// Byte offsets of the fields of an instruction and of its operands.
const (
	OperandX        = 16
	OperandY        = 48
	InstructionSize = 80

	OperandSlot   = 0
	OperandOffset = 8
	OperandMask   = 16
	OperandTable  = 24
)

// A RowOp is what is done to each row of a matrix, given the same row of a source.
type RowOp uint8

// The operations on rows.
const (
	CopyRows   RowOp = iota
	SpreadRows       // the source's rows have one value
	AddRows
	MaxRows
)
