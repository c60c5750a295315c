package stats_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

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
	flat := data.With("rating", 0.1)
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
		{errorOf(stats.PairedT(table.Stack(data, data), "rating", "surface", "observer")), "observer = 01, surface = flat"},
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
	se := func(seed uint64) float64 {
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
		errorOf(stats.FitLogistic(ctx, ratings(), "rating", "relief")),
		errorOf(stats.FitCurve(ctx, ratings(), "rating", "relief", "a * relief", stats.Start("a", 1))),
	} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want context.Canceled", err)
		}
	}
}
