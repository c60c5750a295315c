package nn

import (
	"errors"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/graph"
)

// A Tensor stands for an array of float32 in a [Graph].
//
// Where a verb takes any, it takes a tensor or a number. Shapes are broadcast as in NumPy: they are
// aligned at their last axes, and a length of 1 is repeated.
type Tensor struct {
	node  *graph.Node
	graph *Graph
}

var errEmpty = errors.New("a tensor is empty; if it stands for labels, give nn.Labels or nn.Targets")

// Graph returns the graph that the tensor is part of, which has random values, constants and layers by name.
func (t Tensor) Graph() *Graph {
	if t.node == nil {
		panic(graph.Mistake{Cause: errEmpty})
	}
	return t.graph
}

// Shape returns the length of each axis.
func (t Tensor) Shape() []int { return slices.Clone(t.Graph().tensor(t).node.Shape) }

// Size returns the length of one axis. Here and elsewhere, −1 is the last.
func (t Tensor) Size(axis int) int { return t.Shape()[t.axis(axis)] }

func (t Tensor) String() string {
	if t.node == nil {
		return "an empty tensor"
	}
	return graph.Describe(t.node.Shape)
}

func (t Tensor) axis(axis int) int {
	rank := len(t.Shape())
	if axis < -rank || axis >= rank {
		graph.Fail("%v has no axis %d", t, axis)
	}
	return (axis + rank) % rank
}

func (g *Graph) tensor(operand any) Tensor {
	switch value := operand.(type) {
	case Tensor:
		if value.Graph() != g {
			graph.Fail("a tensor was kept from another graph; make it inside the function that uses it")
		}
		return value
	case float64:
		return g.Fill(value)
	case float32:
		return g.Fill(float64(value))
	case int:
		return g.Fill(float64(value))
	}
	graph.Fail("a %T is neither a tensor nor a number", operand)
	return Tensor{}
}

func (t Tensor) with(node *graph.Node) Tensor { return Tensor{node, t.graph} }

func (t Tensor) apply(op ir.Op, others ...any) Tensor {
	g, operands := t.Graph(), []*graph.Node{t.node}
	for _, other := range others {
		operands = append(operands, g.tensor(other).node)
	}
	return t.with(graph.Apply(op, operands...))
}

// derivedBy gives a result its own rule, which returns the gradient of each operand.
func (t Tensor) derivedBy(rule func(y, gradient Tensor) []Tensor, operands ...Tensor) Tensor {
	return t.with(graph.WithRule(t.node, func(y, g *graph.Node) []*graph.Node {
		return nodesOf(rule(t.with(y), t.with(g)))
	}, nodesOf(operands)...))
}

func nodesOf(tensors []Tensor) []*graph.Node {
	nodes := make([]*graph.Node, len(tensors))
	for i, t := range tensors {
		nodes[i] = tensors[0].Graph().tensor(t).node
	}
	return nodes
}

// Add returns t + other.
func (t Tensor) Add(other any) Tensor { return t.apply(ir.Add, other) }

// Sub returns t − other.
func (t Tensor) Sub(other any) Tensor { return t.apply(ir.Sub, other) }

// Mul returns t × other, value by value.
func (t Tensor) Mul(other any) Tensor { return t.apply(ir.Mul, other) }

// Div returns t / other.
func (t Tensor) Div(other any) Tensor { return t.apply(ir.Div, other) }

// Maximum returns the greater of t and other. In a tie the gradient goes to other.
func (t Tensor) Maximum(other any) Tensor { return t.apply(ir.Maximum, other) }

// Minimum returns the lesser of t and other. In a tie the gradient goes to other.
func (t Tensor) Minimum(other any) Tensor { return t.apply(ir.Minimum, other) }

// Clip keeps values from low to high.
func (t Tensor) Clip(low, high any) Tensor { return t.Maximum(low).Minimum(high) }

// Greater returns 1 where t > other, and 0 elsewhere.
func (t Tensor) Greater(other any) Tensor { return t.apply(ir.Greater, other) }

