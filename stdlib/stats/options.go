package stats

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
)

// An Option changes an analysis. One that the analysis cannot honour is an error.
type Option struct {
	name  string
	apply func(*settings)
}

type settings struct {
	given      []string // the names of the options
	by         []string
	confidence float64
	draws      int
	seed       uint64
	parameters []string
	start      []float64
	values     map[string]any // by the name of an option made with valueOption
}

func (s settings) has(option string) bool { return slices.Contains(s.given, option) }

func (s settings) check() error {
	switch {
	case s.confidence <= 0 || s.confidence >= 1 || math.IsNaN(s.confidence):
		return fmt.Errorf("the confidence level is between 0 and 1, such as 0.95, not %v", s.confidence)
	case s.draws < 100 || s.draws > MaxDraws:
		return fmt.Errorf("resampling takes from 100 to %d draws, not %d", MaxDraws, s.draws)
	case s.has("Greater") && s.has("Less"):
		return errors.New("give Greater or Less, or for a two-sided test neither")
	}
	return nil
}

// valueOption makes an option that holds one value, which [chosen] reads.
func valueOption(name string, value any) Option {
	return Option{name, func(s *settings) { s.values[name] = value }}
}

// chosen returns the value that the named option was last given, or else the default.
func chosen[T any](s settings, name string, byDefault T) T {
	if value, given := s.values[name]; given {
		return value.(T)
	}
	return byDefault
}

// listOption makes an option that adds to a list each time it is given.
func listOption(name string, items ...string) Option {
	return Option{name, func(s *settings) { s.values[name] = slices.Concat(s.list(name), items) }}
}

func (s settings) list(option string) []string { return chosen[[]string](s, option, nil) }

// MaxDraws is the most resamples that a bootstrap or a permutation test takes.
const MaxDraws = 10_000_000

// By repeats an analysis for each group of rows that agree in the key columns.
func By(keys ...string) Option {
	return Option{"By", func(s *settings) { s.by = append(s.by, keys...) }}
}

// Confidence sets the level of intervals. The default is 0.95.
func Confidence(level float64) Option {
	return Option{"Confidence", func(s *settings) { s.confidence = level }}
}

// Subject names the column that tells whose each row is, where subjects have several rows. A test
// of one sample or of independent groups then takes each subject's mean, and [Bootstrap] resamples
// whole subjects. It is an error for a subject to be in two groups.
func Subject(column string) Option { return valueOption("Subject", column) }

// Greater makes a test one-sided: is the difference, or the correlation, above zero?
// Intervals stay two-sided.
func Greater() Option { return valueOption("Greater", true) }

// Less is like [Greater], for below zero.
func Less() Option { return valueOption("Less", true) }

// Against makes a test of two levels compare every other level with each of these, as
// other − reference.
func Against(references ...string) Option { return listOption("Against", references...) }

// Correction adds the column p_corrected to comparisons of levels. The family is the comparisons
// within one group of [By]; for any other, use [Correct].
func Correction(method Method) Option { return valueOption("Correction", method) }

// EqualVariance makes a test of two groups Student's instead of Welch's.
func EqualVariance() Option { return valueOption("EqualVariance", true) }

// Nonparametric makes pairwise tests those of Mann and Whitney or of Wilcoxon instead of t tests.
func Nonparametric() Option { return valueOption("Nonparametric", true) }

// SumsOfSquares chooses how an ANOVA treats groups of unequal size. Type 2, the default, tests each
// effect after all that do not contain it, so every subject counts alike. Type 3 tests it after all
// others, so every group counts alike, as in SPSS and afex.
func SumsOfSquares(kind int) Option { return valueOption("SumsOfSquares", kind) }

// Covariates adds columns of numbers to an [ANOVA], each with one slope for all groups.
func Covariates(columns ...string) Option { return listOption("Covariates", columns...) }

// Categorical makes a regression treat columns of numbers as labels, as it does text.
func Categorical(columns ...string) Option { return listOption("Categorical", columns...) }

// Reference makes a predictor categorical, and chooses the level with which a regression compares
// its others. The default is the level that sorts first.
func Reference(column, level string) Option { return listOption("Reference", column, level) }

// Probit makes [LogisticRegression] use the cumulative normal in place of the logistic function.
func Probit() Option { return valueOption("Probit", true) }

// Bootstrapped gives a t test's difference, or [DPrime], a bootstrap interval instead of one from a
// formula. Pairs are resampled together, and two groups apart. Cancelling ctx stops it.
func Bootstrapped(ctx context.Context) Option { return valueOption("Bootstrapped", &ctx) }

// BCa makes a bootstrap interval bias-corrected and accelerated, instead of plain percentiles.
//
// Reference: Efron (1987), Journal of the American Statistical Association 82, 171–185.
func BCa() Option { return valueOption("BCa", true) }

// Draws sets the number of resamples. The default is 10,000.
func Draws(n int) Option { return Option{"Draws", func(s *settings) { s.draws = n }} }

// Seed chooses the random numbers. The default is 0: a call always repeats its result.
func Seed(seed int) Option { return Option{"Seed", func(s *settings) { s.seed = uint64(seed) }} }

// Strata makes [Bootstrap] resample each group of rows apart, so that groups keep their sizes.
func Strata(keys ...string) Option { return listOption("Strata", keys...) }

// Start names a parameter of [FitCurve] and gives the value from which the search begins.
func Start(name string, value float64) Option {
	return Option{"Start", func(s *settings) {
		s.parameters, s.start = append(s.parameters, name), append(s.start, value)
	}}
}
