package nn

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// ErrNotFinite is in the error of a step whose loss or gradient was infinite or not a number.
var ErrNotFinite = errors.New("not finite")

// A Gradient is an objective's loss on a batch, and its gradient for each of the weights that it trains.
type Gradient struct {
	Objective string
	Loss      float64
	Weights   map[string]Array
}

// Gradients takes all the data as one batch, in order, and returns what the first update of a run
// would see: with dropout and batch statistics, and the random draws of step 0. There is a result
// for each objective. It takes the options of [Train], and changes no weights.
func (m *Model) Gradients(ctx context.Context, data any, options ...Option) ([]Gradient, error) {
	t, err := openTraining(m, data, options)
	if err != nil {
		return nil, err
	}
	var results []Gradient
	for _, o := range m.settledObjectives(t.settings) {
		result := Gradient{Objective: o.Name, Weights: map[string]Array{}}
		outputs, err := t.inspect(ctx, o, t.data.rows, nil, 0, func(g *Graph, loss Tensor, gradients []named) {
			g.output(resultName, loss)
			for _, gradient := range slices.Backward(gradients) {
				g.output(gradient.name, gradient.value)
				result.Weights[gradient.name] = Array{Shape: gradient.value.Shape()}
			}
		})
		if err != nil {
			return nil, err
		}
		for name, gradient := range result.Weights {
			result.Weights[name] = Array{gradient.Shape, contents(outputs[name])}
		}
		result.Loss = float64(contents(outputs[resultName])[0])
		results = append(results, result)
	}
	return results, nil
}

// inspect computes an objective as a training step does, with the outputs that choose sets and no updates.
func (t *Trainer) inspect(ctx context.Context, o Objective, rows []int, locate func(*parameter) place, update int,
	choose func(g *Graph, loss Tensor, gradients []named),
) (arrays, error) {
	g, err := t.model.trace(mode{training: true, grows: true, locate: locate}, func(g *Graph) {
		loss := g.measure(o, t.data, len(rows), 1)[0].value
		trained, values := g.gradients(loss, o.Trains, t.settings.trains)
		var gradients []named
		for i, p := range trained {
			gradients = append(gradients, named{p.name, values[i]})
		}
		g.updates = nil
		choose(g, loss, gradients)
	})
	if err != nil {
		return nil, err
	}
	var ofRun arrays
	if t.run != nil {
		ofRun = t.run.arrays
	}
	p, err := g.compile(ofRun, arrays{}, t.settings)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if err := t.data.feed(p, rows); err != nil {
		return nil, err
	}
	p.set(stepName, float64(update))
	return p.arrays, p.Run(ctx)
}

// diagnose repeats a failed update, to find the first thing in it that was not finite.
func (t *Trainer) diagnose(ctx context.Context, turn *turn, rows []int) error {
	var suspects []named
	outputs, err := t.inspect(ctx, turn.Objective, rows, t.learning, t.run.Updates, func(g *Graph, loss Tensor, gradients []named) {
		suspect := func(format, name string, value Tensor) {
			suspects = append(suspects, named{fmt.Sprintf(format, name), value.Square().Sum()})
		}
		for _, l := range g.layers {
			suspect("the output of layer %q", l.name, l.value)
		}
		suspect("the value of %q", turn.Name, loss)
		for _, gradient := range slices.Backward(gradients) {
			suspect("the gradient of %q", gradient.name, gradient.value)
		}
		g.outputNumbers(suspects)
	})
	culprit := "the loss or its gradient"
	if err == nil { // or else there was no room or no time to look
		if i := firstNotFinite(contents(outputs[resultName])); i >= 0 {
			culprit = suspects[i].name
		}
	}
	return fmt.Errorf("at step %d, %s is too large or %w; the weights are as they were before that step. If the loss was growing, make the model anew and lower the rate",
		t.run.steps()+1, culprit, ErrNotFinite)
}
