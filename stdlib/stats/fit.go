package stats

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// curvePoints is the number of rows that [Fit.Curve] gives for each fit.
const curvePoints = 201

// A Fit is a curve fitted by least squares. As a table it has n, each parameter, r2 and rmse.
type Fit struct {
	*Result
	x, y   string
	keys   []string
	curves []curve // one for each row
}

// A curve is a fitted function, and the range of the data behind it.
type curve struct {
	parameters []cell
	at         func(x []float64) []float64
	low, high  float64
}

// Curve returns the fitted curves across the range of their data, ready to draw. Its columns are
// any keys of [By], then x and y under the names that they had.
func (f *Fit) Curve() *table.Table {
	return f.tabulate(func(c curve) []float64 { return floats.Span(make([]float64, curvePoints), c.low, c.high) })
}

// At is like [Fit.Curve], for the given values of x.
func (f *Fit) At(x ...float64) *table.Table { return f.tabulate(func(curve) []float64 { return x }) }

func (f *Fit) tabulate(positions func(curve) []float64) *table.Table {
	parts := make([]*table.Table, len(f.curves))
	for i, c := range f.curves {
		x := positions(c)
		parts[i] = table.New(table.Numbers(f.x, x...), table.Numbers(f.y, c.at(x)...))
		if len(f.keys) > 0 {
			parts[i] = f.Select(f.keys...).Take(i).Cross(parts[i])
		}
	}
	return table.Stack(parts...)
}

// fit runs solve on each group. It has that many parameters, besides any that the options name.
func (a analysis) fit(data *table.Table, x, y string, parameters int, options []Option, solve func(points, settings) (curve, error)) (*Fit, error) {
	f := &Fit{x: x, y: y}
	result, err := a.run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		p, err := pointsOf(data, x, y, parameters+len(s.parameters)+1)
		if err != nil {
			return nil, err
		}
		c, err := solve(p, s)
		if err != nil {
			return nil, err
		}
		c.low, c.high = floats.Min(p.x), floats.Max(p.x)
		f.keys, f.curves = s.by, append(f.curves, c)
		fitted := c.at(p.x)
		return resultRow(slices.Concat([]cell{{"n", float64(len(p.x))}}, c.parameters, []cell{
			{"r2", summary.R2(p.y, fitted)}, {"rmse", summary.RMSE(p.y, fitted)}, {"dropped", float64(p.dropped)},
		})...), nil
	})
	if err != nil {
		return nil, err
	}
	f.Result = result
	return f, nil
}

func pointwise(f func(x float64) float64) func([]float64) []float64 {
	return func(x []float64) []float64 {
		y := make([]float64, len(x))
		for i := range x {
			y[i] = f(x[i])
		}
		return y
	}
}

// FitLine fits y = intercept + slope·x.
func FitLine(data *table.Table, y, x string, options ...Option) (*Fit, error) {
	return analysis{name: "FitLine"}.fit(data, x, y, 2, options, func(p points, _ settings) (curve, error) {
		intercept, slope := stat.LinearRegression(p.x, p.y, nil, false)
		return curve{
			parameters: []cell{{"intercept", intercept}, {"slope", slope}},
			at:         pointwise(func(x float64) float64 { return intercept + slope*x }),
		}, nil
	})
}

// FitCurve fits a formula: a table's expression in the column x and in parameters, each of which
// is named by the option [Start].
//
//	stats.FitCurve(ctx, decay, "contrast", "time", "a * exp(-time / tau)", stats.Start("a", 1), stats.Start("tau", 5))
//
// The Levenberg–Marquardt search finds the nearest minimum, so start it near a sensible answer.
// It is an error if the search does not settle, or if the data leave a parameter undetermined.
func FitCurve(ctx context.Context, data *table.Table, y, x, formula string, options ...Option) (*Fit, error) {
	return analysis{"FitCurve", []string{"Start"}}.fit(data, x, y, 0, options, func(p points, s settings) (curve, error) {
		if len(s.parameters) == 0 || slices.Contains(s.parameters, x) {
			return curve{}, fmt.Errorf("give each parameter a name other than %q with stats.Start(name, value)", x)
		}
		predict := func(at, parameters []float64) []float64 {
			inputs := table.New(table.Numbers(x, at...))
			for i, name := range s.parameters {
				inputs = inputs.With(name, parameters[i])
			}
			return inputs.Derive(x, formula).Col(x).Floats()
		}
		problem := leastSquares{len(p.x), func(residuals, parameters []float64) {
			floats.SubTo(residuals, predict(p.x, parameters), p.y)
		}}
		best, err := problem.minimise(ctx, s.start)
		switch {
		case err != nil:
			return curve{}, err
		case !isFinite(best.cost):
			return curve{}, errors.New("the formula is not finite at the starting values")
		case !best.settled:
			return curve{}, errors.New("the search did not settle; try other starting values")
		case !problem.determines(best.parameters, s.start):
			return curve{}, errors.New("the data do not determine every parameter; try other starting values or a simpler formula")
		}
		c := curve{at: func(at []float64) []float64 { return predict(at, best.parameters) }}
		for i, name := range s.parameters {
			c.parameters = append(c.parameters, cell{name, best.parameters[i]})
		}
		return c, nil
	})
}
