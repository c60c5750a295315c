package compiler

import (
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

// A view says which of a value's elements each index of a loop takes.
type view struct {
	offsets [MaxRank]int    // for each axis of the value
	strides [MaxRank]stride // for each axis of the loop
}

// wholeView returns a loop over all of a shape.
func wholeView(shape ir.Shape) (ir.Shape, view) {
	var loop ir.Shape
	var w view
	for axis, length := range shape {
		if length > 1 {
			w.strides[len(loop)] = stride{axis, 1}
			loop = append(loop, length)
		}
	}
	return loop, w
}

// through gives the view of another value, given how each axis of this one moves along it.
func (w view) through(moves []stride, offsets [MaxRank]int) view {
	result := view{offsets: offsets}
	for axis, move := range moves {
		result.offsets[move.axis] += w.offsets[axis] * move.step
	}
	for i, s := range w.strides {
		if s.step != 0 && moves[s.axis].step != 0 {
			result.strides[i] = stride{moves[s.axis].axis, s.step * moves[s.axis].step}
		}
	}
	return result
}

func (w view) in(r region) view {
	var moves [MaxRank]stride
	for axis, step := range r.steps {
		moves[axis] = stride{axis, step}
	}
	return w.through(moves[:], r.offsets)
}

// of gives the view of one of v's inputs.
func (w view) of(v, input *value) view {
	moves := make([]stride, MaxRank)
	switch v.op {
	case ir.Slice:
		return w.in(v.regions[0])
	case ir.Reshape:
		moves, _ = splitAxes(input.shape, v.shape)
	case ir.Transpose:
		for i, axis := range v.axes {
			moves[i] = stride{axis, 1}
		}
	default:
		for axis, length := range input.shape {
			if length > 1 {
				moves[axis] = stride{axis, 1}
			}
		}
	}
	return w.through(moves, [MaxRank]int{})
}

// access finds a view in an array of some shape.
func (w view) access(array *Array, shape ir.Shape) Access {
	moves, step := make([]stride, len(shape)), 1
	for axis, length := range slices.Backward(shape) {
		moves[axis].step, step = step, step*length
	}
	flat := w.through(moves, [MaxRank]int{})
	a := Access{Array: array, Offset: flat.offsets[0]}
	for i, s := range flat.strides {
		a.Strides[i] = s.step
	}
	return a
}

// place finds a view of a stored value in memory.
func (v *value) place(w view) Access {
	if v.home != nil {
		return v.home.place(w.in(v.home.regions[v.piece]))
	}
	if v.array == nil {
		v.array = &Array{Len: v.size, Layer: v.layer, Buffer: v.buffer}
	}
	return w.access(v.array, v.shape)
}

type viewed struct {
	value *value
	view  view
}

type termKey struct {
	op     ir.Op
	args   [3]*Term
	bits   uint32
	access Access
	source *value
	flat   bool
}

// expressions makes terms, each only once.
type expressions struct {
	terms  map[termKey]*Term
	viewed map[viewed]*Term
}

func (e *expressions) intern(t Term) *Term {
	key := termKey{op: t.Op, bits: math.Float32bits(t.Value) | t.Stream, access: t.Access, source: t.source, flat: t.view == reshaped}
	copy(key.args[:], t.Args)
	found := e.terms[key]
	if found == nil {
		found = new(t)
		e.terms[key] = found
	}
	return found
}

// term loads a value if it is stored, and otherwise computes it.
func (e *expressions) term(v *value, w view) *Term {
	if v.stored {
		return e.intern(Term{Op: ir.Variable, Access: v.place(w), source: v, view: w})
	}
	if source := v.whole(); source != nil {
		access := w.access(source.place(view{}).Array, v.shape)
		if _, splits := splitAxes(source.shape, v.shape); !splits {
			return e.intern(Term{Op: ir.Variable, Access: access, source: source, view: reshaped})
		}
	}
	return e.compute(v, w)
}

// reshaped marks a load that is no view of its source, because it crosses from one axis to another.
var reshaped = view{offsets: [MaxRank]int{-1}}

func (e *expressions) compute(v *value, w view) *Term {
	if t := e.viewed[viewed{v, w}]; t != nil {
		return t
	}
	args := make([]*Term, len(v.inputs))
	for i, input := range v.inputs {
		args[i] = e.term(input, w.of(v, input))
	}
	var t *Term
	switch v.op {
	case ir.Identity, ir.Reshape, ir.Transpose, ir.Slice:
		t = args[0]
	case ir.Uniform:
		t = e.intern(Term{Op: v.op, Args: args, Access: w.access(nil, v.shape), Stream: v.stream})
	default:
		t = e.intern(Term{Op: v.op, Args: args, Value: v.number})
	}
	e.viewed[viewed{v, w}] = t
	return t
}

// substitute replaces loads in some terms, and in what replaces them. Its table maps terms to results.
func (e *expressions) substitute(t *Term, replacements, table map[*Term]*Term) *Term {
	if result := table[t]; result != nil {
		return result
	}
	result := t
	if replacement := replacements[t]; replacement != nil {
		result = e.substitute(replacement, replacements, table)
	} else if len(t.Args) > 0 && t.Op != ir.Uniform {
		changed := *t
		changed.Args = make([]*Term, len(t.Args))
		for i, arg := range t.Args {
			changed.Args[i] = e.substitute(arg, replacements, table)
		}
		result = e.intern(changed)
	}
	table[t] = result
	return result
}
