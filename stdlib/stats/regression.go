package stats

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// LinearRegression fits column y by least squares, with an intercept. The predictors are columns
// with + between them; a * b also adds their interaction, and a:b is the interaction alone.
//
//	stats.LinearRegression(images, "rating", "contrast + skew * material")
//
// Text and booleans are categorical, with a coefficient for each level's difference from the first:
// see [Categorical] and [Reference]. A name that holds + * or : goes between backquotes.
//
// The result has a row for each coefficient: term, estimate, se, low, high, t, df and p, of which
// all but the estimate are missing if the fit is perfect. Its Overall has n, r2, r2_adjusted, F,
// df1, df2, p, rmse (the root of the mean squared residual) and aic (which does not count the
// variance as a parameter). It is an error if predictors determine one another.
func LinearRegression(data *table.Table, y, predictors string, options ...Option) (*Model, error) {
	return regressing("LinearRegression").regress(data, y, predictors, options, readMeasurements, func(_ settings, design, responses [][]float64) (estimates, *table.Table, error) {
		y := responses[0]
		if len(y) <= len(design) {
			return estimates{}, nil, fmt.Errorf("%d coefficients need more complete rows than that, and there are %d", len(design), len(y))
		}
		e, residuals, err := fitLinear(design, y)
		if err != nil {
			return e, nil, err
		}
		n, df1, left := float64(len(y)), float64(len(design)-1), sumOfSquares(residuals)
		explained := centered(y)
		total := sumOfSquares(explained)
		floats.Sub(explained, residuals)
		r2, f, aic := sumOfSquares(explained)/total, sumOfSquares(explained)/df1/(left/e.df), n*(math.Log(2*math.Pi*left/n)+1)+2*(df1+1)
		if math.IsNaN(e.covariance[0][0]) {
			f, aic = math.NaN(), math.NaN()
		}
		adjusted := 1 - left/e.df/(total/(n-1))
		overall := resultRow(cell{"n", n}, cell{"r2", r2}, cell{"r2_adjusted", adjusted}, cell{"F", f}, cell{"df1", df1}, cell{"df2", e.df},
			cell{"p", fTail(f, df1, e.df)}, cell{"rmse", math.Sqrt(left / n)}, cell{"aic", aic})
		return e, say(overall, "Model", apaValue(italic("R")+"²", r2, apaFraction), apaValue("adjusted "+italic("R")+"²", adjusted, apaFraction), apaF(f, df1, e.df)), nil
	})
}

// fitLinear takes a design whose first column is of ones.
func fitLinear(design [][]float64, y []float64) (e estimates, residuals []float64, err error) {
	b, err := basisOf(design)
	if err != nil {
		return e, nil, err
	}
	residuals, e.values = b.regress(minus(y, y[0]))
	// Rounding in large terms that cancel would pass for scatter.
	size := floats.Norm(y, math.Inf(1))
	for i, v := range e.values {
		size = max(size, math.Abs(v)*b.lengths[i]/math.Sqrt(float64(len(y))))
	}
	e.values[0] += y[0]
	e.df = float64(len(y) - len(design))
	e.covariance = b.covariance(residualSD(residuals, e.df, size))
	return e, residuals, nil
}

// residualSD is missing for a perfect fit to values of that size, from which nothing can be inferred.
func residualSD(residuals []float64, df, size float64) float64 {
	if sd := floats.Norm(residuals, 2) / math.Sqrt(df); !summary.Negligible(sd, size) {
		return sd
	}
	return math.NaN()
}

