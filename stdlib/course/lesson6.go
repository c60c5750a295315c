package course

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// moment gives the mean of a power of the deviations, over a power of the standard deviation.
func moment(values []float64, power, over float64) float64 {
	return stat.Moment(power, values, nil) / math.Pow(stat.PopStdDev(values, nil), over)
}

func skewnessFunction(answer func([]float64) float64) Verdict {
	// So many values that dividing by n or by n − 1 makes no odds.
	inputs := [][]float64{
		slices.Repeat([]float64{12, 19, 84, 23, 14}, 400),
		slices.Repeat([]float64{0.9, 0.8, 0.85, 0.1}, 500),
		slices.Repeat([]float64{1, 2, 3}, 700),
	}
	moments := func(power, over float64) []float64 {
		return lists.Map(inputs, func(values []float64) float64 { return moment(values, power, over) })
	}
	k := key{
		right: moments(3, 3), tolerance: 0.01,
		moral: "Nowhere did your function ask where a pixel is.",
		mistakes: []mistake{
			{moments(3, 0), "Divide each deviation by the standard deviation before you cube it."},
			{moments(3, 1), "Cube the whole z score, and not just the deviation."},
			{moments(2, 2), "A square loses the sign, and so which side the tail is on. Cube the z scores."},
			{moments(1, 1), "The z scores themselves always average 0. Cube each one first."},
		},
		hint: "For each value, take away the mean, divide by the standard deviation, and cube. Then average.",
	}
	got := lists.Map(inputs, func(values []float64) float64 { return answer(slices.Clone(values)) })
	if math.Abs(got[0]/float64(len(inputs[0]))-k.right[0]) <= k.tolerance {
		return wrong("That is the sum of the cubes. Divide it by their number.")
	}
	return k.mark(got...)
}

func ruleAccuracy(answer float64, measured *table.Table) Verdict {
	all := measured.Derive("says", "skewness > 1", "glossy", `gloss == "glossy"`)
	verdicts := all.Filter("relief < 0.5")
	accuracy := summary(verdicts, "mean(says == glossy)")
	return key{
		right: one(accuracy), tolerance: twoDecimals,
		moral: "Set that beside the slider's figure for all the sheets. Flat ones catch fewer highlights.",
		mistakes: []mistake{
			{one(summary(all, "mean(says == glossy)")), "That is for all the sheets. Filter them by relief first."},
			{one(summary(verdicts.Filter("glossy"), "mean(says)")), "That is the hit rate. The rule is also right when it calls a matte sheet matte."},
			{one(summary(verdicts, "mean(says)")), "That is how often the rule says glossy. Compare what it says with the truth."},
			{one(summary(verdicts, "mean(says && glossy)")), "That counts only the hits. The rule is also right when it calls a matte sheet matte."},
			{one(1 - accuracy), "That is how often the rule is wrong."},
			{one(100 * accuracy), "Give a proportion, from 0 to 1."},
		},
		hint: "The rule is right when what it says equals the truth. Take the mean of that over the flat sheets.",
	}.mark(answer)
}

func fooledSkewness(answer, matte, glossy *img.Image) Verdict {
	if answer.Width != matte.Width || answer.Height != matte.Height {
		return wrong("Keep the picture's size, so that it can be compared with matte.")
	}
	grey := func(m *img.Image) []float64 { return pixels(m.Clip().Grey()) }
	forged := grey(answer)
	likeness, skewness := stat.Correlation(forged, grey(matte), nil), moment(forged, 3, 3)
	switch target := moment(grey(glossy), 3, 3); {
	case !(likeness > 0.5) || stat.Correlation(forged, grey(glossy), nil) > likeness:
		return wrong("This is no longer much like the matte sheet. Start from matte, borrow nothing from glossy, and change less.")
	case math.Abs(skewness-moment(grey(matte), 3, 3)) < 0.01:
		return wrong("The skewness has not moved. Brightness and contrast leave it alone: it needs a few pixels that stand far above the rest.")
	case skewness <= target:
		return wrong("Its skewness is %.2f, and the glossy sheet's is %.2f. Brighten fewer pixels, or brighten them more.", skewness, target)
	}
	return right("By its skewness this is now the glossier of the two. Do your eyes agree?")
}
