package main

import (
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/simd/gen"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/vm/opcode"
)

// A machine names the registers that pass from each instruction's handler to the next.
type machine struct {
	*gen.Asm
	instruction, slots gen.Reg
	position, entry    gen.Reg // in bytes: of the first value in dense operands, and of its run in tables
	accumulator        []gen.Vec
}

func newMachine(a *gen.Asm) machine {
	return machine{a, a.Reg(), a.Reg(), a.Reg(), a.Reg(), a.Vecs(opcode.Width(a.Set) / a.Lanes)}
}

func (m machine) dispatch() {
	handler := m.Reg()
	m.Read(handler, gen.At(m.instruction, 0))
	m.JumpTo(handler)
}

func (m machine) handle(code opcode.Code) {
	switch {
	case code.Op == opcode.Start:
		m.Copy(m.slots, gen.Field("slots"))
		m.Copy(m.position, 0)
		m.Copy(m.entry, 0)
		m.Copy(m.instruction, gen.Field("program"))
		m.dispatch()
		return
	case code.Op == opcode.End:
		done := m.Label()
		m.Advance(m.position, 4*opcode.Width(m.Set))
		m.Advance(m.entry, 8*opcode.Width(m.Set)/opcode.Run)
		m.JumpIf(m.position, gen.GreaterOrEqual, gen.Field("bytes"), done)
		m.Copy(m.instruction, gen.Field("program"))
		m.dispatch()
		m.Mark(done)
		return
	case code.Op < opcode.Load:
		m.inGroups(func(g group) { g.apply(code.Op) })
	case code.Op == opcode.Hash:
		keys := m.operand(opcode.OperandX, opcode.Scalar)
		m.inGroups(func(g group) { g.hash(keys.address) })
	case code.Op == opcode.Fetch:
		x := m.operand(opcode.OperandX, code.X)
		for vector := 0; vector < len(m.accumulator); vector += opcode.Run / m.Lanes {
			m.PrefetchNear(x.at(vector))
		}
	case code.Op == opcode.Count:
		m.count(m.operand(opcode.OperandX, code.X))
	case code.Op >= opcode.Select:
		m.choose(code.Op, m.operand(opcode.OperandX, code.X), m.operand(opcode.OperandY, code.Y))
	case code.Op == opcode.Total && code.X == opcode.Cycle:
		m.totalCycle(m.operand(opcode.OperandX, code.X))
	case code.Op >= opcode.Store:
		m.store(code.Op, m.operand(opcode.OperandX, code.X))
	default:
		m.combine(code.Op, m.operand(opcode.OperandX, code.X))
	}
	m.Advance(m.instruction, opcode.InstructionSize)
	m.dispatch()
}

// An operand is being read or written, one vector after another.
type operand struct {
	machine
	mode                 opcode.Mode
	address, table, next gen.Reg
	run                  int // whose offset is in next
	value                gen.Vec
}

func (m machine) operand(field int, mode opcode.Mode) *operand {
	o := &operand{machine: m, mode: mode, address: m.Reg(), next: m.Reg(), run: -1, value: m.Vec()}
	m.Read(o.address, gen.At(m.instruction, field+opcode.OperandSlot))
	m.Read(o.address, gen.Indexed(m.slots, o.address))
	m.Read(o.next, gen.At(m.instruction, field+opcode.OperandOffset))
	m.Advance(o.address, o.next)
	switch mode {
	case opcode.Scalar:
		m.Broadcast(o.value, gen.At(o.address, 0))
	case opcode.Dense:
		m.Read(o.next, gen.At(m.instruction, field+opcode.OperandMask))
		m.Mask(o.next, m.position)
		m.Advance(o.address, o.next)
	case opcode.Table, opcode.Cycle:
		o.table = m.Reg()
		m.Read(o.table, gen.At(m.instruction, field+opcode.OperandTable))
		m.Advance(o.table, m.entry)
	}
	return o
}

func (o *operand) at(vector int) gen.Mem {
	if o.mode == opcode.Dense {
		return gen.At(o.address, vector*o.Bytes)
	}
	if run := vector * o.Lanes / opcode.Run; run != o.run {
		o.run = run
		o.Read(o.next, gen.At(o.table, 8*run))
		o.Advance(o.next, o.address)
	}
	return gen.At(o.next, vector*o.Lanes%opcode.Run*4)
}

