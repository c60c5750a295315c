package measure

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/blur"
)

// An Option changes one setting of a measure. It is an error to give one that the measure does not take.
type Option struct {
	name               string
	value, least, most float64
}

// String writes the option as it is called.
func (o Option) String() string { return fmt.Sprintf("%s(%v)", o.name, o.value) }

// Bins sets the number of bins of a histogram, up to 4,096.
func Bins(count int) Option { return Option{"Bins", float64(count), 1, 4096} }

// Sigma sets the standard deviation, in pixels, of the blur before edges or segments are found.
func Sigma(pixels float64) Option { return Option{"Sigma", pixels, 0, blur.MaxSigma} }

// Low sets the gradient below which an edge ends.
func Low(gradient float64) Option { return Option{"Low", gradient, 0, math.MaxFloat32} }

// High sets the gradient that an edge must reach somewhere along it.
func High(gradient float64) Option { return Option{"High", gradient, 0, math.MaxFloat32} }

// Scale sets how readily segments merge: the higher it is, the larger they are.
func Scale(scale float64) Option { return Option{"Scale", scale, 0, math.MaxFloat32} }

// MinSize sets the fewest pixels that a segment may have.
func MinSize(pixels int) Option { return Option{"MinSize", float64(pixels), 0, math.MaxInt32} }

// Margin sets how much brighter than the diffuse image a highlight must be, with white at 1.
func Margin(brightness float64) Option { return Option{"Margin", brightness, 0, 1} }

// settle gives the value of each setting of a measure, in the order of its defaults.
func settle(measure string, options []Option, defaults ...Option) ([]float64, error) {
	values, places := make([]float64, len(defaults)), make(map[string]int, len(defaults))
	for i, option := range defaults {
		values[i], places[option.name] = option.value, i
	}
	for _, option := range options {
		place, known := places[option.name]
		switch {
		case !known:
			return nil, fmt.Errorf("%s does not take %v; it takes %s", measure, option, strings.Join(slices.Sorted(maps.Keys(places)), ", "))
		case !(option.value >= option.least && option.value <= option.most):
			return nil, fmt.Errorf("%s needs a %s from %g to %g, not %v", measure, option.name, option.least, option.most, option.value)
		}
		values[place] = option.value
	}
	return values, nil
}
