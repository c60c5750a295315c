package bayes

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// How widely the most promising point is looked for.
const (
	scattered, nearby = 500, 500 // points anywhere, and near the leading trials
	leaders           = 5
	climbs            = 3 // from the best of each kind
)

// A candidate is a point with its promise.
type candidate struct {
	point []float64
	worth float64
}

// A climber looks for the most promising point that has not been tried.
type climber struct {
	axes    Axes
	promise promise
	tried   tried
	best    candidate
}

// rank returns points with the best first, and remembers the best new one.
func (c *climber) rank(points [][]float64) []candidate {
	x, ranked := make([][]float64, len(points)), make([]candidate, len(points))
	for i, point := range points {
		x[i] = c.axes.features(point)
	}
	for i, worth := range c.promise.of(x) {
		ranked[i] = candidate{points[i], worth}
	}
	slices.SortFunc(ranked, func(a, b candidate) int { return cmp.Compare(b.worth, a.worth) })
	for _, next := range ranked {
		if !(next.worth > c.best.worth) {
			break
		} else if !c.tried.has(next.point) {
			c.best = next
		}
	}
	return ranked
}

// search returns nil if it came upon no new point.
func (c *climber) search(ctx context.Context, leading [][]float64, random *rand.Rand) []float64 {
	c.best = candidate{worth: math.Inf(-1)}
	far, near := make([][]float64, scattered), make([][]float64, nearby)
	for i := range far {
		far[i] = c.axes.draw(random)
	}
	for i := range near {
		near[i] = c.nudge(leading[i%len(leading)], random)
	}
	for _, start := range slices.Concat(c.rank(far)[:climbs], c.rank(near)[:climbs]) {
		c.climb(ctx, start.point)
	}
	return c.best.point
}

// nudge moves a few of a point's values, by anything from a hundredth to a third of their range.
func (c *climber) nudge(point []float64, random *rand.Rand) []float64 {
	const moved = 5.0
	point = slices.Clone(point)
	reach := 0.01 * math.Pow(30, random.Float64())
	for i, a := range c.axes {
		switch {
		case random.Float64() > moved/float64(len(point)):
		case !a.Unordered:
			point[i] = a.value(a.unit(point[i]) + reach*random.NormFloat64())
		case random.Float64() < 0.3:
			point[i] = a.value(random.Float64())
		}
	}
	return point
}

// climb first treats whole numbers as real. It then changes those and the categories one at a time, and
// fits the real values to them.
func (c *climber) climb(ctx context.Context, point []float64) {
	const mostMoves = 10
	here := c.rank([][]float64{c.slide(ctx, point, true)})[0]
	if !slices.ContainsFunc(c.axes, func(a Axis) bool { return a.Whole }) {
		return
	}
	for range mostMoves {
		next := c.rank(c.neighbours(here.point))[0]
		if !(next.worth > here.worth) || slices.Equal(next.point, here.point) || ctx.Err() != nil {
			break
		}
		here = next
	}
	c.rank([][]float64{c.slide(ctx, here.point, false)})
}

// neighbours include the point itself.
func (c *climber) neighbours(point []float64) [][]float64 {
	all := [][]float64{point}
	for i, a := range c.axes {
		reach := max(float64(a.width()-1), 1)
		for value := point[i] - reach; a.Whole && value <= point[i]+reach; value++ {
			if value != point[i] && a.holds(value) {
				all = append(all, slices.Clone(point))
				all[len(all)-1][i] = value
			}
		}
	}
	return all
}

// slide follows the gradient along the real axes, and perhaps the whole ones, which it then rounds.
func (c *climber) slide(ctx context.Context, point []float64, wholeToo bool) []float64 {
	owners, x := c.axes.owners(), c.axes.features(point)
	low, high := slices.Clone(x), slices.Clone(x)
	for i, owner := range owners {
		if a := c.axes[owner]; !a.Whole || wholeToo && !a.Unordered {
			low[i], high[i] = a.unit(a.Low)-0.5, a.unit(a.High)-0.5
		}
	}
	// In units of the lengths, the promise is curved about equally in every direction.
	lengths, features := c.promise[0].lengths, make([]float64, len(x))
	for _, v := range [][]float64{x, low, high} {
		floats.Div(v, lengths)
	}
	const steps, tolerance = 40, 1e-3
	descend(ctx, x, low, high, steps, tolerance, func(x, gradient []float64) float64 {
		worth := c.promise.at(floats.MulTo(features, x, lengths), gradient)
		floats.Mul(gradient, lengths)
		floats.Scale(-1, gradient)
		return -worth
	})
	point = slices.Clone(point)
	for i, owner := range owners {
		switch a := c.axes[owner]; {
		case low[i] == high[i]:
		case x[i] == low[i]: // exactly, and not a rounding error away
			point[owner] = a.Low
		case x[i] == high[i]:
			point[owner] = a.High
		default:
			point[owner] = a.value(x[i]*lengths[i] + 0.5)
		}
	}
	return point
}
