package storrs

import (
	"context"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/papers/internal/pace"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Estimate times a few steps of each network on this machine's device, and projects how long all the
// notebooks' training takes there, one network after another.
func (s Scale) Estimate(ctx context.Context, images *imageset.Set) (*table.Table, error) {
	const others = 1 + 5 + 1.2 // the varied world, the pilot, and the shorter runs
	variants := float64(len(pixelVAEVariants))
	var rows []*table.Table
	for _, kind := range []struct {
		Network
		runs   float64
		labels []nn.Option
	}{
		{s.Unsupervised, float64(s.Instances+s.Few) + others + variants, nil},
		{s.Supervised, float64(s.Instances+s.Few) + variants, []nn.Option{nn.Labels("gloss")}},
		{s.Plain, 1, nil},
	} {
		seconds, device, err := kind.timeStep(ctx, images, kind.labels)
		if err != nil {
			return nil, err
		}
		each := seconds * float64(kind.Steps) / 60
		rows = append(rows, table.New(table.Texts("network", kind.Kind)).With("device", device).With("steps", kind.Steps).
			With("ms_a_step", 1000*seconds).With("minutes_each", each).With("runs", kind.runs).With("hours_in_all", each*kind.runs/60))
	}
	return table.Stack(rows...), nil
}

func (n Network) timeStep(ctx context.Context, images *imageset.Set, options []nn.Option) (seconds float64, device string, err error) {
	build := func() (*models.Model, error) { return models.New(n.Kind, images.Shape(), n.architecture()...) }
	return pace.Step(ctx, build, images, n.Batch, n.Steps, append(n.training(), options...)...)
}
