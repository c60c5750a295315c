package measure_test

import (
	"context"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/measure"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func TestFourierMeasuresAgreeWithNumPy(t *testing.T) {
	cases := orPanic(table.Read("testdata/fourier.csv"))
	for i := range cases.Len() {
		row := cases.Row(i)
		name, width, height := row.Text("picture"), int(row.Float("width")), int(row.Float("height"))
		t.Run(fmt.Sprint(name, width), func(t *testing.T) {
			folder := "../../../shared/data/photos/"
			if name == "pattern" {
				folder = "../texture/testdata/"
			} else if _, err := os.Stat(folder); err != nil {
				t.Skip("the shared photos are absent")
			}
			m := orPanic(img.Read(folder + name + ".png")).Crop(image.Rect(0, 0, width, height))
			got := orPanic(measure.Values(&img.Frame{Image: m, Specular: m}, measure.Sharpness(), measure.HighlightContrast(),
				measure.SpectralSlope(), measure.SpectralSlope(measure.FromCycles(4), measure.ToCycles(min(width, height)/2))))
			for j, column := range []string{"sharpness", "contrast", "slope", "fine_slope"} {
				if want := row.Float(column); !(math.Abs(got[j]/want-1) < 1e-5) {
					t.Errorf("%s is %.9g, want %.9g", column, got[j], want)
				}
			}
		})
	}
}

// glints is a frame with a few bright discs on a dim ground.
func glints() *img.Frame {
	specular := img.New(96, 80, 1, img.SRGB)
	for _, at := range []image.Point{{20, 30}, {50, 55}, {70, 22}} {
		specular.Pixel(at.X, at.Y)[0] = 0.8
	}
	specular = specular.Dilate(img.Disc(5))
	diffuse := specular.Scale(0).Offset(0.1)
	return &img.Frame{Image: diffuse.Add(specular), Diffuse: diffuse, Specular: specular}
}

func cuesOf(specular *img.Image) (contrast, sharpness float64) {
	values := orPanic(measure.Values(&img.Frame{Specular: specular}, measure.HighlightContrast(), measure.HighlightSharpness()))
	return values[0], values[1]
}

func TestHighlightCues(t *testing.T) {
	frame := glints()
	contrast, sharpness := cuesOf(frame.Specular)
	all := orPanic(measure.Of(frame, measure.Highlights()))
	if !slices.Equal(all.Names(), []string{"highlight_coverage", "highlight_contrast", "highlight_sharpness"}) ||
		all.Value("highlight_contrast") != contrast || all.Value("highlight_sharpness") != sharpness {
		t.Errorf("the cues are\n%v", all)
	}
	if halved, _ := cuesOf(frame.Specular.Scale(0.5)); halved != contrast/2 {
		t.Errorf("halving takes contrast from %v to %v", contrast, halved)
	}
	for _, sigma := range []float64{0.7, 1.5, 2.5, 4} {
		_, blurred := cuesOf(frame.Specular.Blur(sigma))
		if !(blurred >= 0 && blurred < sharpness && sharpness < 1) {
			t.Errorf("a blur of %v takes sharpness from %v to %v", sigma, sharpness, blurred)
		}
		sharpness = blurred
	}
}

func TestHighlightsAreMeasuredAsShown(t *testing.T) {
	glow := glints().Specular.Blur(1)
	bright := img.RGB(glow.Scale(3), glow, glow.Offset(-0.2))
	grey := bright.Clip().Grey()
	wantContrast, wantSharpness := cuesOf(grey)
	for _, specular := range []*img.Image{bright, bright.To(img.Linear), grey.To(img.Linear)} {
		if contrast, sharpness := cuesOf(specular); math.Abs(contrast-wantContrast) > 1e-5 || math.Abs(sharpness-wantSharpness) > 1e-5 {
			t.Errorf("%v: the cues are %v and %v, want %v and %v", specular, contrast, sharpness, wantContrast, wantSharpness)
		}
	}
}

func TestFourierMeasuresOfAFlatImage(t *testing.T) {
	flat := img.New(45, 33, 3, img.SRGB).Offset(0.7)
	contrast, sharpness := cuesOf(flat)
	if slope := orPanic(measure.Values(flat, measure.SpectralSlope()))[0]; contrast != 0 || sharpness != 0 || !math.IsNaN(slope) {
		t.Errorf("contrast is %v, sharpness %v and the slope %v", contrast, sharpness, slope)
	}
}

func TestSlopeOfAPowerLaw(t *testing.T) {
	const side = 64
	white, amplitude, random := img.New(side, side, 1, img.Data), img.New(side, side, 1, img.Data), rand.New(rand.NewPCG(3, 4))
	for _, slope := range []float64{0, -2, -3.5} {
		for i := range white.Pix {
			ring := math.Round(math.Hypot(float64(min(i%side, side-i%side)), float64(min(i/side, side-i/side))))
			white.Pix[i], amplitude.Pix[i] = random.Float32(), float32(math.Pow(max(ring, 1), slope/2))
		}
		m := img.FromPolar(amplitude, white.FFT().Phase()).Inverse()
		if got := orPanic(measure.Values(m, measure.SpectralSlope(measure.ToCycles(32))))[0]; !(math.Abs(got-slope) < 1e-5) {
			t.Errorf("the slope is %v, want %v", got, slope)
		}
	}
}

func TestFourierMistakes(t *testing.T) {
	for want, m := range map[string]measure.Measure{
		"at least 8 a side":         measure.Sharpness(),
		"no more than 3 cycles":     measure.SpectralSlope(),
		"at least two rings":        measure.SpectralSlope(measure.FromCycles(16)),
		"FromCycles from 1":         measure.SpectralSlope(measure.FromCycles(0)),
		"specular pass is missing":  measure.HighlightContrast(),
		"does not take ToCycles(3)": measure.Highlights(measure.ToCycles(3)),
	} {
		if _, err := measure.Of(img.New(7, 20, 1, img.SRGB), m); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestFourierMeasuresOfASet(t *testing.T) {
	set := orPanic(imageset.Make(t.Context(), imageset.Recipe{Scenes: 3, Keep: []img.Pass{img.Specular},
		Draw: func(_ context.Context, scene int) ([]imageset.Item, error) {
			frame := glints()
			frame.Specular = frame.Specular.Blur(float64(1 + scene)).Scale(4).To(img.Linear)
			return []imageset.Item{{Frame: frame}}, nil
		}}))
	contrast, slope := measure.HighlightContrast(), measure.SpectralSlope()
	for _, measures := range [][]measure.Measure{{contrast}, {slope}, {slope, contrast}} {
		matrix := orPanic(measure.Matrix(t.Context(), set, measures...))
		for i := range set.Len() {
			if want := orPanic(measure.Values(orPanic(set.Frame(i)), measures...)); !slices.Equal(matrix.RawRowView(i), want) {
				t.Errorf("%v of image %d: %v in the set, and %v alone", measures, i, matrix.RawRowView(i), want)
			}
		}
	}
}
