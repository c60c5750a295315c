package nn

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/cache"
	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

func TestAClassifierLearns(t *testing.T) {
	m, unseen := classifier(), stripes(37, 2)
	history := must(Train(t.Context(), m, stripes(64, 1), Epochs(8), Validation(unseen), NoCache()))
	if want := []string{"epoch", "step", "loss", "accuracy", "validation_loss", "validation_accuracy"}; !slices.Equal(history.Names(), want) || history.Len() != 8 {
		t.Fatalf("the history is\n%v", history)
	}
	classified := must(m.Classify(t.Context(), unseen))
	if !slices.Equal(classified.Col("predicted").Texts(), unseen.Factors.Col("direction").Texts()) {
		t.Errorf("misclassified:\n%v", classified)
	}
	// 37 examples are four batches and a part of one, which must count for its size.
	want := classified.Summarise("loss", `mean(-log(ifelse(direction == "flat", p_flat, p_upright)))`).Value("loss")
	wantClose(t, "the validation loss", []float64{history.Col("validation_loss").Float(7), must(m.Evaluate(t.Context(), unseen)).Value("loss")}, []float64{want, want}, 1e-5)
}

// An interrupter ends after a number of looks at it, and so at the same point every time.
type interrupter struct {
	context.Context
	cancel context.CancelFunc
	left   atomic.Int64
}

func interruptAfter(looks int) context.Context {
	i := &interrupter{}
	i.Context, i.cancel = context.WithCancel(context.Background())
	i.left.Store(int64(looks))
	return i
}

func (i *interrupter) look() {
	if i.left.Add(-1) < 0 {
		i.cancel()
	}
}

func (i *interrupter) Err() error {
	i.look()
	return i.Context.Err()
}

func (i *interrupter) Done() <-chan struct{} {
	i.look()
	return i.Context.Done()
}

// saved is the model's checkpoint, which holds everything that training leaves behind.
func saved(t *testing.T, m *Model) string {
	path := filepath.Join(t.TempDir(), "model.safetensors")
	succeed(t, m.Save(path))
	return string(must(os.ReadFile(path)))
}

func recipes() map[string]func(...Option) *Model {
	return map[string]func(...Option) *Model{
		"classifier": func(options ...Option) *Model {
			return classifier(append(options, SGD(0.05).Momentum(0.9).Decay(0.99), Average(0.9), Holdout(0.25), KeepBest(), CheckEvery(4))...)
		},
		"adversaries": adversaries,
	}
}

func TestPausesLeaveNoTrace(t *testing.T) {
	data := stripes(40, 1)
	for name, fresh := range recipes() {
		t.Run(name, func(t *testing.T) {
			t.Setenv("SHEEN_CACHE", t.TempDir())
			whole := fresh()
			must(Train(t.Context(), whole, data, Steps(14), NoCache()))
			same := func(how string, m *Model) {
				t.Helper()
				if saved(t, m) != saved(t, whole) {
					t.Errorf("%s differs from an unbroken run:\n%v\n%v", how, m.History(), whole.History())
				}
			}
			untilDone := func(next func() *Model, options ...Option) *Model {
				for looks, interrupts := 1, 0; ; looks, interrupts = looks+1+looks/2, interrupts+1 {
					m := next()
					_, err := Train(interruptAfter(looks), m, data, append(options, Steps(14))...)
					if err == nil && interrupts < 3 {
						t.Fatalf("there were only %d interrupts", interrupts)
					}
					if err == nil {
						return m
					}
					if !errors.Is(err, context.Canceled) {
						t.Fatal(err)
					}
				}
			}

			m := fresh()
			same("a run that was interrupted", untilDone(func() *Model { return m }, NoCache()))
			must(Train(t.Context(), m, data, Steps(14), NoCache()))
			same("the same call again", m)
			wantError(t, errorOf(Train(t.Context(), m, data, Steps(5))), "already had 14 steps")

			m, path := fresh(), filepath.Join(t.TempDir(), "paused")
			must(Train(t.Context(), m, data, Steps(6), NoCache()))
			succeed(t, m.Save(path))
			m = fresh()
			succeed(t, m.Load(path))
			must(Train(t.Context(), m, data, Steps(14), NoCache()))
			same("a run that was saved and loaded", m)

			anew := func() *Model { return fresh() }
			same("a run resumed from the cache", untilDone(anew))
			same("a run resumed from its own file", untilDone(anew, Checkpoint(filepath.Join(t.TempDir(), "own"))))

			other := fresh()
			must(Train(t.Context(), other, data, Steps(14), NoCache(), Seed(1)))
			if other.weightDigest() == whole.weightDigest() {
				t.Error("another seed gave the same weights")
			}
		})
	}
}

