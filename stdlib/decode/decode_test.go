package decode_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/sheen-lab/sheen/stdlib/decode"
	"github.com/sheen-lab/sheen/stdlib/npy"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// graded returns correlated features, whose sources fall in strength as a power of their number.
func graded(rows, columns int, power float64) *mat.Dense {
	sources, features := noise(6, rows, 40), &mat.Dense{}
	sources.Apply(func(_, k int, v float64) float64 { return v * math.Pow(float64(k+1), -power) }, sources)
	features.Mul(sources, noise(7, 40, columns))
	return features
}

// These are large enough for float32 and for Lanczos's method; the steep one must fall back on float64, and the
// last is taken in blocks.
func TestLargePCAAgreesWithTheSVD(t *testing.T) {
	for _, x := range []*mat.Dense{graded(400, 270, 0.5), graded(270, 400, 0.5), graded(400, 270, 4), graded(520, 600, 0.5), graded(2000, 70, 1), graded(53_000, 40, 1)} {
		var svd stat.PC
		var axes mat.Dense
		svd.PrincipalComponents(x, nil)
		svd.VectorsTo(&axes)
		pca := must(decode.PCA(t.Context(), x, decode.Components(10)))
		for k, variance := range svd.VarsTo(nil)[:10] {
			agree(t, "variance", pca.Col("variance").Floats()[k:k+1], []float64{variance}, 1e-5)
			agree(t, "cosine", []float64{math.Abs(mat.Dot(pca.Axes.RowView(k), axes.ColView(k)))}, []float64{1}, 1e-6)
		}
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	x := graded(80, 6, 0.5)
	for _, unit := range []float64{1e-100, 1e100} {
		var scaled mat.Dense
		scaled.Scale(unit, x)
		for name, embed := range map[string]func(context.Context, any, ...decode.Option) (*decode.Embedding, error){
			"MDS": decode.MDS, "ClassicalMDS": decode.ClassicalMDS, "LLE": decode.LLE, "TSNE": decode.TSNE,
		} {
			tolerance := map[bool]float64{true: 0.1, false: 1e-4}[name == "TSNE"] // which magnifies rounding
			agree(t, name, []float64{must(embed(t.Context(), &scaled)).Loss}, []float64{must(embed(t.Context(), x)).Loss}, tolerance)
		}
	}
}

func TestMDSRecoversAMap(t *testing.T) {
	ctx := t.Context()
	places := noise(8, 300, 2)
	places.SetRow(1, places.RawRowView(0))
	distances := must(decode.Dissimilarity(ctx, places))
	found := must(decode.MDS(ctx, distances, decode.Dimensions(3), decode.Starts(2)))
	agree(t, "distances", flatten(must(decode.Dissimilarity(ctx, found))), flatten(distances), 1e-4)
	squares := must(decode.Dissimilarity(ctx, places.Slice(0, 60, 0, 2), decode.Measure("sqeuclidean")))
	if ordinal, metric := must(decode.MDS(ctx, squares, decode.NonMetric())).Loss, must(decode.MDS(ctx, squares)).Loss; ordinal > 0.01 || metric < 0.1 {
		t.Errorf("squared distances have the stress %v by their order and %v by their values", ordinal, metric)
	}
}

func TestConditionsKeepTheirLabels(t *testing.T) {
	ctx := t.Context()
	data := table.New(table.Texts("material", "wax", "clay", "wax", "glass", "tin", ""), table.Bools("glossy", false, false, false, true, true, true),
		table.Range("trial", 6), table.Numbers("x", -1, 1, 1, 7, 10, 99))
	byMaterial := func(data *table.Table) *decode.RDM {
		return must(decode.Dissimilarity(ctx, data, decode.Columns("x"), decode.By("material")))
	}
	rdm := byMaterial(data)
	long := rdm.Table()
	agree(t, "pairs", long.Col("dissimilarity").Floats(), []float64{1, 7, 10, 6, 9, 3}, 1e-14)
	if got := fmt.Sprint(long.Names(), long.Col("material_2").Texts()); got != "[material_1 material_2 glossy_1 glossy_2 dissimilarity] [clay glass tin glass tin tin]" {
		t.Error(got)
	}
	agree(t, "contrast", flatten(must(rdm.Contrast("glossy")).Drop("factor").Matrix()), []float64{2, 8, 6}, 1e-14)
	agree(t, "model", must(rdm.Model("glossy")).Table().Col("dissimilarity").Floats(), []float64{0, 1, 1, 1, 1, 0}, 0)
	for _, reordered := range []*decode.RDM{byMaterial(data.Sort("-x")), rdm.Sort("material")} {
		if slices.Equal(reordered.Labels(), rdm.Labels()) {
			t.Fatal("the order did not change")
		}
		agree(t, "matched by name", must(decode.Compare(ctx, rdm, reordered)).Col("r").Floats(), []float64{1}, 1e-14)
	}
	if _, err := decode.Compare(ctx, rdm, byMaterial(data.Derive("material", `material + "s"`))); err == nil {
		t.Error("other materials were compared")
	}
}

func TestPermutationsKeepTheirLevel(t *testing.T) {
	significant := 0
	for seed := range uint64(200) {
		a, b := must(decode.Dissimilarity(t.Context(), noise(seed, 12, 2))), must(decode.Dissimilarity(t.Context(), noise(seed+200, 12, 2)))
		if must(decode.Compare(t.Context(), a, b, decode.Permutations(99), decode.Seed(int(seed)))).Value("p") <= 0.1 {
			significant++
		}
	}
	if significant < 9 || significant > 32 {
		t.Errorf("%d of 200 unrelated matrices are significant at 0.1", significant)
	}
}

func TestEveryFormOfFeaturesIsTheSame(t *testing.T) {
	x := noise(9, 20, 6)
	want := flatten(must(decode.PCA(t.Context(), x)).Scores.Coordinates)
	for _, form := range []any{
		mat.DenseCopyOf(x.T()).T(), table.FromMatrix(x).With("note", "text"), &npy.Array{Shape: []int{20, 2, 3}, Data: flatten(x)},
		slices.Collect(slices.Chunk(flatten(x), 6)),
	} {
		agree(t, fmt.Sprintf("%T", form), flatten(must(decode.PCA(t.Context(), form)).Scores.Coordinates), want, 0)
	}
}

// analyses are large enough to be shared among cores.
func analyses() map[string]func(context.Context) (any, error) {
	x, labels := graded(1100, 300, 0.5), cycle("class", 1100, 1, 3)
	x.Add(x, noise(10, 1100, 300))
	few := x.Slice(0, 600, 0, 20)
	points := func(e *decode.Embedding, err error) (any, error) {
		if err != nil {
			return nil, err
		}
		return flatten(e.Coordinates), nil
	}
	classify := func(options ...decode.Option) func(context.Context) (any, error) {
		return func(ctx context.Context) (any, error) {
			d, err := decode.Classify(ctx, x, labels, append(options, decode.Folds(2))...)
			if err != nil {
				return nil, err
			}
			return d.Predictions.Col("decision_0").Floats(), nil
		}
	}
	return map[string]func(context.Context) (any, error){
		"SVM": classify(), "logistic": classify(decode.Logistic(), decode.Components(12)), "variance": classify(decode.Variance(0.7)),
		"MDS": func(ctx context.Context) (any, error) {
			return points(decode.MDS(ctx, x, decode.Iterations(10), decode.Measure("cosine")))
		},
		"non-metric": func(ctx context.Context) (any, error) {
			return points(decode.MDS(ctx, few, decode.Iterations(3), decode.NonMetric()))
		},
		"t-SNE": func(ctx context.Context) (any, error) {
			return points(decode.TSNE(ctx, x, decode.Iterations(20), decode.Dimensions(10)))
		},
		"LLE": func(ctx context.Context) (any, error) { return points(decode.LLE(ctx, few)) },
	}
}

func TestResultsDoNotDependOnCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for name, analyze := range analyses() {
		runtime.GOMAXPROCS(1)
		want := must(analyze(t.Context())).([]float64)
		runtime.GOMAXPROCS(3)
		agree(t, name, must(analyze(t.Context())).([]float64), want, 0)
	}
}

