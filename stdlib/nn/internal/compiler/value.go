package compiler

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

// A value is a node of the simplified graph, which has fewer operations than [ir]. A Constant is a
// scalar, a Slice may skip, and a Concat is an assembly of pieces that each fill any region; Pad and
// pooling are written with those.
type value struct {
	op     ir.Op
	inputs []*value
	shape  ir.Shape

	buffer  ir.Buffer
	number  float32
	stream  uint32
	axes    []int
	window  ir.Window
	regions []region // one for a slice, or one for each piece

	id, size int
	layer    string
	frozen   bool
	lifts    int // how many operations have been moved into an assembly's pieces
	storage
}

// A region holds the indices offset + i·step on each axis, for a shape that is given with it.
type region struct{ offsets, steps [MaxRank]int }

func regionAt(offsets ...int) region {
	var r region
	copy(r.offsets[:], offsets)
	for axis := range r.steps {
		r.steps[axis] = 1
	}
	return r
}

// within takes a region of outer to the array that outer is a region of.
func (r region) within(outer region) region {
	for axis := range r.steps {
		r.offsets[axis] = outer.offsets[axis] + r.offsets[axis]*outer.steps[axis]
		r.steps[axis] *= outer.steps[axis]
	}
	return r
}

// A builder makes values, each only once, and simplifies them as it does.
type builder struct {
	values    []*value // each after its inputs
	known     map[string]*value
	variables map[ir.Buffer]*value
	lowered   map[*ir.Node]*value
	sums      map[sumKey]*value
	frozen    map[ir.Buffer]bool
	layer     string
	key       []byte
}

func newBuilder() *builder {
	return &builder{
		known: map[string]*value{}, variables: map[ir.Buffer]*value{}, lowered: map[*ir.Node]*value{},
		sums: map[sumKey]*value{}, frozen: map[ir.Buffer]bool{},
	}
}

func (b *builder) intern(v value) *value {
	b.key = b.key[:0]
	put := func(numbers ...int) {
		for _, n := range numbers {
			b.key = binary.AppendVarint(b.key, int64(n))
		}
	}
	put(int(v.op), len(v.inputs), len(v.shape), int(math.Float32bits(v.number)), int(v.stream))
	put(v.shape...)
	put(v.axes...)
	v.frozen = true
	for _, input := range v.inputs {
		put(input.id)
		v.frozen = v.frozen && input.frozen
	}
	for _, r := range v.regions {
		put(r.offsets[:len(v.shape)]...)
		put(r.steps[:len(v.shape)]...)
	}
	if v.window != (ir.Window{}) {
		b.key = fmt.Append(b.key, v.window)
	}
	found := b.known[string(b.key)]
	if found == nil {
		found = b.add(v)
		b.known[string(b.key)] = found
	}
	return found
}

func (b *builder) add(v value) *value {
	v.id, v.size, v.layer = len(b.values), v.shape.Len(), b.layer
	if v.layer == "" && len(v.inputs) > 0 {
		v.layer = slices.MaxFunc(v.inputs, func(a, b *value) int { return a.size - b.size }).layer
	}
	b.values = append(b.values, &v)
	return &v
}

func (b *builder) constant(number float32) *value {
	return b.intern(value{op: ir.Constant, number: number})
}

func (v *value) is(number float32) bool { return v.op == ir.Constant && v.number == number }

// largest is far beyond any memory, and keeps sums of sizes from overflowing.
const largest = 1 << 42

func check(node *ir.Node) error {
	if len(node.Shape) > MaxRank {
		return fmt.Errorf("layer %q has a value of shape %v, and at most %d axes are allowed", node.Layer, node.Shape, MaxRank)
	}
	size := 1.0
	for _, length := range node.Shape {
		size *= float64(length)
	}
	if size > largest {
		return fmt.Errorf("layer %q needs %.3g GB of memory for a value of shape %v", node.Layer, 4*size/1e9, node.Shape)
	}
	return nil
}

func (b *builder) lower(node *ir.Node) (*value, error) {
	if v := b.lowered[node]; v != nil {
		return v, nil
	}
	inputs := make([]*value, len(node.Inputs))
	for i, input := range node.Inputs {
		var err error
		if inputs[i], err = b.lower(input); err != nil {
			return nil, err
		}
	}
	if err := check(node); err != nil {
		return nil, err
	}
	b.layer = node.Layer
	v := b.translate(node, inputs)
	b.lowered[node] = v
	return v, nil
}

func (b *builder) translate(node *ir.Node, in []*value) *value {
	switch shape := node.Shape; node.Op {
	case ir.Variable:
		if b.variables[node.Buffer] == nil {
			b.variables[node.Buffer] = b.add(value{op: ir.Variable, shape: shape, buffer: node.Buffer, frozen: b.frozen[node.Buffer]})
		}
		return b.reshape(b.variables[node.Buffer], shape)
	case ir.Constant:
		return b.broadcast(b.constant(node.Value), shape)
	case ir.Identity:
		return b.broadcast(in[0], shape)
	case ir.Uniform:
		return b.intern(value{op: ir.Uniform, inputs: in, shape: shape, stream: node.Stream})
	case ir.Sum, ir.Max:
		return b.reduce(node.Op, in[0], shape)
	case ir.Reshape:
		return b.reshape(in[0], shape)
	case ir.Transpose:
		return b.intern(value{op: ir.Transpose, inputs: in, shape: shape, axes: node.Axes})
	case ir.Slice:
		return b.slice(in[0], regionAt(node.Offsets...), shape)
	case ir.Pad:
		return b.pad(in[0], node.Offsets, shape)
	case ir.Concat:
		return b.concat(node.Axes[0], in...)
	case ir.Conv, ir.ConvInput, ir.ConvWeight:
		return b.product(node.Op, in[0], in[1], node.Window, shape)
	case ir.PoolGather:
		return b.poolGather(in[0], in[1], node.Window, shape)
	case ir.PoolScatter:
		return b.poolScatter(in[0], in[1], node.Window)
	default:
		return b.broadcast(b.apply(node.Op, in...), shape)
	}
}

func isProduct(op ir.Op) bool { return op == ir.Conv || op == ir.ConvInput || op == ir.ConvWeight }

func isReduction(op ir.Op) bool { return op == ir.Sum || op == ir.Max }

func with(shape ir.Shape, axis, length int) ir.Shape {
	shape = slices.Clone(shape)
	shape[axis] = length
	return shape
}
