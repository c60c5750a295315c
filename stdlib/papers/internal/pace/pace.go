// Package pace times training steps, so that a notebook can say how long it will take before it starts.
package pace

import (
	"context"
	"slices"
	"time"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
)

// Step returns the seconds that one step takes on this machine, in a run of so many steps, and the device.
// It tries two images first, since a batch of a paper's size can take a processor minutes and 15 GB.
func Step(ctx context.Context, build func() (*models.Model, error), images *imageset.Set, batch, steps int,
	options ...nn.Option,
) (seconds float64, device string, err error) {
	at := func(batch int) []nn.Option { return append(slices.Clip(options), nn.BatchSize(batch)) }
	seconds, device, err = measure(ctx, build, images, steps, at(2))
	if err != nil || device == "CPU" && seconds > 0.1 {
		return seconds * float64(batch) / 2, device, err
	}
	return measure(ctx, build, images, steps, at(batch))
}

func measure(ctx context.Context, build func() (*models.Model, error), images *imageset.Set, steps int,
	options []nn.Option,
) (seconds float64, device string, err error) {
	network, err := build()
	if err != nil {
		return 0, "", err
	}
	trainer, err := nn.NewTrainer(network, images, options...)
	if err != nil {
		return 0, "", err
	}
	defer trainer.Close()
	if err := trainer.Step(ctx); err != nil { // the first prepares the others
		return 0, "", err
	}
	began, taken := time.Now(), 0
	for ; taken == 0 || taken < steps/20 && time.Since(began) < time.Second; taken++ {
		if err := trainer.Step(ctx); err != nil {
			return 0, "", err
		}
	}
	return time.Since(began).Seconds() / float64(taken), network.Device(), nil
}
