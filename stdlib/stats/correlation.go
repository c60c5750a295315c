package stats

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Pearson tests the correlation between two columns:
//
//	t = r √((n − 2) / (1 − r²)), on n − 2 degrees of freedom.
//
// The result has n, r, its interval from low to high by Fisher's transform (missing when n is 3),
// t, df and p.
func Pearson(data *table.Table, x, y string, options ...Option) (*Result, error) {
	return analysis{"Pearson", []string{"Confidence"}}.run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		p, err := pointsOf(data, x, y, 3)
		if err != nil {
			return nil, err
		}
		n, r := float64(len(p.x)), summary.Pearson(p.x, p.y)
		margin := math.NaN()
		if n > 3 {
			margin = distuv.UnitNormal.Quantile((1+s.confidence)/2) / math.Sqrt(n-3)
		}
		t := r * math.Sqrt((n-2)/(1-r*r))
		return resultRow(
			cell{"n", n}, cell{"r", r},
			cell{"low", math.Tanh(math.Atanh(r) - margin)}, cell{"high", math.Tanh(math.Atanh(r) + margin)},
			cell{"t", t}, cell{"df", n - 2}, cell{"p", twoSidedP(t, n-2)}, cell{"dropped", float64(p.dropped)},
		), nil
	})
}

// R2 returns the share of the variance in observed that predicted explains as it stands:
//
//	1 − Σ(observed − predicted)² / Σ(observed − mean(observed))².
//
// Nothing is fitted, so this is not the square of r, and it is negative for predictions worse than
// the mean. Pairs with a missing value are left out. In a table's expression it is r2(a, b).
func R2(observed, predicted []float64) (float64, error) {
	return score("R2", observed, predicted, summary.R2)
}

// RMSE returns √mean((observed − predicted)²). Pairs with a missing value are left out.
// In a table's expression it is rmse(a, b).
func RMSE(observed, predicted []float64) (float64, error) {
	return score("RMSE", observed, predicted, summary.RMSE)
}

func score(name string, observed, predicted []float64, formula func(a, b []float64) float64) (float64, error) {
	refuse := func(err error) (float64, error) { return math.NaN(), fmt.Errorf("stats.%s: %w", name, err) }
	if len(observed) != len(predicted) {
		return refuse(fmt.Errorf("%d observations but %d predictions", len(observed), len(predicted)))
	}
	kept, _ := complete(observed, predicted)
	if len(kept[0]) == 0 {
		return refuse(errors.New("no observation has a prediction"))
	}
	value := formula(kept[0], kept[1])
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return refuse(errors.New("not defined: a value is infinite, or the observations do not vary"))
	}
	return value, nil
}
