package stats_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/stats"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func ratings() *table.Table {
	return table.New(
		table.Texts("observer", "01", "02", "03", "04", "04", "03", "02", "01"),
		table.Texts("surface", "flat", "flat", "flat", "flat", "bumpy", "bumpy", "bumpy", "bumpy"),
		table.Numbers("relief", 0, 1, 2, 3, 4, 5, 6, 7),
		table.Numbers("rating", 2.1, 3.0, 2.6, 3.4, 4.4, 3.1, 4.2, 3.3),
	)
}

func errorOf(_ any, err error) error { return err }

func TestDegenerateInputIsAnError(t *testing.T) {
	ctx, data := t.Context(), ratings()
	// The differences are 0.1 but for rounding.
	shifted := data.Derive("rating", `1000 * number(observer) / 7 + 0.1 * (surface == "flat")`)
	flat, empty := data.With("rating", 0.1), data.With("rating", math.NaN())
	many := table.New(table.Range("y", 20_000)).Derive("level", "y % 5000")
	curve := func(formula string) error {
		return errorOf(stats.FitCurve(ctx, data, "rating", "relief", formula, stats.Start("a", 1), stats.Start("b", 1)))
	}
	for _, c := range []struct {
		err  error
		want string
	}{
		{errorOf(stats.OneSampleT(data, "ratng", 0)), `nearest is "rating"`},
		{errorOf(stats.OneSampleT(data, "surface", 0)), `holds text`},
		{errorOf(stats.OneSampleT(data.Head(0), "rating", 0)), "no rows"},
		{errorOf(stats.OneSampleT(data.Head(1), "rating", 0)), "at least 2"},
		{errorOf(stats.OneSampleT(flat, "rating", 0)), "do not vary"},
		{errorOf(stats.OneSampleT(data, "rating", math.NaN())), "mean of NaN"},
		{errorOf(stats.OneSampleT(data.Derive("rating", "1 / relief"), "rating", 0)), "infinite"},
		{errorOf(stats.OneSampleT(data.Derive("rating", "rating * 1e300"), "rating", 0)), "too large"},
		{errorOf(stats.OneSampleT(data, "rating", 0, stats.Confidence(95))), "between 0 and 1"},
		{errorOf(stats.OneSampleT(data, "rating", 0, stats.EqualVariance())), "EqualVariance does not apply"},
		{errorOf(stats.OneSampleT(data, "rating", 0, stats.By("relief"))), "where relief = 0"},
		{errorOf(stats.PairedT(shifted, "rating", "surface", "observer")), "do not vary"},
		{errorOf(stats.PairedT(data, "rating", "surface", "surface")), "two roles"},
		{errorOf(stats.PairedT(data, "rating", "observer", "surface")), "has 4 levels"},
		{errorOf(stats.PairedT(data, "rating", "surface", "relief")), "there are 0"},
		{errorOf(stats.PairedT(data.With("observer", ""), "rating", "surface", "observer")), `no "observer"`},
		{errorOf(stats.TwoGroupT(flat, "rating", "surface")), "neither group varies"},
		{errorOf(stats.TwoGroupT(data.Head(5), "rating", "surface")), "at least 2"},
		{errorOf(stats.TwoGroupT(data, "rating", "surface", stats.Against("matte"))), "not a level"},
		{errorOf(stats.RepeatedANOVA(shifted, "rating", "surface", "observer")), "F is not defined"},
		{errorOf(stats.RepeatedANOVA(data.With("rating", 0), "rating", "surface", "observer")), "F is not defined"},
		{errorOf(stats.RepeatedANOVA(data.Head(4), "rating", "surface", "observer")), "at least 2 levels"},
		{errorOf(stats.Pearson(flat, "relief", "rating")), `"rating" does not vary`},
		{errorOf(stats.Pearson(data.Head(2), "relief", "rating")), "at least 3"},
		{errorOf(stats.Bootstrap(ctx, data.Head(1), "mean(rating)")), "same in every resample"},
		{errorOf(stats.Bootstrap(ctx, data.Head(3), "cor(relief, rating)")), "some resamples"},
		{errorOf(stats.Bootstrap(ctx, data, "rating")), "reduce it"},
		{errorOf(stats.Bootstrap(ctx, data, "mean(rating)", stats.Draws(1<<40))), "draws"},
		{errorOf(stats.FitLine(data.With("relief", 1), "rating", "relief")), `"relief" does not vary`},
		{errorOf(stats.FitLogistic(ctx, data.Head(4), "rating", "relief")), "at least 5"},
		{errorOf(stats.FitLogistic(ctx, data.Derive("relief", "relief % 3"), "rating", "relief")), "4 distinct"},
		{curve("a * b * relief"), "do not determine"},
		{curve("a * relief"), "do not determine"},
		{curve("a * log(relief - b)"), "not finite"},
		{curve("a * relief + c"), `no column "c"`},
		{errorOf(stats.OneSampleT(data.Derive("rating", "rating * 1e-200"), "rating", 0)), "too small"},
		{errorOf(stats.OneSampleT(data, "rating", 0, stats.BCa())), "need Bootstrapped"},
		{errorOf(stats.OneSampleT(data, "rating", 0, stats.Greater(), stats.Less())), "Greater or Less"},
		{errorOf(stats.TwoGroupT(data, "rating", "surface", stats.Subject("observer"))), `more than one "surface"`},
		{errorOf(stats.Pairwise(data, "rating", "surface", stats.Correction("tukey"))), "stats.Holm"},
		{errorOf(stats.Pairwise(data, "rating", "surface", stats.Nonparametric(), stats.EqualVariance())), "does not apply"},
		{errorOf(stats.Pairwise(many, "y", "level")), "more than 20000 comparisons"},
		{errorOf(stats.Correct(data, "rating", stats.Holm)), "2.1 is not a p value"},
		{errorOf(stats.Correct(nil, "p", stats.Holm)), "no rows"},
		{errorOf(stats.ANOVA(flat, "rating", "surface")), "F is not defined"},
		{errorOf(stats.ANOVA(empty, "rating", "surface")), "at least 2 levels"},
		{errorOf(stats.ANOVA(data.With("surface", ""), "rating", "surface * observer")), "at least 2 levels"},
		{errorOf(stats.ANOVA(data, "rating", "surface * observer")), "nothing to estimate the error"},
		{errorOf(stats.ANOVA(data, "rating", "surface + surface:observer")), "also needs observer"},
		{errorOf(stats.ANOVA(data, "rating", "surface *")), "cannot read"},
		{errorOf(stats.ANOVA(data, "rating", "")), "cannot read"},
		{errorOf(stats.ANOVA(data, "rating", "surfac + observer")), `nearest is "surface"`},
		{errorOf(stats.ANOVA(data.Derive("copy", "surface"), "rating", "surface + copy")), "cannot tell surface"},
		{errorOf(stats.ANOVA(data, "rating", "surface", stats.SumsOfSquares(1))), "type 2 or 3"},
		{errorOf(stats.ANOVA(table.Stack(data, shifted).Filter("relief > 0"), "rating", "surface * observer", stats.SumsOfSquares(3))), "has no data"},
		{errorOf(stats.ANOVA(many.Derive("other", "floor(y / 7)"), "y", "level + other")), "combinations of levels"},
		{errorOf(stats.WelchANOVA(data.Derive("rating", `rating * (surface == "flat")`), "rating", "surface")), `"bumpy" has not`},
		{errorOf(stats.RepeatedANOVA(empty, "rating", "surface", "observer")), "too few subjects"},
		{errorOf(stats.RepeatedANOVA(data, "rating", "surface + relief", "observer")), "must be crossed"},
		{errorOf(stats.MixedANOVA(data, "rating", "surface", "relief", "observer")), `more than one "relief"`},
		{errorOf(stats.MixedANOVA(data.With("group", "a"), "rating", "surface", "group", "observer")), `2 levels of "group"`},
		{errorOf(stats.MixedANOVA(data.Derive("group", "observer"), "rating", "surface", "group", "observer")), "too few subjects"},
		{errorOf(stats.Wilcoxon(flat, "rating", "surface", "observer")), "every difference is zero"},
		{errorOf(stats.MannWhitney(flat, "rating", "surface")), "do not vary"},
		{errorOf(stats.KruskalWallis(flat, "rating", "surface")), "do not vary"},
		{errorOf(stats.KruskalWallis(data, "rating", "relief")), "more values than groups"},
		{errorOf(stats.Friedman(data.Derive("rating", "number(observer)"), "rating", "surface", "observer")), "do not vary"},
		{errorOf(stats.Friedman(empty, "rating", "surface", "observer")), "at least 2"},
		{errorOf(stats.Spearman(flat, "relief", "rating")), "does not vary"},
		{errorOf(stats.Kendall(empty, "relief", "rating")), "at least 3"},
		{errorOf(stats.TwoGroupPermutation(ctx, flat, "rating", "surface")), "do not vary"},
		{errorOf(stats.PairedPermutation(ctx, flat, "rating", "surface", "observer")), "every difference is zero"},
		{errorOf(stats.Bootstrap(ctx, flat, "mean(rating)")), "same in every resample"},
		{errorOf(stats.Bootstrap(ctx, flat, "sd(rating)")), "same in every resample"},
		{errorOf(stats.Bootstrap(ctx, empty, "median(rating)")), "not defined for these data"},
		{errorOf(stats.Bootstrap(ctx, data, "mean(rating)", stats.Subject("observer"), stats.Strata("surface"))), "more than one"},
		{errorOf(stats.LinearRegression(flat, "rating", "relief")), "does not vary"},
		{errorOf(stats.LinearRegression(empty, "rating", "relief")), "no row has"},
		{errorOf(stats.LinearRegression(data, "rating", "observer * surface")), "8 coefficients"},
		{errorOf(stats.LinearRegression(data.Derive("late", "1e9 + relief / 3"), "rating", "late + relief")), "relief is determined"},
		{errorOf(stats.LinearRegression(data, "rating", "surface", stats.Reference("surface", "flt"))), `nearest is "flat"`},
		{errorOf(stats.LinearRegression(data, "rating", "surface", stats.Categorical("relief"))), "not among the predictors"},
		{errorOf(stats.LinearRegression(many, "y", "level", stats.Categorical("level"))), "too large"},
		{errorOf(stats.LogisticRegression(data, `surface == "flat"`, "relief")), "separate"},
		{errorOf(stats.LogisticRegression(data, "rating", "relief")), "true or false"},
		{errorOf(stats.LogisticRegression(data.With("n", 5), "relief", "rating", stats.Trials("n"))), "not a count"},
		{errorOf(must(stats.LinearRegression(data, "rating", "surface")).Predict(data.With("surface", "wavy"))), "not a level"},
		{errorOf(must(stats.LinearRegression(data, "rating", "relief", stats.By("surface"))).Predict(data.With("surface", "wavy"))), "nothing was fitted"},
		{errorOf(stats.FitPolynomial(data.Derive("relief", "relief % 3"), "rating", "relief", 3)), "distinct"},
		{errorOf(stats.FitPolynomial(data, "rating", "relief", -1)), "from 1 to 20"},
		{errorOf(stats.R2([]float64{1, 1}, []float64{1, 2})), "do not vary"},
		{errorOf(stats.RMSE([]float64{1, 2}, []float64{1})), "2 observations but 1"},
		{errorOf(stats.RMSE(nil, nil)), "no observation"},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", c.err, c.want)
		}
	}
}

