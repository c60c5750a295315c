// Package summary holds the formulas that tables and statistics share.
//
// Inputs have at least one value, none of them NaN, and paired inputs have equal lengths.
// A summary that is not defined for its input is NaN.
package summary

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Mean returns the arithmetic mean.
func Mean(x []float64) float64 { return stat.Mean(x, nil) }

// Negligible reports whether a spread is no more than the rounding error of values of that size.
func Negligible(spread, size float64) bool { return spread <= 1e-14*math.Abs(size) }

// Constant reports whether the values differ by rounding error at most. Dividing by the spread of
// such values would turn that error into a plausible result.
func Constant(x []float64) bool {
	low, high := floats.Min(x), floats.Max(x)
	return !math.IsInf(high, 0) && Negligible(high-low, high)
}

// SD returns the sample standard deviation, with denominator n − 1.
func SD(x []float64) float64 {
	if len(x) < 2 {
		return math.NaN()
	}
	return PopulationSD(x) * math.Sqrt(float64(len(x))/float64(len(x)-1))
}

// PopulationSD returns the standard deviation with denominator n.
func PopulationSD(x []float64) float64 {
	if Constant(x) {
		return 0
	}
	return stat.PopStdDev(x, nil)
}

// SEM returns the standard error of the mean, SD / √n.
func SEM(x []float64) float64 { return stat.StdErr(SD(x), float64(len(x))) }

// Quantile sorts x and interpolates between its values: R's type 7, which is NumPy's default and
// which gonum lacks.
func Quantile(x []float64, p float64) float64 {
	slices.Sort(x)
	whole, fraction := math.Modf(p * float64(len(x)-1))
	below := int(whole)
	if fraction == 0 {
		return x[below]
	}
	return (1-fraction)*x[below] + fraction*x[below+1]
}

// Pearson returns the correlation coefficient, which needs both inputs to vary.
func Pearson(x, y []float64) float64 {
	if Constant(x) || Constant(y) {
		return math.NaN()
	}
	return max(-1, min(1, stat.Correlation(x, y, nil)))
}

// RMSE returns √mean((observed − predicted)²).
func RMSE(observed, predicted []float64) float64 {
	return floats.Distance(observed, predicted, 2) / math.Sqrt(float64(len(observed)))
}

// R2 returns 1 − Σ(observed − predicted)² / Σ(observed − mean)², which needs observed to vary.
func R2(observed, predicted []float64) float64 {
	if Constant(observed) {
		return math.NaN()
	}
	return stat.RSquaredFrom(predicted, observed, nil)
}
