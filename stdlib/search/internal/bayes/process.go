package bayes

import (
	"context"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/dense"
)

type matrix = dense.Matrix[float64]

// endless is for package dense. Each of its calls here takes milliseconds, and contexts are looked at between them.
var endless = context.Background()

// matern returns the Matérn 5/2 correlation at a squared distance, and its derivative by that.
func matern(squared float64) (correlation, slope float64) {
	s := math.Sqrt(5 * max(squared, 0))
	decay := math.Exp(-s)
	return (1 + s + s*s/3) * decay, -5.0 / 6 * (1 + s) * decay
}

// A prior is a Gaussian process before its observations.
type prior struct {
	lengths        []float64 // for each feature
	mean, variance float64
}

// scale divides features by their lengths, and also returns each row's squared norm.
func scale(into matrix, x [][]float64, lengths []float64) (norms []float64) {
	norms = make([]float64, len(x))
	for i, features := range x {
		row := into.Row(i)
		for c, value := range features {
			row[c] = value / lengths[c]
		}
		norms[i] = dense.Dot(row, row)
	}
	return norms
}

// A system is the correlations among some points with noise on their diagonal, A = R + G, factorised.
type system struct {
	points   matrix // scaled
	norms    []float64
	slopes   matrix // of each correlation below the diagonal
	factor   matrix // L, where A = L·Lᵀ
	whitener matrix // L⁻¹
}

func newSystem(points, features int) *system {
	square := func() matrix { return dense.New[float64](points, points) }
	return &system{points: dense.New[float64](points, features), slopes: square(), factor: square(), whitener: square()}
}

// set takes each point's noise as a share of the signal's variance.
func (s *system) set(x [][]float64, lengths, noise []float64) {
	s.norms = scale(s.points, x, lengths)
	dense.Mul(endless, s.factor, s.points, s.points, dense.TransposeB|dense.Lower)
	for i := range x {
		row, slopes := s.factor.Row(i), s.slopes.Row(i)
		for j, product := range row[:i] {
			row[j], slopes[j] = matern(s.norms[i] + s.norms[j] - 2*product)
		}
		row[i] = 1 + noise[i]
	}
	dense.Cholesky(endless, s.factor, slices.Min(noise))
	for i := range x {
		row, factors := s.whitener.Row(i)[:i+1], s.factor.Row(i)
		clear(row)
		row[i] = 1 / factors[i]
		for j := range i {
			dense.AddScaled(row, -factors[j]*row[i], s.whitener.Row(j)[:j+1])
		}
	}
}

// solve returns A⁻¹·b.
func (s *system) solve(b []float64) []float64 {
	solution := slices.Clone(b)
	dense.Solve(s.factor, solution)
	return solution
}

// A process is a Gaussian process given its observations.
type process struct {
	prior
	*system
	x       [][]float64
	y       []float64
	noise   []float64
	weights []float64 // A⁻¹·(y − mean)
	columns matrix    // the scaled points, transposed
}

func (p prior) given(x [][]float64, y, noise []float64) *process {
	s := newSystem(len(x), len(p.lengths))
	s.set(x, p.lengths, noise)
	return &process{p, s, x, y, noise, s.solve(shifted(y, -p.mean)), dense.Transposed[float64](s.points)}
}

func shifted(values []float64, by float64) []float64 {
	moved := make([]float64, len(values))
	for i, value := range values {
		moved[i] = value + by
	}
	return moved
}

// A belief is the posterior of the function, without noise, at one point.
type belief struct{ mean, variance float64 }

// leastDoubt is the share of the variance that is left where rounding would leave none.
const leastDoubt = 1e-13

func (p *process) believe(correlations, whitened []float64) belief {
	return belief{p.mean + dense.Dot(correlations, p.weights), p.variance * max(1-dense.Dot(whitened, whitened), leastDoubt)}
}

// predict is for many points at once.
func (p *process) predict(x [][]float64) []belief {
	points := dense.New[float64](len(x), len(p.lengths))
	norms := scale(points, x, p.lengths)
	correlations := dense.Product(endless, points, p.columns, 0)
	for i := range x {
		row := correlations.Row(i)
		for j, product := range row {
			row[j], _ = matern(norms[i] + p.norms[j] - 2*product)
		}
	}
	whitened := dense.Product(endless, correlations, p.whitener, dense.TransposeB)
	beliefs := make([]belief, len(x))
	for i := range beliefs {
		beliefs[i] = p.believe(correlations.Row(i), whitened.Row(i))
	}
	return beliefs
}

// A judge gives the worth of a belief, with its derivatives by the mean and by the variance.
type judge func(belief) (worth, byMean, byVariance float64)

// differentiate returns the worth of one point, and adds its derivatives by the features to gradient.
func (p *process) differentiate(x []float64, j judge, gradient []float64) float64 {
	n := len(p.x)
	correlations, slopes, whitened, solved := slices.Clone(p.norms), make([]float64, n), make([]float64, n), make([]float64, n)
	norm := 0.0
	for c, value := range x {
		value /= p.lengths[c]
		norm += value * value
		dense.AddScaled(correlations, -2*value, p.columns.Row(c))
	}
	for i := range n {
		correlations[i], slopes[i] = matern(correlations[i] + norm)
		row := p.whitener.Row(i)[:i+1]
		whitened[i] = dense.Dot(row, correlations)
		dense.AddScaled(solved, whitened[i], row)
	}
	worth, byMean, byVariance := j(p.believe(correlations, whitened))
	total := 0.0
	for i := range slopes {
		slopes[i] *= byMean*p.weights[i] - 2*byVariance*p.variance*solved[i]
		total += slopes[i]
	}
	for c, value := range x {
		gradient[c] += 2 * (total*value/p.lengths[c] - dense.Dot(p.columns.Row(c), slopes)) / p.lengths[c]
	}
	return worth
}
