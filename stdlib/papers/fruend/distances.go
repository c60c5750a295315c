package fruend

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/measure"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A Metric is a distance between two vectors of one length.
type Metric = func(x, y []float64) float64

// Apart is a distance between two images. It also serves a simulated observer. Those of this package
// panic on a mistake, as the methods of images do.
type Apart = func(a, b *img.Image) float64

// A Distance has a name, and compares either latent vectors or images.
type Distance struct {
	Name    string
	Latents Metric
	Images  Apart
}

// Euclidean is ‖x − y‖.
func Euclidean(x, y []float64) float64 { return floats.Distance(x, y, 2) }

// Radial is |‖x‖ − ‖y‖|.
func Radial(x, y []float64) float64 { return math.Abs(floats.Norm(x, 2) - floats.Norm(y, 2)) }

// Cosine is 1 − x·y / (‖x‖ ‖y‖).
func Cosine(x, y []float64) float64 {
	return 1 - floats.Dot(x, y)/(floats.Norm(x, 2)*floats.Norm(y, 2))
}

func through(vector func(*img.Image) []float64, metric Metric) Apart {
	return func(a, b *img.Image) float64 { return metric(vector(a), vector(b)) }
}

// About compares images' pixels, less a grey such as the background's.
func About(grey float64, metric Metric) Apart {
	return through(func(m *img.Image) []float64 { return converted[float64](m.Offset(-grey).Pix) }, metric)
}

// AboutMean compares images' pixels, each less its own mean. [Radial] then compares contrasts.
func AboutMean(metric Metric) Apart {
	return through(func(m *img.Image) []float64 { return converted[float64](m.Offset(-m.Mean()).Pix) }, metric)
}

// Measured is the [Euclidean] distance between the values of some measures.
func Measured(measures ...measure.Measure) Apart {
	return through(func(m *img.Image) []float64 { return must(measure.Values(m, measures...)) }, Euclidean)
}

// Segmented is the share of pairs of pixels on which the images' [measure.Segment] disagree.
func Segmented(options ...measure.Option) Apart {
	return func(a, b *img.Image) float64 {
		return must(must(measure.Segment(a, options...)).Distance(must(measure.Segment(b, options...))))
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Evidence says how much nearer each trial's target is to its match than to its foil. The images come in
// threes that agree in the factor "item", in that order. There is a row for each item and "distance", with
// "to_match", "to_foil" and their difference "c". Only trials with latent noise have rows for latent distances.
func (s *Stimuli) Evidence(ctx context.Context, distances ...Distance) (*table.Table, error) {
	return guarded(func() (*table.Table, error) {
		items, kinds := s.Images.Factors.Col("item").Texts(), s.Images.Factors.Col("kind")
		for three := range slices.Chunk(items, 3) {
			if len(three) != 3 || three[0] != three[1] || three[0] != three[2] {
				return nil, fmt.Errorf("the images must come in threes that agree in item, and one such has %q", three)
			}
		}
		if rows, _ := s.Z.Dims(); rows != len(items) {
			return nil, fmt.Errorf("there are %d images for %d latent vectors; filter the evidence, and not the stimuli", len(items), rows)
		}
		var parts []*table.Table
		for _, d := range distances {
			if (d.Latents == nil) == (d.Images == nil) {
				return nil, fmt.Errorf("the distance %q needs one of Latents and Images", d.Name)
			}
			var targets []int
			for target := 0; target < len(items); target += 3 {
				if d.Images != nil || kinds.Text(target) == latent {
					targets = append(targets, target)
				}
			}
			match, foil := make([]float64, len(targets)), make([]float64, len(targets))
			err := parallel.For(ctx, len(targets), func(i int) error {
				match[i], foil[i] = s.between(d, targets[i], targets[i]+1), s.between(d, targets[i], targets[i]+2)
				return nil
			})
			if err != nil {
				return nil, err
			}
			parts = append(parts, s.Images.Factors.Select("item").Take(targets...).With("distance", d.Name).
				Put(table.Numbers("to_match", match...), table.Numbers("to_foil", foil...)).Derive("c", "to_foil - to_match"))
		}
		return table.Stack(parts...), nil
	})
}

func (s *Stimuli) between(d Distance, a, b int) float64 {
	if d.Images != nil {
		return d.Images(must(s.Images.At(a)), must(s.Images.At(b)))
	}
	return d.Latents(sum(s.Z.RawRowView(a), s.Zeta.RawRowView(a)), sum(s.Z.RawRowView(b), s.Zeta.RawRowView(b)))
}
