package fruend

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/progress"
	"github.com/sheen-lab/sheen/stdlib/nn"
)

// A Descent finds latent noise ζ for which G(z + ζ) lies a distance δ from G(z). It goes down the
// gradient of (RMS − δ)² by as far as would close the gap if RMS were linear, and by half as far whenever
// that fails to narrow it. All its settings are ours.
type Descent struct {
	Start  float64 // the standard deviation of the first ζ
	Stride float64 // the longest step
	Steps  int     // before ζ is drawn again
	Draws  int     // before the distance counts as out of reach
}

const descentBatch = 32

// A walker is one perturbation's place in a descent.
type walker struct {
	*perturbation
	trial        []float64 // the ζ to try next
	here, slope  []float64 // the best ζ of this draw, and the gradient of RMS there
	gap, nearest float64   // RMS − δ there; its least size in any draw
	share        float64   // of the full step
	steps, draws int
}

// run gives a finished walker's place in the batch to the next, so that a few hard cases hold up no others.
func (d Descent) run(ctx context.Context, g generator, waiting []*perturbation, tolerance float64) error {
	if !(d.Start > 0 && d.Stride > 0 && d.Steps > 0 && d.Draws > 0) {
		return fmt.Errorf("every setting of the Descent must be above 0: %+v", d)
	}
	if len(waiting) == 0 {
		return nil
	}
	function, err := g.gan.Compile(func(graph *nn.Graph) {
		z := graph.Array("latents", descentBatch, g.dimensions)
		images := g.gan.Forward(z).Flatten()
		graph.Set("images", images)
		graph.Set("gradients", images.Sub(graph.Array("sources", descentBatch, g.shape.Len())).Square().Sum().Gradient(z))
	})
	if err != nil {
		return err
	}
	defer function.Close()
	bar := progress.New("Descending to latent noise", len(waiting))
	defer bar.Finish()

	pixels := g.shape.Len()
	latents, gradients := make([]float32, descentBatch*g.dimensions), make([]float32, descentBatch*g.dimensions)
	sources, images := make([]float32, descentBatch*pixels), make([]float32, descentBatch*pixels)
	var walkers [descentBatch]*walker
	for left := len(waiting); left > 0; {
		for i := range walkers {
			if walkers[i] == nil && len(waiting) > 0 {
				walkers[i], waiting = &walker{perturbation: waiting[0], nearest: math.Inf(1)}, waiting[1:]
				walkers[i].redraw(d)
				copy(sources[i*pixels:], walkers[i].source.Pix)
			}
			if w := walkers[i]; w != nil {
				copy(latents[i*g.dimensions:], converted[float32](sum(w.z, w.trial)))
			}
		}
		err := errors.Join(function.Write("latents", latents), function.Write("sources", sources), function.Run(ctx),
			function.Read("images", images), function.Read("gradients", gradients))
		if err != nil {
			return err
		}
		for i, w := range walkers {
			if w == nil {
				continue
			}
			w.judge(g, images[i*pixels:][:pixels], gradients[i*g.dimensions:][:g.dimensions])
			if w.nearest <= tolerance*w.asked || !w.advance(d) {
				walkers[i], left = nil, left-1
				bar.Add(1)
			}
		}
	}
	return nil
}

func (w *walker) redraw(d Descent) {
	w.trial, w.slope = normals(w.random, len(w.z), d.Start), nil
	w.gap, w.share, w.steps, w.draws = math.Inf(1), 1, 0, w.draws+1
}

// judge takes the trial's image, and the gradient of its summed squared difference from the source.
func (w *walker) judge(g generator, pixels, gradient []float32) {
	distance := RMS(g.image(pixels), w.source)
	if !(math.Abs(distance-w.asked) < math.Abs(w.gap)) {
		w.share /= 2
		return
	}
	w.here, w.slope, w.gap, w.share = w.trial, converted[float64](gradient), distance-w.asked, min(1, 2*w.share)
	floats.Scale(1/(2*float64(len(pixels))*distance), w.slope)
	if math.Abs(w.gap) < w.nearest {
		w.zeta, w.image, w.nearest = w.here, g.image(slices.Clone(pixels)), math.Abs(w.gap)
	}
}

// advance chooses the next trial, and reports whether there is one.
func (w *walker) advance(d Descent) bool {
	const stalled = 1e-4
	steepness := floats.Norm(w.slope, 2)
	if w.steps++; w.steps >= d.Steps || w.share < stalled || !(steepness > 0) {
		w.redraw(d)
		return w.draws <= d.Draws
	}
	length := w.share * min(math.Abs(w.gap)/steepness, d.Stride)
	w.trial = floats.AddScaledTo(make([]float64, len(w.here)), w.here, -math.Copysign(length/steepness, w.gap), w.slope)
	return true
}
