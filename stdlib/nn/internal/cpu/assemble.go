package cpu

import (
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/compiler"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/vm"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/vm/opcode"
)

type term = compiler.Term

// A place holds a term's values.
type place struct {
	operand   vm.Operand
	temporary int              // its number from 1, in place of an operand
	load      *term            // that reads it
	output    *compiler.Output // that writes it
}

type instruction struct {
	op     opcode.Op
	places []place
}

// An assembler writes a loop's terms for the accumulator machine. It stores every term in a temporary,
// and in the end removes the stores that nothing reads.
type assembler struct {
	plan        *tilePlan
	places      map[*term]place
	random      map[*term][]instruction
	tails       map[*term]*term // see pairELUs
	held        *term           // by the accumulator
	code        []instruction
	fetches     []vm.Operand // spread evenly through the program
	temporaries int
}

func newAssembler(plan *tilePlan, terms []*term) *assembler {
	a := &assembler{plan: plan, places: map[*term]place{}, random: map[*term][]instruction{}, tails: pairELUs(terms)}
	for _, t := range terms {
		if t.Op == ir.Constant {
			a.places[t] = place{operand: plan.constant(t.Value)}
		}
	}
	return a
}

// pairELUs finds ELU(x) and ELU(−x), which are each the greater of their argument and one tail, ELU(−|x|).
func pairELUs(terms []*term) map[*term]*term {
	elus, tails := map[*term]*term{}, map[*term]*term{}
	for _, t := range terms {
		if t.Op == ir.ELU {
			elus[t.Args[0]] = t
		}
	}
	for _, t := range terms {
		if t.Op == ir.Neg && elus[t] != nil && elus[t.Args[0]] != nil {
			tail := &term{Op: ir.ELU, Args: []*term{{Op: ir.Neg, Args: []*term{{Op: ir.Abs, Args: t.Args}}}}}
			tails[elus[t]], tails[elus[t.Args[0]]] = tail, tail
		}
	}
	return tails
}

func (a *assembler) emit(op opcode.Op, places ...place) {
	a.code = append(a.code, instruction{op, places})
}

func (a *assembler) output(o *compiler.Output, op opcode.Op, to vm.Operand) {
	a.compute(o.Term)
	a.emit(op, place{operand: to, output: o})
}

func (a *assembler) known(t *term) bool {
	_, ok := a.places[t]
	return ok
}

func (a *assembler) spill() place {
	a.temporaries++
	a.emit(opcode.Store, place{temporary: a.temporaries})
	return place{temporary: a.temporaries}
}

var unaryOps = map[ir.Op]opcode.Op{
	ir.Neg: opcode.Neg, ir.Abs: opcode.Abs, ir.Floor: opcode.Floor, ir.Sqrt: opcode.Sqrt, ir.Exp: opcode.Exp, ir.Log: opcode.Log,
	ir.Tanh: opcode.Tanh, ir.Sigmoid: opcode.Sigmoid, ir.Softplus: opcode.Softplus, ir.ELU: opcode.ELU,
}

// binaryOps has the instructions for an accumulator that holds the first argument, and the second.
var binaryOps = map[ir.Op][2]opcode.Op{
	ir.Add: {opcode.Add, opcode.Add}, ir.Sub: {opcode.Sub, opcode.SubFrom},
	ir.Mul: {opcode.Mul, opcode.Mul}, ir.Div: {opcode.Div, opcode.DivInto},
	ir.Maximum: {opcode.Maximum, opcode.Maximum}, ir.Minimum: {opcode.Minimum, opcode.Minimum},
	ir.Greater: {opcode.Greater, opcode.Less},
}

