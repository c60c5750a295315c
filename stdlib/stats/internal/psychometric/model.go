// Package psychometric integrates the posterior of a psychometric function.
package psychometric

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// A Shape is a sigmoid in its standard form.
type Shape struct {
	Value, Slope, Inverse func(float64) float64
	middle, span          float64 // where it is a half, and how far it is from 0.05 to 0.95
}

// Shapes gives the sigmoids by name.
func Shapes() map[string]Shape {
	logistic := distuv.Logistic{S: 1}
	shapes := map[string]Shape{
		"logistic": {Value: logistic.CDF, Slope: logistic.Prob, Inverse: logistic.Quantile},
		"normal":   {Value: distuv.UnitNormal.CDF, Slope: distuv.UnitNormal.Prob, Inverse: distuv.UnitNormal.Quantile},
		"gumbel": {
			Value:   func(z float64) float64 { return -math.Expm1(-math.Exp(z)) },
			Slope:   func(z float64) float64 { return math.Exp(z - math.Exp(z)) },
			Inverse: func(p float64) float64 { return math.Log(-math.Log1p(-p)) },
		},
	}
	for name, s := range shapes {
		s.middle, s.span = s.Inverse(0.5), s.Inverse(0.95)-s.Inverse(0.05)
		shapes[name] = s
	}
	return shapes
}

// A Level holds the trials at one value of the stimulus.
type Level struct{ X, Successes, Trials float64 }

// A Function is one setting of the parameters. Its width is negative if it falls.
type Function struct{ Midpoint, Width, Lapse, Guess float64 }

// A Model is a family of functions with a prior on it.
type Model struct {
	Shape      Shape
	Guess      float64
	FitGuess   bool
	Proportion float64 // at which the threshold lies; 0 for the midpoint
	LapsePrior [2]float64
	NormalSD   float64 // of the offset and gain; 0 for priors on the midpoint and width
}

func (m *Model) sigmoid(midpoint, width, x float64) float64 {
	return m.Shape.Value(m.Shape.middle + m.Shape.span*(x-midpoint)/width)
}

// At gives the chance of a success.
func (m *Model) At(f Function, x float64) float64 {
	return f.Guess + (1-f.Guess-f.Lapse)*m.sigmoid(f.Midpoint, f.Width, x)
}

// Threshold gives the level at which a function reaches the model's proportion, and its slope there.
func (m *Model) Threshold(f Function) (level, slope float64) {
	height, z := 1-f.Guess-f.Lapse, m.Shape.middle
	if m.Proportion != 0 {
		z = m.Shape.Inverse((m.Proportion - f.Guess) / height)
	}
	return f.Midpoint + (z-m.Shape.middle)*f.Width/m.Shape.span, height * m.Shape.Slope(z) * m.Shape.span / f.Width
}

// A layout is what the priors take from the levels.
type layout struct{ first, last, extent, spacing float64 }

func layoutOf(levels []Level) layout {
	l := layout{first: levels[0].X, last: levels[len(levels)-1].X}
	l.extent = l.last - l.first
	l.spacing = l.extent
	for i := range levels[1:] {
		l.spacing = min(l.spacing, levels[i+1].X-levels[i].X)
	}
	// Levels that differ only by rounding must not admit a step.
	l.spacing = max(l.spacing, l.extent/1e4)
	return l
}

// limits gives the support of the prior. Asymptotes keep clear of the proportion at threshold.
func (m *Model) limits(l layout) box {
	const clearance = 0.01
	b := box{
		midpointAxis: {l.first - l.extent/2, l.last + l.extent/2},
		widthAxis:    {math.Log(l.spacing), math.Log(3 * l.extent)},
		lapseAxis:    {0, min(0.5, 1-m.Proportion-clearance)},
		guessAxis:    {m.Guess, m.Guess},
	}
	if m.NormalSD > 0 {
		narrowest := m.Shape.span / (5 * m.NormalSD)
		b[widthAxis] = interval{math.Log(narrowest), math.Log(100 * max(l.extent, narrowest))}
	}
	if m.FitGuess {
		b[guessAxis] = interval{0, 0.5}
		if m.Proportion != 0 {
			b[guessAxis].high = min(0.5, m.Proportion-clearance)
		}
	}
	return b
}

// logShapePrior is a density over the midpoint and the logarithm of the width, up to a constant.
func (m *Model) logShapePrior(l layout, midpoint, width float64) float64 {
	if m.NormalSD > 0 {
		gain := m.Shape.span / width
		offset := m.Shape.middle - gain*midpoint
		return -(gain*gain+offset*offset)/(2*m.NormalSD*m.NormalSD) + math.Log(gain*gain)
	}
	// fade goes from 1 to 0 along a cosine, as its argument goes from 0 to 1.
	fade := func(beyond float64) float64 { return (1 + math.Cos(math.Pi*min(max(beyond, 0), 1))) / 2 }
	width = math.Abs(width)
	return math.Log(fade(2*max(l.first-midpoint, midpoint-l.last)/l.extent) * fade(2-width/l.spacing) * fade((width/l.extent-1)/2) * width)
}

func (m *Model) logAsymptotePrior(lapse, guess float64) float64 {
	density := (m.LapsePrior[0]-1)*math.Log(lapse) + (m.LapsePrior[1]-1)*math.Log1p(-lapse)
	if m.FitGuess {
		density += 9 * math.Log1p(-guess) // Beta(1, 10)
	}
	return density
}
