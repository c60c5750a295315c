package stats

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// curvePoints is the number of rows that [Fit.Curve] gives for each fit.
const curvePoints = 201

// A Fit is a curve fitted by least squares. As a table it has n, each parameter, r2 and rmse.
type Fit struct {
	*Result
	// Parameters has a row for each, as [LinearRegression] gives. For a nonlinear curve the errors
	// are those of the model that is linear in the parameters near the best ones.
	Parameters *Result

	x, y     string
	settings settings
	curves   []curve // one for each row
}

// A curve is a fitted function, and the range of the data behind it.
type curve struct {
	estimates
	names []string
	// weights make each parameter of the estimates, or are nil if those are the parameters.
	weights   [][]float64
	at        func(x []float64) []float64
	slopes    func(x []float64) [][]float64 // along each of the estimates
	low, high float64
}

// Curve returns the fitted curves across the range of their data, ready to draw. Its columns are
// any keys of [By], then x and y under the names that they had, and the curve's confidence band
// from fit_low to fit_high.
func (f *Fit) Curve() *table.Table {
	return f.tabulate(func(c curve) []float64 { return floats.Span(make([]float64, curvePoints), c.low, c.high) })
}

// At is like [Fit.Curve], for the given values of x.
func (f *Fit) At(x ...float64) *table.Table { return f.tabulate(func(curve) []float64 { return x }) }

func (f *Fit) tabulate(positions func(curve) []float64) *table.Table {
	parts := make([]*table.Table, len(f.curves))
	for i, c := range f.curves {
		x := positions(c)
		y := c.at(x)
		low, high := c.band(f.settings, y, c.slopes(x))
		parts[i] = table.New(table.Numbers(f.x, x...), table.Numbers(f.y, y...)).Put(table.Numbers("fit_low", low...), table.Numbers("fit_high", high...))
		if len(f.settings.by) > 0 {
			parts[i] = f.Select(f.settings.by...).Take(i).Cross(parts[i])
		}
	}
	return madeFrom(f.Table, table.Stack(parts...))
}

func fitting(name string, options ...string) analysis {
	return analysis{name, append(options, "Confidence")}
}

// fit runs solve on each group. It has that many parameters, besides any that the options name.
func (a analysis) fit(data *table.Table, x, y string, parameters int, options []Option, solve func(points, settings) (curve, error)) (*Fit, error) {
	f := &Fit{x: x, y: y}
	var details []*table.Table
	result, err := a.run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		p, err := pointsOf(data, x, y, parameters+len(s.parameters)+1)
		if err = errors.Join(err, distinctRoles(x, y)); err != nil {
			return nil, err
		}
		c, err := solve(p, s)
		if err != nil {
			return nil, err
		}
		c.low, c.high = floats.Min(p.x), floats.Max(p.x)
		f.settings, f.curves = s, append(f.curves, c)
		cells, parts := []cell{{"n", float64(len(p.x))}}, []string{}
		for i, name := range c.names {
			weights := only(i, len(c.names))
			if c.weights != nil {
				weights = c.weights[i]
			}
			row := c.row(s, name, weights)
			cells = append(cells, cell{name, row.Value("estimate")})
			parts = append(parts, apaValue(name, row.Value("estimate"), apaMeasure), s.apaInterval(row.Value("low"), row.Value("high"), apaMeasure))
			details = append(details, s.keyed(data, row))
		}
		fitted := c.at(p.x)
		r2 := summary.R2(p.y, fitted)
		cells = append(cells, cell{"r2", r2}, cell{"rmse", summary.RMSE(p.y, fitted)}, cell{"dropped", float64(p.dropped)})
		return say(resultRow(cells...), "", append(parts, apaValue(italic("R")+"²", r2, apaFraction))...), nil
	})
	if err != nil {
		return nil, err
	}
	f.Result, f.Parameters = result, resultOf(table.Stack(details...), f.settings.by)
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
	return fitting("FitLine").fit(data, x, y, 2, options, func(p points, _ settings) (curve, error) {
		c, err := polynomial(p, 1)
		c.names = []string{"intercept", "slope"}
		return c, err
	})
}

