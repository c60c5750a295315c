package nn

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// An Initializer says how weights start. It is also a [LayerOption], for a layer's weights or a
// normalisation's gains. The draws depend only on the model's [Seed] and the weights' name.
//
// In the formulas, in and out are the channels of the input and output times the kernel's area.
type Initializer struct {
	uniform  bool
	mean, sd float64
	fanIn    float64 // the variance is divided by fanIn × in + fanOut × out, unless both are 0
	fanOut   float64
}

// Fixed starts every weight at one value.
func Fixed(value float64) Initializer { return Initializer{mean: value} }

// Normal draws from a normal distribution.
func Normal(mean, sd float64) Initializer { return Initializer{mean: mean, sd: sd} }

// Uniform draws evenly from low to high.
func Uniform(low, high float64) Initializer {
	return Initializer{uniform: true, mean: (low + high) / 2, sd: (high - low) / math.Sqrt(12)}
}

// GlorotUniform draws evenly within ±√(6 / (in + out)). It is the default.
func GlorotUniform() Initializer { return Initializer{uniform: true, sd: 1, fanIn: 0.5, fanOut: 0.5} }

// HeUniform draws evenly within ±√(6 / in).
func HeUniform() Initializer { return Initializer{uniform: true, sd: 1, fanIn: 0.5} }

// HeNormal draws from a normal distribution of variance 2 / in.
func HeNormal() Initializer { return Initializer{sd: 1, fanIn: 0.5} }

// LeCunUniform draws evenly within ±√(3 / in).
func LeCunUniform() Initializer { return Initializer{uniform: true, sd: 1, fanIn: 1} }

func (i Initializer) applyToLayer(s *layerSettings) { s.start = &i }

func (i Initializer) fitted(in, out int) Initializer {
	if i.fanIn > 0 {
		i.sd /= math.Sqrt(i.fanIn*float64(in) + i.fanOut*float64(out))
	}
	return i
}

func (i Initializer) draw(count, seed int, name string) []float32 {
	if i.sd == 0 {
		return slices.Repeat([]float32{float32(i.mean)}, count)
	}
	random := rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%d %s", seed, name))))
	values := make([]float32, count)
	for k := range values {
		if i.uniform {
			values[k] = float32(i.mean + i.sd*math.Sqrt(12)*(random.Float64()-0.5))
		} else {
			values[k] = float32(i.mean + i.sd*random.NormFloat64())
		}
	}
	return values
}
