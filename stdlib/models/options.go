package models

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/sheen-lab/sheen/stdlib/imageset"
)

// Limits, far above the papers' sizes. Memory is checked as well, when weights are made.
const (
	maxSide   = 8192
	maxMaps   = 8192
	maxDepth  = 64
	maxUnits  = 1 << 16
	maxKernel = 63
)

// settings are all that it takes to make a model again, and are saved with it.
type settings struct {
	Kind       string         `json:"kind"`
	Shape      imageset.Shape `json:"shape"`
	Seed       int            `json:"seed"`
	Width      int            `json:"width,omitempty"`
	Depth      int            `json:"depth,omitempty"`
	Latent     int            `json:"latent,omitempty"`
	Components int            `json:"components,omitempty"`
	Dropout    float64        `json:"dropout,omitempty"`
	Outputs    int            `json:"outputs,omitempty"` // 1 for regression
	Filters    []int          `json:"filters,omitempty"`
	Kernels    []int          `json:"kernels,omitempty"`
	Pools      []int          `json:"pools"` // nil for the default
	Center     []float64      `json:"center,omitempty"`
	Start      string         `json:"start,omitempty"`
	Side       int            `json:"side,omitempty"`
	ReadOut    string         `json:"read_out,omitempty"`

	fromFile bool // so starting weights need not be drawn
}

// An Option changes a model's architecture. One that does not concern the model is an error.
type Option struct {
	name string
	set  func(*settings) error
}

func (o Option) applyTo(s *settings, f family) error {
	if o.set == nil {
		return errors.New("an option is empty")
	}
	if o.name != "Seed" && !slices.Contains(f.takes, o.name) {
		return fmt.Errorf("it has no setting %s; it takes %s and Seed", o.name, strings.Join(f.takes, ", "))
	}
	return o.set(s)
}

// counts makes an option of whole numbers with limits.
func counts(name string, least, most int, values []int, set func(*settings, []int)) Option {
	values = append([]int{}, values...)
	return Option{name, func(s *settings) error {
		if len(values) > maxDepth {
			return fmt.Errorf("%s takes up to %d numbers, not %d", name, maxDepth, len(values))
		}
		for _, value := range values {
			if value < least || value > most {
				return fmt.Errorf("%s takes from %d to %d, not %d", name, least, most, value)
			}
		}
		set(s, values)
		return nil
	}}
}

// Seed decides the starting weights, and is the default [nn.Seed] of training. It is 0 by default.
func Seed(seed int) Option {
	return Option{"Seed", func(s *settings) error { s.Seed = seed; return nil }}
}

// Width is the number of maps at the finest scale. Other layers keep their proportion to it.
func Width(maps int) Option {
	return counts("Width", 1, maxMaps, []int{maps}, func(s *settings, _ []int) { s.Width = maps })
}

// Depth is the number of units in each stage of a [PixelVAE] or [ResNet], and of convolutions in the others.
func Depth(layers int) Option {
	return counts("Depth", 1, maxDepth, []int{layers}, func(s *settings, _ []int) { s.Depth = layers })
}

// Latent is the length of the code.
func Latent(units int) Option {
	return counts("Latent", 1, maxUnits, []int{units}, func(s *settings, _ []int) { s.Latent = units })
}

// Components is the number of logistic distributions that a [PixelVAE] mixes for each pixel.
func Components(count int) Option {
	return counts("Components", 1, maxMaps, []int{count}, func(s *settings, _ []int) { s.Components = count })
}

// Dropout is the rate of dropout in a [PixelVAE]'s gated units.
func Dropout(rate float64) Option {
	return Option{"Dropout", func(s *settings) error {
		if s.Dropout = rate; !(rate >= 0 && rate < 1) {
			return fmt.Errorf("the rate of Dropout is at least 0 and below 1, not %v", rate)
		}
		return nil
	}}
}

// Classes is how many classes a [ResNet] or [CNN] tells apart, by default 2. Train it with [nn.Labels].
func Classes(count int) Option {
	return counts("Classes", 2, maxUnits, []int{count}, func(s *settings, _ []int) { s.Outputs = count })
}

// Regression makes a [ResNet] or [CNN] predict one number. Train it with [nn.Targets].
func Regression() Option {
	return Option{"Regression", func(s *settings) error { s.Outputs = 1; return nil }}
}

