package study

import (
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
)

func TestOnlyAsManyJobsRunAsFitInMemory(t *testing.T) {
	wide := models.Filters(512, 512)
	options := []models.Option{wide, models.Kernels(3, 3)}
	model := must(models.New("CNN", sample().Shape(), options...))
	trainer := must(nn.NewTrainer(model, sample(), append(smallTraining(1), nn.CPU())...))
	const limit = 1 << 30
	earlier := debug.SetMemoryLimit(limit)
	bytes := math.Round(trainer.MemoryShare() * limit)
	debug.SetMemoryLimit(earlier)
	trainer.Close()
	if weights := 4 * float64(model.ParameterCount()); bytes < 2*weights || bytes > 20*weights {
		t.Fatalf("training %v bytes of weights is said to need %v", weights, bytes)
	}

	t.Setenv("SHEEN_DEVICE", "cpu")
	t.Setenv("GOMEMLIMIT", fmt.Sprintf("%.0f", 3.5*bytes)) // three quarters of it hold two jobs
	ctx, name := inTime(t, "large")
	s := must(Start(ctx, name, Train("CNN", sample(), options, smallTraining(1<<24)).Instances(3), Local{Cores: 4}))
	training(t, s, 0, 1)
	training(t, s, 1, 1)
	wantStates(t, s, "running", "running", "waiting")
	check(s.Cancel(ctx, 0))
	training(t, s, 2, 1)
	for job := range 3 {
		if threads := logged(s, job, "with"); !slices.Equal(threads, []int{2}) {
			t.Errorf("job %d has %v threads, and not half of the cores", job, threads)
		}
	}
}
