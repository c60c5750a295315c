// Package ledger sets our numbers beside those that a paper prints, and keeps them for a closing table.
package ledger

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// A Finding is some numbers as a paper prints them. Each has the values of the key columns that
// pick its row of a result, then the name of its column there, then the number.
type Finding struct {
	Figure  string // empty to leave it out of the verdict
	Judged  bool   // by observers
	Keys    []string
	Numbers []string // each a list with ";" between its parts
}

// A Paper is its findings by name.
type Paper struct {
	Name     string
	Findings map[string]Finding
}

// Names lists the findings.
func (p Paper) Names() []string { return slices.Sorted(maps.Keys(p.Findings)) }

// Printed has a row for each of a finding's numbers: its keys, statistic and paper.
func (p Paper) Printed(name string) (*table.Table, error) {
	f, ok := p.Findings[name]
	if !ok {
		return nil, fmt.Errorf("%s: no finding %q; there are %q", p.Name, name, p.Names())
	}
	var columns []*table.Column
	for part, heading := range slices.Concat(f.Keys, []string{"statistic", "paper"}) {
		values := make([]string, len(f.Numbers))
		for row, number := range f.Numbers {
			values[row] = strings.Split(number, ";")[part]
		}
		columns = append(columns, table.Texts(heading, values...))
	}
	return table.New(columns...), nil
}

// Beside adds to [Paper.Printed] a column for each version in ours, or one called ours.
func (p Paper) Beside(name string, ours *table.Table) (*table.Table, error) {
	printed, err := p.Printed(name)
	if err != nil {
		return nil, err
	}
	var beside *table.Table
	err = table.Try(func() error {
		if !ours.Has("version") {
			ours = ours.With("version", "ours")
		}
		keys := p.Findings[name].Keys
		statistics, _ := printed.Col("statistic").Levels()
		long := ours.Select(slices.Concat(keys, []string{"version"}, statistics)...).Longer("statistic", "value", statistics...)
		beside = printed.LeftJoin(long.Wider("version", "value"), "statistic", keys...)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", p.Name, name, err)
	}
	return beside, nil
}

func findingPath(folder, name string) string {
	return filepath.Join(folder, "findings", name+".csv")
}

// Record is [Paper.Beside], and keeps our numbers in the folder for [Paper.Verdict].
func (p Paper) Record(folder, scale, name string, ours *table.Table) (*table.Table, error) {
	beside, err := p.Beside(name, ours)
	if err != nil {
		return nil, err
	}
	observers := "none"
	if p.Findings[name].Judged {
		observers = "people"
	}
	if ours.Simulated() {
		observers = "simulated"
	}
	path := findingPath(folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	return beside, table.Try(func() error {
		return table.New(p.describe(name, beside), beside.Col("ours")).With("scale", scale).With("observers", observers).Write(path)
	})
}

// describe names each number of a finding by its keys and its statistic.
func (p Paper) describe(name string, printed *table.Table) *table.Column {
	names := make([]string, printed.Len())
	for i := range names {
		var words []string
		for _, key := range p.Findings[name].Keys {
			words = append(words, printed.Row(i).Text(key))
		}
		names[i] = strings.Join(append(words, printed.Row(i).Text("statistic")), " ")
	}
	return table.Texts("statistic", names...)
}

// Verdict sets every printed number beside the one last recorded in the folder.
func (p Paper) Verdict(folder string) (*table.Table, error) {
	var parts []*table.Table
	for _, name := range p.Names() {
		figure, path := p.Findings[name].Figure, findingPath(folder, name)
		if figure == "" {
			continue
		}
		printed, err := p.Printed(name)
		if err != nil {
			return nil, err
		}
		recorded, err := table.Read(path)
		if errors.Is(err, fs.ErrNotExist) {
			recorded = table.New(table.Texts("statistic"), table.Numbers("ours"), table.Texts("scale"), table.Texts("observers"))
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", p.Name, err)
		}
		err = table.Try(func() error {
			parts = append(parts, table.New(p.describe(name, printed), printed.Col("paper")).
				With("figure", figure).With("finding", name).LeftJoin(recorded, "statistic").
				Select("figure", "finding", "statistic", "paper", "ours", "scale", "observers"))
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", p.Name, path, err)
		}
	}
	return table.Stack(parts...).Sort("figure"), nil
}
