package stats

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// prepareRegression plans the design for the complete rows, and cuts the responses down to them.
func (s settings) prepareRegression(data *table.Table, y, predictors string, responses [][]float64) (fit regression, err error) {
	f, err := parseFormula(data, predictors)
	if err != nil {
		return fit, err
	}
	if err := distinctRoles(append([]string{y}, f.variables...)...); err != nil {
		return fit, err
	}
	labels, references := slices.Clone(s.list("Categorical")), map[string]string{}
	for pair := range slices.Chunk(s.list("Reference"), 2) {
		labels, references[pair[0]] = append(labels, pair[0]), pair[1]
	}
	for _, name := range labels {
		if !slices.Contains(f.variables, name) {
			return fit, fmt.Errorf("%q is not among the predictors %q", name, f.variables)
		}
	}
	for _, name := range f.variables {
		if data.Col(name).Kind() != table.Number {
			labels = append(labels, name)
		}
	}
	variables, rows, err := variablesOf(data, f.variables, labels, responses...)
	if err != nil {
		return fit, err
	}
	for i := range responses {
		responses[i] = lists.Pick(responses[i], rows)
	}
	if !s.has("Trials") && summary.Constant(responses[0]) {
		return fit, fmt.Errorf("%q does not vary", y)
	}
	for i, v := range variables {
		if v.numbers != nil {
			continue
		}
		if err := errors.Join(v.mustVary(), f.checkMargins(i)); err != nil {
			return fit, err
		}
		if level, given := references[v.name]; given {
			first, err := v.find(level)
			if err != nil {
				return fit, err
			}
			variables[i].factor = v.reordered(slices.Concat([]int32{int32(first)}, sequence(0, first), sequence(first+1, len(v.levels))))
		}
	}
	fit = regression{plan: matrixPlan{variables: variables, base: ones(len(rows))}, terms: append([]term{0}, f.terms...)}
	return fit, fit.plan.afford(fit.terms, 1)
}

// variablesOf reads the named columns, of which some are labels, in the rows that have all of them
// and all the responses.
func variablesOf(data *table.Table, names, labels []string, responses ...[]float64) (variables []variable, rows []int32, err error) {
	for _, name := range names {
		v := variable{factor: factor{name: name}}
		if slices.Contains(labels, name) {
			v.factor = sortedFactor(data, name)
		} else if v.numbers, err = measurements(data, name); err != nil {
			return nil, nil, err
		}
		variables = append(variables, v)
	}
	for row := range data.Len() {
		if !slices.ContainsFunc(variables, func(v variable) bool { return v.isMissing(row) }) &&
			!slices.ContainsFunc(responses, func(values []float64) bool { return math.IsNaN(values[row]) }) {
			rows = append(rows, int32(row))
		}
	}
	if len(rows) == 0 {
		return nil, nil, errors.New("no row has a value in every column of the model")
	}
	for i, v := range variables {
		if v.numbers != nil {
			variables[i].numbers = lists.Pick(v.numbers, rows)
		} else {
			variables[i].factor = v.take(rows)
		}
	}
	return variables, rows, nil
}

func (v variable) isMissing(row int) bool {
	if v.numbers != nil {
		return math.IsNaN(v.numbers[row])
	}
	return v.codes[row] < 0
}
