package stats

import (
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// maxComparisons is enough for every pair of 200 levels.
const maxComparisons = 20_000

// samples are two lists without missing values. If they are paired, they are in the same order.
type samples struct {
	a, b  []float64
	noise float64 // as in an averaging
}

// An outcome is what a test reports.
type outcome struct {
	cells         []cell // up to p
	p             float64
	exactness     []bool // whether p is exact, for a test that may be either
	sizes         []cell
	before, after []string // the parts of the sentence on either side of p
}

// row adds the last cells and the sentence, which gives a corrected p if there is one.
func (o outcome) row(s settings, topic string, last []cell, corrected ...float64) *table.Table {
	p, remark := o.p, ""
	row := resultRow(append(slices.Clone(o.cells), cell{"p", p})...)
	if len(corrected) > 0 {
		p, remark = corrected[0], " ("+string(chosen(s, "Correction", Holm))+"-corrected)"
		row = row.With("p_corrected", p)
	}
	if len(o.exactness) > 0 {
		row = row.Put(table.Bools("exact", o.exactness...))
	}
	if s.has("Greater") || s.has("Less") {
		remark = ", one-sided" + remark
	}
	return say(beside(row, resultRow(slices.Concat(o.sizes, last)...)), topic, slices.Concat(o.before, []string{apaP(p) + remark}, o.after)...)
}

// A test compares two samples.
type test func(settings, samples) (outcome, error)

func comparing(name string, options ...string) analysis {
	return analysis{name, append(options, "Greater", "Less")}
}

// oneSample tests a column as if each value were paired with mu.
func (a analysis) oneSample(data *table.Table, y string, mu float64, options []Option, t test) (*Result, error) {
	a.options = append(a.options, "Subject")
	return a.run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		if !isFinite(mu * mu) {
			return nil, fmt.Errorf("cannot test against a mean of %v", mu)
		}
		data, averaged, err := s.independent(data, y)
		if err != nil {
			return nil, err
		}
		m, err := measure(data, y)
		if err != nil {
			return nil, err
		}
		c := conditions{values: [][]float64{m.values, slices.Repeat([]float64{mu}, data.Len())}, paired: true, averaging: averaged}
		o, dropped, err := c.test(s, 0, 1, t)
		if err != nil {
			return nil, err
		}
		return o.row(s, "", averaged.cells(dropped)), nil
	})
}

// paired compares levels within subjects.
func (a analysis) paired(data *table.Table, y, within, subject string, options []Option, t test) (*Result, error) {
	a.options = append(a.options, "Against", "Correction")
	return a.run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		f := sortedFactor(data, within)
		sheet, err := scoresOf(data, y, subject, f)
		if err != nil {
			return nil, err
		}
		return conditions{factor: f, values: sheet.scores, paired: true, averaging: sheet.averaging}.compare(s, t)
	})
}

// unpaired compares levels between subjects.
func (a analysis) unpaired(data *table.Table, y, between string, options []Option, t test) (*Result, error) {
	a.options = append(a.options, "Against", "Correction", "Subject")
	return a.run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		c, err := s.betweenSubjects(data, y, between)
		if err != nil {
			return nil, err
		}
		return c.compare(s, t)
	})
}

// conditions holds the measurements made at each level of a factor.
type conditions struct {
	factor     factor
	values     [][]float64
	paired     bool
	unassigned int // rows without a level
	averaging
}

func (s settings) betweenSubjects(data *table.Table, y, between string) (conditions, error) {
	data, averaged, err := s.independent(data, y, between)
	if err != nil {
		return conditions{}, err
	}
	m, err := measure(data, y)
	if err != nil {
		return conditions{}, err
	}
	c := conditions{factor: sortedFactor(data, between), unassigned: data.Len(), averaging: averaged}
	c.values = c.factor.split(m.values)
	for _, values := range c.values {
		c.unassigned -= len(values)
	}
	return c, nil
}

