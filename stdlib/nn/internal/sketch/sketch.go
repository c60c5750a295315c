// Package sketch builds programs for the tests of devices, by hand or at random.
package sketch

import (
	"math/rand/v2"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

// A Sketch makes the same arrays and programs from one seed on any device.
type Sketch struct {
	*rand.Rand
	Buffers []ir.Buffer // of its variables
	device  ir.Device
	nodes   []*ir.Node
}

// New returns an empty sketch.
func New(device ir.Device, seed uint64) *Sketch {
	return &Sketch{Rand: rand.New(rand.NewPCG(seed, 7)), device: device}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Holding is a variable with some values.
func (s *Sketch) Holding(values []float32, shape ...int) *ir.Node {
	b := must(s.device.Allocate(len(values)))
	b.Write(values)
	return &ir.Node{Op: ir.Variable, Shape: shape, Buffer: b}
}

// Variable is one with normally distributed values.
func (s *Sketch) Variable(shape ...int) *ir.Node {
	values := make([]float32, ir.Shape(shape).Len())
	for i := range values {
		values[i] = float32(s.NormFloat64())
	}
	n := s.Holding(values, shape...)
	s.Buffers = append(s.Buffers, n.Buffer)
	return n
}

// Constant is a scalar.
func Constant(value float32) *ir.Node { return &ir.Node{Op: ir.Constant, Value: value} }

// Shaped is any operation without settings.
func Shaped(op ir.Op, shape ir.Shape, inputs ...*ir.Node) *ir.Node {
	return &ir.Node{Op: op, Shape: shape, Inputs: inputs}
}

// Apply is an elementwise operation.
func Apply(op ir.Op, inputs ...*ir.Node) *ir.Node {
	shape := slices.Clone(slices.MaxFunc(inputs, func(a, b *ir.Node) int { return len(a.Shape) - len(b.Shape) }).Shape)
	for _, input := range inputs {
		for axis, length := range input.Shape {
			shape[axis] = max(shape[axis], length)
		}
	}
	return Shaped(op, shape, inputs...)
}

// Concat joins parts along an axis.
func Concat(axis int, parts ...*ir.Node) *ir.Node {
	n := &ir.Node{Op: ir.Concat, Shape: slices.Clone(parts[0].Shape), Inputs: parts, Axes: []int{axis}}
	for _, part := range parts[1:] {
		n.Shape[axis] += part.Shape[axis]
	}
	return n
}

// Placed is a slice or a padding.
func Placed(op ir.Op, a *ir.Node, shape ir.Shape, offsets ...int) *ir.Node {
	return &ir.Node{Op: op, Shape: shape, Inputs: []*ir.Node{a}, Offsets: offsets}
}

// Windowed is a product or a pooling.
func Windowed(op ir.Op, w ir.Window, shape ir.Shape, a, b *ir.Node) *ir.Node {
	return &ir.Node{Op: op, Shape: shape, Inputs: []*ir.Node{a, b}, Window: w}
}

// Uniform has the seed 5 and the step 3.
func (s *Sketch) Uniform(shape ir.Shape, stream uint32) *ir.Node {
	return &ir.Node{Op: ir.Uniform, Shape: shape, Stream: stream, Inputs: []*ir.Node{Constant(5), Apply(ir.Add, s.Holding([]float32{2}), Constant(1))}}
}

func pick[T any](s *Sketch, options ...T) T { return options[s.IntN(len(options))] }

// recent favours the latest nodes, so that programs are deep as well as wide.
func (s *Sketch) recent(suits func(ir.Shape) bool) *ir.Node {
	for _, n := range slices.Backward(s.nodes) {
		if suits(n.Shape) && s.IntN(3) == 0 {
			return n
		}
	}
	return nil
}

func (s *Sketch) exactly(shape ir.Shape) *ir.Node {
	if n := s.recent(func(other ir.Shape) bool { return slices.Equal(shape, other) }); n != nil {
		return n
	}
	return s.Variable(shape...)
}

func (s *Sketch) reduced(shape ir.Shape) ir.Shape {
	shape = slices.Clone(shape)
	for axis := range shape {
		if s.IntN(5) < 3 {
			shape[axis] = 1
		}
	}
	return shape
}

// operand returns something that broadcasts to a shape.
func (s *Sketch) operand(shape ir.Shape) *ir.Node {
	switch s.IntN(8) {
	case 0:
		return Constant(pick[float32](s, 0, 1, -1, 0.5, 2))
	case 1:
		return s.exactly(s.reduced(shape))
	case 2:
		return s.Uniform(shape, s.Uint32N(3))
	case 3, 4:
		return s.exactly(shape)
	}
	if n := s.recent(func(other ir.Shape) bool {
		return slices.EqualFunc(other, shape, func(a, b int) bool { return a == b || a == 1 })
	}); n != nil {
		return n
	}
	return s.Variable()
}

// Coarse keeps comparisons clear of rounding, and makes ties.
func (s *Sketch) Coarse(shape ir.Shape) *ir.Node {
	return Apply(ir.Floor, Apply(ir.Mul, s.Variable(shape...), Constant(2)))
}

func (s *Sketch) elementwise(a *ir.Node) *ir.Node {
	positive := func(n *ir.Node) *ir.Node { return Apply(ir.Add, Apply(ir.Abs, n), Constant(0.5)) }
	switch s.IntN(12) {
	case 0, 1:
		return Apply(pick(s, ir.Neg, ir.Abs, ir.Tanh, ir.Sigmoid, ir.Softplus, ir.ELU), a)
	case 2:
		return Apply(pick(s, ir.Sqrt, ir.Log), positive(a))
	case 3:
		return Apply(ir.Exp, Apply(ir.Minimum, a, Constant(1)))
	case 4:
		return Apply(ir.Div, a, positive(s.operand(a.Shape)))
	case 5:
		condition := s.Coarse(a.Shape)
		condition = pick(s, condition, Constant(s.Float32()-0.5), Constant(0), condition, Apply(ir.Greater, condition, Constant(0)), Apply(ir.Greater, s.Uniform(a.Shape, 9), Constant(0.5)))
		return Apply(ir.Select, condition, s.operand(a.Shape), a)
	case 6:
		return Apply(ir.Mul, a, Apply(ir.Tanh, s.operand(a.Shape)))
	case 7:
		return Apply(ir.Mul, a, pick(s, Constant(0.5), s.Variable(s.reduced(a.Shape)...)))
	}
	in := []*ir.Node{a, s.operand(a.Shape)}
	first := s.IntN(2)
	return Apply(pick(s, ir.Add, ir.Add, ir.Sub, ir.Maximum, ir.Minimum), in[first], in[1-first])
}

func (s *Sketch) moved(a *ir.Node) *ir.Node {
	shape, offsets, axis := slices.Clone(a.Shape), make([]int, 4), pick(s, 0, 1, 2, 3, 3, 3)
	switch s.IntN(9) {
	case 0:
		shape[axis] = pick(s, (shape[axis]+1)/2, 1+s.IntN(shape[axis]))
		offsets[axis] = pick(s, 0, a.Shape[axis]-shape[axis], s.IntN(a.Shape[axis]-shape[axis]+1))
		return Placed(ir.Slice, a, shape, offsets...)
	case 1:
		offsets[axis] = s.IntN(3)
		shape[axis] += offsets[axis] + s.IntN(3)
		return Placed(ir.Pad, a, shape, offsets...)
	case 2:
		return Concat(axis, a, s.exactly(a.Shape))
	case 3:
		return Apply(ir.ELU, Concat(3, a, Apply(ir.Neg, a)))
	case 4:
		axes := s.Perm(4)
		for i, from := range axes {
			shape[i] = a.Shape[from]
		}
		return &ir.Node{Op: ir.Transpose, Shape: shape, Inputs: []*ir.Node{a}, Axes: axes}
	case 5:
		shape[axis], shape[(axis+1)%4] = shape[(axis+1)%4], shape[axis]
		return Shaped(ir.Reshape, shape, a)
	case 6:
		n, h, w, c, times := shape[0], shape[1], shape[2], shape[3], 2+s.IntN(2)
		small, spread := ir.Shape{n, h, 1, w, 1, c}, ir.Shape{n, h, 2, w, times, c}
		if s.IntN(4) == 0 { // whole rows repeat, and not each pixel
			small, spread = ir.Shape{n, h, 1, 1, w, c}, ir.Shape{n, h, 2, times, w, c}
		}
		return Shaped(ir.Reshape, ir.Shape{n, 2 * h, times * w, c}, Shaped(ir.Identity, spread, Shaped(ir.Reshape, small, a)))
	case 7:
		n, h, w, c := shape[0], shape[1], shape[2], shape[3]
		rows, columns := (2-h%2)*[]int{3, 1, 1}[h%3], 2-w%2 // the most that divide them, of 6 and of 2
		split := Shaped(ir.Reshape, ir.Shape{n, h / rows, rows, w / columns, columns, c}, a)
		return Shaped(ir.Reshape, ir.Shape{n, h / rows, w / columns, c}, Shaped(ir.Sum, ir.Shape{n, h / rows, 1, w / columns, 1, c}, split))
	}
	return Shaped(ir.Identity, shape, s.exactly(s.reduced(shape)))
}

func (s *Sketch) withWindow(a *ir.Node) *ir.Node {
	w := ir.Window{Height: 2, Width: 2, StrideY: 2, StrideX: 2}
	out := ir.Shape{a.Shape[0], max(a.Shape[1]/2, 1), max(a.Shape[2]/2, 1), a.Shape[3]}
	if s.IntN(2) == 0 {
		w = ir.Window{Height: 1 + s.IntN(4), Width: 1 + s.IntN(5), StrideY: 1 + s.IntN(3), StrideX: 1 + s.IntN(3), Top: s.IntN(4) - 1, Left: s.IntN(4) - 1}
		out[1], out[2] = a.Shape[1]/w.StrideY+1, a.Shape[2]/w.StrideX+1
	}
	switch kind := s.IntN(5); {
	case kind == 0:
		return Windowed(ir.PoolGather, w, out, s.Coarse(a.Shape), a)
	case kind == 1:
		return Windowed(ir.PoolScatter, w, a.Shape, s.Coarse(a.Shape), Windowed(ir.PoolGather, w, out, a, a))
	case kind == 2 || a.Shape.Len()*a.Shape[3] > 1<<15:
		return Windowed(ir.PoolGather, w, out, a, a)
	}
	weights := Apply(ir.Mul, s.Variable(w.Height, w.Width, out[3], out[3]), pick(s, Constant(0.2), Apply(ir.Mul, s.Variable(1, 1, 1, out[3]), Constant(0.2))))
	y := Apply(ir.Add, Apply(ir.Add, Windowed(ir.Conv, w, out, a, weights), s.Variable(1, 1, 1, out[3])), s.operand(out))
	return pick(s, y, Apply(ir.Add, Windowed(ir.ConvInput, w, a.Shape, y, weights), a), Windowed(ir.ConvWeight, w, weights.Shape, a, y))
}

// Program makes assignments to new buffers and to some that it reads. No value has more than limit places.
func (s *Sketch) Program(limit int) ir.Program {
	shape := ir.Shape{1 + s.IntN(4), 0, pick(s, 1, 2, 6, 7, 16), pick(s, 1, 2, 3, 10, 12, 16, 32, 56, 120)}
	shape[1] = 1 + s.IntN(max(limit/2/shape[0]/shape[2]/shape[3], 1))
	s.nodes = []*ir.Node{s.Variable(shape...)}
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
			n = Shaped(ir.Max, s.reduced(a.Shape), a)
		default:
			n = Shaped(ir.Sum, s.reduced(a.Shape), a)
			n = Apply(ir.Div, n, Constant(float32(a.Shape.Len()/n.Shape.Len())))
		}
		if n.Shape.Len() <= 2*limit {
			s.nodes = append(s.nodes, n)
		}
	}
	var program ir.Program
	for i, n := range slices.Backward(s.nodes) {
		if i == len(s.nodes)-1 || s.IntN(4) == 0 {
			to := pick(s, s.Buffers...)
			if to.Len() != n.Shape.Len() {
				to = must(s.device.Allocate(n.Shape.Len()))
			}
			program.Assignments = append(program.Assignments, ir.Assignment{Buffer: to, Value: n})
		}
	}
	return program
}
