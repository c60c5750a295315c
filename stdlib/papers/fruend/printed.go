package fruend

import (
	"github.com/sheen-lab/sheen/stdlib/papers/internal/ledger"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// lost stands for a number that the paper prints and our text of it lacks.
const lost = "lost"

func judged(figure string, keys []string, numbers ...string) ledger.Finding {
	return ledger.Finding{Figure: figure, Judged: true, Keys: keys, Numbers: numbers}
}

// A figure's number is inferred from the order of the text where it has a question mark.
var paper = ledger.Paper{Name: "fruend", Findings: map[string]ledger.Finding{
	"width":       {Figure: "2", Numbers: []string{"width;90"}},
	"correlation": {Figure: "3?", Numbers: []string{"r;0.82", "p;< 1e-60"}},
	"thresholds": judged("4b", []string{"kind"},
		"pixel;mean;"+lost, "Fourier;mean;6.77", "Fourier;sem;0.83", "latent;mean;3.47", "latent;sem;0.36"),
	"threshold tests": judged("4b", []string{"a", "b"},
		"pixel;Fourier;t;-1.59", "pixel;Fourier;p;n.s.", "pixel;latent;t;3.59", "pixel;latent;p;0.011",
		"Fourier;latent;t;3.89", "Fourier;latent;p;0.0080", "Fourier;latent;difference;3.30"),
	"latent lowest": judged("4b", nil, "observers;7"),
	"slopes": judged("4c", []string{"kind"}, "pixel;mean;-0.024", "pixel;sem;0.0041",
		"Fourier;mean;-0.017", "Fourier;sem;0.0027", "latent;mean;-0.066", "latent;sem;0.0084"),
	"areas": judged("5?", []string{"distance"},
		"latent Euclidean;mean;"+lost, "pixel Euclidean;mean;0.82", "pixel Euclidean;sem;0.014",
		"latent radial;mean;0.57", "latent radial;sem;0.022", "latent radial;at_chance;4", "pixel radial;mean;0.68", "pixel radial;sem;0.016",
		"latent cosine;mean;0.82", "latent cosine;sem;0.012", "pixel cosine;mean;0.78", "pixel cosine;sem;0.019",
		"luminance;mean;"+lost, "orientation;mean;"+lost, "edges;mean;"+lost, "slope;mean;"+lost, "segments;mean;"+lost),
	"area tests": judged("5?", []string{"a", "b"},
		"latent Euclidean;pixel Euclidean;p;0.17", "latent radial;pixel radial;p_corrected;< 0.05",
		"latent cosine;pixel cosine;p_corrected;0.05", "segments;latent cosine;p;0.60"),
	"footnote, contrast guessed": judged("5?", []string{"distance"},
		"segments;t;-3.86", "pixel Euclidean;t;-2.46", "pixel Euclidean;p;0.048"),
	"turns":             judged("6?", []string{"turn"}, "15°;mean;0.20", "15°;sem;0.090", "15°;above_chance;3", "90°;mean;2.23", "90°;sem;0.59"),
	"least turn":        judged("6?", nil, "t;2.25", "p;0.0436"),
	"largest turn":      judged("6?", nil, "correct;"+lost),
	"change is matched": {Figure: "7", Numbers: []string{"p;> 0.1"}},
	"controls": judged("7", []string{"space"}, "pixel;mean;-0.16", "pixel;sem;0.29",
		"Fourier;mean;1.09", "Fourier;sem;0.24", "latent;mean;1.89", "latent;sem;0.20"),
	"control tests": judged("7", []string{"a", "b"}, "Fourier;pixel;p;< 0.05", "latent;Fourier;p;< 0.05"),
}}

// Record sets our numbers beside those that the paper prints for a finding, and keeps them in the scale's
// folder for [Scale.Verdict]. The table ours needs the finding's keys, and a column named for each statistic.
// An error names the findings, or the column that is missing.
func (s Scale) Record(name string, ours *table.Table) (*table.Table, error) {
	return paper.Record(s.Folder, s.Name, name, ours)
}

// Verdict sets every number of the paper beside the one last recorded in this scale's folder. The columns are
// figure, finding, statistic, paper, ours, scale, and observers: "none" for a result about the network alone,
// "people" or "simulated". The paper's number is "lost" where our text lacks it.
func (s Scale) Verdict() (*table.Table, error) { return paper.Verdict(s.Folder) }
