package stats

import (
	"context"
	"math"

	"gonum.org/v1/gonum/diff/fd"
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

// jacobian returns the residuals' derivatives with columns of unit length, and the change in each
// parameter that one such unit stands for. That makes the search blind to the parameters' units.
func (p leastSquares) jacobian(parameters, typical []float64) (derivatives *mat.Dense, units []float64) {
	units = make([]float64, len(parameters))
	for i, v := range parameters {
		// The step follows a parameter's size, but must not vanish as that nears zero.
		if units[i] = max(math.Abs(v), 1e-3*math.Abs(typical[i])); typical[i] == 0 {
			units[i] = max(units[i], 1e-3)
		}
	}
	derivatives = mat.NewDense(p.n, len(parameters), nil)
	fd.Jacobian(derivatives, func(residuals, step []float64) {
		p.residuals(residuals, moved(parameters, step, units))
	}, make([]float64, len(parameters)), &fd.JacobianSettings{Formula: fd.Central})
	for i := range units {
		column := mat.Col(nil, i, derivatives)
		if length := floats.Norm(column, 2); length > 0 {
			floats.Scale(1/length, column)
			derivatives.SetCol(i, column)
			units[i] /= length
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
		derivatives, units := p.jacobian(current.parameters, start)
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

// determines reports whether every change of the parameters would change the residuals.
func (p leastSquares) determines(parameters, typical []float64) bool {
	derivatives, _ := p.jacobian(parameters, typical)
	return isFinite(mat.Sum(derivatives)) && mat.Cond(derivatives, 2) < 1e7
}
