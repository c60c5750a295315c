// Package prokott has what is particular to Prokott, Tamura & Fleming (2021), "Gloss perception: searching
// for a deep neural network that behaves like humans", Journal of Vision 21(12):14: its stimuli, its rules
// for finding images that observers misjudge, its read-outs, and the numbers that it prints.
//
// Each scene shows one object twice: as a near mirror, and as a near-matte surface that is marbled
// with the colours of another light probe.
//
//	images := must(render.Set(ctx, prokott.Classifier(), render.Count(1000)))
package prokott

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/render"
)

// version rises whenever the same world would give other images or factors.
const version = 2

// A World gives two images of each scene, of high and then of low gloss, with the same background and
// exposure. With S the object as a white mirror, D as a white Lambertian surface, and T the texture,
// an image is
//
//	w S + (1 − w) Brightness D T + (1 − alpha) background.
//
// The first two terms are its specular and diffuse passes. The factor "glare" is the mean luminance of the
// brightest hundredth of S, unclipped, where white is 1. Start from [Classifier] or [DCGAN];
// the fields that are not explained here are those of [render.ObjectWorld] and [render.Marble].
type World struct {
	Name   string
	Scenes int

	Meshes []*render.Mesh
	Probes []*render.Probe // each scene takes one as its light, and one for its texture

	High, Low float64 // the specular weight w of each class

	Swirl, Gain float64
	// Brightness makes up for the light that the texture absorbs, so that the matte objects are on
	// average as bright as the mirrors.
	Brightness float64
	// Dimming takes that share of the light from the background, but none from the object. The paper has none.
	Dimming float64

	Stretch, Elevation, Distance, Coverage render.Range
	Samples, Bounces                       int
}

// probes are shared by all worlds, so that each is painted once.
var probes = sync.OnceValue(func() []*render.Probe { return render.Probes(24, 16, 100) })

// Classifier returns the world on which the paper's classifiers were trained: 74,961 scenes. It has
// 1,834 procedural shapes, as many as the paper had meshes, and 40 procedural probes for its 214.
func Classifier() World {
	return World{
		Name: "prokott classifier", Scenes: 74_961,
		Meshes: render.Shapes(1834, 0), Probes: append([]*render.Probe(nil), probes()...),
		High: 0.98, Low: 0.02, Swirl: 0.5, Gain: 0.5, Brightness: 1.7,
		Stretch: render.Between(0.7, 1.3), Elevation: render.Between(0, 90), Distance: render.Between(1.5, 2.5),
		Coverage: render.Between(0.2, 0.9), Samples: 16, Bounces: 6,
	}
}

// DCGAN returns the world on which the paper's generative networks were trained: 93,815 scenes, seen
// from far enough that the whole object is in view.
func DCGAN() World {
	w := Classifier()
	w.Name, w.Scenes, w.Distance = "prokott dcgan", 93_815, render.Exactly(3)
	return w
}

func (w World) objects() render.ObjectWorld {
	around := render.Between(0, 360)
	objects := render.ObjectWorld{
		Name: cmp.Or(w.Name, "prokott"), Scenes: w.Scenes, Meshes: w.Meshes, Probes: w.Probes, Materials: []render.MaterialRange{{}},
		Stretch: w.Stretch, Turn: around, LightTurn: around, Azimuth: around, Elevation: w.Elevation, Distance: w.Distance,
		Coverage: w.Coverage, Samples: w.Samples, Bounces: w.Bounces,
		Denoise: true, // grain would mark the matte class
	}
	for _, probe := range w.Probes {
		objects.Marbles = append(objects.Marbles, render.Marble{Probe: probe, Swirl: w.Swirl, Gain: w.Gain})
	}
	return objects
}

// Plan implements [render.World].
func (w World) Plan() (render.Plan, error) {
	plan, err := w.objects().Plan()
	plan.Version = version
	switch {
	case err != nil:
	case !(0 <= w.Low && w.Low < w.High && w.High <= 1):
		err = fmt.Errorf("%s: the specular weights must have 0 ≤ Low < High ≤ 1, but are %g and %g", plan.Name, w.Low, w.High)
	case !(w.Brightness > 0 && w.Brightness <= 100):
		err = fmt.Errorf("%s: the brightness is %g, but must be above 0 and at most 100", plan.Name, w.Brightness)
	case !(w.Dimming >= 0 && w.Dimming <= 1):
		err = fmt.Errorf("%s: the dimming is %g, but must be from 0 to 1", plan.Name, w.Dimming)
	}
	return plan, err
}

// tracedWeight is the specular weight at which a scene is traced, once for all its images.
const tracedWeight = 0.5

func (w World) trace(ctx context.Context, request render.Request) (imageset.Item, error) {
	material := render.Material{Specular: render.Grey(tracedWeight), Diffuse: render.Grey(1 - tracedWeight), Layered: true}
	scene, err := w.objects().Photograph(ctx, material, request.Size, request.Random)
	if err == nil {
		scene.Frame.Diffuse = scene.Frame.Diffuse.Scale(w.Brightness)
		scene.Frame.Background = scene.Frame.Background.Scale(1 - w.Dimming)
	}
	return scene, err
}

// Draw implements [render.World].
func (w World) Draw(ctx context.Context, request render.Request) ([]imageset.Item, error) {
	scene, err := w.trace(ctx, request)
	if err != nil {
		return nil, err
	}
	scene.Factors = append(scene.Factors, imageset.Factor{Name: "glare", Value: glare(scene.Frame.Specular) / tracedWeight})
	var twins []imageset.Item
	for i, weight := range []float64{w.High, w.Low} {
		frame, err := Reweight(scene.Frame, tracedWeight, weight)
		if err != nil {
			return nil, err
		}
		twins = append(twins, imageOf(scene, frame, imageset.Factor{Name: "gloss", Value: []string{"high", "low"}[i]}, imageset.Factor{Name: "weight", Value: weight}))
	}
	return twins, nil
}

func glare(specular *img.Image) (mean float64) {
	luminances := slices.Sorted(slices.Values(specular.Grey().Pix))
	brightest := luminances[len(luminances)*99/100:]
	for _, luminance := range brightest {
		mean += float64(luminance) / float64(len(brightest))
	}
	return mean
}

func imageOf(scene imageset.Item, frame *img.Frame, factors ...imageset.Factor) imageset.Item {
	return imageset.Item{Frame: frame, Factors: append(factors, scene.Factors...)}
}