// compute leaves a term in the accumulator.
func (a *assembler) compute(t *term) {
	switch {
	case a.held == t:
		return
	case a.known(t):
		a.emit(opcode.Load, a.places[t])
		a.held = t
		return
	case t.Op == ir.Uniform:
		a.code = append(a.code, a.random[t]...)
	case t.Op == ir.Select:
		a.choose(t.Args[0], t.Args[1], t.Args[2])
	case a.tails[t] != nil:
		a.binary([2]opcode.Op{opcode.AtLeast, opcode.AtLeast}, t.Args[0], a.tails[t])
	case t.Op == ir.Neg && t.Args[0].Op == ir.Abs:
		a.compute(t.Args[0].Args[0])
		a.emit(opcode.NegAbs)
	case len(t.Args) == 1:
		a.compute(t.Args[0])
		a.emit(unaryOps[t.Op])
	case t.Op == ir.Mul && t.Args[0] == t.Args[1]:
		a.compute(t.Args[0])
		a.emit(opcode.Square)
	case (t.Op == ir.Maximum || t.Op == ir.Minimum) && t.Args[1].Op == ir.Constant && !math.IsNaN(float64(t.Args[1].Value)):
		a.compute(t.Args[0])
		a.emit(map[ir.Op]opcode.Op{ir.Maximum: opcode.AtLeast, ir.Minimum: opcode.AtMost}[t.Op], a.places[t.Args[1]])
	default:
		a.binary(binaryOps[t.Op], t.Args[0], t.Args[1])
	}
	a.places[t], a.held = a.spill(), t
}

func (a *assembler) binary(ops [2]opcode.Op, x, y *term) {
	if !a.known(y) {
		a.compute(y)
	}
	if a.held == y && a.known(x) {
		a.emit(ops[1], a.places[x])
		return
	}
	a.compute(x)
	a.emit(ops[0], a.places[y])
}

func isZero(t *term) bool { return t.Op == ir.Constant && t.Value == 0 }

func (a *assembler) choose(condition, yes, no *term) {
	var places []place
	for _, t := range []*term{yes, no} {
		if !a.known(t) {
			a.compute(t)
		}
		if a.places[t].operand.Mode() == opcode.Table {
			a.compute(t)
			a.places[t] = a.spill()
		}
		places = append(places, a.places[t])
	}
	op := opcode.Select
	if condition.Op == ir.Greater && isZero(condition.Args[1]) {
		op, condition = opcode.SelectPositive, condition.Args[0]
		if condition.Op == ir.Maximum && isZero(condition.Args[1]) && !a.known(condition) {
			condition = condition.Args[0]
		}
	}
	a.compute(condition)
	a.emit(op, places...)
}

// postponeOverwrites moves a store to the end if what it replaces is read after it.
func (a *assembler) postponeOverwrites() {
	type address struct {
		array  *compiler.Array
		offset int
	}
	readLater := map[address]bool{}
	for i, in := range slices.Backward(a.code) {
		for _, p := range in.places {
			if p.load != nil {
				readLater[address{p.load.Array, p.load.Offset}] = true
			}
			if p.output != nil && readLater[address{p.output.Overwrites, p.output.Offset}] {
				a.temporaries++
				a.code[i].places = []place{{temporary: a.temporaries}}
				a.emit(opcode.Load, a.code[i].places...)
				a.emit(opcode.Store, p)
			}
		}
	}
}

func (a *assembler) finish(set simd.Set) *vm.Program {
	a.postponeOverwrites()
	lastRead := make([]int, a.temporaries+1)
	for i, in := range a.code {
		for _, p := range in.places {
			if in.op != opcode.Store {
				lastRead[p.temporary] = i
			}
		}
	}
	program, offsets := vm.New(set), make([]int, a.temporaries+1)
	var free []int
	fetched := 0
	for i, in := range a.code {
		for ; fetched < len(a.fetches) && fetched*len(a.code) <= i*len(a.fetches); fetched++ {
			program.Add(opcode.Fetch, a.fetches[fetched])
		}
		if in.op == opcode.Store && in.places[0].temporary != 0 {
			number := in.places[0].temporary
			if lastRead[number] == 0 {
				continue
			}
			if len(free) == 0 {
				free = append(free, a.plan.reserve(opcode.Width(set)))
			}
			offsets[number], free = free[len(free)-1], free[:len(free)-1]
		}
		var operands []vm.Operand
		for _, p := range in.places {
			if p.temporary != 0 {
				p.operand = vm.Temporary(scratchSlot, offsets[p.temporary])
				if lastRead[p.temporary] == i {
					free, lastRead[p.temporary] = append(free, offsets[p.temporary]), 0
				}
			}
			operands = append(operands, p.operand)
		}
		program.Add(in.op, operands...)
	}
	program.Add(opcode.End)
	return program
}
