package stats

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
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

// A roster numbers the subjects.
type roster struct {
	name  string
	count int
	codes []int32 // each row's subject, or −1
}

func rosterOf(data *table.Table, name string) roster {
	if column := data.Col(name); column.Kind() == table.Number {
		if codes, count := numberSmallIDs(column.SharedFloats()); codes != nil {
			return roster{name, count, codes}
		}
	}
	f := factorOf(data, name)
	return roster{name, len(f.levels), f.codes}
}

// numberSmallIDs serves ids that count from near zero, and otherwise returns nil. It spares
// writing them all as text, which would take half the time of a large ANOVA.
func numberSmallIDs(ids []float64) (codes []int32, count int) {
	codes, seen := make([]int32, len(ids)), make([]int32, min(len(ids)+1, 1<<20))
	for row, v := range ids {
		id := int(v)
		if float64(id) != v || uint(id) >= uint(len(seen)) {
			return nil, 0
		}
		if seen[id] == 0 {
			count++
			seen[id] = int32(count)
		}
		codes[row] = seen[id] - 1
	}
	return codes, count
}

// A scoreSheet has one score for each subject in each combination of some factors' levels.
type scoreSheet struct {
	subjects roster
	scores   [][]float64 // by combination and subject; NaN where there is none
	largest  float64
	averaging
}

func scoresOf(data *table.Table, y, subject string, within ...factor) (scoreSheet, error) {
	values, sheet := data.Col(y).SharedFloats(), scoreSheet{subjects: rosterOf(data, subject)}
	factors, names := append([]factor{{name: subject, codes: sheet.subjects.codes}}, within...), []string{y}
	for _, f := range factors {
		names = append(names, f.name)
	}
	conditions, err := cross(data.Len(), within...)
	if err = errors.Join(distinctRoles(names...), err); err != nil {
		return sheet, err
	}
	n := sheet.subjects.count
	if n*conditions.size > maxCells {
		return sheet, fmt.Errorf("%d subjects by %d conditions is more than %d cells", n, conditions.size, maxCells)
	}
	if scores := placeOnce(values, conditions, sheet.subjects); scores != nil {
		m, err := measure(data, y)
		sheet.scores, sheet.largest = slices.Collect(slices.Chunk(scores, n)), m.largest
		return sheet, err
	}
	// Spans are long beside the cells, each of which they all hold.
	span := max(1<<16, 16*n*conditions.size)
	parts := make([]cellSums, (len(values)+span-1)/span)
	parallel.Spans(len(values), span, func(from, to int) {
		parts[from/span] = sumCells(values[from:to], conditions.codes[from:to], sheet.subjects.codes[from:to], conditions.size, n)
	})
	for _, part := range parts {
		if part.unlabeled {
			return sheet, unlabeled(factors[slices.IndexFunc(factors, func(f factor) bool { return slices.Contains(f.codes, -1) })].name)
		}
		sheet.largest = max(sheet.largest, part.largest)
	}
	sheet.scores = slices.Collect(slices.Chunk(sheet.average(parts), n))
	return sheet, checkRange(y, sheet.largest)
}

// placeOnce is the quick way for labelled rows that each have a cell to themselves, and otherwise
// returns nil.
func placeOnce(values []float64, conditions crossing, subjects roster) []float64 {
	n := subjects.count
	if len(values) > n*conditions.size {
		return nil
	}
	scores := slices.Repeat([]float64{math.NaN()}, n*conditions.size)
	for row, v := range values {
		condition, subject := int(conditions.codes[row]), int(subjects.codes[row])
		if condition|subject < 0 || !math.IsNaN(scores[condition*n+subject]) {
			return nil
		}
		scores[condition*n+subject] = v
	}
	return scores
}

// An exactSum carries its own rounding error, so that the order of rows does not show in it.
type exactSum struct{ sum, carry, count float64 }

func (e *exactSum) add(v, carry, count float64) {
	sum := e.sum + v
	added := sum - e.sum
	*e = exactSum{sum, e.carry + carry + ((e.sum - (sum - added)) + (v - added)), e.count + count}
}

// cellSums are all that is needed of some rows, from one pass over them.
type cellSums struct {
	cells     []exactSum // by condition and subject
	largest   float64
	unlabeled bool
}

func sumCells(values []float64, conditionOf, subjectOf []int32, conditions, subjects int) cellSums {
	cells, largest := make([]exactSum, conditions*subjects), 0.0
	for row, v := range values {
		condition, subject := int(conditionOf[row]), int(subjectOf[row])
		if condition|subject < 0 {
			return cellSums{unlabeled: true}
		}
		if size := math.Abs(v); size > largest {
			largest = size
		} else if math.IsNaN(v) {
			continue
		}
		cells[condition*subjects+subject].add(v, 0, 1)
	}
	return cellSums{cells: cells, largest: largest}
}

func (sheet *scoreSheet) average(parts []cellSums) []float64 {
	means, rows, filled := make([]float64, len(parts[0].cells)), 0.0, 0
	for at, total := range parts[0].cells {
		for _, part := range parts[1:] {
			total.add(part.cells[at].sum, part.cells[at].carry, part.cells[at].count)
		}
		means[at] = (total.sum + total.carry) / total.count
		rows, filled = rows+total.count, filled+oneIf(total.count > 0)
	}
	if rows > float64(filled) {
		sheet.averaging = averaging{rows / float64(filled), roundoff * sheet.largest}
	}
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
func traits(data *table.Table, subjects roster, columns ...string) (*table.Table, error) {
	examples := make([]int, subjects.count)
	for row, subject := range subjects.codes {
		examples[subject] = row
	}
	for _, name := range columns {
		trait := factorOf(data, name)
		for row, subject := range subjects.codes {
			if trait.codes[row] != trait.codes[examples[subject]] {
				return nil, fmt.Errorf("%s %s has more than one %q; either that varies within subjects, or groups reuse the same ids",
					subjects.name, data.Col(subjects.name).Text(row), name)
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
func (sheet *scoreSheet) completeSubjects(between ...factor) []int32 {
	incomplete, kept := make([]bool, sheet.subjects.count), make([]int32, 0, sheet.subjects.count)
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
			sheet.scores[i] = lists.Pick(scores, kept)
		}
	}
	return kept
}