func TestIncompleteSubjectsAreDroppedAndCounted(t *testing.T) {
	data := ratings().Head(7)
	for _, result := range []*stats.Result{
		must(stats.PairedT(data, "rating", "surface", "observer")),
		must(stats.RepeatedANOVA(data, "rating", "surface", "observer")),
	} {
		if result.Value("n") != 3 || result.Value("dropped") != 1 {
			t.Errorf("want 3 subjects kept and 1 dropped:\n%v", result)
		}
	}
}

func TestR2IsNotRSquared(t *testing.T) {
	observed, predicted := []float64{1, 2, 3, math.NaN()}, []float64{3, 4, 5, 6}
	if r2, rmse := must(stats.R2(observed, predicted)), must(stats.RMSE(observed, predicted)); r2 != -5 || !near(rmse, 2, 1e-15) {
		t.Errorf("R2 = %v and RMSE = %v, want -5 and 2", r2, rmse)
	}
}

func TestLogisticLimitsHaveACurveButNoParameters(t *testing.T) {
	for _, shape := range []string{"2 * (relief > 3)", "3 * relief"} {
		data := ratings().Derive("rating", shape)
		fit := must(stats.FitLogistic(t.Context(), data, "rating", "relief"))
		if !near(fit.Value("r2"), 1, 1e-6) || !fit.Row(0).IsMissing("steepness") || !near(fit.At(7).Value("rating"), data.Row(7).Float("rating"), 1e-3) {
			t.Errorf("%s:\n%v", shape, fit)
		}
	}
}

