package bayes

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// descend moves x downhill within a box, by projected L-BFGS; gonum's has no bounds. The function sets its
// gradient. It stops after so many steps, or when two in a row gain less than the tolerance.
func descend(ctx context.Context, x, low, high []float64, steps int, tolerance float64, f func(x, gradient []float64) float64) {
	n := len(x)
	gradient, next, nextGradient := make([]float64, n), make([]float64, n), make([]float64, n)
	value := f(x, gradient)
	var memory curvature
	for small := 0; steps > 0 && small < 2 && ctx.Err() == nil; steps-- {
		// What presses against a bound takes no part in the step.
		free := func(v []float64) []float64 {
			for i, slope := range gradient {
				if x[i] <= low[i] && slope >= 0 || x[i] >= high[i] && slope <= 0 {
					v[i] = 0
				}
			}
			return v
		}
		uphill := free(slices.Clone(gradient))
		norm := floats.Norm(uphill, 2)
		if !(norm > 0) {
			return
		}
		length := 1.0
		if len(memory) == 0 {
			length = min(1, floats.Distance(low, high, 2)/float64(10*n)/norm)
		}
		uphill = free(memory.divide(uphill))
		gain := 0.0
		for try := 0; try < 10 && !(gain > 0); try, length = try+1, length/3 {
			for i := range x {
				next[i] = min(max(x[i]-length*uphill[i], low[i]), high[i])
			}
			gain = value - f(next, nextGradient)
		}
		if gain < tolerance {
			small++
		} else {
			small = 0
		}
		if !(gain > 0) {
			if len(memory) == 0 {
				return
			}
			memory = nil
			continue
		}
		memory = memory.with(floats.SubTo(make([]float64, n), next, x), free(floats.SubTo(make([]float64, n), nextGradient, gradient)))
		value -= gain
		copy(x, next)
		copy(gradient, nextGradient)
	}
}

// A curvature is the last few steps, each with the change that it made to the gradient.
type curvature []struct{ step, change []float64 }

func (c curvature) with(step, change []float64) curvature {
	const remembered = 10
	if !(floats.Dot(step, change) > 1e-10*floats.Dot(change, change)) {
		return nil
	}
	return append(c[max(len(c)-remembered+1, 0):], curvature{{step, change}}...)
}

// divide multiplies a vector, in place, by the estimate of the Hessian's inverse.
func (c curvature) divide(v []float64) []float64 {
	if len(c) == 0 {
		return v
	}
	shares := make([]float64, len(c))
	for i, pair := range slices.Backward(c) {
		shares[i] = floats.Dot(pair.step, v) / floats.Dot(pair.step, pair.change)
		floats.AddScaled(v, -shares[i], pair.change)
	}
	last := c[len(c)-1]
	floats.Scale(floats.Dot(last.step, last.change)/floats.Dot(last.change, last.change), v)
	for i, pair := range c {
		floats.AddScaled(v, shares[i]-floats.Dot(pair.change, v)/floats.Dot(pair.step, pair.change), pair.step)
	}
	return v
}
