package fruend

import (
	"math"

	"github.com/sheen-lab/sheen/stdlib/psy"
)

// A Screen says how images are shown. Their values from 0 to 1 stand for luminances from Darkest to Brightest.
type Screen struct {
	Darkest, Brightest float64 // in cd/m²
	Background         float64 // (ours)
	Reference          float64 // the RMS luminance of noise at 0 dB (ours)
	Gamma              float64 // of the observer's screen, to undo; 0 sends the values as they are
	Dither             bool
	Degrees            float64 // an image's width; 0 to go by Zoom, which needs no calibration
	Zoom               int
}

// Grey is the background as a pixel's value.
func (s Screen) Grey() float64 { return (s.Background - s.Darkest) / (s.Brightest - s.Darkest) }

// RMS is the root mean square, in pixels' values, of noise at a level of 20 log₁₀(RMS luminance / Reference) dB.
func (s Screen) RMS(level float64) float64 {
	return s.Reference * math.Pow(10, level/20) / (s.Brightest - s.Darkest)
}

// Show returns the experiment as it is shown on this screen.
func (s Screen) Show(experiment *psy.Experiment) *psy.Experiment {
	experiment = experiment.Background(s.Grey()).Zoom(s.Zoom)
	if s.Degrees != 0 {
		experiment = experiment.Degrees(s.Degrees)
	}
	if s.Gamma != 0 {
		experiment = experiment.Gamma(s.Gamma)
	}
	if s.Dither {
		experiment = experiment.Dither()
	}
	return experiment
}