// LogisticRegression fits the probability of a success by maximum likelihood:
//
//	P(y = 1) = 1 / (1 + exp(−(intercept + b₁x₁ + b₂x₂ + …))).
//
// Column y holds booleans, or 0 and 1, or with [Trials] counts. The predictors are as in
// [LinearRegression], and [Probit] changes the curve.
//
// The result has a row for each coefficient: term, estimate, se, low, high, Wald's z, p and, but
// for Probit, the odds_ratio. Its Overall has n (the trials), the likelihood-ratio test against an
// intercept alone (chi2, df, p), r2_mcfadden (over single trials), log_likelihood and aic.
// It is an error if the predictors separate the outcomes, since no finite estimate is then best.
func LogisticRegression(data *table.Table, y, predictors string, options ...Option) (*Model, error) {
	return regressing("LogisticRegression", "Trials", "Probit").regress(data, y, predictors, options, readCounts, func(s settings, design, responses [][]float64) (estimates, *table.Table, error) {
		successes, trials, l := responses[0], responses[1], link(logitLink)
		if s.has("Probit") {
			l = probitLink
		}
		fit, err := fitBinomial(design, successes, trials, l)
		if err != nil {
			return estimates{}, nil, err
		}
		null, err := fitBinomial(design[:1], successes, trials, l)
		n, df, gain := floats.Sum(trials), float64(len(design)-1), max(0, fit.logLikelihood-null.logLikelihood)
		rate, p := floats.Sum(successes)/n, chiSquareTail(2*gain, df)
		r2 := -gain / (n * (rate*math.Log(rate) + (1-rate)*math.Log1p(-rate)))
		overall := resultRow(cell{"n", n}, cell{"chi2", 2 * gain}, cell{"df", df}, cell{"p", p}, cell{"r2_mcfadden", r2},
			cell{"log_likelihood", fit.logLikelihood}, cell{"aic", 2 * (df + 1 - fit.logLikelihood)})
		return estimates{fit.coefficients, fit.covariance, math.Inf(1), l},
			say(overall, "Model", apaChiSquare(2*gain, df, n), apaP(p), apaValue("McFadden’s "+italic("R")+"²", r2, apaFraction)), err
	})
}

func regressing(name string, options ...string) analysis {
	return analysis{name, append(options, "Confidence", "Categorical", "Reference")}
}

// A responseReader gives y, and after it any trials.
type responseReader func(s settings, data *table.Table, y string) ([][]float64, error)

func readMeasurements(_ settings, data *table.Table, y string) ([][]float64, error) {
	m, err := measure(data, y)
	return [][]float64{m.values}, err
}

// readCounts takes a row of no trials to be missing.
func readCounts(s settings, data *table.Table, y string) ([][]float64, error) {
	successes, trials, err := s.successes(data, y)
	for i, n := range trials {
		if n == 0 {
			trials[i] = math.NaN()
		}
	}
	return [][]float64{successes, trials}, err
}

// A solver fits the responses, and sums the fit up in one row.
type solver func(s settings, design, responses [][]float64) (e estimates, overall *table.Table, err error)

func (a analysis) regress(data *table.Table, y, predictors string, options []Option, read responseReader, solve solver) (*Model, error) {
	m := &Model{}
	var overall []*table.Table
	result, err := a.run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		responses, err := read(s, data, y)
		if err != nil {
			return nil, err
		}
		fit, err := s.prepareRegression(data, y, predictors, responses)
		if err != nil {
			return nil, err
		}
		var row *table.Table
		names := fit.plan.names(fit.terms...)
		fit.estimates, row, err = solve(s, fit.plan.columns(fit.terms...), responses)
		if column := redundantColumn(0); errors.As(err, &column) {
			return nil, fmt.Errorf("%s is determined by the terms before it: it does not vary, repeats other predictors, or has no data", names[column])
		} else if err != nil {
			return nil, err
		}
		row, fit.example = s.keyed(data, row.With("dropped", data.Len()-len(responses[0]))), data.Take(0)
		m.settings, m.fits, overall = s, append(m.fits, fit), append(overall, row)
		rows := make([]*table.Table, len(names))
		for i, name := range names {
			rows[i] = fit.row(s, name, only(i, len(names)))
		}
		return table.Stack(rows...), nil
	})
	if err != nil {
		return nil, err
	}
	m.Result, m.Overall = result, resultOf(table.Stack(overall...), m.settings.by)
	return m, nil
}
