package decode_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/decode"
	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func noise(seed uint64, rows, columns int) *mat.Dense {
	random, m := rand.New(rand.NewPCG(seed, 1)), mat.NewDense(rows, columns, nil)
	m.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, m)
	return m
}

// cycle returns i / run % period for each of n rows.
func cycle(name string, n, run, period int) *table.Column {
	values := make([]int, n)
	for i := range values {
		values[i] = i / run % period
	}
	return table.Ints(name, values...)
}

// views returns four rows for each of 60 scenes, which differ by a jitter and know nothing of their class.
func views(jitter float64) (*mat.Dense, *table.Table) {
	scenes, features := noise(1, 60, 100), noise(2, 240, 100)
	features.Apply(func(i, j int, v float64) float64 { return scenes.At(i/4, j) + jitter*v }, features)
	return features, table.New(cycle("scene", 240, 4, 60), cycle("gloss", 240, 4, 2))
}

func wantChance(t *testing.T, what string, d *decode.Decoding, method string) {
	t.Helper()
	if d.Value("low") > d.Value("chance") || d.Value("high") < d.Value("chance") || !strings.Contains(d.Method, method) {
		t.Errorf("%s should be at chance, and say %q:\n%v", what, method, d)
	}
}

func TestScenesAndCopiesDoNotLeak(t *testing.T) {
	ctx := t.Context()
	features, factors := views(0.1)
	if leak := must(decode.Classify(ctx, features, factors.Col("gloss"), decode.Ungrouped())); leak.Value("accuracy") < 0.95 {
		t.Fatalf("these scenes should leak:\n%v", leak)
	}
	d := must(decode.Classify(ctx, features, factors.Col("gloss")))
	wantChance(t, "the default", d, "5 stratified folds, grouped by scene (60 groups)")
	if folds := d.Predictions.Distinct("scene", "fold").Len(); folds != 60 {
		t.Errorf("60 scenes are in %d folds", folds)
	}
	objects := factors.Rename("scene", "object")
	wantChance(t, "a named group", must(decode.Classify(ctx, features, objects.Col("gloss"), decode.Groups("object"))), "grouped by object")
	wantChance(t, "a group's column", must(decode.Classify(ctx, features, cycle("gloss", 240, 4, 2), decode.Groups(objects.Col("object")))), "60 groups")
	copies, _ := views(0)
	wantChance(t, "copies", must(decode.Classify(ctx, copies, cycle("gloss", 240, 4, 2))), "identical features (60 groups)")
	wantChance(t, "narrow copies", must(decode.Classify(ctx, copies.Slice(0, 240, 0, 3), cycle("gloss", 240, 4, 2))), "identical features (60 groups)")
	if r := must(decode.Regress(ctx, features, factors.Col("gloss"))); r.Value("r2") > 0.1 {
		t.Errorf("a regression leaks:\n%v", r)
	}
}

func TestAnImageSetBringsItsScenes(t *testing.T) {
	features, _ := views(0.1)
	set := must(imageset.Make(t.Context(), imageset.Recipe{Scenes: 60, Draw: func(_ context.Context, scene int) (items []imageset.Item, _ error) {
		for view := range 4 {
			picture := img.FromMatrix(mat.NewDense(10, 10, features.RawRowView(4*scene+view)), img.Linear)
			items = append(items, imageset.Item{Frame: &img.Frame{Image: picture}, Factors: []imageset.Factor{{Name: "glossy", Value: scene%2 == 0}}})
		}
		return items, nil
	}}))
	wantChance(t, "codes", must(decode.Classify(t.Context(), features, set.Factors.Col("glossy"))), "grouped by scene")
	wantChance(t, "pixels", must(decode.Classify(t.Context(), set, cycle("gloss", 240, 4, 2))), "grouped by scene")
	measures := set.Factors.Derive("hint", "number(text(scene % 2))").Put(table.FromMatrix(features).Columns()...)
	if _, err := decode.Classify(t.Context(), measures, measures.Col("glossy")); err == nil || !strings.Contains(err.Error(), "decode.Columns") {
		t.Errorf("factors passed for features: %v", err)
	}
	d := must(decode.Classify(t.Context(), measures.Drop("hint"), set.Factors.Col("glossy")))
	if wantChance(t, "a table of measures", d, "grouped by scene"); d.Value("features") != 100 {
		t.Errorf("got %v features, want 100", d.Value("features"))
	}
	if names := must(decode.PCA(t.Context(), set, decode.Components(2))).Scores.Names(); !slices.Equal(names, []string{"image", "scene", "glossy", "pc1", "pc2"}) {
		t.Errorf("the scores have the columns %v", names)
	}
}

