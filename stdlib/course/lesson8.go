package course

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func unfittedR2(answer float64, paired *table.Table) Verdict {
	rows := paired.Where("model", "skewness")
	human, predicted := rows.Col("human").Floats(), rows.Col("predicted").Floats()
	r := stat.Correlation(human, predicted, nil)
	return key{
		right: one(stat.RSquaredFrom(predicted, human, nil)), tolerance: twoDecimals,
		moral: "Below 0 is worse than guessing the mean. Now find its correlation, and see how much kinder that score is.",
		mistakes: []mistake{
			{one(r), "That is the correlation, which forgives a wrong scale. Use r2."},
			{one(r * r), "That is the correlation squared, which fits a line first. Use r2, which fits nothing."},
			{one(stat.RSquaredFrom(human, predicted, nil)), "The order matters: r2 takes what was observed first, and then the prediction."},
			{one(summary(paired, "r2(human, predicted)")), "That pools all the models. Keep only the rows of skewness."},
		},
		hint: "Keep the rows of paired whose model is skewness, and summarise them with r2.",
	}.mark(answer)
}

func standardError(answer func([]float64) float64) Verdict {
	inputs := [][]float64{{3, 5, 4, 8}, {12, 19, 84, 23, 14, 40, 31, 7, 55, 20}, {0.1, 0.9}}
	by := func(f func(sd, n float64) float64) []float64 {
		return lists.Map(inputs, func(values []float64) float64 { return f(stat.StdDev(values, nil), float64(len(values))) })
	}
	const fixed = "The number of values is typed in, as in the paper's slip. Let len count them."
	got := lists.Map(inputs, func(values []float64) float64 { return answer(slices.Clone(values)) })
	return key{
		right: by(func(sd, n float64) float64 { return sd / math.Sqrt(n) }), tolerance: exact,
		alsoRight: [][]float64{by(func(sd, n float64) float64 { return sd * math.Sqrt(n-1) / n })}, // the paper's sd divides by n
		moral:     "It counts its own values, so it will still be right when their number changes.",
		mistakes: []mistake{
			{by(func(sd, _ float64) float64 { return sd / math.Sqrt(50) }), fixed},
			{by(func(sd, _ float64) float64 { return sd / math.Sqrt(10) }), fixed},
			{by(func(sd, n float64) float64 { return sd / n }), "Divide by the square root of the number of values."},
			{by(func(sd, _ float64) float64 { return sd }), "That is the spread of the values. Their mean is surer than that, the more of them there are."},
		},
		hint: "Divide the standard deviation by the square root of the number of values.",
	}.mark(got...)
}

func meanOfInstances(answer float64, pairs *table.Table) Verdict {
	fits := pairs.GroupBy("instance").Summarise("r", "cor(human, predicted)").Sort("instance")
	ensemble := pairs.GroupBy("pair").Summarise("human", "mean(human)", "predicted", "mean(predicted)")
	return key{
		right: one(summary(fits, "mean(r)")), tolerance: 0.00051, // pooling the rows comes close
		moral: "The paper gives 0.70 for this. You have reproduced a published number from its raw data.",
		mistakes: []mistake{
			{one(summary(fits, "last(r)")), "That is the last instance alone, as in the paper's slip. Average all ten."},
			{one(summary(fits, "max(r)")), "That is the best instance alone. Average all ten."},
			{one(summary(pairs, "cor(human, predicted)")), "That pools all the rows into one correlation. Group by instance first."},
			{one(summary(ensemble, "cor(human, predicted)")), "That averages the predictions first, which scores a committee of networks. Score each, then average."},
		},
		hint: "Find a correlation for each instance, and then the mean of those ten, to at least three decimals.",
	}.mark(answer)
}
