// Package decode asks what a set of features knows: it reads labels out of them with linear models, draws them in
// a few dimensions, and compares their patterns of dissimilarity.
//
// A few rules explain the package.
//
//   - Features have a row for each image or trial. They may be a gonum matrix, a table, a column, an [npy.Array]
//     (flattened after its first axis), an image set (its pixels), an [Embedding], a [][]float64 or a []float64.
//   - Labels are a column of a table. Taken with Col, a column knows its table, and so the scene of each image.
//     Features that say which row is which, as an image set does, are matched to that table by the columns they share.
//   - [Classify] and [Regress] score held-out rows only. Folds are stratified and keep scenes together, and
//     all that is fitted, scaling and PCA included, is fitted within the fold.
//   - A missing or infinite feature is an error. A row without a label is left out, and counted.
//   - A call repeats its result to the bit, on any number of cores, and stops when its context ends.
package decode

import (
	"context"
	"fmt"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// Limits on size. Past them a call is refused before it starts.
const (
	MaxValues = 1 << 30 // rows times features
	// MaxItems bounds the side of any square matrix: the items of an [RDM], of [MDS] and of [LLE], and the lesser
	// of rows and features in a linear model.
	MaxItems   = 20_000
	MaxRanked  = 12_000  // items whose dissimilarities are ranked, by [NonMetric] scaling or [Compare]
	MaxPoints  = 200_000 // of [TSNE]
	MaxClasses = 200
)

// An analysis is a public function's name, for messages, and the options that it takes.
type analysis struct {
	name    string
	options []string
}

// run settles the options and calls compute. It turns a table's panic into an error.
func run[Result any](ctx context.Context, a analysis, options []Option, compute func(*settings) (*Result, error)) (result *Result, err error) {
	err = table.Try(func() (err error) {
		s := defaults()
		for _, option := range options {
			if !slices.Contains(a.options, option.name) {
				return fmt.Errorf("the option %s does not apply", option.name)
			}
			if option.err != nil {
				return option.err
			}
			option.apply(s)
			s.given = append(s.given, option.name)
		}
		if err = s.checkConflicts(); err == nil && ctx.Err() == nil {
			result, err = compute(s)
		}
		if ctx.Err() != nil { // whatever else went wrong came of work left unfinished
			return ctx.Err()
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("decode.%s: %w", a.name, err)
	}
	return result, nil
}

// beside returns a table of the columns, after those of about, which may be nil. A column of about that has the
// name of a new one is kept, with "input_" before its name.
func beside(about *table.Table, columns ...*table.Column) *table.Table {
	added := table.New(columns...)
	if about == nil {
		return added
	}
	for _, name := range about.Names() {
		if added.Has(name) {
			other := name
			for added.Has(other) || about.Has(other) {
				other = "input_" + other
			}
			about = about.Rename(name, other)
		}
	}
	return table.New(append(about.Columns(), columns...)...)
}

// simulated reports whether any of the values is a table, a column or an embedding that owes anything to simulated observers.
func simulated(values ...any) bool {
	return slices.ContainsFunc(values, func(value any) bool {
		if column, ok := value.(*table.Column); ok && column != nil {
			value = column.Source()
		}
		t, ok := value.(interface{ Simulated() bool })
		return ok && !isNil(value) && t.Simulated()
	})
}

func markedIf(simulated bool, t *table.Table) *table.Table {
	if simulated {
		return t.AsSimulated()
	}
	return t
}
