package gen

import (
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/simd"
)

// Double makes the rest of a kernel work on float64 values, and halves Lanes. Such a kernel may use the
// four operations, Min, Max, the multiply-adds, Move, a constant of 0, and the loads, stores and broadcasts
// that take a [Mem], outside [Asm.Sweep].
func (a *Asm) Double() { a.double, a.Lanes = true, a.Bytes/8 }

func (a *Asm) sized(single, double string) string {
	if a.double {
		return double
	}
	return single
}

// doubled returns the float64 form of an instruction on two vectors.
func doubled(x86 string, arm uint32) (string, uint32) {
	switch x86 {
	case "VANDPS", "VORPS", "VXORPS":
		return x86, arm
	}
	return strings.TrimSuffix(x86, "PS") + "PD", arm | 1<<22
}

// LoadSingles reads Lanes float32 values as float64.
func (a *Asm) LoadSingles(dst Vec, m Mem) {
	if !a.arm() {
		a.emit("VCVTPS2PD", m, dst)
		return
	}
	a.emit("FMOVD", a.simple(m), dst)
	a.word(0x0e617800, dst, dst, 0) // FCVTL
}

// StoreSingles rounds Lanes float64 values to float32 and writes them. It overwrites x.
func (a *Asm) StoreSingles(m Mem, x Vec) {
	if a.arm() {
		a.word(0x0e616800, x, x, 0) // FCVTN
		a.emit("FMOVD", x, a.simple(m))
		return
	}
	name, half := "VCVTPD2PS", "Y"+a.operand(x)[1:]
	if a.Set == simd.AVX2 {
		name, half = "VCVTPD2PSY", "X"+half[1:]
	}
	a.emit(name, x, half)
	a.emit("VMOVUPS", half, m)
}
