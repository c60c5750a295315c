package decode_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/sheen-lab/sheen/stdlib/decode"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var references = sync.OnceValue(func() (all map[string][][]float64) {
	return must(all, json.Unmarshal(must(os.ReadFile("testdata/reference.json")), &all))
})

// A reference is one case of testdata/reference.py.
type reference string

func (r reference) rows(name string) [][]float64 { return references()[string(r)+": "+name] }

func (r reference) flat(name string) []float64 { return slices.Concat(r.rows(name)...) }

func flatten(m mat.Matrix) []float64 { return mat.DenseCopyOf(m).RawMatrix().Data }

// agree compares values to a share of the largest.
func agree(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("%s: %d values, want %d", what, len(got), len(want))
	}
	if miss := floats.Distance(got, want, math.Inf(1)) / floats.Norm(want, math.Inf(1)); !(miss <= tolerance) || floats.HasNaN(got) {
		t.Errorf("%s is off by %.2g:\n got %.7g\nwant %.7g", what, miss, got[:min(len(got), 8)], want[:min(len(want), 8)])
	} else {
		t.Logf("%s agrees to %.1g", what, miss)
	}
}

func prefixed(t *table.Table, prefix string) *mat.Dense {
	return t.Matrix(slices.DeleteFunc(t.Names(), func(name string) bool { return !strings.HasPrefix(name, prefix) })...)
}

// eachProblem gives the rows to fit and those to predict.
func eachProblem(t *testing.T, test func(t *testing.T, r reference, old, unseen [][]float64)) {
	for _, r := range []reference{"tall", "tall, odd", "tall, four classes", "wide", "wide, three classes", "long"} {
		t.Run(string(r), func(t *testing.T) {
			x, n := r.rows("x"), len(r.flat("y"))
			test(t, r, x[:n], x[n:])
		})
	}
}

// agreeInWeights compares them per standard deviation, so that a rescaled feature does not hide the others.
func agreeInWeights(t *testing.T, model *decode.Model, x [][]float64, want []float64, tolerance float64) {
	t.Helper()
	got, columns := flatten(model.Weights().Drop("feature").Matrix().T()), mat.NewDense(len(x), len(x[0]), slices.Concat(x...))
	for i := range min(len(got), len(want)) {
		sd := stat.StdDev(mat.Col(nil, i%len(x[0]), columns), nil)
		got[i], want[i] = got[i]*sd, want[i]*sd
	}
	agree(t, "weights", got, want, tolerance)
}

func TestSVMAgreesWithLIBSVM(t *testing.T) {
	eachProblem(t, func(t *testing.T, r reference, old, unseen [][]float64) {
		for name, options := range map[string][]decode.Option{"svm": nil, "svm2": {decode.Cost(0.05), decode.Unweighted()}} {
			model := must(decode.FitClassifier(t.Context(), old, table.Numbers("class", r.flat("labels")...), options...))
			agree(t, "objective", []float64{model.Objective}, r.flat(name+" objective"), 1e-4)
			agreeInWeights(t, model, old, r.flat(name+" weights"), 1e-3)
			predictions := must(model.Predict(t.Context(), unseen))
			decisions := flatten(prefixed(predictions, "decision_"))
			if len(model.Classes) == 2 {
				decisions = predictions.Col("decision_1").Floats()
				byHand := floats.Dot(model.Weights().Col("1 vs 0").Floats(), unseen[0]) + model.Biases()[0]
				agree(t, "w·x + b", []float64{byHand}, decisions[:1], 1e-8)
			}
			agree(t, "decisions", decisions, r.flat(name+" decisions"), 1e-3)
		}
	})
}

func TestLogisticRegressionAgreesWithScikitLearn(t *testing.T) {
	eachProblem(t, func(t *testing.T, r reference, old, unseen [][]float64) {
		model := must(decode.FitClassifier(t.Context(), old, table.Numbers("class", r.flat("labels")...), decode.Logistic(), decode.Penalty(0.5)))
		agreeInWeights(t, model, old, r.flat("logistic weights"), 1e-6)
		agree(t, "probabilities", flatten(prefixed(must(model.Predict(t.Context(), unseen)), "p_")), r.flat("logistic p"), 1e-6)
	})
}

func TestRegressionAgreesWithScikitLearn(t *testing.T) {
	eachProblem(t, func(t *testing.T, r reference, old, unseen [][]float64) {
		for name, options := range map[string][]decode.Option{
			"ridge": {decode.Penalty(3)}, "least squares": {decode.Penalty(0)},
			"reduced": {decode.Penalty(3), decode.Variance(0.9)}, "unscaled": {decode.Penalty(3), decode.Standardize(false)},
		} {
			x := mat.NewDense(len(old)+len(unseen), len(old[0]), r.flat("x"))
			first := map[string]int{"unscaled": 1}[name]
			model := must(decode.FitRegression(t.Context(), x.Slice(0, len(old), first, len(old[0])), table.Numbers("y", r.flat("y")...), options...))
			predictions := must(model.Predict(t.Context(), x.Slice(len(old), len(old)+len(unseen), first, len(old[0]))))
			agree(t, name, predictions.Col("predicted").Floats(), r.flat(name), 1e-6)
		}
	})
}

