package stats

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A Curved is a result that also has curves to draw.
type Curved struct {
	*Result
	curves []*table.Table
}

// Curve returns the curves. Its columns are any keys of [By], then x and y, then any band from low to high.
func (c *Curved) Curve() *table.Table { return table.Stack(c.curves...) }

// keyed gives each row of a group's further results the keys of the group.
func (s settings) keyed(group, rows *table.Table) *table.Table {
	if rows = madeFrom(group, rows); len(s.by) == 0 {
		return rows
	}
	return group.Select(s.by...).Head(1).Cross(rows)
}

// ROC traces how well a score, such as a rating or a model's decision value, tells the rows with
// the signal from the rest. Signal is as in [DPrime]. The result has n_signal, n_noise and auc, the
// chance that a row with the signal has the higher score, ties counting half. Its interval from low
// to high is DeLong's on the logit scale, and missing if the scores do not overlap or a class has one
// row. Curve gives false_alarm_rate and hit_rate for every cutoff, at or above which the answer is yes.
//
// Reference: DeLong, DeLong & Clarke-Pearson (1988), Biometrics 44, 837–845.
func ROC(data *table.Table, score, signal string, options ...Option) (*Curved, error) {
	var curves []*table.Table
	result, err := analysis{"ROC", []string{"Confidence"}}.run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		scores, err := evaluated(data, score)
		if err != nil {
			return nil, err
		}
		kept, dropped, err := withBothClasses(data, scores, signal)
		if err != nil {
			return nil, err
		}
		steps, n := rocSteps(kept[0], kept[1])
		if len(steps) == 1 {
			return nil, fmt.Errorf("%q does not vary", score)
		}
		rates, cutoffs, auc := [2][]float64{{0}, {0}}, []float64{math.NaN()}, 0.0
		for _, step := range steps {
			for class := range rates {
				rates[class] = append(rates[class], (step.above[class]+step.at[class])/n[class])
			}
			cutoffs = append(cutoffs, step.score)
			auc += step.at[0] * step.rank(1)
		}
		auc /= n[0] * n[1]
		variance := 0.0
		for _, step := range steps {
			variance += step.at[0]*math.Pow(step.rank(1)/n[1]-auc, 2)/(n[0]*(n[0]-1)) + step.at[1]*math.Pow(1-step.rank(0)/n[0]-auc, 2)/(n[1]*(n[1]-1))
		}
		odds, margin := auc/(1-auc), math.Exp(s.normalMargin(math.Sqrt(variance)/(auc*(1-auc))))
		low, high := odds/(odds+margin), odds/(odds+1/margin)
		if min(n[0], n[1]) == 1 {
			low, high = math.NaN(), math.NaN()
		}
		curves = append(curves, s.keyed(data, table.New(table.Numbers("false_alarm_rate", rates[0]...),
			table.Numbers("hit_rate", rates[1]...), table.Numbers("cutoff", cutoffs...))))
		row := resultRow(cell{"n_signal", n[1]}, cell{"n_noise", n[0]}, cell{"auc", auc}, cell{"low", low}, cell{"high", high}, cell{"dropped", float64(dropped)})
		return say(row, "", apaValue("AUC", auc, apaFraction), s.apaInterval(low, high, apaFraction)), nil
	})
	if err != nil {
		return nil, err
	}
	return &Curved{result, curves}, nil
}

// ROCPermutation tests whether the area of [ROC] is above chance, by shuffling which rows have the
// signal. The result has n_signal, n_noise and auc; critical, the area that the shuffles stay under with
// the probability of [Confidence]; and a one-sided p, which counts the data as one more shuffle.
func ROCPermutation(ctx context.Context, data *table.Table, score, signal string, options ...Option) (*Result, error) {
	return analysis{"ROCPermutation", []string{"Confidence", "Draws", "Seed"}}.run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		scores, err := evaluated(data, score)
		if err != nil {
			return nil, err
		}
		kept, dropped, err := withBothClasses(data, scores, signal)
		if err != nil {
			return nil, err
		}
		ranked, signals := ranks(kept[0], 0), floats.Sum(kept[1])
		noises := float64(len(ranked)) - signals
		area := func(rankSum float64) float64 { return (rankSum - signals*(signals+1)/2) / (signals * noises) }
		areas := make([]float64, s.draws)
		err = s.inBatches(ctx, len(areas), len(ranked), func(from, to int, random *stream) error {
			shuffled := slices.Clone(ranked)
			for i := from; i < to; i++ {
				random.shuffle(shuffled, int(signals))
				areas[i] = area(floats.Sum(shuffled[:int(signals)]))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		auc := area(floats.Dot(ranked, kept[1]))
		p := tailsAmong(areas, auc, 0, 1).atLeast // sums of half ranks are exact
		row := resultRow(cell{"n_signal", signals}, cell{"n_noise", noises}, cell{"auc", auc},
			cell{"critical", summary.SelectQuantile(areas, s.confidence)}, cell{"p", p}, cell{"dropped", float64(dropped)})
		return say(row, "", apaValue("AUC", auc, apaFraction), apaP(p), "one-sided permutation test with "+apaCount(float64(s.draws))+" draws"), nil
	})
}

// An rocStep counts the rows of each class that have a score, and those that have a higher one.
type rocStep struct {
	score     float64
	at, above [2]float64
}

// rank counts the rows of a class that beat this score, ties counting half.
func (s rocStep) rank(class int) float64 { return s.above[class] + s.at[class]/2 }

func rocSteps(scores, classes []float64) (steps []rocStep, totals [2]float64) {
	rows := make([][2]float64, len(scores))
	for i := range rows {
		rows[i] = [2]float64{scores[i], classes[i]}
	}
	slices.SortFunc(rows, func(a, b [2]float64) int { return cmp.Compare(b[0], a[0]) })
	for i, row := range rows {
		if i == 0 || row[0] != rows[i-1][0] {
			steps = append(steps, rocStep{score: row[0], above: totals})
		}
		steps[len(steps)-1].at[int(row[1])]++
		totals[int(row[1])]++
	}
	return steps, totals
}
