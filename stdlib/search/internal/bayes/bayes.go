// Package bayes chooses the next point of a search, by a Gaussian process and expected improvement.
//
// It keeps no state: a point depends only on the seed and on the trials before it, so a search that is
// resumed goes on as if it had never stopped.
package bayes

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
)

// A Trial is a point with its loss. A loss that is not finite makes it dead.
type Trial struct {
	Point   []float64
	Loss    float64
	Pending bool // it has no loss yet
}

func (t Trial) lives() bool { return !t.Pending && !math.IsNaN(t.Loss) && !math.IsInf(t.Loss, 0) }

type tried []Trial

func (trials tried) has(point []float64) bool {
	return slices.ContainsFunc(trials, func(t Trial) bool { return slices.Equal(t.Point, point) })
}

// A Chooser looks for the least loss.
type Chooser struct {
	Axes   Axes
	Seed   uint64
	Starts int  // the points of the Latin hypercube with which it begins
	Random bool // it draws every point independently
}

// fewestLosses is how many a process needs.
const fewestLosses = 3

// Next returns a point that is not among the trials, which must be fewer than the [Axes.Size].
func (c Chooser) Next(ctx context.Context, trials []Trial) (point []float64, err error) {
	random := rand.New(rand.NewPCG(c.Seed, uint64(len(trials))))
	switch {
	case c.Random:
	case len(trials) < c.Starts:
		point = c.start(len(trials), random)
	default:
		point = c.mostPromising(ctx, trials, random)
	}
	for (point == nil || tried(trials).has(point)) && ctx.Err() == nil {
		point = c.Axes.draw(random)
	}
	return point, ctx.Err()
}

// start returns a point of a design in which each axis has one value in each of Starts equal parts.
func (c Chooser) start(trial int, random *rand.Rand) []float64 {
	design := rand.New(rand.NewPCG(c.Seed, math.MaxUint64))
	point := make([]float64, len(c.Axes))
	for i, a := range c.Axes {
		point[i] = a.value((float64(design.Perm(c.Starts)[trial]) + random.Float64()) / float64(c.Starts))
	}
	return point
}

// mostPromising returns nil while the trials tell nothing.
func (c Chooser) mostPromising(ctx context.Context, trials []Trial, random *rand.Rand) []float64 {
	alive := slices.DeleteFunc(slices.Clone(trials), func(t Trial) bool { return !t.lives() })
	losses := make([]float64, len(alive))
	for i, t := range alive {
		losses[i] = t.Loss
	}
	if len(losses) < fewestLosses || summary.Constant(losses) {
		return nil
	}
	promise, beliefs := newPromise(ctx, c.Axes, trials)
	for i, b := range beliefs {
		alive[i].Loss = b.mean
	}
	slices.SortStableFunc(alive, func(a, b Trial) int { return cmp.Compare(a.Loss, b.Loss) })
	var leading [][]float64
	for _, t := range alive[:min(leaders, len(alive))] {
		leading = append(leading, t.Point)
	}
	return (&climber{axes: c.Axes, promise: promise, tried: trials}).search(ctx, leading, random)
}
