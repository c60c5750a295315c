//go:build cu

package nn

import (
	"math"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/cache"
)

func TestARunMovesBetweenDevices(t *testing.T) {
	data, path := stripes(32, 1), filepath.Join(t.TempDir(), "run")
	whole := classifier(CPU())
	must(Train(t.Context(), whole, data, Steps(9), NoCache()))
	moved, reloaded := classifier(), classifier()
	for i, device := range []Option{CPU(), GPU(), CPU()} {
		must(Train(t.Context(), moved, data, Steps(3*i+3), NoCache(), device))
		reloaded = classifier(device)
		if must(Train(t.Context(), reloaded, data, Steps(3*i+3), Checkpoint(path))); (moved.Device() == "CPU") != (i != 1) {
			t.Errorf("part %d ran on the %s", i, moved.Device())
		}
	}
	if saved(t, moved) != saved(t, reloaded) {
		t.Error("a checkpoint and a move gave different runs")
	}
	wantClose(t, "the weights", must(moved.Weights("conv.weight")).Values, must(whole.Weights("conv.weight")).Values, 5e-3)

	trainer := must(NewTrainer(moved, data, CPU()))
	defer trainer.Close()
	must(moved.Predict(t.Context(), data, GPU()))
	wantError(t, trainer.Step(t.Context()), "moved to another device")
}

func TestEachDeviceHasItsOwnCachedRun(t *testing.T) {
	t.Setenv("SHEEN_CACHE", t.TempDir())
	for _, device := range []Option{CPU(), GPU(), GPU()} {
		must(Train(t.Context(), classifier(), stripes(16, 1), device))
	}
	if entries := trainedModels(); len(entries) != 2 {
		t.Errorf("the cache lists %+v", must(cache.List()))
	}
}

func TestNetworksTrainSideBySideAsTheyDoAlone(t *testing.T) {
	train := func(seed int) []float32 {
		m := classifier(GPU(), Seed(seed))
		must(Train(t.Context(), m, stripes(32, 1), Epochs(5), Holdout(0.25), NoCache()))
		return must(m.Weights("conv.weight")).Values
	}
	var group sync.WaitGroup
	together := make([][]float32, 6)
	for seed := range together {
		group.Go(func() { together[seed] = train(seed) })
	}
	group.Wait()
	for seed, weights := range together {
		if !slices.Equal(weights, train(seed)) {
			t.Errorf("seed %d gave other bits", seed)
		}
	}
}

func TestBFloat16FollowsFloat32OnAGPU(t *testing.T) {
	for name, fresh := range recipes() {
		exact, rounded := must(fresh().Gradients(t.Context(), stripes(24, 1), CPU())), must(fresh().Gradients(t.Context(), stripes(24, 1), GPU(), BFloat16()))
		for i, want := range exact {
			var gap, size float64
			for weights, array := range want.Weights {
				for k, value := range array.Values {
					gap, size = math.Hypot(gap, float64(value-rounded[i].Weights[weights].Values[k])), math.Hypot(size, float64(value))
				}
			}
			if !(gap > 0 && gap < 0.1*size) {
				t.Errorf("the %s of the %s has a gradient of %g that is off by %g", want.Objective, name, size, gap)
			}
		}
	}
}
