package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A value is the result of the step with that index.
type value int

// A step is one operation on eight lanes, as assembly and, where a twin is generated, as Go. In
// both, {0}, {1} and {2} stand for the arguments, and {r} for the result.
type step struct {
	assembly, source string
	args             []value
	overwrites       bool // the instruction leaves its result in the register of its first argument
}

// A program is the straight-line body of a loop.
type program struct {
	steps     []step
	constants []float32
	sums      int // the highest registers, which keep their contents from one turn of the loop to the next
}

const (
	registers   = 16
	vectorBytes = 32
	// The frame holds the constants, and then the values for which no register is free. R13 points
	// to the first of those, aligned.
	constantBytes = 64
	spillSlots    = 16
	frameBytes    = constantBytes + (spillSlots+1)*vectorBytes
)

func (p *program) do(assembly, source string, args ...value) value {
	p.steps = append(p.steps, step{assembly: assembly, source: source, args: args})
	return value(len(p.steps) - 1)
}

func (p *program) binary(instruction, operator string, a, b value) value {
	return p.do(instruction+" {1}, {0}, {r}", "{r} := {0} "+operator+" {1}", a, b)
}

func (p *program) add(a, b value) value { return p.binary("VADDPS", "+", a, b) }
func (p *program) sub(a, b value) value { return p.binary("VSUBPS", "-", a, b) }
func (p *program) mul(a, b value) value { return p.binary("VMULPS", "*", a, b) }
func (p *program) div(a, b value) value { return p.binary("VDIVPS", "/", a, b) }
func (p *program) max(a, b value) value { return p.do("VMAXPS {1}, {0}, {r}", "", a, b) }
func (p *program) sqrt(a value) value   { return p.do("VSQRTPS {0}, {r}", "", a) }

// addProduct is sum + a × b.
func (p *program) addProduct(sum, a, b value) value { return p.fused("VFMADD231PS", "+", sum, a, b) }

// subProduct is sum − a × b.
func (p *program) subProduct(sum, a, b value) value { return p.fused("VFNMADD231PS", "-", sum, a, b) }

func (p *program) fused(instruction, operator string, sum, a, b value) value {
	result := p.do(instruction+" {2}, {1}, {r}", "{r} := {0} "+operator+" {1}*{2}", sum, a, b)
	p.steps[result].overwrites = true
	return result
}

func (p *program) constant(number float64) value {
	if !slices.Contains(p.constants, float32(number)) {
		p.constants = append(p.constants, float32(number))
	}
	offset := 4 * slices.Index(p.constants, float32(number))
	return p.do(fmt.Sprintf("VBROADCASTSS %d(SP), {r}", offset), fmt.Sprintf("const {r} = %v", float32(number)))
}

func sumRegister(index int) string { return fmt.Sprint("Y", registers-1-index) }

// prologue prepares the frame.
func (p *program) prologue(out *text) {
	for i, number := range p.constants {
		out.line("MOVL $%#x, %d(SP)", math.Float32bits(number), 4*i)
	}
	out.line("LEAQ %d(SP), R13; ANDQ $-%d, R13", constantBytes+vectorBytes-1, vectorBytes)
}

func fill(template, result string, args []string) string {
	pairs := []string{"{r}", result}
	for i, arg := range args {
		pairs = append(pairs, fmt.Sprintf("{%d}", i), arg)
	}
	return strings.NewReplacer(pairs...).Replace(template)
}

// writeSource writes the steps as Go.
func (p *program) writeSource(out *text) {
	for i, s := range p.steps {
		var args []string
		for _, arg := range s.args {
			args = append(args, fmt.Sprint("v", arg))
		}
		out.line("%s", fill(s.source, fmt.Sprint("v", i), args))
	}
}

// writeAssembly writes the steps as instructions.
func (p *program) writeAssembly(out *text) {
	a := allocator{program: p, out: out}
	a.held = slices.Repeat([]value{none}, registers-p.sums)
	a.spilled = slices.Repeat([]value{none}, spillSlots)
	for a.at = range p.steps {
		a.write(p.steps[a.at])
	}
}

const none value = -1

// An allocator gives registers to values. When it runs out, it spills the one needed last.
type allocator struct {
	*program
	out           *text
	at            int
	held, spilled []value
}

func (a *allocator) write(s step) {
	var args []string
	for _, arg := range s.args {
		if !slices.Contains(a.held, arg) {
			register := a.claim(arg, a.at)
			a.out.line("VMOVAPS %d(R13), Y%d", vectorBytes*slices.Index(a.spilled, arg), register)
		}
		args = append(args, fmt.Sprint("Y", slices.Index(a.held, arg)))
	}
	register := 0
	switch {
	case s.overwrites && a.nextUse(s.args[0], a.at+1) == math.MaxInt:
		register = slices.Index(a.held, s.args[0])
		a.held[register] = value(a.at)
	case s.overwrites:
		register = a.claim(value(a.at), a.at)
		a.out.line("VMOVAPS %s, Y%d", args[0], register)
	case strings.Contains(s.assembly, "{r}"):
		register = a.claim(value(a.at), a.at+1)
	}
	a.out.line("%s", fill(s.assembly, fmt.Sprint("Y", register), args))
}

// claim gives v the register whose value is needed last, counting from a step on.
func (a *allocator) claim(v value, from int) int {
	evicted := slices.MaxFunc(a.held, func(x, y value) int { return a.nextUse(x, from) - a.nextUse(y, from) })
	register := slices.Index(a.held, evicted)
	if a.nextUse(evicted, from) != math.MaxInt && !slices.Contains(a.spilled, evicted) {
		slot := slices.IndexFunc(a.spilled, func(x value) bool { return a.nextUse(x, a.at) == math.MaxInt })
		a.spilled[slot] = evicted
		a.out.line("VMOVAPS Y%d, %d(R13)", register, vectorBytes*slot)
	}
	a.held[register] = v
	return register
}

func (a *allocator) nextUse(v value, from int) int {
	for i := from; i < len(a.steps); i++ {
		if slices.Contains(a.steps[i].args, v) {
			return i
		}
	}
	return math.MaxInt
}
