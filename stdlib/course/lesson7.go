package course

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/sheen-lab/sheen/stdlib/decode"
	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func reliefDecoding(answer float64, codes, otherCodes *mat.Dense, factors *table.Table) Verdict {
	var fits [2]*decode.Decoding
	for i, features := range []*mat.Dense{codes, otherCodes} {
		var err error
		if fits[i], err = decode.Regress(context.Background(), features, factors.Col("relief")); err != nil {
			return wrong("Relief cannot be read from these codes, so run the lesson's cells again: %v.", err)
		}
	}
	return key{
		right: one(fits[0].Value("r2")), tolerance: 0.03, // other folds are as good
		moral: "Nobody mentioned relief to this network. Try the supervised one's codes as well.",
		mistakes: []mistake{
			{one(fits[0].Value("r")), `That is the correlation. Take "r2".`},
			{one(fits[1].Value("r2")), "That is the supervised network's score. Use the codes of the one that had no labels."},
			{one(fits[0].Value("rmse")), `That is the error in centimetres. Take "r2".`},
		},
		hint: `Call decode.Regress as the lesson called decode.Classify, but with the column relief, and take its "r2".`,
	}.mark(answer)
}

func shuffledLabels(answer *table.Column, factors *table.Table) Verdict {
	got, truth := answer.Texts(), factors.Col("gloss").Texts()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(truth))) {
		return wrong("A shuffle keeps every label of the column gloss, and changes only their order.")
	}
	glossy := func(labels []string) []float64 {
		return lists.Map(labels, func(label string) float64 { return oneIf(label == "glossy") })
	}
	// Five standard errors: a fair shuffle is refused less than once in a million.
	if math.Abs(stat.Correlation(glossy(got), glossy(truth), nil)) > 5/math.Sqrt(float64(len(truth))) {
		return wrong("These labels still go with their images. Draw all the rows in a random order, and then take the column.")
	}
	if slices.IsSorted(got) {
		return wrong("These labels are sorted. Put them in a random order.")
	}
	return right("With these labels the read-out should be near chance. If it were not, the analysis itself would be leaking the answer.")
}

func flatGlossyAccuracy(answer float64, verdicts *table.Table) Verdict {
	among := func(condition string) []float64 { return one(summary(verdicts.Filter(condition), "mean(correct)")) }
	accuracy := among(`gloss == "glossy" && relief < 0.4`)
	return key{
		right: accuracy, tolerance: twoDecimals,
		moral: "Set that beside its accuracy on all the sheets. A high average can hide a weak spot.",
		mistakes: []mistake{
			{among("relief < 0.4"), "That includes the matte sheets. Join two conditions with &&."},
			{among(`gloss == "glossy"`), "That includes the bumpy sheets. Join two conditions with &&."},
			{among(`gloss == "glossy" || relief < 0.4`), "|| means or. For both conditions at once, use &&."},
			{one(100 * accuracy[0]), "Give a proportion, from 0 to 1."},
		},
		hint: "Filter verdicts to the sheets that are both glossy and flat, and take the mean of correct.",
	}.mark(answer)
}
