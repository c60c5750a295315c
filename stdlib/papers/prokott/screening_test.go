package prokott_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/papers/prokott"
	"github.com/sheen-lab/sheen/stdlib/table"
)

var paperScale = must(prokott.At("paper"))

func poolOf(scenes int) *table.Table {
	return table.New(table.Range("image", 2*scenes)).Derive("scene", "floor(image / 2)", "gloss", `ifelse(image % 2 == 0, "high", "low")`)
}

// answer gives each observer of a round their trials, which are wrong where an expression says so. It may use
// "turn", the observer's place in their sitting.
func answer(round *table.Table, wrong string) *table.Table {
	return round.Cross(table.New(table.Range("turn", int(round.Row(0).Float("observers"))))).Derive(
		"observer", `round + " " + text(sitting) + " " + text(turn)`, "response", `(gloss == "high") != (`+wrong+")").
		With("no_object", false).Select("round", "observer", "image", "gloss", "response", "no_object")
}

// ranked numbers the images of each class from 0.
func ranked(images *table.Table) *table.Table { return images.GroupBy("gloss").Derive("rank", "row()") }

func wantCounts(t *testing.T, what string, rows *table.Table, want string, keys ...string) {
	t.Helper()
	counts := rows.GroupBy(keys...).Summarise("count", "count()").Sort(keys...)
	if got := fmt.Sprint(counts.Col("count").Floats()); got != want {
		t.Errorf("%s by %v: got %s, want %s", what, keys, got, want)
	}
}

func TestScreeningHasThePapersCounts(t *testing.T) {
	pool, at := poolOf(74_961), paperScale
	random := must(at.Round("random", pool))
	wantCounts(t, "random images", random.Filter("observers == 10 && repeats == 4"), "[150 150]", "gloss")

	r11 := answer(ranked(must(at.Round("1.1", pool))), `rank < ifelse(gloss == "low", 587, 1817)`)
	flagged := r11.Tail(200).Select("image")
	r11 = r11.Derive("no_object", "row() >= count() - 200")
	wantCounts(t, "round 1.1", r11.Distinct("image", "gloss"), "[7500 7500]", "gloss")

	round := must(at.Round("1.2", pool, r11))
	second := must(prokott.Tally(r11)).SemiJoin(round, "image")
	wantCounts(t, "round 1.2", second, "[433 1817 1663 587]", "gloss", "errors")

	// High gloss has plenty in every bin. Low gloss has 10, 20 and 150 in the worst three, and then 200 in each.
	second = ranked(second.Sort("-errors")).Derive("further", `ifelse(rank < ifelse(gloss == "high", 250, 10), 5, `+
		`gloss == "high", ifelse(errors == 1, greatest(5 - floor(rank / 250), 0), 0), rank < 30, 4, rank < 180, 3, rank < 380, 2, rank < 787, 1, 0)`)
	r12 := answer(round.Join(second.Select("image", "further"), "image"), "turn < further")
	round = must(at.Round("1.3", pool, r11, r12))
	third := must(prokott.Tally(r11, r12)).SemiJoin(round, "image")
	wantCounts(t, "round 1.3", third, "[1500]", "answers")
	wantCounts(t, "its high gloss", third.Where("gloss", "high"), "[107 107 107 107 107 107 108]", "errors")
	wantCounts(t, "its low gloss", third.Where("gloss", "low"), "[107 107 156 200 150 20 10]", "errors")
	r13 := answer(round.Join(third.Select("image", "errors"), "image"), "turn < errors - 2")

	round = must(at.Round("2.1", pool, r11))
	wantCounts(t, "round 2.1", round.Distinct("image", "gloss").AntiJoin(r11, "image"), "[4500 12000]", "gloss")
	r21 := answer(ranked(round), `gloss == "low" && rank < 600`)
	round = must(at.Round("2.2", pool, r21))
	fifth := must(prokott.Tally(r21)).SemiJoin(round, "image")
	wantCounts(t, "round 2.2", fifth, "[750 150 600]", "gloss", "errors")
	r22 := answer(round, "turn < image % 14 / 2")

	all := table.Stack(r11, r12, r13, r21, r22)
	wantCounts(t, "observers", all.Distinct("round", "observer"), "[10 15 4 16 9]", "round")
	wantCounts(t, "sittings", all.GroupBy("observer", "gloss").Summarise("images", "distinct(image)"), "[108]", "images")
	if images, again := all.Distinct("image").Len(), all.SemiJoin(flagged, "image").Len(); images != 31_500 || again != 200 {
		t.Errorf("%d images were seen, and the 200 flagged ones %d times", images, again)
	}
	candidates := must(at.Shortlist(r11, r12, r13, r21, r22))
	wantCounts(t, "candidates", candidates.Filter("answers == 10"), "[100 100 100 100 100]", "bin")
}

