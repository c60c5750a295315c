package nn

import (
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/graph"
)

// ReLU returns max(t, 0).
func (t Tensor) ReLU() Tensor { return t.Maximum(0) }

// LeakyReLU returns t where it is positive, and slope × t elsewhere. The slope is from 0 to 1.
func (t Tensor) LeakyReLU(slope float64) Tensor {
	if !(slope >= 0 && slope <= 1) {
		graph.Fail("the slope of a leaky ReLU is from 0 to 1, not %v", slope)
	}
	return t.Maximum(t.Mul(slope)).derivedBy(func(y, g Tensor) []Tensor {
		return []Tensor{g.Mul(y.Greater(0).Where(1, slope))}
	}, t)
}

// ELU returns t where it is positive, and eᵗ − 1 elsewhere.
func (t Tensor) ELU() Tensor { return t.apply(ir.ELU) }

// ConcatELU joins the ELU of t and of −t along the last axis, which doubles the channels.
func (t Tensor) ConcatELU() Tensor { return t.droppedConcatELU(0) }

// droppedConcatELU applies dropout to each half in turn. Its gradient comes from the result alone,
// which the next layer keeps anyway.
func (t Tensor) droppedConcatELU(rate float64) Tensor {
	first, gain := t.dropping(rate)
	second, _ := t.dropping(rate)
	halves := Concat(-1, first(t.ELU(), gain), second(t.Neg().ELU(), gain))
	return halves.derivedBy(func(y, g Tensor) []Tensor {
		ys, gs := y.Split(-1, 2), g.Split(-1, 2)
		return []Tensor{first(gs[0].Mul(ys[0].Minimum(0).Add(gain)), 1).Sub(second(gs[1].Mul(ys[1].Minimum(0).Add(gain)), 1))}
	}, t)
}

// Sigmoid returns 1 / (1 + e⁻ᵗ).
func (t Tensor) Sigmoid() Tensor { return t.apply(ir.Sigmoid) }

// Tanh returns the hyperbolic tangent.
func (t Tensor) Tanh() Tensor { return t.apply(ir.Tanh) }

// Softplus returns log(1 + eᵗ).
func (t Tensor) Softplus() Tensor { return t.apply(ir.Softplus) }

// LogSumExp returns log Σ eᵗ over the last axis, which stays with a length of 1. It does not overflow.
func (t Tensor) LogSumExp() Tensor {
	greatest := t.Max(-1).Detach()
	return t.Sub(greatest).Exp().Sum(-1).Log().Add(greatest)
}

// LogSoftmax returns the logarithm of [Tensor.Softmax].
func (t Tensor) LogSoftmax() Tensor {
	lowered := t.Sub(t.Max(-1).Detach())
	return lowered.Sub(lowered.Exp().Sum(-1).Log())
}

// Softmax returns eᵗ / Σ eᵗ over the last axis.
func (t Tensor) Softmax() Tensor {
	probabilities := t.LogSoftmax().Exp()
	t.graph.softmaxes = append(t.graph.softmaxes, probabilities.node.Node)
	return probabilities
}

func (t Tensor) isSoftmax() bool { return slices.Contains(t.Graph().softmaxes, t.node.Node) }

// Dropout zeroes each value with a probability, and divides the others by 1 − rate. Outside
// training it does nothing.
func (t Tensor) Dropout(rate float64) Tensor {
	drop, gain := t.dropping(rate)
	return drop(t, gain)
}

// dropping draws which of t's places are kept, and returns a function that scales those and zeroes the rest.
func (t Tensor) dropping(rate float64) (drop func(x Tensor, factor float64) Tensor, gain float64) {
	if !(rate >= 0 && rate < 1) {
		graph.Fail("the rate of dropout is at least 0 and below 1, not %v", rate)
	}
	if rate == 0 || !t.Graph().training {
		return func(x Tensor, _ float64) Tensor { return x }, 1
	}
	dropped := t.graph.RandomUniform(t.Shape()...).Less(rate)
	return func(x Tensor, factor float64) Tensor { return x.Mul(dropped.Where(0, factor)) }, 1 / (1 - rate)
}
