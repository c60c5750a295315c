package stats

import (
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// An averaging tells how values were made from rows.
type averaging struct {
	rows  float64 // the mean number behind a value
	noise float64 // values that are closer than this differ only by the rounding of their means
}

// cells end a row of results.
func (a averaging) cells(dropped int) []cell {
	if a.rows > 1 {
		return []cell{{"dropped", float64(dropped)}, {"averaged", a.rows}}
	}
	return []cell{{"dropped", float64(dropped)}}
}

// A scoreSheet has one score for each subject in each combination of some factors' levels.
type scoreSheet struct {
	subjects factor
	scores   [][]float64 // by combination and subject; NaN where there is none
	largest  float64
	averaging
}

func scoresOf(data *table.Table, y, subject string, within ...factor) (scoreSheet, error) {
	m, err := measure(data, y)
	if err != nil {
		return scoreSheet{}, err
	}
	sheet := scoreSheet{subjects: factorOf(data, subject), largest: m.largest}
	names := []string{y}
	for _, f := range append([]factor{sheet.subjects}, within...) {
		if slices.Contains(f.codes, -1) {
			return sheet, unlabeled(f.name)
		}
		names = append(names, f.name)
	}
	if err := distinctRoles(names...); err != nil {
		return sheet, err
	}
	conditions, err := cross(data.Len(), within...)
	if err != nil {
		return sheet, err
	}
	n := len(sheet.subjects.levels)
	if n*conditions.size > maxCells {
		return sheet, fmt.Errorf("%d subjects by %d conditions is more than %d cells", n, conditions.size, maxCells)
	}
	means := sheet.average(m.values, conditions)
	sheet.scores = slices.Collect(slices.Chunk(means, n))
	return sheet, nil
}

func (sheet *scoreSheet) average(values []float64, conditions crossing) []float64 {
	n := len(sheet.subjects.levels)
	means, counts := make([]float64, n*conditions.size), make([]int32, n*conditions.size)
	rows, filled := 0, 0
	for row, v := range values {
		if at := int(conditions.codes[row])*n + int(sheet.subjects.codes[row]); !math.IsNaN(v) {
			means[at] += v
			counts[at]++
			rows++
		}
	}
	for at, count := range counts {
		if count != 1 {
			means[at] /= float64(count)
		}
		filled += int(min(count, 1))
	}
	if rows == filled {
		return means
	}
	// A second pass takes out the sums' rounding error, which depends on the order of rows.
	excess := make([]float64, len(means))
	for row, v := range values {
		if at := int(conditions.codes[row])*n + int(sheet.subjects.codes[row]); !math.IsNaN(v) {
			excess[at] += v - means[at]
		}
	}
	for at, count := range counts {
		means[at] += excess[at] / float64(count)
	}
	sheet.averaging = averaging{float64(rows) / float64(filled), roundoff * sheet.largest}
	return means
}

func distinctRoles(columns ...string) error {
	for i, name := range columns {
		if slices.Contains(columns[:i], name) {
			return fmt.Errorf("the column %q is given in two roles", name)
		}
	}
	return nil
}

// traits returns a row for each subject, of columns that must not vary within one.
func traits(data *table.Table, subjects factor, columns ...string) (*table.Table, error) {
	examples := make([]int, len(subjects.levels))
	for row, subject := range subjects.codes {
		examples[subject] = row
	}
	for _, name := range columns {
		trait := factorOf(data, name)
		for row, subject := range subjects.codes {
			if trait.codes[row] != trait.codes[examples[subject]] {
				return nil, fmt.Errorf("%s %s has more than one %q; either that varies within subjects, or groups reuse the same ids",
					subjects.name, subjects.levels[subject], name)
			}
		}
	}
	if len(columns) == 0 {
		return table.New(), nil
	}
	return data.Select(columns...).Take(examples...), nil
}

// independent returns the data with a row for each subject, if the option Subject was given.
func (s settings) independent(data *table.Table, y string, between ...string) (*table.Table, averaging, error) {
	if err := distinctRoles(append([]string{y}, between...)...); err != nil || !s.has("Subject") {
		return data, averaging{}, err
	}
	sheet, err := scoresOf(data, y, chosen(s, "Subject", ""))
	if err != nil {
		return nil, averaging{}, err
	}
	if data, err = traits(data, sheet.subjects, between...); err != nil {
		return nil, averaging{}, err
	}
	return table.New(append(data.Columns(), table.Numbers(y, sheet.scores[0]...))...), sheet.averaging, nil
}

// completeSubjects keeps those who have every score and a level of each factor.
func (sheet *scoreSheet) completeSubjects(between ...factor) (kept []int32) {
	incomplete := make([]bool, len(sheet.subjects.levels))
	for _, scores := range sheet.scores {
		for subject, score := range scores {
			if math.IsNaN(score) {
				incomplete[subject] = true
			}
		}
	}
	for subject := range incomplete {
		if !incomplete[subject] && !slices.ContainsFunc(between, func(f factor) bool { return f.codes[subject] < 0 }) {
			kept = append(kept, int32(subject))
		}
	}
	if len(kept) < len(incomplete) {
		for i, scores := range sheet.scores {
			sheet.scores[i] = pick(scores, kept)
		}
	}
	return kept
}
