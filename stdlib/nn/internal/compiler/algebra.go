package compiler

import (
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/reference"
)

// jointShape is the shape to which some values broadcast. It has no axes if all are scalars.
func jointShape(values ...*value) ir.Shape {
	var shape ir.Shape
	for _, v := range values {
		switch {
		case v.size == 1:
		case shape == nil:
			shape = slices.Clone(v.shape)
		default:
			for axis, length := range v.shape {
				shape[axis] = max(shape[axis], length)
			}
		}
	}
	return shape
}

// bare removes a broadcast, so that work is done on the smallest shape.
func bare(v *value) *value {
	if v.op == ir.Identity {
		return v.inputs[0]
	}
	return v
}

// apply is an elementwise operation, with the joint shape of its inputs.
func (b *builder) apply(op ir.Op, inputs ...*value) *value {
	in := make([]*value, len(inputs))
	for i, input := range inputs {
		in[i] = bare(input)
	}
	if op == ir.Add || op == ir.Mul { // the larger first, and constants last
		if x, y := in[0], in[1]; x.op == ir.Constant || y.op != ir.Constant && (x.size < y.size || x.size == y.size && x.id > y.id) {
			slices.Reverse(in)
		}
	}
	result := b.simplify(op, in)
	if result == nil {
		result = b.lift(op, in)
	}
	if result == nil {
		result = b.intern(value{op: op, inputs: in, shape: jointShape(in...)})
	}
	return b.broadcast(result, jointShape(inputs...))
}

// simplify returns nil if it knows nothing better. A product with 0 stays, since it may be NaN.
func (b *builder) simplify(op ir.Op, in []*value) *value {
	if !slices.ContainsFunc(in, func(v *value) bool { return v.op != ir.Constant }) {
		node := &ir.Node{Op: op}
		for _, v := range in {
			node.Inputs = append(node.Inputs, &ir.Node{Op: ir.Constant, Value: v.number})
		}
		return b.constant(float32(reference.Evaluate(node)[0]))
	}
	x, y := in[0], in[min(1, len(in)-1)]
	switch {
	case op == ir.Select && (x.is(0) || y == in[2]):
		return in[2]
	case op == ir.Select && x.op == ir.Constant:
		return y
	case op == ir.Neg && x.op == ir.Neg:
		return x.inputs[0]
	case (op == ir.Add || op == ir.Sub) && y.is(0), (op == ir.Mul || op == ir.Div) && y.is(1):
		return x
	case op == ir.Sub && x.is(0):
		return b.apply(ir.Neg, y)
	case op == ir.Add && x == y:
		return b.apply(ir.Mul, x, b.constant(2))
	case op == ir.Add && y.op == ir.Neg:
		return b.apply(ir.Sub, x, y.inputs[0])
	case op == ir.Add && x.op == ir.Neg:
		return b.apply(ir.Sub, y, x.inputs[0])
	case op == ir.Sub && y.op == ir.Neg:
		return b.apply(ir.Add, x, y.inputs[0])
	case op == ir.Mul || op == ir.Div:
		return b.joinFactors(op, x, y)
	}
	return nil
}

// joinFactors scales a large array once, where the graph scales it by two small ones in turn.
func (b *builder) joinFactors(op ir.Op, x, y *value) *value {
	if x.op != ir.Mul && x.op != ir.Div {
		return nil
	}
	core, factor := x.inputs[0], x.inputs[1]
	if size := jointShape(factor, y).Len(); size >= core.size || size > max(factor.size, y.size) {
		return nil
	}
	switch {
	case x.op == ir.Mul:
		return b.apply(ir.Mul, core, b.apply(op, factor, y))
	case op == ir.Mul:
		return b.apply(ir.Mul, core, b.apply(ir.Div, y, factor))
	}
	return nil
}

// product moves a factor for each output from the weights to the outputs, if those are fewer. A dense
// layer with weight normalisation then needs no second copy of its weights.
func (b *builder) product(op ir.Op, x, w *value, window ir.Window, shape ir.Shape) *value {
	scaled, outputs := w, ir.Shape{1, 1, 1, w.shape[3]}
	if w.op == ir.Reshape {
		scaled = w.inputs[0]
	}
	if (op == ir.Conv && shape.Len() < w.size || op == ir.ConvInput && x.size < w.size) && scaled.isScaledColumns(w.shape[3]) {
		core, factor := b.reshape(scaled.inputs[0], w.shape), b.reshape(scaled.inputs[1], outputs)
		if op == ir.Conv {
			return b.broadcast(b.apply(scaled.op, b.product(op, x, core, window, shape), factor), shape)
		}
		return b.product(op, b.broadcast(b.apply(scaled.op, x, factor), x.shape), core, window, shape)
	}
	return b.intern(value{op: op, inputs: []*value{x, w}, shape: shape, window: window})
}

