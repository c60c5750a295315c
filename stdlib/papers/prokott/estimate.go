package prokott

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/papers/internal/pace"
	"github.com/sheen-lab/sheen/stdlib/render"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Estimate projects the longest work of the notebooks on this machine, before any of it is done. It times a
// scene, and a few steps of a middling CNN and DCGAN. The search takes less if its networks stop early.
func (s Scale) Estimate(ctx context.Context) (*table.Table, error) {
	seconds, scene, err := s.timeScene(ctx)
	if err != nil {
		return nil, err
	}
	row := func(work, device string, count int, seconds float64) *table.Table {
		return table.New(table.Texts("work", work)).With("device", device).With("count", count).
			With("seconds_each", seconds).With("hours_in_all", seconds*float64(count)/3600)
	}
	rows := []*table.Table{row("scenes", "CPU", s.World.Scenes+s.Distant.Scenes, seconds)}
	for _, kind := range []struct {
		name                      string
		count, size, batch, steps int
		architecture              []models.Option
		training                  []nn.Option
	}{
		{
			"CNN", len(s.Search.Depths) * s.Search.Trials, s.Size, s.Search.Batch, s.Search.Steps,
			[]models.Option{models.Depth(5), models.Width(s.Search.MostFilters / 2)}, append(s.Search.Training(), nn.Holdout(0)),
		},
		{"DCGAN", 10, s.GANs.Size, s.GANs.Batch, s.GANs.Steps, []models.Option{models.Depth(3), models.Width(s.GANs.Width)}, s.GANs.training()},
	} {
		twins, err := imageset.Of(scene[0].Frame.Image.Resize(kind.size, kind.size), scene[1].Frame.Image.Resize(kind.size, kind.size))
		if err != nil {
			return nil, err
		}
		images := twins.WithFactors(table.New(table.Texts("gloss", "high", "low"))).Take(slices.Repeat([]int{0, 1}, max(kind.batch, 1))...)
		build := func() (*models.Model, error) { return models.New(kind.name, images.Shape(), kind.architecture...) }
		seconds, device, err := pace.Step(ctx, build, images, kind.batch, kind.steps, kind.training...)
		if err != nil {
			return nil, fmt.Errorf("prokott: %w", err)
		}
		rows = append(rows, row(kind.name+"s", device, kind.count, seconds*float64(kind.steps)))
	}
	return table.Stack(rows...), nil
}

// timeScene gives the seconds that each scene adds to a set. It keeps to one probe, which is painted only once.
func (s Scale) timeScene(ctx context.Context) (seconds float64, twins []imageset.Item, err error) {
	world := s.World
	if _, err := world.Plan(); err != nil {
		return 0, nil, err
	}
	world.Probes = world.Probes[:1]
	draw := func(scene int) ([]imageset.Item, error) {
		return world.Draw(ctx, render.Request{Scene: scene, Size: s.Size, Random: rand.New(rand.NewPCG(uint64(scene), 0))})
	}
	if twins, err = draw(0); err != nil {
		return 0, nil, err
	}
	began, count := time.Now(), 4*runtime.GOMAXPROCS(0)
	err = parallel.For(ctx, count, func(scene int) error {
		_, err := draw(scene)
		return err
	})
	return time.Since(began).Seconds() / float64(count), twins, err
}
