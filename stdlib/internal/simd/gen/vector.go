package gen

import "github.com/sheen-lab/sheen/stdlib/internal/simd"

func (a *Asm) binary(x86 string, arm uint32, dst, x, y Vec) {
	if a.double {
		x86, arm = doubled(x86, arm)
	}
	if a.arm() {
		a.word(arm, dst, x, y)
		return
	}
	a.emit(x86, y, x, dst)
}

func (a *Asm) unary(x86 string, arm uint32, dst, x Vec) {
	if a.arm() {
		a.word(arm, dst, x, 0)
		return
	}
	a.emit(x86, x, dst)
}

// Move is dst = x.
func (a *Asm) Move(dst, x Vec) {
	switch {
	case dst == x:
	case a.arm():
		a.Or(dst, x, x)
	default:
		a.emit("VMOVAPS", x, dst)
	}
}

// Add is dst = x + y.
func (a *Asm) Add(dst, x, y Vec) { a.binary("VADDPS", 0x4e20d400, dst, x, y) }

// Sub is dst = x − y.
func (a *Asm) Sub(dst, x, y Vec) { a.binary("VSUBPS", 0x4ea0d400, dst, x, y) }

// Mul is dst = x·y.
func (a *Asm) Mul(dst, x, y Vec) { a.binary("VMULPS", 0x6e20dc00, dst, x, y) }

// Div is dst = x / y.
func (a *Asm) Div(dst, x, y Vec) { a.binary("VDIVPS", 0x6e20fc00, dst, x, y) }

// Min is the lesser of x and y. A NaN in y always comes through; one in x does only on NEON.
func (a *Asm) Min(dst, x, y Vec) { a.binary("VMINPS", 0x4ea0f400, dst, x, y) }

// Max is the greater of x and y, with NaN as in [Asm.Min].
func (a *Asm) Max(dst, x, y Vec) { a.binary("VMAXPS", 0x4e20f400, dst, x, y) }

// MulAdd is dst += x·y, rounded once.
func (a *Asm) MulAdd(dst, x, y Vec) { a.binary("VFMADD231PS", 0x4e20cc00, dst, x, y) }

// MulSub is dst −= x·y, rounded once.
func (a *Asm) MulSub(dst, x, y Vec) { a.binary("VFNMADD231PS", 0x4ea0cc00, dst, x, y) }

// MulAddFactor is dst += x·factor, where factor came from [Asm.LoadFactor].
func (a *Asm) MulAddFactor(dst, x, factor Vec) { a.binary("VFMADD231PS", 0x4f801000, dst, x, factor) }

// Horner is dst = dst·x + y, rounded once. NEON needs a free vector register.
func (a *Asm) Horner(dst, x, y Vec) {
	if !a.arm() {
		a.emit("VFMADD213PS", y, x, dst)
		return
	}
	sum := a.Vec()
	a.Move(sum, y)
	a.MulAdd(sum, dst, x)
	a.Move(dst, sum)
	a.Free(sum)
}

// Sqrt is dst = √x.
func (a *Asm) Sqrt(dst, x Vec) { a.unary("VSQRTPS", 0x6ea1f800, dst, x) }

func (a *Asm) rounding(mode string) string {
	if a.Set == simd.AVX512 {
		return "VRNDSCALEPS " + mode + ","
	}
	return "VROUNDPS " + mode + ","
}

// Floor rounds down to a whole number.
func (a *Asm) Floor(dst, x Vec) { a.unary(a.rounding("$9"), 0x4e219800, dst, x) }

// Round rounds to the nearest whole number, and halves to the even one.
func (a *Asm) Round(dst, x Vec) { a.unary(a.rounding("$8"), 0x4e218800, dst, x) }

// ToInt converts to the nearest int32. Values out of range give different results on each set.
func (a *Asm) ToInt(dst, x Vec) { a.unary("VCVTPS2DQ", 0x4e21a800, dst, x) }

// ToFloat converts from int32.
func (a *Asm) ToFloat(dst, x Vec) { a.unary("VCVTDQ2PS", 0x4e21d800, dst, x) }

// And is dst = x & y.
func (a *Asm) And(dst, x, y Vec) { a.binary("VANDPS", 0x4e201c00, dst, x, y) }

// Or is dst = x | y.
func (a *Asm) Or(dst, x, y Vec) { a.binary("VORPS", 0x4ea01c00, dst, x, y) }

