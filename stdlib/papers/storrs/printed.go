package storrs

import (
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/papers/internal/ledger"
	"github.com/sheen-lab/sheen/stdlib/table"
)

var paper = ledger.Paper{Name: "storrs", Findings: map[string]ledger.Finding{
	"observers": {Judged: true, Keys: []string{"experiment"}, Numbers: []string{
		"1;observers;20", "1;trials;150", "1;female;16", "1;mean_age;23.45",
		"2;observers;20", "2;trials;80",
		"3a;observers;20", "3a;trials;420", "3a;female;16", "3a;mean_age;23.45",
		"3b;observers;20", "3b;trials;420", "3b;female;14", "3b;mean_age;24.45",
		"4;observers;20", "4;trials;360",
	}},
	"exp1 fit":             {Figure: "4a", Judged: true, Keys: []string{"model"}, Numbers: []string{"pixelvae;r2;0.84", "resnet;r2;0.40", "ground_truth;r2;0.73"}},
	"exp1 vs resnet":       {Figure: "4a", Judged: true, Numbers: []string{"t;12.45", "df;18", "p;< 0.001", "d;5.57", "low;0.37", "high;0.50"}},
	"exp1 vs ground truth": {Figure: "4a", Judged: true, Numbers: []string{"t;4.74", "df;9", "p;0.001", "d;1.50", "low;0.05", "high;0.13"}},
	"exp2 anova": {Figure: "4b", Judged: true, Keys: []string{"seeds"}, Numbers: []string{
		"first four;F;649.82", "first four;p;< 0.001", "first four;eta2_partial;0.97",
		"last four;F;244.11", "last four;p;< 0.001", "last four;eta2_partial;0.93",
	}},
	"exp2 correlation": {Figure: "4b", Judged: true, Keys: []string{"seeds"}, Numbers: []string{
		"first four;low;0.97", "first four;high;0.98", "last four;low;0.87", "last four;high;0.93",
	}},
	"exp3 shapes":        {Figure: "5b", Judged: true, Numbers: []string{"nonmonotonic;7", "predicted_rightly;18"}},
	"exp3 fit":           {Figure: "5b", Judged: true, Keys: []string{"model"}, Numbers: []string{"pixelvae;r2;0.71", "resnet;r2;-1.45", "texture;r2;0.54"}},
	"exp3 vs texture":    {Figure: "5c", Judged: true, Numbers: []string{"t;10.48", "df;9", "p;< 0.001", "d;3.31", "low;0.14", "high;0.20"}},
	"exp4 fit":           {Figure: "5e", Judged: true, Keys: []string{"model"}, Numbers: []string{"pixelvae;r;0.70", "object_dnn;r;0.64"}},
	"exp4 vs object dnn": {Figure: "5e", Judged: true, Numbers: []string{"t;4.00", "df;9", "p;0.003", "d;1.27", "low;0.03", "high;0.08"}},
	"exp4 links":         {Figure: "5e", Judged: true, Keys: []string{"link"}, Numbers: []string{"line;r2;0.60", "logistic;r2;0.74"}},
	"overall vs texture": {Figure: "6a", Judged: true, Numbers: []string{"t;10.73", "df;59", "p;< 0.001", "d;1.39", "low;0.05", "high;0.07"}},
	"training sets": {Figure: "7c", Judged: true, Keys: []string{"b"}, Numbers: []string{
		"resnet;significant;9", "resnet;min_t;4.01", "resnet;max_t;31.08", "resnet;min_d;0.56", "resnet;max_d;7.00",
		"resnet;lowest_from;0.06", "resnet;lowest_to;0.18", "resnet;highest_from;0.60", "resnet;highest_to;1.07",
		"texture;significant;6", "texture;min_t;0.73", "texture;max_t;5.84", "texture;min_d;0.17", "texture;max_d;1.16",
		"texture;lowest_from;-0.12", "texture;lowest_to;0.25", "texture;highest_from;0.12", "texture;highest_to;0.31",
	}},
	"variants": {Figure: "S5", Judged: true, Numbers: []string{"beat_every_resnet;11"}},

	"resnet test": {Figure: "1c", Numbers: []string{"accuracy;99.4"}},
	"same and different": {Figure: "2d", Keys: []string{"factor"}, Numbers: []string{
		"gloss;t;16.73", "gloss;low;0.37", "gloss;high;0.46", "light;t;29.76", "light;low;0.36", "light;high;0.41",
	}},
	"model by factor": {Figure: "2e", Numbers: []string{"F;9,878.34"}},
	"clustering":      {Figure: "2e", Keys: []string{"factor"}, Numbers: []string{"gloss;t;99.39", "light;t;-19.90"}},
	"gloss decoding":  {Figure: "3b", Keys: []string{"model"}, Numbers: []string{"pixelvae;accuracy;99.3", "resnet;accuracy;99.4"}},
	"other decoding": {Figure: "3b", Keys: []string{"factor"}, Numbers: []string{
		"light;t;23.25", "light;low;0.28", "light;high;0.34", "relief;t;3.30", "relief;low;0.08", "relief;high;0.36",
	}},
	"comparison models": accuracies("6a", func(m model) bool { return m.role == "compared" && m.family == "other" && m.key != groundTruth }),
	"generalisation":    {Figure: "7a", Numbers: []string{"r2;0.79", "sd;0.03"}},
	"other diets":       {Figure: "7b", Keys: []string{"model"}, Numbers: []string{"pixelvae_continuous;accuracy;96.7", "pixelvae_high_variation;accuracy;91.4"}},
	"highlights": {Figure: "8b", Keys: []string{"manipulation"}, Numbers: []string{
		"contrast;F;11.20", "sharpness;F;9.65", "coverage;F;18.14", "position;F;0.48", "position;p;0.88",
	}},
	"layers":         accuracies("S4a", func(m model) bool { return m.role == "layer" }),
	"highlight cues": {Figure: "S7", Numbers: []string{"r2;0.71", "r;0.80"}},
}}

