// Package graph builds the nodes of a program, and has gorgonia differentiate them.
package graph

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

// MaxValues is the most values that one node may have.
const MaxValues = 1<<31 - 1

// A Node is a value, with the path that gradients take from it. Several may share one [ir.Node].
type Node struct {
	*ir.Node
	operands []*Node // those that gradients reach
	rule     Rule    // nil for that of the Op
}

// A Rule gives the gradient of each operand from a result y and its gradient g. It is written in
// this package's operations, so it can be differentiated again. Those not wanted are never computed.
type Rule func(y, g *Node) []*Node

// A Mistake is what building a graph panics with when the caller is at fault.
type Mistake struct{ Cause error }

func (m Mistake) Error() string { return m.Cause.Error() }
func (m Mistake) Unwrap() error { return m.Cause }

// Fail panics with a [Mistake].
func Fail(format string, args ...any) { panic(Mistake{fmt.Errorf(format, args...)}) }

// Describe writes a shape as "8 × 32 × 3".
func Describe(shape []int) string {
	if len(shape) == 0 {
		return "a single number"
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", " × ")
}

func build(node ir.Node, operands ...*Node) *Node {
	for _, operand := range slices.Backward(operands) { // weights come last, and name their layer
		if node.Layer == "" {
			node.Layer = operand.Layer
		}
	}
	for _, operand := range operands {
		node.Inputs = append(node.Inputs, operand.Node)
	}
	values := 1.0
	for _, length := range node.Shape {
		if values *= float64(length); length < 1 {
			Fail("a tensor cannot have the shape %s", Describe(node.Shape))
		}
	}
	if values > MaxValues {
		Fail("a tensor of %s values is too large: it needs %s, and the limit for one is %s",
			Describe(node.Shape), display.Bytes(int64(min(4*values, 9e18))), display.Bytes(4*MaxValues))
	}
	return &Node{Node: &node, operands: operands}
}

// Variable returns a leaf, whose Buffer is to be set before it is compiled.
func Variable(shape ir.Shape, layer string) *Node {
	return build(ir.Node{Op: ir.Variable, Shape: slices.Clone(shape), Layer: layer})
}

// Scalar returns a constant.
func Scalar(value float64) *Node { return build(ir.Node{Op: ir.Constant, Value: float32(value)}) }

// Detach returns the same value, which passes no gradient on.
func Detach(a *Node) *Node { return &Node{Node: a.Node} }

// WithRule returns the same value, differentiated by a rule and not by the way it was computed.
func WithRule(value *Node, rule Rule, operands ...*Node) *Node {
	return &Node{Node: value.Node, operands: operands, rule: rule}
}

// Apply is an elementwise operation. Shapes are aligned at their last axes and broadcast.
func Apply(op ir.Op, operands ...*Node) *Node {
	rank := 0
	for _, operand := range operands {
		rank = max(rank, len(operand.Shape))
	}
	shape, aligned := ones(rank), make([]*Node, len(operands))
	for i, operand := range operands {
		aligned[i] = align(operand, rank)
		for axis, length := range aligned[i].Shape {
			if length != 1 && shape[axis] != 1 && length != shape[axis] {
				Fail("the shapes %s and %s do not match", Describe(shape), Describe(operand.Shape))
			}
			shape[axis] = max(shape[axis], length)
		}
	}
	if op == ir.Select {
		aligned[0] = Detach(aligned[0])
	}
	result := build(ir.Node{Op: op, Shape: shape}, aligned...)
	if op == ir.Greater || op == ir.Floor {
		return Detach(result)
	}
	return result
}

func ones(rank int) ir.Shape { return slices.Repeat(ir.Shape{1}, rank) }

func align(a *Node, rank int) *Node {
	if len(a.Shape) == 0 {
		return a
	}
	return Reshape(a, append(ones(rank-len(a.Shape)), a.Shape...))
}

// Broadcast repeats a along its axes of length 1.
func Broadcast(a *Node, shape ir.Shape) *Node {
	if slices.Equal(a.Shape, shape) {
		return a
	}
	return build(ir.Node{Op: ir.Identity, Shape: shape}, align(a, len(shape)))
}

// Uniform draws from [0, 1).
func Uniform(seed, step *Node, stream uint32, shape ir.Shape) *Node {
	return Detach(build(ir.Node{Op: ir.Uniform, Shape: slices.Clone(shape), Stream: stream}, seed, step))
}

// Reduce takes the [ir.Sum] or [ir.Max] down to a shape of a's rank, or to a scalar.
func Reduce(op ir.Op, a *Node, shape ir.Shape) *Node {
	if a.Shape.Len() == shape.Len() {
		return Reshape(a, shape)
	}
	return Reshape(build(ir.Node{Op: op, Shape: append(ones(len(a.Shape)-len(shape)), shape...)}, a), shape)
}

// Reshape gives the same values another shape.
func Reshape(a *Node, shape ir.Shape) *Node {
	if slices.Equal(a.Shape, shape) {
		return a
	}
	result := build(ir.Node{Op: ir.Reshape, Shape: shape}, a)
	if shape.Len() != a.Shape.Len() {
		Fail("%s cannot be reshaped to %s", Describe(a.Shape), Describe(shape))
	}
	return result
}

// Transpose makes axis axes[i] of a the result's axis i.
func Transpose(a *Node, axes []int) *Node {
	shape := make(ir.Shape, len(axes))
	for i, axis := range axes {
		shape[i] = a.Shape[axis]
	}
	return build(ir.Node{Op: ir.Transpose, Shape: shape, Axes: axes}, a)
}

// Place is [ir.Slice] or [ir.Pad].
func Place(op ir.Op, a *Node, offsets []int, shape ir.Shape) *Node {
	if slices.Equal(a.Shape, shape) {
		return a
	}
	return build(ir.Node{Op: op, Shape: shape, Offsets: offsets}, a)
}

// Slice takes the indices from ≤ i < to of one axis.
func Slice(a *Node, axis, from, to int) *Node {
	offsets, shape := make([]int, len(a.Shape)), slices.Clone(a.Shape)
	offsets[axis], shape[axis] = from, to-from
	return Place(ir.Slice, a, offsets, shape)
}

// Concat joins parts that differ only along one axis.
func Concat(axis int, parts ...*Node) *Node {
	if len(parts) == 1 {
		return parts[0]
	}
	shape := slices.Clone(parts[0].Shape)
	for _, part := range parts[1:] {
		if !sameBut(axis, part.Shape, shape) {
			Fail("%s and %s cannot be joined along axis %d", Describe(parts[0].Shape), Describe(part.Shape), axis)
		}
		shape[axis] += part.Shape[axis]
	}
	return build(ir.Node{Op: ir.Concat, Shape: shape, Axes: []int{axis}}, parts...)
}

func sameBut(axis int, a, b ir.Shape) bool {
	return len(a) == len(b) && slices.Equal(a[:axis], b[:axis]) && slices.Equal(a[axis+1:], b[axis+1:])
}

// Windowed is a convolution or a pooling, or one of their transposes.
func Windowed(op ir.Op, a, b *Node, window ir.Window, shape ir.Shape) *Node {
	if op == ir.PoolGather || op == ir.PoolScatter {
		a = Detach(a)
	}
	return build(ir.Node{Op: op, Shape: shape, Window: window}, a, b)
}
