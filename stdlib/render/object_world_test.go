package render

import (
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/img"
)

var needle = made(MeshOf("needle", [][3]float64{{}, {0, 1}, {0.01}}, [][]int{{0, 1, 2}}))

func toyWorld() ObjectWorld {
	return ObjectWorld{
		Scenes: 12, Size: 32, Samples: 4, Meshes: []*Mesh{Shape(0), Shape(5), needle}, Probes: []*Probe{testSky, whiteFurnace},
		Materials: []MaterialRange{{Name: "matte", Red: Between(0.2, 0.8)}, {Name: "shiny", Red: Between(0.2, 0.8), Specular: Exactly(0.2), Model: WardModel}},
		Azimuth:   Between(0, 360), Elevation: Between(0, 90), Distance: Between(1.2, 4), Coverage: Between(0.3, 0.6), EveryMaterial: true,
	}
}

func TestObjectWorldKeepsItsRules(t *testing.T) {
	set := freshSet(t, toyWorld(), Keep(img.Alpha))
	coverages, reds := set.Factors.Col("coverage").Floats(), set.Factors.Col("red").Floats()
	for i, coverage := range coverages {
		wantClose(t, "the coverage", float32(made(set.Frame(i)).Alpha.Mean()), coverage, 1e-3)
		if coverage < 0.3 || coverage > 0.6 || coverage != coverages[i^1] || reds[i] != reds[i^1] {
			t.Errorf("image %d covers %g, and its twin %g", i, coverage, coverages[i^1])
		}
	}
	if meshes := set.Factors.Col("mesh").Texts(); len(meshes) != 24 || slices.Contains(meshes, "needle") {
		t.Errorf("the meshes are %v", meshes)
	}
	if larger := freshSet(t, toyWorld(), Size(48)); !slices.Equal(larger.Factors.Col("azimuth").Floats(), set.Factors.Col("azimuth").Floats()) {
		t.Error("the size changed the scenes")
	}
}

func TestViewsAreEvenOverTheSphere(t *testing.T) {
	half := func() float64 { return 0.5 }
	wantClose(t, "the median elevation", float32(toyWorld().posed(Object{}, half).Elevation), 30, 1e-5)
}

func TestBadObjectWorldsAreRefused(t *testing.T) {
	t.Setenv("SHEEN_CACHE", t.TempDir())
	for want, spoil := range map[string]func(*ObjectWorld){
		"in 40 views of each of 1 meshes (needle)": func(w *ObjectWorld) { w.Meshes = []*Mesh{needle} },
		"has no meshes":           func(w *ObjectWorld) { w.Meshes = nil },
		"there is no shape":       func(w *ObjectWorld) { w.Meshes[2] = nil },
		"there is no light":       func(w *ObjectWorld) { w.Probes[1] = nil },
		"the marble has no probe": func(w *ObjectWorld) { w.Marbles = []Marble{{}} },
		"add up to":               func(w *ObjectWorld) { w.Materials[1].Specular = Between(0, 0.3) },
		"cannot start at 0":       func(w *ObjectWorld) { w.Distance = Between(0, 3) },
		"the greatest coverage":   func(w *ObjectWorld) { w.Coverage = Between(0.5, 0.4) },
	} {
		world := toyWorld()
		spoil(&world)
		if _, err := Set(t.Context(), world); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