// test compares two levels, and puts the sizes of the samples first.
func (c conditions) test(s settings, a, b int, t test) (o outcome, dropped int, err error) {
	x := samples{noise: c.noise}
	var sizes []cell
	if c.paired {
		var kept [][]float64
		kept, dropped = complete(c.values[a], c.values[b])
		x.a, x.b, sizes = kept[0], kept[1], []cell{{"n", float64(len(kept[0]))}}
		if len(x.a) < 2 {
			return o, 0, fmt.Errorf("the test needs at least 2 complete observations, and there are %d", len(x.a))
		}
	} else {
		x.a, x.b = present(c.values[a]), present(c.values[b])
		dropped = c.unassigned + len(c.values[a]) - len(x.a) + len(c.values[b]) - len(x.b)
		sizes = []cell{{"n_a", float64(len(x.a))}, {"n_b", float64(len(x.b))}}
		if len(x.a) < 2 || len(x.b) < 2 {
			return o, 0, fmt.Errorf("each group needs at least 2 values, and they have %d and %d", len(x.a), len(x.b))
		}
	}
	o, err = t(s, x)
	o.cells = append(sizes, o.cells...)
	return o, dropped, err
}

func present(values []float64) []float64 { return slices.DeleteFunc(slices.Clone(values), math.IsNaN) }

// compare runs a test on each pair of levels that is asked for, a row for each.
func (c conditions) compare(s settings, t test) (*table.Table, error) {
	pairs, err := c.pairs(s)
	if err != nil {
		return nil, err
	}
	levels := c.factor.levels
	outcomes, dropped, p := make([]outcome, len(pairs)), make([]int, len(pairs)), make([]float64, len(pairs))
	for i, pair := range pairs {
		if outcomes[i], dropped[i], err = c.test(s, pair[0], pair[1], t); err != nil {
			return nil, fmt.Errorf("%s against %s: %w", levels[pair[0]], levels[pair[1]], err)
		}
		p[i] = outcomes[i].p
	}
	if p, err = chosen(s, "Correction", Holm).correct(p); err != nil {
		return nil, err
	}
	rows := make([]*table.Table, len(pairs))
	for i, pair := range pairs {
		var corrected []float64
		if s.has("Correction") {
			corrected = p[i : i+1]
		}
		a, b := levels[pair[0]], levels[pair[1]]
		rows[i] = beside(textRow("a", a), textRow("b", b), outcomes[i].row(s, a+" − "+b, c.cells(dropped[i]), corrected...))
	}
	return table.Stack(rows...), nil
}

func (c conditions) pairs(s settings) (pairs [][2]int, err error) {
	f, references := c.factor, s.list("Against")
	if len(references) == 0 && len(f.levels) > 2 && !s.has("Correction") {
		return nil, fmt.Errorf("%q has %d levels and the test compares 2; keep two, or give stats.Against(level), or stats.Correction(stats.Holm) for every pair", f.name, len(f.levels))
	}
	if err := f.mustVary(); err != nil {
		return nil, err
	}
	isReference := make([]bool, len(f.levels))
	for _, reference := range references {
		b, err := f.find(reference)
		if err != nil {
			return nil, err
		}
		for a := 0; a < len(f.levels) && !isReference[b] && len(pairs) <= maxComparisons; a++ {
			if !slices.Contains(references, f.levels[a]) {
				pairs = append(pairs, [2]int{a, b})
			}
		}
		isReference[b] = true
	}
	for a := 0; len(references) == 0 && a < len(f.levels) && len(pairs) <= maxComparisons; a++ {
		for b := a + 1; b < len(f.levels); b++ {
			pairs = append(pairs, [2]int{a, b})
		}
	}
	switch {
	case len(pairs) == 0:
		return nil, fmt.Errorf("%q has no level to compare with %q", f.name, references)
	case len(pairs) > maxComparisons:
		return nil, fmt.Errorf("the %d levels of %q make more than %d comparisons", len(f.levels), f.name, maxComparisons)
	}
	return pairs, nil
}
