package cpu

import (
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/compiler"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/reference"
)

// An expense counts, in arrays of some size, what a schedule's loops read and write and its memory.
type expense struct{ read, written, memory float64 }

// checkExpense also tests the results, so that nothing is saved by leaving it out.
func checkExpense(t *testing.T, program ir.Program, unit ir.Shape, most expense) {
	t.Helper()
	compare(t, "results", outcomeOn(t, New(), program, ir.Options{}), outcomeOn(t, reference.New(), program, ir.Options{}))
	schedule := must(compiler.Compile(program, compiler.Options{}))
	got := expense{memory: float64(schedule.Place(1).Working) / float64(unit.Len())}
	for _, step := range schedule.Steps {
		if step.Loop == nil {
			continue
		}
		share := func(a compiler.Access) float64 {
			if a.Array == nil || slices.Contains(a.Strides[:len(step.Loop.Shape)], 0) {
				return 0
			}
			return float64(step.Loop.Shape.Len()) / float64(unit.Len())
		}
		for _, term := range step.Loop.Terms {
			got.read += share(term.Access)
		}
		for _, output := range step.Loop.Outputs {
			got.written += share(output.Access)
		}
	}
	const small = 0.05 // allows for biases and the like
	if got.read > most.read+small || got.written > most.written+small || got.memory > most.memory+small {
		t.Errorf("the expense is %+v, want at most %+v", got, most)
	}
}

var (
	images     = ir.Shape{4, 32, 32, 16}
	perChannel = ir.Shape{1, 1, 1, 16}
	pointwise  = ir.Window{Height: 1, Width: 1, StrideY: 1, StrideX: 1}
)

func channelMeans(a *ir.Node) *ir.Node {
	return apply(ir.Div, shaped(ir.Sum, perChannel, a), constant(float32(a.Shape.Len()/perChannel.Len())))
}

func TestThePlainGradientOfABatchNormTakesTwoPasses(t *testing.T) {
	s := newSketch(1)
	x, g, mean, gain := s.Variable(images...), s.Variable(images...), s.Variable(perChannel...), s.Variable(perChannel...)
	inverse := apply(ir.Exp, s.Variable(perChannel...))
	centred := apply(ir.Sub, x, mean)
	normal := apply(ir.Mul, centred, inverse)
	g = apply(ir.Select, apply(ir.Greater, apply(ir.Maximum, apply(ir.Mul, normal, gain), constant(0)), constant(0)), g, constant(0))
	ofNormal := apply(ir.Mul, g, gain)
	ofVariance := apply(ir.Neg, channelMeans(apply(ir.Mul, ofNormal, centred)))
	ofCentred := apply(ir.Add, apply(ir.Mul, ofNormal, inverse), apply(ir.Mul, centred, ofVariance))
	program := resultsOf(apply(ir.Sub, ofCentred, channelMeans(ofCentred)), channelMeans(g), channelMeans(apply(ir.Mul, g, normal)))
	checkExpense(t, program, images, expense{read: 4, written: 1})
}

func TestAGatedUnitCopiesNothing(t *testing.T) {
	s, wide := newSketch(1), ir.Shape{4, 32, 32, 32}
	x, w := s.Variable(images...), s.Variable(1, 1, 32, 32)
	kept := apply(ir.Greater, uniform(wide, 0), constant(0.5))
	input := apply(ir.Mul, apply(ir.ELU, concat(3, x, apply(ir.Neg, x))), kept)
	both := apply(ir.Add, windowed(ir.Conv, pointwise, wide, input, w), s.Variable(4, 1, 1, 32))
	gated := apply(ir.Mul, placed(ir.Slice, both, images, 0, 0, 0, 0), apply(ir.Sigmoid, placed(ir.Slice, both, images, 0, 0, 0, 16)))
	checkExpense(t, resultsOf(apply(ir.Add, x, gated)), images, expense{read: 4, written: 3, memory: 4})
}

func TestAdamIsOnePassInPlace(t *testing.T) {
	s := newSketch(1)
	w, m, v, g, rate := s.Variable(images...), s.Variable(images...), s.Variable(images...), s.Variable(images...), s.Variable()
	mean := apply(ir.Add, apply(ir.Mul, m, constant(0.9)), apply(ir.Mul, g, constant(0.1)))
	square := apply(ir.Add, apply(ir.Abs, v), apply(ir.Mul, g, g))
	step := apply(ir.Mul, apply(ir.Div, mean, apply(ir.Sqrt, square)), apply(ir.Exp, rate))
	program := ir.Program{Assignments: []ir.Assignment{{Buffer: m.Buffer, Value: mean}, {Buffer: w.Buffer, Value: apply(ir.Sub, w, step)}, {Buffer: v.Buffer, Value: square}}}
	checkExpense(t, program, images, expense{read: 4, written: 3})
}

