package stats

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// FitLogistic fits an S-shaped curve by least squares, with all four parameters free:
//
//	y = base + rise / (1 + exp(−steepness·(x − midpoint))).
//
// The steepness is positive, so a falling curve has a negative rise. It needs no starting values:
// such fits have many local minima, so it tries a grid of shapes from nearly straight to a step, and
// refines the best at each steepness. Where the best curve is one of those limits, other parameters
// would fit equally well: they are then reported as missing, while r2 and the curve still hold.
// This is not logistic regression, which models the probability of a binary outcome.
func FitLogistic(ctx context.Context, data *table.Table, y, x string, options ...Option) (*Fit, error) {
	const parameters = 4
	return fitting("FitLogistic").fit(data, x, y, parameters, options, func(p points, _ settings) (curve, error) {
		low, span := floats.Min(p.x), floats.Max(p.x)-floats.Min(p.x)
		toUnit := pointwise(func(x float64) float64 { return (x - low) / span })
		s := sigmoidSearch{x: toUnit(p.x), y: minus(p.y, p.y[0]), heights: make([]float64, len(p.x))}
		distinct := slices.Compact(slices.Sorted(slices.Values(s.x)))
		if len(distinct) < parameters {
			return curve{}, errors.New("a logistic curve needs at least 4 distinct values of x")
		}
		shape, err := s.best(ctx, midpoints(distinct))
		if err != nil {
			return curve{}, err
		}
		base, rise := s.scale(shape)
		base += p.y[0]
		fitted := pointwise(func(x float64) float64 { return base + rise*sigmoid(x, shape) })
		steepness, midpoint := math.Exp(shape[0])/span, low+shape[1]*span
		c := curve{names: []string{"base", "rise", "steepness", "midpoint"}, at: func(x []float64) []float64 { return fitted(toUnit(x)) }}
		c.slopes = func(x []float64) [][]float64 {
			slopes := [][]float64{ones(len(x)), ones(len(x)), ones(len(x)), ones(len(x))}
			for i, unit := range toUnit(x) {
				height := sigmoid(unit, shape)
				tilt := rise * height * (1 - height)
				slopes[1][i], slopes[2][i], slopes[3][i] = height, tilt*(x[i]-midpoint), -tilt*steepness
			}
			return slopes
		}
		if !isDetermined(shape, distinct) || !c.linearize(p, []float64{base, rise, steepness, midpoint}) {
			unknown := slices.Repeat([]float64{math.NaN()}, parameters)
			c.estimates = estimates{values: unknown, covariance: covariance{unknown}, df: float64(len(p.x) - parameters)}
		}
		return c, nil
	})
}

// sigmoid has the shape {log steepness, midpoint}.
func sigmoid(x float64, shape []float64) float64 {
	return 1 / (1 + math.Exp(-math.Exp(shape[0])*(x-shape[1])))
}

// isDetermined reports whether the data see the curve's bend: two of them lie on its slope, and
// together they cover a fair part of its rise.
func isDetermined(shape, sortedX []float64) bool {
	const flat, fairPart = 1e-3, 0.1
	onSlope := 0
	for _, x := range sortedX {
		if height := sigmoid(x, shape); height > flat && height < 1-flat {
			onSlope++
		}
	}
	return onSlope >= 2 && sigmoid(1, shape)-sigmoid(0, shape) > fairPart
}

// midpoints lists where to try the middle of the curve: evenly, and in the gaps of the data, where
// a step could lie.
func midpoints(sortedX []float64) []float64 {
	const mostGaps = 100
	candidates := floats.Span(make([]float64, 21), -0.5, 1.5)
	for i := 1; i < len(sortedX); i += 1 + len(sortedX)/mostGaps {
		candidates = append(candidates, (sortedX[i-1]+sortedX[i])/2)
	}
	return candidates
}

// A sigmoidSearch looks only for a shape, since base and rise then follow by linear regression.
// Its x runs from 0 to 1.
type sigmoidSearch struct{ x, y, heights []float64 }

func (s sigmoidSearch) scale(shape []float64) (base, rise float64) {
	for i, x := range s.x {
		s.heights[i] = sigmoid(x, shape)
	}
	// Heights that barely differ are mostly rounding error, which the regression would fit.
	if floats.Max(s.heights)-floats.Min(s.heights) < 1e-6 {
		return summary.Mean(s.y), 0
	}
	return stat.LinearRegression(s.heights, s.y, nil, false)
}

func (s sigmoidSearch) residuals(residuals, shape []float64) {
	base, rise := s.scale(shape)
	for i, height := range s.heights {
		residuals[i] = base + rise*height - s.y[i]
	}
}

func (s sigmoidSearch) best(ctx context.Context, midpoints []float64) ([]float64, error) {
	problem := leastSquares{len(s.x), s.residuals}
	best := solution{cost: math.Inf(1)}
	for _, logSteepness := range floats.Span(make([]float64, 12), 0, math.Log(1e5)) {
		start := solution{cost: math.Inf(1)}
		for _, midpoint := range midpoints {
			if trial := problem.try([]float64{logSteepness, midpoint}); trial.cost < start.cost {
				start = trial
			}
		}
		if start.parameters == nil {
			return nil, errors.New("the values are too large to square; rescale them")
		}
		refined, err := problem.minimise(ctx, start.parameters)
		if err != nil {
			return nil, err
		}
		if refined.cost < best.cost {
			best = refined
		}
	}
	return best.parameters, nil
}