// Less returns 1 where t < other, and 0 elsewhere.
func (t Tensor) Less(other any) Tensor { return t.Graph().tensor(other).Greater(t) }

// Where returns yes where t is not 0, and no elsewhere.
func (t Tensor) Where(yes, no any) Tensor { return t.apply(ir.Select, yes, no) }

// Neg returns −t.
func (t Tensor) Neg() Tensor { return t.apply(ir.Neg) }

// Abs returns |t|.
func (t Tensor) Abs() Tensor { return t.apply(ir.Abs) }

// Floor rounds down.
func (t Tensor) Floor() Tensor { return t.apply(ir.Floor) }

// Square returns t².
func (t Tensor) Square() Tensor {
	return t.Mul(t).derivedBy(func(_, g Tensor) []Tensor { return []Tensor{g.Mul(2).Mul(t)} }, t)
}

// Sqrt returns √t. Its gradient at 0 is not finite, so add a little first.
func (t Tensor) Sqrt() Tensor { return t.apply(ir.Sqrt) }

// Exp returns eᵗ.
func (t Tensor) Exp() Tensor { return t.apply(ir.Exp) }

// Log returns the natural logarithm.
func (t Tensor) Log() Tensor { return t.apply(ir.Log) }

func (t Tensor) reduce(op ir.Op, axes []int) Tensor {
	shape := t.Shape()
	for _, axis := range axes {
		shape[t.axis(axis)] = 1
	}
	if len(axes) == 0 {
		shape = nil
	}
	return t.with(graph.Reduce(op, t.node, shape))
}

// Sum adds over some axes, which stay with a length of 1. Without axes it gives a single number.
func (t Tensor) Sum(axes ...int) Tensor { return t.reduce(ir.Sum, axes) }

// Max is like [Tensor.Sum], for the greatest value.
func (t Tensor) Max(axes ...int) Tensor { return t.reduce(ir.Max, axes) }

// Mean is like [Tensor.Sum], for the mean.
func (t Tensor) Mean(axes ...int) Tensor {
	sum := t.Sum(axes...)
	return sum.Mul(float64(sum.node.Shape.Len()) / float64(t.node.Shape.Len()))
}

// Detach returns the same values, through which no gradient passes.
func (t Tensor) Detach() Tensor { return t.with(graph.Detach(t.Graph().tensor(t).node)) }

// ScaleGradient returns the same values, and multiplies the gradient that passes through them. It
// lets a loss be shown in one unit and minimised in another.
func (t Tensor) ScaleGradient(factor float64) Tensor {
	return t.Detach().derivedBy(func(_, g Tensor) []Tensor {
		if factor != 1 {
			g = g.Mul(factor)
		}
		return []Tensor{g}
	}, t)
}

// Gradient returns the gradient of the sum of t with respect to x, which may be an input, weights,
// or any tensor on the way to t. The result can be part of a loss.
func (t Tensor) Gradient(x Tensor) Tensor {
	nodes := nodesOf([]Tensor{t, x})
	if e := t.graph.enlarged[x.node]; e != nil && e.skipped {
		graph.Fail("that tensor was upsampled within the convolution after it; to have its gradient, keep it with Named")
	}
	gradient := graph.Gradients(nodes[0], nodes[1])[0]
	if gradient == nil {
		graph.Fail("no gradient leads from the result (%v) back to that tensor (%v)", t, x)
	}
	return t.with(gradient)
}

// Named gives the tensor a name by which its activations can be read, and a row in the model's table.
func (t Tensor) Named(name string) Tensor {
	return t.layer(name, "", func() Tensor { return t.ScaleGradient(1) }) // a node of its own, which no layer skips
}

// Report adds the tensor's mean to the training history as a column, and returns the tensor.
func (t Tensor) Report(name string) Tensor {
	g := t.Graph()
	if !slices.ContainsFunc(g.reports, func(r named) bool { return r.name == name }) {
		g.reports = append(g.reports, named{name, t.Mean()})
	}
	return t
}