func TestOneClassFillsInForTheOther(t *testing.T) {
	// Each bin has 120 images of each class, except that the glossiest has one of low gloss.
	images := poolOf(600).Derive("glossy", "2 * floor(scene / 120) + scene % 2").Filter(`gloss == "high" || scene <= 480`).
		Derive("round", `ifelse(gloss == "low" && scene % 3 == 0, "2.2", "1.3")`)
	fillers := poolOf(900).Filter(`gloss == "high" && scene >= 600`).With("glossy", 10).With("round", "2.2")
	answers := table.Stack(images, fillers).Cross(table.New(table.Range("turn", 10))).Derive("response", "turn < glossy")
	candidates := must(paperScale.Shortlist(answers))
	wantCounts(t, "candidates", candidates.AntiJoin(fillers, "image"), "[50 50 50 50 50 50 50 50 99 1]", "bin", "gloss")
	if wrong := candidates.Filter("bin != 1 + floor(image / 240)"); wrong.Len() > 0 {
		t.Errorf("these are in the wrong bin:\n%v", wrong)
	}
}

func TestCrowdIsCutTo64(t *testing.T) {
	// Observers 0 to 9 skip a trial, 10 to 19 repeat one, 20 to 27 fail the teapot and 26 to 34 the sandcastle.
	ratings := table.New(table.Range("observer", 99)).Cross(table.New(table.Range("trial", 503))).
		Filter("trial < 501 || trial == 501 && observer >= 10 || observer >= 10 && observer < 20").Derive("catch", "trial < 2",
		"correct", "ifelse(trial == 0, observer < 20 || observer > 27, trial == 1, observer < 26 || observer > 34, NA)")
	crowd := must(prokott.Exclusions(ratings, 500))
	wantCounts(t, "the crowd", crowd, "[15 64 20]", "verdict")
	if least := slices.Min(crowd.Where("verdict", "kept").Col("observer").Floats()); least != 35 {
		t.Errorf("observer %v was kept", least)
	}
}

func TestDiagnosticSetIsBalanced(t *testing.T) {
	// As in the paper, low gloss has no image in the top bin and ten in the next.
	rated := ranked(poolOf(500).Filter("image % 4 == 0 || image % 4 == 3")).Derive("rating",
		`ifelse(gloss == "high", 1 + rank / 62.25, rank < 10, 3.4, 1 + (rank - 10) / 100)`)
	chosen := must(paperScale.Choose(rated))
	wantCounts(t, "the diagnostic set", chosen.Where("set", "diagnostic"), "[10 10 10 10 10 10]", "bin", "gloss")
	wantCounts(t, "the kept set", chosen.Where("set", "kept"), "[10 10 10 10]", "bin", "gloss")
	if off := chosen.Filter("rating < 0.2 + 0.8 * bin - 1e-9 || rating >= 1 + 0.8 * bin - 1e-9"); off.Len() > 0 || chosen.Distinct("image").Len() != 100 {
		t.Errorf("an image is in both sets, or these are in the wrong bin:\n%v", off)
	}

	pool := poolOf(74_961)
	parts := pool.Join(must(prokott.Split(pool, rated)), "image")
	wantCounts(t, "the split", parts, "[134030 14892 1000]", "part")
	wantCounts(t, "its scenes", parts.GroupBy("scene").Summarise("parts", "distinct(part)"), "[74961]", "parts")
}

func TestRoundsAreFullWhateverTheAnswers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		at, errs := paperScale, random.Float64()
		at.Sitting = 1 + random.IntN(20)
		pool, answers := poolOf(26*at.Sitting), table.New()
		for _, name := range []string{"1.1", "1.2", "1.3", "2.1", "2.2"} {
			round := must(at.Round(name, pool, answers))
			if round.String() != must(at.Round(name, pool.Sample(pool.Len()), answers.Sample(answers.Len()))).String() {
				t.Errorf("round %s depends on the order of rows", name)
			}
			sittings := round.GroupBy("sitting", "gloss").Summarise("images", "distinct(image)", "trials", "count()")
			if off := sittings.With("n", at.Sitting).Filter("images != n || trials != n"); off.Len() > 0 {
				t.Fatalf("round %s with sittings of %d and %.2f errors:\n%v", name, at.Sitting, errs, off)
			}
			given := answer(round, "false").DeriveFunc("chance", func(table.Row) float64 { return random.Float64() })
			answers = table.Stack(answers, given.With("errs", errs).Derive("response", "response != (chance < errs)"))
		}
	}
}
