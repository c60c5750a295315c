package nn

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/cache"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/ir"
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
	listed := must(cache.List())
	if len(listed) != len(results) || listed[0].Kind != "trained model" || listed[0].Size == 0 {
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
