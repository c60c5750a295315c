package search

import (
	"errors"
	"fmt"
	"html"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/study"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A Result is the trials of one search or several. Its methods know a trial by its row in the [Result.Table], from 0.
type Result struct {
	aim     aim
	trials  []*trial
	table   *table.Table
	study   *study.Study
	warning string
}

func newResult(a aim, trials []*trial) *Result {
	numbers, states, scores := make([]int, len(trials)), make([]string, len(trials)), map[string]bool{}
	var variables []string
	var last *layout
	for i, t := range trials {
		numbers[i], states[i] = t.trial, t.state
		for name := range t.scores {
			scores[name] = true
		}
		if t.layout != last {
			last, variables = t.layout, merge(variables, t.layout.variables)
		}
	}
	delete(scores, a.column)
	columns := []*table.Column{table.Ints(trialColumn, numbers...), table.Texts(stateColumn, states...)}
	for _, name := range append([]string{a.column}, slices.Sorted(maps.Keys(scores))...) {
		columns = append(columns, scoresOf(trials, name))
	}
	for _, name := range variables {
		columns = append(columns, valuesOf(trials, name))
	}
	return &Result{aim: a, trials: trials, table: table.New(columns...)}
}

// merge puts each new name after the one that it follows in its own space, so that filters2 comes after filters1.
func merge(names []string, variables []Variable) []string {
	at := 0
	for _, v := range variables {
		if i := slices.Index(names, v.name); i >= 0 {
			at = i
		} else {
			names = slices.Insert(names, at, v.name)
		}
		at++
	}
	return names
}

func scoresOf(trials []*trial, name string) *table.Column {
	values := slices.Repeat([]float64{math.NaN()}, len(trials))
	for i, t := range trials {
		if value, given := t.scores[name]; given && isFinite(value) {
			values[i] = value
		}
	}
	return table.Numbers(name, values...)
}

// valuesOf a variable are text if any search has it as a Choice.
func valuesOf(trials []*trial, name string) *table.Column {
	numbers, texts, isText := slices.Repeat([]float64{math.NaN()}, len(trials)), make([]string, len(trials)), false
	for i, t := range trials {
		axis := slices.IndexFunc(t.layout.variables, func(v Variable) bool { return v.name == name })
		if axis < 0 {
			continue
		}
		if texts[i] = t.text(axis); t.layout.axes[axis].Unordered {
			isText = true
		} else {
			numbers[i] = t.number(axis)
		}
	}
	if isText {
		return table.Texts(name, texts...)
	}
	return table.Numbers(name, numbers...)
}

// join puts the factors of a study's jobs before the table's own columns, and the rest of what it knows after them.
func (r *Result) join(s *study.Study) {
	var before, after []*table.Column
	jobs := s.Table().GroupBy(jobColumn).Head(1)
	side := &before
	for _, column := range jobs.Columns() {
		name := column.Name()
		if name == stateColumn {
			side = &after
		} else if name != trialColumn {
			for r.table.Has(name) || name != column.Name() && jobs.Has(name) {
				name += "_"
			}
			*side = append(*side, column.Named(name))
		}
	}
	r.study, r.table = s, table.New(slices.Concat(before, r.table.Columns(), after)...)
}

// Table has a row for each trial, in order of search and then of trial. The columns are
//
//   - from [Run], "job", which is the row's number, and the factors;
//   - "trial", counted from 0 in each search;
//   - "state": done, dead or failed;
//   - the score that was sought, which for a function is "score", and any others in alphabetical order;
//   - the variables, missing where a search lacks one;
//   - from [Run], the rest of the [study.Study.Table]; one that clashes with another column gets _ after its name.
func (r *Result) Table() *table.Table { return r.table }

// Which returns the rows for which the conditions hold, as in [table.Table.Filter].
//
//	found.Which(`state == "done" && depth == 3`)
func (r *Result) Which(conditions ...string) (rows []int) {
	const row = "\x00row"
	chosen := r.table.Put(table.Range(row, r.table.Len()))
	for _, condition := range conditions {
		chosen = chosen.Filter(condition)
	}
	for _, number := range chosen.Col(row).Floats() {
		rows = append(rows, int(number))
	}
	return rows
}

// Best returns the row with the best score, among those that meet any conditions. It panics if none is done.
// Where scores are noisy, the best of many flatters its trial.
func (r *Result) Best(conditions ...string) int {
	best := r.best(r.Which(conditions...))
	if best < 0 {
		fail("no trial has a score%s", strings.Join(append([]string{""}, conditions...), " and "))
	}
	return best
}

func (r *Result) best(rows []int) int {
	best := -1
	for _, row := range rows {
		if t := r.trials[row]; t.state == done && (best < 0 || t.loss < r.trials[best].loss) {
			best = row
		}
	}
	return best
}

func (r *Result) row(i int) *trial {
	if i < 0 || i >= len(r.trials) {
		fail("there is no row %d among %d trials; they are counted from 0", i, len(r.trials))
	}
	return r.trials[i]
}

// Point returns a trial's values.
func (r *Result) Point(row int) Point { return r.row(row).Point }

// Score returns a trial's, or NaN if it is not done.
func (r *Result) Score(row int) float64 { return r.aim.sign * r.row(row).loss }

// Model loads a trial's trained network. One that diverged or failed has none, and the error says why.
func (r *Result) Model(row int) (*models.Model, error) {
	if r.study == nil {
		return nil, errors.New("a search over a function has no models; search.Run trains them")
	}
	return r.study.Model(row)
}

// Study returns the study of [Run], for its histories and logs, or else nil. Its jobs' numbers are the rows.
func (r *Result) Study() *study.Study { return r.study }

func (r *Result) summary() string {
	counts := map[string]int{}
	for _, t := range r.trials {
		counts[t.state]++
	}
	text := fmt.Sprintf("Trials: %d done", counts[done])
	for _, state := range []string{dead, failed} {
		if counts[state] > 0 {
			text += fmt.Sprintf(", %d %s", counts[state], state)
		}
	}
	if best := r.best(r.Which()); best >= 0 {
		text += fmt.Sprintf(". The best %s is %.4g, in row %d: %v", r.aim.column, r.Score(best), best, r.Point(best))
	}
	return strings.TrimSpace(text + ". " + r.warning)
}

// Display shows the best trial, and the [Result.Table].
func (r *Result) Display() (display.Content, error) {
	content, err := r.table.Display()
	if err != nil {
		return content, err
	}
	content.Data["text/plain"] = r.String()
	content.Data["text/html"] = fmt.Sprintf("<p>%s</p>%s", html.EscapeString(r.summary()), content.Data["text/html"])
	return content, nil
}

func (r *Result) String() string { return r.summary() + "\n" + r.table.String() }
