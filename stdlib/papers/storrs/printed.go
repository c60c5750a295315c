package storrs

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// A finding is some numbers as the paper prints them. Each has the values of the key columns that
// pick its row of a result, then the name of its column there, then the number.
type finding struct {
	figure  string // empty if it only describes the published data
	judged  bool   // by observers
	keys    []string
	numbers []string // each a list with ";" between its parts
}

var findings = map[string]finding{
	"observers": {"", true, []string{"experiment"}, []string{
		"1;observers;20", "1;trials;150", "1;female;16", "1;mean_age;23.45",
		"2;observers;20", "2;trials;80",
		"3a;observers;20", "3a;trials;420", "3a;female;16", "3a;mean_age;23.45",
		"3b;observers;20", "3b;trials;420", "3b;female;14", "3b;mean_age;24.45",
		"4;observers;20", "4;trials;360",
	}},
	"exp1 fit":             {"4a", true, []string{"model"}, []string{"pixelvae;r2;0.84", "resnet;r2;0.40", "ground_truth;r2;0.73"}},
	"exp1 vs resnet":       {"4a", true, nil, []string{"t;12.45", "df;18", "p;< 0.001", "d;5.57", "low;0.37", "high;0.50"}},
	"exp1 vs ground truth": {"4a", true, nil, []string{"t;4.74", "df;9", "p;0.001", "d;1.50", "low;0.05", "high;0.13"}},
	"exp2 anova": {"4b", true, []string{"seeds"}, []string{
		"first four;F;649.82", "first four;p;< 0.001", "first four;eta2_partial;0.97",
		"last four;F;244.11", "last four;p;< 0.001", "last four;eta2_partial;0.93",
	}},
	"exp2 correlation": {"4b", true, []string{"seeds"}, []string{
		"first four;low;0.97", "first four;high;0.98", "last four;low;0.87", "last four;high;0.93",
	}},
	"exp3 shapes":        {"5b", true, nil, []string{"nonmonotonic;7", "predicted_rightly;18"}},
	"exp3 fit":           {"5b", true, []string{"model"}, []string{"pixelvae;r2;0.71", "resnet;r2;-1.45", "texture;r2;0.54"}},
	"exp3 vs texture":    {"5c", true, nil, []string{"t;10.48", "df;9", "p;< 0.001", "d;3.31", "low;0.14", "high;0.20"}},
	"exp4 fit":           {"5e", true, []string{"model"}, []string{"pixelvae;r;0.70", "object_dnn;r;0.64"}},
	"exp4 vs object dnn": {"5e", true, nil, []string{"t;4.00", "df;9", "p;0.003", "d;1.27", "low;0.03", "high;0.08"}},
	"exp4 links":         {"5e", true, []string{"link"}, []string{"line;r2;0.60", "logistic;r2;0.74"}},
	"overall vs texture": {"6a", true, nil, []string{"t;10.73", "df;59", "p;< 0.001", "d;1.39", "low;0.05", "high;0.07"}},
	"training sets": {"7c", true, []string{"b"}, []string{
		"resnet;significant;9", "resnet;min_t;4.01", "resnet;max_t;31.08", "resnet;min_d;0.56", "resnet;max_d;7.00",
		"resnet;lowest_from;0.06", "resnet;lowest_to;0.18", "resnet;highest_from;0.60", "resnet;highest_to;1.07",
		"texture;significant;6", "texture;min_t;0.73", "texture;max_t;5.84", "texture;min_d;0.17", "texture;max_d;1.16",
		"texture;lowest_from;-0.12", "texture;lowest_to;0.25", "texture;highest_from;0.12", "texture;highest_to;0.31",
	}},
	"variants": {"S5", true, nil, []string{"beat_every_resnet;11"}},

	"resnet test": {"1c", false, nil, []string{"accuracy;99.4"}},
	"same and different": {"2d", false, []string{"factor"}, []string{
		"gloss;t;16.73", "gloss;low;0.37", "gloss;high;0.46", "light;t;29.76", "light;low;0.36", "light;high;0.41",
	}},
	"model by factor": {"2e", false, nil, []string{"F;9,878.34"}},
	"clustering":      {"2e", false, []string{"factor"}, []string{"gloss;t;99.39", "light;t;-19.90"}},
	"gloss decoding":  {"3b", false, []string{"model"}, []string{"pixelvae;accuracy;99.3", "resnet;accuracy;99.4"}},
	"other decoding": {"3b", false, []string{"factor"}, []string{
		"light;t;23.25", "light;low;0.28", "light;high;0.34", "relief;t;3.30", "relief;low;0.08", "relief;high;0.36",
	}},
	"comparison models": accuracies("6a", func(m model) bool { return m.role == "compared" && m.family == "other" && m.key != groundTruth }),
	"generalisation":    {"7a", false, nil, []string{"r2;0.79", "sd;0.03"}},
	"other diets":       {"7b", false, []string{"model"}, []string{"pixelvae_continuous;accuracy;96.7", "pixelvae_high_variation;accuracy;91.4"}},
	"highlights": {"8b", false, []string{"manipulation"}, []string{
		"contrast;F;11.20", "sharpness;F;9.65", "coverage;F;18.14", "position;F;0.48", "position;p;0.88",
	}},
	"layers":         accuracies("S4a", func(m model) bool { return m.role == "layer" }),
	"highlight cues": {"S7", false, nil, []string{"r2;0.71", "r;0.80"}},
}

// accuracies are those that the paper only plots. The authors' analysis code has them as constants.
func accuracies(figure string, plotted func(model) bool) finding {
	f := finding{figure: figure, keys: []string{"model"}}
	for _, m := range allModels() {
		if plotted(m) {
			f.numbers = append(f.numbers, fmt.Sprint(m.key, ";accuracy;", m.accuracy))
		}
	}
	return f
}

// Findings lists the names that [Printed] and [BesidePaper] know.
func Findings() []string { return slices.Sorted(maps.Keys(findings)) }

// Printed returns the numbers that the paper prints for a finding, one in each row: any columns that
// say what it is about, the name of the statistic, and in the column paper the number, as text with
// the paper's digits.
func Printed(name string) (*table.Table, error) {
	f, ok := findings[name]
	if !ok {
		return nil, fmt.Errorf("storrs: no finding %q; there are %q", name, Findings())
	}
	var columns []*table.Column
	for part, heading := range slices.Concat(f.keys, []string{"statistic", "paper"}) {
		values := make([]string, len(f.numbers))
		for row, number := range f.numbers {
			values[row] = strings.Split(number, ";")[part]
		}
		columns = append(columns, table.Texts(heading, values...))
	}
	return table.New(columns...), nil
}

// BesidePaper sets our numbers beside those that the paper prints for a finding. The table ours needs
// the columns that [Printed] has before statistic, and a column named for each statistic. If it also
// has a column version, the result has a column for each version; otherwise one called ours.
func BesidePaper(name string, ours *table.Table) (*table.Table, error) {
	printed, err := Printed(name)
	if err != nil {
		return nil, err
	}
	var beside *table.Table
	err = table.Try(func() error {
		if !ours.Has("version") {
			ours = ours.With("version", "ours")
		}
		keys := findings[name].keys
		statistics, _ := printed.Col("statistic").Levels()
		long := ours.Select(slices.Concat(keys, []string{"version"}, statistics)...).Longer("statistic", "value", statistics...)
		beside = printed.LeftJoin(long.Wider("version", "value"), "statistic", keys...)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("storrs: %s: %w", name, err)
	}
	return beside, nil
}
