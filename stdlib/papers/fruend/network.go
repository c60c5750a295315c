package fruend

import (
	"context"
	"fmt"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/papers/internal/pace"
	"github.com/sheen-lab/sheen/stdlib/study"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A Network says how the [models.WGANGP] of each width is trained, and which is used.
type Network struct {
	Widths       []int
	Batch, Steps int
	Rate         float64
	Fades        bool   // the rate falls to 0 along half a cosine, which steadies the end of a short run (ours)
	Start        string // as for [models.Start] (ours)
	Error        string // the validation error, as an expression in the study's columns (ours)
	Width        int    // the one to use; 0 for that of least error
}

func (n Network) training() []nn.Option {
	optimizer := nn.Adam(n.Rate).Betas(0, 0.9)
	if n.Fades {
		optimizer = optimizer.Cosine(n.Steps)
	}
	return []nn.Option{optimizer, nn.BatchSize(n.Batch), nn.Steps(n.Steps)}
}

// Jobs trains a network of each width, with the factor "width", and validates it ten times on the way.
func (n Network) Jobs(images *Images) study.Jobs {
	widestFirst := slices.Sorted(slices.Values(n.Widths)) // so that no core is left with a long job at the end
	slices.Reverse(widestFirst)
	return study.Train("WGANGP", images.Training, models.Start(n.Start), n.training(),
		nn.Validation(images.Validation), nn.CheckEvery(max(1, n.Steps/10))).Vary("width", models.Width, widestFirst)
}

// Estimate times a few steps of each width on this machine's device, and projects its whole training there.
func (n Network) Estimate(ctx context.Context, images *Images) (*table.Table, error) {
	var rows []*table.Table
	for _, width := range n.Widths {
		build := func() (*models.Model, error) {
			return models.New("WGANGP", images.Training.Shape(), models.Width(width))
		}
		seconds, device, err := pace.Step(ctx, build, images.Training, n.Batch, n.Steps, n.training()...)
		if err != nil {
			return nil, err
		}
		rows = append(rows, table.New(table.Ints("width", width)).With("device", device).With("steps", n.Steps).
			With("ms_a_step", 1000*seconds).With("minutes", seconds*float64(n.Steps)/60))
	}
	return table.Stack(rows...), nil
}

// Rank lists the finished jobs of [Network.Jobs] with their width and validation_error. The one to use comes first.
func (n Network) Rank(widths *study.Study) (ranked *table.Table, err error) {
	err = table.Try(func() error {
		ranked = widths.Table().Where("state", "done").Derive("validation_error", n.Error).
			Select("job", "width", "validation_error").Sort("validation_error")
		if n.Width != 0 {
			ranked = table.Stack(ranked.Where("width", n.Width), ranked.Filter(fmt.Sprint("width != ", n.Width)))
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("fruend: choosing a width: %w", err)
	}
	return ranked, nil
}

// Choose returns the first network of [Network.Rank].
func (n Network) Choose(widths *study.Study) (*models.Model, error) {
	ranked, err := n.Rank(widths)
	if err != nil {
		return nil, err
	}
	return widths.Model(int(ranked.Row(0).Float("job")))
}
