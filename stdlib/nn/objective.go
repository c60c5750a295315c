package nn

import (
	"cmp"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/nn/internal/graph"
)

// An Objective is a loss, with the weights that are trained on it. Each one given as an [Option]
// has its turns in every step, in order. Those given to [Train] replace the model's own.
type Objective struct {
	Name string // its column in the history, by default "loss"
	// Loss returns a single number from a batch of examples and their labels or targets, if any. A
	// loss that uses only the examples' shape and graph, as a generator's does, uses up no batch.
	Loss func(x, target Tensor) Tensor
	// Trains lists patterns for the weights to train, by default all. A pattern is a name or the part
	// of one before a slash or full stop, and * stands for any text: "critic", "conv1", "*.bias".
	Trains    []string
	Optimizer Optimizer // by default that of the call
	Turns     int       // updates in a row, each on a fresh batch; by default 1
}

func (o Objective) apply(s *settings) {
	if s.inherited {
		s.objectives, s.inherited = nil, false
	}
	o.Name, o.Turns, o.Trains = cmp.Or(o.Name, "loss"), cmp.Or(o.Turns, 1), slices.Clone(o.Trains)
	s.require(o.Loss != nil, "the objective %q has no Loss", o.Name)
	s.require(o.Turns >= 1 && o.Turns <= maxSteps, "the objective %q cannot have %d turns", o.Name, o.Turns)
	s.require(!slices.ContainsFunc(s.objectives, func(other Objective) bool { return other.Name == o.Name }),
		"two objectives are named %q", o.Name)
	if o.Optimizer.isSet() {
		o.Optimizer.check(s)
	}
	s.objectives = append(s.objectives, o)
}

func (o Optimizer) isSet() bool { return o.decayEvery != 0 || o.rate != 0 }

// settledObjectives returns the objectives with every default filled in.
func (m *Model) settledObjectives(s *settings) []Objective {
	objectives := slices.Clone(s.objectives)
	if len(objectives) == 0 {
		objectives = []Objective{{Name: "loss", Turns: 1, Loss: func(x, target Tensor) Tensor {
			if target.node == nil {
				target = x
			}
			return s.compare(m.Forward(x), target)
		}}}
	}
	for i := range objectives {
		o := &objectives[i]
		if !o.Optimizer.isSet() {
			o.Optimizer = s.optimizerOr(Adam(0.001))
		}
		o.Optimizer.rate = cmp.Or(s.rate, o.Optimizer.rate)
	}
	return objectives
}

func (s *settings) optimizerOr(otherwise Optimizer) Optimizer {
	if s.optimizer != nil {
		otherwise = *s.optimizer
	}
	otherwise.rate = cmp.Or(s.rate, otherwise.rate)
	return otherwise
}

// compare applies the Loss option.
func (s *settings) compare(output, target Tensor) Tensor {
	if target.node != nil && len(target.Shape()) == 2 && target.node.Shape.Len() == output.node.Shape.Len() {
		target = target.Reshape(output.Shape()...) // a row of a matrix can stand for an image
	}
	switch {
	case s.loss != nil:
		return s.loss(output, target)
	case s.labels != nil:
		return CrossEntropy(output, target)
	case s.targets == nil && !slices.Equal(output.Shape(), target.Shape()):
		graph.Fail("the output (%v) is not a copy of the input (%v), so say what it should be with nn.Labels or nn.Targets", output, target)
	}
	return SquaredError(output, target)
}

func (g *Graph) asLoss(loss Tensor) Tensor {
	if g.tensor(loss).node.Shape.Len() != 1 {
		graph.Fail("a loss must be a single number, not %v; take its Mean", loss)
	}
	return loss.Reshape()
}

// measure lays out an objective's loss on a batch, and returns it followed by what it reports.
func (g *Graph) measure(o Objective, data *examples, count int, among int) []named {
	x, target := data.lay(g, count)
	g.reports = nil
	measures := []named{{o.Name, g.asLoss(o.Loss(x, target))}}
	for _, report := range g.reports {
		if among > 1 {
			report.name = o.Name + "_" + report.name
		}
		measures = append(measures, report)
	}
	return measures
}

// gradients returns the chosen weights on which the loss depends, and its gradient for each.
func (g *Graph) gradients(loss Tensor, patterns ...[]string) (trained []*parameter, gradients []Tensor) {
	chosen := g.used
	for _, some := range patterns {
		chosen = matching(chosen, some)
	}
	leaves := make([]*graph.Node, len(chosen))
	for i, p := range chosen {
		leaves[i] = g.leaves[g.placeOf(p)].node
	}
	for i, gradient := range graph.Gradients(loss.node, leaves...) {
		if gradient != nil {
			trained, gradients = append(trained, chosen[i]), append(gradients, loss.with(gradient))
		}
	}
	if trained == nil {
		graph.Fail("the loss depends on none of the weights to be trained")
	}
	return trained, gradients
}

// outputNumbers makes single numbers the graph's result, and the first thing that it computes.
func (g *Graph) outputNumbers(numbers []named) {
	var parts []Tensor
	for _, number := range numbers {
		parts = append(parts, number.value.Reshape(1))
	}
	g.output(resultName, Concat(0, parts...))
	last := len(g.updates) - 1
	g.updates = slices.Concat(g.updates[last:], g.updates[:last])
}
