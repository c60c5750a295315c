package texture_test

import (
	"image"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/measure"
	"github.com/sheen-lab/sheen/stdlib/texture"
)

func noise(width, height, channels int) *img.Image {
	m, random := img.New(width, height, channels, img.SRGB), rand.New(rand.NewPCG(uint64(width), uint64(height)))
	for i := range m.Pix {
		m.Pix[i] = random.Float32()
	}
	return m
}

func furthest(a, b *img.Image) float64 {
	least, greatest := a.To(img.Data).Sub(b.To(img.Data)).Range()
	return max(-least, greatest)
}

func TestPyramidsOfAnySizeReconstruct(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 40 {
		scales, orientations := 1+random.IntN(3), 2+random.IntN(15)
		picture := noise(4<<scales+random.IntN(40), 4<<scales+random.IntN(40), 1)
		for kind, build := range pyramids {
			back := must(must(build(picture, scales, orientations)).Reconstruct())
			if miss := furthest(back, picture); !(miss < 2e-6) || back.Space != picture.Space {
				t.Errorf("the %s pyramid of a %v, with %d scales and %d orientations, is out by %g", kind, picture, scales, orientations, miss)
			}
		}
	}
}

func TestAGratingFallsInItsBand(t *testing.T) {
	grating := img.New(64, 64, 1, img.Data)
	for i := range grating.Pix { // horizontal bars, at the peak of scale 1
		grating.Pix[i] = float32(math.Sin(2 * math.Pi * float64(i/64) / 8))
	}
	p := must(texture.ComplexPyramid(grating, 3, 4))
	band := p.Bands[1][2]
	if least, greatest := band.Magnitude().Range(); math.Abs(least-4*math.Sqrt(0.8)) > 1e-5 || greatest-least > 1e-5 {
		t.Errorf("the magnitude runs from %v to %v, want 4 √0.8", least, greatest)
	}
	if phase := band.Phase().Pixel(0, 1)[0]; math.Abs(float64(phase)-math.Pi/2) > 1e-5 {
		t.Errorf("a quarter of a cycle down, the phase is %v", phase)
	}
	clear(p.Bands[1])
	if miss := furthest(must(p.Reconstruct()), grating.Scale(0)); miss > 1e-6 {
		t.Errorf("without its scale, %g of the grating is left", miss)
	}
	for _, content := range []string{must(p.Display()).Text(), must(band.Display()).Text()} {
		if !strings.Contains(content, "magnitude") && !strings.Contains(content, "scale 2, 135°") {
			t.Errorf("the display says %q", content)
		}
	}
}

func TestCountsAndNames(t *testing.T) {
	storrs := texture.Grey(3, 4, 7).Stored()
	for want, model := range map[int]*texture.Model{
		1373: storrs,
		1350: storrs.Without(texture.PartialMoments, texture.MagnitudeMeans, texture.HighVariance),
		710:  texture.Grey(4, 4, 7),
		472:  texture.Grey(4, 4, 7).Only(texture.MagnitudeAutocorrelation, texture.MagnitudeCousins, texture.MagnitudeParents),
		3993: texture.Color(4, 4, 7),
		8400: texture.Color(4, 4, 7).Stored(),
		1044: texture.Color(4, 4, 7).Only(texture.RealParents),
	} {
		names := model.Names()
		if distinct := len(slices.Compact(slices.Sorted(slices.Values(names)))); len(names) != want || distinct != want {
			t.Errorf("%v: %d distinct names, want %d", model, distinct, want)
		}
	}
}

func TestDistinctColorValuesAreAllThatIsStored(t *testing.T) {
	set := func(model *texture.Model) []float64 {
		return slices.Compact(slices.Sorted(slices.Values(append(must(model.Of(pattern())).Values(), 0))))
	}
	if model := texture.Color(2, 3, 5); !slices.Equal(set(model), set(model.Stored())) {
		t.Error("the stored values hold more than copies and zeros")
	}
}

func TestShiftingChangesNothing(t *testing.T) {
	for _, model := range []*texture.Model{texture.Grey(3, 4, 7).Stored(), texture.Color(3, 4, 7)} {
		shifted := pattern().ShiftWith(8, -24, img.Wrap)
		compare(t, model.Names(), must(model.Of(shifted)).Values(), must(model.Of(pattern())).Values(), 1e-5)
	}
}

func TestLagsWrapAroundASmallResidual(t *testing.T) {
	s := must(texture.Grey(4, 4, 15).Of(noise(64, 64, 1)))
	if near, far := s.Value("partial_autocorrelation_low_right1_down1"), s.Value("partial_autocorrelation_low_left7_down5"); math.Abs(far/near-1) > 1e-5 {
		t.Errorf("two names of one lag give %v and %v", near, far)
	}
}

func TestFlatImages(t *testing.T) {
	for _, model := range []*texture.Model{texture.Grey(2, 4, 7).Stored(), texture.Color(2, 4, 7).Stored()} {
		values := must(model.Of(img.New(40, 24, 3, img.SRGB).Offset(0.3))).Values()
		for i, name := range model.Names() {
			want := 0.0
			if strings.HasSuffix(name, "kurtosis") {
				want = 3
			} else if strings.HasPrefix(name, "pixel") && strings.Contains(name, "_m") {
				want = float64(float32(0.3))
			}
			if values[i] != want {
				t.Fatalf("%s is %v, want %v", name, values[i], want)
			}
		}
	}
}

