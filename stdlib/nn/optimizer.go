package nn

import (
	"math"
	"slices"
)

// An Optimizer turns gradients into updates, at a rate that may follow a schedule. Its verbs return
// a changed copy. As an [Option] it replaces the optimisers that a model came with; the default is Adam(0.001).
type Optimizer struct {
	adam               bool
	rate               float64
	momentum, beta2    float64
	epsilon            float64
	epsilonInside      bool
	weightDecay        float64
	decayed            []string
	clip               float64
	decay              float64
	decayEvery         int
	warmup, cosineOver int
}

// SGD is gradient descent: with g the gradient, v ← momentum × v + g and w ← w − rate × v.
func SGD(rate float64) Optimizer { return Optimizer{rate: rate, decay: 1, decayEvery: 1} }

// Adam keeps averages m of the gradient and v of its square, corrects their bias, and takes
// w ← w − rate × m / (√v + ε). The betas are 0.9 and 0.999, and ε is 1e-8.
//
// Reference: Kingma & Ba (2015), ICLR.
func Adam(rate float64) Optimizer {
	return Optimizer{adam: true, rate: rate, momentum: 0.9, beta2: 0.999, epsilon: 1e-8, decay: 1, decayEvery: 1}
}

// Momentum sets SGD's momentum, by default 0, or Adam's first beta.
func (o Optimizer) Momentum(momentum float64) Optimizer {
	o.momentum = momentum
	return o
}

// Betas sets how slowly Adam's averages of the gradient and of its square change.
func (o Optimizer) Betas(first, second float64) Optimizer {
	o.momentum, o.beta2 = first, second
	return o
}

// Epsilon sets Adam's ε.
func (o Optimizer) Epsilon(epsilon float64) Optimizer {
	o.epsilon = epsilon
	return o
}

// EpsilonInsideRoot makes Adam divide by √(v + ε).
func (o Optimizer) EpsilonInsideRoot() Optimizer {
	o.epsilonInside = true
	return o
}

// WeightDecay adds strength × w to the gradient, as would strength × w²/2 in the loss. It applies
// to the weights that match a pattern, as in [Objective], or without one to all.
func (o Optimizer) WeightDecay(strength float64, patterns ...string) Optimizer {
	o.weightDecay, o.decayed = strength, slices.Clone(patterns)
	return o
}

// Clip scales the loss's gradient down whenever its norm, over all weights, is above a limit.
func (o Optimizer) Clip(norm float64) Optimizer {
	o.clip = norm
	return o
}

// Decay multiplies the rate by a factor after every step.
func (o Optimizer) Decay(factor float64) Optimizer { return o.DecayEvery(1, factor) }

// DecayEvery multiplies the rate by a factor after every so many steps.
func (o Optimizer) DecayEvery(steps int, factor float64) Optimizer {
	o.decayEvery, o.decay = steps, factor
	return o
}

// Warmup raises the rate in a straight line over the first steps.
func (o Optimizer) Warmup(steps int) Optimizer {
	o.warmup = steps
	return o
}

// Cosine lowers the rate along half a cosine, to 0 after so many steps.
func (o Optimizer) Cosine(steps int) Optimizer {
	o.cosineOver = steps
	return o
}

// RateAt returns the rate of a step, counted from 0. Schedules multiply.
func (o Optimizer) RateAt(step int) float64 {
	rate := o.rate * math.Pow(o.decay, float64(step/max(o.decayEvery, 1)))
	if step < o.warmup {
		rate *= float64(step+1) / float64(o.warmup)
	}
	if o.cosineOver > 0 {
		rate *= (1 + math.Cos(math.Pi*min(float64(step)/float64(o.cosineOver), 1))) / 2
	}
	return rate
}

func isPositive(x float64) bool { return x > 0 && x <= math.MaxFloat32 }

