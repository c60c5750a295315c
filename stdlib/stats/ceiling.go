package stats

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A Ceiling is the outcome of [NoiseCeiling].
type Ceiling struct {
	*Result
	// Subjects has each subject's correlation with the mean of the others (lower) and of all (upper).
	Subjects *table.Table
}

// Unscaled makes [NoiseCeiling] average the responses as they are, so that subjects who use more of
// the scale weigh more.
func Unscaled() Option { return valueOption("Unscaled", true) }

// NoiseCeiling bounds the mean correlation with single subjects that the true model of their
// responses y to the items would reach. The lower bound is the mean over subjects of Pearson's r
// with the mean of the others, and the upper bound with the mean of all. Each subject's responses
// are first standardised, which makes the upper bound the best that any model could do.
//
// A subject's repeats of an item are averaged. Items that a subject did not see are left out of that
// subject's correlations. It is an error if a subject's responses do not vary over at least three
// items that others saw too. The result has subjects, items, lower, its sd over subjects, and upper.
//
// Reference: Nili et al. (2014), PLoS Computational Biology 10, e1003553.
func NoiseCeiling(data *table.Table, y, item, subject string, options ...Option) (*Ceiling, error) {
	var details []*table.Table
	result, err := analysis{"NoiseCeiling", []string{"Unscaled"}}.run(data, options, func(all *table.Table, s settings) (*table.Table, error) {
		_, err := measure(all, y)
		if err = errors.Join(err, distinctRoles(y, item, subject)); err != nil {
			return nil, err
		}
		data := all.DropMissing(y, item, subject)
		means := data.GroupBy(subject, item).Summarise(y, fmt.Sprintf("mean(col(%q))", y))
		items, itemOf := means.Col(item).Levels()
		subjects, subjectOf := means.Col(subject).Levels()
		if len(subjects) < 2 {
			return nil, fmt.Errorf("it takes at least 2 subjects, and %q has %d", subject, len(subjects))
		}
		profiles := make([]responseProfile, len(subjects))
		for row, value := range means.Col(y).Floats() {
			p := &profiles[subjectOf[row]]
			p.row, p.items, p.values = row, append(p.items, itemOf[row]), append(p.values, value)
		}
		sums, counts := make([]float64, len(items)), make([]float64, len(items))
		for i, p := range profiles {
			if summary.Constant(p.values) {
				return nil, fmt.Errorf("the responses of %s %s do not vary", subject, subjects[i])
			}
			if !chosen(s, "Unscaled", false) {
				p.standardize()
			}
			for j, at := range p.items {
				sums[at] += p.values[j]
				counts[at]++
			}
		}
		var lower, upper []float64
		var rows []int
		for i, p := range profiles {
			withOthers, withAll := p.correlations(sums, counts)
			if math.IsNaN(withOthers + withAll) {
				return nil, fmt.Errorf("%s %s shares fewer than 3 items with the others, or the mean responses to them do not vary", subject, subjects[i])
			}
			lower, upper, rows = append(lower, withOthers), append(upper, withAll), append(rows, p.row)
		}
		details = append(details, s.keyed(all, means.Select(subject).Take(rows...).Put(table.Numbers("lower", lower...), table.Numbers("upper", upper...))))
		row := resultRow(cell{"subjects", float64(len(subjects))}, cell{"items", float64(len(items))}, cell{"lower", summary.Mean(lower)},
			cell{"sd", summary.SD(lower)}, cell{"upper", summary.Mean(upper)}, cell{"dropped", float64(all.Len() - data.Len())})
		return say(row, "Noise ceiling", apaValue(italic("r"), row.Value("lower"), apaFraction)+" to "+apaFraction(row.Value("upper"))), nil
	})
	if err != nil {
		return nil, err
	}
	return &Ceiling{result, table.Stack(details...)}, nil
}

// A responseProfile is one subject's mean response to each item that they saw.
type responseProfile struct {
	row    int // any of the subject's
	items  []int
	values []float64
}

func (p responseProfile) standardize() {
	mean, sd := summary.Mean(p.values), summary.PopulationSD(p.values)
	for i := range p.values {
		p.values[i] = (p.values[i] - mean) / sd
	}
}

// correlations takes the sum and the number of all subjects' responses to each item.
func (p responseProfile) correlations(sums, counts []float64) (withOthers, withAll float64) {
	var own, others, all []float64
	for j, at := range p.items {
		if counts[at] > 1 {
			own = append(own, p.values[j])
			others, all = append(others, (sums[at]-p.values[j])/(counts[at]-1)), append(all, sums[at]/counts[at])
		}
	}
	if len(own) < 3 {
		return math.NaN(), math.NaN()
	}
	// Means that cancel leave only rounding, which is judged against the size of the responses.
	size := max(slices.Max(own), -slices.Min(own))
	if summary.Negligible(min(summary.SD(own), summary.SD(others), summary.SD(all)), size) {
		return math.NaN(), math.NaN()
	}
	return summary.Pearson(own, others), summary.Pearson(own, all)
}
