package stats

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A basis is the QR factorisation of a design, grown a column at a time by Gram–Schmidt. Unlike
// gonum's, it tells which column adds nothing to those before it.
type basis struct {
	axes    [][]float64 // orthonormal: the columns of Q
	recipes [][]float64 // how much of each column makes up an axis: the columns of R⁻¹
	lengths []float64   // of the columns
}

// A redundantColumn is the index of a column that those before it determine.
type redundantColumn int

func (c redundantColumn) Error() string {
	return fmt.Sprintf("column %d of the design is determined by those before it", int(c))
}

// basisOf fails with a [redundantColumn].
func basisOf(columns [][]float64) (*basis, error) {
	var b basis
	for i, column := range columns {
		if !b.add(column) {
			return nil, redundantColumn(i)
		}
	}
	return &b, nil
}

// add reports whether the column is independent of the others, and otherwise leaves it out.
func (b *basis) add(column []float64) bool {
	rest, recipe := b.regress(column)
	length, left := floats.Norm(column, 2), floats.Norm(rest, 2)
	// A dependent column leaves its own rounding error and that of the columns that make it up.
	size := length
	for i, share := range recipe {
		size += math.Abs(share) * b.lengths[i]
	}
	if left <= 1e-13*size || !isFinite(size) {
		return false
	}
	floats.Scale(1/left, rest)
	recipe = append(recipe, -1)
	floats.Scale(-1/left, recipe)
	b.axes, b.recipes, b.lengths = append(b.axes, rest), append(b.recipes, recipe), append(b.lengths, length)
	return true
}

// regress fits y by least squares.
func (b *basis) regress(y []float64) (residuals, coefficients []float64) {
	residuals = slices.Clone(y)
	along := make([]float64, len(b.axes))
	for range 2 { // the second pass removes the rounding error of the first
		for i, axis := range b.axes {
			share := floats.Dot(axis, residuals)
			floats.AddScaled(residuals, -share, axis)
			along[i] += share
		}
	}
	return residuals, b.coefficients(along)
}

// coefficients turns amounts of the axes into amounts of the columns.
func (b *basis) coefficients(along []float64) []float64 {
	coefficients := make([]float64, len(b.axes))
	for i, amount := range along {
		floats.AddScaled(coefficients[:i+1], amount, b.recipes[i])
	}
	return coefficients
}

// covariance is that of coefficients fitted to data whose errors have the given s.d.
func (b *basis) covariance(sd float64) covariance {
	root := make(covariance, len(b.recipes))
	for i, recipe := range b.recipes {
		root[i] = floats.ScaleTo(make([]float64, len(recipe)), sd, recipe)
	}
	return root
}

// A covariance matrix is kept as the columns of a square root L, with LLᵀ the matrix, because
// errors far from a predictor's zero would cancel away in the matrix itself. A short column ends in
// zeros.
type covariance [][]float64

// se returns the standard error of a weighted sum of the coefficients.
func (c covariance) se(weights []float64) float64 {
	parts := make([]float64, len(c))
	for i, column := range c {
		parts[i] = floats.Dot(column, weights[:len(column)])
	}
	return floats.Norm(parts, 2)
}

// only gives the weights that pick one of n coefficients.
func only(index, n int) []float64 {
	weights := make([]float64, n)
	weights[index] = 1
	return weights
}

// inflation is the most that the columns' likeness multiplies a coefficient's standard error by.
func (b *basis) inflation() (most float64) {
	unit := b.covariance(1)
	for i, length := range b.lengths {
		most = max(most, length*unit.se(only(i, len(b.lengths))))
	}
	return most
}
