package render

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
)

func variedWorld() SheetWorld {
	w := glossySheet().World()
	w.Relief, w.Roll, w.Red, w.Lamps, w.Size = Between(0.1, 2), Between(0, 360), Between(0, 1), []Lamp{{Elevation: 50}}, 16
	return w
}

// freshSet renders into an empty cache.
func freshSet(t *testing.T, world World, options ...Option) *imageset.Set {
	t.Helper()
	t.Setenv("SHEEN_CACHE", t.TempDir())
	return cachedSet(t, world, options...)
}

func cachedSet(t *testing.T, world World, options ...Option) *imageset.Set {
	t.Helper()
	set, err := Set(t.Context(), world, options...)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestAnImageDependsOnlyOnSeedAndIndex(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	world := variedWorld().Vary("specular", 0.1, 0.5)
	alone := freshSet(t, world, Count(12))
	runtime.GOMAXPROCS(7)
	if many := freshSet(t, world, Count(30)).Head(24); many.PixelDigest() != alone.PixelDigest() || many.Factors.String() != alone.Factors.String() {
		t.Error("more cores and more scenes changed the first images")
	}
	some := freshSet(t, world, Only(9, 2), Keep(img.Depth))
	if some.Pass(img.Picture).PixelDigest() != alone.Take(18, 19, 4, 5).PixelDigest() || !slices.Equal(some.Factors.Col("scene").Floats(), []float64{9, 9, 2, 2}) {
		t.Errorf("chosen scenes differ from those of the whole set:\n%v", some.Factors)
	}
	if freshSet(t, world, Count(12), Size(9)).Factors.String() != alone.Factors.String() {
		t.Error("the size changed the scenes")
	}
	if freshSet(t, world, Count(12), Seed(1)).PixelDigest() == alone.PixelDigest() {
		t.Error("the seed changed nothing")
	}
}

func TestTheCacheFollowsEverySetting(t *testing.T) {
	t.Setenv("SHEEN_CACHE", t.TempDir())
	probeOf := func(value float32) *Probe {
		probe, err := ProbeOf("mine", &img.Image{Width: 2, Height: 1, Channels: 1, Space: img.Linear, Pix: []float32{0.2, value}})
		if err != nil {
			t.Fatal(err)
		}
		return probe
	}
	seen := map[string]int{}
	for i, change := range []func(*SheetWorld){
		func(*SheetWorld) {},
		func(w *SheetWorld) { w.Relief.High = 2.1 },
		func(w *SheetWorld) { w.Finishes[0].Smoothness.Low = 0.2 },
		func(w *SheetWorld) { w.Lamps[0].Azimuth = 40 },
		func(w *SheetWorld) { w.Linear = true },
		func(w *SheetWorld) { w.Terrains[0] = Bumps(1, 0.9) },
		func(w *SheetWorld) { w.Probes[0] = sheetLight.Balanced(0.3) },
		func(w *SheetWorld) { w.Probes[0] = sheetLight.Balanced(0.4) },
		func(w *SheetWorld) { w.Probes[0] = probeOf(0.5) },
		func(w *SheetWorld) { w.Probes[0] = probeOf(0.6) },
	} {
		world := variedWorld()
		change(&world)
		digest := cachedSet(t, world, Count(8)).PixelDigest()
		if earlier, repeated := seen[digest]; repeated {
			t.Errorf("change %d brought back the images of change %d", i, earlier)
		}
		seen[digest] = i
	}

	world := variedWorld()
	world.Probes[0] = Indoor(1)
	world.Probes[0].cube = func() *environment { panic("the cached set was rendered again") }
	if digest := cachedSet(t, world, Count(8)).PixelDigest(); seen[digest] != 0 {
		t.Error("the first world gave other images")
	}
}

type darkenedWorld struct {
	SheetWorld
	gain func() float64
}

func (w darkenedWorld) Draw(ctx context.Context, request Request) ([]imageset.Item, error) {
	items, err := w.SheetWorld.Draw(ctx, request)
	for _, item := range items {
		item.Frame.Image = item.Frame.Image.Scale(w.gain())
	}
	return items, err
}

func TestAWorldWithACallbackIsNotCached(t *testing.T) {
	gain := 1.0
	world := darkenedWorld{variedWorld(), func() float64 { return gain }}
	first := freshSet(t, world)
	if gain = 0.5; cachedSet(t, world).PixelDigest() == first.PixelDigest() {
		t.Error("the old images came back")
	}
}

func TestVariationsAreCrossed(t *testing.T) {
	set := freshSet(t, variedWorld().Vary("light", 1).Vary("lamp_elevation", 30, 60).Vary("green", 0.1, 0.3), Count(2))
	for name, want := range map[string][]float64{
		"scene": {0, 0, 0, 0, 1, 1, 1, 1}, "lamp_elevation": {30, 30, 60, 60, 30, 30, 60, 60}, "green": {0.1, 0.3, 0.1, 0.3, 0.1, 0.3, 0.1, 0.3},
	} {
		if got := set.Factors.Col(name).Floats(); !slices.Equal(got, want) {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
	// The factors of a row are enough to render it again.
	row, s := set.Factors.Row(6), glossySheet()
	s.Relief, s.Roll, s.Color, s.Light = row.Float("relief"), row.Float("roll"), RGB(row.Float("red"), 0.1, 0.3), Lamp{Elevation: 60}
	stored, err := set.At(6)
	if err != nil {
		t.Fatal(err)
	}
	wantClose(t, "the largest difference", largestDifference(stored, renderSheet(t, s, 16).Image), 0, 0.51/255)
}

func TestChoosingALampDoesNotUndoItsVariation(t *testing.T) {
	world := variedWorld()
	world.Probes, world.Lamps = nil, []Lamp{{}, {Color: RGB(2, 1, 1)}}
	factors := freshSet(t, world.Vary("lamp_elevation", 30, 60).Vary("light", 0, 1)).Factors
	if !slices.Equal(factors.Col("lamp_elevation").Floats(), []float64{30, 30, 60, 60}) || !slices.Equal(factors.Col("lamp_red").Floats(), []float64{1, 2, 1, 2}) {
		t.Errorf("the design is not crossed:\n%v", factors)
	}
}

func TestNamesakesAreToldApart(t *testing.T) {
	sheets := variedWorld()
	sheets.Terrains = []*Terrain{Bumps(1, 0.4), Bumps(1, 0.8), Bumps(1, 0.4), Bumps(2, 0.8)}
	sheets.Probes = []*Probe{UniformProbe(Grey(0.3)), UniformProbe(Grey(0.6))}
	objects := ObjectWorld{Probes: sheets.Probes, Marbles: []Marble{{Probe: sheets.Probes[0]}, {Probe: sheets.Probes[1]}}, Materials: []MaterialRange{{}}}
	for _, height := range []float64{1, 2} {
		objects.Meshes = append(objects.Meshes, made(MeshOf("mine", [][3]float64{{}, {1, 0, 0}, {0, height, 0}}, [][]int{{0, 1, 2}})))
	}
	ofSheets, ofObjects := freshSet(t, sheets.Vary("light", 0, 1).Vary("terrain", 0, 1, 2, 3)).Factors, freshSet(t, objects, Count(12), Size(2)).Factors
	for want, names := range map[string][]string{
		"bumps 1 #0, bumps 1 #1, bumps 2": ofSheets.Col("terrain").Texts(), "mine #0, mine #1": ofObjects.Col("mesh").Texts(),
		"uniform #0, uniform #1": slices.Concat(ofSheets.Col("light").Texts(), ofObjects.Col("light").Texts(), ofObjects.Col("texture").Texts()),
	} {
		if got := strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSettingsThatDifferWithinAWorldAreFactors(t *testing.T) {
	light := UniformProbe(Grey(1))
	factors := freshSet(t, ObjectWorld{
		Meshes: Shapes(1, 0), Probes: []*Probe{light}, Marbles: []Marble{{Probe: light}, {Probe: light, Swirl: 2}},
		Materials: []MaterialRange{{}, {Model: WardModel}}, EveryMaterial: true,
	}, Count(8), Size(1)).Factors
	swirls := slices.Compact(slices.Sorted(slices.Values(factors.Col("swirl").Floats())))
	if !slices.Equal(factors.Col("model").Texts()[:2], []string{"ggx", "ward"}) || !slices.Equal(swirls, []float64{0.5, 2}) {
		t.Errorf("the factors are\n%v", factors)
	}
}

func TestADesignIsTheSameImageByImageAsWhole(t *testing.T) {
	world := variedWorld().Vary("specular", 0.1, 0.5).Vary("x", -1, 0, 1)
	parts, whole := freshSet(t, world, Count(3)), freshSet(t, struct{ SheetWorld }{world}, Count(3))
	if parts.Digest() != whole.Digest() {
		t.Errorf("the sets differ:\n%v\n%v", parts.Factors, whole.Factors)
	}
}

func TestBadWorldsAreRefusedBeforeRendering(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("SHEEN_CACHE", cache)
	steep := variedWorld()
	steep.Relief.High = 12.001
	sinking, soaring, wrapped := variedWorld(), variedWorld(), glossySheet()
	sinking.Height, soaring.Height, wrapped.Light = Between(0, 12), Between(12, 2000), struct{ *Probe }{sheetLight}
	if _, err := wrapped.Render(t.Context(), 4); err == nil || !strings.Contains(err.Error(), "itself") {
		t.Errorf("a light of another type gave %v", err)
	}
	for cause, world := range map[string]World{
		"cannot start at 0": sinking, "height is 2000": soaring, "such as storrs.Main()": (*SheetWorld)(nil),
		"needs a world": nil, "no terrains": SheetWorld{}, "above the relief": steep, "no light": Sheet{Terrain: sheetTerrain}.World(),
		`"bumpiness" cannot`: variedWorld().Vary("bumpiness", 1), "under a probe": variedWorld().Vary("lamp_azimuth", 1),
		"no light number 2": variedWorld().Vary("light", 2), "gives 0 images": variedWorld().Vary("roll"),
		"twice": variedWorld().Vary("x", 1).Vary("x", 2), "specular reflectance is 2": variedWorld().Vary("specular", 0, 2),
	} {
		if _, err := Set(t.Context(), world); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want an error about %q, got %v", cause, err)
		}
	}
	for cause, option := range map[string]Option{"at least one": Count(0), "size": Size(-1), "no scene -1": Only(-1), "is nil": nil, "too many": Count(1 << 62)} {
		if _, err := Set(t.Context(), variedWorld(), option); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want an error about %q, got %v", cause, err)
		}
	}
	if entries, _ := os.ReadDir(cache); len(entries) > 0 {
		t.Error("something was left in the cache")
	}
}
