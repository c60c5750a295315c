package gpu

import (
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/nvidia"
)

// A rewriter gives every product the operands that its library wants: rounded, padded, and with the
// weights in cuDNN's order. As that is said in ordinary nodes, the compiler fuses it with the work around.
type rewriter struct {
	*methods
	done     map[*ir.Node]*ir.Node
	operands map[*ir.Node]bool // of products in bfloat16
	inexact  map[*ir.Node]bool // since they depend on the result of one
}

func (m *methods) rewrite(program ir.Program) ir.Program {
	r, assignments := rewriter{m, map[*ir.Node]*ir.Node{}, map[*ir.Node]bool{}, map[*ir.Node]bool{}}, slices.Clone(program.Assignments)
	for _, a := range assignments {
		r.survey(a.Value)
	}
	for i := range assignments {
		assignments[i].Value = r.node(assignments[i].Value)
	}
	return ir.Program{Assignments: assignments}
}

func isProduct(n *ir.Node) bool {
	return n.Op == ir.Conv || n.Op == ir.ConvInput || n.Op == ir.ConvWeight
}

func (r rewriter) isNarrow(n *ir.Node) bool {
	return isProduct(n) && r.precision(productOf(n)) == nvidia.BFloat16
}

func (r rewriter) survey(n *ir.Node) bool {
	if _, seen := r.inexact[n]; !seen {
		narrow := r.isNarrow(n)
		r.inexact[n] = narrow
		for _, input := range n.Inputs {
			r.inexact[n] = r.survey(input) || r.inexact[n]
			r.operands[input] = r.operands[input] || narrow
		}
	}
	return r.inexact[n]
}

// roundsForAll says whether a value is kept in bfloat16 alone: an activation or gradient that a product
// rounds anyway, or a residual sum. Data and weights are not, nor a maximum, which its gradient looks for.
func (r rewriter) roundsForAll(n *ir.Node) bool {
	if n.Op == ir.Add && n.Inputs[0].Shape.Len() == n.Inputs[1].Shape.Len() &&
		slices.ContainsFunc(n.Inputs, func(input *ir.Node) bool { return input.Op != ir.ConvWeight && r.isNarrow(input) }) {
		return true
	}
	return r.operands[n] && r.inexact[n] && n.Op != ir.Max
}

func (r rewriter) node(old *ir.Node) *ir.Node {
	if r.done[old] == nil {
		n := new(*old)
		n.Inputs = make([]*ir.Node, len(old.Inputs))
		for i, input := range old.Inputs {
			n.Inputs[i] = r.node(input)
		}
		if isProduct(n) {
			n = r.product(n)
		}
		if r.roundsForAll(old) {
			n = round(n)
		}
		r.done[old] = n
	}
	return r.done[old]
}

func round(n *ir.Node) *ir.Node {
	if n.Op == ir.Round {
		return n
	}
	return derive(ir.Round, n.Shape, n)
}

// The parts of a product.
const ofX, ofW, ofY = 0, 1, 2

// roles says which part the first operand, the second and the result are.
var roles = map[ir.Op][3]int{ir.Conv: {ofX, ofW, ofY}, ir.ConvInput: {ofY, ofW, ofX}, ir.ConvWeight: {ofX, ofY, ofW}}

func productOf(n *ir.Node) product {
	var shapes [3][4]int
	for i, part := range []*ir.Node{n.Inputs[0], n.Inputs[1], n} {
		shapes[roles[n.Op][i]] = [4]int(part.Shape)
	}
	return product{n.Op, shapes[ofX], shapes[ofW], shapes[ofY], n.Window}
}

func (r rewriter) product(n *ir.Node) *ir.Node {
	p := productOf(n)
	p.window.Causal = false // no method here mixes pixels
	if !p.hasOneTap() {     // tensor cores take channels 16 bytes at a time
		unit := map[nvidia.Precision]int{nvidia.Float32: 1, nvidia.TF32: 4, nvidia.BFloat16: 8}[r.precision(p)]
		p.x[3], p.y[3] = (p.x[3]+unit-1)/unit*unit, (p.y[3]+unit-1)/unit*unit
		p.w[2], p.w[3] = p.x[3], p.y[3]
	}
	var origins [3][4]int // of each part as it was, in the part as it is
	if !r.suits(p) {
		origins[ofX] = [4]int{0, p.window.Top, p.window.Left, 0}
		p.x[1], p.x[2], p.window.Top, p.window.Left = p.extent()[0], p.extent()[1], 0, 0
	}
	shapes := [3][4]int{p.x, p.w, p.y}
	stored := [4]int{p.w[3], p.w[0], p.w[1], p.w[2]} // the compiler is told the usual shape, and moves nothing
	for i, operand := range n.Inputs {
		if r.precision(p) == nvidia.BFloat16 {
			operand = round(operand)
		}
		if part := roles[n.Op][i]; part == ofW && !p.isMatrix() {
			n.Inputs[i] = derive(ir.Reshape, p.w[:], reframe(transpose(operand, 3, 0, 1, 2), stored, [4]int{}))
		} else {
			n.Inputs[i] = reframe(operand, shapes[part], origins[part])
		}
	}
	part, wanted, result := roles[n.Op][2], [4]int(n.Shape), n
	n.Shape, n.Window = shapes[part][:], p.window
	if part == ofW && !p.isMatrix() {
		result = transpose(derive(ir.Reshape, stored[:], n), 1, 2, 3, 0)
	}
	return reframe(result, wanted, [4]int{0, -origins[part][1], -origins[part][2], 0})
}

func derive(op ir.Op, shape ir.Shape, from *ir.Node) *ir.Node {
	return &ir.Node{Op: op, Shape: shape, Inputs: []*ir.Node{from}, Layer: from.Layer}
}

func transpose(n *ir.Node, axes ...int) *ir.Node {
	t := derive(ir.Transpose, nil, n)
	for _, axis := range axes {
		t.Shape, t.Axes = append(t.Shape, n.Shape[axis]), axes
	}
	return t
}

// reframe lays an array on zeros of some shape, at an origin that may be negative, and cuts off what overhangs.
func reframe(n *ir.Node, shape, origin [4]int) *ir.Node {
	slice := derive(ir.Slice, make(ir.Shape, 4), n)
	pad := derive(ir.Pad, shape[:], slice)
	for axis, start := range origin {
		slice.Offsets, pad.Offsets = append(slice.Offsets, max(-start, 0)), append(pad.Offsets, max(start, 0))
		if slice.Shape[axis] = min(start+n.Shape[axis], shape[axis]) - max(start, 0); slice.Shape[axis] <= 0 {
			return derive(ir.Identity, shape[:], &ir.Node{Op: ir.Constant, Layer: n.Layer})
		}
	}
	return pad
}