// A fuse is a context that ends once it has been asked so many times.
type fuse struct {
	context.Context
	left atomic.Int64
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestStoppingAnywhereGivesTheContextsError(t *testing.T) {
	for name, analyze := range analyses() {
		for asked := int64(0); ; asked += 1 + asked/2 {
			ctx := &fuse{Context: t.Context()}
			ctx.left.Store(asked)
			if _, err := analyze(ctx); err == nil && ctx.left.Load() >= 0 {
				break
			} else if !errors.Is(err, context.Canceled) {
				t.Fatalf("%s, stopped after %d looks: %v", name, asked, err)
			}
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestBadInputIsNamed(t *testing.T) {
	ctx, x, labels := t.Context(), noise(11, 20, 3), cycle("class", 20, 1, 2)
	holed, flat, apart := mat.DenseCopyOf(x), mat.NewDense(20, 3, nil), mat.DenseCopyOf(x)
	holed.Set(7, 2, math.NaN())
	apart.Apply(func(i, _ int, v float64) float64 { return v + 100*float64(i%2) }, apart)
	model, rdm := must(decode.FitClassifier(ctx, x, labels)), must(decode.Dissimilarity(ctx, x))
	factors := table.New(labels, cycle("scene", 20, 1, 2), cycle("light", 20, 5, 4))
	for _, c := range []struct {
		want string
		err  error
	}{
		{"features are nil", errorOf(decode.PCA(ctx, (*mat.Dense)(nil)))},
		{"not a string", errorOf(decode.TSNE(ctx, "codes"))},
		{"are empty", errorOf(decode.MDS(ctx, &mat.Dense{}))},
		{"row 1 has 1 features", errorOf(decode.PCA(ctx, [][]float64{{1, 2}, {3}}))},
		{"no feature varies", errorOf(decode.PCA(ctx, x.Slice(0, 1, 0, 3)))},
		{"no feature varies", errorOf(decode.Classify(ctx, flat, labels))},
		{"no feature varies", errorOf(decode.TSNE(ctx, flat))},
		{"feature 2 is missing or infinite (NaN) in row 7", errorOf(decode.Classify(ctx, holed, labels))},
		{"in row 7", errorOf(model.Predict(ctx, holed))},
		{"in row 7", errorOf(decode.Dissimilarity(ctx, holed, decode.By(labels)))},
		{"row 7 has a missing", errorOf(decode.Dissimilarity(ctx, holed, decode.Measure("spearman")))},
		{"too large", errorOf(decode.PCA(ctx, []float64{1e200, -1e200}))},
		{"no correlation", errorOf(decode.Dissimilarity(ctx, flat, decode.Measure("correlation")))},
		{`"correlation"`, errorOf(decode.Dissimilarity(ctx, x, decode.Measure("corelation")))},
		{"span only 3", errorOf(decode.PCA(ctx, x, decode.Components(4)))},
		{"span only 3", errorOf(decode.ClassicalMDS(ctx, rdm, decode.Dimensions(4)))},
		{"20 rows, but", errorOf(decode.Classify(ctx, x, cycle("class", 19, 1, 2)))},
		{"is nil", errorOf(decode.Regress(ctx, x, nil))},
		{"two classes", errorOf(decode.Classify(ctx, x, cycle("class", 20, 1, 1)))},
		{"does not vary", errorOf(decode.Regress(ctx, x, cycle("y", 20, 1, 1)))},
		{"holds text", errorOf(decode.Regress(ctx, x.Slice(0, 2, 0, 3), table.Texts("y", "a", "b")))},
		{"only one group", errorOf(decode.Classify(ctx, x, factors.Col("class")))},
		{"too few for 5 folds", errorOf(decode.Classify(ctx, x, factors.Col("class"), decode.Groups("light"), decode.Folds(5)))},
		{`"light"`, errorOf(decode.Classify(ctx, x, factors.Col("class"), decode.Groups("lihgt")))},
		{"Folds takes a value", errorOf(decode.Classify(ctx, x, labels, decode.Folds(1)))},
		{"not both", errorOf(decode.Classify(ctx, x, labels, decode.Folds(3), decode.Holdout(0.2)))},
		{"Perplexity does not apply", errorOf(decode.MDS(ctx, x, decode.Perplexity(5)))},
		{"perplexity of 30", errorOf(decode.TSNE(ctx, x, decode.Perplexity(30)))},
		{"2 features, but the fit was to 3", errorOf(model.Predict(ctx, x.Slice(0, 20, 0, 2)))},
		{"2 unlinked pieces", errorOf(decode.LLE(ctx, apart))},
		{"needs features", errorOf(decode.LLE(ctx, rdm))},
		{"to 20000 items", errorOf(decode.MDS(ctx, make([]float64, decode.MaxItems+1)))},
		{"transpose", errorOf(decode.RDMOf([][]float64{{0, 1}, {2, 0}}))},
		{"diagonal", errorOf(decode.RDMOf([][]float64{{1, 0.5}, {0.5, 1}}))},
		{"all equal", errorOf(decode.Compare(ctx, rdm, must(decode.ModelRDM(cycle("class", 20, 1, 1)))))},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("got %v, want %q", c.err, c.want)
		}
	}
}

func TestResultsOfSimulatedResponsesSaySo(t *testing.T) {
	ctx, x := t.Context(), noise(12, 20, 3)
	for _, want := range []bool{false, true} {
		data := table.FromMatrix(x).Put(cycle("class", 20, 1, 2)).With("simulated", want)
		d, pca, rdm := must(decode.Classify(ctx, x, data.Col("class"))), must(decode.PCA(ctx, data)), must(decode.Dissimilarity(ctx, data.Drop("simulated")))
		for i, result := range []*table.Table{
			d.Table, d.Predictions, d.Confusion, d.Models[0].Weights(), must(d.Models[0].Predict(ctx, x)), pca.Table, pca.Loadings(),
			must(decode.LLE(ctx, pca.Scores)).Table, rdm.Table(), must(rdm.Contrast(cycle("class", 20, 1, 2))), must(decode.MDS(ctx, rdm)).Table,
			must(decode.Compare(ctx, must(decode.Dissimilarity(ctx, x)), rdm)),
		} {
			if result.Simulated() != want {
				t.Errorf("result %d is simulated: %v, want %v", i, !want, want)
			}
		}
	}
}

func TestRoundingBreaksNoTies(t *testing.T) {
	levels := table.New(cycle("a", 30, 1, 7)).Derive("tenths", "a / 10 + 1000")
	exact, rounded := must(decode.ModelRDM(levels.Col("a"))), must(decode.Dissimilarity(t.Context(), levels.Col("tenths")))
	for _, method := range []string{"spearman", "kendall"} {
		want := must(decode.Compare(t.Context(), exact, exact, decode.Method(method), decode.Permutations(0)))
		got := must(decode.Compare(t.Context(), rounded, rounded, decode.Method(method), decode.Permutations(0)))
		mixed := must(decode.Compare(t.Context(), exact, rounded, decode.Method(method), decode.Permutations(0)))
		agree(t, method, []float64{got.Value("r"), mixed.Value("r")}, []float64{want.Value("r"), want.Value("r")}, 1e-14)
	}
}

func TestMatricesDisplayAsPictures(t *testing.T) {
	for _, items := range []int{5, 1003} {
		content := must(must(decode.ModelRDM(table.Range("step", items))).Display())
		if content.Data["image/png"] == nil && content.Data["image/svg+xml"] == nil {
			t.Errorf("%d items show only as %q", items, content.Text())
		}
	}
}

// So many values are multiplied in float32, which must not blur near copies.
func TestWideDistancesKeepTheirPrecision(t *testing.T) {
	x := noise(13, 33, 1<<19)
	x.SetRow(1, x.RawRowView(0))
	floats.AddScaledTo(x.RawRowView(2), x.RawRowView(0), 0.01, x.RawRowView(3))
	rdm := must(decode.Dissimilarity(t.Context(), x))
	if rdm.At(0, 1) != 0 {
		t.Errorf("copies are %v apart", rdm.At(0, 1))
	}
	for i := 2; i < 33; i++ {
		agree(t, "distance", []float64{rdm.At(0, i)}, []float64{floats.Distance(x.RawRowView(0), x.RawRowView(i), 2)}, 1e-6)
	}
}

func TestBlocksAverageThePairsOfEachTwoLevels(t *testing.T) {
	rdm := must(decode.Dissimilarity(t.Context(), []float64{0, 10, 2, 14}, decode.Measure("euclidean")))
	blocks := must(rdm.Blocks(table.Texts("side", "low", "high", "low", "high"))).Sort("a", "b")
	agree(t, "means", blocks.Col("dissimilarity").Floats(), []float64{4, 11, 11, 2}, 1e-12)
	agree(t, "pairs", blocks.Col("pairs").Floats(), []float64{1, 4, 4, 1}, 0)
}
