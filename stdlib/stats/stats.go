// Package stats tests hypotheses and fits models on tidy tables.
//
// A few rules explain the package.
//
//   - Every analysis takes the data first and names its columns. Its [Result] is itself a table,
//     with a row for each thing that a paper reports, and gives the sentences for the paper. With
//     the option [By] there are rows for each group.
//   - Measurements are matched by subject, never by the order of rows. An analysis that knows the
//     subjects averages the rows that one has in a condition, and then adds the column "averaged":
//     the mean number of rows behind a value. Any other takes rows to be independent.
//   - Rows, pairs or subjects with missing values are left out and counted in the column "dropped".
//   - Tests are two-sided unless [Greater] or [Less] is given.
//   - A statistic that is not defined, as for values that do not vary, is an error or is missing.
package stats

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/table"
)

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
		if len(s.by) == 0 {
			rows, err := compute(data, s)
			if err == nil {
				result = resultOf(madeFrom(data, rows), nil)
			}
			return err
		}
		groups := data.GroupBy(s.by...)
		keys, parts := groups.Keys(), groups.Tables()
		for i, part := range parts {
			rows, err := compute(part, s)
			if err != nil {
				return fmt.Errorf("where %v: %w", keys.Row(i), err)
			}
			if clash := slices.IndexFunc(s.by, rows.Has); clash >= 0 {
				return fmt.Errorf("the result has a column %q of its own; give the column in By another name with Rename", s.by[clash])
			}
			parts[i] = keys.Take(i).Cross(madeFrom(part, rows))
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
		s.given = append(s.given, option.name)
	}
	return s, s.check()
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

// beside joins tables of one row.
func beside(rows ...*table.Table) *table.Table {
	var columns []*table.Column
	for _, row := range rows {
		columns = append(columns, row.Columns()...)
	}
	return table.New(columns...)
}

func textRow(name, text string) *table.Table { return table.New(table.Texts(name, text)) }