func TestOneColorHasOneComponent(t *testing.T) {
	grey, model := pattern().Grey(), texture.Color(2, 4, 5)
	variance := must(model.Of(grey)).Value("color_covariance_red_red")
	whitened := must(texture.Grey(2, 4, 5).Only(texture.MagnitudeAutocorrelation, texture.RealParents).Of(grey.Scale(1 / math.Sqrt(variance)))).Table()
	for _, picture := range []*img.Image{grey, img.RGB(grey, grey, grey), img.RGB(grey.Scale(0.7), grey.Offset(0.1), grey.Scale(0))} {
		var got []float64
		values := must(model.Of(picture)).Values()
		byGreyName := map[string]float64{}
		for i, name := range model.Names() {
			byGreyName[strings.ReplaceAll(name, "_pc1", "")] = values[i]
			absent := strings.Contains(name, "pc2") || strings.Contains(name, "pc3")
			if math.IsNaN(values[i]) || absent && values[i] != 0 && !strings.HasSuffix(name, "kurtosis") {
				t.Fatalf("%s is %v", name, values[i])
			}
		}
		for _, name := range whitened.Col("name").Texts() {
			got = append(got, byGreyName[name])
		}
		compare(t, whitened.Col("name").Texts(), got, whitened.Col("value").Floats(), 1e-5)
	}
}

func TestAnyScaleOfValues(t *testing.T) {
	model := texture.Grey(3, 4, 3).Only(texture.MagnitudeCousins, texture.RealParents)
	want := must(model.Of(pattern())).Values()
	for _, factor := range []float64{1e-30, 255, 1e38} {
		got := must(model.Of(pattern().Scale(factor))).Values()
		for i := range got {
			got[i] /= factor * factor
		}
		compare(t, model.Names(), got, want, 1e-5)
	}
}

func TestASetGivesTheSameOnAnyNumberOfCores(t *testing.T) {
	images, model := []*img.Image{noise(256, 288, 3), noise(256, 288, 3).Blur(1)}, texture.Color(4, 4, 7)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	matrix := must(measure.Matrix(t.Context(), must(imageset.Of(images...)), model))
	runtime.GOMAXPROCS(1)
	for i, picture := range images {
		if !slices.Equal(matrix.RawRowView(i), must(model.Of(picture)).Values()) {
			t.Errorf("row %d differs", i)
		}
	}
}

func TestReadingByClass(t *testing.T) {
	s := must(texture.Grey(2, 4, 7).Of(pattern()))
	pixels := s.Class(texture.Pixels)
	if pixels.Len() != 6 || math.Abs(pixels.Where("name", "pixel_mean").Value("value")-pattern().Grey().Mean()) > 1e-9 {
		t.Errorf("the pixel statistics are\n%v", pixels)
	}
	if count := s.Summary().Where("class", string(texture.RealParents)).Value("count"); count != 32 {
		t.Errorf("the summary counts %v real parents", count)
	}
}

func TestMistakes(t *testing.T) {
	good, holed := noise(64, 64, 1), noise(64, 64, 1)
	holed.Pix[70] = float32(math.NaN())
	edited := must(texture.RealPyramid(good, 2, 2))
	edited.Bands[1][0].Real = good
	failure := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"nil":                       failure(texture.Grey(2, 4, 7).Of(nil)),
		"x = 6, y = 1 is NaN":       failure(texture.Color(2, 4, 7).Of(holed)),
		"resize the image to 56 ×":  failure(texture.Grey(2, 4, 7).Of(good.Crop(image.Rect(0, 0, 60, 64)))),
		"too small for 5 scales":    failure(texture.Grey(5, 4, 7).Of(good)),
		"1 to 10 scales, not -1":    failure(texture.Grey(-1, 4, 7).Stored().Only(texture.Pixels).Of(good)),
		"2 to 16 orientations":      failure(texture.ComplexPyramid(good, 2, 1)),
		"must be odd":               failure(texture.Grey(2, 4, 6).Of(good)),
		`no class "component"`:      failure(texture.Grey(2, 4, 7).Without(texture.Components).Of(good)),
		"have no values":            failure(texture.Grey(2, 4, 7).Only(texture.MagnitudeMeans).Of(good)),
		"the model is empty":        failure(new(texture.Model).Of(good)),
		"the pyramid is empty":      failure(new(texture.Pyramid).Reconstruct()),
		"scale 1 and orientation 0": failure(edited.Reconstruct()),
		"must be smaller than":      failure(texture.RealPyramid(good.Scale(1e30), 2, 2)),
		"limit of 4194304 pixels":   failure(texture.Color(2, 16, 7).Of(img.New(2056, 2048, 1, img.SRGB))),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func BenchmarkColor128(b *testing.B) {
	model, frame := texture.Color(4, 4, 7), &img.Frame{Image: noise(128, 128, 3)}
	for b.Loop() {
		if _, _, err := model.Apply(frame); err != nil {
			b.Fatal(err)
		}
	}
}