func TestPoolingFusesWithItsNeighbours(t *testing.T) {
	s, window, pooled := newSketch(1), ir.Window{Height: 2, Width: 2, StrideY: 2, StrideX: 2}, ir.Shape{4, 16, 16, 16}
	active := apply(ir.Maximum, apply(ir.Add, s.Variable(images...), s.Variable(perChannel...)), constant(0))
	checkExpense(t, resultsOf(windowed(ir.PoolGather, window, pooled, active, active)), images, expense{read: 1, written: 0.25})
	back := windowed(ir.PoolScatter, window, images, active, s.Variable(pooled...))
	checkExpense(t, resultsOf(channelMeans(apply(ir.Mul, back, active))), images, expense{read: 1.25})
}

func TestTheBackwardPassFreesMemoryAsItGoes(t *testing.T) {
	const layers = 6
	s := newSketch(1)
	outputs, weights := []*ir.Node{s.Variable(images...)}, []*ir.Node{}
	for i := range layers {
		weights = append(weights, apply(ir.Mul, s.Variable(1, 1, 16, 16), constant(0.3)))
		outputs = append(outputs, apply(ir.Tanh, apply(ir.Add, windowed(ir.Conv, pointwise, images, outputs[i], weights[i]), s.Variable(perChannel...))))
	}
	var gradients []*ir.Node
	g := outputs[layers]
	for i, w := range slices.Backward(weights) {
		g = apply(ir.Mul, g, apply(ir.Sub, constant(1), apply(ir.Mul, outputs[i+1], outputs[i+1])))
		gradients = append(gradients, windowed(ir.ConvWeight, pointwise, w.Shape, outputs[i], g), channelMeans(g))
		g = windowed(ir.ConvInput, pointwise, images, g, w)
	}
	slices.Reverse(gradients)
	checkExpense(t, resultsOf(gradients...), images, expense{read: 3*layers - 2, written: 2*layers - 1, memory: layers + 1})
}

func TestLargeWindowsPool(t *testing.T) {
	s := newSketch(1)
	x := s.Coarse(ir.Shape{2, 40, 40, 3})
	for _, w := range []ir.Window{
		{Height: 40, Width: 40, StrideY: 40, StrideX: 40},
		{Height: 15, Width: 15, StrideY: 1, StrideX: 1, Top: 7, Left: 7},
		{Height: 4, Width: 4, StrideY: 4, StrideX: 4},
	} {
		pooled := ir.Shape{2, 40 / w.StrideY, 40 / w.StrideX, 3}
		program := resultsOf(windowed(ir.PoolGather, w, pooled, x, x), windowed(ir.PoolScatter, w, x.Shape, x, s.Variable(pooled...)))
		compare(t, "pooling", outcomeOn(t, New(), program, ir.Options{}), outcomeOn(t, reference.New(), program, ir.Options{}))
	}
}

func TestScaledWeightsOfADenseLayerAreNotStored(t *testing.T) {
	s, matrix := newSketch(1), ir.Shape{1, 1, 2000, 48}
	w := shaped(ir.Reshape, matrix, apply(ir.Mul, s.Variable(2000, 48), s.Variable(1, 48)))
	y := windowed(ir.Conv, pointwise, ir.Shape{2, 1, 1, 48}, s.Variable(2, 1, 1, 2000), w)
	checkExpense(t, resultsOf(y, windowed(ir.ConvInput, pointwise, ir.Shape{2, 1, 1, 2000}, y, w)), matrix, expense{})
}

func TestASecondConcatenationDoesNotKeepTheFirst(t *testing.T) {
	s, wide := newSketch(1), ir.Shape{4, 32, 32, 32}
	through := func(x *ir.Node) *ir.Node {
		weights := apply(ir.Mul, s.Variable(1, 1, 2*x.Shape[3], 16), constant(0.2))
		return windowed(ir.Conv, pointwise, images, apply(ir.ELU, concat(3, x, apply(ir.Neg, x))), weights)
	}
	skip := s.Variable(images...)
	deep := through(through(through(skip)))
	checkExpense(t, resultsOf(channelMeans(through(concat(3, deep, skip)))), wide, expense{read: 3, written: 5, memory: 2.5})
}
