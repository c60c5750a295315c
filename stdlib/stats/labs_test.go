package stats_test

import (
	"math"
	"os"
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/matfile"
	"github.com/sheen-lab/sheen/stdlib/stats"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func labData(t *testing.T, name string) string {
	path := "../../../shared/data/" + name
	if _, err := os.Stat(path); err != nil {
		t.Skip("the shared data are absent")
	}
	return path
}

func TestDPrimeEqualsTheAuthorsOwn(t *testing.T) {
	study := labData(t, "lab-files/matlab-illuminant-change")
	trials := must(table.ReadAll(study+"/rawdata")).Extract("file", `/(\w+)_(\d)-`, "observer", "run")
	ours := must(stats.DPrime(trials, "response == 2", "changeType == 2", stats.By("observer", "condition", "run")))
	saved := must(matfile.Read(study + "/dprime_human.mat"))
	for i := range 100 {
		row := ours.Row(i)
		at := []int{int(row.Float("run")) - 1, int(row.Float("condition")) - 1, slices.Index(saved.Get("observerIDs").Texts(), row.Text("observer"))}
		if !(math.Abs(row.Float("dprime")-saved.Get("dprime.All").Array().At(at...))+math.Abs(row.Float("criterion")-saved.Get("C.All").Array().At(at...)) < 1e-12) {
			t.Error(row)
		}
	}
}

// The values are from R's MLCM at commit 0d68015: mlcm(d)$pscale, and logLik of mlcm(d, model = "full").
func TestConjointEqualsMLCM(t *testing.T) {
	for file, want := range map[string][]float64{
		"BumpyGlossy.csv": {0, 0.13213026, 0.18483004, 0.50413264, 0.63015534, 0, 1.6926830, 2.9468543, 4.2814353, 5.2752957, -230.76647},
		"GlossyBumpy.csv": {0, 0.010719531, 1.571861520, 3.157849355, 3.916905785, 0, 0.9006059, 1.1732516, 1.4454565, 1.3538146, -259.25451},
	} {
		fit := must(stats.Conjoint(must(table.Read(labData(t, "gloss-bumpiness/"+file))), "Resp", stats.Dimension("G", "G1", "G2"), stats.Dimension("B", "B1", "B2")))
		got := append(fit.Col("scale").Floats(), fit.Models.Where("model", "saturated").Value("log_likelihood"))
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-5 }) {
			t.Errorf("%s: got %v", file, got)
		}
	}
}
