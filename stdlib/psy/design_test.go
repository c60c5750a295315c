package psy

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/stats"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func TestSchedulesAreBalanced(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 20 {
		groups, size, repeats := 1+random.IntN(4), 2+random.IntN(4), 2+2*random.IntN(2)
		e := Choice(patches(groups*size, size, 4), "group").Repeats(repeats).Blocks("group").Seed(int(random.Uint64())).Catch(patches(4, 2, 4))
		rows := must(e.Simulate(t.Context(), Observer{Sees: "grey"}, 3))
		pairs := rows.Filter("!catch").GroupBy("observer", "image_a", "image_b").Summarise("n", "count()", "left", `sum(side == "left")`)
		if pairs.Len() != 3*groups*size*(size-1)/2 || pairs.With("repeats", repeats).Filter("n != repeats || 2*left != n || image_a >= image_b").Len() > 0 {
			t.Fatal(pairs)
		}
		if blocks := slices.Compact(rows.Filter("!catch").Where("observer", "simulated 2").Col("group").Floats()); len(blocks) != groups {
			t.Errorf("the blocks come as %v", blocks)
		}
		if rows.Filter("catch && correct").Len() != 3*2 || rows.Filter("!response").Len() > 0 {
			t.Error(rows)
		}
	}
}

func TestEveryOrderIsAsLikely(t *testing.T) {
	d, counts := must(Rating(patches(3, 1, 4), 5).design()), map[string]float64{}
	const draws = 6000
	for number := range draws {
		counts[fmt.Sprint(d.schedule(sourceOf(number)))]++
	}
	for order, count := range counts {
		if len(counts) != 6 || math.Abs(count-draws/6) > 120 { // four standard deviations
			t.Errorf("%s came %v times, of %d orders", order, count, len(counts))
		}
	}
}

func TestASimulatedThresholdIsRecovered(t *testing.T) {
	// With a noise of 3 on each image, a difference is judged rightly with chance Φ(difference / 3√2).
	const noise = 3.0
	want := 0.6744898 * noise * math.Sqrt2
	e := Choice(patches(9, 9, 4)).Against("image == 4").Repeats(100)
	responses := must(e.Simulate(t.Context(), Observer{Sees: "grey", Noise: noise}, 20)).Derive("difference", "grey_b - grey_a")
	fits := must(stats.Psychometric(t.Context(), responses, "response", "difference",
		stats.YesNo(), stats.Sigmoid("normal"), stats.ThresholdAt(0.75), stats.By("observer")))
	if covered := fits.With("want", want).Filter("low < want && want < high && high - low < 2").Len(); covered < 17 {
		t.Errorf("%d of 20 intervals hold %v:\n%v", covered, want, fits)
	}
	if !strings.Contains(responses.GroupBy("difference").Summarise("p", "mean(response)").String(), table.SimulatedNote) {
		t.Error("a summary does not say that it is simulated")
	}
}

func TestSimulatedObserversOfEachTask(t *testing.T) {
	images := patches(15, 5, 8)
	corner := func(image *img.Image) float64 { return float64(img.Byte(image.Pix[0])) }
	for want, c := range map[string]struct {
		experiment *Experiment
		observer   Observer
	}{
		"response == 1 + round((grey - 10) / 28 * 4)":                    {Rating(images, 5), Observer{Image: corner}},
		"response == (grey > 21) && correct == (grey < 21 || grey > 30)": {YesNo(images).Correct("grey > 30"), Observer{Sees: "grey", Criterion: 21}},
		"no_object == (image == 3)":                                      {YesNo(images).NoObject(), Observer{Sees: "grey", NoObject: "image == 3"}},
		"response == 5 - image % 5 && correct":                           {Order(images, "group").Correct("-grey"), Observer{Sees: "-grey"}},
		"response == (group > 0)":                                        {Video(images, "group"), Observer{Video: func(f []*img.Image) float64 { return corner(f[4]) }, Criterion: 20}},
		"response && correct && grey_foil == grey_sample + 4":            {Match(patches(6, 3, 8), "group"), Observer{Sees: "grey"}},
		"!response": {Match(patches(6, 3, 8), "group"), Observer{Apart: func(a, b *img.Image) float64 { return corner(a) - corner(b) }}},
		"height == 0.5 && abs(response - 0.5) <= 0.25": {Triangle(images), Observer{Sees: "grey", Height: "0.5"}},
	} {
		responses := must(c.experiment.Simulate(t.Context(), c.observer, 2))
		if responses.Len() == 0 || responses.Filter("simulated && missing(rt) && "+want).Len() != responses.Len() {
			t.Errorf("not every row has %s:\n%v", want, responses)
		}
	}
	lapsing := must(YesNo(images).Correct("true").Repeats(400).Simulate(t.Context(), Observer{Sees: "grey", Lapse: 0.2}, 1))
	if share := lapsing.Summarise("share", "mean(correct)").Value("share"); math.Abs(share-0.9) > 0.015 {
		t.Errorf("an observer who lapses on a fifth of trials got %v right", share)
	}
}

