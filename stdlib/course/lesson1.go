package course

import (
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func weberContrast(answer, peak, surround float64) Verdict {
	return key{
		right: one((peak - surround) / surround), tolerance: twoDecimals,
		moral: "Weber contrast has no upper limit, unlike Michelson's.",
		mistakes: []mistake{
			{one(peak - 1), "Go divides before it subtracts. Put round brackets around the difference."},
			{one((peak - surround) / (peak + surround)), "That is Michelson contrast. Weber's divides by the surround alone."},
			{one(peak / surround), "That is the ratio of the two. Take their difference first."},
			{one((surround - peak) / surround), "The sign is wrong: a highlight is brighter than its surround."},
			{one(float64(int((peak - surround) / surround))), "Dividing whole numbers drops the fraction. Use the variables, or write a decimal point."},
		},
		hint: "Take the difference between peak and surround, and divide it by the surround.",
	}.mark(answer)
}

func countAbove(answer func([]float64, float64) float64) Verdict {
	type input struct {
		values []float64
		limit  float64
	}
	inputs := []input{{[]float64{12, 19, 84, 23, 14}, 20}, {[]float64{9, 5, 5, 1, 7, 8}, 5}, {[]float64{1, 2, 3}, 10}, {[]float64{0.4, 0.9}, 0.1}}
	adding := func(part func(value, limit float64) float64) []float64 {
		return lists.Map(inputs, func(in input) (sum float64) {
			for _, value := range in.values {
				sum += part(value, in.limit)
			}
			return sum
		})
	}
	counts := adding(func(v, limit float64) float64 { return oneIf(v > limit) })
	return key{
		right: counts, tolerance: exact,
		moral: "It works on lists that you have not seen, too. Counting bright pixels like this measures how much of a surface is highlight.",
		mistakes: []mistake{
			{adding(func(v, limit float64) float64 { return oneIf(v >= limit) }), "Nearly. A value that equals the limit is not above it."},
			{adding(func(v, limit float64) float64 { return oneIf(v < limit) }), "This counts the values below the limit. Turn the comparison round."},
			{adding(func(v, limit float64) float64 { return v * oneIf(v > limit) }), "This adds up the values. To count them, add 1 for each."},
			{make([]float64, len(inputs)), "This always gives 0. Inside the loop, change the count with =, since := makes a new one that is then thrown away."},
			{lists.Map(counts, func(n float64) float64 { return min(n, 1) }), "This never counts beyond 1. Add to the count inside the loop, and return it only after the loop."},
		},
		hint: "Start a count at 0.0. Loop over values, add 1 if a value is above limit, and return the count at the end.",
	}.mark(lists.Map(inputs, func(in input) float64 { return answer(slices.Clone(in.values), in.limit) })...)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func observerMeans(answer, ratings *table.Table) Verdict {
	byObserver := func(expression string) []float64 {
		return ratings.GroupBy("observer").Summarise("value", expression).Sort("observer").Col("value").Floats()
	}
	k := key{
		right: byObserver("mean(rating)"), tolerance: twoDecimals,
		moral:    "People use a scale differently, which is why experiments compare each observer with themselves.",
		mistakes: []mistake{{byObserver("sum(rating)"), "These are sums. Ask for the mean."}},
		hint:     "The rows are right, but no column holds the mean of all of an observer's ratings.",
	}
	if !answer.Has("observer") || answer.Len() != len(k.right) {
		return wrong("The table should have a column observer, and one row for each of them. Group by that column alone, then summarise.")
	}
	verdict := wrong("%s", k.hint)
	for _, column := range numberColumns(answer.Sort("observer")) { // the student names the column
		if v := k.mark(column.Floats()...); verdict.Outcome != Right && v.Comment != k.hint {
			verdict = v
		}
	}
	return verdict
}
