// Package stats tests hypotheses and fits curves on tidy tables.
//
// Every analysis takes the data first and names its columns, and its result is itself a table,
// with one row of what a paper reports. With the option [By] there is a row for each group.
// Tests are two-sided. Rows with missing values are left out and counted in the column "dropped".
// Input for which a statistic is not defined, such as values that do not vary, is an error.
package stats

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// An Option changes an analysis. One that the analysis cannot honour is an error.
type Option struct {
	name  string
	apply func(*settings)
}

type settings struct {
	by, against, strata []string
	confidence          float64
	equalVariance       bool
	bootstrap           context.Context // nil for intervals from the t distribution
	draws               int
	seed                uint64
	parameters          []string
	start               []float64
	values              map[string]any // by the name of an option made with valueOption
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

// MaxDraws is the most resamples that a bootstrap takes.
const MaxDraws = 10_000_000

// By repeats an analysis for each group of rows that agree in the key columns.
func By(keys ...string) Option {
	return Option{"By", func(s *settings) { s.by = append(s.by, keys...) }}
}

// Confidence sets the level of intervals. The default is 0.95.
func Confidence(level float64) Option {
	return Option{"Confidence", func(s *settings) { s.confidence = level }}
}

// Against makes a t test compare every other level with each of these, as other − reference.
// The p values are not corrected for the number of comparisons.
func Against(references ...string) Option {
	return Option{"Against", func(s *settings) { s.against = append(s.against, references...) }}
}

// EqualVariance makes [TwoGroupT] Student's test instead of Welch's.
func EqualVariance() Option {
	return Option{"EqualVariance", func(s *settings) { s.equalVariance = true }}
}

// Bootstrapped gives a t test a percentile bootstrap interval instead of one from the
// t distribution. Pairs are resampled together, and two groups apart. Cancelling ctx stops it.
func Bootstrapped(ctx context.Context) Option {
	return Option{"Bootstrapped", func(s *settings) { s.bootstrap = ctx }}
}

// Draws sets the number of bootstrap resamples. The default is 10,000.
func Draws(n int) Option { return Option{"Draws", func(s *settings) { s.draws = n }} }

// Seed chooses a bootstrap's random numbers. The default is 0: a call always repeats its result.
func Seed(seed uint64) Option { return Option{"Seed", func(s *settings) { s.seed = seed }} }

// Strata makes [Bootstrap] resample each group of rows apart, so that groups keep their sizes.
func Strata(keys ...string) Option {
	return Option{"Strata", func(s *settings) { s.strata = append(s.strata, keys...) }}
}

// Start names a parameter of [FitCurve] and gives the value from which the search begins.
func Start(name string, value float64) Option {
	return Option{"Start", func(s *settings) {
		s.parameters, s.start = append(s.parameters, name), append(s.start, value)
	}}
}

// An analysis is a public function's name, for messages, and the options it takes besides By.
type analysis struct {
	name    string
	options []string
}

// run applies compute to each group of the data, and stacks its results.
func (a analysis) run(data *table.Table, options []Option, compute func(*table.Table, settings) (*table.Table, error)) (*Result, error) {
	var result *Result
	err := table.Try(func() error {
		s, err := a.settle(options)
		if err != nil {
			return err
		}
		if data == nil || data.Len() == 0 {
			return errors.New("the table has no rows")
		}
		groups := data.GroupBy(s.by...)
		keys, parts := groups.Keys(), groups.Tables()
		for i, part := range parts {
			parts[i], err = compute(part, s)
			if len(s.by) == 0 {
				if err == nil {
					result = resultOf(parts[i], nil)
				}
				return err
			}
			if err != nil {
				return fmt.Errorf("where %v: %w", keys.Row(i), err)
			}
			parts[i] = keys.Take(i).Cross(parts[i])
		}
		result = resultOf(table.Stack(parts...), s.by)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("stats.%s: %w", a.name, err)
	}
	return result, nil
}

func (a analysis) settle(options []Option) (settings, error) {
	s := settings{confidence: 0.95, draws: 10_000, values: map[string]any{}}
	for _, option := range options {
		if option.name != "By" && !slices.Contains(a.options, option.name) {
			return s, fmt.Errorf("the option %s does not apply", option.name)
		}
		option.apply(&s)
	}
	if s.confidence <= 0 || s.confidence >= 1 || math.IsNaN(s.confidence) {
		return s, fmt.Errorf("the confidence level is between 0 and 1, such as 0.95, not %v", s.confidence)
	}
	if s.draws < 100 || s.draws > MaxDraws {
		return s, fmt.Errorf("a bootstrap takes from 100 to %d draws, not %d", MaxDraws, s.draws)
	}
	return s, nil
}

// A cell is one named number of a result.
type cell struct {
	name  string
	value float64
}

func resultRow(cells ...cell) *table.Table {
	columns := make([]*table.Column, len(cells))
	for i, c := range cells {
		columns[i] = table.Numbers(c.name, c.value)
	}
	return table.New(columns...)
}
