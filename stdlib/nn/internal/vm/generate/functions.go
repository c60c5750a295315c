package main

import (
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/simd/gen"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/vm/opcode"
)

// A pack is a few vectors that take each step together, which hides its latency.
type pack []gen.Vec

// A group is a part x of the accumulator, with room to work.
type group struct {
	*gen.Asm
	x, t, u, v pack
	constant   gen.Vec
}

func (m machine) inGroups(compute func(group)) {
	size := len(m.accumulator) / 4
	if m.Spare() < 3*size+2 {
		size /= 2
	}
	t, u, v, constant := m.Vecs(size), m.Vecs(size), m.Vecs(size), m.Vec()
	for x := range slices.Chunk(m.accumulator, size) {
		compute(group{m.Asm, x, t, u, v, constant})
	}
}

// bits, number and scalar share one register, so each is good until the next.
func (g group) bits(pattern uint32) pack {
	g.Bits(g.constant, pattern)
	return slices.Repeat(pack{g.constant}, len(g.x))
}

func (g group) number(value float32) pack { return g.bits(math.Float32bits(value)) }

func (g group) scalar(m gen.Mem) pack {
	g.Broadcast(g.constant, m)
	return slices.Repeat(pack{g.constant}, len(g.x))
}

func (g group) set(dst pack, value float32) {
	for _, v := range dst {
		g.Constant(v, value)
	}
}

func each(op func(dst, x, y gen.Vec), dst, x, y pack) {
	for i := range dst {
		op(dst[i], x[i], y[i])
	}
}

func unary(op func(dst, x gen.Vec), dst, x pack) {
	for i := range dst {
		op(dst[i], x[i])
	}
}

func shift(op func(dst, x gen.Vec, n int), dst, x pack, n int) {
	unary(func(dst, x gen.Vec) { op(dst, x, n) }, dst, x)
}

func (g group) where(dst, x pack, c gen.Condition, y, yes, no pack) {
	for i := range dst {
		g.Choose(dst[i], x[i], c, y[i], yes[i], no[i])
	}
}

// polynomial takes the highest coefficient first.
func (g group) polynomial(dst, x pack, coefficients ...float32) {
	g.set(dst, coefficients[0])
	for _, c := range coefficients[1:] {
		each(g.Horner, dst, x, g.number(c))
	}
}

const sign = 1 << 31

// apply relies on Min and Max passing on a NaN in their second operand.
func (g group) apply(op opcode.Op) {
	x, t, u, v := g.x, g.t, g.u, g.v
	switch op {
	case opcode.Neg:
		each(g.Xor, x, x, g.bits(sign))
	case opcode.Abs:
		each(g.And, x, x, g.bits(sign-1))
	case opcode.NegAbs:
		each(g.Or, x, x, g.bits(sign))
	case opcode.Square:
		each(g.Mul, x, x, x)
	case opcode.Floor:
		unary(g.Floor, x, x)
	case opcode.Sqrt:
		unary(g.Sqrt, x, x)
	case opcode.Exp: // 2ⁿ is applied in two halves, each of which is a normal number
		each(g.Min, t, g.number(89), x)
		each(g.Max, t, g.number(-104), t)
		g.split(2*127, true)
		shift(g.ShiftRight, t, u, 1)
		each(g.SubInt, u, u, t)
		shift(g.ShiftLeft, t, t, 23)
		shift(g.ShiftLeft, u, u, 23)
		each(g.Horner, v, t, t)
		each(g.Mul, x, v, u)
	case opcode.Log:
		g.log()
	case opcode.Tanh: // −m / (m + 2), with m = exp(−2|x|) − 1
		each(g.Or, t, x, g.bits(sign))
		each(g.Add, t, t, t)
		g.expm1()
		each(g.Add, t, v, g.number(2))
		each(g.Div, v, v, t)
		each(g.And, v, v, g.bits(sign-1))
		each(g.And, x, x, g.bits(sign))
		each(g.Or, x, x, v)
	case opcode.Sigmoid:
		each(g.Xor, t, x, g.bits(sign))
		each(g.Min, t, g.number(88), t)
		g.exp()
		one := g.number(1)
		each(g.Add, v, v, one)
		each(g.Div, x, one, v)
	case opcode.Softplus: // log(1 + e) = 2 atanh(e / (e + 2)), with e = exp(−|x|)
		each(g.Or, t, x, g.bits(sign))
		g.exp()
		each(g.Add, t, v, g.number(2))
		each(g.Div, t, v, t)
		g.twiceAtanh(7)
		each(g.Max, x, g.number(0), x)
		each(g.Add, x, x, v)
	case opcode.ELU:
		each(g.Min, t, g.number(0), x)
		g.expm1()
		each(g.Max, x, v, x)
	}
}

