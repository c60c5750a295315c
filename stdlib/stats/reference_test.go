package stats_test

import (
	"math"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/stats"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func near(got, want, relative float64) bool { return math.Abs(got-want) <= relative*math.Abs(want) }

// The reference values come from testdata/reference.py.
func TestAgreesWithSciPyAndPingouin(t *testing.T) {
	data := must(table.Read("testdata/designs.csv")).Derive("late", "subject >= 3")
	reference := must(table.Read("testdata/reference.csv"))
	each := stats.By("design")
	const exact, searched, random = 1e-8, 1e-6, 0.02
	analyses := map[string]struct {
		result    *table.Table
		tolerance float64
	}{
		"one sample": {must(stats.OneSampleT(data, "y", 0.5, each)).Table, exact},
		"paired":     {must(stats.PairedT(data.Filter("level < 2"), "y", "level", "subject", each)).Table, exact},
		"welch":      {must(stats.TwoGroupT(data, "y", "late", each)).Table, exact},
		"student":    {must(stats.TwoGroupT(data, "y", "late", each, stats.EqualVariance())).Table, exact},
		"anova":      {must(stats.RepeatedANOVA(data, "y", "level", "subject", each)).Table, exact},
		"pearson":    {must(stats.Pearson(data, "x", "y", each, stats.Confidence(0.9))).Table, exact},
		"line":       {must(stats.FitLine(data, "y", "x", each)).Table, exact},
		"logistic":   {must(stats.FitLogistic(t.Context(), data, "sigmoid", "x", each)).Table, searched},
		"curve": {must(stats.FitCurve(t.Context(), data, "decay", "x", "a * exp(-x / tau)",
			each, stats.Start("a", 1), stats.Start("tau", 1))).Table, searched},
		"bootstrap": {must(stats.Bootstrap(t.Context(), data, "mean(decay)", each, stats.Draws(50_000))).Table, random},
	}
	if got := reference.Distinct("analysis").Len(); got != len(analyses) {
		t.Fatalf("there are references for %d analyses, want %d", got, len(analyses))
	}
	for i := range reference.Len() {
		want := reference.Row(i)
		analysis := analyses[want.Text("analysis")]
		got := analysis.result.Where("design", want.Float("design")).Value(want.Text("statistic"))
		if !near(got, want.Float("value"), analysis.tolerance) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