func TestCurveSpansEachGroup(t *testing.T) {
	fit := must(stats.FitLine(ratings().Derive("rating", "1 + 2 * relief"), "rating", "relief", stats.By("surface")))
	ends := fit.Curve().Where("surface", "bumpy").Summarise("low", "min(rating)", "high", "max(rating)")
	if !near(ends.Value("low"), 9, 1e-12) || !near(ends.Value("high"), 15, 1e-12) {
		t.Errorf("want a line from 9 to 15:\n%v", ends)
	}
}

func TestSeedDecidesTheBootstrap(t *testing.T) {
	se := func(seed int) float64 {
		return must(stats.Bootstrap(t.Context(), ratings(), "median(rating)", stats.Seed(seed))).Value("se")
	}
	if first, again, other := se(1), se(1), se(2); first != again || first == other {
		t.Errorf("seeds 1, 1 and 2 gave %v, %v and %v", first, again, other)
	}
}

func TestLongCallsStopWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, err := range []error{
		errorOf(stats.Bootstrap(ctx, ratings(), "mean(rating)")),
		errorOf(stats.OneSampleT(ratings(), "rating", 0, stats.Bootstrapped(ctx))),
		errorOf(stats.Bootstrap(ctx, ratings(), "median(rating)")),
		errorOf(stats.Bootstrap(ctx, ratings(), "max(rating)")),
		errorOf(stats.CorrelationPermutation(ctx, table.Stack(ratings(), ratings()), "rating", "relief")),
		errorOf(stats.FitLogistic(ctx, ratings(), "rating", "relief")),
		errorOf(stats.FitCurve(ctx, ratings(), "rating", "relief", "a * relief", stats.Start("a", 1))),
	} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want context.Canceled", err)
		}
	}
}

