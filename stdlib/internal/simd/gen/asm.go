// Package gen writes Go assembly for AVX-512, AVX2 and NEON from one description of a kernel.
//
// A kernel is a function of one pointer, to a struct of arguments whose fields it reads by name. Its
// body is Go code that calls the methods of [Asm], once for each instruction set. Methods take the
// destination first, and unless they say otherwise it may be the same register as a source. Offsets,
// strides and lengths are in bytes.
package gen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/simd"
)

// A Reg is a general register. There are twelve, and the zero value is none.
type Reg int

// A Vec is a vector register.
type Vec int

// A Mem is the address Base + Index·Scale + Offset. Index may be absent; Scale is 1, 2, 4 or 8, or 0 for 1.
type Mem struct {
	Base, Index   Reg
	Scale, Offset int
}

// At is the address base + offset.
func At(base Reg, offset int) Mem { return Mem{Base: base, Offset: offset} }

// Indexed is the address base + index.
func Indexed(base, index Reg) Mem { return Mem{Base: base, Index: index} }

// Plus moves an address.
func (m Mem) Plus(offset int) Mem {
	m.Offset += offset
	return m
}

// An Asm collects the instructions of one function.
type Asm struct {
	Set   simd.Set
	Lanes int // values in a vector
	Bytes int // bytes in a vector

	args    string
	text    *strings.Builder
	pool    *[]uint32 // the file's constants
	regs    []Reg     // free
	vectors []Vec     // free
	labels  int
	double  bool // set by Double
	partial bool // loads and stores touch only the lanes chosen by Sweep
	mask    Vec  // those lanes, in AVX2
}

// AX and DI, or R16 and R0, are kept for the methods' own use and for the arguments. R14 may be used
// because Go restores it after an assembly function, and R15 because all constants are file-local.
var (
	x86Names = []string{"", "BX", "CX", "DX", "SI", "R8", "R9", "R10", "R11", "R12", "R13", "R15", "R14"}
	armTemp  = Reg(16)
)

// Vectors is the number of vector registers in a set.
func Vectors(set simd.Set) int {
	if set == simd.AVX2 {
		return 16
	}
	return 32
}

func newAsm(set simd.Set, args string, text *strings.Builder, pool *[]uint32) *Asm {
	a := &Asm{Set: set, Lanes: set.Lanes(), Bytes: 4 * set.Lanes(), args: args, text: text, pool: pool}
	for r := 1; r < len(x86Names); r++ {
		a.regs = append(a.regs, Reg(r))
	}
	for v := range Vectors(set) {
		a.vectors = append(a.vectors, Vec(v))
	}
	return a
}

func take[T Reg | Vec](free *[]T) T {
	if len(*free) == 0 {
		panic(fmt.Sprintf("gen: no %T is free", T(0)))
	}
	lowest := slices.Min(*free)
	*free = slices.DeleteFunc(*free, func(r T) bool { return r == lowest })
	return lowest
}

// Reg takes a free general register.
func (a *Asm) Reg() Reg { return take(&a.regs) }

// Vec takes a free vector register.
func (a *Asm) Vec() Vec { return take(&a.vectors) }

// Vecs takes n free vector registers.
func (a *Asm) Vecs(n int) []Vec {
	vectors := make([]Vec, n)
	for i := range vectors {
		vectors[i] = a.Vec()
	}
	return vectors
}

// Free gives vector registers back.
func (a *Asm) Free(vectors ...Vec) { a.vectors = append(a.vectors, vectors...) }

// FreeRegs gives general registers back.
func (a *Asm) FreeRegs(regs ...Reg) { a.regs = append(a.regs, regs...) }

// Spare is the number of free vector registers.
func (a *Asm) Spare() int { return len(a.vectors) }

func (a *Asm) arm() bool { return a.Set == simd.NEON }

// emit writes one instruction, with operands in the order of Go's assembler.
func (a *Asm) emit(name string, operands ...any) {
	words := make([]string, len(operands))
	for i, operand := range operands {
		words[i] = a.operand(operand)
	}
	fmt.Fprintf(a.text, "\t%s\n", strings.TrimSpace(name+" "+strings.Join(words, ", ")))
}

func (a *Asm) operand(operand any) string {
	switch o := operand.(type) {
	case int:
		return fmt.Sprint("$", o)
	case Reg:
		if a.arm() {
			return fmt.Sprint("R", int(o))
		}
		return x86Names[o]
	case Vec:
		return fmt.Sprint(map[simd.Set]string{simd.AVX2: "Y", simd.AVX512: "Z", simd.NEON: "F"}[a.Set], int(o))
	case Mem:
		text := "(" + a.operand(o.Base) + ")"
		if o.Offset != 0 {
			text = fmt.Sprint(o.Offset, text)
		}
		if o.Index != 0 {
			text += fmt.Sprintf("(%s*%d)", a.operand(o.Index), max(o.Scale, 1))
		}
		return text
	}
	return fmt.Sprint(operand)
}

// word writes an arm64 instruction that Go's assembler lacks, with its three register fields.
func (a *Asm) word(code uint32, d, n, m Vec) {
	a.emit("WORD", fmt.Sprintf("$%#08x", code|uint32(m)<<16|uint32(n)<<5|uint32(d)))
}
