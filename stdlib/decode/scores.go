package decode

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// spread returns the variance of a score, given how much each held-out row moves it. Groups are taken as independent,
// and the rows of one as not. It also returns the quantile of t for the interval; both are NaN for a single group.
func (t *task) spread(rounds []round, groups [][]int, influence func(r round, row int) float64) (variance, quantile float64) {
	tested := 0.0
	for _, rows := range groups {
		sum, counts := 0.0, 0.0
		for _, r := range rounds {
			for _, i := range rows {
				if r.tested(i) {
					sum, counts = sum+influence(r, i), 1
				}
			}
		}
		variance, tested = variance+sum*sum, tested+counts
	}
	if tested < 2 {
		return math.NaN(), math.NaN()
	}
	return variance * tested / (tested - 1), distuv.StudentsT{Sigma: 1, Nu: tested - 1}.Quantile((1 + t.confidence) / 2)
}

func (t *task) accuracy(rounds []round, groups [][]int) (scores []*table.Column, confusion *table.Table) {
	k := len(t.blank.Classes)
	classes := float64(k)
	counts, totals := make([]float64, k*k), make([]float64, k)
	for _, r := range rounds {
		for _, i := range t.labelled {
			if r.tested(i) {
				counts[t.classOf[i]*k+floats.MaxIdx(r.outputs.Row(i))]++
				totals[t.classOf[i]]++
			}
		}
	}
	shares, accuracy := make([]float64, k*k), 0.0
	for cell, count := range counts {
		if shares[cell] = count / totals[cell/k]; cell/k == cell%k {
			accuracy += shares[cell]
		}
	}
	accuracy /= classes
	variance, quantile := t.spread(rounds, groups, func(r round, i int) float64 {
		class := t.classOf[i]
		deviation := -shares[class*k+class]
		if floats.MaxIdx(r.outputs.Row(i)) == class {
			deviation++
		}
		return deviation / (classes * totals[class])
	})

	// The rarest class bounds the number of trials. Where nothing varies, only whole groups count.
	var inverse float64
	for class, groupCount := range t.groupsOfClasses(groups) {
		size := totals[class] / float64(len(rounds))
		if variance < 1e-20 {
			size = min(size, float64(groupCount))
		}
		inverse += 1 / size
	}
	trials := classes * classes / inverse
	if variance >= 1e-20 {
		trials = min(trials, accuracy*(1-accuracy)/variance)
	}
	if t.folds > 1 || t.repeats > 1 {
		// Two rows each help to classify the other, which near chance adds about a half to the variance.
		trials /= 1.5
	}
	low, high := wilson(accuracy, trials, quantile)
	scores = []*table.Column{table.Numbers("accuracy", accuracy), table.Numbers("low", low), table.Numbers("high", high), table.Numbers("chance", 1/classes)}
	levels := t.blank.levels.Head(k)
	confusion = levels.Rename("predicted", "actual").Cross(levels).Put(table.Numbers("count", counts...), table.Numbers("share", shares...))
	return scores, markedIf(t.blank.simulated, confusion)
}

func wilson(share, trials, z float64) (low, high float64) {
	pull := z * z / trials
	middle, margin := (share+pull/2)/(1+pull), math.Sqrt(pull*share*(1-share)+pull*pull/4)/(1+pull)
	return min(max(middle-margin, 0), share), max(min(middle+margin, 1), share)
}

func (t *task) explained(rounds []round, groups [][]int) ([]*table.Column, error) {
	var observed, predicted []float64
	for _, r := range rounds {
		for _, i := range t.labelled {
			if r.tested(i) {
				observed, predicted = append(observed, t.values[i]), append(predicted, r.outputs.Values[i])
			}
		}
	}
	if len(observed) < 2 || summary.Constant(observed) {
		return nil, errors.New("the held-out values do not vary; hold out more")
	}
	r2, rmse, mean, sd := summary.R2(observed, predicted), summary.RMSE(observed, predicted), summary.Mean(observed), summary.PopulationSD(observed)
	// The variance is that of log(1 − r2).
	variance, quantile := t.spread(rounds, groups, func(r round, i int) float64 {
		miss, deviation := (t.values[i]-r.outputs.Values[i])/max(rmse, 1e-300), (t.values[i]-mean)/sd
		return (miss*miss - deviation*deviation) / float64(len(observed))
	})
	factor := math.Exp(quantile * math.Sqrt(variance))
	return []*table.Column{table.Numbers("r2", r2), table.Numbers("low", 1-(1-r2)*factor), table.Numbers("high", 1-(1-r2)/factor),
		table.Numbers("chance", 0), table.Numbers("r", summary.Pearson(observed, predicted)), table.Numbers("rmse", rmse)}, nil
}
