package stats_test

import (
	"math"
	"math/rand"
	"testing"
	"testing/quick"

	"github.com/sheen-lab/sheen/stdlib/stats"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// forRandomDesigns checks a property on subjects measured in the conditions "a" and "b".
func forRandomDesigns(t *testing.T, holds func(data *table.Table, random *rand.Rand) bool) {
	t.Helper()
	property := func(seed int64) bool {
		random := rand.New(rand.NewSource(seed))
		subjects := random.Perm(4 + random.Intn(20))
		y := make([]float64, 2*len(subjects))
		for i := range y {
			y[i] = random.NormFloat64()
		}
		data := table.New(table.Ints("subject", subjects...)).Cross(table.New(table.Texts("condition", "a", "b")))
		return holds(data.Put(table.Numbers("y", y...)), random)
	}
	if err := quick.Check(property, &quick.Config{MaxCount: 50, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func paired(data *table.Table, options ...stats.Option) *stats.Result {
	return must(stats.PairedT(data, "y", "condition", "subject", options...))
}

func TestPairedTIgnoresRowOrderAndUnits(t *testing.T) {
	forRandomDesigns(t, func(data *table.Table, random *rand.Rand) bool {
		changed := data.Take(random.Perm(data.Len())...).With("unit", math.Exp(20*random.NormFloat64())).Derive("y", "(y + 100) * unit")
		return near(paired(changed).Value("t"), paired(data).Value("t"), 1e-8)
	})
}

func TestANOVAOfTwoLevelsIsThePairedTest(t *testing.T) {
	forRandomDesigns(t, func(data *table.Table, _ *rand.Rand) bool {
		anova, test := must(stats.RepeatedANOVA(data, "y", "condition", "subject")), paired(data)
		return near(math.Sqrt(anova.Value("F")), math.Abs(test.Value("t")), 1e-9) && near(anova.Value("p"), test.Value("p"), 1e-8)
	})
}

func TestIntervalExcludesZeroExactlyWhenSignificant(t *testing.T) {
	forRandomDesigns(t, func(data *table.Table, random *rand.Rand) bool {
		alpha := random.Float64()
		test := must(stats.TwoGroupT(data, "y", "condition", stats.Confidence(1-alpha)))
		return (test.Value("low")*test.Value("high") > 0) == (test.Value("p") < alpha)
	})
}

func TestAgainstSetsTheDirection(t *testing.T) {
	forRandomDesigns(t, func(data *table.Table, _ *rand.Rand) bool {
		reversed := paired(data, stats.Against("a"))
		return reversed.Row(0).Text("a") == "b" && near(-reversed.Value("t"), paired(data).Value("t"), 1e-12)
	})
}

func TestLogisticFitsAtLeastAsWellAsALine(t *testing.T) {
	forRandomDesigns(t, func(data *table.Table, _ *rand.Rand) bool {
		line, logistic := must(stats.FitLine(data, "y", "subject")), must(stats.FitLogistic(t.Context(), data, "y", "subject"))
		return logistic.Value("r2") > line.Value("r2")-1e-6 &&
			near(line.Value("r2"), math.Pow(must(stats.Pearson(data, "subject", "y")).Value("r"), 2), 1e-6)
	})
}

func TestBothBootstrapsOfADifferenceAgree(t *testing.T) {
	forRandomDesigns(t, func(data *table.Table, _ *rand.Rand) bool {
		const difference = `mean(ifelse(condition == "a", y, NA)) - mean(ifelse(condition == "b", y, NA))`
		general := must(stats.Bootstrap(t.Context(), data, difference, stats.Strata("condition"), stats.Draws(200), stats.Seed(3)))
		test := must(stats.TwoGroupT(data, "y", "condition", stats.Bootstrapped(t.Context()), stats.Draws(200), stats.Seed(3)))
		return near(general.Value("low"), test.Value("low"), 1e-9) && near(general.Value("high"), test.Value("high"), 1e-9)
	})
}