func TestSentences(t *testing.T) {
	ctx, data := t.Context(), ratings()
	three := table.Stack(data, data.Head(4).With("surface", "wavy").Derive("rating", "rating + relief * relief / 2"))
	for _, c := range []struct {
		result interface{ APA() string }
		want   string
	}{
		{must(stats.RepeatedANOVA(three, "rating", "surface", "observer")),
			"surface: F(1.03, 3.09) = 2.08, p = .244, ηp² = .41, Greenhouse–Geisser ε = .52 (Mauchly’s χ²(2) = 5.66, p = .059)."},
		{must(stats.ANOVA(data, "rating", "surface")),
			"surface: F(1, 6) = 5.24, p = .062, ηp² = .47."},
		{must(stats.MannWhitney(data, "rating", "surface", stats.Greater())),
			"bumpy − flat: Mdn = 3.75 and 2.80, U = 14, p = .057, one-sided, rank-biserial r = .75."},
		{must(stats.PairwiseWithin(three.Derive("rating", "2 * rating"), "rating", "surface", "observer", stats.Against("flat", "wavy"))),
			"bumpy − flat: difference = 1.95, 95% CI [0.90, 3.00], t(3) = 5.90, p = .019 (Holm-corrected), dz = 2.95, 95% CI [0.52, 5.38].\n" +
				"bumpy − wavy: difference = -1.55, 95% CI [-8.43, 5.33], t(3) = -0.72, p = .525 (Holm-corrected), dz = -0.36, 95% CI [-1.35, 0.68]."},
		{must(stats.Friedman(three, "rating", "surface", "observer")),
			"surface: χ²(2, N = 4) = 4.93, p = .085, Kendall’s W = .62."},
		{must(stats.Pearson(data.AsSimulated().With("lab", "A"), "relief", "rating", stats.By("lab"), stats.Confidence(0.9))),
			"Simulated: For lab = A, r(6) = .65, 90% CI [.03, .91], p = .084."},
		{must(stats.PairedPermutation(ctx, data.Derive("rating", "2 * rating"), "rating", "surface", "observer")),
			"bumpy − flat: difference = 1.95, p = .125, exact permutation test."},
		{must(stats.LinearRegression(data.Derive("rating", "rating / 1000"), "rating", "relief")),
			"intercept: b = 0.0026, 95% CI [0.0016, 0.0036], t(6) = 6.29, p < .001.\n" +
				"relief: b = 0.00020, 95% CI [-3.65e-05, 0.00044], t(6) = 2.07, p = .084.\nModel: R² = .42, adjusted R² = .32, F(1, 6) = 4.29, p = .084."},
	} {
		if got := c.result.APA(); got != c.want {
			t.Errorf("got  %q\nwant %q", got, c.want)
		}
	}
}

