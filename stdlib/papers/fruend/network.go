package fruend

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/sheen-lab/sheen/stdlib/imageset"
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
	Error        string // the validation error, as a summary of a width's rows of [Gaps] (ours)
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

// Gaps has every critic judge every generator, among the finished jobs of [Network.Jobs]. A row has the generator's
// "job" and "width", the width of the "critic", and the "gap": its mean score for the validation images less that for
// as many samples. Only gaps of the same critic can be compared, since a weaker one sees less of any fault.
func Gaps(ctx context.Context, widths *study.Study, images *Images) (*table.Table, error) {
	return guarded(func() (*table.Table, error) {
		jobs := widths.Table().Where("state", "done").Select("job", "width").Sort("width")
		networks, sets := make([]*models.Model, jobs.Len()), []*imageset.Set{images.Validation}
		for i := range networks {
			networks[i] = must(widths.Model(int(jobs.Row(i).Float("job"))))
			sets = append(sets, must(networks[i].Generate(ctx, images.Validation.Len(), 0)))
		}
		var parts []*table.Table
		for i, critic := range networks {
			var scores []float64
			for _, set := range sets {
				scores = append(scores, stat.Mean(must(critic.Judge(ctx, set)).Col("score").Floats(), nil))
			}
			parts = append(parts, jobs.With("critic", jobs.Row(i).Float("width")).
				Put(table.Numbers("gap", scores[1:]...)).With("genuine", scores[0]).Derive("gap", "genuine - gap").Drop("genuine"))
		}
		return table.Stack(parts...), nil
	})
}

// Rank gives the job, width and validation_error of each generator in a table of [Gaps]. The one to use comes first.
func (n Network) Rank(gaps *table.Table) (*table.Table, error) {
	return guarded(func() (*table.Table, error) {
		ranked := gaps.GroupBy("job", "width").Summarise("validation_error", n.Error).Sort("validation_error")
		if n.Width == 0 {
			return ranked, nil
		}
		return table.Stack(ranked.Where("width", n.Width), ranked.Filter(fmt.Sprint("width != ", n.Width))), nil
	})
}

// Choose returns the first network of [Network.Rank].
func (n Network) Choose(ctx context.Context, widths *study.Study, images *Images) (*models.Model, error) {
	gaps, err := Gaps(ctx, widths, images)
	if err != nil {
		return nil, err
	}
	ranked, err := n.Rank(gaps)
	if err != nil {
		return nil, err
	}
	return widths.Model(int(ranked.Row(0).Float("job")))
}
