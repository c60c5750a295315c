package stats

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// The shortcuts must give what building every resample as a table gives.
func TestShortcutsAgreeWithTables(t *testing.T) {
	data := table.New(table.Numbers("x", 1, 4, 2, 9, 6, 3, 5, 8.5), table.Numbers("y", 2, 1, 7, 40, 3, 3.5, 6, 0)).
		Put(table.Range("row", 8)).Derive("group", "row < 4", "subject", "row % 5", "gappy", "ifelse(row == 1, NA, y)")
	for _, c := range []struct {
		statistic string
		rows      int
		options   []Option
	}{
		{"mean(log(x)) - sum(y) / 10", 6, nil},
		{"sd(x) + sem(y) * sdpop(x)", 6, nil},
		{"mean(gappy) + cor(x, y)", 8, []Option{Strata("group")}},
		{"mean(y) / sd(x)", 8, []Option{Subject("subject"), Strata()}},
		{"median(y)", 6, nil},
		{"median(x)", 5, nil},
		{"quantile(y, 1)", 5, nil},
		{"quantile(ifelse(group, x, NA), 0.3) - median(ifelse(group, NA, y))", 8, []Option{Strata("group")}},
	} {
		s, _ := analysis{options: []string{"Strata", "Subject", "Draws"}}.settle(append(c.options, Draws(50_000)))
		p, err := s.populationOf(data.Head(c.rows))
		quick := shortcutFor(p, c.statistic)
		if err != nil || quick == nil {
			t.Fatalf("%s has no shortcut: %v", c.statistic, err)
		}
		var draws, without [2][]float64
		for i, method := range []resampler{quick, tableResampler{p, c.statistic, true}} {
			draws[i], _ = method.draw(t.Context(), s)
			draws[i] = slices.Sorted(slices.Values(pointwise(func(v float64) float64 { return math.Round(min(v, 1e6) * 1e7) })(draws[i])))
			strata, _ := method.jackknife(t.Context(), s)
			for _, stratum := range strata {
				without[i] = append(without[i], slices.Sorted(slices.Values(stratum))...)
			}
		}
		if gap := stat.KolmogorovSmirnov(draws[0], nil, draws[1], nil); !(gap < 0.009) {
			t.Errorf("%s: the draws are %v from the exact distribution", c.statistic, gap)
		}
		if !floats.EqualApprox(without[0], without[1], 1e-12) {
			t.Errorf("%s: the jackknife gives %v, want %v", c.statistic, without[0], without[1])
		}
	}
	p, _ := settings{}.populationOf(data)
	for _, statistic := range []string{"mean(x - mean(x))", "median(x) - median(y)", "median(gappy)", "mean(x) - median(x)", "mean(x) / count()"} {
		if shortcutFor(p, statistic) != nil {
			t.Errorf("%s has a shortcut, which would be wrong", statistic)
		}
	}
}

func TestJackknifeOfSetsFindsTheAcceleration(t *testing.T) {
	p, _ := settings{}.populationOf(table.New(table.Range("x", 4100)).Derive("x", "pow(x / 4100, 40)"))
	each, _ := shortcutFor(p, "mean(x)").jackknife(t.Context(), settings{})
	sets, _ := tableResampler{p, "mean(x)", false}.jackknife(t.Context(), settings{})
	if got, want := acceleration(sets), acceleration(each); math.Abs(got-want) > 1e-3 || want < 0.01 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNoncentralityHoldsForAnyT(t *testing.T) {
	s := settings{confidence: 0.95}
	for _, df := range []float64{1, 2, 5, 30, 1e3, 1e6} {
		for _, v := range []float64{-3, 0, 0.1, 8} {
			low, high := s.noncentrality(v, df)
			below, above := distuv.NoncentralT{Nu: df, Mu: low}.CDF(v), distuv.NoncentralT{Nu: df, Mu: high}.CDF(v)
			if math.Abs(below-0.975)+math.Abs(above-0.025) > 1e-8 {
				t.Errorf("t(%v) = %v: the ends leave %v and %v below it", df, v, below, above)
			}
		}
		// For a vast t, only the doubt about the standard deviation is left.
		if low, _ := s.noncentrality(1e9, df); math.Abs(low/1e9-math.Sqrt(distuv.ChiSquared{K: df}.Quantile(0.025)/df)) > 1e-8 {
			t.Errorf("t(%v) = 1e9: the lower end is %v", df, low)
		}
	}
}

func TestTailsAreAccurateFarOut(t *testing.T) {
	for _, pair := range [][2]float64{
		{fTail(1e4, 2, 100), math.Pow(1+2*1e4/100, -50)},
		{chiSquareTail(1000, 2), math.Exp(-500)},
		{2 * normalTail(30), chiSquareTail(900, 1)},
		{tTails(1e12, 1).atLeast, math.Atan(1e-12) / math.Pi},
		{2 * tTails(-30, 200).atMost, fTail(900, 1, 200)},
	} {
		if math.Abs(pair[0]/pair[1]-1) > 1e-10 {
			t.Errorf("got %v, want %v", pair[0], pair[1])
		}
	}
}
