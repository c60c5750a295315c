package gen

import (
	"fmt"
	"math/bits"
)

// A Field names a 64-bit field of the kernel's arguments, or an element such as Field("rows").At(2).
type Field string

// At names an element of an array.
func (f Field) At(index int) Field { return Field(fmt.Sprintf("%s+%d", f, 8*index)) }

// An Operand is a [Reg], an int or a [Field].
type Operand any

func (a *Asm) field(f Field) string {
	if a.arm() {
		return fmt.Sprintf("%s_%s(R0)", a.args, f)
	}
	return fmt.Sprintf("%s_%s(DI)", a.args, f)
}

// source readies an operand for an arithmetic instruction, which on arm64 cannot read memory.
func (a *Asm) source(x Operand) any {
	f, ok := x.(Field)
	if !ok {
		return x
	}
	if a.arm() {
		a.Copy(armTemp, f)
		return armTemp
	}
	return a.field(f)
}

func (a *Asm) either(x86, arm string) string {
	if a.arm() {
		return arm
	}
	return x86
}

// Arg takes a register and loads a field into it.
func (a *Asm) Arg(f Field) Reg {
	r := a.Reg()
	a.Copy(r, f)
	return r
}

// Copy is dst = x.
func (a *Asm) Copy(dst Reg, x Operand) {
	if f, ok := x.(Field); ok {
		x = a.field(f)
	}
	a.emit(a.either("MOVQ", "MOVD"), x, dst)
}

// Read loads 64 bits.
func (a *Asm) Read(dst Reg, m Mem) { a.emit(a.either("MOVQ", "MOVD"), a.simple(m), dst) }

// Advance is dst += x.
func (a *Asm) Advance(dst Reg, x Operand) { a.emit(a.either("ADDQ", "ADD"), a.source(x), dst) }

// Retreat is dst −= x.
func (a *Asm) Retreat(dst Reg, x Operand) { a.emit(a.either("SUBQ", "SUB"), a.source(x), dst) }

// Address is dst = the address m.
func (a *Asm) Address(dst Reg, m Mem) {
	switch {
	case !a.arm():
		a.emit("LEAQ", m, dst)
	case m.Index == 0:
		a.emit("ADD", m.Offset, m.Base, dst)
	default:
		a.emit("ADD", fmt.Sprintf("R%d<<%d", m.Index, bits.Len(uint(max(m.Scale, 1)))-1), m.Base, dst)
		if m.Offset != 0 {
			a.Advance(dst, m.Offset)
		}
	}
}

// simple removes the index from an address on arm64, where it cannot go with an offset.
func (a *Asm) simple(m Mem) Mem {
	if !a.arm() || m.Index == 0 {
		return m
	}
	a.Address(armTemp, Mem{Base: m.Base, Index: m.Index, Scale: m.Scale})
	return At(armTemp, m.Offset)
}

// Prefetch asks for the line at m to be brought to the second-level cache. Any address is safe.
func (a *Asm) Prefetch(m Mem) {
	if a.arm() {
		a.emit("PRFM", a.simple(m), "PLDL2KEEP")
		return
	}
	a.emit("PREFETCHT1", m)
}

// A Label is a place to jump to.
type Label string

// Label makes a label, to be put somewhere with [Asm.Mark].
func (a *Asm) Label() Label {
	a.labels++
	return Label(fmt.Sprint("l", a.labels))
}

// Mark puts a label before the next instruction.
func (a *Asm) Mark(l Label) { fmt.Fprintf(a.text, "%s:\n", l) }

// Jump goes to a label.
func (a *Asm) Jump(l Label) { a.emit("JMP", l) }

// A Condition compares two values. With a NaN, only NotEqual holds.
type Condition int

// The conditions.
const (
	Equal Condition = iota
	NotEqual
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
)

// JumpIf goes to a label if the signed comparison of x with y holds.
func (a *Asm) JumpIf(x Reg, c Condition, y Operand, l Label) {
	if a.arm() {
		a.emit("CMP", a.source(y), x)
	} else {
		a.emit("CMPQ", x, a.source(y))
	}
	a.emit(a.either("J", "B")+[]string{"EQ", "NE", "LT", "LE", "GT", "GE"}[c], l)
}

// Repeat runs body count times, which must be at least once, counting down in that register.
func (a *Asm) Repeat(count Reg, body func()) {
	top := a.Label()
	a.Mark(top)
	body()
	a.emit(a.either("SUBQ", "SUBS"), 1, count)
	a.emit(a.either("JGT", "BGT"), top)
}

// ArgAddress takes a register and points it at a field.
func (a *Asm) ArgAddress(f Field) Reg {
	r := a.Reg()
	if a.arm() {
		a.emit("MOVD", "$"+a.field(f), r)
	} else {
		a.emit("LEAQ", a.field(f), r)
	}
	return r
}

// Save writes a field, which may be a pointer only if the arguments are on the stack.
func (a *Asm) Save(f Field, x Reg) { a.emit(a.either("MOVQ", "MOVD"), x, a.field(f)) }

// Write stores 64 bits.
func (a *Asm) Write(m Mem, x Reg) { a.emit(a.either("MOVQ", "MOVD"), x, a.simple(m)) }
