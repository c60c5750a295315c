package nn

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/img"
)

func TestResultsDoNotDependOnTheBatches(t *testing.T) {
	m, data := classifier(), stripes(11, 1)
	whole := must(m.Activations(t.Context(), data, "code", BatchSize(100)))
	if rows, columns := whole.Dims(); rows != 11 || columns != 36 {
		t.Fatalf("the codes are %d × %d", rows, columns)
	}
	for _, batch := range []int{1, 4, 10} {
		wantClose(t, "the codes", must(m.Activations(t.Context(), data, "code", BatchSize(batch))).RawMatrix().Data, whole.RawMatrix().Data, 1e-5)
	}
	wantClose(t, "one image's code", must(m.Activations(t.Context(), must(data.At(7)), "code")).RawRowView(0), whole.RawRowView(7), 1e-5)
}

func TestBatchStatisticsNeverComeFromARemnant(t *testing.T) {
	m := must(New(1, func(x Tensor) Tensor { return x.BatchNorm("l") }, BatchStatistics(), BatchSize(2)))
	data := []float64{0, 2, 10, 30, 20}
	wantClose(t, "the results", must(m.Predict(t.Context(), data)).RawMatrix().Data, []float64{-1, 1, -1, 1, -1}, 1e-4)
	square := must(m.Evaluate(t.Context(), data, Targets(make([]float64, 5)))).Value("loss")
	wantClose(t, "their mean square", []float64{square}, []float64{1}, 1e-4)
}

func TestImagesKeepTheirOrderAndFactors(t *testing.T) {
	data := stripes(14, 1).Filter("image >= 3").Sort("contrast")
	m := must(New(stripeShape, func(x Tensor) Tensor { return x.Neg().Named("negative").Add(1) }, BatchSize(4)))
	inverted, negative := must(m.Images(t.Context(), data)), must(m.Images(t.Context(), data, Layer("negative")))
	if inverted.Space() != img.SRGB || negative.Space() != img.Data || inverted.Factors.String() != data.Factors.String() {
		t.Fatalf("got %v with\n%v", inverted, inverted.Factors)
	}
	for i := range data.Len() {
		wantClose(t, "the image", must(inverted.At(i)).Pix, must(data.At(i)).Scale(-1).Offset(1).Pix, 0.002)
		wantClose(t, "the layer", must(negative.At(i)).Pix, must(data.At(i)).Scale(-1).Pix, 0)
	}
}

func linearMap(t *testing.T) *Model {
	m := must(New(2, func(x Tensor) Tensor { return x.Dense("l", 3, NoBias()) }))
	succeed(t, m.SetWeights("l.weight", []float32{1, 2, 0, 0, -1, 1}))
	return m
}

func TestSaliency(t *testing.T) {
	squared := Through(func(x Tensor) Tensor { return x.Dense("l", 3, NoBias()).Square() })
	got := must(linearMap(t).Predict(t.Context(), [][]float64{{1, 0}, {0, 1}, {2, 1}}, squared, Saliency(1), BatchSize(2)))
	wantClose(t, "the gradient of (2a − b)²", got.RawMatrix().Data, []float64{8, -4, -4, 2, 12, -6}, 1e-6)
}

func TestDescendFindsTheInputs(t *testing.T) {
	m, latents := linearMap(t), mat.NewDense(5, 2, wave("z", 10))
	targets, before := Targets(must(m.Predict(t.Context(), latents))), m.weightDigest()
	found := must(m.Descend(t.Context(), mat.NewDense(5, 2, nil), targets, BatchSize(2), Steps(300)))
	wantClose(t, "the inputs", found.RawMatrix().Data, latents.RawMatrix().Data, 1e-4)
	early := func(batch int) []float64 {
		return must(m.Descend(t.Context(), mat.NewDense(5, 2, nil), targets, BatchSize(batch), Steps(3), SGD(0.1).Momentum(0.5))).RawMatrix().Data
	}
	wantClose(t, "three steps in small batches", early(2), early(5), 1e-6)
	wantError(t, errorOf(m.Descend(t.Context(), mat.NewDense(5, 2, nil), targets, SGD(1e6))), "not finite")
	if m.weightDigest() != before {
		t.Error("the weights changed")
	}
}

