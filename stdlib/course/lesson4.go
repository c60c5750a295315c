package course

import (
	"math"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// change is the expression for the mean rating at a factor's highest level, less that at its lowest.
func change(factor string) string {
	at := func(end string) string {
		return "mean(ifelse(" + factor + " == " + end + "(" + factor + "), rating, NA))"
	}
	return at("max") + " - " + at("min")
}

func materialEffect(answer float64, ratings *table.Table) Verdict {
	effect := summary(ratings, change("smoothness"))
	return key{
		right: one(effect), tolerance: 2 * twoDecimals, // a difference of two copied numbers
		moral: "That is what a real change of material does to the ratings. How large is the effect of relief beside it?",
		mistakes: []mistake{
			{one(-effect), "The sign is wrong. Take the roughest material's mean from the smoothest's."},
			{one(summary(ratings, change("relief"))), "That is the effect of relief, which is shape. The material is in the column smoothness."},
		},
		hint: "Find the mean rating at the highest smoothness and at the lowest, and subtract.",
	}.mark(answer)
}

func observersFooled(answer float64, ratings *table.Table) Verdict {
	effects := ratings.GroupBy("observer").Summarise("effect", change("relief"))
	count := func(condition string) []float64 { return one(float64(effects.Filter(condition).Len())) }
	return key{
		right: count("effect > 0.8"), tolerance: exact,
		moral: "A mean can come from everyone or from a few, so it is always worth counting.",
		mistakes: []mistake{
			{count("effect > 0"), "That is everyone whose effect is above 0. Count only those above 0.8."},
			{count("effect <= 0.8"), "Those are the others. Turn the comparison round."},
			{one(count("effect > 0.8")[0] / float64(effects.Len())), "That is their share of the class. Give the number of observers."},
		},
		hint: "The table effects has a row for each observer. Filter it, and count the rows that are left.",
	}.mark(answer)
}

func lightTest(answer float64, ratings *table.Table) Verdict {
	first := ratings.Col("light").Text(0)
	marked := ratings.With("one_light", first)
	const a, b = "ifelse(light == one_light, rating, NA)", "ifelse(light != one_light, rating, NA)"
	paired := func(difference string) []float64 {
		return one(math.Abs(summary(marked.GroupBy("observer").Summarise("d", difference), "mean(d) / sem(d)")))
	}
	unpaired := func(t *table.Table, a, b string) []float64 {
		return one(math.Abs(summary(t, "(mean("+a+") - mean("+b+")) / sqrt(pow(sem("+a+"), 2) + pow(sem("+b+"), 2))")))
	}
	return key{
		right: paired("mean(" + a + ") - mean(" + b + ")"), tolerance: twoDecimals,
		moral: "Look at its p as well. The simulated class ignores the light, so any difference there is chance. People need not ignore it.",
		mistakes: []mistake{
			{unpaired(marked, a, b), "This treats every trial as a different person. Each observer saw both lights, so pair by observer."},
			{unpaired(marked.GroupBy("observer").Summarise("a", "mean("+a+")", "b", "mean("+b+")"), "a", "b"),
				"This compares two separate groups. Each observer saw both lights, so pair by observer."},
			{paired(change("relief")), "That is the test of relief. Now compare the two lights."},
		},
		hint: `Use the paired test on all of ratings, with the column light, and take its "t".`,
	}.mark(math.Abs(answer)) // which light comes first is of no account
}