func TestDisplaySetsSymbolsInItalicsAndLevelsAsText(t *testing.T) {
	data := ratings().Derive("surface", `"<b>" + surface`)
	for _, shown := range []display.Content{
		must(must(stats.TwoGroupT(data, "rating", "surface")).Display()), must(must(stats.LinearRegression(data, "rating", "surface")).Display()),
	} {
		page := shown.Data["text/html"].(string)
		if !strings.Contains(page, "<i>t</i>(") || strings.Contains(page, "<b>") || strings.ContainsAny(shown.Data["text/plain"].(string), "\ufdd0\x00") {
			t.Errorf("got %q", shown.Data)
		}
	}
}

func TestAllThatComesOfSimulatedDataSaysSo(t *testing.T) {
	data := ratings().With("simulated", true)
	fit, model := must(stats.FitLine(data, "rating", "relief")), must(stats.LinearRegression(data, "rating", "relief"))
	for i, made := range []*table.Table{
		fit.Table, fit.Parameters.Table, fit.Curve(), model.Table, model.Overall.Table, must(model.Predict(ratings())),
		must(stats.Correct(data.With("p", 0.1), "p", stats.Holm)), must(stats.ROC(data, "rating", `surface == "flat"`)).Curve(),
	} {
		if !made.Simulated() {
			t.Errorf("table %d is not marked:\n%v", i, made)
		}
	}
	both := must(stats.OneSampleT(table.Stack(data, ratings().With("simulated", false)), "rating", 0, stats.By("simulated"))).APA()
	if !strings.HasPrefix(both, "Simulated: ") || strings.Count(both, "Simulated: ") != 1 {
		t.Errorf("only the first group is simulated:\n%s", both)
	}
}

func TestPerfectFitsHaveNoTests(t *testing.T) {
	data := ratings().Derive("rating", "0.1 + relief / 3")
	model := must(stats.LinearRegression(data, "rating", "relief"))
	slope := model.Where("term", "relief")
	if !near(slope.Value("estimate"), 1.0/3, 1e-14) || !slope.Row(0).IsMissing("p") || !model.Overall.Row(0).IsMissing("F") {
		t.Errorf("want a slope of 1/3 and no test:\n%v", model)
	}
}

