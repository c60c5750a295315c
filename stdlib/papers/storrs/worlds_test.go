package storrs_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/measure"
	"github.com/sheen-lab/sheen/stdlib/papers/storrs"
	"github.com/sheen-lab/sheen/stdlib/render"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func rendered(t *testing.T, world render.World, options ...render.Option) *imageset.Set {
	t.Helper()
	t.Setenv("SHEEN_CACHE", t.TempDir())
	set, err := render.Set(t.Context(), world, options...)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// wantSpan checks that values stay within a range and come near both of its ends.
func wantSpan(t *testing.T, factors *table.Table, name string, low, high float64) {
	t.Helper()
	values, slack := factors.Col(name).Floats(), (high-low)/8
	if least, most := slices.Min(values), slices.Max(values); least < low || least > low+slack || most > high || most < high-slack {
		t.Errorf("%s runs from %g to %g, want %g to %g", name, least, most, low, high)
	}
}

func TestWorldsHaveThePapersSettings(t *testing.T) {
	for _, c := range []struct {
		world                      render.SheetWorld
		scenes, terrains, probes   int
		specular, smoothness, high [2]float64
	}{
		{storrs.Main(), 10_000, 1, 6, [2]float64{0.1, 0.5}, [2]float64{0.2, 0.95}, [2]float64{12, 12}},
		{storrs.Continuous(), 10_000, 1, 6, [2]float64{0.1, 0.8}, [2]float64{0.1, 0.8}, [2]float64{12, 12}},
		{storrs.HigherVariation(), 10_000, 10, 50, [2]float64{0.1, 0.5}, [2]float64{0.2, 0.95}, [2]float64{8, 12}},
		{storrs.Generalisation(), 2500, 5, 8, [2]float64{0.1, 0.8}, [2]float64{0.1, 0.8}, [2]float64{12, 12}},
		{storrs.Exp1(), 50, 1, 6, [2]float64{0.2, 1}, [2]float64{0.2, 1}, [2]float64{12, 12}},
		{storrs.Exp3a(), 200, 1, 6, [2]float64{0.2, 1}, [2]float64{0.7, 1}, [2]float64{12, 12}},
		{storrs.Exp3b(), 200, 1, 6, [2]float64{0.1, 0.3}, [2]float64{0.8, 1}, [2]float64{12, 12}},
	} {
		t.Run(c.world.Name, func(t *testing.T) {
			if w := c.world; w.Scenes != c.scenes || len(w.Terrains) != c.terrains || len(w.Probes) != c.probes {
				t.Errorf("%d scenes, %d terrains, %d probes", w.Scenes, len(w.Terrains), len(w.Probes))
			}
			c.world.Probes = c.world.Probes[:1] // each takes a moment to prepare
			factors := rendered(t, c.world, render.Count(150), render.Size(2)).Factors
			wantSpan(t, factors, "specular", c.specular[0], c.specular[1])
			wantSpan(t, factors, "smoothness", c.smoothness[0], c.smoothness[1])
			wantSpan(t, factors, "height", c.high[0], c.high[1])
			wantSpan(t, factors, "green", 0.3, 0.7)
			if len(c.world.Variations) == 0 {
				wantSpan(t, factors, "relief", 0.1, 2.5)
			}
			if tied := factors.Filter("specular != smoothness").Len() == 0; tied != (c.scenes == 50) {
				t.Errorf("smoothness equals specular: %v", tied)
			}
		})
	}
}

func TestTestStimuliAreNew(t *testing.T) {
	training := rendered(t, storrs.Main(), render.Count(50), render.Size(2)).Factors
	for _, world := range []render.World{storrs.Exp1(), storrs.Exp3a(), storrs.Exp4()} {
		if n := rendered(t, world, render.Count(50), render.Size(2)).Factors.Select("roll").Join(training, "roll").Len(); n > 0 {
			t.Errorf("%d stimuli share a view with the training set", n)
		}
	}
	for _, probe := range slices.Concat(storrs.HigherVariation().Probes, storrs.Generalisation().Probes) {
		if slices.ContainsFunc(storrs.Main().Probes, func(p *render.Probe) bool { return p.Name() == probe.Name() }) {
			t.Errorf("%v is not new", probe)
		}
	}
}

func TestSequencesAndPairsChangeOneThing(t *testing.T) {
	sequences := rendered(t, storrs.Exp3b(), render.Count(3), render.Size(2)).Factors
	if sequences.Drop("image", "relief").Distinct().Len() != 3 {
		t.Error("more than relief changes within a sequence")
	}
	for k, relief := range sequences.Where("scene", 2).Col("relief").Floats() {
		if want := 0.1 * math.Pow(30, float64(k)/6); math.Abs(relief-want) > 0.005 {
			t.Errorf("relief %d is %g, want %g", k, relief, want)
		}
	}
	pairs := rendered(t, storrs.Exp4(), render.Count(80), render.Size(2)).Factors
	changes := pairs.GroupBy("group", "scene").Summarise("reliefs", "distinct(relief)", "lights", "distinct(light)",
		"lamps", "distinct(lamp_elevation)", "rest", "distinct(roll + specular + red)").Drop("scene").Distinct()
	want := table.New(table.Ints("group", 1, 2, 3, 4), table.Ints("reliefs", 2, 2, 1, 1), table.Ints("lights", 1, 1, 2, 1),
		table.Ints("lamps", 0, 1, 0, 2), table.Ints("rest", 1, 1, 1, 1))
	if changes.String() != want.String() {
		t.Errorf("got\n%v\nwant\n%v", changes, want)
	}
}

func TestManipulationsOfAKnownHighlight(t *testing.T) {
	// Two blocks of 20 × 20 pixels, of 0.2 and 0.6, on black.
	frame := &img.Frame{Specular: img.New(140, 60, 1, img.SRGB), Diffuse: img.New(140, 60, 1, img.SRGB).Offset(0.25)}
	for i := range 400 {
		frame.Specular.Pixel(45+i%20, 20+i/20)[0], frame.Specular.Pixel(75+i%20, 20+i/20)[0] = 0.2, 0.6
	}
	at := func(manipulation storrs.Manipulation, level int) *img.Image {
		changed, err := storrs.Manipulate(frame, manipulation, level)
		if err != nil {
			t.Fatal(err)
		}
		return changed.Image.Offset(-0.25)
	}
	for name, c := range map[string][2]float64{
		"the dim block at half contrast":    {float64(at(storrs.Contrast, 5).Pixel(50, 30)[0]), 0.3},
		"the bright block at a tenth":       {float64(at(storrs.Contrast, 9).Pixel(80, 30)[0]), 0.42},
		"the ground at a tenth":             {float64(at(storrs.Contrast, 9).Pixel(0, 0)[0]), 0},
		"the light after six erosions":      {at(storrs.Coverage, 6).Mean() * 140 * 60, 14 * 14 * 0.8},
		"the last column, shifted by 45":    {float64(at(storrs.Position, 9).Pixel(94+45, 30)[0]), 0.6},
		"the step of an edge blurred by 2":  {float64(at(storrs.Sharpness, 9).Pixel(95, 30)[0]), 0.3 * (1 - 1/(2*math.Sqrt(2*math.Pi)))},
		"the step of an edge, at level nil": {float64(at(storrs.Sharpness, 0).Pixel(95, 30)[0]), 0},
	} {
		if math.Abs(c[0]-c[1]) > 1e-3 {
			t.Errorf("%s is %g, want %g", name, c[0], c[1])
		}
	}
	for _, bad := range []*img.Frame{nil, {Image: frame.Diffuse}, {Specular: frame.Specular, Diffuse: img.New(2, 2, 1, img.SRGB)}} {
		if _, err := storrs.Manipulate(bad, storrs.Contrast, 1); err == nil {
			t.Errorf("%v was accepted", bad)
		}
	}
}

func TestAHighlightSeriesStartsFromThePlainRender(t *testing.T) {
	series := rendered(t, storrs.Highlights(), render.Only(1), render.Keep(img.Specular))
	plain, err := rendered(t, storrs.Highlights().Sheets, render.Only(1)).At(0)
	if err != nil || series.Len() != 40 {
		t.Fatal(series, err)
	}
	for _, i := range []int{0, 10, 20} {
		first, err := series.At(i)
		if err != nil {
			t.Fatal(err)
		}
		if low, high := first.Sub(plain).Range(); max(-low, high) > 1.01/255 {
			t.Errorf("image %d differs by %g to %g", i, low, high)
		}
	}
}

func TestEachManipulationLowersItsOwnCue(t *testing.T) {
	series := rendered(t, storrs.Highlights(), render.Count(2), render.Size(400), render.Keep(img.Specular, img.Diffuse))
	cues, err := measure.Table(t.Context(), series.Filter("level == 0 || level == 9"), storrs.HighlightCues())
	if err != nil {
		t.Fatal(err)
	}
	for _, cue := range []string{"contrast", "sharpness", "coverage"} {
		for values := range slices.Chunk(cues.Where("manipulation", cue).Col("highlight_"+cue).Floats(), 2) {
			if !(values[1] < 0.95*values[0]) {
				t.Errorf("%s goes from %g to %g", cue, values[0], values[1])
			}
		}
	}
}

// The two renderers share only the terrain and the probe.
func TestRayTracedSheetsResembleRasterisedOnes(t *testing.T) {
	world := storrs.RayTraced()
	world.Paths, world.Sheets.Relief = 64, render.Between(1.5, 2.5)
	pairs := rendered(t, world, render.Count(4), render.Size(24), render.Keep(img.Specular, img.Diffuse))
	for i := 0; i < pairs.Len(); i += 2 {
		var greys [2][]float64
		for j := range greys {
			frame, err := pairs.Frame(i + j)
			if err != nil {
				t.Fatal(err)
			}
			if low, high := frame.Specular.Add(frame.Diffuse).Clip().Sub(frame.Image).Range(); max(-low, high) > 1.0/255 {
				t.Errorf("the passes of image %d are off by %g to %g", i+j, low, high)
			}
			greys[j] = frame.Image.Grey().Matrix().RawMatrix().Data
		}
		r, gap := stat.Correlation(greys[0], greys[1], nil), stat.Mean(greys[0], nil)-stat.Mean(greys[1], nil)
		if r < 0.8 || math.Abs(gap) > 0.08 {
			t.Errorf("scene %d: the correlation is %.2f, and the means differ by %.2f", i/2, r, gap)
		}
	}
}

// The paper's skewness tells gloss in 88% of images, and its pixels in 51%.
func TestPixelStatisticsTellGlossAsInThePaper(t *testing.T) {
	sheets := rendered(t, storrs.Main(), render.Count(1500), render.Size(48), render.Seed(5))
	moments, err := measure.Table(t.Context(), sheets, measure.Luminance())
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]float64{"luminance_mean": 0.51, "luminance_skewness": 0.88} {
		// The best threshold, found by moving it past one image after another.
		correct, best := moments.Where("gloss", "glossy").Len(), 0
		for _, gloss := range moments.Sort(name).Col("gloss").Texts() {
			correct += map[string]int{"matte": 1, "glossy": -1}[gloss]
			best = max(best, correct, moments.Len()-correct)
		}
		if got := float64(best) / float64(moments.Len()); math.Abs(got-want) > 0.05 {
			t.Errorf("%s tells gloss in %.3f of the images, want about %g", name, got, want)
		}
	}
}