func TestTheCacheKnowsWhatWasTrained(t *testing.T) {
	t.Setenv("SHEEN_CACHE", t.TempDir())
	data := stripes(16, 1)
	scaled := func(factor float64) Option {
		return Loss(func(output, target Tensor) Tensor {
			return CrossEntropy(output.Mul(output.Graph().Constant([]float64{1, factor})), target)
		})
	}
	train := func(m *Model, data any, options ...Option) string {
		must(Train(t.Context(), m, data, options...))
		return m.weightDigest()
	}
	first, edited := train(classifier(), data), classifier()
	succeed(t, edited.SetWeights("out.bias", []float32{0, 1}))
	results := []string{
		first,
		train(classifier(), data, Loss(SquaredError)),
		train(classifier(), data, scaled(2)),
		train(classifier(), data, scaled(3)),
		train(classifier(), data, Rate(0.02)),
		train(classifier(), data, Adam(0.01).Decay(0.5)),
		train(classifier(), data, Epochs(2)),
		train(classifier(), data, BatchSize(4)),
		train(classifier(), data, Seed(1)),
		train(classifier(), data, Average(0.5)),
		train(classifier(), data, Only("out")),
		train(classifier(), data, Labels(slices.Repeat([]int{0, 0, 1, 1}, 4))),
		train(classifier(), stripes(16, 2)),
		train(edited, data),
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(results))); len(distinct) != len(results) {
		t.Errorf("%d different runs gave %d results", len(results), len(distinct))
	}

	again := classifier()
	again.device = uncompiling{again.device}
	if train(again, data) != first || again.History().Len() != 1 || !slices.Equal(again.Classes(), []string{"flat", "upright"}) {
		t.Error("the cache gave another model")
	}
	listed := trainedModels()
	if len(listed) != len(results) || listed[0].Size == 0 {
		t.Fatalf("the cache lists %+v", listed)
	}
	for _, entry := range listed {
		succeed(t, os.Truncate(filepath.Join(entry.Path, "checkpoint.safetensors"), 100))
	}
	if train(classifier(), data) != first {
		t.Error("a damaged entry was not trained again")
	}
}

type uncompiling struct{ ir.Device }

func (uncompiling) Compile(ir.Program, ir.Options) (ir.Plan, error) {
	return nil, errors.New("nothing should be compiled")
}

func TestALongRunCheckpointsAsItGoes(t *testing.T) {
	t.Setenv("SHEEN_CACHE", t.TempDir())
	defer func(period time.Duration) { savePeriod = period }(savePeriod)
	savePeriod = 0
	// This run fails after some steps and saves nothing then, just as if it had been killed.
	m := must(New(1, func(x Tensor) Tensor { return x.Dense("l", 1, Fixed(1)) }))
	_, err := Train(t.Context(), m, []float64{1}, Targets([]float64{0}), SGD(100), Steps(100), Quiet())
	if listed := trainedModels(); !errors.Is(err, ErrNotFinite) || len(listed) != 1 || !listed[0].Partial || listed[0].Size == 0 {
		t.Errorf("after %v the cache lists %+v", err, listed)
	}
}

func TestAStepThatIsNotFiniteChangesNothing(t *testing.T) {
	for culprit, spoil := range map[string]func(x Tensor) Tensor{
		`the output of layer "second"`: func(x Tensor) Tensor { return x.Log() },
		`the gradient of "first.`:      func(x Tensor) Tensor { return x.Abs().Sub(x.Abs().Detach()).Sqrt() },
	} {
		m := must(New(stripeShape, func(x Tensor) Tensor {
			return spoil(x.Flatten().BatchNorm("first")).Dense("second", 2)
		}))
		before := m.weightDigest()
		_, err := Train(t.Context(), m, stripes(8, 1), Labels("direction"), Average(0.9), NoCache(), Quiet())
		wantError(t, err, "at step 1", culprit)
		if !errors.Is(err, ErrNotFinite) || m.weightDigest() != before {
			t.Errorf("the weights changed, with %v", err)
		}
		for name, state := range m.run.arrays {
			if firstNotFinite(contents(state)) >= 0 {
				t.Errorf("%s is spoilt", name)
			}
		}
	}
}

