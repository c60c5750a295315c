package gen

import (
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/simd"
)

// Load reads a vector, which need not be aligned.
func (a *Asm) Load(dst Vec, m Mem) {
	switch {
	case a.arm():
		a.emit(a.armMove(), a.simple(m), dst)
	case !a.partial:
		a.emit("VMOVUPS", m, dst)
	case a.Set == simd.AVX512:
		a.emit("VMOVUPS.Z", m, "K1", dst)
	default:
		a.emit("VMASKMOVPS", m, a.mask, dst)
	}
}

// Store writes a vector.
func (a *Asm) Store(m Mem, x Vec) {
	switch {
	case a.arm():
		a.emit(a.armMove(), x, a.simple(m))
	case !a.partial:
		a.emit("VMOVUPS", x, m)
	case a.Set == simd.AVX512:
		a.emit("VMOVUPS", x, "K1", m)
	default:
		a.emit("VMASKMOVPS", x, a.mask, m)
	}
}

func (a *Asm) armMove() string {
	if a.partial {
		return "FMOVS"
	}
	return "FMOVQ"
}

// Broadcast reads one value into every lane.
func (a *Asm) Broadcast(dst Vec, m Mem) {
	if !a.arm() {
		a.emit(a.sized("VBROADCASTSS", "VBROADCASTSD"), m, dst)
		return
	}
	if m.Index != 0 || m.Offset != 0 {
		a.Address(armTemp, m)
		m.Base = armTemp
	}
	code := uint32(0x4d40c800) // LD1R
	if a.double {
		code |= 1 << 10
	}
	a.word(code, dst, Vec(m.Base), 0)
}

// BroadcastArg reads a 32-bit field of the arguments into every lane.
func (a *Asm) BroadcastArg(dst Vec, f Field) {
	if !a.arm() {
		a.emit("VBROADCASTSS", a.field(f), dst)
		return
	}
	a.emit("FMOVS", a.field(f), dst)
	a.word(0x4e040400, dst, dst, 0) // DUP
}

// LoadFactor reads one value for [Asm.MulAddFactor]. On NEON that is cheaper than a broadcast.
func (a *Asm) LoadFactor(dst Vec, m Mem) {
	if a.arm() {
		a.emit(a.sized("FMOVS", "FMOVD"), a.simple(m), dst)
		return
	}
	a.Broadcast(dst, m)
}

// pooled returns the address of values among the file's constants, as an operand.
func (a *Asm) pooled(values ...uint32) string {
	at := 0
	for at < len(*a.pool) && !slices.Equal((*a.pool)[at:min(at+len(values), len(*a.pool))], values) {
		at++
	}
	if at == len(*a.pool) {
		*a.pool = append(*a.pool, values...)
	}
	return fmt.Sprintf("pool<>+%d(SB)", 4*at)
}

// Bits puts a 32-bit pattern in every lane, with one load.
func (a *Asm) Bits(dst Vec, pattern uint32) {
	switch {
	case pattern == 0:
		a.Xor(dst, dst, dst)
	case a.arm():
		a.emit("MOVD", "$"+a.pooled(pattern), armTemp)
		a.Broadcast(dst, At(armTemp, 0))
	default:
		a.emit("VBROADCASTSS", a.pooled(pattern), dst)
	}
}

// Constant puts a number in every lane, with one load.
func (a *Asm) Constant(dst Vec, value float32) { a.Bits(dst, math.Float32bits(value)) }

// Table puts a 32-bit pattern in each lane.
func (a *Asm) Table(dst Vec, pattern func(lane int) uint32) {
	values := make([]uint32, a.Lanes)
	for lane := range values {
		values[lane] = pattern(lane)
	}
	if a.arm() {
		a.emit("MOVD", "$"+a.pooled(values...), armTemp)
		a.emit("FMOVQ", At(armTemp, 0), dst)
		return
	}
	a.emit("VMOVUPS", a.pooled(values...), dst)
}

// Sweep runs body for each vector from offset up to end, advancing offset, which must start below end.
// Where less than a vector is left, Load and Store touch only the values that remain, and the other
// lanes load as 0; NEON then takes one value at a time, in lane 0. Body may be called twice, and AVX2
// needs one more vector register.
func (a *Asm) Sweep(offset Reg, end Operand, body func()) {
	left := a.Reg()
	defer a.FreeRegs(left)
	top, rest, done := a.Label(), a.Label(), a.Label()
	a.Copy(left, end)
	a.Retreat(left, offset)
	step := func(bytes int) {
		body()
		a.Advance(offset, bytes)
		a.Retreat(left, bytes)
	}
	a.JumpIf(left, Less, a.Bytes, rest)
	a.Mark(top)
	step(a.Bytes)
	a.JumpIf(left, GreaterOrEqual, a.Bytes, top)
	a.Mark(rest)
	a.JumpIf(left, Equal, 0, done)
	a.partial = true
	switch a.Set {
	case simd.NEON:
		step(4)
		a.Jump(rest)
	case simd.AVX512:
		a.emit("SHRQ", 2, left)
		a.emit("MOVL", -1, "AX")
		a.emit("BZHIQ", left, "AX", "AX")
		a.emit("KMOVW", "AX", "K1")
		body()
	default:
		a.mask = a.Vec()
		ones := slices.Repeat([]uint32{math.MaxUint32}, a.Lanes)
		a.emit("LEAQ", a.pooled(append(ones, make([]uint32, a.Lanes)...)...), "AX")
		a.emit("SUBQ", left, "AX")
		a.emit("VMOVUPS", "32(AX)", a.mask)
		body()
		a.Free(a.mask)
	}
	a.partial = false
	a.Mark(done)
}

// AddFrom is dst += the whole vector at m. NEON needs a free vector register.
func (a *Asm) AddFrom(dst Vec, m Mem) {
	if !a.arm() {
		a.emit(a.sized("VADDPS", "VADDPD"), m, dst, dst)
		return
	}
	x := a.Vec()
	a.Load(x, m)
	a.Add(dst, dst, x)
	a.Free(x)
}

// MulAddFrom is dst += x·(the one value at m), in one instruction on AVX-512. Elsewhere it overwrites spare.
func (a *Asm) MulAddFrom(dst, x Vec, m Mem, spare Vec) {
	if a.Set == simd.AVX512 {
		a.emit(a.sized("VFMADD231PS.BCST", "VFMADD231PD.BCST"), m, x, dst)
		return
	}
	a.LoadFactor(spare, m)
	a.MulAddFactor(dst, x, spare)
}
