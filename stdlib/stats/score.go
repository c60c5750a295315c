package stats

import (
	"errors"
	"fmt"
	"math"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
)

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
