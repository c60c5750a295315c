package stats

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// Trials names the column that says of how many trials each row counts the successes.
func Trials(column string) Option { return valueOption("Trials", column) }

// successes reads y as counts if the option Trials is given, and otherwise as single outcomes.
func (s settings) successes(data *table.Table, y string) (successes, trials []float64, err error) {
	if !s.has("Trials") {
		if successes, err = outcomesOf(data, y); err != nil {
			return nil, nil, fmt.Errorf("%w, or give stats.Trials for counts", err)
		}
		return successes, ones(data.Len()), nil
	}
	if successes, err = evaluated(data, y); err != nil {
		return nil, nil, err
	}
	if trials, err = evaluated(data, chosen(s, "Trials", "")); err != nil {
		return nil, nil, err
	}
	for i, n := range trials {
		// A proportion times its trials is whole only to rounding.
		k := math.Round(successes[i])
		if !math.IsNaN(k+n) && (math.Abs(k-successes[i]) > 1e-6 || n != math.Trunc(n) || k < 0 || k > n) {
			return nil, nil, fmt.Errorf("%v successes in %v trials is not a count", successes[i], n)
		}
		successes[i] = k
	}
	return successes, trials, nil
}

// checkMixed refuses complete counts that are all successes or all failures.
func checkMixed(y string, successes, trials []float64) error {
	if total := floats.Sum(successes); total == 0 || total == floats.Sum(trials) {
		return fmt.Errorf("%q is the same on every trial", y)
	}
	return nil
}
