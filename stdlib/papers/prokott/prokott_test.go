package prokott_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/measure"
	"github.com/sheen-lab/sheen/stdlib/papers/prokott"
	"github.com/sheen-lab/sheen/stdlib/render"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// quick has a fifth of the probes, and few samples.
func quick(w prokott.World) prokott.World {
	w.Probes, w.Samples = slices.Concat(w.Probes[:5], w.Probes[24:27]), 4
	return w
}

func rendered(t *testing.T, world render.World, options ...render.Option) *imageset.Set {
	t.Setenv("SHEEN_CACHE", t.TempDir())
	return must(render.Set(t.Context(), world, options...))
}

func scene(t *testing.T, world render.World, number, size int) []imageset.Item {
	return must(world.Draw(t.Context(), render.Request{Scene: number, Size: size, Random: rand.New(rand.NewPCG(uint64(number), 1))}))
}

func wantSame(t *testing.T, what string, got, want *img.Image) {
	t.Helper()
	for i, value := range want.Pix {
		if math.Abs(float64(got.Pix[i]-value)) > 1e-4*float64(1+value) {
			t.Fatalf("%s: value %d is %g, not %g", what, i, got.Pix[i], value)
		}
	}
}

func TestWorldsHaveThePapersCounts(t *testing.T) {
	for scenes, world := range map[int]render.World{149_922 / 2: prokott.Classifier(), 187_630 / 2: prokott.DCGAN(), 120: prokott.Manipulations()} {
		if plan := must(world.Plan()); plan.Scenes != scenes || plan.Size != 128 {
			t.Errorf("got %+v, want %d scenes", plan, scenes)
		}
	}
}

func TestTwinsAreThePapersComposite(t *testing.T) {
	for number := range 6 {
		twins := scene(t, quick(prokott.DCGAN()), number, 48)
		high, low := twins[0], twins[1]
		if high.Factors[0].Value != "high" || low.Factors[1].Value != 0.02 || !slices.Equal(high.Factors[2:], low.Factors[2:]) {
			t.Fatalf("the factors are %v and %v", high.Factors, low.Factors)
		}
		mirror, matte, alpha := high.Frame.Specular.Scale(1/0.98), high.Frame.Diffuse.Scale(1/0.02), high.Frame.Alpha
		light := mirror.Scale(0.02).Add(matte.Scale(0.98)).Add(high.Frame.Background.Mul(alpha.Scale(-1).Offset(1)))
		wantSame(t, "the low image", low.Frame.Image, light.Clip().To(img.SRGB))
		if inner := alpha.Crop(alpha.Bounds().Inset(1)); math.Abs(inner.Mean()*46*46-alpha.Mean()*48*48) > 8 || alpha.Mean() < 0.2 {
			t.Errorf("scene %d covers %g, or is not wholly in view", number, alpha.Mean())
		}
	}
}

// heldOutAccuracy is that of a linear discriminant, in five folds that keep twins together.
func heldOutAccuracy(t *testing.T, set *imageset.Set, measures ...measure.Measure) float64 {
	values := must(measure.Matrix(t.Context(), set, measures...))
	rows, columns := values.Dims()
	row := func(i int) []float64 { return append(mat.Row(nil, i, values), 1) }
	right := 0
	for fold := range 5 {
		var inputs, classes []float64
		for i := range rows {
			if i/2%5 != fold {
				inputs, classes = append(inputs, row(i)...), append(classes, float64(1-2*(i%2)))
			}
		}
		var weights mat.VecDense
		if err := weights.SolveVec(mat.NewDense(len(classes), columns+1, inputs), mat.NewVecDense(len(classes), classes)); err != nil {
			t.Fatal(err)
		}
		for i := range rows {
			if i/2%5 == fold && mat.Dot(&weights, mat.NewVecDense(columns+1, row(i))) > 0 == (i%2 == 0) {
				right++
			}
		}
	}
	return float64(right) / float64(rows)
}

func TestColourAndContrastDoNotTellTheClasses(t *testing.T) {
	set := rendered(t, quick(prokott.Classifier()), render.Count(150), render.Size(32))
	if coverages := set.Factors.Col("coverage").Floats(); slices.Min(coverages) < 0.2 || slices.Max(coverages) > 0.9 {
		t.Errorf("coverage is from %g to %g", slices.Min(coverages), slices.Max(coverages))
	}
	var meanColor []measure.Measure
	for c, name := range []string{"red", "green", "blue"} {
		meanColor = append(meanColor, measure.Func(name, func(m *img.Image) float64 { return m.Channel(c).Mean() }))
	}
	color, contrast := heldOutAccuracy(t, set, meanColor...), heldOutAccuracy(t, set, measure.RMSContrast())
	moments := heldOutAccuracy(t, set, measure.Luminance(), measure.Saturation())
	// The paper's observers reached 0.876.
	if color > 0.62 || contrast > 0.62 || moments > 0.78 {
		t.Errorf("the class is told by mean colour at %.2f, by contrast at %.2f and by pixel statistics at %.2f", color, contrast, moments)
	}
}

