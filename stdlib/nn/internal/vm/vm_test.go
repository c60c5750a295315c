package vm

import (
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/internal/simd"
	"github.com/sheen-lab/sheen/stdlib/internal/team"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/vm/opcode"
)

func TestTheGeneratorKnowsTheLayout(t *testing.T) {
	var in instruction
	got := [...]uintptr{unsafe.Offsetof(in.x), unsafe.Offsetof(in.y), unsafe.Sizeof(in), unsafe.Offsetof(in.x.slot), unsafe.Offsetof(in.x.offset), unsafe.Offsetof(in.x.mask), unsafe.Offsetof(in.x.table)}
	want := [...]uintptr{opcode.OperandX, opcode.OperandY, opcode.InstructionSize, opcode.OperandSlot, opcode.OperandOffset, opcode.OperandMask, opcode.OperandTable}
	if got != want {
		t.Errorf("offsets are %v, want %v", got, want)
	}
}

type task func()

func (t task) Do(_, _ int) { t() }

// run applies one instruction to a as plans do, without denormals. Its operands are in slots 2 and 3.
func run(set simd.Set, op opcode.Op, operands []Operand, a, x, y []float32) []float32 {
	result := make([]float32, len(a))
	p := New(set)
	p.Add(opcode.Load, Dense(1, 0))
	p.Add(op, operands...)
	p.Add(opcode.Store, Dense(0, 0))
	p.Add(opcode.End)
	slots := []unsafe.Pointer{unsafe.Pointer(&result[0]), unsafe.Pointer(&a[0]), unsafe.Pointer(&x[0]), unsafe.Pointer(&y[0])}
	team.New(1).Run(1, task(func() { p.Run(slots, len(a)) }))
	return result
}

func agree(got, want, tolerance float64) bool {
	return got == want || math.IsNaN(got) && math.IsNaN(want) || !math.IsInf(want, 0) && math.Abs(got-want) <= tolerance*math.Abs(want)+0x1p-125
}

func TestFunctionsAreAccurateOverTheWholeRange(t *testing.T) {
	x := []float32{0, float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.NaN()), math.MaxFloat32, 1, 88.72, 88.73}
	for bits := uint32(1 << 23); bits < 255<<23; bits += 104729 {
		x = append(x, math.Float32frombits(bits), -math.Float32frombits(bits))
	}
	random := rand.New(rand.NewPCG(1, 1))
	for len(x) < 1<<17 {
		x = append(x, float32(random.Float64()*220-110), float32(random.NormFloat64()))
	}
	functions := map[opcode.Op]func(float64) float64{
		opcode.Exp: math.Exp, opcode.Log: math.Log, opcode.Tanh: math.Tanh,
		opcode.Sigmoid:  func(x float64) float64 { return math.Exp(min(x, 0)) / (1 + math.Exp(-math.Abs(x))) },
		opcode.Softplus: func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) },
		opcode.ELU:      func(x float64) float64 { return max(x, 0) + math.Expm1(min(x, 0)) },
	}
	for _, set := range simd.Available() {
		for op, f := range functions {
			for i, got := range run(set, op, nil, x, x, x) {
				if want := float64(float32(f(float64(x[i])))); !agree(float64(got), want, 1e-6) {
					t.Errorf("%v: operation %d of %g gave %g, want %g", set, op, x[i], got, want)
					break
				}
			}
		}
	}
}

func TestEveryInstructionMatchesThePlainOne(t *testing.T) {
	const length = 2 * Overrun
	backwards := NewTable(length, func(i int) int { return length - opcode.Run - i })
	cycle := NewTable(length, func(i int) int { return i/Overrun*100 + i%opcode.Period })
	for _, code := range opcode.All()[opcode.Neg:] {
		var operands []Operand
		for i, mode := range []opcode.Mode{code.X, code.Y} {
			if code.Op >= []opcode.Op{opcode.Load, opcode.Select}[i] {
				operands = append(operands, []Operand{Scalar(2+i, 3), Dense(2+i, 3), Listed(2+i, 3, backwards), Listed(2+i, 3, cycle)}[mode])
			}
		}
		outcome := func(set simd.Set) []float32 {
			a, x, y := samples(1, length, true), samples(2, length+3, code.Op != opcode.AtLeast && code.Op != opcode.AtMost), samples(3, length+3, true)
			return append(run(set, code.Op, operands, a, x, y), x...)
		}
		want := outcome(simd.Plain)
		for _, set := range simd.Available()[1:] {
			for i, got := range outcome(set) {
				same := math.Float32bits(got) == math.Float32bits(want[i])
				if !same && (code.Op == opcode.Count || !agree(float64(got), float64(want[i]), 1e-6)) {
					t.Errorf("%v: %+v gave %g at %d, want %g", set, code, got, i, want[i])
					break
				}
			}
		}
	}
}

// samples have few bits, so their sums are the same in any order.
func samples(seed uint64, length int, withNaN bool) []float32 {
	random, values := rand.New(rand.NewPCG(seed, 0)), make([]float32, length)
	for i := range values {
		values[i] = []float32{0, 1, float32(math.Inf(-1)), float32(math.NaN()), float32(math.Round(random.NormFloat64()*1024) / 1024)}[min(random.IntN(12), 4)]
		if !withNaN && math.IsNaN(float64(values[i])) {
			values[i] = 2
		}
	}
	return values
}

func TestRowsMatchThePlainOnesAndStayInside(t *testing.T) {
	for op := range opcode.MaxRows + 1 {
		for _, columns := range []int{1, 2, 3, 8, 12, 16, 17, 56} {
			outcome := func(set simd.Set) []float32 {
				to, from := samples(1, 300, true), samples(2, 300, true)
				Rows(set, op, unsafe.Pointer(&to[1]), columns+1, unsafe.Pointer(&from[2]), columns+3, 4, columns)
				return to
			}
			want := outcome(simd.Plain)
			for _, set := range simd.Available()[1:] {
				for i, got := range outcome(set) {
					if !agree(float64(got), float64(want[i]), 0) {
						t.Fatalf("%v: operation %d on %d columns gave %g at %d, want %g", set, op, columns, got, i, want[i])
					}
				}
			}
		}
	}
}