func TestLabelsAreMatchedToTheirFeatures(t *testing.T) {
	ctx := t.Context()
	factors := table.New(table.Range("image", 120), cycle("scene", 120, 2, 60), cycle("gloss", 120, 2, 2), cycle("relief", 120, 1, 7))
	measures := factors.Put(table.FromMatrix(noise(6, 120, 3)).Columns()...).Derive("x1", "x1 + 20*gloss")
	scores := must(decode.PCA(ctx, measures, decode.Labels(factors))).Scores
	for name, labels := range map[string]*table.Table{
		"sorted":   factors.Sort("gloss"),
		"filtered": factors.Filter("relief > 1"),
		"derived":  factors.Derive("other", "relief > 1"),
		"joined":   table.New(table.Texts("observer", "a", "b")).Cross(factors).Sample(200),
	} {
		for _, features := range []any{measures, scores} {
			d := must(decode.Classify(ctx, features, labels.Col("gloss")))
			if d.Value("accuracy") != 1 || d.Value("features") != 3 || d.Predictions.Distinct("scene", "fold").Len() != labels.Distinct("scene").Len() {
				t.Errorf("%s labels of a %T:\n%v", name, features, d)
			}
		}
	}
	backwards := must(decode.PCA(ctx, measures, decode.Labels(factors.Sort("-image")))).Scores
	agree(t, "scores in the labels' order", backwards.Sort("image").Col("pc1").Floats(), scores.Col("pc1").Floats(), 1e-9)
	for i, pair := range [][2]*table.Table{{measures.Drop("image", "scene"), factors}, {measures, factors.Select("image", "gloss")}, {measures, factors.Drop("scene")}} {
		if d, err := decode.Classify(ctx, pair[0], pair[1].Col("gloss")); err == nil || !strings.Contains(err.Error(), "decode.Columns") {
			t.Errorf("in case %d a factor passed for a feature: %v, %v", i, d, err)
		}
	}
	files := [2]*table.Table{measures.Select("image", "x1", "x2").Rename("image", "id"), factors.Rename("image", "id").Sort("relief")}
	if d := must(decode.Classify(ctx, files[0], files[1].Col("gloss"))); d.Value("accuracy") != 1 || d.Value("features") != 2 {
		t.Errorf("two files with ids:\n%v", d)
	}
	if _, err := decode.Classify(ctx, measures, factors.Derive("scene", "59 - scene").Col("gloss")); err == nil || !strings.Contains(err.Error(), "no partner") {
		t.Errorf("the labels of other images gave %v", err)
	}
}

func TestAColumnThatGivesTheLabelsAwayIsRefused(t *testing.T) {
	ctx := t.Context()
	data := table.FromMatrix(noise(7, 200, 4))
	numbered := data.Put(table.Range("id", 200))
	for column, c := range map[string]struct {
		features *table.Table
		labels   *table.Column
	}{
		"x2":   {data, data.Derive("high", "x2 > 0").Col("high")},
		"id":   {numbered, cycle("class", 200, 50, 4)},
		"code": {data.Put(cycle("code", 200, 1, 3)), cycle("class", 200, 1, 3)},
	} {
		if _, err := decode.Classify(ctx, c.features, c.labels); err == nil || !strings.Contains(err.Error(), `"`+column+`" alone`) {
			t.Errorf("%s: %v", column, err)
		}
	}
	if _, err := decode.Regress(ctx, data, data.Derive("y", "exp(-x3)").Col("y")); err == nil || !strings.Contains(err.Error(), `"x3" alone`) {
		t.Errorf("a derived quantity: %v", err)
	}
	must(decode.Classify(ctx, numbered, cycle("class", 200, 50, 4), decode.Columns("id")))
	must(decode.Classify(ctx, numbered.Head(6), cycle("class", 6, 3, 2)))
}

func TestScenesAreFoundInFilesAndStacks(t *testing.T) {
	features, factors := views(0.1)
	wantChance(t, "a capital", must(decode.Classify(t.Context(), features, factors.Rename("scene", "Scene").Col("gloss"))), "grouped by Scene")
	stacked := table.Stack(factors.Head(40), factors.Tail(200).Rename("scene", "image"))
	wantChance(t, "a stack", must(decode.Classify(t.Context(), features, stacked.Col("gloss"))), "by scene and by image (60 groups)")
}

func TestCoarseFeaturesAreNotCopies(t *testing.T) {
	ratings := table.New(cycle("a", 200, 1, 2), cycle("b", 200, 2, 5)).Matrix("a", "b")
	if d := must(decode.Classify(t.Context(), ratings, cycle("class", 200, 1, 2))); d.Value("groups") != 200 || d.Value("accuracy") != 1 {
		t.Error(d)
	}
}

