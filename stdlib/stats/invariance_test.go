package stats_test

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/stats"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// experiment has unequal groups, gaps, and many ties among values that are tenths.
func experiment(random *rand.Rand) *table.Table {
	return table.New(table.Range("subject", 13+random.IntN(4))).
		Cross(table.New(table.Texts("level", "low", "mid", "high"))).Cross(table.New(table.Range("light", 2))).
		Derive("group", `ifelse(subject < 5, "expert", "naive")`).
		DeriveFunc("x", func(table.Row) float64 { return float64(random.IntN(40)) }).
		DeriveFunc("y", func(row table.Row) float64 {
			if row.Float("subject") > 10 && random.IntN(8) == 0 {
				return math.NaN()
			}
			return math.Round(row.Float("x")/9+4*random.NormFloat64()) / 10
		})
}

// pValues runs every test of y against x or the conditions.
func pValues(ctx context.Context, data *table.Table) map[string][]float64 {
	subject, few := stats.Subject("subject"), data.Filter(`subject < 4 && level == "low"`)
	all := map[string][]float64{}
	for name, result := range map[string]*stats.Result{
		"Pairwise":               must(stats.Pairwise(data, "y", "level")),
		"PairwiseWithin":         must(stats.PairwiseWithin(data, "y", "level", "subject")),
		"ANOVA":                  must(stats.ANOVA(data, "y", "group * level * light", stats.SumsOfSquares(3))),
		"ANCOVA":                 must(stats.ANOVA(data, "y", "group * level", stats.Covariates("x"))),
		"WelchANOVA":             must(stats.WelchANOVA(data, "y", "level")),
		"MixedANOVA":             must(stats.MixedANOVA(data, "y", "level", "group", "subject")),
		"RepeatedANOVA":          must(stats.RepeatedANOVA(data, "y", "level * light", "subject")),
		"Wilcoxon":               must(stats.PairwiseWithin(data, "y", "level", "subject", stats.Nonparametric())),
		"MannWhitney":            must(stats.MannWhitney(data, "y", "group", subject)),
		"KruskalWallis":          must(stats.KruskalWallis(data, "y", "group", subject)),
		"Friedman":               must(stats.Friedman(data, "y", "level", "subject")),
		"Pearson":                must(stats.Pearson(data, "x", "y")),
		"Spearman":               must(stats.Spearman(data, "x", "y")),
		"Kendall":                must(stats.Kendall(data, "x", "y")),
		"TwoGroupPermutation":    must(stats.TwoGroupPermutation(ctx, data, "y", "group", subject)),
		"PairedPermutation":      must(stats.PairedPermutation(ctx, data, "y", "light", "subject")),
		"CorrelationPermutation": must(stats.CorrelationPermutation(ctx, few, "x", "y")),
		"LinearRegression":       must(stats.LinearRegression(data, "y", "x + group * level")).Result,
		"LogisticRegression":     must(stats.LogisticRegression(data, "light", "y + x")).Result,
	} {
		rows := result.Table
		if rows.Has("term") {
			rows = rows.Filter(`term != "intercept"`)
		}
		all[name] = rows.Col("p").Floats()
	}
	return all
}

func TestResultsIgnoreRowOrderUnitsAndOffsets(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 1))
		data := experiment(random)
		want := pValues(t.Context(), data)
		for change, tolerance := range map[[2]string]float64{
			{"x", "y"}: 1e-10, {"x * 1e9", "y * 1e-9"}: 1e-10, {"x * 1e-60", "y * -1e60"}: 1e-10,
			{"x + 1e9", "y + 1e6"}: 1e-5, {"x - 1e6", "round(y * 10) + 1e9"}: 1e-5,
		} {
			changed := data.Take(random.Perm(data.Len())...).Derive("x", change[0], "y", change[1])
			for name, got := range pValues(t.Context(), changed) {
				for i := range got {
					if !near(got[i], want[name][i], tolerance) {
						t.Errorf("seed %d, %s of %q: p is %v, want %v", seed, name, change, got[i], want[name][i])
					}
				}
			}
		}
	}
}

func TestTrialsAreAveragedForEachSubject(t *testing.T) {
	trials := experiment(rand.New(rand.NewPCG(1, 1)))
	cells := trials.GroupBy("subject", "group", "level").Summarise("y", "mean(y)")
	subjects, each := trials.GroupBy("subject", "group").Summarise("y", "mean(y)"), stats.Subject("subject")
	for _, pair := range [][2]*stats.Result{
		{must(stats.RepeatedANOVA(trials, "y", "level", "subject")), must(stats.RepeatedANOVA(cells, "y", "level", "subject"))},
		{must(stats.ANOVA(trials, "y", "group", each)), must(stats.TwoGroupT(subjects, "y", "group", stats.EqualVariance()))},
		{must(stats.WelchANOVA(subjects, "y", "group")), must(stats.TwoGroupT(trials, "y", "group", each))},
		{must(stats.OneSampleT(trials, "y", 0, each)), must(stats.OneSampleT(subjects, "y", 0))},
	} {
		if !near(pair[0].Value("p"), pair[1].Value("p"), 1e-10) || pair[0].Has("averaged") == pair[1].Has("averaged") {
			t.Errorf("want the same p, and only one result to be averaged:\n%v\n%v", pair[0], pair[1])
		}
	}
}

