package stats

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// estimates are the coefficients of a model, and what is known of their errors.
type estimates struct {
	values     []float64
	covariance covariance
	df         float64 // infinite for Wald's z
	link       link    // nil unless the model is of a probability
}

// row reports a weighted sum of the coefficients.
func (e estimates) row(s settings, name string, weights []float64) *table.Table {
	estimate, se := floats.Dot(e.values, weights), e.covariance.se(weights)
	margin, t := se*s.reach(e.df), estimate/se
	cells := []cell{{"estimate", estimate}, {"se", se}, {"low", estimate - margin}, {"high", estimate + margin}}
	parts := []string{apaValue(italic("b"), estimate, apaMeasure), s.apaInterval(estimate-margin, estimate+margin, apaMeasure)}
	p := s.p(tTails(t, e.df))
	if e.link == nil {
		cells, parts = append(cells, cell{"t", t}, cell{"df", e.df}, cell{"p", p}), append(parts, apaTest(italic("t"), t, e.df), apaP(p))
	} else {
		cells, parts = append(cells, cell{"z", t}, cell{"p", p}), append(parts, apaTest(italic("z"), t), apaP(p))
	}
	if e.link != nil && !s.has("Probit") {
		cells, parts = append(cells, cell{"odds_ratio", math.Exp(estimate)}), append(parts, apaValue(italic("OR"), math.Exp(estimate), apaMeasure))
	}
	return say(beside(textRow("term", name), resultRow(cells...)), name, parts...)
}

// band gives the interval of some fitted values, from their slopes along each coefficient.
func (e estimates) band(s settings, fitted []float64, slopes [][]float64) (low, high []float64) {
	low, high = make([]float64, len(fitted)), make([]float64, len(fitted))
	reach, weights := s.reach(e.df), make([]float64, len(slopes))
	for row, v := range fitted {
		for i := range slopes {
			weights[i] = slopes[i][row]
		}
		margin := reach * e.covariance.se(weights)
		low[row], high[row] = v-margin, v+margin
	}
	return low, high
}

// combine multiplies a design by the coefficients.
func (e estimates) combine(design [][]float64) []float64 {
	sums := make([]float64, len(design[0]))
	for i, column := range design {
		floats.AddScaled(sums, e.values[i], column)
	}
	return sums
}

// A Model is a fitted regression. As a table it has a row for each coefficient.
type Model struct {
	*Result
	// Overall tells how well the whole model fits.
	Overall *Result

	settings settings
	fits     []regression
}

// A regression is the model of one group.
type regression struct {
	example *table.Table // one of its rows
	plan    matrixPlan
	terms   []term
	estimates
}

// APA gives the sentences of the coefficients, and then of the whole model.
func (m *Model) APA() string { return m.Result.APA() + "\n" + m.Overall.APA() }

// String lays out the coefficients, and then the whole model.
func (m *Model) String() string { return m.Result.String() + "\n\n" + m.Overall.String() }

// Display shows what [Model.String] does.
func (m *Model) Display() (display.Content, error) {
	coefficients, err := m.Result.Display()
	if err != nil {
		return coefficients, err
	}
	overall, err := m.Overall.Display()
	return display.Content{Data: map[string]any{
		"text/html": fmt.Sprint(coefficients.Data["text/html"], overall.Data["text/html"]), "text/plain": m.String(),
	}}, err
}

// Predict returns the rows with three more columns: fit, the expected value of y or the probability
// of a success, and its confidence interval from fit_low to fit_high. The rows need the predictors
// and any keys of [By]. Where a predictor is missing, so is the fit; a level or a group that the
// model has not seen is an error.
func (m *Model) Predict(rows *table.Table) (predicted *table.Table, err error) {
	const position = "\x00row"
	err = table.Try(func() error {
		if rows == nil || rows.Len() == 0 {
			return errors.New("the table has no rows")
		}
		fits := map[string]regression{}
		for _, fit := range m.fits {
			fits[m.groupOf(fit.example)] = fit
		}
		parts := rows.Put(table.Range(position, rows.Len())).GroupBy(m.settings.by...).Tables()
		for i, part := range parts {
			fit, known := fits[m.groupOf(part)]
			if !known {
				return fmt.Errorf("nothing was fitted where %v", part.Select(m.settings.by...).Row(0))
			}
			if parts[i], err = fit.predict(m.settings, part); err != nil {
				return err
			}
			parts[i] = parts[i].Put(part.Col(position))
		}
		predicted = rows.Put(table.Stack(parts...).Sort(position).Drop(position).Columns()...)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("stats: Predict: %w", err)
	}
	return madeFrom(m.Table, predicted), nil
}

// groupOf identifies the group of the first row.
func (m *Model) groupOf(rows *table.Table) string {
	var keys []string
	for _, name := range m.settings.by {
		keys = append(keys, rows.Col(name).Text(0))
	}
	return fmt.Sprintf("%q", keys)
}

func (r regression) predict(s settings, rows *table.Table) (_ *table.Table, err error) {
	plan := matrixPlan{variables: slices.Clone(r.plan.variables), base: ones(rows.Len())}
	for i := range plan.variables {
		v := &plan.variables[i]
		if v.numbers != nil {
			if v.numbers, err = measurements(rows, v.name); err != nil {
				return nil, err
			}
			continue
		}
		given := factorOf(rows, v.name)
		known := make([]int, len(given.levels))
		for code, level := range given.levels {
			if known[code], err = v.find(level); err != nil {
				return nil, err
			}
		}
		v.codes = make([]int32, rows.Len())
		for row, code := range given.codes {
			if code < 0 {
				plan.base[row] = math.NaN()
			} else {
				v.codes[row] = int32(known[code])
			}
		}
	}
	if err := plan.afford(r.terms, 1); err != nil {
		return nil, err
	}
	design := plan.columns(r.terms...)
	fitted := r.combine(design)
	low, high := r.band(s, fitted, design)
	if r.link != nil {
		probabilities := pointwise(r.link.probability)
		fitted, low, high = probabilities(fitted), probabilities(low), probabilities(high)
	}
	return table.New(table.Numbers("fit", fitted...), table.Numbers("fit_low", low...), table.Numbers("fit_high", high...)), nil
}
