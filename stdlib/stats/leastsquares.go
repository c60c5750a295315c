package stats

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A leastSquares problem is n residuals that depend on some parameters.
type leastSquares struct {
	n         int
	residuals func(residuals, parameters []float64)
}

type solution struct {
	parameters, residuals []float64
	cost                  float64 // the sum of squared residuals
	settled               bool
}

func (p leastSquares) try(parameters []float64) solution {
	residuals := make([]float64, p.n)
	p.residuals(residuals, parameters)
	return solution{parameters: parameters, residuals: residuals, cost: floats.Dot(residuals, residuals)}
}

// centralDifference gives the slope of f along one parameter, and the mean of f a step to either side.
func centralDifference(f func(parameters []float64) []float64, parameters []float64, index int, step float64) (slope, mean []float64) {
	above, below := slices.Clone(parameters), slices.Clone(parameters)
	above[index] += step
	below[index] -= step
	slope, mean = f(above), f(below)
	for i, high := range slope {
		slope[i], mean[i] = (high-mean[i])/(above[index]-below[index]), (high+mean[i])/2
	}
	return slope, mean
}

// slopes returns the residuals' derivatives along each parameter, and the steps that measured them.
// A step follows its parameter's size, but that is a poor guide to one that is a position, such as
// a date. So others are tried until the residuals change along a straight line.
func (p leastSquares) slopes(at solution, typical []float64) (slopes [][]float64, steps []float64) {
	const straight = 1e-3
	slopes, steps = make([][]float64, len(typical)), make([]float64, len(typical))
	residuals := func(parameters []float64) []float64 { return p.try(parameters).residuals }
	for i, v := range at.parameters {
		size := max(math.Abs(v), 1e-3*math.Abs(typical[i]))
		if typical[i] == 0 {
			size = max(size, 1e-3)
		}
		least := math.Inf(1)
		for _, share := range []float64{6e-6, 6e-8, 6e-10, 6e-12, 6e-4} {
			slope, mean := centralDifference(residuals, at.parameters, i, share*size)
			bend := floats.Distance(mean, at.residuals, 2) / (floats.Norm(slope, 2) * share * size)
			if bend < least || slopes[i] == nil {
				slopes[i], steps[i] = slope, share*size
			}
			if bend < least {
				least = bend
			}
			if bend < straight {
				break
			}
		}
	}
	return slopes, steps
}

// jacobian returns the slopes as columns of unit length, and the change in each parameter that one
// such unit stands for. That makes the search blind to the parameters' units.
func (p leastSquares) jacobian(at solution, typical []float64) (derivatives *mat.Dense, units []float64) {
	slopes, _ := p.slopes(at, typical)
	derivatives, units = mat.NewDense(p.n, len(slopes), nil), make([]float64, len(slopes))
	for i, slope := range slopes {
		if length := floats.Norm(slope, 2); length > 0 {
			floats.Scale(1/length, slope)
			derivatives.SetCol(i, slope)
			units[i] = 1 / length
		}
	}
	return derivatives, units
}

func moved(parameters, step, units []float64) []float64 {
	result := floats.MulTo(make([]float64, len(step)), step, units)
	floats.Add(result, parameters)
	return result
}

// minimise is the method of Levenberg and Marquardt, which gonum lacks.
func (p leastSquares) minimise(ctx context.Context, start []float64) (solution, error) {
	const iterations, tolerance, stiffest = 200, 1e-13, 1e12
	current, damping := p.try(start), 1e-3
	for i := 0; i < iterations && !current.settled && isFinite(current.cost); i++ {
		if err := ctx.Err(); err != nil {
			return current, err
		}
		derivatives, units := p.jacobian(current, start)
		current.settled = true // unless some step is an improvement
		for ; damping < stiffest; damping *= 10 {
			next := p.try(moved(current.parameters, dampedStep(derivatives, current.residuals, damping), units))
			if next.cost < current.cost {
				next.settled = current.cost-next.cost <= tolerance*current.cost
				current, damping = next, max(damping/10, 1/stiffest)
				break
			}
		}
	}
	return current, nil
}

// dampedStep solves (JᵀJ + damping·I) step = −Jᵀ residuals, or gives no step if it cannot.
func dampedStep(derivatives *mat.Dense, residuals []float64, damping float64) []float64 {
	_, k := derivatives.Dims()
	var normal mat.SymDense
	normal.SymOuterK(1, derivatives.T())
	for i := range k {
		normal.SetSym(i, i, normal.At(i, i)+damping)
	}
	var gradient, step mat.VecDense
	gradient.MulVec(derivatives.T(), mat.NewVecDense(len(residuals), residuals))
	var factors mat.Cholesky
	if !factors.Factorize(&normal) || factors.SolveVecTo(&step, &gradient) != nil {
		return make([]float64, k)
	}
	step.ScaleVec(-1, &step)
	return step.RawVector().Data
}