func TestOneSidedTestsTakeTheRightTail(t *testing.T) {
	ctx, data := t.Context(), table.New(table.Range("x", 5)).Derive("y", "x * x + 1")
	groups := data.Derive("group", `ifelse(x > 1, "a", "b")`)
	for _, c := range []struct {
		test func(stats.Option) (*stats.Result, error)
		ways float64 // of which the data are the most extreme
	}{
		{func(o stats.Option) (*stats.Result, error) { return stats.OneSamplePermutation(ctx, data, "y", 0, o) }, 32},
		{func(o stats.Option) (*stats.Result, error) { return stats.OneSampleWilcoxon(data, "y", 0, o) }, 32},
		{func(o stats.Option) (*stats.Result, error) {
			return stats.TwoGroupPermutation(ctx, groups, "y", "group", o)
		}, 10},
		{func(o stats.Option) (*stats.Result, error) { return stats.MannWhitney(groups, "y", "group", o) }, 10},
		{func(o stats.Option) (*stats.Result, error) {
			return stats.CorrelationPermutation(ctx, data, "x", "y", o)
		}, 120},
		{func(o stats.Option) (*stats.Result, error) { return stats.Spearman(data, "x", "y", o) }, 120},
		{func(o stats.Option) (*stats.Result, error) { return stats.Kendall(data, "x", "y", o) }, 120},
	} {
		if above, below := must(c.test(stats.Greater())), must(c.test(stats.Less())); !near(above.Value("p"), 1/c.ways, 1e-12) || below.Value("p") != 1 {
			t.Errorf("want p of 1/%v and 1:\n%v\n%v", c.ways, above, below)
		}
	}
	if one, two := must(stats.OneSampleT(data, "y", 0, stats.Greater())), must(stats.OneSampleT(data, "y", 0)); 2*one.Value("p") != two.Value("p") {
		t.Errorf("want half the two-sided p:\n%v\n%v", one, two)
	}
}

// Permuting ranks at random estimates what the rank tests count exactly.
func TestRandomPermutationsAgreeWithExactTests(t *testing.T) {
	ctx, random, draws := t.Context(), rand.New(rand.NewPCG(3, 1)), stats.Draws(100_000)
	data := table.New(table.Range("x", 30), table.Ints("y", random.Perm(30)...)).
		Derive("group", "x < 18", "signed", "(x + 1) * ifelse(y < 12, -1, 1)")
	few := data.Head(10)
	for _, pair := range [][2]*stats.Result{
		{must(stats.TwoGroupPermutation(ctx, data, "y", "group", draws)), must(stats.MannWhitney(data, "y", "group"))},
		{must(stats.OneSamplePermutation(ctx, data, "signed", 0, draws)), must(stats.OneSampleWilcoxon(data, "signed", 0))},
		{must(stats.CorrelationPermutation(ctx, few, "x", "y", draws)), must(stats.CorrelationPermutation(ctx, few, "x", "y", stats.Draws(4_000_000)))},
	} {
		if math.Abs(pair[0].Value("p")-pair[1].Value("p")) > 0.01 || pair[0].Value("exact") != 0 || pair[1].Value("exact") != 1 {
			t.Errorf("want an estimate of the exact p:\n%v\n%v", pair[0], pair[1])
		}
	}
}

func TestBootstrapIgnoresTheNumberOfCores(t *testing.T) {
	data := experiment(rand.New(rand.NewPCG(1, 1)))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, statistic := range []string{"cor(x, y)", "median(x)", "rmse(x, y)"} {
		var results []float64
		for _, cores := range []int{1, 5} {
			runtime.GOMAXPROCS(cores)
			results = append(results, must(stats.Bootstrap(t.Context(), data, statistic, stats.Draws(3000))).Value("se"))
		}
		if results[0] != results[1] {
			t.Errorf("%s has the standard errors %v", statistic, results)
		}
	}
}

// The ideal bootstrap's variance of a mean is the units' variance, with denominator n, over n.
func TestBootstrapOfAMeanHasItsClosedForm(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 1))
	for _, n := range []int{2, 5, 6, 7, 20, 21, 90, 91, 1001, 8192, 8193} {
		subjects := table.New(table.Range("subject", n)).DeriveFunc("y", func(row table.Row) float64 {
			return 1e6 + row.Float("subject")/float64(n) + random.ExpFloat64()
		})
		want, tolerance := subjects.Summarise("se", "sdpop(y) / sqrt(count())").Value("se"), 0.025
		if n <= 5 {
			tolerance = 1e-8
		}
		for _, got := range []*stats.Result{
			must(stats.Bootstrap(t.Context(), subjects, "mean(y)")),
			must(stats.Bootstrap(t.Context(), table.Stack(subjects, subjects, subjects), "mean(y)", stats.Subject("subject"))),
		} {
			if !near(got.Value("se"), want, tolerance) || got.Value("n") != float64(n) {
				t.Errorf("want a standard error of %v for %d subjects:\n%v", want, n, got)
			}
		}
	}
}

func TestManyTrialsAverageAsTablesDo(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 1))
	trials := table.New(table.Range("row", 150_000)).Derive("subject", "row % 7", "level", "floor(row / 7) % 3").
		DeriveFunc("y", func(table.Row) float64 { return random.NormFloat64() })
	cells := trials.GroupBy("subject", "level").Summarise("y", "mean(y)")
	got, want := must(stats.RepeatedANOVA(trials, "y", "level", "subject")), must(stats.RepeatedANOVA(cells, "y", "level", "subject"))
	if !near(got.Value("F"), want.Value("F"), 1e-10) || got.Value("averaged") != 150_000.0/21 {
		t.Errorf("got\n%v\nwant\n%v", got, want)
	}
}