// Start chooses how a [WGANGP]'s weights are drawn: "he", the default, for [nn.HeUniform], "glorot" for
// [nn.GlorotUniform], or "normal" for a standard deviation of 0.02, as in a [DCGAN].
func Start(name string) Option {
	return Option{"Start", func(s *settings) error {
		if _, known := ganStarts[name]; !known {
			return fmt.Errorf(`the Start is "he", "glorot" or "normal", not %q`, name)
		}
		s.Start = name
		return nil
	}}
}

// Filters gives the maps of each convolution of a [CNN], or of an [Autoencoder]'s encoder, in place
// of [Width] and [Depth].
func Filters(maps ...int) Option {
	return counts("Filters", 1, maxMaps, maps, func(s *settings, maps []int) { s.Filters = maps })
}

// Kernels gives the side in pixels of each kernel of a [CNN], or one for all.
func Kernels(sides ...int) Option {
	return counts("Kernels", 1, maxKernel, sides, func(s *settings, sides []int) { s.Kernels = sides })
}

// PoolAfter lists the blocks of a [CNN] that end in pooling, counted from 1. There may be none.
func PoolAfter(blocks ...int) Option {
	return counts("PoolAfter", 1, maxDepth, blocks, func(s *settings, blocks []int) { s.Pools = blocks })
}

// CenterOn makes a [CNN] subtract each channel's mean over a set from its input, in place of 0.5. Of
// a set with over 2,000 images, that many are read, evenly spaced.
func CenterOn(training *imageset.Set) Option {
	means := sync.OnceValues(func() ([]float64, error) { return channelMeans(training) }) // a study applies it to every job
	return Option{"CenterOn", func(s *settings) (err error) {
		if err := training.Check(); err != nil {
			return fmt.Errorf("CenterOn: %w", err)
		}
		if training.Shape() != s.Shape || training.Len() == 0 {
			return fmt.Errorf("CenterOn needs images of %v, but has %d of %v", s.Shape, training.Len(), training.Shape())
		}
		s.Center, err = means()
		return err
	}}
}

func channelMeans(images *imageset.Set) ([]float64, error) {
	shape, count := images.Shape(), min(images.Len(), 2000)
	means := make([]float64, shape.Channels)
	values, share := make([]float32, shape.Len()), 1/float64(count*shape.Width*shape.Height)
	for i := range count {
		if err := images.CopyFloats(values, i*images.Len()/count); err != nil {
			return nil, fmt.Errorf("CenterOn: %w", err)
		}
		for k, value := range values {
			means[k%shape.Channels] += share * float64(value)
		}
	}
	if !allFinite(means) {
		return nil, errors.New("CenterOn was given images with values that are not finite")
	}
	return means, nil
}

func allFinite(values []float64) bool {
	return !slices.ContainsFunc(values, func(value float64) bool { return !(math.Abs(value) <= math.MaxFloat32) })
}

func (s *settings) checkShape() error {
	shape := s.Shape
	if min(shape.Width, shape.Height) < 1 || max(shape.Width, shape.Height) > maxSide || shape.Channels != 1 && shape.Channels != 3 {
		return fmt.Errorf("images have sides of 1 to %d pixels and 1 or 3 channels, not %d × %d and %d", maxSide, shape.Width, shape.Height, shape.Channels)
	}
	return nil
}

// halves reports whether both sides can be halved so many times.
func (s *settings) halves(times int) bool {
	width, height := s.Shape.Width, s.Shape.Height
	return width>>times<<times == width && height>>times<<times == height
}

func (s *settings) checkHalves(times int) error {
	if !s.halves(times) {
		return fmt.Errorf("it halves its images %d times, so their sides must be multiples of %.0f, not %d × %d",
			times, math.Exp2(float64(times)), s.Shape.Width, s.Shape.Height)
	}
	return nil
}

// settleFilters fills in Filters, if they were not given, from the width and depth or their defaults.
func (s *settings) settleFilters(width, depth int, maps func(width, layer int) int) error {
	switch {
	case s.Filters == nil:
		for layer := range cmp.Or(s.Depth, depth) {
			s.Filters = append(s.Filters, maps(cmp.Or(s.Width, width), layer))
		}
	case len(s.Filters) == 0:
		return errors.New("the option Filters needs at least one number")
	case s.Width != 0 || s.Depth != 0 && s.Depth != len(s.Filters):
		return fmt.Errorf("the Filters %v already give the width and the depth", s.Filters)
	}
	s.Width, s.Depth = 0, len(s.Filters)
	return nil
}
