package measure

import (
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/fft"
	"github.com/sheen-lab/sheen/stdlib/internal/lanes"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// Sharpness gives sharpness, the local phase coherence index of the grey image. It is 0 for a flat
// image, below 1 for any, and falls with blur. The image must be at least 8 pixels a side.
//
// At a sharp edge the phases φ of log-Gabor filters with wavelengths of 4, 6 and 8 pixels agree.
// Each pixel gets the mean of max(0, cos(φ₄ − 3φ₆ + 2φ₈)) over 8 orientations, weighted by how far
// the finest amplitude is above its mean plus two standard deviations. The index is a mean of the
// highest few hundredths of a percent of those, away from a border of 1/16 of the shorter side.
//
// Reference: Hassen, Wang & Salama (2013), IEEE Transactions on Image Processing 22, 2798–2810.
func Sharpness() Measure { return fourierMeasure{"sharpness", img.Picture, sharpness} }

const gaborOrientations = 8

var gaborWavelengths = [...]float64{4, 6, 8}

type gaborRing struct{ width, height, wavelength float64 }

func (g gaborRing) At(across, down int) float64 {
	f := math.Hypot(float64(across)/g.width, float64(down)/g.height)
	deviation := math.Log(f*g.wavelength) / math.Log(0.75)
	return math.Exp(-deviation*deviation/2) / (1 + math.Pow(f/0.45, 30))
}

type gaborWedge struct{ width, height, angle float64 }

func (g gaborWedge) At(across, down int) float64 {
	angle := math.Atan2(-float64(down)/g.height, float64(across)/g.width)
	apart := math.Abs(angle - g.angle)
	deviation := min(apart, 2*math.Pi-apart) / (math.Pi / 12)
	return math.Exp(-deviation * deviation / 2)
}

func sharpness(grey *img.Image) (float64, error) {
	width, height, n := grey.Width, grey.Height, len(grey.Pix)
	if min(width, height) < 8 {
		return 0, fmt.Errorf("an image of %d × %d pixels is too small; it must be at least 8 a side", width, height)
	}
	var memory fft.Memory
	defer memory.Release()
	memory.Reserve(10 * n)
	spectrum, total, weights := memory.Plane(width, height), memory.Floats(n), memory.Floats(n)
	_, unit := fft.Center(total, grey.Pix)
	fft.Forward(spectrum, total)
	spectrum.Crop(spectrum, 1/float32(n), 0)
	clear(total)
	clear(weights)

	var rings [len(gaborWavelengths)]*fft.Gain
	var responses [len(gaborWavelengths)]fft.Plane
	for i, wavelength := range gaborWavelengths {
		rings[i], responses[i] = fft.GainOf(gaborRing{float64(width), float64(height), wavelength}, width, height), memory.Plane(height, width)
	}
	inner := interior{width, height, (min(width, height) + 8) / 16}
	for orientation := range gaborOrientations {
		wedge := fft.GainOf(gaborWedge{float64(width), float64(height), math.Pi * float64(orientation) / gaborOrientations}, width, height)
		for i, ring := range rings {
			fft.Inverse(responses[i], spectrum, ring, wedge)
		}
		threshold := inner.noiseLevel(responses[0])
		inner.inBands(func(_, from, to int) {
			from, to = from*width, to*width
			lanes.AddCoherence(total[from:to], weights[from:to],
				responses[0].Slice(from, to), responses[1].Slice(from, to), responses[2].Slice(from, to), threshold)
		})
	}
	lanes.Affine(weights, weights, 1, float32(2.0/255/unit))
	return inner.rankWeightedMean(total, weights), nil
}

// An interior is an image without its border.
type interior struct{ width, height, border int }

func (in interior) size() (width, height int) { return in.width - 2*in.border, in.height - 2*in.border }

func (in interior) bandRows() int { return max(1, 1<<15/in.width) }

// inBands calls do for bands of the interior's rows, on the idle cores.
func (in interior) inBands(do func(band, from, to int)) {
	_, height := in.size()
	parallel.Spans(height, in.bandRows(), func(from, to int) { do(from/in.bandRows(), in.border+from, in.border+to) })
}

// noiseLevel returns the mean plus two standard deviations of a response's amplitude.
func (in interior) noiseLevel(response fft.Plane) float32 {
	width, height := in.size()
	bands := make([]struct{ sum, squares float64 }, height/in.bandRows()+1)
	in.inBands(func(band, from, to int) {
		var memory fft.Memory
		defer memory.Release()
		amplitudes := memory.Floats((to - from) * width)
		for y := from; y < to; y++ {
			lanes.Magnitude(amplitudes[(y-from)*width:][:width], response.Slice(y*in.width+in.border, (y+1)*in.width))
		}
		bands[band].sum = vec.Sum(amplitudes)
		bands[band].squares, _, _ = vec.Powers(amplitudes, 0)
	})
	var sum, squares float64
	for _, band := range bands {
		sum, squares = sum+band.sum, squares+band.squares
	}
	n := float64(width * height)
	return float32(sum/n + 2*math.Sqrt(max(0, squares-sum*sum/n)/(n-1)))
}

// rankWeightedMean weights the kth highest of n ratios, none negative, by exp(−k / ((n − 1) × 0.0001)).
func (in interior) rankWeightedMean(numerators, denominators []float32) float64 {
	width, height := in.size()
	decay := float64(width*height-1) * 1e-4
	keep := int(20*decay) + 1 // the rest weigh less than float32 can tell
	highest, floor := make([]float32, keep, 2*keep), float32(0)
	prune := func() {
		slices.Sort(highest)
		highest = slices.Delete(highest, 0, len(highest)-keep)
		floor = highest[0]
	}
	for y := range height {
		start := (in.border+y)*in.width + in.border
		for x, denominator := range denominators[start:][:width] {
			if numerator := numerators[start+x]; numerator > floor*denominator {
				if highest = append(highest, numerator/denominator); len(highest) == cap(highest) {
					prune()
				}
			}
		}
	}
	prune()
	var sum, weights float64
	for i, v := range highest {
		weight := math.Exp(-float64(keep-1-i) / decay)
		sum, weights = sum+weight*float64(v), weights+weight
	}
	return sum / weights
}