// Every subject's ranks have the same mean, so groups cannot differ in it.
func TestOnlyEffectsWithoutErrorAreMissing(t *testing.T) {
	data := table.New(table.Range("subject", 6)).Cross(table.New(table.Range("level", 3))).
		Derive("group", "subject % 2", "rank", "(level + (subject > 2) + (subject > 4)) % 3")
	result := must(stats.MixedANOVA(data, "rank", "level", "group", "subject"))
	if defined := result.DropMissing("p").Col("effect").Texts(); strings.Join(defined, " ") != "level group:level" {
		t.Errorf("want no test of group alone:\n%v", result)
	}
}

func TestCorrectKeepsRowsAndFamilies(t *testing.T) {
	data := table.New(table.Texts("family", "a", "b", "a", "a", "b", "a"), table.Numbers("p", 0.04, 0.6, math.NaN(), 0.01, 0.2, 0.03))
	for method, want := range map[stats.Method]string{
		stats.Bonferroni: "[0.12 1 NaN 0.03 0.4 0.09]", stats.Holm: "[0.06 0.6 NaN 0.03 0.4 0.06]", stats.BenjaminiHochberg: "[0.04 0.6 NaN 0.03 0.4 0.04]",
	} {
		if got := fmt.Sprintf("%.6g", must(stats.Correct(data, "p", method, stats.By("family"))).Col("p_corrected").Floats()); got != want {
			t.Errorf("%s gave %s, want %s", method, got, want)
		}
	}
}

func TestPredictKeepsRowsAndGroups(t *testing.T) {
	data := ratings().Put(table.Numbers("rating", 1, 3, 3, 1, 5, 7, 7, 5))
	model := must(stats.LinearRegression(data, "rating", "relief", stats.By("surface")))
	rows := table.New(table.Texts("surface", "bumpy", "flat", "bumpy"), table.Numbers("relief", 0, 9, math.NaN()))
	if got := fmt.Sprintf("%.6g", must(model.Predict(rows)).Col("fit").Floats()); got != "[6 2 NaN]" {
		t.Errorf("got %s, want each group's mean and a missing value", got)
	}
	model = must(stats.LinearRegression(data, "rating", "surface", stats.Reference("surface", "flat")))
	fit := must(model.Predict(table.New(table.Texts("surface", "flat", "", "bumpy")))).Col("fit").Floats()
	if got := fmt.Sprintf("%.6g %.6g", model.Where("term", "surface[bumpy]").Value("estimate"), fit); got != "4 [2 NaN 6]" {
		t.Errorf("got %s, want the difference from flat and the two means", got)
	}
}

func TestCurveFindsAPositionFarFromZero(t *testing.T) {
	data := table.New(table.Range("x", 30)).Derive("y", "3 * exp(-pow((x - 14.3) / 4, 2)) + (x % 3 - 1) / 20")
	fit := func(offset float64) *table.Table {
		return must(stats.FitCurve(t.Context(), data.With("offset", offset).Derive("x", "x + offset"), "y", "x", "a * exp(-pow((x - at) / 4, 2))",
			stats.Start("a", 1), stats.Start("at", offset+12))).Parameters.Where("term", "at")
	}
	if plain, far := fit(0), fit(1e8); !near(far.Value("estimate")-1e8, plain.Value("estimate"), 1e-6) || !near(far.Value("se"), plain.Value("se"), 1e-4) {
		t.Errorf("got\n%v\nwant\n%v", far, plain)
	}
}

// With more contrasts than subjects, two subjects' residuals span one dimension: ε is at its least.
func TestEpsilonOfFewSubjects(t *testing.T) {
	result := must(stats.RepeatedANOVA(ratings(), "rating", "observer", "surface"))
	if !near(result.Value("epsilon"), 1.0/3, 1e-12) || !result.Row(0).IsMissing("mauchly_p") {
		t.Errorf("want an ε of 1/3 and no Mauchly's test:\n%v", result)
	}
}