func (o *operand) get(vector int) gen.Vec {
	if o.mode != opcode.Scalar && (o.mode != opcode.Cycle || vector < o.period()) {
		o.Load(o.value, o.at(vector))
	}
	return o.value
}

// period is the number of vectors after which a cycle repeats.
func (m machine) period() int { return opcode.Period / m.Lanes }

// order lists the accumulator's vectors so that those with the same part of a cycle are together.
func (o *operand) order() []int {
	order := make([]int, len(o.accumulator))
	for i := range order {
		order[i] = i
	}
	if o.mode == opcode.Cycle {
		slices.SortStableFunc(order, func(a, b int) int { return a%o.period() - b%o.period() })
	}
	return order
}

// totalCycle adds up in registers whatever shares a total.
func (m machine) totalCycle(to *operand) {
	sum := m.Vec()
	for first, a := range m.accumulator[:m.period()] {
		for i := first + m.period(); i < len(m.accumulator); i += m.period() {
			m.Add(sum, a, m.accumulator[i])
			a = sum
		}
		m.Add(sum, a, to.get(first))
		m.Store(to.at(first), sum)
	}
}

func (m machine) combine(op opcode.Op, from *operand) {
	zero, one := m.Vec(), m.Vec()
	if op == opcode.Greater || op == opcode.Less {
		m.Constant(zero, 0)
		m.Constant(one, 1)
	}
	for _, i := range from.order() {
		a := m.accumulator[i]
		if op == opcode.Load && from.mode != opcode.Scalar {
			m.Load(a, from.at(i))
			continue
		}
		switch x := from.get(i); op {
		case opcode.Load:
			m.Move(a, x)
		case opcode.Add:
			m.Add(a, a, x)
		case opcode.Sub:
			m.Sub(a, a, x)
		case opcode.SubFrom:
			m.Sub(a, x, a)
		case opcode.Mul:
			m.Mul(a, a, x)
		case opcode.Div:
			m.Div(a, a, x)
		case opcode.DivInto:
			m.Div(a, x, a)
		case opcode.Maximum:
			extreme(m.Asm, m.Max, a, a, x)
		case opcode.Minimum:
			extreme(m.Asm, m.Min, a, a, x)
		case opcode.AtLeast:
			m.Max(a, x, a)
		case opcode.AtMost:
			m.Min(a, x, a)
		case opcode.Greater:
			m.Choose(a, a, gen.Greater, x, one, zero)
		case opcode.Less:
			m.Choose(a, a, gen.Less, x, one, zero)
		}
	}
}

func (m machine) store(op opcode.Op, to *operand) {
	order := slices.All(m.accumulator)
	if op == opcode.Store && to.mode == opcode.Table { // see vm.NewTable
		order = slices.Backward(m.accumulator)
	}
	for i, a := range order {
		switch op {
		case opcode.Total:
			m.Add(to.value, to.get(i), a)
			a = to.value
		case opcode.Peak:
			extreme(m.Asm, m.Max, to.value, to.get(i), a)
			a = to.value
		}
		m.Store(to.at(i), a)
	}
}

func (m machine) choose(op opcode.Op, x, y *operand) {
	zero, condition := m.Vec(), gen.NotEqual
	if op == opcode.SelectPositive {
		condition = gen.Greater
	}
	m.Constant(zero, 0)
	for i, a := range m.accumulator {
		m.Choose(a, a, condition, zero, x.get(i), y.get(i))
	}
}

func (m machine) count(x *operand) {
	lanes := m.Vecs(opcode.Run / m.Lanes)
	for part, v := range lanes {
		m.Table(v, func(lane int) uint32 { return uint32(part*m.Lanes + lane) })
	}
	for i, a := range m.accumulator {
		m.Broadcast(a, gen.At(x.table, i/len(lanes)*8))
		m.ShiftRight(a, a, 2)
		m.AddInt(a, a, lanes[i%len(lanes)])
	}
}
