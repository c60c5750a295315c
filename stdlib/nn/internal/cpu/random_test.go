package cpu

import (
	"math/rand/v2"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

// A sketch builds programs for tests.
type sketch struct {
	*rand.Rand
	buffers []ir.Buffer
	nodes   []*ir.Node
}

func newSketch(seed uint64) *sketch { return &sketch{Rand: rand.New(rand.NewPCG(seed, 7))} }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func holding(values []float32, shape ...int) *ir.Node {
	b := must(New().Allocate(len(values)))
	b.Write(values)
	return &ir.Node{Op: ir.Variable, Shape: shape, Buffer: b}
}

func (s *sketch) variable(shape ...int) *ir.Node {
	values := make([]float32, ir.Shape(shape).Len())
	for i := range values {
		values[i] = float32(s.NormFloat64())
	}
	n := holding(values, shape...)
	s.buffers = append(s.buffers, n.Buffer)
	return n
}

func constant(value float32) *ir.Node { return &ir.Node{Op: ir.Constant, Value: value} }

func shaped(op ir.Op, shape ir.Shape, inputs ...*ir.Node) *ir.Node {
	return &ir.Node{Op: op, Shape: shape, Inputs: inputs}
}

func apply(op ir.Op, inputs ...*ir.Node) *ir.Node {
	shape := slices.Clone(slices.MaxFunc(inputs, func(a, b *ir.Node) int { return len(a.Shape) - len(b.Shape) }).Shape)
	for _, input := range inputs {
		for axis, length := range input.Shape {
			shape[axis] = max(shape[axis], length)
		}
	}
	return shaped(op, shape, inputs...)
}

func concat(axis int, parts ...*ir.Node) *ir.Node {
	n := &ir.Node{Op: ir.Concat, Shape: slices.Clone(parts[0].Shape), Inputs: parts, Axes: []int{axis}}
	for _, part := range parts[1:] {
		n.Shape[axis] += part.Shape[axis]
	}
	return n
}

func placed(op ir.Op, a *ir.Node, shape ir.Shape, offsets ...int) *ir.Node {
	return &ir.Node{Op: op, Shape: shape, Inputs: []*ir.Node{a}, Offsets: offsets}
}

func windowed(op ir.Op, w ir.Window, shape ir.Shape, a, b *ir.Node) *ir.Node {
	return &ir.Node{Op: op, Shape: shape, Inputs: []*ir.Node{a, b}, Window: w}
}

func uniform(shape ir.Shape, stream uint32) *ir.Node {
	return &ir.Node{Op: ir.Uniform, Shape: shape, Stream: stream, Inputs: []*ir.Node{constant(5), apply(ir.Add, holding([]float32{2}), constant(1))}}
}

func pick[T any](s *sketch, options ...T) T { return options[s.IntN(len(options))] }

// recent favours the latest nodes, so that programs are deep as well as wide.
func (s *sketch) recent(suits func(ir.Shape) bool) *ir.Node {
	for _, n := range slices.Backward(s.nodes) {
		if suits(n.Shape) && s.IntN(3) == 0 {
			return n
		}
	}
	return nil
}

func (s *sketch) exactly(shape ir.Shape) *ir.Node {
	if n := s.recent(func(other ir.Shape) bool { return slices.Equal(shape, other) }); n != nil {
		return n
	}
	return s.variable(shape...)
}

func (s *sketch) reduced(shape ir.Shape) ir.Shape {
	shape = slices.Clone(shape)
	for axis := range shape {
		if s.IntN(5) < 3 {
			shape[axis] = 1
		}
	}
	return shape
}

// operand returns something that broadcasts to a shape.
func (s *sketch) operand(shape ir.Shape) *ir.Node {
	switch s.IntN(8) {
	case 0:
		return constant(pick[float32](s, 0, 1, -1, 0.5, 2))
	case 1:
		return s.exactly(s.reduced(shape))
	case 2:
		return uniform(shape, s.Uint32N(3))
	case 3, 4:
		return s.exactly(shape)
	}
	if n := s.recent(func(other ir.Shape) bool {
		return slices.EqualFunc(other, shape, func(a, b int) bool { return a == b || a == 1 })
	}); n != nil {
		return n
	}
	return s.variable()
}

// coarse keeps comparisons clear of rounding, and makes ties.
func (s *sketch) coarse(shape ir.Shape) *ir.Node {
	return apply(ir.Floor, apply(ir.Mul, s.variable(shape...), constant(2)))
}

func (s *sketch) elementwise(a *ir.Node) *ir.Node {
	positive := func(n *ir.Node) *ir.Node { return apply(ir.Add, apply(ir.Abs, n), constant(0.5)) }
	switch s.IntN(12) {
	case 0, 1:
		return apply(pick(s, ir.Neg, ir.Abs, ir.Tanh, ir.Sigmoid, ir.Softplus, ir.ELU), a)
	case 2:
		return apply(pick(s, ir.Sqrt, ir.Log), positive(a))
	case 3:
		return apply(ir.Exp, apply(ir.Minimum, a, constant(1)))
	case 4:
		return apply(ir.Div, a, positive(s.operand(a.Shape)))
	case 5:
		condition := s.coarse(a.Shape)
		condition = pick(s, condition, constant(s.Float32()-0.5), constant(0), condition, apply(ir.Greater, condition, constant(0)), apply(ir.Greater, uniform(a.Shape, 9), constant(0.5)))
		return apply(ir.Select, condition, s.operand(a.Shape), a)
	case 6:
		return apply(ir.Mul, a, apply(ir.Tanh, s.operand(a.Shape)))
	case 7:
		return apply(ir.Mul, a, pick(s, constant(0.5), s.variable(s.reduced(a.Shape)...)))
	}
	in := []*ir.Node{a, s.operand(a.Shape)}
	first := s.IntN(2)
	return apply(pick(s, ir.Add, ir.Add, ir.Sub, ir.Maximum, ir.Minimum), in[first], in[1-first])
}

func (s *sketch) moved(a *ir.Node) *ir.Node {
	shape, offsets, axis := slices.Clone(a.Shape), make([]int, 4), pick(s, 0, 1, 2, 3, 3, 3)
	switch s.IntN(9) {
	case 0:
		shape[axis] = pick(s, (shape[axis]+1)/2, 1+s.IntN(shape[axis]))
		offsets[axis] = pick(s, 0, a.Shape[axis]-shape[axis], s.IntN(a.Shape[axis]-shape[axis]+1))
		return placed(ir.Slice, a, shape, offsets...)
	case 1:
		offsets[axis] = s.IntN(3)
		shape[axis] += offsets[axis] + s.IntN(3)
		return placed(ir.Pad, a, shape, offsets...)
	case 2:
		return concat(axis, a, s.exactly(a.Shape))
	case 3:
		return apply(ir.ELU, concat(3, a, apply(ir.Neg, a)))
	case 4:
		axes := s.Perm(4)
		for i, from := range axes {
			shape[i] = a.Shape[from]
		}
		return &ir.Node{Op: ir.Transpose, Shape: shape, Inputs: []*ir.Node{a}, Axes: axes}
	case 5:
		shape[axis], shape[(axis+1)%4] = shape[(axis+1)%4], shape[axis]
		return shaped(ir.Reshape, shape, a)
	case 6:
		n, h, w, c, times := shape[0], shape[1], shape[2], shape[3], 2+s.IntN(2)
		small, spread := ir.Shape{n, h, 1, w, 1, c}, ir.Shape{n, h, 2, w, times, c}
		if s.IntN(4) == 0 { // whole rows repeat, and not each pixel
			small, spread = ir.Shape{n, h, 1, 1, w, c}, ir.Shape{n, h, 2, times, w, c}
		}
		return shaped(ir.Reshape, ir.Shape{n, 2 * h, times * w, c}, shaped(ir.Identity, spread, shaped(ir.Reshape, small, a)))
	case 7:
		n, h, w, c := shape[0], shape[1], shape[2], shape[3]
		rows, columns := gcd(h, 6), gcd(w, 2)
		split := shaped(ir.Reshape, ir.Shape{n, h / rows, rows, w / columns, columns, c}, a)
		return shaped(ir.Reshape, ir.Shape{n, h / rows, w / columns, c}, shaped(ir.Sum, ir.Shape{n, h / rows, 1, w / columns, 1, c}, split))
	}
	return shaped(ir.Identity, shape, s.exactly(s.reduced(shape)))
}

func (s *sketch) withWindow(a *ir.Node) *ir.Node {
	w := ir.Window{Height: 2, Width: 2, StrideY: 2, StrideX: 2}
	out := ir.Shape{a.Shape[0], max(a.Shape[1]/2, 1), max(a.Shape[2]/2, 1), a.Shape[3]}
	if s.IntN(2) == 0 {
		w = ir.Window{Height: 1 + s.IntN(4), Width: 1 + s.IntN(5), StrideY: 1 + s.IntN(3), StrideX: 1 + s.IntN(3), Top: s.IntN(4) - 1, Left: s.IntN(4) - 1}
		out[1], out[2] = a.Shape[1]/w.StrideY+1, a.Shape[2]/w.StrideX+1
	}
	switch kind := s.IntN(5); {
	case kind == 0:
		return windowed(ir.PoolGather, w, out, s.coarse(a.Shape), a)
	case kind == 1:
		return windowed(ir.PoolScatter, w, a.Shape, s.coarse(a.Shape), windowed(ir.PoolGather, w, out, a, a))
	case kind == 2 || a.Shape.Len()*a.Shape[3] > 1<<15:
		return windowed(ir.PoolGather, w, out, a, a)
	}
	weights := apply(ir.Mul, s.variable(w.Height, w.Width, out[3], out[3]), pick(s, constant(0.2), apply(ir.Mul, s.variable(1, 1, 1, out[3]), constant(0.2))))
	y := apply(ir.Add, apply(ir.Add, windowed(ir.Conv, w, out, a, weights), s.variable(1, 1, 1, out[3])), s.operand(out))
	return pick(s, y, apply(ir.Add, windowed(ir.ConvInput, w, a.Shape, y, weights), a), windowed(ir.ConvWeight, w, weights.Shape, a, y))
}

// program makes assignments to new buffers and to some that it reads. No value has more than limit places.
func (s *sketch) program(limit int) ir.Program {
	shape := ir.Shape{1 + s.IntN(4), 0, pick(s, 1, 2, 6, 7, 16), pick(s, 1, 2, 3, 10, 12, 16, 32, 56, 120)}
	shape[1] = 1 + s.IntN(max(limit/2/shape[0]/shape[2]/shape[3], 1))
	s.nodes = []*ir.Node{s.variable(shape...)}
	for range 4 + s.IntN(25) {
		a := s.recent(func(shape ir.Shape) bool { return len(shape) == 4 })
		var n *ir.Node
		switch kind := s.IntN(20); {
		case a == nil:
			continue
		case kind < 11:
			n = s.elementwise(a)
		case kind < 15:
			n = s.moved(a)
		case kind < 16:
			n = s.withWindow(a)
		case kind < 17:
			n = shaped(ir.Max, s.reduced(a.Shape), a)
		default:
			n = shaped(ir.Sum, s.reduced(a.Shape), a)
			n = apply(ir.Div, n, constant(float32(a.Shape.Len()/n.Shape.Len())))
		}
		if n.Shape.Len() <= 2*limit {
			s.nodes = append(s.nodes, n)
		}
	}
	var program ir.Program
	for i, n := range slices.Backward(s.nodes) {
		if i == len(s.nodes)-1 || s.IntN(4) == 0 {
			to := pick(s, s.buffers...)
			if to.Len() != n.Shape.Len() {
				to = must(New().Allocate(n.Shape.Len()))
			}
			program.Assignments = append(program.Assignments, ir.Assignment{Buffer: to, Value: n})
		}
	}
	return program
}
