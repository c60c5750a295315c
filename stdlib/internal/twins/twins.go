// Package twins pairs the networks of package models with versions of them in PyTorch. The benchmark
// times those with timing.py, and reference.py writes what the models' tests compare with.
package twins

import (
	_ "embed" // for the scripts

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/models"
)

// Networks is the Python module twins.
//
//go:embed twins.py
var Networks string

// Timing is the script that times one of the networks.
//
//go:embed timing.py
var Timing string

// GPUTiming times a training step on a GPU. It imports [Timing] as the module timing.
//
//go:embed gpu_timing.py
var GPUTiming string

// A Spec describes a network, and its batch of square images, to both sides. Python needs every
// setting that the network has.
type Spec struct {
	Model      string `json:"model"`
	Size       int    `json:"size"`
	Channels   int    `json:"channels"`
	Batch      int    `json:"batch"`
	Width      int    `json:"width,omitempty"`
	Depth      int    `json:"depth,omitempty"`
	Latent     int    `json:"latent,omitempty"`
	Components int    `json:"components,omitempty"`
	Classes    int    `json:"classes,omitempty"`
	Regression bool   `json:"regression,omitempty"`
	Filters    []int  `json:"filters,omitempty"`
	Kernels    []int  `json:"kernels,omitempty"`
	Pools      []int  `json:"pools,omitempty"`
}

// Shape returns the size of the images.
func (s Spec) Shape() imageset.Shape {
	return imageset.Shape{Width: s.Size, Height: s.Size, Channels: s.Channels}
}

// Build makes our side.
func (s Spec) Build() (*models.Model, error) {
	var options []models.Option
	add := func(given bool, option models.Option) {
		if given {
			options = append(options, option)
		}
	}
	add(s.Width > 0, models.Width(s.Width))
	add(s.Depth > 0, models.Depth(s.Depth))
	add(s.Latent > 0, models.Latent(s.Latent))
	add(s.Components > 0, models.Components(s.Components))
	add(s.Classes > 0, models.Classes(s.Classes))
	add(s.Regression, models.Regression())
	add(s.Filters != nil, models.Filters(s.Filters...))
	add(s.Kernels != nil, models.Kernels(s.Kernels...))
	add(s.Pools != nil, models.PoolAfter(s.Pools...))
	return models.New(s.Model, s.Shape(), options...)
}
