package compiler

import (
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

const (
	// mostPieces and mostLifts stop one concatenation from splitting all the work that follows it.
	mostPieces = 16
	mostLifts  = 12
)

func (b *builder) broadcast(v *value, shape ir.Shape) *value {
	if slices.Equal(v.shape, shape) {
		return v
	}
	if v = bare(v); slices.Equal(v.shape, shape) {
		return v
	}
	return b.intern(value{op: ir.Identity, inputs: []*value{v}, shape: shape})
}

func (b *builder) reshape(v *value, shape ir.Shape) *value {
	if v.op == ir.Reshape {
		v = v.inputs[0]
	}
	switch {
	case slices.Equal(v.shape, shape):
		return v
	case bare(v).size == 1:
		return b.broadcast(v, shape)
	case v.op == ir.Identity:
		if repeated := b.repeat(v.inputs[0], v.shape, shape); repeated != nil {
			return repeated
		}
	}
	return b.intern(value{op: ir.Reshape, inputs: []*value{v}, shape: shape})
}

// repeat recognises upsampling: a broadcast along inner axes, which a reshape joins to those before them.
func (b *builder) repeat(v *value, spread, shape ir.Shape) *value {
	parts, ok := splitAxes(shape, spread)
	if !ok || spread.Len() > mostPieces*v.size {
		return nil
	}
	small, factors := slices.Clone(shape), slices.Repeat(ir.Shape{1}, len(shape))
	for axis, part := range parts {
		if v.shape[axis] != spread[axis] {
			if part.step != 1 {
				return nil
			}
			small[part.axis] /= spread[axis]
			factors[part.axis] = spread[axis]
		}
	}
	regions := corners(factors, slices.Repeat(ir.Shape{1}, len(shape)))
	for i := range regions {
		copy(regions[i].steps[:], factors)
	}
	return b.assemble(shape, slices.Repeat([]*value{b.reshape(v, small)}, len(regions)), regions, 0)
}

// A stride moves along one axis. Its step is 0 if it goes nowhere.
type stride struct{ axis, step int }

// splitAxes says, if fine only splits the axes of coarse, how each of its own moves along them.
func splitAxes(coarse, fine ir.Shape) ([]stride, bool) {
	parts := make([]stride, len(fine))
	axis, step := len(coarse)-1, 1
	for i, length := range slices.Backward(fine) {
		if length == 1 {
			continue
		}
		for coarse[axis] == step {
			axis, step = axis-1, 1
		}
		if coarse[axis]%(step*length) != 0 {
			return nil, false
		}
		parts[i] = stride{axis, step}
		step *= length
	}
	return parts, true
}

func (b *builder) slice(v *value, r region, shape ir.Shape) *value {
	switch {
	case slices.Equal(v.shape, shape):
		return v
	case v.op == ir.Slice:
		return b.slice(v.inputs[0], r.within(v.regions[0]), shape)
	case v.op == ir.Identity:
		return b.broadcast(b.sliceOperand(v.inputs[0], r, shape), shape)
	case v.op == ir.Concat:
		if part := b.slicePieces(v, r, shape); part != nil {
			return part
		}
	}
	return b.intern(value{op: ir.Slice, inputs: []*value{v}, shape: shape, regions: []region{r}})
}

// sliceOperand slices a value that is broadcast.
func (b *builder) sliceOperand(v *value, r region, shape ir.Shape) *value {
	if v.size == 1 {
		return v
	}
	shape = slices.Clone(shape)
	for axis, length := range v.shape {
		if length == 1 {
			shape[axis], r.offsets[axis], r.steps[axis] = 1, 0, 1
		}
	}
	return b.slice(v, r, shape)
}

// slicePieces returns nil where that would take another copy.
func (b *builder) slicePieces(v *value, r region, shape ir.Shape) *value {
	var pieces []*value
	var regions []region
	for i, piece := range v.inputs {
		if inPiece, inSlice, common := overlap(v.regions[i], piece.shape, r, shape); common != nil {
			if pieces != nil && !v.liftable() {
				return nil
			}
			pieces, regions = append(pieces, b.slice(piece, inPiece, common)), append(regions, inSlice)
		}
	}
	return b.assemble(shape, pieces, regions, v.lifts)
}

// overlap finds what two regions share, as a region of each. The shape is nil if that is nothing.
func overlap(a region, aShape ir.Shape, b region, bShape ir.Shape) (inA, inB region, shape ir.Shape) {
	inA, inB = regionAt(), regionAt()
	for axis := range aShape {
		aStart, aStep, bStart, bStep := a.offsets[axis], a.steps[axis], b.offsets[axis], b.steps[axis]
		first, last := max(aStart, bStart), min(aStart+(aShape[axis]-1)*aStep, bStart+(bShape[axis]-1)*bStep)
		step := aStep
		for step%bStep != 0 {
			step += aStep
		}
		for limit := first + step; (first-aStart)%aStep != 0 || (first-bStart)%bStep != 0; first++ {
			if first == limit {
				return inA, inB, nil
			}
		}
		if first > last {
			return inA, inB, nil
		}
		shape = append(shape, (last-first)/step+1)
		inA.offsets[axis], inA.steps[axis] = (first-aStart)/aStep, step/aStep
		inB.offsets[axis], inB.steps[axis] = (first-bStart)/bStep, step/bStep
	}
	return inA, inB, shape
}

// assemble joins pieces whose regions partition a shape.
func (b *builder) assemble(shape ir.Shape, pieces []*value, regions []region, lifts int) *value {
	if len(pieces) == 1 {
		return pieces[0]
	}
	whole := value{op: ir.Concat, shape: shape, lifts: lifts}
	for i, piece := range pieces {
		if piece.op != ir.Concat {
			whole.inputs, whole.regions = append(whole.inputs, piece), append(whole.regions, regions[i])
			continue
		}
		whole.inputs = append(whole.inputs, piece.inputs...)
		for _, r := range piece.regions {
			whole.regions = append(whole.regions, r.within(regions[i]))
		}
	}
	return b.intern(whole)
}

func (b *builder) concat(axis int, pieces ...*value) *value {
	regions, length := make([]region, len(pieces)), 0
	for i, piece := range pieces {
		regions[i] = regionAt()
		regions[i].offsets[axis] = length
		length += piece.shape[axis]
	}
	return b.assemble(with(pieces[0].shape, axis, length), pieces, regions, 0)
}

func (b *builder) zeros(shape ir.Shape) *value { return b.broadcast(b.constant(0), shape) }

func (b *builder) pad(v *value, offsets []int, shape ir.Shape) *value {
	for axis, before := range slices.Backward(offsets) {
		pieces := []*value{v}
		if before > 0 {
			pieces = []*value{b.zeros(with(v.shape, axis, before)), v}
		}
		if after := shape[axis] - before - v.shape[axis]; after > 0 {
			pieces = append(pieces, b.zeros(with(v.shape, axis, after)))
		}
		v = b.concat(axis, pieces...)
	}
	return v
}

// liftable says whether v is an assembly whose pieces can share one loop, or nearly: a concatenation of
// channels, or the interleaved phases of an image.
func (v *value) liftable() bool {
	if v.op != ir.Concat || len(v.inputs) > mostPieces || v.lifts >= mostLifts {
		return false
	}
	for i, piece := range v.inputs {
		for axis, length := range v.shape[:len(v.shape)-1] {
			if piece.shape[axis]*v.regions[i].steps[axis] != length {
				return false
			}
		}
	}
	return true
}

// lift applies an operation to each piece of an assembly, which then need not be stored.
func (b *builder) lift(op ir.Op, in []*value) *value {
	shape := jointShape(in...)
	first := slices.IndexFunc(in, func(v *value) bool { return v.liftable() && slices.Equal(v.shape, shape) })
	if first < 0 {
		return nil
	}
	whole := in[first]
	pieces := make([]*value, len(whole.inputs))
	for i, piece := range whole.inputs {
		operands := make([]*value, len(in))
		for j, input := range in {
			operands[j] = b.sliceOperand(input, whole.regions[i], piece.shape)
		}
		pieces[i] = b.broadcast(b.apply(op, operands...), piece.shape)
	}
	lifts := whole.lifts
	if slices.ContainsFunc(in, func(v *value) bool { return v.op != ir.Concat }) {
		lifts++
	}
	return b.assemble(shape, pieces, whole.regions, lifts)
}

// reducePieces returns nil unless the pieces differ only on reduced axes, or only on the others.
func (b *builder) reducePieces(op ir.Op, v *value, shape ir.Shape) *value {
	var splitsReduced, splitsKept bool
	for _, piece := range v.inputs {
		for axis, length := range piece.shape {
			if length != v.shape[axis] {
				splitsReduced, splitsKept = splitsReduced || shape[axis] == 1, splitsKept || shape[axis] > 1
			}
		}
	}
	if splitsReduced && splitsKept {
		return nil
	}
	if first := v.inputs[0].shape; splitsReduced && !slices.ContainsFunc(v.inputs, func(p *value) bool { return !slices.Equal(p.shape, first) }) {
		return b.reduce(op, b.combine(op, first, v.inputs), shape)
	}
	parts := make([]*value, len(v.inputs))
	for i, piece := range v.inputs {
		kept := slices.Clone(shape)
		for axis, length := range piece.shape {
			kept[axis] = min(kept[axis], length)
		}
		parts[i] = b.reduce(op, piece, kept)
	}
	if splitsKept {
		return b.assemble(shape, parts, v.regions, v.lifts)
	}
	return b.combine(op, shape, parts)
}
