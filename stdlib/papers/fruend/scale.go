// Package fruend has what is particular to Fruend & Stalker (2018), "Human sensitivity to perturbations
// constrained by a model of the natural image manifold", Journal of Vision 18(11):20: the sizes of its
// networks, its three kinds of noise, its turning paths, its distances, and the numbers that it prints.
//
// Our text of the paper is fragmentary. A field whose comment ends in "(ours)" holds a choice that the
// text does not settle.
package fruend

import "fmt"

// A Scale holds the settings with which the notebooks redo the paper. Change any of them at will.
type Scale struct {
	Name   string
	Folder string // for the study, responses, videos and findings

	Pictures Pictures
	Network  Network
	Screen   Screen
	Noise    Noise
	Paths    Paths
}

// At returns the scale "test", "laptop" or "paper".
func At(name string) (Scale, error) {
	s := Scale{
		Name: name, Folder: "fruend-" + name,
		Pictures: Pictures{
			Training: 50_000, Validation: 10_000, Grey: [3]float64{0.299, 0.587, 0.114}, Download: name != "test",
			Side: 576, Smallest: 96, Largest: 384, Kept: 0.5, Scenes: 100,
		},
		Network: Network{
			Widths: []int{40, 50, 60, 64, 70, 80, 90, 128}, Batch: 64, Steps: 200_000, Rate: 1e-4,
			Start: "he", Error: "abs(mean(gap))",
		},
		Screen: Screen{Darkest: 1.39, Brightest: 106.9, Background: 54, Reference: 54, Gamma: 2.2, Dither: true, Degrees: 0.65, Zoom: 1},
		Noise: Noise{
			Levels: []float64{-24, -20.5, -17, -13.5, -10, -6.5, -3}, Trials: 80,
			OwnSpectrum: true, AfterClipping: true, Tolerance: 0.01, Descent: Descent{Start: 0.1, Stride: 1, Steps: 500, Draws: 3},
		},
		Paths: Paths{
			Angles: []float64{15, 30, 60, 90}, ControlAngle: 90, Trials: 200,
			Frames: 60, TurnAfter: 30, Step: 0.15, Offset: 0.1,
		},
	}
	switch name {
	case "paper":
	case "laptop":
		s.Pictures.Training, s.Pictures.Validation, s.Paths.Trials = 20_000, 2000, 100
		s.Network.Widths, s.Network.Batch, s.Network.Steps, s.Network.Rate, s.Network.Fades = []int{8, 12, 16, 24}, 32, 5000, 1e-3, true
	case "test":
		s.Pictures.Training, s.Pictures.Validation = 64, 32
		s.Pictures.Side, s.Pictures.Smallest, s.Pictures.Largest, s.Pictures.Scenes = 96, 32, 64, 4
		s.Network.Widths, s.Network.Batch, s.Network.Steps, s.Network.Rate = []int{2, 4}, 8, 4, 1e-3
		s.Noise.Trials, s.Noise.Descent.Steps, s.Noise.Descent.Draws = 8, 40, 1
		s.Paths.Trials, s.Paths.Frames, s.Paths.TurnAfter = 12, 6, 3
	default:
		return Scale{}, fmt.Errorf(`fruend: the scale is "test", "laptop" or "paper", not %q`, name)
	}
	return s, nil
}
