package texture

import (
	"math"

	"github.com/sheen-lab/sheen/stdlib/internal/fft"
)

// A level is the grid on which a scale of an image's pyramid is sampled.
type level struct{ imageWidth, imageHeight, scale int }

func (l level) size() (width, height int) {
	return (l.imageWidth-1)>>l.scale + 1, (l.imageHeight-1)>>l.scale + 1
}

func (l level) pixels() int {
	width, height := l.size()
	return width * height
}

// frequency turns cycles per image into units in which this level's Nyquist frequency is 1.
func (l level) frequency(across, down int) (x, y float64) {
	return float64(across<<(l.scale+1)) / float64(l.imageWidth), float64(down<<(l.scale+1)) / float64(l.imageHeight)
}

// spectrum lends the part of an image's spectrum that this level can hold, times a factor and
// (−i)^quarterTurns, and scaled for [fft.Inverse].
func (l level) spectrum(memory *fft.Memory, whole fft.Plane, factor float64, quarterTurns int) fft.Plane {
	part := memory.Plane(l.size())
	part.Crop(whole, float32(factor/float64(l.pixels())), quarterTurns)
	return part
}

// image lends a plane of this level's size.
func (l level) image(memory *fft.Memory) fft.Plane {
	width, height := l.size()
	return memory.Plane(height, width)
}

const quarterTurnPerOctave = math.Pi / 2 / math.Ln2

// high and low cross over in the octave below 1, and their squares add to 1.
func high(r float64) float64 {
	switch {
	case r <= 0.5:
		return 0
	case r >= 1:
		return 1
	}
	return math.Cos(quarterTurnPerOctave * math.Log(r))
}

func low(r float64) float64 {
	switch {
	case r <= 0.5:
		return 1
	case r >= 1:
		return 0
	}
	return -math.Sin(quarterTurnPerOctave * math.Log(r))
}

// A ring names a radial filter. Each applies to the image's own spectrum, since the low-pass
// filters of finer scales are 1 wherever it is not 0.
type ring int

const (
	highRing      ring = iota
	lowRing            // the low residual, if the pyramid ends here
	bandRing           // the bands
	coarserLow         // lowRing of the next level, sampled on this one
	coarserBand        // bandRing of the next level, sampled on this one
	reconstructed      // what this scale and all coarser ones give back
)

type radialFilter struct {
	level
	ring ring
}

func (f radialFilter) At(across, down int) float64 {
	x, y := f.frequency(across, down)
	r := math.Sqrt(x*x + y*y)
	switch f.ring {
	case highRing:
		return high(r)
	case lowRing:
		return low(r)
	case bandRing:
		return low(r) * high(2*r)
	case coarserLow:
		return low(2 * r)
	case coarserBand:
		return low(2*r) * high(4*r)
	}
	return low(r) * low(r)
}

func (l level) radial(which ring) *fft.Gain {
	width, height := l.size()
	return fft.GainOf(radialFilter{l, which}, width, height)
}

type angularFilter struct {
	level
	order       int
	x, y        float64 // the direction
	front, back float64 // the factors on the side of the spectrum that it points to, and on the other
}

func (f angularFilter) At(across, down int) float64 {
	x, y := f.frequency(across, down)
	r := math.Sqrt(x*x + y*y)
	if r == 0 || r >= 1 {
		return 0
	}
	cosine, gain := (x*f.x+y*f.y)/r, f.back
	if cosine > 0 {
		gain = f.front
	}
	for range f.order {
		gain *= cosine
	}
	return gain
}

// angular returns the gain for one orientation of so many. A complex band takes one side of the
// spectrum twice over, so that its real part is the real band.
func (l level) angular(orientation, orientations int, oneSided bool) *fft.Gain {
	order := float64(orientations - 1)
	factor := math.Exp2(order) * math.Gamma(order+1) / math.Sqrt(float64(orientations)*math.Gamma(2*order+1))
	filter := angularFilter{level: l, order: orientations - 1, front: factor, back: factor}
	filter.y, filter.x = math.Sincos(math.Pi * float64(orientation) / float64(orientations))
	if oneSided {
		filter.front, filter.back = 2*factor, 0
	}
	width, height := l.size()
	return fft.GainOf(filter, width, height)
}
