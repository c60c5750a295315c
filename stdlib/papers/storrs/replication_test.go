package storrs_test

import (
	"math"
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/measure"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/papers/storrs"
	"github.com/sheen-lab/sheen/stdlib/render"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func expect[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// curves gives two instances of a model, each a little to one side of a curve.
func curves(scene int, model string, jitter float64, curve ...float64) *table.Table {
	return table.New(table.Range("step", 7), table.Numbers("mean", curve...)).Cross(table.New(table.Ints("instance", -1, 1))).
		With("jitter", jitter).Derive("predicted", "mean + instance * jitter").With("scene", scene).With("model", model)
}

func TestSequencesAreRankedAndShapedByThePapersRules(t *testing.T) {
	level := slices.Repeat([]float64{0.5}, 7)
	shapes := [][]float64{
		{0.44, 0.46, 0.48, 0.5, 0.52, 0.54, 0.56}, {0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8}, {0, 0.5, 0.8, 0.9, 0.8, 0.5, 0},
		{0.3, 0.2, 0.2, 0.25, 0.4, 0.7, 1}, {1, 0.85, 0.65, 0.5, 0.3, 0.15, 0},
	}
	var wins []*table.Table
	for scene, shape := range shapes {
		wins = append(wins, curves(scene, "pixelvae", 0.1, shape...), curves(scene, "resnet", 0.1, level...))
	}
	wins = append(wins, curves(5, "pixelvae", 0, shapes[1]...), curves(5, "resnet", 0, level...), curves(6, "pixelvae", 0, level...), curves(6, "resnet", 0, level...))
	ranked := must(storrs.RankSequences(table.Stack(wins...)))
	expect(t, "order", storrs.Scenes(ranked), 5, 2, 4, 3, 1, 0, 6)
	expect(t, "shapes", ranked.Sort("scene").Col("shape").Texts(), "flat", "linear", "concave", "convex", "other", "linear", "flat")
	// The interaction's sum of squares is 0.28 on 6 degrees of freedom, and the error's 0.28 on 14.
	if f := ranked.Where("scene", 1).Value("F"); math.Abs(f-14.0/6) > 1e-9 {
		t.Errorf("F is %v", f)
	}
}

func TestQuotasAreFilledFromTheTop(t *testing.T) {
	ranked := table.New(table.Range("scene", 14), table.Texts("shape",
		"other", "linear", "linear", "linear", "linear", "linear", "flat", "flat", "convex", "concave", "concave", "concave", "convex", "other"))
	chosen := storrs.ByQuota(ranked)
	expect(t, "scenes", storrs.Scenes(chosen), 1, 2, 3, 4, 6, 8, 9, 10, 12, 0)
	expect(t, "outside the quota", storrs.Scenes(chosen.Filter("!in_quota")), 0)
}

func TestPairsAreTakenAtTheDeciles(t *testing.T) {
	gloss := table.New(table.Range("scene", 200)).Cross(table.New(table.Ints("member", 1, 2))).With("group", 1).
		Derive("value", "5 + ifelse(member == 2, (200 - scene) * (scene % 2 - 0.5), 0)")
	expect(t, "scenes", storrs.Scenes(storrs.ByDecile(gloss)), 180, 160, 140, 120, 100, 80, 60, 40, 20, 0)
}

func TestPredictionsTakeThePublishedForm(t *testing.T) {
	t.Setenv("SHEEN_CACHE", t.TempDir())
	stimuli := must(storrs.Choice{Exp3a: []int{3}, Exp3b: []int{3}, Exp4: []int{0, 1, 2, 3}}.Stimuli(t.Context(), 8))
	pairs := stimuli.Factors.Where("experiment", "4").GroupBy("pair", "lighting", "differs").Summarise("reliefs", "distinct(relief)", "lights", "distinct(light + text(coalesce(lamp_elevation, 0)))")
	expect(t, "lighting", pairs.Col("lighting").Texts(), "hdri", "lamp", "hdri", "lamp")
	if pairs.Filter(`differs == "bump" && reliefs == 2 && lights == 1 || differs == "light" && reliefs == 1 && lights == 2`).Len() != 4 {
		t.Errorf("the pairs are\n%v", pairs)
	}
	ours := storrs.Predictions(stimuli.Factors.With("model", "flatter").With("instance", 1).Derive("value", "-relief"))
	expect(t, "wins", ours.Predicted(3).Where("model", "flatter").Where("sequence", "3b-3").Sort("step").Derive("wins", "round(6 * predicted)").Col("wins").Floats(), 6, 5, 4, 3, 2, 1, 0)
	expect(t, "constancy", ours.Predicted(3).Where("model", "ground_truth").Distinct("predicted").Col("predicted").Floats(), 0.5)
	expect(t, "differences", ours.Predicted(4).Col("predicted").Floats(), -0.5, -0.5, 0, 0, 0, 0, 0, 0)
	expect(t, "ratings", []int{ours.Predicted(1).Len()}, 2*50)
}

func TestTheCodeLearnsGlossWithoutLabels(t *testing.T) {
	t.Setenv("SHEEN_CACHE", t.TempDir())
	sheets := must(render.Set(t.Context(), storrs.Main(), render.Count(2600), render.Size(32)))
	training, probes := sheets.Head(1000), sheets.Filter("image >= 1000")
	vae := models.CompactVAE(sheets.Shape(), models.Seed(11))
	before := must(storrs.ReadOut(t.Context(), probes, "untrained", vae)).Value("accuracy")
	must(nn.Train(t.Context(), vae, training.WithFactors(training.Factors.With("gloss", "hidden")), nn.Steps(600), nn.Quiet()))
	readouts := must(storrs.ReadOut(t.Context(), probes, "trained", vae)).And(must(storrs.ReadOut(t.Context(), probes, "contrast", measure.RMSContrast())))
	after := readouts.Only("trained").Value("accuracy")
	if t.Logf("%.1f%% before training, and %.1f%% after", before, after); after < 95 || after < before+2 {
		t.Error("that is too little")
	}
	gloss := must(readouts.Only("trained").Gloss(t.Context(), probes)).Tail(400)
	if right := gloss.Summarise("right", `100 * mean((value > 0) == (gloss == "glossy"))`).Value("right"); math.Abs(right-after) > 1e-9 {
		t.Errorf("the sign of the predicted gloss is right for %v%%", right)
	}
}

func TestVariantsAtThePapersScaleAreThePapers(t *testing.T) {
	t.Setenv("SHEEN_CACHE", t.TempDir())
	variants := must(storrs.At("paper")).VariantJobs(must(render.Set(t.Context(), storrs.Main(), render.Count(1)))).Table()
	expect(t, "models", variants.Col("model").Texts(), storrs.Models().Where("role", "variant").Col("model").Texts()...)
	for condition, want := range map[string]int{
		`width == 48 && depth == 4`: 2, `width == 80 && depth == 2`: 2, `components == 30`: 1, `batch == 22`: 1, `rate > 0`: 28,
		`family == "PixelVAE" && abs(fade - rate / 200) < 1e-12`: 10, `family == "ResNet" && abs(fade - 4 * 0.00005) < 1e-12`: 1,
	} {
		expect(t, condition, []int{variants.Filter(condition).Len()}, want)
	}
}

func TestVerdictSaysWhoTheObserversWere(t *testing.T) {
	at := must(storrs.At("test"))
	at.Folder = t.TempDir()
	links := table.New(table.Texts("link", "logistic", "line"), table.Numbers("r2", 0.2, 0.1))
	must(at.Record("exp4 links", links.AsSimulated()))
	must(at.Record("variants", table.New(table.Ints("beat_every_resnet", 3))))
	must(at.Record("resnet test", table.New(table.Numbers("accuracy", 90))))
	must(at.Record("exp4 fit", table.New(table.Texts("model", "none"), table.Numbers("r", 1))))
	verdict := must(at.Verdict()).DropMissing("ours")
	expect(t, "statistics", verdict.Col("statistic").Texts(), "accuracy", "line r2", "logistic r2", "beat_every_resnet")
	expect(t, "ours", verdict.Col("ours").Floats(), 90, 0.1, 0.2, 3)
	expect(t, "observers", verdict.Col("observers").Texts(), "none", "simulated", "simulated", "people")
}

func TestLLELinksFarClusters(t *testing.T) {
	points := table.New(table.Range("i", 40)).Derive("x", "sin(i) + 100 * (i < 8)", "y", "cos(3 * i)", "z", "sin(7 * i)")
	expect(t, "rows", []int{must(storrs.LLE(t.Context(), points.Matrix("x", "y", "z"))).Len()}, 40)
}
