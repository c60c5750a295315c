package course

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/stats"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func falseAlarmRate(answer float64, trials *table.Table) Verdict {
	rate := summary(trials.Filter("specular == 0"), "mean(response)")
	return key{
		right: one(rate), tolerance: twoDecimals,
		moral: "Without this number, a hit rate tells you nothing about what someone can see.",
		mistakes: []mistake{
			{one(summary(trials.Filter("specular > 0"), "mean(response)")), "That is the hit rate. A false alarm is a yes when there was no highlight."},
			{one(summary(trials, "mean(response && specular == 0)")), "That is a share of all the trials. Divide by only those with no highlight."},
			{one(summary(trials, "sum(response && specular == 0)")), "That is the number of false alarms. Divide it by the number of trials with no highlight."},
			{one(1 - rate), "That is the rate of correct rejections: the noes on those trials."},
			{one(100 * rate), "Give a proportion, from 0 to 1."},
		},
		hint: "Keep the trials whose specular is 0, and take the mean of response.",
	}.mark(answer)
}

func dPrime(answer func(hits, falseAlarms float64) float64) Verdict {
	inputs := [][2]float64{{0.84, 0.16}, {0.95, 0.6}, {0.3, 0.02}, {0.4, 0.7}}
	by := func(f func(hits, falseAlarms float64) float64) []float64 {
		return lists.Map(inputs, func(in [2]float64) float64 { return f(in[0], in[1]) })
	}
	z := distuv.UnitNormal.Quantile
	return key{
		right: by(func(h, f float64) float64 { return z(h) - z(f) }), tolerance: twoDecimals,
		moral: "Try equal rates, such as 0.9 and 0.9: many hits, and no sensitivity at all.",
		mistakes: []mistake{
			{by(func(h, f float64) float64 { return h - f }), "Turn each rate into a z score before you subtract."},
			{by(func(h, f float64) float64 { return z(f) - z(h) }), "The sign is wrong: more hits should mean a larger d′."},
			{by(func(h, f float64) float64 { return z(h) + z(f) }), "The sum measures bias. Sensitivity is the difference."},
			{by(func(h, f float64) float64 { return -(z(h) + z(f)) / 2 }), "That is the criterion. Sensitivity is the difference."},
		},
		hint: "Apply z to each rate by itself, and then subtract.",
	}.mark(by(answer)...)
}

// threshold accepts whatever the data allow, since other curves and other methods are as right as ours.
func threshold(answer float64, trials *table.Table) Verdict {
	fit, err := stats.Psychometric(context.Background(), trials, "response", "specular_b",
		stats.Guess(0.5), stats.ThresholdAt(0.75), stats.Confidence(0.99))
	if err != nil || math.IsNaN(fit.Value("threshold")) {
		return wrong("These trials do not fix a threshold. Run the exercise's cell as it was given.")
	}
	switch {
	case answer == 0.75:
		return wrong("That is the proportion correct. The threshold is the strength of highlight at which it is reached.")
	case answer < fit.Value("low"):
		return wrong("Too low. Did you fit the new observer's trials, and tell the fit that guessing gets half of them right?")
	case answer > fit.Value("high"):
		return wrong(`Too high. Take the fit's "threshold": the strength at which 75%% of choices are right.`)
	case math.IsNaN(answer):
		return wrong("The fit found no threshold. Tell it that guessing gets half of the trials right.")
	}
	return right("That lies within what these trials allow. This observer needs a stronger highlight than the first.")
}
