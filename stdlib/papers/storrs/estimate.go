package storrs

import (
	"context"
	"time"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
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

// timeStep tries two images first. A whole batch of the paper's would take a processor minutes and 15 GB.
func (n Network) timeStep(ctx context.Context, images *imageset.Set, options []nn.Option) (seconds float64, device string, err error) {
	pair := n
	pair.Batch = 2
	seconds, device, err = pair.timeBatch(ctx, images, options)
	if err != nil || device == "CPU" && seconds > 0.1 {
		return seconds * float64(n.Batch) / 2, device, err
	}
	return n.timeBatch(ctx, images, options)
}

func (n Network) timeBatch(ctx context.Context, images *imageset.Set, options []nn.Option) (seconds float64, device string, err error) {
	network, err := models.New(n.Kind, images.Shape(), n.architecture()...)
	if err != nil {
		return 0, "", err
	}
	trainer, err := nn.NewTrainer(network, images, append(n.training(), options...)...)
	if err != nil {
		return 0, "", err
	}
	defer trainer.Close()
	if err := trainer.Step(ctx); err != nil { // the first prepares the others
		return 0, "", err
	}
	began, steps := time.Now(), 0
	for ; steps == 0 || steps < n.Steps/20 && time.Since(began) < time.Second; steps++ {
		if err := trainer.Step(ctx); err != nil {
			return 0, "", err
		}
	}
	return time.Since(began).Seconds() / float64(steps), network.Device(), nil
}
