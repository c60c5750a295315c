package storrs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/table"
)

func (s Scale) findingPath(name string) string {
	return filepath.Join(s.Folder, "findings", name+".csv")
}

// Record is [BesidePaper], and keeps our numbers in the scale's folder for [Scale.Verdict].
func (s Scale) Record(name string, ours *table.Table) (*table.Table, error) {
	beside, err := BesidePaper(name, ours)
	if err != nil {
		return nil, err
	}
	observers := "none"
	if findings[name].judged {
		observers = "people"
	}
	if ours.Simulated() {
		observers = "simulated"
	}
	if err := os.MkdirAll(filepath.Dir(s.findingPath(name)), 0o777); err != nil {
		return nil, err
	}
	return beside, table.Try(func() error {
		return table.New(table.Texts("statistic", describe(name, beside)...), beside.Col("ours")).
			With("scale", s.Name).With("observers", observers).Write(s.findingPath(name))
	})
}

// describe names each number of a finding by its keys and its statistic.
func describe(name string, printed *table.Table) []string {
	names := make([]string, printed.Len())
	for i := range names {
		var words []string
		for _, key := range findings[name].keys {
			words = append(words, printed.Row(i).Text(key))
		}
		names[i] = strings.Join(append(words, printed.Row(i).Text("statistic")), " ")
	}
	return names
}

// Verdict sets every number that [Printed] has beside the one last recorded in this scale's folder. The
// columns are figure, finding, statistic, paper, ours, scale, and observers: "none" for a result about the
// models alone, "people" or "simulated". Where nothing has been recorded, the last three are missing.
func (s Scale) Verdict() (*table.Table, error) {
	var parts []*table.Table
	for _, name := range Findings() {
		if findings[name].figure == "" {
			continue
		}
		printed, err := Printed(name)
		if err != nil {
			return nil, err
		}
		recorded, err := table.Read(s.findingPath(name))
		if errors.Is(err, fs.ErrNotExist) {
			recorded = table.New(table.Texts("statistic"), table.Numbers("ours"), table.Texts("scale"), table.Texts("observers"))
		} else if err != nil {
			return nil, fmt.Errorf("storrs: %w", err)
		}
		err = table.Try(func() error {
			parts = append(parts, table.New(table.Texts("statistic", describe(name, printed)...), printed.Col("paper")).
				With("figure", findings[name].figure).With("finding", name).LeftJoin(recorded, "statistic").
				Select("figure", "finding", "statistic", "paper", "ours", "scale", "observers"))
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("storrs: %s: %w", s.findingPath(name), err)
		}
	}
	return table.Stack(parts...).Sort("figure"), nil
}