func TestPCAAgreesWithScikitLearn(t *testing.T) {
	eachProblem(t, func(t *testing.T, r reference, old, unseen [][]float64) {
		pca := must(decode.PCA(t.Context(), old, decode.Components(3), decode.Standardize(true)))
		agree(t, "axes", flatten(pca.Axes), r.flat("pca axes"), 1e-8)
		agree(t, "loadings", flatten(prefixed(pca.Loadings(), "pc").T()), r.flat("pca axes"), 1e-8)
		agree(t, "variances", pca.Col("variance").Floats(), r.flat("pca variances"), 1e-8)
		agree(t, "shares", pca.Col("share").Floats(), r.flat("pca shares"), 1e-8)
		agree(t, "new scores", flatten(must(pca.Transform(t.Context(), unseen)).Matrix()), r.flat("pca scores"), 1e-8)
		agree(t, "own scores", flatten(pca.Scores.Coordinates), flatten(must(pca.Transform(t.Context(), old)).Coordinates), 1e-12)
	})
}

func TestDissimilaritiesAgreeWithSciPy(t *testing.T) {
	r := reference("dissimilarities")
	for _, measure := range []string{"euclidean", "sqeuclidean", "cityblock", "correlation", "spearman", "cosine"} {
		agree(t, measure, flatten(must(decode.Dissimilarity(t.Context(), r.rows("x"), decode.Measure(measure)))), r.flat(measure), 1e-8)
	}
	// Whole numbers must keep their ties through the sums.
	blocks := must(decode.Dissimilarity(t.Context(), r.rows("x"), decode.Measure("cityblock")))
	other := must(decode.RDMOf(r.rows("other")))
	for _, method := range []string{"pearson", "spearman", "kendall"} {
		for _, pair := range [][2]*decode.RDM{{blocks, other}, {other, blocks}} {
			result := must(decode.Compare(t.Context(), pair[0], pair[1], decode.Method(method)))
			agree(t, method, []float64{result.Value("r"), result.Value("p")}, r.flat("compare "+method), 1e-8)
		}
	}
}

// upToSign returns the first 20 points, with each axis turned towards the reference.
func upToSign(e *decode.Embedding, want [][]float64) []float64 {
	points := mat.DenseCopyOf(e.Coordinates.Slice(0, 20, 0, len(want[0])))
	points.Apply(func(_, j int, v float64) float64 { return v * math.Copysign(1, e.Coordinates.At(0, j)*want[0][j]) }, points)
	return flatten(points)
}

func TestEmbeddingsAgreeWithScikitLearn(t *testing.T) {
	r := reference("embeddings")
	ctx, x := t.Context(), r.rows("x")
	blocks := must(decode.Dissimilarity(ctx, x, decode.Measure("cityblock")))
	agree(t, "classical", upToSign(must(decode.ClassicalMDS(ctx, blocks, decode.Dimensions(3))), r.rows("classical")), r.flat("classical"), 1e-6)
	agree(t, "stress", []float64{must(decode.MDS(ctx, blocks, decode.Dimensions(3))).Loss}, r.flat("metric stress"), 1e-3)
	agree(t, "non-metric stress", []float64{must(decode.MDS(ctx, blocks, decode.Dimensions(3), decode.NonMetric())).Loss}, r.flat("non-metric stress"), 2e-3)
	lle := must(decode.LLE(ctx, x, decode.Neighbors(8)))
	agree(t, "LLE", upToSign(lle, r.rows("lle")), r.flat("lle"), 1e-5)
	agree(t, "its error", []float64{lle.Loss}, r.flat("lle error"), 1e-6)
	trust := must(decode.Trustworthiness(ctx, x, must(decode.ClassicalMDS(ctx, x)), decode.Neighbors(7)))
	agree(t, "trustworthiness", []float64{trust}, r.flat("trustworthiness"), 1e-5)
}

func TestTSNEIsAsGoodAsScikitLearns(t *testing.T) {
	r := reference("embeddings")
	for _, dimensions := range []int{1, 2, 3, 6} {
		starts := [][]decode.Option{nil}
		// On a line points cannot pass each other, so one run's end is a matter of rounding. Both sides average ten.
		if dimensions == 1 {
			starts = nil
			for seed := range 10 {
				starts = append(starts, []decode.Option{decode.Seed(seed)})
			}
		}
		loss, trust, want := 0.0, 0.0, r.flat(fmt.Sprint("tsne ", dimensions))
		for _, start := range starts {
			e := must(decode.TSNE(t.Context(), r.rows("x"), append(start, decode.Dimensions(dimensions))...))
			loss += e.Loss / float64(len(starts))
			trust += must(decode.Trustworthiness(t.Context(), r.rows("x"), e)) / float64(len(starts))
		}
		t.Logf("%d dimensions: divergence %.4f and trustworthiness %.4f, beside %.4f", dimensions, loss, trust, want)
		if !(loss > 0 && loss <= 1.03*want[0] && trust >= want[1]-0.005) {
			t.Errorf("%d dimensions are worse than in scikit-learn", dimensions)
		}
	}
}
