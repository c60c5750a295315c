package bayes

import (
	"math"
	"math/rand/v2"
	"slices"
)

// An Axis is the range of one variable. Its values are spread over the unit interval, where each whole
// number has a cell of its own.
type Axis struct {
	Low, High float64
	Log       bool
	Whole     bool
	Unordered bool // its values are the numbers of categories, from 0
}

func (a Axis) ends() (low, high float64) {
	low, high = a.Low, a.High
	if a.Whole {
		low, high = low-0.5, high+0.5
	}
	if a.Log {
		return math.Log(low), math.Log(high)
	}
	return low, high
}

func (a Axis) unit(value float64) float64 {
	low, high := a.ends()
	if a.Log {
		value = math.Log(value)
	}
	return (value - low) / (high - low)
}

func (a Axis) value(unit float64) float64 {
	switch {
	case unit <= 0:
		return a.Low
	case unit >= 1:
		return a.High
	}
	low, high := a.ends()
	value := low + float64(unit*(high-low)) // unfused, so that every processor draws the same points
	if a.Log {
		value = math.Exp(value)
	}
	if a.Whole {
		value = math.Floor(value + 0.5)
	}
	return min(max(value, a.Low), a.High)
}

func (a Axis) holds(value float64) bool {
	return value >= a.Low && value <= a.High && (!a.Whole || value == math.Floor(value))
}

// width is the number of features that stand for a value.
func (a Axis) width() int {
	if a.Unordered {
		return int(a.High) + 1
	}
	return 1
}

// Axes span a space, in which a point has a value for each.
type Axes []Axis

// Size returns the number of points, which is infinite if any axis is real.
func (axes Axes) Size() float64 {
	size := 1.0
	for _, a := range axes {
		if !a.Whole {
			return math.Inf(1)
		}
		size *= a.High - a.Low + 1
	}
	return size
}

// Hold reports whether a point is in the space.
func (axes Axes) Hold(point []float64) bool { return slices.EqualFunc(axes, point, Axis.holds) }

func (axes Axes) draw(random *rand.Rand) []float64 {
	point := make([]float64, len(axes))
	for i, a := range axes {
		point[i] = a.value(random.Float64())
	}
	return point
}

// owners returns the axis of each feature.
func (axes Axes) owners() (owners []int) {
	for i, a := range axes {
		for range a.width() {
			owners = append(owners, i)
		}
	}
	return owners
}

// features places a point in a cube of side 1 around the origin. Any two categories are 1 apart.
func (axes Axes) features(point []float64) []float64 {
	features := make([]float64, 0, len(axes))
	for i, a := range axes {
		if a.Unordered {
			features = append(features, make([]float64, a.width())...)
			features[len(features)-a.width()+int(point[i])] = math.Sqrt2 / 2
		} else {
			features = append(features, a.unit(point[i])-0.5)
		}
	}
	return features
}

// Middle returns a point in the middle of every range. It is not logarithmic, so that it is exact on every processor.
func (axes Axes) Middle() []float64 {
	point := make([]float64, len(axes))
	for i, a := range axes {
		a.Log = false
		point[i] = a.value(0.5)
	}
	return point
}
