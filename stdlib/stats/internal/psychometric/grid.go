package psychometric

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// The axes of a grid, from the slowest to the fastest. The width's is logarithmic.
const (
	midpointAxis = iota
	widthAxis
	lapseAxis
	guessAxis
	axes
)

const (
	drawCount = 1 << 15
	// tailMass is what a grid may leave out at each end of an axis.
	tailMass = 1e-5
	maxZooms = 40
)

type interval struct{ low, high float64 }

func (i interval) length() float64 { return i.high - i.low }

type box [axes]interval

// A grid holds the posterior of the rising, or of the falling, functions in a box.
type grid struct {
	box
	cells     [axes]int
	direction float64
	weights   []float64 // which sum to 1
	logMass   float64
}

// at gives the value that lies so many cells along an axis.
func (g *grid) at(axis int, position float64) float64 {
	return g.box[axis].low + g.box[axis].length()*position/float64(g.cells[axis])
}

func (g *grid) indices(cell int) (indices [axes]int) {
	for axis := axes - 1; axis >= 0; axis-- {
		cell, indices[axis] = cell/g.cells[axis], cell%g.cells[axis]
	}
	return indices
}

// Posterior returns functions that are evenly spread over the posterior, given levels in rising order.
// Rising and falling functions are equally likely beforehand.
func (m *Model) Posterior(ctx context.Context, levels []Level) ([]Function, error) {
	coarse, fine := [axes]int{24, 24, 10, 1}, [axes]int{60, 60, 25, 1}
	if m.FitGuess {
		coarse, fine = [axes]int{20, 20, 8, 8}, [axes]int{48, 40, 16, 16}
	}
	limits := m.limits(layoutOf(levels))
	grids := []*grid{{box: limits, cells: coarse, direction: 1}, {box: limits, cells: coarse, direction: -1}}
	for _, g := range grids {
		for zoom, moving := 0, true; moving && zoom < maxZooms; zoom++ {
			if err := m.fill(ctx, g, levels); err != nil {
				return nil, err
			}
			moving = g.zoom(limits)
		}
	}
	best := max(grids[0].logMass, grids[1].logMass)
	for _, g := range grids {
		if g.logMass > best+math.Log(tailMass)-5 {
			g.cells = fine
			if err := m.fill(ctx, g, levels); err != nil {
				return nil, err
			}
		}
	}
	rising := int(math.Round(drawCount / (1 + math.Exp(grids[1].logMass-grids[0].logMass))))
	return append(grids[0].draw(rising), grids[1].draw(drawCount-rising)...), nil
}

func (m *Model) fill(ctx context.Context, g *grid, levels []Level) error {
	var guesses, lapses, priors []float64
	for cell := range g.cells[lapseAxis] * g.cells[guessAxis] {
		at := g.indices(cell)
		lapse, guess := g.at(lapseAxis, float64(at[lapseAxis])+0.5), g.at(guessAxis, float64(at[guessAxis])+0.5)
		guesses, lapses, priors = append(guesses, guess), append(lapses, lapse), append(priors, m.logAsymptotePrior(lapse, guess))
	}
	l := layoutOf(levels)
	g.weights = make([]float64, g.cells[midpointAxis]*g.cells[widthAxis]*len(priors))
	err := parallel.For(ctx, g.cells[midpointAxis], func(i int) error {
		midpoint := g.at(midpointAxis, float64(i)+0.5)
		sigmoids := make([]float64, len(levels))
		for j := range g.cells[widthAxis] {
			width := g.direction * math.Exp(g.at(widthAxis, float64(j)+0.5))
			for k, level := range levels {
				sigmoids[k] = m.sigmoid(midpoint, width, level.X)
			}
			prior := m.logShapePrior(l, midpoint, width)
			row := g.weights[(i*g.cells[widthAxis]+j)*len(priors):]
			for k := range priors {
				row[k] = prior + priors[k] + logLikelihood(levels, sigmoids, guesses[k], lapses[k])
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	peak := floats.Max(g.weights)
	for i, logWeight := range g.weights {
		g.weights[i] = math.Exp(logWeight - peak)
	}
	total := floats.Sum(g.weights)
	floats.Scale(1/total, g.weights)
	g.logMass = peak + math.Log(total/float64(len(g.weights)))
	for _, side := range g.box {
		if side.length() > 0 {
			g.logMass += math.Log(side.length())
		}
	}
	return nil
}

// logLikelihood multiplies the chances of single trials, as a staircase has, to save their logarithms.
func logLikelihood(levels []Level, sigmoids []float64, guess, lapse float64) (sum float64) {
	const tiny = 1e-100
	height, product := 1-guess-lapse, 1.0
	for i, level := range levels {
		success, failure := guess+height*sigmoids[i]+tiny, lapse+height*(1-sigmoids[i])
		if level.Trials > 1 {
			sum += level.Successes*math.Log(success) + (level.Trials-level.Successes)*math.Log(failure)
			continue
		}
		if product *= level.Successes*success + (1-level.Successes)*failure; product < tiny {
			sum, product = sum+math.Log(product), 1
		}
	}
	return sum + math.Log(product)
}

// zoom draws the box in around the mass, or lets it out where the mass reaches its side. It reports
// whether the box changed by much.
func (g *grid) zoom(limits box) (moving bool) {
	var marginals [axes][]float64
	for axis := range marginals {
		marginals[axis] = make([]float64, g.cells[axis])
	}
	for cell, weight := range g.weights {
		for axis, index := range g.indices(cell) {
			marginals[axis][index] += weight
		}
	}
	for axis, marginal := range marginals {
		first, last := 0, len(marginal)-1
		for mass := marginal[first]; mass < tailMass; mass += marginal[first] {
			first++
		}
		for mass := marginal[last]; mass < tailMass; mass += marginal[last] {
			last--
		}
		margin := func(edge float64) float64 {
			if edge > 30*tailMass {
				return float64(len(marginal)) / 2
			}
			return 1
		}
		old := g.box[axis]
		next := interval{
			max(limits[axis].low, g.at(axis, float64(first)-margin(marginal[0]))),
			min(limits[axis].high, g.at(axis, float64(last+1)+margin(marginal[len(marginal)-1]))),
		}
		moving = moving || math.Abs(next.low-old.low)+math.Abs(next.high-old.high) > 0.3*old.length()
		g.box[axis] = next
	}
	return moving
}

// draw takes cells at equal steps of the posterior's mass, and spreads the draws within them by
// an additive recurrence, so that no random numbers are needed.
func (g *grid) draw(count int) []Function {
	steps := [axes]float64{math.Sqrt2, math.Phi, math.Sqrt(3), math.Sqrt(7)}
	draws := make([]Function, count)
	cell, mass := 0, g.weights[0]
	for i := range draws {
		for mass < (float64(i)+0.5)/float64(count) {
			cell++
			mass += g.weights[cell]
		}
		var values [axes]float64
		for axis, index := range g.indices(cell) {
			_, within := math.Modf(float64(i+1) * steps[axis])
			values[axis] = g.at(axis, float64(index)+within)
		}
		draws[i] = Function{values[midpointAxis], g.direction * math.Exp(values[widthAxis]), values[lapseAxis], values[guessAxis]}
	}
	return draws
}
