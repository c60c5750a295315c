package measure

import (
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/fft"
	"github.com/sheen-lab/sheen/stdlib/internal/lanes"
)

// Highlights gives the three cues to gloss of Marlow, Kim & Anderson (2012): [Coverage], which takes
// the options, [HighlightContrast] and [HighlightSharpness]. It needs the specular and diffuse passes.
func Highlights(options ...Option) Measure {
	return All(Coverage(options...), HighlightContrast(), HighlightSharpness())
}

// HighlightSharpness gives highlight_sharpness: [Sharpness] of the specular pass as a screen shows
// it, which is in sRGB and clipped to 0..1.
func HighlightSharpness() Measure {
	return fourierMeasure{"highlight_sharpness", img.Specular, sharpness}
}

// HighlightContrast gives highlight_contrast: the standard deviations of eight frequency bands of
// the specular pass, added up. The pass is taken in grey as a screen shows it, with white at 1.
//
// The bands are the octaves from 1.5–3 to 192–384 cycles across the shorter side. Each has a gain
// that is Gaussian in log frequency, and a half at its two ends. A small image holds nothing in the
// highest bands, so compare only images of one size.
//
// Reference: Storrs, Anderson & Fleming (2021), Nature Human Behaviour 5, 1402–1417.
func HighlightContrast() Measure {
	return fourierMeasure{"highlight_contrast", img.Specular, bandContrast}
}

// bandContrast needs no inverse transform: by Parseval's theorem, a band's variance is its power.
func bandContrast(grey *img.Image) (float64, error) {
	if slices.Equal(grey.Pix[1:], grey.Pix[:len(grey.Pix)-1]) {
		return 0, nil // and not the transform's rounding
	}
	var memory fft.Memory
	defer memory.Release()
	q, sum := quadrantOf(grey, math.Inf(1)), 0.0
	power := q.power(&memory, grey.Pix)
	for _, band := range lanes.Products([][]float32{power}, q.octaveWeights(), len(power)) {
		sum += math.Sqrt(band)
	}
	return sum / float64(len(grey.Pix)), nil
}

// octaveWeights returns the weights of the power in each band's variance.
func (q quadrant) octaveWeights() [][]float32 {
	const bands, lowestCenter = 8, 1.5 * math.Sqrt2
	type key quadrant
	return fft.Cached(key(q), func() ([][]float32, int) {
		weights := make([][]float32, bands)
		for band := range weights {
			weights[band] = make([]float32, q.size())
		}
		q.each(func(index int, cycles, copies float64) {
			octave := math.Log2(cycles / lowestCenter)
			for band := range weights {
				away := octave - float64(band)
				if gain := math.Exp2(-4 * away * away); gain > fft.Negligible {
					weights[band][index] = float32(copies / 2 * gain * gain)
				}
			}
		})
		return weights, 4 * bands * q.size()
	})
}