func TestEarlyStoppingKeepsTheBest(t *testing.T) {
	// Training takes the weight from 0 to 1, past the 0.5 that suits the validation data.
	m := must(New(1, func(x Tensor) Tensor { return x.Dense("l", 1, Fixed(0), NoBias()) }))
	one := []float64{1}
	history := must(Train(t.Context(), m, one, Targets(one), Validation(one, Targets([]float64{0.5})),
		SGD(0.1), Epochs(50), EarlyStopping(2), KeepBest(), NoCache(), Quiet()))
	if history.Len() != 5 || floats.MinIdx(history.Col("validation_loss").Floats()) != 2 {
		t.Errorf("the history is\n%v", history)
	}
	wantClose(t, "the weight", must(m.Weights("l.weight")).Values, []float64{1 - 0.8*0.8*0.8}, 1e-6)
}

func TestEachTurnHasAFreshBatchAndItsOwnWeights(t *testing.T) {
	// With a rate of 1, a weight that multiplies the data collects minus their sum.
	collect := func(name string) func(x, _ Tensor) Tensor {
		return func(x, _ Tensor) Tensor {
			return x.Dense("a", 1, Fixed(0), NoBias()).Add(x.Dense(name, 1, Fixed(0), NoBias())).Sum()
		}
	}
	m := must(New(1, func(x Tensor) Tensor { return x }, SGD(1), BatchSize(1),
		Objective{Name: "thrice", Turns: 3, Trains: []string{"b"}, Loss: collect("b")},
		Objective{Name: "once", Optimizer: SGD(2), Loss: func(x, _ Tensor) Tensor { return x.Graph().Parameter("c", Fixed(0)) }}))
	history := must(Train(t.Context(), m, []float64{1, 10, 100, 1000, 10000, 100000}, Epochs(2), NoCache(), Quiet()))
	got := slices.Concat(must(m.Weights("a.weight")).Values, must(m.Weights("b.weight")).Values, must(m.Weights("c")).Values)
	wantClose(t, "the weights", got, []float64{0, -222222, -8}, 0)
	wantClose(t, "the steps", history.Col("step").Floats(), []float64{2, 4}, 0)
	wantClose(t, "the means of the loss", history.Col("once").Floats(), []float64{-1, -5}, 0)
}

func TestASteadyStepAllocatesNothing(t *testing.T) {
	ctx := t.Context()
	for name, fresh := range recipes() {
		m := fresh()
		trainer := must(NewTrainer(m, stripes(24, 1)))
		steps := func() {
			for range 10 {
				succeed(t, trainer.Step(ctx))
			}
		}
		if allocations := allocationsOf(steps); allocations > 0 || !(trainer.Operations() > 0) || math.IsNaN(trainer.Loss()) {
			t.Errorf("ten steps of the %s allocate %v times, to a loss of %v", name, allocations, trainer.Loss())
		}
		name := m.WeightNames()[0]
		succeed(t, m.SetWeights(name, must(m.Weights(name)).Values))
		wantError(t, trainer.Step(ctx), "since this trainer was made")
		trainer.Close()
		wantError(t, trainer.Step(ctx), "closed")
	}
}

// A page keeps the last content of each place in a cell's output.
type page map[string]display.Content

func (p page) Show(content display.Content, id string)   { p[id] = content }
func (p page) Update(content display.Content, id string) { p[id] = content }

func TestANotebookShowsOneLineAndOneCurve(t *testing.T) {
	t.Setenv("SHEEN_CACHE", t.TempDir())
	data, aloud := stripes(32, 1), option(func(s *settings) { s.quiet = false })
	for _, ending := range []string{"took", "from the cache"} {
		shown := page{}
		previous := display.SetSink(shown)
		_, err := Train(t.Context(), classifier(), data, Epochs(200), Holdout(0.25), aloud)
		display.SetSink(previous)
		succeed(t, err)
		text := string(must(json.Marshal(shown)))
		if len(shown) != 2 || !strings.Contains(text, "step 600 of 600") || !strings.Contains(text, ending) || !strings.Contains(text, "image/") || len(text) > 60_000 {
			t.Errorf("%d things of %d bytes are shown: %.600s", len(shown), len(text), text)
		}
	}
}

// trainedModels lists the cache, but for any kernels of a GPU.
func trainedModels() []cache.Listing {
	return slices.DeleteFunc(must(cache.List()), func(entry cache.Listing) bool { return entry.Kind != "trained model" })
}