// Xor is dst = x ^ y.
func (a *Asm) Xor(dst, x, y Vec) { a.binary("VXORPS", 0x6e201c00, dst, x, y) }

// AddInt adds 32-bit integers.
func (a *Asm) AddInt(dst, x, y Vec) { a.binary("VPADDD", 0x4ea08400, dst, x, y) }

// SubInt subtracts 32-bit integers.
func (a *Asm) SubInt(dst, x, y Vec) { a.binary("VPSUBD", 0x6ea08400, dst, x, y) }

// MulInt keeps the low 32 bits of the product.
func (a *Asm) MulInt(dst, x, y Vec) { a.binary("VPMULLD", 0x4ea09c00, dst, x, y) }

func (a *Asm) shift(x86 string, arm uint32, dst, x Vec, n int) {
	if a.arm() {
		a.word(arm, dst, x, 0)
		return
	}
	a.emit(x86, n, x, dst)
}

// ShiftLeft is dst = x << n, for n from 1 to 31.
func (a *Asm) ShiftLeft(dst, x Vec, n int) { a.shift("VPSLLD", 0x4f005400|uint32(32+n)<<16, dst, x, n) }

// ShiftRight is dst = x >> n, bringing in zeros.
func (a *Asm) ShiftRight(dst, x Vec, n int) {
	a.shift("VPSRLD", 0x6f000400|uint32(64-n)<<16, dst, x, n)
}

// ShiftRightSigned is dst = x >> n, keeping the sign.
func (a *Asm) ShiftRightSigned(dst, x Vec, n int) {
	a.shift("VPSRAD", 0x4f000400|uint32(64-n)<<16, dst, x, n)
}

// Choose is dst = yes in the lanes where the comparison of x with y holds, and no in the others. AVX2 and
// NEON need a free vector register.
func (a *Asm) Choose(dst, x Vec, c Condition, y, yes, no Vec) {
	switch c {
	case NotEqual:
		c, yes, no = Equal, no, yes
	case Less:
		c, x, y = Greater, y, x
	case LessOrEqual:
		c, x, y = GreaterOrEqual, y, x
	}
	predicate := map[Condition]int{Equal: 0, Greater: 30, GreaterOrEqual: 29}[c]
	if a.Set == simd.AVX512 {
		a.emit("VCMPPS", predicate, y, x, "K2")
		a.emit("VBLENDMPS", yes, no, "K2", dst)
		return
	}
	mask := a.Vec()
	defer a.Free(mask)
	if a.arm() {
		a.word(map[Condition]uint32{Equal: 0x4e20e400, Greater: 0x6ea0e400, GreaterOrEqual: 0x6e20e400}[c], mask, x, y)
		a.word(0x6e601c00, mask, yes, no) // BSL
		a.Move(dst, mask)
		return
	}
	a.emit("VCMPPS", predicate, y, x, mask)
	a.emit("VBLENDVPS", mask, yes, no, dst)
}

// Transpose turns a square of Lanes vectors about its diagonal. It needs a free vector register, and
// changes which registers the slice names.
func (a *Asm) Transpose(rows []Vec) {
	spare := a.Vec()
	// Each round exchanges one bit of the row's number with one of the lane's.
	round := func(distance int, low, high func(dst, x, y Vec)) {
		for i := range rows {
			if j := i + distance; i&distance == 0 {
				low(spare, rows[i], rows[j])
				high(rows[j], rows[i], rows[j])
				rows[i], spare = spare, rows[i]
			}
		}
	}
	with := func(x86 string, arm uint32) func(dst, x, y Vec) {
		return func(dst, x, y Vec) { a.binary(x86, arm, dst, x, y) }
	}
	for _, distance := range []int{2, 1} {
		round(distance, with("VUNPCKLPS", 0x4e803800), with("VUNPCKHPS", 0x4e807800))
	}
	for distance := 4; distance < a.Lanes; distance *= 2 {
		if a.Set == simd.AVX2 {
			round(distance, with("VPERM2F128 $0x20,", 0), with("VPERM2F128 $0x31,", 0))
		} else {
			round(distance, with("VSHUFF32X4 $0x88,", 0), with("VSHUFF32X4 $0xdd,", 0))
		}
	}
	a.Free(spare)
}
