package nn

import (
	"errors"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/cache"
	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func TestHoldoutKeepsTwinsTogether(t *testing.T) {
	plain := stripes(40, 1)
	twins := must(imageset.Of(slices.Repeat([]*img.Image{must(plain.At(0))}, 40)...))
	twins = twins.WithFactors(plain.Factors.Derive("scene", "floor(image / 2)", "subject", "image % 5"))
	repeats := plain.Take(slices.Repeat([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, 4)...)
	for factor, c := range map[string]struct {
		data   *imageset.Set
		option Option
	}{
		"scene":   {twins, Holdout(0.2)},
		"subject": {twins, Holdout(0.2, "subject")},
		"image":   {repeats, Holdout(0.2)},
	} {
		for seed := range 5 {
			trainer := must(planTraining(classifier(), c.data, []Option{c.option, Seed(seed)}))
			values := func(rows []int) []string { return c.data.Factors.Take(rows...).Col(factor).Texts() }
			held, trained := values(trainer.validator.data.rows), values(trainer.data.rows)
			if len(held) != 8 || len(trained) != 32 || slices.ContainsFunc(held, func(v string) bool { return slices.Contains(trained, v) }) {
				t.Errorf("by %s, %v is held out from %v", factor, held, trained)
			}
		}
	}
	places := plain.WithFactors(plain.Factors.Derive("scene", "image % 2"))
	wantError(t, errorOf(planTraining(classifier(), places, []Option{Holdout(0.2)})), "only 2 groups", `nn.Holdout(0.2, "image")`)
	succeed(t, errorOf(planTraining(classifier(), places, []Option{Holdout(0.2), Labels("scene")})))
	wantError(t, errorOf(planTraining(classifier(), places, []Option{Holdout(0.2, "sceen")})), `nearest is "scene"`)
}

func TestLabelsFromBeforeASortAreRefused(t *testing.T) {
	ctx, data := t.Context(), stripes(12, 1)
	sorted, negatives := data.Sort("contrast"), must(data.Map(ctx, func(m *img.Image) *img.Image { return m.Scale(-1) }))
	copier := must(New(stripeShape, func(x Tensor) Tensor { return x }))
	wantError(t, errorOf(classifier().Evaluate(ctx, sorted, Labels(data.Factors.Col("direction")))), `"direction" is in another order`)
	wantError(t, errorOf(copier.Evaluate(ctx, sorted, Targets(negatives))), "sort both sets alike")
	succeed(t, errorOf(classifier().Evaluate(ctx, sorted, Labels(sorted.Factors.Col("direction")))))
	succeed(t, errorOf(classifier().Evaluate(ctx, sorted, Labels(data.Factors.Col("direction").Texts()))))
	succeed(t, errorOf(copier.Evaluate(ctx, sorted, Targets(negatives.Sort("contrast")))))
	succeed(t, errorOf(copier.Evaluate(ctx, sorted, Targets(data))))
}

func TestRunningStatisticsForgetTheirStartAtOnce(t *testing.T) {
	for _, average := range []float64{0, 0.99} {
		m := must(New(1, func(x Tensor) Tensor { return x.BatchNorm("l") }))
		trainer := must(NewTrainer(m, []float64{0.49, 0.5, 0.51}, Average(average)))
		succeed(t, errors.Join(trainer.Step(t.Context()), trainer.Step(t.Context())))
		trainer.Close()
		wantClose(t, "the mean", must(m.Weights("l.mean")).Values, []float64{0.5}, 1e-6)
		wantClose(t, "the variance", must(m.Weights("l.variance")).Values, []float64{1e-4}, 1e-8)
		must(Train(t.Context(), m, []float64{1.49, 1.5, 1.51}, NoCache(), Quiet()))
		wantClose(t, "the mean after a batch of a later run", must(m.Weights("l.mean")).Values, []float64{0.6}, 1e-6)
	}
}

func TestStatisticsAreThoseOfTheFinalWeights(t *testing.T) {
	// The data have a mean of 3 and a variance of 2, and each step adds 1 to the bias.
	data := []float64{2, 4}
	for _, options := range [][]Option{nil, {Average(0.5)}, {Validation(data), KeepBest()}} {
		m := must(New(1, func(x Tensor) Tensor { return x.Dense("l", 1, Fixed(1)).BatchNorm("norm") }))
		must(Train(t.Context(), m, data, append(options, SGD(1), Only("l.bias"), Steps(5), NoCache(), Quiet(),
			Loss(func(y, _ Tensor) Tensor { return y.Graph().Layer("l").Mean().Neg() }))...))
		wantClose(t, "the output", must(m.Predict(t.Context(), data)).RawMatrix().Data, []float64{-0.70711, 0.70711}, 1e-4)
	}
}

func TestANormalisationThatNeverTracks(t *testing.T) {
	m := must(New(1, func(x Tensor) Tensor { return x.BatchNorm("l", Tracking(0)) }))
	must(Train(t.Context(), m, []float64{2, 4}, NoCache(), Quiet()))
	wantClose(t, "the mean", must(m.Weights("l.mean")).Values, []float64{0}, 0)
}

func TestTheLastStepMayBeTheBest(t *testing.T) {
	// After n steps the weight is 1 − 0.8ⁿ, and the validation data suit 0.5, which is nearest at 3.
	m, one := must(New(1, func(x Tensor) Tensor { return x.Dense("l", 1, Fixed(0), NoBias()) })), []float64{1}
	options := []Option{Targets(one), Validation(one, Targets([]float64{0.5})), SGD(0.1), CheckEvery(2), KeepBest(), NoCache(), Quiet()}
	must(Train(t.Context(), m, one, append(options, Steps(3))...))
	wantClose(t, "the best of steps 2 and 3", must(m.Weights("l.weight")).Values, []float64{0.488}, 1e-6)
	must(Train(t.Context(), m, one, append(options, Steps(5))...))
	wantClose(t, "the best of steps 2, 4 and 5", must(m.Weights("l.weight")).Values, []float64{0.5904}, 1e-6)
}

func TestSingleStepsReachAModelThatKeepsTheBest(t *testing.T) {
	m := classifier(Holdout(0.25), KeepBest())
	before, trainer := m.weightDigest(), must(NewTrainer(m, stripes(16, 1)))
	defer trainer.Close()
	if succeed(t, trainer.Step(t.Context())); m.weightDigest() == before {
		t.Error("the step changed nothing")
	}
}

func TestALongerRunStartsFromTheCachedShorterOne(t *testing.T) {
	t.Setenv("SHEEN_CACHE", t.TempDir())
	data, whole, m := stripes(16, 1), classifier(), classifier()
	must(Train(t.Context(), whole, data, Steps(9), NoCache()))
	for _, steps := range []int{7, 3, 12} {
		must(Train(t.Context(), classifier(), data, Steps(steps)))
	}
	m.device = uncompiling{m.device}
	if _, err := Train(t.Context(), m, data, Steps(9)); err == nil || m.run.steps() != 7 {
		t.Errorf("training began from %v, with %v", m, err)
	}
	m = classifier()
	if must(Train(t.Context(), m, data, Steps(9))); saved(t, m) != saved(t, whole) {
		t.Error("it differs from an unbroken run")
	}
}

func TestInstructionSetsShareCheckpointsButNotTheCache(t *testing.T) {
	t.Setenv(deviceVariable, onCPU)
	t.Setenv("SHEEN_CACHE", t.TempDir())
	data, path := stripes(16, 1), filepath.Join(t.TempDir(), "own")
	for i, set := range simd.Available() {
		t.Cleanup(simd.Use(set))
		must(Train(t.Context(), classifier(), data))
		must(Train(t.Context(), classifier(), data, Checkpoint(path), Steps(i+2)))
	}
	if entries := must(cache.List()); len(entries) != len(simd.Available()) {
		t.Errorf("the cache lists %+v", entries)
	}
	m := classifier()
	wantError(t, errorOf(Train(t.Context(), m, data, Checkpoint(path), Steps(1))), path, "choose another file")
	if m.run != nil {
		t.Error("the refusal changed the model")
	}
}

func TestTheSameWeightsOfAnotherNetworkAreRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model")
	build := func(stride int, settings any) *Model {
		return must(New(stripeShape, func(x Tensor) Tensor { return x.Conv("conv", 2, 3, Stride(stride)).GlobalMean() }, Settings(settings)))
	}
	succeed(t, build(1, map[string]float64{"center": 0.4}).Save(path))
	wantError(t, build(2, nil).Load(path), `its layer "conv" gives 6 × 6 × 2, not 3 × 3 × 2`)
	wantError(t, build(1, map[string]float64{"center": 0.5}).Load(path), `its setting "center" is 0.4, not 0.5`)
	succeed(t, build(1, map[string]float64{"center": 0.4, "added": 1}).Load(path))
}

func TestSoftmaxIsNeverTakenTwice(t *testing.T) {
	m := must(New(2, func(x Tensor) Tensor { return x.Dense("l", 2).Softmax().Named("p") }, Labels([]float64{0, 1}), NoCache(), Quiet()))
	data := [][]float64{{3, 0}, {0, 3}}
	wantError(t, errorOf(Train(t.Context(), m, data)), "leave Softmax out")
	must(Train(t.Context(), m, data, Loss(SquaredError)))
	wantClose(t, "the probability", must(m.Classify(t.Context(), data)).Col("p_0").Floats()[:1], must(m.Predict(t.Context(), data)).RawRowView(0)[:1], 1e-6)
}

func TestLinearLightIsNotTakenForPictures(t *testing.T) {
	ctx, m, path := t.Context(), classifier(), filepath.Join(t.TempDir(), "model")
	linear := must(imageset.Of(img.New(6, 6, 1, img.Linear))).WithFactors(table.New(table.Texts("direction", "flat")))
	wantError(t, errorOf(Train(ctx, m, stripes(8, 1), Validation(linear))), "validation", "but these are")
	must(Train(ctx, m, stripes(8, 1), NoCache()))
	succeed(t, m.Save(path))
	m = classifier()
	succeed(t, m.Load(path))
	wantError(t, errorOf(m.Classify(ctx, linear)), img.SRGB.String(), img.Linear.String())
	wantError(t, errorOf(m.Evaluate(ctx, linear)), img.SRGB.String(), img.Linear.String())
}

func TestErrorsSayWhatToChange(t *testing.T) {
	m := must(New(2, func(x Tensor) Tensor { return x.Reshape(2, -1).Dense("l", 2) }))
	wantError(t, errorOf(m.Predict(t.Context(), [][]float64{{1, 2}})), `layer "l"`, "cannot change with the batch")
	wantError(t, errorOf(classifier().Evaluate(t.Context(), stripes(2, 1), Labels([]string{"a", ""}))), "example 1 has no value", `!missing(col("labels"))`)
}

func TestWeightsLeaveRoomToBeCopied(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1e9))
	wantError(t, errorOf(New(10_000, func(x Tensor) Tensor { return x.Dense("wide", 10_000) })), `layer "wide"`, "10000 × 10000", "MB")
}
