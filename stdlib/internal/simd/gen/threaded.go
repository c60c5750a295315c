package gen

import (
	"fmt"
	"strings"
)

// AddressOf is dst = the address of a variant of a kernel, for [Asm.JumpTo]. On amd64 it may overwrite
// the eleventh general register.
func (a *Asm) AddressOf(dst Reg, kernel string, variant int) {
	symbol := fmt.Sprintf("·%s%d%s(SB)", kernel, variant, strings.ToUpper(a.Set.String()))
	a.emit(a.either("LEAQ", "MOVD"), a.either("", "$")+symbol, dst)
}

// JumpTo goes on in another kernel with the same arguments, and every register as it is.
func (a *Asm) JumpTo(address Reg) {
	a.emit("JMP", fmt.Sprintf(a.either("%s", "(%s)"), a.operand(address)))
}

// Mask is dst &= x.
func (a *Asm) Mask(dst, x Reg) { a.emit(a.either("ANDQ", "AND"), x, dst) }

// PrefetchNear is like [Asm.Prefetch], but for the first-level cache.
func (a *Asm) PrefetchNear(m Mem) {
	if a.arm() {
		a.emit("PRFM", a.simple(m), "PLDL1KEEP")
		return
	}
	a.emit("PREFETCHT0", m)
}
