package stats

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// Pairwise compares every two levels of the column between, with [TwoGroupT] or, given
// [Nonparametric], with [MannWhitney]. The result has that test's columns, and p_corrected by
// Holm's method unless [Correction] chooses another. Intervals are not corrected.
func Pairwise(data *table.Table, y, between string, options ...Option) (*Result, error) {
	options = append([]Option{Correction(Holm)}, options...)
	if isNonparametric(options) {
		return comparing("Pairwise", "Nonparametric").unpaired(data, y, between, options, settings.rankSum)
	}
	return tTest("Pairwise", "EqualVariance").unpaired(data, y, between, options, settings.twoGroupT)
}

// PairwiseWithin is [Pairwise] for levels within subjects, with [PairedT] or [Wilcoxon].
// Each comparison uses all subjects who have both of its levels.
func PairwiseWithin(data *table.Table, y, within, subject string, options ...Option) (*Result, error) {
	options = append([]Option{Correction(Holm)}, options...)
	if isNonparametric(options) {
		return comparing("PairwiseWithin", "Nonparametric").paired(data, y, within, subject, options, settings.signedRank)
	}
	return tTest("PairwiseWithin").paired(data, y, within, subject, options, settings.pairedT)
}

func isNonparametric(options []Option) bool {
	return slices.ContainsFunc(options, func(o Option) bool { return o.name == "Nonparametric" })
}

// A Method corrects a family of m p values for their number.
type Method string

// The methods of correction.
const (
	// Bonferroni multiplies each p by m, which bounds the chance of any false positive.
	Bonferroni Method = "Bonferroni"
	// Holm keeps that bound with more power: the k-th smallest p is multiplied by m − k + 1.
	// Reference: Holm (1979), Scandinavian Journal of Statistics 6, 65–70.
	Holm Method = "Holm"
	// BenjaminiHochberg bounds the expected share of false positives: the k-th smallest p is
	// multiplied by m / k. Reference: Benjamini and Hochberg (1995), JRSS B 57, 289–300.
	BenjaminiHochberg Method = "Benjamini–Hochberg"
)

// Correct returns the table with the column of p values corrected in a new one, whose name ends in
// "_corrected". All rows are one family, or with [By] each group is. Missing values do not count.
func Correct(data *table.Table, p string, method Method, options ...Option) (*table.Table, error) {
	const position = "\x00row"
	var corrected []float64
	if data != nil {
		corrected, data = make([]float64, data.Len()), data.Put(table.Range(position, data.Len()))
	}
	_, err := analysis{name: "Correct"}.run(data, options, func(family *table.Table, _ settings) (*table.Table, error) {
		values, err := method.correct(family.Col(p).Floats())
		rows := family.Col(position)
		for i, v := range values {
			corrected[int(rows.Float(i))] = v
		}
		return family.Select(position), err
	})
	if err != nil {
		return nil, err
	}
	return data.Drop(position).Put(table.Numbers(p+"_corrected", corrected...)), nil
}

func (m Method) correct(p []float64) ([]float64, error) {
	var order []int
	for i, v := range p {
		if v < 0 || v > 1 {
			return nil, fmt.Errorf("%v is not a p value", v)
		}
		if !math.IsNaN(v) {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(p[a], p[b]) })
	corrected, count := slices.Clone(p), float64(len(order))
	switch m {
	case Bonferroni:
		for _, i := range order {
			corrected[i] = min(1, p[i]*count)
		}
	case Holm:
		highest := 0.0
		for k, i := range order {
			highest = min(1, max(highest, p[i]*(count-float64(k))))
			corrected[i] = highest
		}
	case BenjaminiHochberg:
		lowest := 1.0
		for k, i := range slices.Backward(order) {
			lowest = min(lowest, p[i]*count/float64(k+1))
			corrected[i] = lowest
		}
	default:
		return nil, errors.New("the method is stats.Bonferroni, stats.Holm or stats.BenjaminiHochberg")
	}
	return corrected, nil
}