func TestAFunctionKeepsItsStateAndFollowsTheWeights(t *testing.T) {
	m, ctx := linearMap(t), t.Context()
	f := must(m.Compile(func(g *Graph) {
		g.Set("sum", g.Array("sum", 1, 3).Add(m.Forward(g.Array("x", 1, 2))))
	}))
	sum := make([]float32, 3)
	succeed(t, f.Write("x", []float32{1, 1}))
	if allocations := testing.AllocsPerRun(4, func() { succeed(t, f.Run(ctx)) }); allocations > 0 {
		t.Errorf("a run allocates %v times", allocations)
	}
	succeed(t, m.SetWeights("l.weight", []float32{1, 2, 3, 0, 0, 0}))
	succeed(t, f.Run(ctx))
	succeed(t, f.Read("sum", sum))
	wantClose(t, "the sum", sum, []float64{6, 7, 8}, 0)
	wantError(t, f.Read("sun", sum), `nearest is "sum"`)
	wantError(t, f.Write("x", sum), "2 values, not 3")
	f.Close()
	wantError(t, f.Run(ctx), "closed")
}

func TestSummary(t *testing.T) {
	m := must(New(stripeShape, func(x Tensor) Tensor {
		return x.Conv("conv", 2, 3).GatedResidual("unit", 1).BatchNorm("norm").BatchNorm("norm").GlobalMean().Named("<code>")
	}))
	summary := m.Summary()
	if !slices.Equal(summary.Col("parameters").Floats(), []float64{20, 30, 4, 0}) || m.ParameterCount() != 54 ||
		summary.Col("output").Text(0) != "6 × 6 × 2" || summary.Col("kind").Text(2) != "batch norm, used 2 times" {
		t.Errorf("the summary is\n%v", summary)
	}
	if page := must(m.Display()).Data["text/html"].(string); !strings.Contains(page, "54 parameters") || strings.Contains(page, "<code>") {
		t.Errorf("it shows as %s", page)
	}
}

