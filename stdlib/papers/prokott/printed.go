package prokott

import (
	"github.com/sheen-lab/sheen/stdlib/papers/internal/ledger"
	"github.com/sheen-lab/sheen/stdlib/table"
)

var alexNet = ledger.Finding{Figure: "1b, 1c", Judged: true, Numbers: []string{
	"accuracy_r;0.933", "accuracy_p;0.002", "variance_r;-0.593", "variance_p;0.160", "best_layer;2",
}}

var paper = ledger.Paper{Name: "prokott", Findings: map[string]ledger.Finding{
	"images":        {Figure: "text", Numbers: []string{"scenes;74,961", "images;149,922"}},
	"distant":       {Figure: "text", Numbers: []string{"scenes;93,815", "images;187,630"}},
	"split":         {Figure: "text", Judged: true, Keys: []string{"part"}, Numbers: []string{"training;n;134,030", "validation;n;14,892"}},
	"random images": {Figure: "text", Judged: true, Numbers: []string{"observers;10", "correct;87.6", "sd;4.6"}},
	"first errors":  {Figure: "S1", Judged: true, Keys: []string{"gloss"}, Numbers: []string{"low;errors;587", "high;errors;1817"}},
	"screening":     {Figure: "S1", Judged: true, Numbers: []string{"images;31,500", "observers;54", "candidates;500"}},
	"crowd":         {Figure: "text", Judged: true, Numbers: []string{"took_part;99", "excluded;35", "kept;64"}},
	"diagnostic":    {Figure: "1a", Judged: true, Numbers: []string{"images;60", "correct;53.3", "r;0.13", "p;0.32"}},
	"ceiling":       {Figure: "2b", Judged: true, Numbers: []string{"r;0.47", "variance;22"}},

	"AlexNet": alexNet, "stand-in for AlexNet": alexNet,
	"VGG16": {Figure: "1b, 1c", Judged: true, Numbers: []string{
		"accuracy_r;0.891", "accuracy_p;< 0.001", "variance_r;-0.724", "variance_p;0.002", "best_layer;2",
	}},

	"texture": {Figure: "2b", Judged: true, Numbers: []string{"statistics;3381", "components;817", "r;about 0.47"}},
	"pixels":  {Figure: "2b", Judged: true, Numbers: []string{"r;much less"}},
	"search": {Figure: "2b", Judged: true, Numbers: []string{
		"networks;2700", "dead;61", "best_r;0.7", "best_depth;1", "best_r_kept;not measured", "one_layer_mean;0.49", "least_other_mean;0.41", "greatest_other_mean;0.47",
	}},
	"depth":    {Figure: "2b", Judged: true, Numbers: []string{"F;34.4", "df1;8", "df2;2638", "p;< 0.001"}},
	"accuracy": {Figure: "2c", Judged: true, Numbers: []string{"r;-0.1", "p;< 0.001"}},
	"top":      {Figure: "2c", Judged: true, Numbers: []string{"one_layer;27", "two_layers;18", "depths;9"}},
	"parabola": {Figure: "2d", Judged: true, Numbers: []string{"shallowest;positive", "deepest;negative", "crossing;four or five"}},
	"effects": {Figure: "3e", Judged: true, Keys: []string{"manipulation"}, Numbers: []string{
		"contrast;mean;very sensitive", "erosion;mean;less glossy", "dilation;mean;glossier", "rotation;mean;very small",
		"contrast;levels_off;three to six", "erosion;levels_off;three to six", "dilation;levels_off;three to six", "rotation;levels_off;three to six",
	}},

	"triangle": {Figure: "4b", Judged: true, Numbers: []string{"observers;15", "images;900"}},
	"sides":    {Figure: "4b", Judged: true, Keys: []string{"source"}, Numbers: []string{"depth 2;accuracy;76", "depth 5;accuracy;77"}},
	"discriminability": {Figure: "4b", Judged: true, Keys: []string{"source"}, Numbers: []string{
		"depth 1;dprime;0.17", "depth 2;dprime;1.1", "depth 3;dprime;2.3", "depth 4;dprime;1.4", "depth 5;dprime;1.4", "renders;dprime;2.2",
	}},
	"gloss anova": {Figure: "4c", Judged: true, Keys: []string{"effect"}, Numbers: []string{
		"source;F;8.2", "source;p_gg;0.003", "gloss;F;97.9", "source:gloss;F;40.0", "cell;mauchly_chi2;218.4", "cell;epsilon;0.246",
	}},
	"gloss contrasts": {Figure: "4c", Judged: true, Numbers: []string{"one_layer_t;0.93", "one_layer_p;0.368", "least_other_t;5.61"}},
	"unreal anova": {Figure: "4d", Judged: true, Keys: []string{"effect"}, Numbers: []string{
		"source;F;34.1", "gloss;F;0.1", "gloss;p_gg;0.808", "source:gloss;F;4.9", "source:gloss;p_gg;0.022", "cell;mauchly_chi2;276.6", "cell;epsilon;0.205",
	}},
	"unreal contrasts": {Figure: "4d", Judged: true, Numbers: []string{"two_layer_t;3.66", "two_layer_p;0.003", "sources_that_differ;1"}},
}}

// Findings lists the names that [Printed] and [Scale.Record] know.
func Findings() []string { return paper.Names() }

// Printed returns what the paper prints for a finding, a number in each row: any columns that say what it is
// about, the name of the statistic, and in the column paper the number as text. Where the paper has only words, so has this.
func Printed(name string) (*table.Table, error) { return paper.Printed(name) }

// Record sets our numbers beside a finding's [Printed] ones, and keeps them in the scale's folder for
// [Scale.Verdict]. The table needs the columns that say what a number is about, and a column for each statistic.
func (s Scale) Record(name string, ours *table.Table) (*table.Table, error) {
	return paper.Record(s.Folder, s.Name, name, ours)
}

// Verdict sets every printed number beside the one last recorded in this scale's folder. The columns are figure,
// finding, statistic, paper, ours, scale, and observers: "none", "people" or "simulated". Where nothing has
// been recorded, the last three are missing.
func (s Scale) Verdict() (*table.Table, error) { return paper.Verdict(s.Folder) }