func (v *value) isScaledColumns(columns int) bool {
	if v.op != ir.Mul && v.op != ir.Div || v.inputs[0].size != v.size {
		return false
	}
	factor := v.inputs[1]
	return columns > 1 && factor.size == columns && factor.shape[len(factor.shape)-1] == columns
}

type sumKey struct {
	of    *value
	shape [MaxRank]int
}

func (b *builder) reduce(op ir.Op, v *value, shape ir.Shape) *value {
	count := v.size / shape.Len()
	switch {
	case count == 1:
		return v
	case v.op == ir.Identity:
		inner, kept := v.inputs[0], slices.Clone(shape)
		for axis := range kept {
			if inner.size == 1 || inner.shape[axis] == 1 {
				kept[axis] = 1
			}
		}
		result := b.reduce(op, inner, kept)
		if op == ir.Sum {
			result = b.apply(ir.Mul, result, b.constant(float32(count/(inner.size/kept.Len()))))
		}
		return b.broadcast(result, shape)
	case v.liftable():
		if result := b.reducePieces(op, v, shape); result != nil {
			return result
		}
	case count <= 4:
		return b.unroll(op, v, shape)
	case op == ir.Sum:
		key := sumKey{of: v}
		copy(key.shape[:], shape)
		if b.sums[key] == nil {
			b.sums[key] = b.broadcast(b.sum(v, shape), shape)
		}
		return b.sums[key]
	}
	return b.intern(value{op: op, inputs: []*value{v}, shape: shape})
}

func (b *builder) combine(reduction ir.Op, shape ir.Shape, terms []*value) *value {
	op, result := ir.Add, terms[0]
	if reduction == ir.Max {
		op = ir.Maximum
	}
	for _, term := range terms[1:] {
		result = b.apply(op, result, term)
	}
	return b.broadcast(result, shape)
}

// unroll writes a short reduction, such as mean pooling, as elementwise work on slices.
func (b *builder) unroll(op ir.Op, v *value, shape ir.Shape) *value {
	var terms []*value
	for _, r := range corners(v.shape, shape) {
		terms = append(terms, b.slice(v, r, shape))
	}
	return b.combine(op, shape, terms)
}

// corners lists the regions of shape part that make up whole, where part is 1 on the axes that differ.
func corners(whole, part ir.Shape) []region {
	regions := make([]region, whole.Len()/part.Len())
	for i := range regions {
		regions[i] = regionAt()
		for axis, rest := len(whole)-1, i; axis >= 0; axis-- {
			count := whole[axis] / part[axis]
			regions[i].offsets[axis], rest = rest%count, rest/count
		}
	}
	return regions
}

// sum takes out of a sum whatever is the same in all its terms. Such factors are often sums themselves,
// so this is what lets the gradient of a batch normalisation find all its sums in one pass.
func (b *builder) sum(v *value, shape ir.Shape) *value {
	if core, factor := b.factor(v, shape, 3); core != v {
		return b.apply(ir.Mul, b.reduce(ir.Sum, b.broadcast(core, v.shape), shape), factor)
	}
	if isSumOfScaled(v, shape, 3) {
		part := func(i int) *value { return b.reduce(ir.Sum, b.broadcast(v.inputs[i], v.shape), shape) }
		return b.apply(v.op, part(0), part(1))
	}
	return b.intern(value{op: ir.Sum, inputs: []*value{v}, shape: shape})
}

// fits says whether a value is constant over each sum that gives a shape.
func (v *value) fits(shape ir.Shape) bool {
	for axis, length := range v.shape {
		if length > 1 && shape[axis] == 1 {
			return false
		}
	}
	return true
}

// factor writes v as a core times a factor that fits a shape.
func (b *builder) factor(v *value, shape ir.Shape, depth int) (core, factor *value) {
	one := b.constant(1)
	switch {
	case v.fits(shape):
		return one, v
	case depth == 0:
	case v.op == ir.Neg:
		core, factor = b.factor(v.inputs[0], shape, depth-1)
		return core, b.apply(ir.Neg, factor)
	case v.op == ir.Mul || v.op == ir.Div && v.inputs[1].fits(shape):
		left, leftFactor := b.factor(v.inputs[0], shape, depth-1)
		right, rightFactor := b.factor(v.inputs[1], shape, depth-1)
		if left != v.inputs[0] || right != v.inputs[1] {
			return b.apply(v.op, left, right), b.apply(v.op, leftFactor, rightFactor)
		}
	}
	return v, one
}

func isSumOfScaled(v *value, shape ir.Shape, depth int) bool {
	return depth > 0 && (v.op == ir.Add || v.op == ir.Sub) && slices.ContainsFunc(v.inputs, func(term *value) bool {
		scaled := (term.op == ir.Mul || term.op == ir.Div) && term.size == v.size && term.inputs[1].size > 1 && term.inputs[1].fits(shape)
		return scaled || isSumOfScaled(term, shape, depth-1)
	})
}