func TestATrianglesHeightHasItsOwnNoise(t *testing.T) {
	placed := must(Triangle(patches(2, 1, 4)).Repeats(1000).Simulate(t.Context(), Observer{Sees: "grey", Height: "0.5", HeightNoise: 0.1}, 1))
	if spread := placed.Summarise("sd", "sd(height)").Value("sd"); math.Abs(spread-0.1) > 0.006 {
		t.Errorf("the heights have a standard deviation of %v", spread)
	}
}

func TestAFactorNeverTakesTheNameOfAnotherColumn(t *testing.T) {
	images := patches(2, 1, 4).WithFactors(table.New(table.Texts("response", "01", ""), table.Bools("age", true, false)))
	rows := must(Rating(images, 3).Details("age").Simulate(t.Context(), Observer{Sees: "grey"}, 1)).Sort("image")
	if got := fmt.Sprint(rows.Col("stimulus_response").Texts(), rows.Col("stimulus_age").Texts(), rows.Col("response").Texts()); got != "[01 ] [true false] [1 3]" {
		t.Error(got)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	images := patches(7, 3, 4)
	for want, build := range map[string]func() *Experiment{
		"from 2 to 9, not 10":            func() *Experiment { return Rating(images, 10) },
		"nil":                            func() *Experiment { return YesNo(nil) },
		`nearest is "group"`:             func() *Experiment { return Choice(images, "grup") },
		"1 images agree with image 6":    func() *Experiment { return Match(images, "group") },
		"takes 2 labels, not 3":          func() *Experiment { return Rating(images, 5).Labels("a", "b", "c") },
		"NoObject does not apply":        func() *Experiment { return Rating(images, 5).NoObject() },
		"must be true or false":          func() *Experiment { return YesNo(images).Correct("grey") },
		"needs the right answers":        func() *Experiment { return YesNo(images).Feedback() },
		"must have one standard":         func() *Experiment { return Choice(images).Against("grey > 12") },
		"catch trials take 2 images":     func() *Experiment { return Choice(images).Catch(images) },
		"takes the answers that pass":    func() *Experiment { return Rating(images, 5).Catch(images) },
		"the limit is 20000":             func() *Experiment { return YesNo(images).Repeats(3000) },
		"over 20000 pairs":               func() *Experiment { return Choice(patches(300, 1, 1)) },
		`cannot be called "rt"`:          func() *Experiment { return YesNo(images).Details("rt") },
		"must be from 0.01 to 120, not ": func() *Experiment { return YesNo(images).Degrees(math.NaN()) },
	} {
		checkError(t, func() (err error) {
			defer func() {
				if failure := recover(); failure != nil {
					err = failure.(error)
				}
			}()
			return errorOf(build().Display())
		}(), want)
	}
	checkError(t, errorOf(YesNo(images).Simulate(t.Context(), Observer{}, 1)), "one of Sees")
	checkError(t, errorOf(YesNo(images).Simulate(t.Context(), Observer{Sees: "log(image)"}, 1)), "impression of image 0")
}

func Example() {
	responses, err := Rating(patches(3, 1, 8), 5).Repeats(2).Simulate(context.Background(), Observer{Sees: "grey"}, 4)
	if err != nil {
		panic(err)
	}
	fmt.Println(responses.GroupBy("grey").Summarise("rating", "mean(response)").Sort("grey"))
	// Output:
	// grey  rating
	//   10       1
	//   12       3
	//   14       5
	// Includes simulated responses, not people's.
}

func TestSchedulesDoNotGiveAwayTheMatches(t *testing.T) {
	onLeft := func(p *plan, schedule int) (sides []bool) {
		for _, s := range p.schedules[schedule]() {
			sides = append(sides, s.clips[0] == p.Trials[s.trial].Clips[1])
		}
		return sides
	}
	given, guessed := newPlan(must(Match(patches(120, 3, 4), "group").design())), newPlan(must(Match(patches(120, 3, 2), "group").design()))
	if slices.Equal(onLeft(given, 0), onLeft(guessed, 0)) {
		t.Error("other images with the same seed have their matches on the same sides")
	}
	counts, total := map[int]bool{}, 0
	for schedule := range given.schedules {
		count := len(slices.DeleteFunc(onLeft(given, schedule), func(left bool) bool { return !left }))
		counts[count], total = true, total+count
	}
	if len(counts) < 10 || math.Abs(float64(total)-256*20) > 200 { // four standard deviations
		t.Errorf("the matches are on the left %d times, in schedules of %v", total, counts)
	}
}

func TestAFactorKeepsTheOrderOfItsLevels(t *testing.T) {
	images := patches(3, 1, 4).WithFactors(table.New(table.Texts("relief", "mid", "low", "high")).Order("relief", "low", "mid", "high"))
	e := YesNo(images).Catch(images, 1)
	rows := must(e.Simulate(t.Context(), Observer{Sees: "image"}, 1)).Filter("!catch").Sort("relief")
	if got := fmt.Sprint(rows.Col("relief").Texts(), must(e.design()).tabulate(nil, false).Len()); got != "[low mid high] 0" {
		t.Error(got)
	}
}
