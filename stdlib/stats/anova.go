package stats

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// ANOVA tests whether the mean of column y differs among independent groups. The factors are one
// column, or several as in "gloss * light" (with their interaction) or "gloss + light" (without).
// Columns of numbers are labels here, unless they are [Covariates]. Groups may differ in size: see
// [SumsOfSquares].
//
// The result has a row for each effect: n, its sum of squares ss, that of the error,
//
//	F = (ss / df1) / (ss_error / df2),
//
// df1, df2, p, and two effect sizes: eta2_partial = ss / (ss + ss_error), and eta2_general, whose
// denominator holds all variation but that due to other factors. Empty combinations of levels
// reduce df1, and are an error for sums of squares of type 3.
//
// Reference: Olejnik and Algina (2003), Psychological Methods 8, 434–447, for eta2_general.
func ANOVA(data *table.Table, y, factors string, options ...Option) (*Result, error) {
	return analysis{"ANOVA", []string{"SumsOfSquares", "Covariates", "Subject"}}.run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		f, err := parseFormula(data, factors)
		if err != nil {
			return nil, err
		}
		g, err := s.groupsOf(data, y, f.variables, s.list("Covariates"))
		if err != nil {
			return nil, err
		}
		factorTerms := len(f.terms)
		for _, name := range s.list("Covariates") {
			f.terms, f.variables = append(f.terms, 1<<len(f.variables)), append(f.variables, name)
		}
		effects, err := g.effects(s, f)
		if err != nil {
			return nil, err
		}
		// Covariates are measured, not manipulated, so what they explain counts against every effect.
		for i := range effects {
			for j := factorTerms; j < len(effects); j++ {
				if j != i {
					effects[i].unexplained += effects[j].ss
				}
			}
		}
		return anovaTable(effects, g.n, g.largest, g.last)
	})
}

// groups summarise independent observations.
type groups struct {
	variables []variable // with a row for each group
	tallies   []tally
	n         int
	largest   float64
	last      []cell // of a row of results
}

// groupsOf makes a group of each combination of levels, or with covariates of each row.
func (s settings) groupsOf(data *table.Table, y string, factors, covariates []string) (groups, error) {
	names := slices.Concat(factors, covariates)
	if len(names) > maxVariables {
		return groups{}, fmt.Errorf("a model has at most %d variables", maxVariables)
	}
	data, averaged, err := s.independent(data, y, names...)
	if err != nil {
		return groups{}, err
	}
	m, err := measure(data, y)
	if err != nil {
		return groups{}, err
	}
	g := groups{largest: m.largest}
	if len(covariates) > 0 {
		var rows []int32
		if g.variables, rows, err = variablesOf(data, names, factors, m.values); err != nil {
			return g, err
		}
		for _, row := range rows {
			g.tallies = append(g.tallies, tally{n: 1, first: m.values[row]})
		}
	} else {
		c, err := cross(data.Len(), factorsOf(data, factors)...)
		if err != nil {
			return g, err
		}
		all := tallies(m.values, c.codes, c.size)
		used := occupied(all)
		g.variables, g.tallies = categorical(c.over(used)), lists.Pick(all, used)
	}
	for _, t := range g.tallies {
		g.n += int(t.n)
	}
	g.last = averaged.cells(data.Len() - g.n)
	return g, nil
}

func factorsOf(data *table.Table, names []string) (factors []factor) {
	for _, name := range names {
		factors = append(factors, factorOf(data, name))
	}
	return factors
}

func categorical(factors []factor) (variables []variable) {
	for _, f := range factors {
		variables = append(variables, variable{factor: f})
	}
	return variables
}

func (g groups) effects(s settings, f formula) ([]effect, error) {
	sizes, means, errorSS := make([]float64, len(g.tallies)), make([]float64, len(g.tallies)), 0.0
	for i, t := range g.tallies {
		sizes[i], means[i] = t.n, t.meanAbove(g.tallies[0].first)
		errorSS += t.scatter()
	}
	m, err := s.groupModelOf(f, g.variables, sizes)
	if err != nil {
		return nil, err
	}
	responses := [][]float64{floats.MulTo(means, means, m.plan.base)}
	whole, err := m.fit(m.terms, responses)
	if err != nil {
		return nil, err
	}
	if g.n <= whole.rank {
		return nil, fmt.Errorf("%d observations leave nothing to estimate the error from; groups need more than one, or the model fewer interactions", g.n)
	}
	errorSS += sumOfSquares(whole.residuals[0])
	effects := make([]effect, len(f.terms))
	for i, t := range f.terms {
		ss, df, err := m.explains(t, responses, whole)
		if err != nil {
			return nil, err
		}
		effects[i] = effect{name: t.name(f.variables), ss: ss[0], df1: df, errorSS: errorSS, df2: float64(g.n - whole.rank), unexplained: errorSS}
	}
	return effects, nil
}

// WelchANOVA is the one-way [ANOVA] for groups whose variances may differ. Each group's mean is
// weighted by n / sd². The result has n, F, df1, df2, p, and the eta2_partial of the usual ANOVA.
//
// Reference: Welch (1951), Biometrika 38, 330–336.
func WelchANOVA(data *table.Table, y, between string, options ...Option) (*Result, error) {
	return analysis{"WelchANOVA", []string{"Subject"}}.run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		g, err := s.groupsOf(data, y, []string{between}, nil)
		if err != nil {
			return nil, err
		}
		usual, err := g.effects(s, formula{[]string{between}, []term{1}})
		if err != nil {
			return nil, err
		}
		weights, means := make([]float64, len(g.tallies)), make([]float64, len(g.tallies))
		for i, t := range g.tallies {
			if t.n < 2 || summary.Negligible(math.Sqrt(t.scatter()/t.n), t.first) {
				return nil, fmt.Errorf("every group needs at least 2 values that vary, and %q has not", g.variables[0].levels[i])
			}
			weights[i], means[i] = t.n*(t.n-1)/t.scatter(), t.meanAbove(g.tallies[0].first)
		}
		k, total := float64(len(means)), floats.Sum(weights)
		center, spread, doubt := floats.Dot(weights, means)/total, 0.0, 0.0
		for i, weight := range weights {
			spread += weight * (means[i] - center) * (means[i] - center)
			doubt += (1 - weight/total) * (1 - weight/total) / (g.tallies[i].n - 1)
		}
		f, df2 := spread/(k-1)/(1+2*(k-2)*doubt/(k*k-1)), (k*k-1)/(3*doubt)
		partial := usual[0].ss / (usual[0].ss + usual[0].errorSS)
		cells := []cell{{"n", float64(g.n)}, {"F", f}, {"df1", k - 1}, {"df2", df2}, {"p", fTail(f, k-1, df2)}, {"eta2_partial", partial}}
		row := beside(textRow("effect", between), resultRow(append(cells, g.last...)...))
		return say(row, between, "Welch’s "+apaF(f, k-1, df2), apaValue("ηp²", partial, apaFraction)), nil
	})
}
