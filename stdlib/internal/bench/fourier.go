package main

import (
	"context"
	_ "embed"
	"fmt"
	"runtime"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/measure"
	"github.com/sheen-lab/sheen/stdlib/texture"
)

//go:embed fourier.py
var fourierScript string

func init() { suites["measure"] = append(suites["measure"], timeFourier) }

// A fourierCase is a measure or, failing that, a function of one image.
type fourierCase struct {
	name     string
	color    bool
	specular bool // the photo stands in for the specular pass too
	loads    []workload
	measure  measure.Measure
	do       func(*img.Image) error
}

func fourierCases() []fourierCase {
	single := []workload{{1, 32}, {1, 128}, {1, photoSide}, {1, 800}}
	withSets := append([]workload{{64, 128}, {8, 800}}, single...)
	textures := []workload{{1, 128}, {1, 256}, {1, 512}, {64, 128}, {4, 512}}
	return []fourierCase{
		{name: "fft", loads: single, do: func(m *img.Image) error { m.FFT(); return nil }},
		{name: "steerable pyramid", loads: single, do: func(m *img.Image) error {
			_, err := texture.ComplexPyramid(m, 3, 4)
			return err
		}},
		{name: "sharpness", color: true, loads: withSets, measure: measure.Sharpness()},
		{name: "highlight contrast", color: true, loads: withSets, specular: true, measure: measure.HighlightContrast()},
		{name: "spectral slope", color: true, loads: withSets, measure: measure.SpectralSlope()},
		{name: "texture, grey", loads: textures, measure: texture.Grey(4, 4, 7)},
		{name: "texture, colour", color: true, loads: textures, measure: texture.Color(4, 4, 7)},
	}
}

func timeFourier(r *run) error {
	for _, c := range fourierCases() {
		for _, load := range c.loads {
			if name := fmt.Sprint(c.name, ", ", load); r.wants(name) {
				if err := c.compare(r, name, load); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
		}
	}
	return nil
}

func (c fourierCase) setOf(ctx context.Context, images []*img.Image) (*imageset.Set, error) {
	if !c.specular {
		return imageset.Of(images...)
	}
	return imageset.Make(ctx, imageset.Recipe{Scenes: len(images), Keep: []img.Pass{img.Specular}, Draw: func(_ context.Context, i int) ([]imageset.Item, error) {
		return []imageset.Item{{Frame: &img.Frame{Image: images[i], Specular: images[i]}}}, nil
	}})
}

func (c fourierCase) compare(r *run, name string, load workload) error {
	images, err := photos(load.count, load.side)
	if err != nil {
		return err
	}
	for i, photo := range images {
		if !c.color {
			images[i] = photo.Grey()
		}
	}
	set, err := c.setOf(r.ctx, images)
	if err != nil {
		return err
	}
	ours, err := seconds(func() (err error) {
		switch {
		case c.measure == nil:
			err = c.do(images[0])
		case load.count == 1:
			_, err = measure.Values(&img.Frame{Image: images[0], Specular: images[0]}, c.measure)
		default:
			_, err = measure.Matrix(r.ctx, set, c.measure)
		}
		return err
	})
	if err != nil {
		return err
	}
	saved, err := r.saveImages(images...)
	if err != nil {
		return err
	}
	var peers []result
	question := map[string]any{"case": c.name, "images": saved, "cores": runtime.GOMAXPROCS(0)}
	// A second pool of threads, inside NumPy's small matrix products, would only get in the way.
	if err := r.askPython(fourierScript, question, &peers, "OPENBLAS_NUM_THREADS=1"); err != nil {
		return err
	}
	for _, peer := range peers {
		peer.Case, peer.Seconds = name, ours
		if err := r.report(peer); err != nil {
			return err
		}
	}
	return nil
}