// accuracies are those that the paper only plots. The authors' analysis code has them as constants.
func accuracies(figure string, plotted func(model) bool) ledger.Finding {
	f := ledger.Finding{Figure: figure, Keys: []string{"model"}}
	for _, m := range allModels() {
		if plotted(m) {
			f.Numbers = append(f.Numbers, fmt.Sprint(m.key, ";accuracy;", m.accuracy))
		}
	}
	return f
}

// Findings lists the names that [Printed] and [BesidePaper] know.
func Findings() []string { return paper.Names() }

// Printed returns the numbers that the paper prints for a finding, one in each row: any columns that
// say what it is about, the name of the statistic, and in the column paper the number, as text with
// the paper's digits.
func Printed(name string) (*table.Table, error) { return paper.Printed(name) }

// BesidePaper sets our numbers beside those that the paper prints for a finding. The table ours needs
// the columns that [Printed] has before statistic, and a column named for each statistic. If it also
// has a column version, the result has a column for each version; otherwise one called ours.
func BesidePaper(name string, ours *table.Table) (*table.Table, error) {
	return paper.Beside(name, ours)
}

// Record is [BesidePaper], and keeps our numbers in the scale's folder for [Scale.Verdict].
func (s Scale) Record(name string, ours *table.Table) (*table.Table, error) {
	return paper.Record(s.Folder, s.Name, name, ours)
}

// Verdict sets every number that [Printed] has beside the one last recorded in this scale's folder. The
// columns are figure, finding, statistic, paper, ours, scale, and observers: "none" for a result about the
// models alone, "people" or "simulated". Where nothing has been recorded, the last three are missing.
func (s Scale) Verdict() (*table.Table, error) { return paper.Verdict(s.Folder) }