func TestMistakesAreErrors(t *testing.T) {
	var kept Tensor
	must(New(3, func(x Tensor) Tensor { kept = x; return x }))
	for want, f := range map[string]func(Tensor) Tensor{
		`layer "out": Dense needs a batch of vectors`:       func(x Tensor) Tensor { return x.Dense("out", 2) },
		`layer "b": Conv needs images`:                      func(x Tensor) Tensor { return x.Flatten().Conv("b", 2, 3) },
		`after layer "a": the shapes 2 × 3 × 3 × 2 and`:     func(x Tensor) Tensor { return x.Conv("a", 2, 3, Stride(2)).Add(x) },
		`"a.weight" is 3 × 3 × 1 × 2, but here`:             func(x Tensor) Tensor { return x.Conv("a", 2, 3).Conv("a", 2, 3) },
		`layer "a": a tensor cannot have the shape`:         func(x Tensor) Tensor { return x.Conv("a", 0, 3) },
		`layer "a": a kernel of -1 × -1`:                    func(x Tensor) Tensor { return x.Conv("a", 1, -1) },
		`layer "a": a tensor of 36 × 10000000000 values`:    func(x Tensor) Tensor { return x.Flatten().Dense("a", 1e10) },
		`layer "u": the side input gives 2 × 3 × 3 × 1`:     func(x Tensor) Tensor { return x.GatedResidual("u", 3, Side(x.MaxPool(2))) },
		"a window of 2 × 2 does not fit in images of 1 × 1": func(x Tensor) Tensor { return x.MaxPool(4).MaxPool(2) },
		"cannot be reshaped to -1 × 5":                      func(x Tensor) Tensor { return x.Reshape(-1, 5) },
		"cannot have the shape 2 × 6 × 0":                   func(x Tensor) Tensor { return x.Upsample(0) },
		"has no axis 4":                                     func(x Tensor) Tensor { return x.Sum(4) },
		"does not list each axis":                           func(x Tensor) Tensor { return x.Transpose(0, 1, 1, 2) },
		"cannot be joined":                                  func(x Tensor) Tensor { return Concat(-1, x, x.Flatten()) },
		"no gradient leads":                                 func(x Tensor) Tensor { return x.Detach().Gradient(x) },
		"kept from another graph":                           func(x Tensor) Tensor { return x.Add(kept) },
		"neither a tensor nor a number":                     func(x Tensor) Tensor { return x.Add("1") },
		"a tensor is empty":                                 func(Tensor) Tensor { return Tensor{} },
		"rate of dropout":                                   func(x Tensor) Tensor { return x.Dropout(1) },
		`layer "a": "a.weight" would start`:                 func(x Tensor) Tensor { return x.Conv("a", 1, 1, Normal(0, math.NaN())) },
		"keep it with Named": func(x Tensor) Tensor {
			large := x.Upsample(2)
			return large.Conv("a", 1, 3).Add(large).Gradient(large)
		},
	} {
		wantError(t, errorOf(New(stripeShape, f)), want)
	}

	ctx, m, data := t.Context(), classifier(NoCache()), stripes(8, 1)
	train := func(options ...Option) error { return errorOf(Train(ctx, m, data, options...)) }
	bad := mat.NewDense(8, 36, nil)
	bad.Set(5, 3, math.NaN())
	wantError(t, errorOf(m.Activations(ctx, data, "cnov")), `no layer "cnov"; the nearest is "conv"`)
	wantError(t, errorOf(m.Weights("out.wieght")), `nearest is "out.weight"`)
	wantError(t, errorOf(m.Predict(ctx, data, Through(func(x Tensor) Tensor { return x.Conv("conf", 4, 3) }))), `nearest is "conv.weight"`)
	wantError(t, errorOf(m.Predict(ctx, bad)), "value 3 of example 5 is NaN")
	wantError(t, errorOf(m.Predict(ctx, must(data.Resize(ctx, 4, 9)))), "6 × 6 × 1, but these are 9 × 4 × 1")
	wantError(t, errorOf(m.Predict(ctx, [][]float64{{1}, {1, 2}})), "row 1 has 2 values")
	wantError(t, errorOf(m.Predict(ctx, data.Head(0))), "empty")
	wantError(t, errorOf(m.Predict(ctx, (*mat.Dense)(nil))), "nil")
	wantError(t, errorOf(m.Predict(ctx, data, Saliency(2))), "no unit 2")
	wantError(t, errorOf(m.Images(ctx, data)), "the result is 2")
	wantError(t, errorOf(m.Classify(ctx, data)), "nn.Labels first")
	wantError(t, errorOf(Train(ctx, (*Model)(nil), data)), "nil")
	wantError(t, errorOf(Train(ctx, linearMap(t), [][]float64{{1, 2}})), "nn.Labels or nn.Targets")
	wantError(t, errorOf(Train(ctx, m, bad)), "only an image set has factors")
	wantError(t, train(Labels("directoin")), `nearest is "direction"`)
	wantError(t, train(Labels("contrast")), "2 outputs, but there are 8 classes", "models.Classes(8)")
	wantError(t, train(Labels([]int{0, 1})), "8 examples, but 2 labels")
	wantError(t, train(Targets("direction")), "use nn.Labels")
	wantError(t, train(Targets("contrast")), "the output is 8 × 2, but the target is 8 × 1")
	wantError(t, train(Loss(func(y, _ Tensor) Tensor { return y })), "single number")
	wantError(t, train(Loss(func(_, target Tensor) Tensor { return target.Sum() })), "none of the weights")
	wantError(t, train(Loss(func(y, _ Tensor) Tensor { return y.Report("step").Sum() })), "different names")
	wantError(t, train(Only("ou")), `no weights in use match "ou"`)
	wantError(t, train(Epochs(0)), "nn.Epochs")
	wantError(t, train(Epochs(1<<24), BatchSize(2)), "over the limit")
	wantError(t, train(Adam(-1)), "rate must be positive")
	wantError(t, train(EarlyStopping(2)), "need nn.Validation")
	wantError(t, train(Holdout(0.01)), "none for validation")
	wantError(t, train(Validation(data, Labels([]int{0, 1, 0, 1, 0, 1, 0, 1}))), `have the classes ["0" "1"]`)
	wantError(t, train(Checkpoint(t.TempDir()+"/missing/file")), "cannot write the checkpoint")
	if m.run != nil {
		t.Error("a refused call began a run")
	}
}

func TestANetworkTooLargeForMemory(t *testing.T) {
	m := must(New([]int{2000, 2000, 1}, func(x Tensor) Tensor {
		for i := range 600 {
			x = x.Conv("wide"+strconv.Itoa(min(i, 1)), 256, 1).Tanh()
		}
		return x.GlobalMean()
	}))
	wantError(t, errorOf(NewTrainer(m, mat.NewDense(2, 4e6, nil), Loss(func(y, _ Tensor) Tensor { return y.Sum() }))), "GB", "wide")
}
