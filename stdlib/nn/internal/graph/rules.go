package graph

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

func add(a, b *Node) *Node           { return Apply(ir.Add, a, b) }
func sub(a, b *Node) *Node           { return Apply(ir.Sub, a, b) }
func mul(a, b *Node) *Node           { return Apply(ir.Mul, a, b) }
func div(a, b *Node) *Node           { return Apply(ir.Div, a, b) }
func greater(a, b *Node) *Node       { return Apply(ir.Greater, a, b) }
func sumLike(a, like *Node) *Node    { return Reduce(ir.Sum, a, like.Shape) }
func choose(where, a, b *Node) *Node { return Apply(ir.Select, where, a, b) }

// pullBack is the [Rule] of every operation. Where it can it uses the result and not the operand,
// since the next layer keeps the result anyway.
func pullBack(y, g *Node) []*Node {
	switch in := y.operands; {
	case y.rule != nil:
		return y.rule(y, g)
	case y.Op == ir.Select:
		return append([]*Node{nil}, route(in[0], g, in[1], in[2])...)
	case len(in) == 1:
		return []*Node{pullBackUnary(y, g, in[0])}
	case y.Op != ir.Concat:
		return pullBackBinary(y, g, in[0], in[1])
	}
	var parts []*Node
	axis, from := y.Axes[0], 0
	for _, part := range y.operands {
		parts = append(parts, Slice(g, axis, from, from+part.Shape[axis]))
		from += part.Shape[axis]
	}
	return parts
}

// route sends g to a where the condition holds, and elsewhere to b.
func route(condition, g, a, b *Node) []*Node {
	return []*Node{sumLike(choose(condition, g, Scalar(0)), a), sumLike(choose(condition, Scalar(0), g), b)}
}

func pullBackUnary(y, g, a *Node) *Node {
	zero, one := Scalar(0), Scalar(1)
	switch y.Op {
	case ir.Identity:
		return sumLike(g, a)
	case ir.Neg:
		return Apply(ir.Neg, g)
	case ir.Abs:
		return mul(g, sub(greater(a, zero), greater(zero, a)))
	case ir.Sqrt:
		return div(mul(g, Scalar(0.5)), y)
	case ir.Exp:
		return mul(g, y)
	case ir.Log:
		return div(g, a)
	case ir.Tanh:
		return mul(g, sub(one, mul(y, y)))
	case ir.Sigmoid:
		return mul(g, mul(y, sub(one, y)))
	case ir.Softplus:
		return mul(g, Apply(ir.Sigmoid, a))
	case ir.ELU:
		return mul(g, add(Apply(ir.Minimum, y, zero), one))
	case ir.Sum:
		return Broadcast(g, a.Shape)
	case ir.Max: // equal winners share the gradient
		wins := sub(one, greater(y, a))
		return mul(wins, div(g, sumLike(wins, y)))
	case ir.Reshape:
		return Reshape(g, a.Shape)
	case ir.Transpose:
		back := make([]int, len(y.Axes))
		for i, axis := range y.Axes {
			back[axis] = i
		}
		return Transpose(g, back)
	case ir.Slice:
		return Place(ir.Pad, g, y.Offsets, a.Shape)
	case ir.Pad:
		return Place(ir.Slice, g, y.Offsets, a.Shape)
	}
	panic(fmt.Sprintf("operation %d has no derivative", y.Op))
}

func pullBackBinary(y, g, a, b *Node) []*Node {
	windowed := func(op ir.Op, first, second, like *Node) *Node {
		result := Windowed(op, first, second, y.Window, like.Shape)
		result.Layer = y.Layer
		return result
	}
	switch y.Op {
	case ir.Add:
		return []*Node{sumLike(g, a), sumLike(g, b)}
	case ir.Sub:
		return []*Node{sumLike(g, a), Apply(ir.Neg, sumLike(g, b))}
	case ir.Mul:
		return []*Node{sumLike(mul(g, b), a), sumLike(mul(g, a), b)}
	case ir.Div:
		return []*Node{sumLike(div(g, b), a), Apply(ir.Neg, div(sumLike(mul(g, y), b), b))}
	case ir.Maximum:
		return route(greater(y, b), g, a, b)
	case ir.Minimum:
		return route(greater(b, y), g, a, b)
	case ir.Conv:
		return []*Node{windowed(ir.ConvInput, g, b, a), windowed(ir.ConvWeight, a, g, b)}
	case ir.ConvInput:
		return []*Node{windowed(ir.Conv, g, b, a), windowed(ir.ConvWeight, g, a, b)}
	case ir.ConvWeight:
		return []*Node{windowed(ir.ConvInput, b, g, a), windowed(ir.Conv, a, g, b)}
	case ir.PoolGather:
		return []*Node{nil, windowed(ir.PoolScatter, a, g, b)}
	case ir.PoolScatter:
		return []*Node{nil, windowed(ir.PoolGather, a, g, b)}
	}
	panic(fmt.Sprintf("operation %d has no derivative", y.Op))
}

// total adds the terms of a gradient. Those that come from slices that partition the tensor are
// joined, which saves padding each with zeros.
func total(terms []*Node) *Node {
	for axis := range terms[0].Shape {
		terms = joinAlong(axis, terms)
	}
	sum := terms[0]
	for _, term := range terms[1:] {
		sum = add(sum, term)
	}
	return sum
}

func joinAlong(axis int, terms []*Node) []*Node {
	var padded, others, parts []*Node
	for _, term := range terms {
		if term.Op == ir.Pad && term.rule == nil && term.operands != nil && sameBut(axis, term.Shape, term.operands[0].Shape) {
			padded = append(padded, term)
		} else {
			others = append(others, term)
		}
	}
	slices.SortStableFunc(padded, func(a, b *Node) int { return cmp.Compare(a.Offsets[axis], b.Offsets[axis]) })
	start, end := 0, 0
	for _, term := range padded {
		part, from := term.operands[0], term.Offsets[axis]
		switch to := from + part.Shape[axis]; {
		case from == end:
			parts, start, end = append(parts, part), from, to
		case from == start && to == end:
			parts[len(parts)-1] = add(parts[len(parts)-1], part)
		default:
			return terms
		}
	}
	if end != terms[0].Shape[axis] {
		return terms
	}
	return append(others, Concat(axis, parts...))
}
