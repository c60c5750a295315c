package search

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/study"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// failure returns what a function returns or panics with.
func failure(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return do()
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error is %v, and lacks %q", err, part)
		}
	}
}

func plain(function func(Point) float64) func(Point) (float64, error) {
	return func(p Point) (float64, error) { return function(p), nil }
}

// noisy images are brighter if they are glossy.
var noisy = sync.OnceValue(func() *imageset.Set {
	random := rand.New(rand.NewPCG(1, 0))
	images, gloss := make([]*img.Image, 32), make([]string, 32)
	for i := range images {
		images[i], gloss[i] = img.New(8, 8, 1, img.SRGB), []string{"matte", "glossy"}[i%2]
		for k := range images[i].Pix {
			images[i].Pix[k] = float32(random.IntN(128)+i%2*20) / 255
		}
	}
	return must(imageset.Of(images...)).WithFactors(table.New(table.Texts("gloss", gloss...)))
})

func tinySpace(depth int) Space {
	return Space{Int("filters", 1, 4).Times(depth), Real("rate", 1e-3, 0.3).Log()}
}

func tinyTraining(p Point) []nn.Option {
	return []nn.Option{nn.Labels("gloss"), nn.BatchSize(8), nn.Holdout(0), nn.Steps(6), nn.Rate(p.Float("rate"))}
}

func tiny(p Point) study.Jobs {
	return study.Train("CNN", noisy(), models.Filters(p.Ints("filters")...), models.Kernels(3), tinyTraining(p))
}

func evaluate(ctx context.Context, model *models.Model) (Scores, error) {
	row, err := model.Evaluate(ctx, noisy(), nn.Labels("gloss"))
	if err != nil {
		return nil, err
	}
	return Scores{"misfit": row.Value("loss"), "weights": float64(model.ParameterCount())}, nil
}

// inTime gives a test a context, and the name of a study whose processes end with the test.
func inTime(t *testing.T) (context.Context, string) {
	ctx, cancel := context.WithTimeout(context.Background(), 150*time.Second)
	name := filepath.Join(t.TempDir(), "a search")
	t.Cleanup(func() {
		defer cancel()
		if err := study.Cancel(context.Background(), name); !errors.Is(err, fs.ErrNotExist) {
			check(err)
			pool := flock.New(filepath.Join(name, ".pool.lock"))
			check(errors.Join(pool.Lock(), pool.Close()))
		}
	})
	return ctx, name
}

// trainings counts how often any job of a study has begun.
func trainings(name string) (count int) {
	for _, log := range must(filepath.Glob(filepath.Join(name, "jobs", "*", "log.txt"))) {
		count += strings.Count(string(must(os.ReadFile(log))), "starting on")
	}
	return count
}

// outcome leaves out what differs between two equal searches.
func outcome(r *Result) string {
	var text strings.Builder
	for row, t := range r.trials {
		fmt.Fprintln(&text, t.trial, t.state, t.values, r.Score(row))
	}
	return text.String()
}