// bar is an object of 21 × 5 pixels that reflects 0.1, with a highlight of 1 at x = 16, y = 10.
func bar() *img.Frame {
	alpha, black := img.New(21, 21, 1, img.Data), img.New(21, 21, 3, img.Linear)
	for i := 8 * 21; i < 13*21; i++ {
		alpha.Pix[i] = 1
	}
	specular := black.Offset(0.1).Mul(alpha)
	copy(specular.Pixel(16, 10), []float32{1, 1, 1})
	return &img.Frame{Alpha: alpha, Specular: specular, Diffuse: black.Offset(0.2).Mul(alpha), Background: black.Offset(0.5)}
}

func TestManipulationsOfABar(t *testing.T) {
	frame := bar()
	for name, c := range map[string]struct {
		frame *img.Frame
		sum   float64 // of one channel of the specular pass
	}{
		"weight":   {must(prokott.Reweight(frame, 0.1, 0.55)), 5.5 * (10.5 + 0.9)},
		"erosion":  {must(prokott.Erode(frame, 2)), 2.1},
		"dilation": {must(prokott.Dilate(frame, 3)), 10.5 + 0.9*27}, // a disc of 29, less two off the object
		"rotation": {must(prokott.Rotate(frame, 90)), 2.5},
		"control":  {must(prokott.RotationControl(frame, 90)), 2.5},
		"reversal": {must(prokott.Rotate(frame, 180)), 10.5 + 0.9},
	} {
		if got := c.frame.Specular.Mean() * 21 * 21; math.Abs(got-c.sum) > 1e-3 || c.frame.Image.Pix[0] != img.EncodeSRGB(0.5) {
			t.Errorf("%s: the specular pass sums to %g, not %g", name, got, c.sum)
		}
	}
	wantSame(t, "the reweighted diffuse pass", must(prokott.Reweight(frame, 0.1, 0.55)).Diffuse, frame.Diffuse.Scale(0.5))
	wantSame(t, "the rotated pass", must(prokott.Rotate(frame, 180)).Specular, frame.Specular.FlipX())
	wantSame(t, "the control", must(prokott.RotationControl(frame, 180)).Specular, bar().Specular)
}

func TestSeriesHasEveryLevel(t *testing.T) {
	series := prokott.Manipulations()
	series.World = quick(series.World)
	set := rendered(t, series, render.Count(1), render.Size(64))
	counts, brightness := map[string]int{}, map[string][]float64{}
	for i, name := range set.Factors.Col("manipulation").Texts() {
		counts[name]++
		brightness[name] = append(brightness[name], must(set.At(i)).Mean())
	}
	if want := map[string]int{"none": 1, "weight": 7, "erosion": 4, "dilation": 4, "rotation": 18, "rotation control": 18}; !maps.Equal(counts, want) {
		t.Fatalf("got %v", counts)
	}
	slices.Reverse(brightness["erosion"])
	if sizes := slices.Concat(brightness["erosion"], brightness["none"], brightness["dilation"]); !slices.IsSorted(sizes) || sizes[0] == sizes[8] ||
		brightness["weight"][3] != brightness["none"][0] {
		t.Errorf("the mean values are %v", brightness)
	}
}

func TestAReducedSeriesKeepsItsRadiiApart(t *testing.T) {
	series := prokott.Manipulations()
	series.World, series.Angles, series.ReducedFrom = quick(series.World), nil, 128
	set := rendered(t, series, render.Count(1), render.Size(16)).Where("manipulation", "dilation")
	for i := 1; i < set.Len(); i++ {
		if less, more := must(set.At(i-1)), must(set.At(i)); less.Mean() >= more.Mean() || more.Width != 16 {
			t.Errorf("dilation %d is a %v of mean %g, after one of %g", i, more, more.Mean(), less.Mean())
		}
	}
}

func TestDimmingAndGlareUnderEvenLight(t *testing.T) {
	world := prokott.DCGAN()
	world.Meshes, world.Probes, world.Dimming = []*render.Mesh{render.Sphere()}, []*render.Probe{render.UniformProbe(render.Grey(3))}, 0.6
	mirror := scene(t, world, 0, 16)[0] // the exposure puts the light at 0.25
	glare := mirror.Factors[len(mirror.Factors)-1]
	if corner := mirror.Frame.Image.To(img.Linear).Pix[0]; math.Abs(float64(corner)-0.1) > 1e-3 || math.Abs(glare.Value.(float64)-0.25) > 1e-3 {
		t.Errorf("the background is %g, and the last factor %v", corner, glare)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	failure := func(_ any, err error) error { return err }
	bare, odd, swapped, series := bar(), bar(), prokott.Classifier(), prokott.Manipulations()
	bare.Background, odd.Diffuse, swapped.Low, series.Weights = nil, odd.Diffuse.Resize(4, 4), 1, []float64{2}
	for want, err := range map[string]error{
		"the frame is nil":               failure(prokott.Erode(nil, 2)),
		"the background pass is missing": failure(prokott.Dilate(bare, 2)),
		"the diffuse pass is a colour":   failure(prokott.Rotate(odd, 10)),
		"the radius is -1":               failure(prokott.Erode(bar(), -1)),
		"the angle is NaN":               failure(prokott.Rotate(bar(), math.NaN())),
		"not from 1 to 0.5":              failure(prokott.Reweight(bar(), 1, 0.5)),
		"Low < High":                     failure(swapped.Plan()),
		"has no meshes":                  failure(prokott.World{}.Plan()),
		"to 2":                           failure(series.Plan()),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
