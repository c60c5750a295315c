package models

import (
	"context"
	"math"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/internal/cachetest"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/render"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func TestMain(m *testing.M) { cachetest.Run(m) }

// SheetWorld is set from outside, since the package that has it imports this one.
var SheetWorld func() render.SheetWorld

// sheets returns rendered images to train on, and others to test on.
var sheets = sync.OnceValues(func() (training, unseen *imageset.Set) {
	all := must(render.Set(context.Background(), SheetWorld(), render.Count(840), render.Size(16)))
	return all.Filter("image < 640"), all.Filter("image >= 640")
})

func train(t *testing.T, m *Model, data *imageset.Set, options ...nn.Option) *table.Table {
	t.Helper()
	return must(nn.Train(t.Context(), m, data, append(options, nn.Quiet(), nn.NoCache())...))
}

func require(t *testing.T, what string, value, least, most float64) {
	t.Helper()
	if t.Logf("%s is %.3g", what, value); !(value >= least && value <= most) {
		t.Errorf("that is not from %.3g to %.3g", least, most)
	}
}

func mean(values *table.Table, column string) float64 {
	return stat.Mean(values.Col(column).Floats(), nil)
}

func TestClassifiersLearnGloss(t *testing.T) {
	training, unseen := sheets()
	for _, m := range []*Model{ResNet(training.Shape(), Width(16), Depth(1)), CNN(training.Shape(), Width(16), Kernels(3), CenterOn(training))} {
		train(t, m, training, nn.Labels("gloss"), nn.BatchSize(16), nn.SGD(0.02).Momentum(0.9).Cosine(400), nn.Steps(400))
		verdicts := must(m.Classify(t.Context(), unseen))
		require(t, m.settings.Kind+"'s accuracy", mean(verdicts.Derive("right", "ifelse(predicted == gloss, 1, 0)"), "right"), 0.85, 1)
	}
}

func TestResNetRegresses(t *testing.T) {
	training, unseen := sheets()
	m := ResNet(training.Shape(), Width(16), Depth(1), Regression())
	train(t, m, training, nn.Targets("smoothness"), nn.BatchSize(16), nn.SGD(0.02).Momentum(0.9).Cosine(400), nn.Steps(400))
	predicted := must(m.Predict(t.Context(), unseen)).RawMatrix().Data
	require(t, "R²", stat.RSquaredFrom(predicted, unseen.Factors.Col("smoothness").Floats(), nil), 0.4, 1)
}

func TestAutoencoderLearnsToReconstruct(t *testing.T) {
	training, unseen := sheets()
	m := Autoencoder(training.Shape(), Width(32), Depth(3))
	train(t, m, training, nn.BatchSize(16), nn.Rate(0.003), nn.Epochs(10))
	want, squares := pixelsOf(unseen), 0.0
	values := make([]float64, len(want))
	for i, got := range pixelsOf(must(m.Images(t.Context(), unseen))) {
		values[i], squares = float64(want[i]), squares+math.Pow(float64(got-want[i]), 2)
	}
	require(t, "the share of variance left", squares/float64(len(want))/stat.Variance(values, nil), 0, 0.5)
}

func TestPixelVAELearnsSheets(t *testing.T) {
	training, unseen := sheets()
	m := PixelVAE(training.Shape(), Width(8), Depth(1), Components(3), Dropout(0))
	train(t, m, training, nn.BatchSize(8), nn.Rate(0.005), nn.Average(0.9), nn.Epochs(4))
	require(t, "bits per sub-pixel", mean(must(m.BitsPerSubpixel(t.Context(), unseen)), "bits"), 0, 5.5)
	samples := must(m.Sample(t.Context(), must(m.Encode(t.Context(), unseen.Head(32))), 1))
	require(t, "the samples' distance from sheets", moments(samples, unseen), 0, 0.1)
}

// moments returns how far two sets differ in the mean and standard deviation of their values, and in
// the root mean square difference of neighbouring pixels.
func moments(a, b *imageset.Set) float64 {
	of := func(set *imageset.Set) *mat.VecDense {
		var values, steps []float64
		pixels, channels := pixelsOf(set), set.Shape().Channels
		for i, value := range pixels[channels:] {
			values, steps = append(values, float64(value)), append(steps, float64(value-pixels[i]))
		}
		return mat.NewVecDense(3, []float64{stat.Mean(values, nil), stat.StdDev(values, nil), stat.StdDev(steps, nil)})
	}
	difference := of(a)
	difference.SubVec(difference, of(b))
	return difference.Norm(2)
}

func TestGeneratorsApproachSheets(t *testing.T) {
	training, unseen := sheets()
	for _, c := range []struct {
		model *Model
		steps int
	}{{DCGAN(training.Shape(), Width(16)), 400}, {WGANGP(training.Shape(), Width(8)), 250}} {
		distance := func() float64 { return moments(must(c.model.Generate(t.Context(), 100, 1)), unseen) }
		before := distance()
		train(t, c.model, training, nn.BatchSize(16), nn.Rate(0.002), nn.Steps(c.steps))
		require(t, c.model.settings.Kind+"'s distance from sheets, as a share of that at the start", distance()/before, 0, 0.5)
	}
}