func (o Optimizer) check(s *settings) {
	s.require(isPositive(o.rate), "the learning rate must be positive, not %v", o.rate)
	s.require(o.momentum >= 0 && o.momentum < 1 && o.beta2 >= 0 && o.beta2 < 1, "momentum and betas are at least 0 and below 1, not %v and %v", o.momentum, o.beta2)
	s.require(!o.adam || isPositive(o.epsilon), "Adam's epsilon must be positive, not %v", o.epsilon)
	s.require(o.weightDecay >= 0 && o.clip >= 0, "weight decay and the clipping norm cannot be %v and %v", o.weightDecay, o.clip)
	s.require(isPositive(o.decay) && o.decayEvery >= 1, "the rate cannot decay by %v every %d steps", o.decay, o.decayEvery)
	s.require(o.warmup >= 0 && o.cosineOver >= 0, "a schedule cannot last a negative number of steps")
}

func (o Optimizer) apply(s *settings) {
	o.check(s)
	s.optimizer, s.rate = &o, 0
	if s.inherited {
		for i := range s.objectives {
			s.objectives[i].Optimizer = Optimizer{}
		}
	}
}

// The scalars that change from one update to the next, which the host works out in float64.
const rateName, correctionName = "/rate", "/correction"

// prepare sets them for a step, and an update counted from 1.
func (o Optimizer) prepare(p *program, step, update int) {
	rate := o.RateAt(step)
	if o.adam {
		rate /= 1 - math.Pow(o.momentum, float64(update))
		p.set(correctionName, 1/(1-math.Pow(o.beta2, float64(update))))
	}
	p.set(rateName, rate)
}

// A variable is an array that an optimiser changes.
type variable struct {
	place    place
	state    place // what the names of the optimiser's arrays begin with
	gradient Tensor
	decays   bool
}

// update assigns new values to the variables. Unless the loss and everything that the graph learns
// are finite, it then undoes all the graph's assignments; it returns 1 if they are, and else 0.
func (o Optimizer) update(g *Graph, loss Tensor, variables []variable, then func()) (finite Tensor) {
	// The last layers come first, in the order in which their gradients can be had.
	squares := g.Fill(0)
	for _, v := range slices.Backward(variables) {
		squares = squares.Add(v.gradient.Square().Sum())
	}
	everything := loss.Abs().Add(squares)
	for _, statistic := range g.updates {
		everything = everything.Add(statistic.value.Abs().Sum())
	}
	finite = everything.Less(math.MaxFloat32)
	for _, v := range slices.Backward(variables) {
		weights, gradient := g.leaves[v.place], v.gradient
		if o.clip > 0 {
			gradient = gradient.Mul(g.Fill(o.clip).Div(squares.Sqrt().Maximum(o.clip)))
		}
		if v.decays && o.weightDecay > 0 {
			gradient = gradient.Add(weights.Mul(o.weightDecay))
		}
		g.assign(v.place, weights.Sub(o.direction(g, v.state, gradient).Mul(g.input(rateName))))
	}
	then()
	for i, u := range g.updates {
		g.updates[i].value = finite.Where(u.value, g.leaves[u.place])
	}
	return finite
}

func (o Optimizer) direction(g *Graph, state place, gradient Tensor) Tensor {
	average := func(suffix string, kept float64, added Tensor) Tensor {
		if kept == 0 {
			return added
		}
		at := place{state.owner, state.name + suffix}
		value := g.leaf(at, added.Shape(), gradient.node.Layer).Mul(kept).Add(added)
		g.assign(at, value)
		return value
	}
	if !o.adam {
		return average("/velocity", o.momentum, gradient)
	}
	mean := average("/mean", o.momentum, gradient.Mul(1-o.momentum))
	square := average("/square", o.beta2, gradient.Square().Mul(1-o.beta2)).Mul(g.input(correctionName))
	if o.epsilonInside {
		return mean.Div(square.Add(o.epsilon).Sqrt())
	}
	return mean.Div(square.Sqrt().Add(o.epsilon))
}