// FitPolynomial fits y = b0 + b1·x + b2·x² + …, of a degree from 1 to 20. The fit is made on a
// rescaled x, so the curve is accurate even where the coefficients are huge and cancel.
func FitPolynomial(data *table.Table, y, x string, degree int, options ...Option) (*Fit, error) {
	const highest = 20
	if degree < 1 || degree > highest {
		return nil, fmt.Errorf("stats.FitPolynomial: the degree is from 1 to %d, not %d", highest, degree)
	}
	return fitting("FitPolynomial").fit(data, x, y, degree+1, options, func(p points, _ settings) (curve, error) { return polynomial(p, degree) })
}

func polynomial(p points, degree int) (c curve, err error) {
	center, reach := (floats.Max(p.x)+floats.Min(p.x))/2, (floats.Max(p.x)-floats.Min(p.x))/2
	powers := func(x []float64) [][]float64 {
		unit, columns := minus(x, center), [][]float64{ones(len(x))}
		floats.Scale(1/reach, unit)
		for power := range degree {
			columns = append(columns, floats.MulTo(make([]float64, len(x)), columns[power], unit))
		}
		return columns
	}
	e, _, err := fitLinear(powers(p.x), p.y)
	if err != nil {
		return c, fmt.Errorf("a polynomial of degree %d needs more than %[1]d clearly distinct values of x", degree)
	}
	c = curve{estimates: e, slopes: powers, at: func(x []float64) []float64 { return e.combine(powers(x)) }}
	for i := range degree + 1 {
		weights := make([]float64, degree+1)
		for power := i; power <= degree; power++ {
			weights[power] = float64(combin.Binomial(power, i)) * math.Pow(-center/reach, float64(power-i)) / math.Pow(reach, float64(i))
		}
		if !isFinite(floats.Sum(weights)) || weights[i] == 0 {
			return c, errors.New("the coefficients are too large or too small to hold; rescale x")
		}
		c.names, c.weights = append(c.names, fmt.Sprint("b", i)), append(c.weights, weights)
	}
	return c, nil
}

// FitCurve fits a formula: a table's expression in the column x and in parameters, each of which
// is named by the option [Start].
//
//	stats.FitCurve(ctx, decay, "contrast", "time", "a * exp(-time / tau)", stats.Start("a", 1), stats.Start("tau", 5))
//
// The Levenberg–Marquardt search finds the nearest minimum, so start it near a sensible answer.
// It is an error if the search does not settle, or if the data leave a parameter undetermined.
func FitCurve(ctx context.Context, data *table.Table, y, x, formula string, options ...Option) (*Fit, error) {
	return fitting("FitCurve", "Start").fit(data, x, y, 0, options, func(p points, s settings) (curve, error) {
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
		}
		_, steps := problem.slopes(best, s.start)
		c := curve{names: s.parameters, at: func(at []float64) []float64 { return predict(at, best.parameters) }}
		c.slopes = func(at []float64) (slopes [][]float64) {
			for i, step := range steps {
				slope, _ := centralDifference(func(parameters []float64) []float64 { return predict(at, parameters) }, best.parameters, i, step)
				slopes = append(slopes, slope)
			}
			return slopes
		}
		if !c.linearize(p, best.parameters) {
			return curve{}, errors.New("the data do not determine every parameter; try other starting values or a simpler formula")
		}
		return c, nil
	})
}

// linearize gives a nonlinear curve its estimates, and reports whether every change of them would
// change the curve by more than the error of its slopes.
func (c *curve) linearize(p points, parameters []float64) bool {
	b, err := basisOf(c.slopes(p.x))
	if err != nil || b.inflation() > 1e7 {
		return false
	}
	residuals, df := c.at(p.x), float64(len(p.x)-len(parameters))
	floats.Sub(residuals, p.y)
	// The search stops short of a perfect fit by more than rounding does.
	size := max(floats.Norm(p.y, math.Inf(1)), 1e3*(floats.Max(p.y)-floats.Min(p.y)))
	c.estimates = estimates{values: parameters, covariance: b.covariance(residualSD(residuals, df, size)), df: df}
	return true
}
