package psy

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// ownColumns are the names that a table of responses keeps for itself.
var ownColumns = []string{
	"observer", "trial", "response", "no_object", "height", "side", "position", "correct", "catch",
	"rt", "dropped_frames", "refresh_hz", "width_px", "degrees", "fits", "schedule", "time", "simulated",
}

// A row is an answer, or for an order one of its images.
type row struct {
	*answer
	position int
}

// tabulate lists observers in the order of their first answers, and each one's trials in turn.
func (d *design) tabulate(answers []answer, simulated bool) *table.Table {
	rows := d.rowsOf(answers)
	numbers := func(name string, of func(row) float64) *table.Column {
		return table.Numbers(name, lists.Map(rows, of)...)
	}
	flags := func(name string, of func(row) bool) *table.Column { return table.Bools(name, lists.Map(rows, of)...) }
	texts := func(name string, of func(row) string) *table.Column { return table.Texts(name, lists.Map(rows, of)...) }

	columns := []*table.Column{texts("observer", func(r row) string { return r.Observer })}
	for i, name := range d.Settings.Details {
		columns = append(columns, texts(name, func(r row) string { return r.Details[i] }))
	}
	columns = append(columns, numbers("trial", func(r row) float64 { return float64(r.Step + 1) }))
	columns = append(columns, d.factorColumns(rows)...)
	switch d.Settings.Task {
	case rating:
		columns = append(columns, numbers("response", func(r row) float64 { return float64(r.Answer[0]) }))
	case yesNo, video:
		columns = append(columns, flags("response", func(r row) bool { return r.Answer[0] == 1 }))
		if d.Settings.NoObject {
			columns = append(columns, flags("no_object", func(r row) bool { return r.Answer[1] == 1 }))
		}
	case triangle:
		for i, name := range []string{"response", "height"} {
			columns = append(columns, numbers(name, func(r row) float64 { return float64(r.Answer[i]) / triangleSteps }))
		}
	case order:
		columns = append(columns, numbers("position", func(r row) float64 { return float64(r.position + 1) }),
			numbers("response", func(r row) float64 { return float64(slices.Index(r.Answer, r.position) + 1) }))
	case choice, match:
		side := func(r row) string {
			return []string{"right", "left"}[int(number(r.Clips[0] == d.Trials[r.Trial].Clips[1]))]
		}
		columns = append(columns, texts("side", side), flags("response", func(r row) bool { return d.chosen(r.answer) == 1 }))
	}
	if d.Settings.Task == match || slices.ContainsFunc(d.Trials, func(t trial) bool { return len(t.Right) > 0 }) {
		columns = append(columns, truths("correct", lists.Map(rows, func(r row) float64 { return d.correct(r.answer) })))
	}
	columns = append(columns, flags("catch", func(r row) bool { return d.Trials[r.Trial].Catch }))

	// Nothing is made up for what only a real screen and a real person have.
	measured := func(name string, of func(row) float64) {
		if simulated {
			of = func(row) float64 { return math.NaN() }
		}
		columns = append(columns, numbers(name, of))
	}
	measured("rt", func(r row) float64 { return r.RT })
	measured("dropped_frames", func(r row) float64 { return float64(r.Dropped) })
	measured("refresh_hz", func(r row) float64 { return r.Refresh })
	measured("width_px", func(r row) float64 { return r.Width })
	if d.Settings.Size.Degrees > 0 {
		measured("degrees", func(r row) float64 { return r.Degrees })
	}
	measured("fits", func(r row) float64 { return number(r.Fits) })
	columns[len(columns)-1] = truths("fits", columns[len(columns)-1].Floats())
	return table.New(append(columns,
		numbers("schedule", func(r row) float64 { return float64(r.Schedule) }),
		texts("time", func(r row) string {
			if simulated {
				return ""
			}
			return time.Unix(r.Time, 0).UTC().Format(time.RFC3339)
		}),
		flags("simulated", func(row) bool { return simulated }))...)
}

func (d *design) rowsOf(answers []answer) (rows []row) {
	arrival, seen := map[string]int{}, map[turn]bool{}
	for i := range answers {
		a := &answers[i]
		if seen[a.turn()] {
			continue
		}
		seen[a.turn()] = true
		if _, known := arrival[a.Observer]; !known {
			arrival[a.Observer] = len(arrival)
		}
		rows = append(rows, row{a, 0})
		for position := 1; d.Settings.Task == order && position < len(a.Clips); position++ {
			rows = append(rows, row{a, position})
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Or(arrival[a.Observer]-arrival[b.Observer], a.Step-b.Step) })
	return rows
}

func (d *design) factorColumns(rows []row) (columns []*table.Column) {
	suffixes := map[task][]string{choice: {"_a", "_b"}, match: {"_sample", "_match", "_foil"}}[d.Settings.Task]
	images := [][]int{lists.Map(rows, func(r row) int { return d.Clips[r.Clips[r.position]][0] })}
	if suffixes != nil {
		images = nil
		for role := range suffixes {
			images = append(images, lists.Map(rows, func(r row) int { return d.Clips[d.Trials[r.Trial].Clips[role]][0] }))
		}
	}
	taken := slices.Concat(ownColumns, d.Settings.Details)
	add := func(f factor, name string, images []int) {
		for slices.Contains(taken, name) {
			name = "stimulus_" + name
		}
		taken, columns = append(taken, name), append(columns, f.at(name, images))
	}
	for _, f := range d.Factors {
		if suffixes == nil || !d.differsWithinTrials(f) {
			add(f, f.Name, images[0])
			continue
		}
		for role, suffix := range suffixes {
			add(f, f.Name+suffix, images[role])
		}
	}
	return columns
}

func (d *design) differsWithinTrials(f factor) bool {
	value := func(clip int) string { return f.Values[d.Clips[clip][0]] }
	return slices.ContainsFunc(d.Trials, func(t trial) bool {
		return !t.Catch && slices.ContainsFunc(t.Clips, func(clip int) bool { return value(clip) != value(t.Clips[0]) })
	})
}