func TestIntervalsCoverChanceForShuffledLabels(t *testing.T) {
	const runs = 200
	for name, labels := range map[string]*table.Column{
		"equal": cycle("class", 100, 1, 2), "three": cycle("class", 100, 1, 3), "unequal": cycle("class", 100, 88, 2),
	} {
		var misses, mean float64
		for seed := range uint64(runs) {
			d := must(decode.Classify(t.Context(), noise(seed, 100, 5), labels))
			if mean += (d.Value("accuracy") - d.Value("chance")) / runs; d.Value("low") > d.Value("chance") || d.Value("high") < d.Value("chance") {
				misses++
			}
		}
		if t.Logf("%s: %v misses, %+.3f from chance", name, misses, mean); misses > 0.075*runs || math.Abs(mean) > 0.02 {
			t.Errorf("%s classes are not at chance", name)
		}
	}
}

func TestGuessingTheCommonClassScoresChance(t *testing.T) {
	d := must(decode.Classify(t.Context(), noise(3, 400, 2), cycle("class", 400, 380, 2), decode.Unweighted()))
	if right := d.Predictions.Summarise("right", "mean(correct)").Value("right"); right != 0.95 || d.Value("accuracy") != 0.5 || d.Value("high") < 0.6 {
		t.Errorf("%v of the rows are right:\n%v", right, d)
	}
	if counts := d.Confusion.Col("count").Floats(); !slices.Equal(counts, []float64{380, 0, 20, 0}) {
		t.Errorf("the confusion is %v", counts)
	}
	for _, n := range d.Predictions.GroupBy("fold", "class").Summarise("n", "count()").Col("n").Floats() {
		if n != 76 && n != 4 {
			t.Errorf("a fold has %v rows of a class", n)
		}
	}
}

// Whatever is fitted outside the fold would differ from a fit to its training rows alone.
func TestEachFoldIsFittedWithoutItsRows(t *testing.T) {
	ctx, options := t.Context(), []decode.Option{decode.Logistic(), decode.Variance(0.8)}
	data := table.FromMatrix(noise(4, 90, 12)).Derive("class", `ifelse(x1 > 1, NA, ifelse(x2 + x3 > 0, "glossy", "matte"))`)
	d := must(decode.Classify(ctx, data, data.Col("class"), append(options, decode.Folds(3), decode.Repeats(2))...))
	if missing := data.Filter("missing(class)").Len(); int(d.Value("dropped")) != missing || d.Predictions.Len() != 180 || len(d.Models) != 6 {
		t.Fatalf("%d predictions of %d models:\n%v", d.Predictions.Len(), len(d.Models), d)
	}
	second := d.Predictions.Filter("repeat == 2")
	agree(t, "the order", second.Col("x1").Floats(), data.Col("x1").Floats(), 0)
	train, test := second.Filter("fold != 3").Select(data.Names()...), second.Filter("fold == 3")
	alone := must(must(decode.FitClassifier(ctx, train, train.Col("class"), options...)).Predict(ctx, test))
	agree(t, "decisions", test.Col("decision_glossy").Floats(), alone.Col("decision_glossy").Floats(), 1e-6)
	if slices.Equal(second.DropMissing("fold").Col("fold").Floats(), d.Predictions.Head(90).DropMissing("fold").Col("fold").Floats()) {
		t.Error("the repeats have the same folds")
	}
}

func TestHoldoutAndRegression(t *testing.T) {
	data := table.FromMatrix(noise(5, 2000, 3)).Derive("y", "10 + x1 + x2 + x3 * sqrt(2)")
	d := must(decode.Regress(t.Context(), data, data.Col("y"), decode.Columns("x1", "x2"), decode.Holdout(0.25)))
	held := d.Predictions.DropMissing("predicted")
	if held.Len() != 500 || len(d.Models) != 1 || d.Value("low") > 0.5 || d.Value("high") < 0.5 || d.Value("high")-d.Value("low") > 0.15 {
		t.Errorf("%d rows were held out, and half the variance can be explained:\n%v", held.Len(), d)
	}
	agree(t, "r2", []float64{d.Value("r2")}, held.Summarise("r2", "r2(y, predicted)").Col("r2").Floats(), 1e-12)
}

func TestDirectionPointsTowardsItsClass(t *testing.T) {
	x := [][]float64{{0, 0}, {0, 1}, {2, 0}, {2, 1}}
	model := must(decode.FitClassifier(t.Context(), x, table.Texts("gloss", "matte", "matte", "glossy", "glossy")))
	agree(t, "towards glossy", must(model.Direction("glossy")), []float64{1, 0}, 1e-4)
	agree(t, "towards matte", must(model.Direction("matte")), []float64{-1, 0}, 1e-4)
}
