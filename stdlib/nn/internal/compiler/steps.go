package compiler

import (
	"maps"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

// steps goes backwards, so that it knows which results are still read.
func (w *work) steps(groups []*group) *Schedule {
	s := &Schedule{}
	wanted, readLater := map[*task]bool{}, map[*Array]bool{}
	for _, g := range slices.Backward(groups) {
		first := g.tasks[0]
		tasks := slices.DeleteFunc(slices.Clone(g.tasks), func(t *task) bool { return t.value != nil && !wanted[t] })
		if len(tasks) == 0 {
			continue
		}
		step, reads := &Step{Layer: first.layer}, first.reads
		if first.isProduct() {
			step.Product = product(first.value)
		} else {
			step.Loop = w.loop(g, tasks, readLater)
			reads = loads(step.Loop.Terms)
		}
		for _, load := range reads {
			readLater[load.Array] = true
			for _, producer := range load.source.tasks {
				wanted[producer] = true
				load.Array.Kept = load.Array.Kept || producer.stage == frozenStage && first.stage != frozenStage
			}
		}
		if s.Steps = append(s.Steps, step); first.stage == frozenStage {
			s.Frozen++
		}
	}
	slices.Reverse(s.Steps)
	return s
}

func product(v *value) *Product {
	array := func(operand *value) *Array {
		if operand == nil {
			return nil
		}
		return operand.whole().array
	}
	a, b := v.inputs[0], v.inputs[1]
	p := &Product{
		Op: v.op, X: a.shape, W: b.shape, Y: v.shape, Window: v.window,
		Result: v.array, A: array(a), B: array(b), Bias: array(v.bias), Addend: array(v.addend),
		FrozenWeights: b.frozen && !v.frozen && v.op != ir.ConvWeight,
	}
	switch v.op {
	case ir.ConvInput:
		p.X, p.Y = p.Y, p.X
	case ir.ConvWeight:
		p.W, p.Y = p.Y, p.W
	}
	return p
}

// A draft is a loop in which some loads are replaced by the terms that made their values.
type draft struct {
	*work
	group        *group
	tasks        []*task
	replacements map[*Term]*Term
}

func (w *work) loop(g *group, tasks []*task, readLater map[*Array]bool) *Loop {
	d := draft{w, g, tasks, map[*Term]*Term{}}
	for _, t := range g.tasks {
		if t.self != nil {
			d.replacements[t.self] = t.output.Term
		}
	}
	streams := d.dropSpareStreams()

	// What only this loop reads need not be stored at all, if its inputs are no more to read. Nor need
	// an assembly be kept for pieces that come from one smaller array.
	bolder := draft{w, g, tasks, maps.Clone(d.replacements)}
	for _, load := range streams {
		v := load.source
		if term := d.recomputed(load, asLoading); term != nil && d.aloneReads(v) {
			bolder.replacements[load] = term
		} else if term := d.recomputed(load, cheap); term != nil && v.home != nil && len(v.reads) == 1 && !readLater[load.Array] && d.copies(load) {
			bolder.replacements[load] = term
		}
	}
	if len(bolder.replacements) > len(d.replacements) && len(bolder.dropSpareStreams()) <= len(streams) {
		return bolder.loop()
	}
	return d.loop()
}

func (d draft) loop() *Loop {
	outputs, table := make([]Output, len(d.tasks)), map[*Term]*Term{}
	for i, t := range d.tasks {
		outputs[i] = t.output
		outputs[i].Term = d.substitute(t.output.Term, d.replacements, table)
	}
	return newLoop(d.tasks[0].shape, outputs...)
}

// streams keeps the loads that are not broadcast.
func (d draft) streams(terms []*Term) []*Term {
	return slices.DeleteFunc(loads(terms), func(load *Term) bool { return !load.covers(d.tasks[0].shape) })
}

// dropSpareStreams recomputes what follows cheaply from the other streams, and returns those that remain.
func (d draft) dropSpareStreams() []*Term {
	streams := d.streams(d.loop().Terms)
	return slices.DeleteFunc(slices.Clone(streams), func(load *Term) bool {
		term := d.recomputed(load, asLoading)
		if term == nil || slices.ContainsFunc(d.streams(flatten(term)), func(t *Term) bool { return !slices.Contains(streams, t) }) {
			return false
		}
		d.replacements[load] = term
		return true
	})
}

// asLoading is the cost of reading from memory.
const asLoading = 8

// recomputed returns the term behind a load, or nil if that costs too much.
func (d draft) recomputed(load *Term, most int) *Term {
	v := load.source
	if v.cost == 0 || v.cost > most || v.size <= tiny || load.view == reshaped || v.tasks[0].stage == frozenStage {
		return nil
	}
	return d.compute(v, load.view)
}

func (d draft) copies(load *Term) bool {
	return slices.ContainsFunc(d.tasks, func(t *task) bool { return t.output.Term == load })
}

func (d draft) aloneReads(v *value) bool {
	producer := v.tasks[0]
	return !slices.ContainsFunc(producer.users, func(user *task) bool { return user.group != d.group && user.group != producer.group })
}

// deferHazards sends an assignment through working memory if the old content is still needed.
func (s *Schedule) deferHazards() {
	lastRead := map[*Array]int{}
	for i, step := range s.Steps {
		for _, array := range step.Reads() {
			lastRead[array] = i
		}
	}
	for i, step := range s.Steps {
		for j, array := range step.Writes() {
			if array.Buffer == nil {
				continue
			}
			if output := &step.Loop.Outputs[j]; lastRead[array] <= i && step.Loop.readsOnlyAs(array, output) {
				output.Overwrites = array
			} else {
				output.Array = &Array{Len: array.Len, Layer: array.Layer}
				s.Steps = append(s.Steps, CopyStep(array, output.Array))
			}
		}
	}
	s.Commit = slices.IndexFunc(s.Steps, func(step *Step) bool {
		return slices.ContainsFunc(step.Writes(), func(array *Array) bool { return array.Buffer != nil })
	})
	if s.Commit < 0 {
		s.Commit = len(s.Steps)
	}
}

// readsOnlyAs says whether each value of an array is read only at the index at which some output would store it.
func (l *Loop) readsOnlyAs(array *Array, outputs ...*Output) bool {
	return !slices.ContainsFunc(l.Terms, func(t *Term) bool {
		return t.Array == array && !slices.ContainsFunc(outputs, func(o *Output) bool { return t.Offset == o.Offset && t.Strides == o.Strides })
	})
}

// CopyStep is a loop that copies one array to another.
func CopyStep(to, from *Array) *Step {
	shape, all := wholeView(ir.Shape{to.Len})
	load := &Term{Op: ir.Variable, Access: all.access(from, shape)}
	return &Step{Layer: to.Layer, Loop: newLoop(shape, Output{Access: all.access(to, shape), Term: load, Combine: ir.Identity})}
}
