package stats

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// RepeatedANOVA tests whether the mean of column y differs among conditions in which every subject
// was measured. Those are the levels of the column within, or of several, as in "gloss * light".
// A subject's rows in one condition are averaged. Subjects who lack a condition are dropped.
//
// Each effect is tested against its own interaction with subjects. The result has the columns of
// [ANOVA], in which p assumes sphericity, and then Greenhouse and Geisser's epsilon, the p_gg that
// it corrects, and Mauchly's test: mauchly_w, mauchly_chi2, mauchly_df and mauchly_p. That test is
// missing where it is not needed (two levels) or not defined (no more subjects than df1). The
// sentences give the corrected test.
//
// References: Mauchly (1940), Annals of Mathematical Statistics 11, 204–209; Greenhouse and
// Geisser (1959), Psychometrika 24, 95–112.
func RepeatedANOVA(data *table.Table, y, within, subject string, options ...Option) (*Result, error) {
	return analysis{name: "RepeatedANOVA"}.run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		return s.splitPlot(data, y, within, formula{}, subject)
	})
}

// MixedANOVA is [RepeatedANOVA] for subjects who belong to groups: the levels of the column
// between, or of several, as in "age * training". Groups may differ in size: see [SumsOfSquares].
// Sphericity is judged within groups. It is an error for a subject to be in two of them.
func MixedANOVA(data *table.Table, y, within, between, subject string, options ...Option) (*Result, error) {
	return analysis{"MixedANOVA", []string{"SumsOfSquares"}}.run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		f, err := parseCrossed(data, between)
		if err != nil {
			return nil, err
		}
		return s.splitPlot(data, y, within, f, subject)
	})
}

// splitPlot turns each subject's scores into orthonormal contrasts. An effect within subjects is
// then the intercept of its contrasts, and an effect of groups on them is its interaction.
func (s settings) splitPlot(data *table.Table, y, withinText string, between formula, subject string) (*table.Table, error) {
	within, err := parseCrossed(data, withinText)
	if err != nil {
		return nil, err
	}
	if err := distinctRoles(slices.Concat([]string{y, subject}, within.variables, between.variables)...); err != nil {
		return nil, err
	}
	repeated := factorsOf(data, within.variables)
	sheet, err := scoresOf(data, y, subject, repeated...)
	if err != nil {
		return nil, err
	}
	for _, f := range repeated {
		if err := f.mustVary(); err != nil {
			return nil, err
		}
	}
	grouping, err := groupSubjects(data, &sheet, between.variables)
	if err != nil {
		return nil, err
	}
	n, used := len(grouping.codes), occupied(tallies(sheet.scores[0], grouping.codes, grouping.size))
	if n <= max(len(used), 1) {
		return nil, fmt.Errorf("too few subjects were measured in all %d conditions: %d of %d", len(sheet.scores), n, sheet.subjects.count)
	}
	owners := contrasts(sheet.scores, repeated)
	means, sizes := takeOutGroups(sheet.scores, grouping, used)
	model, err := s.groupModelOf(between, categorical(grouping.over(used)), sizes)
	if err != nil {
		return nil, err
	}
	effects, err := model.withinEffects(within, owners, means, sheet.scores)
	if err != nil {
		return nil, err
	}
	return anovaTable(effects, n, sheet.largest, sheet.cells(sheet.subjects.count-n))
}

// groupSubjects drops incomplete subjects from the sheet, and gives the groups of the rest.
func groupSubjects(data *table.Table, sheet *scoreSheet, between []string) (crossing, error) {
	var factors []factor
	if len(between) > 0 {
		subjects, err := traits(data, sheet.subjects, between...)
		if err != nil {
			return crossing{}, err
		}
		factors = factorsOf(subjects, between)
	}
	kept := sheet.completeSubjects(factors...)
	for i := range factors {
		factors[i] = factors[i].take(kept)
	}
	return cross(len(kept), factors...)
}

// contrasts replaces scores by Helmert's contrasts along each factor, and returns the term to
// which each then belongs. The empty term has the subjects' scaled means, less a constant.
func contrasts(scores [][]float64, factors []factor) (owners []term) {
	origin := scores[0][0]
	for _, condition := range scores {
		floats.AddConst(-origin, condition)
	}
	owners = make([]term, len(scores))
	stride := len(scores)
	for i, f := range factors {
		levels := len(f.levels)
		stride /= levels
		for first, sums := range scores {
			if first/stride%levels != 0 {
				owners[first] |= 1 << i
				continue
			}
			for level := 1; level < levels; level++ {
				before, next := float64(level), scores[first+level*stride]
				scale := 1 / math.Sqrt(before*(before+1))
				for subject, score := range next {
					next[subject] = (before*score - sums[subject]) * scale
					sums[subject] += score
				}
			}
			floats.Scale(1/math.Sqrt(float64(levels)), sums)
		}
	}
	return owners
}

// takeOutGroups subtracts each group's mean from its scores, and returns those means.
func takeOutGroups(scores [][]float64, grouping crossing, used []int32) (means [][]float64, sizes []float64) {
	sizes, byCode := make([]float64, grouping.size), make([]float64, grouping.size)
	for _, code := range grouping.codes {
		sizes[code]++
	}
	for _, contrast := range scores {
		for code, t := range tallies(contrast, grouping.codes, grouping.size) {
			byCode[code] = t.meanAbove(0)
		}
		for subject, code := range grouping.codes {
			contrast[subject] -= byCode[code]
		}
		means = append(means, lists.Pick(byCode, used))
	}
	return means, lists.Pick(sizes, used)
}

// withinEffects takes each contrast's owner, its means by group, and its residuals by subject.
func (m groupModel) withinEffects(within formula, owners []term, means, residuals [][]float64) ([]effect, error) {
	unexplained := 0.0
	for i := range means {
		floats.Mul(means[i], m.plan.base)
		unexplained += sumOfSquares(residuals[i])
	}
	whole, err := m.fit(m.terms, means)
	if err != nil {
		return nil, err
	}
	squares, df := make([][]float64, len(m.terms)), make([]float64, len(m.terms))
	for i, t := range m.terms {
		if squares[i], df[i], err = m.explains(t, means, whole); err != nil {
			return nil, err
		}
	}
	var effects []effect
	errorDF, names := float64(len(residuals[0])-whole.rank), slices.Concat(m.names, within.variables)
	for _, w := range append([]term{0}, within.terms...) {
		var own []int
		errorSS := 0.0
		for i, owner := range owners {
			if owner == w {
				own, errorSS = append(own, i), errorSS+sumOfSquares(residuals[i])
			}
		}
		q, shape := float64(len(own)), sphericity(lists.Pick(residuals, own), errorDF, len(owners))
		for i, t := range m.terms {
			if both := t | w<<len(m.names); both != 0 {
				effects = append(effects, effect{both.name(names), floats.Sum(lists.Pick(squares[i], own)), df[i] * q, errorSS, errorDF * q, unexplained, &shape})
			}
		}
	}
	return effects, nil
}
