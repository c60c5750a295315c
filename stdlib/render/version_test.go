package render_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/papers/prokott"
	"github.com/sheen-lab/sheen/stdlib/papers/storrs"
	"github.com/sheen-lab/sheen/stdlib/render"
)

// summary gives, in levels of 255, the mean of the images, the mean step from a pixel to the next,
// and a sum in which each value has a sign of its own, so that moving the light about changes it.
func summary(t *testing.T, set *imageset.Set) []float64 {
	var sum, steps, signed, count float64
	for i := range set.Len() {
		image, err := set.At(i)
		if err != nil {
			t.Fatal(err)
		}
		for j, value := range image.Pix {
			level, x, y := 255*float64(value), j/3%image.Width, j/3/image.Width
			sum, count = sum+level, count+1
			steps += math.Abs(level - 255*float64(image.Pix[max(j-3, 0)]))
			signed += level * math.Copysign(1, math.Sin(float64(x/6*5+y/6*11+j%3*17+i*23)))
		}
	}
	return []float64{sum / count, steps / count, signed / count}
}

// These values are not known to be right. They only show that the pixels have changed.
func TestChangedPixelsNeedANewVersion(t *testing.T) {
	const tolerance = 0.05 // other processors round a few pixels differently
	lamplit := render.Sheet{Relief: 2, Color: render.Grey(0.5), Specular: 0.3, Smoothness: 0.7, Light: render.Lamp{Elevation: 50}, Linear: true}.World()
	lamplit.Terrains = render.Landforms(5, 0)
	rayTraced := storrs.RayTraced()
	rayTraced.Paths = 8
	objects := render.ObjectWorld{Meshes: render.Shapes(8, 0), Probes: render.Probes(4, 4, 0), EveryMaterial: true, Samples: 8}
	for _, model := range []render.Model{render.GGXModel, render.WardModel} {
		objects.Materials = append(objects.Materials,
			render.MaterialRange{Red: render.Exactly(0.5), Specular: render.Exactly(0.3), Roughness: render.Between(0, 0.2), Model: model})
	}
	for _, c := range []struct {
		name   string
		world  render.World
		scenes int
		want   []float64
	}{
		{"main", storrs.Main(), 6, []float64{108.170, 9.928, -0.282}},
		{"pairs", storrs.Exp4(), 4, []float64{125.196, 22.376, 0.844}},
		{"highlights", storrs.Highlights(), 1, []float64{177.862, 21.991, 0.255}},
		{"ray-traced", rayTraced, 1, []float64{94.532, 3.127, 0.282}},
		{"landforms", lamplit.Vary("terrain", 0, 1, 2, 3, 4), 1, []float64{110.505, 14.690, -0.132}},
		{"objects", objects, 12, []float64{86.739, 12.170, 0.109}},
		{"twins", prokott.Classifier(), 1, []float64{81.024, 10.198, -1.484}},
		{"manipulations", prokott.Manipulations(), 1, []float64{76.248, 9.770, -0.078}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("SHEEN_CACHE", t.TempDir())
			set, err := render.Set(t.Context(), c.world, render.Count(c.scenes), render.Size(24))
			if err != nil {
				t.Fatal(err)
			}
			if got := summary(t, set); !floats.EqualFunc(got, c.want, func(a, b float64) bool { return math.Abs(a-b) <= tolerance }) {
				t.Errorf("The summary is %.3f, not %v. If the pixels were meant to change, raise version in stdlib/render/world.go, "+
					"or users' caches will go on serving the old ones. Then put the new values here.", got, c.want)
			}
		})
	}
}
