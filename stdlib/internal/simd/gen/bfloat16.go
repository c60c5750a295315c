package gen

import "fmt"

// evex writes a 512-bit instruction of three registers from the 0F38 map, for those that Go's assembler lacks.
func (a *Asm) evex(prefix, opcode uint32, dst, x, y Vec) {
	not := func(v Vec, bit int) uint32 { return ^uint32(v) >> bit & 1 }
	first := not(dst, 3)<<7 | not(y, 4)<<6 | not(y, 3)<<5 | not(dst, 4)<<4 | 2
	second := ^uint32(x)&15<<3 | 4 | prefix
	third := 0x40 | not(x, 4)<<3
	operands := 0xc0 | uint32(dst)&7<<3 | uint32(y)&7
	fmt.Fprintf(a.text, "\tLONG $%#08x; WORD $%#04x\n", third<<24|second<<16|first<<8|0x62, operands<<8|opcode)
}

// MulAddPairs adds to each lane of dst the two products of the bfloat16 values in that lane of x and y.
// It needs [simd.Set.BFloat16].
func (a *Asm) MulAddPairs(dst, x, y Vec) { a.evex(2, 0x52, dst, x, y) } // VDPBF16PS

// PairOrder sets the register that [Asm.Pair] needs.
func (a *Asm) PairOrder(dst Vec) {
	a.Table(dst, func(lane int) uint32 { return uint32(lane | (lane+a.Lanes)<<16) })
}

// Pair rounds x and y to bfloat16, and puts one of each in every lane of dst. It needs [simd.Set.BFloat16].
func (a *Asm) Pair(dst, x, y, order Vec) {
	a.evex(3, 0x72, dst, y, x) // VCVTNE2PS2BF16
	a.emit("VPERMW", dst, order, dst)
}
