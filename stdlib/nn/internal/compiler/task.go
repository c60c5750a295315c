package compiler

import (
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

// A stage is a part of the schedule.
type stage int

const (
	frozenStage stage = iota
	mainStage
	lastStage // assignments, and the elementwise work that only they need
)

// A task is a product, or one output of a loop.
type task struct {
	value *value // that it stores, or a part of which; nil for an assignment
	layer string
	stage stage
	reads []*Term // loads

	shape  ir.Shape // of its loop
	output Output
	self   *Term // a load of exactly what it stores
	length int   // in terms

	needs, users []*task
	ordering
}

func (t *task) isProduct() bool { return t.value != nil && isProduct(t.value.op) }

func (t *task) isElementwise() bool { return t.output.Combine == ir.Identity }

// work is all that must be done.
type work struct {
	expressions
	tasks []*task // each after those it needs
}

func newWork(stored []*value, assignments []assignment) *work {
	w := &work{expressions: expressions{map[termKey]*Term{}, map[viewed]*Term{}}}
	buffers := map[ir.Buffer]*Array{}
	for _, v := range stored {
		switch {
		case v.op == ir.Variable:
			buffers[v.buffer] = v.place(view{}).Array
		case v.op == ir.Concat:
			w.addPieces(v)
		case isProduct(v.op):
			w.addProduct(v)
		case isReduction(v.op):
			shape, all := wholeView(v.inputs[0].shape)
			w.addOutput(v, shape, Output{Access: v.place(all.of(v, v)), Term: w.term(v.inputs[0], all), Combine: v.op})
		default:
			shape, all := wholeView(v.shape)
			w.addOutput(v, shape, Output{Access: v.place(all), Term: w.compute(v, all), Combine: ir.Identity}).self = w.term(v, all)
		}
	}
	for _, a := range assignments {
		array := buffers[a.buffer]
		if array == nil {
			array = &Array{Len: a.value.size, Layer: a.value.layer, Buffer: a.buffer}
		}
		shape, all := wholeView(a.value.shape)
		w.addOutput(nil, shape, Output{Access: all.access(array, a.value.shape), Term: w.term(a.value, all), Combine: ir.Identity})
	}
	for _, t := range slices.Backward(w.tasks) {
		if t.value == nil || t.stage == mainStage && t.isElementwise() && !slices.ContainsFunc(t.users, func(u *task) bool { return u.stage != lastStage }) {
			t.stage = lastStage
		}
	}
	return w
}

func (w *work) addPieces(whole *value) {
	for i, piece := range whole.inputs {
		if piece.home == whole && piece.piece == i {
			whole.tasks = append(whole.tasks, piece.tasks...)
			continue
		}
		shape, all := wholeView(piece.shape)
		w.addOutput(whole, shape, Output{Access: whole.place(all.in(whole.regions[i])), Term: w.term(piece, all), Combine: ir.Identity})
	}
}

func (w *work) addProduct(v *value) {
	t := &task{value: v, output: Output{Access: v.place(view{})}}
	for _, operand := range []*value{v.inputs[0], v.inputs[1], v.bias, v.addend} {
		if operand != nil {
			t.reads = append(t.reads, w.term(operand.whole(), view{}))
		}
	}
	w.add(t)
}

func (w *work) addOutput(v *value, shape ir.Shape, output Output) *task {
	terms := flatten(output.Term)
	t := &task{value: v, shape: shape, output: output, length: len(terms), reads: loads(terms)}
	w.add(t)
	return t
}

func (w *work) add(t *task) {
	t.id, t.layer, t.stage = len(w.tasks), t.output.Array.Layer, mainStage
	for _, load := range t.reads {
		for _, producer := range load.source.tasks {
			if n := len(producer.users); n == 0 || producer.users[n-1] != t {
				t.needs, producer.users = append(t.needs, producer), append(producer.users, t)
			}
		}
	}
	if t.value != nil {
		t.value.tasks = append(t.value.tasks, t)
		if t.value.frozen {
			t.stage = frozenStage
		}
	}
	w.tasks = append(w.tasks, t)
}

// covers says whether a load takes a new value at each index of a loop.
func (t *Term) covers(shape ir.Shape) bool { return !slices.Contains(t.Strides[:len(shape)], 0) }

// reduced is the set of axes over which a task combines values.
func (t *task) reduced() (axes uint) {
	for axis := range t.shape {
		if t.output.Strides[axis] == 0 {
			axes |= 1 << axis
		}
	}
	return axes
}
