package stats_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/stats"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func simulated(kind string) *table.Table {
	return must(table.Read("testdata/psychophysics_" + kind + ".csv"))
}

// The reference values come from testdata/psychophysics.py.
func TestPsychophysicsAgreesWithItsPeers(t *testing.T) {
	each := stats.By("design")
	conjoint := must(stats.Conjoint(simulated("choices"), "first", stats.Dimension("a", "a1", "a2"), stats.Dimension("b", "b1", "b2"), each))
	psychometric := func(design int, options ...stats.Option) *table.Table {
		return must(stats.Psychometric(t.Context(), simulated("blocks").Where("design", design), "correct", "x", append(options, stats.Trials("trials"), each)...)).Table
	}
	const exact, searched, integrated = 1e-9, 1e-6, 0.01
	analyses := map[string]struct {
		result    *table.Table
		tolerance float64
	}{
		"dprime":        {must(stats.DPrime(simulated("detection"), "score > 0", "signal", each)).Table, searched},
		"roc":           {must(stats.ROC(simulated("detection"), "score", "signal", each)).Table, exact},
		"ceiling":       {must(stats.NoiseCeiling(simulated("ratings"), "rating", "item", "subject", each)).Table, exact},
		"unscaled":      {must(stats.NoiseCeiling(simulated("ratings"), "rating", "item", "subject", each, stats.Unscaled())).Table, exact},
		"conjoint":      {conjoint.Where("level", 20), searched},
		"alone":         {conjoint.Models.Where("model", "a alone"), searched},
		"saturated":     {conjoint.Models.Where("model", "saturated"), searched},
		"logistic 2AFC": {psychometric(0, stats.Guess(0.5)), integrated},
		"norm 2AFC":     {psychometric(1, stats.Guess(0.5), stats.Sigmoid("normal")), integrated},
		"gumbel 2AFC":   {psychometric(2, stats.Guess(0.5), stats.Sigmoid("gumbel")), integrated},
		"norm yes/no":   {psychometric(3, stats.YesNo(), stats.Sigmoid("normal")), integrated},
		"normal priors": {psychometric(4, stats.Guess(0.5), stats.ThresholdAt(0.75), stats.NormalPriors(10), stats.LapsePrior(1.5, 20)), integrated},
	}
	reference := simulated("reference")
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

func TestExtremeRates(t *testing.T) {
	trials := table.New(table.Ints("signal", 1, 1, 1, 1, 0, 0, 0, 0, 0), table.Ints("yes", 1, 1, 1, 1, 1, 0, 0, 0, 0))
	for want, options := range map[float64][]stats.Option{
		1.1503494 + 0.8416212: nil,
		1.2815516 + 0.6744898: {stats.LogLinear()},
		2.3263479 + 0.8416212: {stats.ClipRates(0.01)},
	} {
		result := must(stats.DPrime(trials, "yes", "signal", options...))
		if !near(result.Value("dprime"), want, 1e-6) || result.Value("corrected") != 1 || !math.IsNaN(result.Value("low")) {
			t.Errorf("got %v, want %v", result, want)
		}
	}
}

func TestTheROCCurveEnclosesItsArea(t *testing.T) {
	roc := must(stats.ROC(simulated("detection"), "score", "signal"))
	x, y, area := roc.Curve().Col("false_alarm_rate").Floats(), roc.Curve().Col("hit_rate").Floats(), 0.0
	for i := range x[1:] {
		area += (x[i+1] - x[i]) * (y[i+1] + y[i]) / 2
	}
	if !near(area, roc.Value("auc"), 1e-12) {
		t.Errorf("the curve encloses %v: %v", area, roc)
	}
}

func TestShuffledAreasAgreeWithTheExactRankTest(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var scores, signals []float64
	for i := range 70 {
		signals = append(signals, float64(i%3/2))
		scores = append(scores, math.Round(4*random.NormFloat64()+2*signals[i]))
	}
	trials := table.New(table.Numbers("score", scores...), table.Numbers("signal", signals...))
	shuffled := must(stats.ROCPermutation(t.Context(), trials, "score", "signal", stats.Draws(100_000)))
	exact := must(stats.MannWhitney(trials, "score", "signal", stats.Less())).Value("p")
	critical := 0.5 + 1.645*math.Sqrt(71.0/(12*23*47)) // from the variance of Mann and Whitney's U
	if !near(shuffled.Value("auc"), must(stats.ROC(trials, "score", "signal")).Value("auc"), 1e-12) ||
		math.Abs(shuffled.Value("p")-exact) > 4*math.Sqrt(exact/100_000) || math.Abs(shuffled.Value("critical")-critical) > 0.003 {
		t.Errorf("got %v, want p = %v and a critical area of %v", shuffled, exact, critical)
	}
}

// With many trials the percentiles must come to the normal interval, which is checked against SciPy.
func TestBootstrappedDPrime(t *testing.T) {
	trials := table.New(table.Range("i", 3000)).Derive("signal", "i < 1000", "yes", "i < 800 || i >= 2400")
	normal, resampled := must(stats.DPrime(trials, "yes", "signal")), must(stats.DPrime(trials, "yes", "signal", stats.Bootstrapped(t.Context())))
	for _, end := range []string{"low", "high"} {
		if gap := math.Abs(normal.Value(end) - resampled.Value(end)); gap == 0 || gap > 0.006 || !strings.Contains(resampled.APA(), "bootstrap") {
			t.Errorf("got %v, want about %v", resampled, normal)
		}
	}
	if perfect := must(stats.DPrime(trials, "i < 1100", "signal", stats.Bootstrapped(t.Context()))); !math.IsNaN(perfect.Value("low")) {
		t.Error(perfect)
	}
	if _, err := stats.DPrime(trials, "yes", "signal", stats.Draws(1000)); err == nil || !strings.Contains(err.Error(), "need Bootstrapped") {
		t.Error(err)
	}
}

// observer simulates two-alternative trials, with threshold 3 and a width of about 2.9.
func observer(random *rand.Rand, direction float64, trials int, level func() float64) *table.Table {
	var x, correct []float64
	for range trials {
		at := level()
		x = append(x, at)
		correct = append(correct, math.Floor(random.Float64()+0.5+0.48/(1+math.Exp(-2*direction*(at-3)))))
	}
	return table.New(table.Numbers("x", x...), table.Numbers("correct", correct...))
}

func TestCredibleIntervalsCoverTheThreshold(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const runs = 30
	covered := 0
	for run := range runs {
		direction, trials, level := float64(run%2*2-1), 300<<(run%3*4), func() float64 { return float64(random.IntN(7)) }
		if run%6 == 0 {
			level = func() float64 { return 3 + 1.5*random.NormFloat64() }
		}
		fit := must(stats.Psychometric(t.Context(), observer(random, direction, trials, level), "correct", "x", stats.Guess(0.5)))
		if fit.Value("low") < 3 && 3 < fit.Value("high") {
			covered++
		}
		if fit.Value("slope")*direction < 0.1 || fit.Value("high")-fit.Value("low") > 40/math.Sqrt(float64(trials)) {
			t.Errorf("run %d: %v", run, fit)
		}
	}
	if covered < runs-5 {
		t.Errorf("%d of %d intervals cover the threshold", covered, runs)
	}
}

func TestChancePerformanceHasNoThreshold(t *testing.T) {
	blocks := table.New(table.Ints("x", 1, 2, 3, 4, 5), table.Ints("correct", 52, 47, 50, 54, 49)).With("n", 100)
	fit := must(stats.Psychometric(t.Context(), blocks, "correct", "x", stats.Trials("n"), stats.Guess(0.5)))
	if !math.IsNaN(fit.Value("threshold")) || !strings.Contains(fit.APA(), "outside the tested range") {
		t.Error(fit)
	}
}

func TestDegeneratePsychophysics(t *testing.T) {
	detection, ratings, choices := simulated("detection"), simulated("ratings").Where("design", 0), simulated("choices")
	blocks := simulated("blocks").Where("design", 0)
	a := stats.Dimension("a", "a1", "a2")
	failure := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		`"score > 99" must be true in some`:    failure(stats.DPrime(detection, "score > 99", "signal")),
		"say which value counts":               failure(stats.DPrime(detection, "score", "signal")),
		`the nearest is "signal"`:              failure(stats.DPrime(detection, "score > 0", "signl")),
		"some complete rows":                   failure(stats.ROC(detection, "score", "signal", stats.By("signal"))),
		`"design * 0" does not vary`:           failure(stats.ROC(detection, "design * 0", "signal")),
		"subject 1 do not vary":                failure(stats.NoiseCeiling(ratings.Derive("rating", "ifelse(subject == 1, 4, rating)"), "rating", "item", "subject")),
		"fewer than 3 items":                   failure(stats.NoiseCeiling(ratings.Derive("item", "item + 100*subject"), "rating", "item", "subject")),
		"at least 2 subjects":                  failure(stats.NoiseCeiling(ratings, "rating", "item", "design")),
		`"a1 > -9" is the same on every trial`: failure(stats.Conjoint(choices, "a1 > -9", a, stats.Dimension("b", "b1", "b2"))),
		"given in two roles":                   failure(stats.NoiseCeiling(choices, "a1", "a1", "b1")),
		"at least two dimensions":              failure(stats.Conjoint(choices, "first", a)),
		"always change together":               failure(stats.Conjoint(choices, "first", a, stats.Dimension("b", "a1", "a2"))),
		"separate successes from failures":     failure(stats.Conjoint(choices, "a1 > a2", a, stats.Dimension("b", "b1", "b2"))),
		"give either stats.Guess":              failure(stats.Psychometric(t.Context(), blocks, "correct", "x", stats.Trials("trials"))),
		"give stats.Trials":                    failure(stats.Psychometric(t.Context(), blocks, "correct", "x", stats.YesNo())),
		"is not a count":                       failure(stats.Psychometric(t.Context(), blocks, "correct / trials", "x", stats.Trials("trials"), stats.YesNo())),
		`"trials" is the same on every trial`:  failure(stats.Psychometric(t.Context(), blocks, "trials", "x", stats.Trials("trials"), stats.YesNo())),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func ExampleDPrime() {
	trials := table.New(
		table.Texts("surface", "glossy", "glossy", "glossy", "glossy", "matte", "matte", "matte", "matte"),
		table.Texts("key", "g", "g", "g", "m", "g", "m", "m", "m"))
	fmt.Println(must(stats.DPrime(trials, `key == "g"`, `surface == "glossy"`)).APA())
	// Output: d′ = 1.35, 95% CI [-0.54, 3.24], c = 0.00.
}

func TestDPrimeIsMissingWhereOnlyTheRuleWouldSpeak(t *testing.T) {
	trials := table.New(table.Texts("who", "never", "never", "never", "never", "never", "once", "once"),
		table.Ints("signal", 1, 1, 1, 0, 0, 1, 0), table.Ints("yes", 0, 0, 0, 0, 0, 1, 0))
	result := must(stats.DPrime(trials, "yes", "signal", stats.By("who")))
	if result.Filter("missing(dprime) && missing(criterion)").Len() != 2 || strings.Count(result.APA(), "not defined") != 2 {
		t.Errorf("got %v", result)
	}
	if got := must(stats.DPrime(trials, "yes", "signal", stats.By("who"), stats.ClipRates(0.01))).Row(0).Float("dprime"); got != 0 {
		t.Errorf("with clipped rates, an observer who never says yes has a d′ of %v", got)
	}
	if _, err := stats.DPrime(trials.Rename("who", "hits"), "yes", "signal", stats.By("hits")); err == nil || !strings.Contains(err.Error(), "Rename") {
		t.Errorf("a key named like a result gave %v", err)
	}
}