// split writes t as n·log 2 + r. It leaves n + bias in the low bits of u, and exp(r) − 1 in v. Unless
// it is exact, rounding in log 2 adds 2e-9·n to r.
func (g group) split(bias float32, exact bool) {
	const high = float32(math.Ln2)
	t, u, v := g.t, g.u, g.v
	rounder := 3<<22 + bias // adding it leaves no bits for a fraction
	g.set(u, rounder)
	each(g.MulAdd, u, t, g.number(math.Log2E))
	each(g.Sub, v, u, g.number(rounder))
	each(g.MulSub, t, v, g.number(high))
	if exact {
		each(g.MulSub, t, v, g.number(float32(math.Ln2-float64(high))))
	}
	g.polynomial(v, t, 1.0/720, 1.0/120, 1.0/24, 1.0/6, 1.0/2, 1)
	each(g.Mul, v, v, t)
}

// power leaves u and v such that exp t = u·(1 + v), for t up to 88.
func (g group) power() {
	each(g.Max, g.t, g.number(-88), g.t)
	g.split(127, false)
	shift(g.ShiftLeft, g.u, g.u, 23)
}

// exp is v = exp t.
func (g group) exp() {
	g.power()
	each(g.Horner, g.v, g.u, g.u)
}

// expm1 is v = exp t − 1.
func (g group) expm1() {
	g.power()
	each(g.Sub, g.t, g.u, g.number(1))
	each(g.Horner, g.v, g.u, g.t)
}

// twiceAtanh is v = 2 atanh t, from the first terms of its series.
func (g group) twiceAtanh(terms int) {
	coefficients := make([]float32, terms)
	for i := range coefficients {
		coefficients[terms-1-i] = 2 / float32(2*i+1)
	}
	each(g.Mul, g.u, g.t, g.t)
	g.polynomial(g.v, g.u, coefficients...)
	each(g.Mul, g.v, g.v, g.t)
}

// log writes x as 2ⁿ·m, with m between √½ and √2, where log m = 2 atanh((m − 1) / (m + 1)).
func (g group) log() {
	x, t, u, v := g.x, g.t, g.u, g.v
	exponent := func() {
		each(g.SubInt, u, x, g.number(math.Sqrt2/2))
		shift(g.ShiftRightSigned, u, u, 23)
	}
	exponent()
	shift(g.ShiftLeft, u, u, 23)
	each(g.SubInt, t, x, u)
	one := g.number(1)
	each(g.Add, u, t, one)
	each(g.Sub, t, t, one)
	each(g.Div, t, t, u)
	g.twiceAtanh(4)
	exponent()
	unary(g.ToFloat, u, u)
	each(g.MulAdd, v, u, g.number(math.Ln2))

	g.where(v, x, gen.Less, g.number(float32(math.Inf(1))), v, x)
	g.set(t, float32(math.Inf(-1)))
	g.set(u, float32(math.NaN()))
	zero := g.number(0)
	g.where(v, x, gen.Equal, zero, t, v)
	g.where(x, x, gen.Less, zero, u, v)
}

// hash is ir.RandomFromKeys.
func (g group) hash(keys gen.Reg) {
	x := g.x
	stir := func(bits int) {
		shift(g.ShiftRight, g.t, x, bits)
		each(g.Xor, x, x, g.t)
	}
	each(g.AddInt, x, x, g.scalar(gen.At(keys, 0)))
	stir(16)
	each(g.MulInt, x, x, g.bits(0x21f0aaad))
	each(g.Xor, x, x, g.scalar(gen.At(keys, 4)))
	stir(15)
	each(g.MulInt, x, x, g.bits(0x735a2d97))
	stir(15)
	shift(g.ShiftRight, x, x, 8)
	unary(g.ToFloat, x, x)
	each(g.Mul, x, x, g.number(0x1p-24))
}
