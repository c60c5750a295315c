package vm

import (
	"math"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/vm/opcode"
)

func locatePlain(*directory) {}

func handlePlain(_ int, m *machine) {
	var accumulator [opcode.Period]float32
	for first, length := 0, m.bytes/4; first < length; first += opcode.Period {
		a := accumulator[:min(opcode.Period, length-first)]
		for in := m.program; in.code.Op != opcode.End; in = (*instruction)(unsafe.Add(unsafe.Pointer(in), unsafe.Sizeof(*in))) {
			m.step(in, first, a)
		}
	}
}

// distance is how many bytes lie between the start of an operand and one of its values.
func (o *Operand) distance(index int) int {
	switch {
	case o.table != nil:
		return *(*int)(unsafe.Add(unsafe.Pointer(o.table), index/opcode.Run*word)) + index%opcode.Run*4
	case o.mask == single:
		return 0
	case o.mask == still:
		return index % opcode.Period * 4
	}
	return index * 4
}

func (m *machine) value(o *Operand, index int) *float32 {
	return (*float32)(unsafe.Add(*(*unsafe.Pointer)(unsafe.Add(unsafe.Pointer(m.slots), o.slot)), o.offset+o.distance(index)))
}

func (m *machine) step(in *instruction, first int, a []float32) {
	op := in.code.Op
	if op == opcode.Fetch {
		return
	}
	for i, value := range a {
		if op < opcode.Load {
			a[i] = float32(unary(op, float64(value)))
			continue
		}
		if op == opcode.Count {
			a[i] = math.Float32frombits(uint32(in.x.distance(first+i) / 4))
			continue
		}
		switch x := m.value(&in.x, first+i); op {
		case opcode.Store:
			*x = value
		case opcode.Total:
			*x += value
		case opcode.Peak:
			*x = max(*x, value)
		case opcode.Hash:
			keys := (*[2]uint32)(unsafe.Pointer(x))
			a[i] = ir.RandomFromKeys(keys[0], keys[1], math.Float32bits(value))
		case opcode.Select:
			a[i] = choose(value != 0, *x, *m.value(&in.y, first+i))
		case opcode.SelectPositive:
			a[i] = choose(value > 0, *x, *m.value(&in.y, first+i))
		default:
			a[i] = binary(op, value, *x)
		}
	}
}

func unary(op opcode.Op, a float64) float64 {
	switch op {
	case opcode.Neg:
		return -a
	case opcode.Abs:
		return math.Abs(a)
	case opcode.NegAbs:
		return -math.Abs(a)
	case opcode.Square:
		return a * a
	case opcode.Floor:
		return math.Floor(a)
	case opcode.Sqrt:
		return math.Sqrt(a)
	case opcode.Exp:
		return math.Exp(a)
	case opcode.Log:
		return math.Log(a)
	case opcode.Tanh:
		return math.Tanh(a)
	case opcode.Sigmoid:
		return 1 / (1 + math.Exp(-a))
	case opcode.Softplus:
		return math.Log1p(math.Exp(-math.Abs(a))) + max(a, 0)
	}
	return max(a, math.Expm1(min(a, 0)))
}

func binary(op opcode.Op, a, x float32) float32 {
	switch op {
	case opcode.Add:
		return a + x
	case opcode.Sub:
		return a - x
	case opcode.SubFrom:
		return x - a
	case opcode.Mul:
		return a * x
	case opcode.Div:
		return a / x
	case opcode.DivInto:
		return x / a
	case opcode.Maximum, opcode.AtLeast:
		return max(a, x)
	case opcode.Minimum, opcode.AtMost:
		return min(a, x)
	case opcode.Greater:
		return choose(a > x, 1, 0)
	case opcode.Less:
		return choose(a < x, 1, 0)
	}
	return x
}

func choose(holds bool, yes, no float32) float32 {
	if holds {
		return yes
	}
	return no
}

func eachRowPlain(op int, m *matrices) {
	for row := range m.rows {
		to, first := unsafe.Slice((*float32)(unsafe.Add(m.to, row*m.toStride)), m.bytes/4), (*float32)(unsafe.Add(m.from, row*m.fromStride))
		if opcode.RowOp(op) == opcode.SpreadRows {
			for i := range to {
				to[i] = *first
			}
			continue
		}
		for i, value := range unsafe.Slice(first, len(to)) {
			switch opcode.RowOp(op) {
			case opcode.AddRows:
				value += to[i]
			case opcode.MaxRows:
				value = max(value, to[i])
			}
			to[i] = value
		}
	}
}
