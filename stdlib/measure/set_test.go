package measure_test

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/measure"
)

func expectError(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("the error is %v, want one about %q", err, cause)
	}
}

func ringSet(t *testing.T, scenes int) *imageset.Set {
	t.Setenv("SHEEN_CACHE", t.TempDir())
	return orPanic(imageset.Make(t.Context(), imageset.Recipe{
		Name: "rings", Scenes: scenes, Keep: []img.Pass{img.Diffuse},
		Draw: func(_ context.Context, scene int) ([]imageset.Item, error) {
			m := rings(40, 30).Rotate(float64(7 * scene))
			return []imageset.Item{{
				Frame:   &img.Frame{Image: m, Diffuse: m.Blur(2)},
				Factors: []imageset.Factor{{Name: "degrees", Value: 7 * scene}},
			}}, nil
		},
	}))
}

func TestASetGivesWhatItsImagesGive(t *testing.T) {
	set := ringSet(t, 12).Sort("-degrees")
	measures := []measure.Measure{
		measure.Luminance(), measure.Coverage(), measure.EdgeDensity(), measure.Prefix("fine", measure.EdgeDensity(measure.Sigma(1))),
		measure.OnPass(img.Diffuse, measure.RMSContrast()), measure.SegmentCount(), measure.Func("mean", (*img.Image).Mean),
	}
	names := []string{
		"luminance_mean", "luminance_variance", "luminance_skewness", "luminance_kurtosis", "highlight_coverage",
		"edge_density", "fine_edge_density", "diffuse_rms_contrast", "segment_count", "mean",
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	rows, matrix := orPanic(measure.Table(t.Context(), set, measures...)), orPanic(measure.Matrix(t.Context(), set, measures...))
	if got := orPanic(measure.Columns(set, measures...)); !slices.Equal(got, names) || !slices.Equal(rows.Names(), append(set.Factors.Names(), names...)) {
		t.Fatalf("the columns are %v and %v", got, rows.Names())
	}
	borrowed := orPanic(measure.Matrix(t.Context(), set, measure.Luminance()))
	for i := range set.Len() {
		frame := orPanic(set.Frame(i))
		alone := orPanic(measure.Of(frame, measures...))
		for j, name := range names {
			if want := alone.Value(name); rows.Col(name).Float(i) != want || matrix.At(i, j) != want {
				t.Errorf("%s of image %d is %v and %v, want %v", name, i, rows.Col(name).Float(i), matrix.At(i, j), want)
			}
		}
		if got := borrowed.RawRowView(i); !slices.Equal(got, matrix.RawRowView(i)[:4]) {
			t.Errorf("the moments alone of image %d are %v", i, got)
		}
		expectValues(t, frame.Diffuse, measure.RMSContrast(), alone.Value("diffuse_rms_contrast"))
	}
}

func TestSegmentDistancesOfASet(t *testing.T) {
	set := ringSet(t, 5)
	want := mat.NewDense(5, 5, nil)
	segment := func(i int) *measure.Segmentation {
		return orPanic(measure.Segment(orPanic(set.At(i)), measure.Scale(50)))
	}
	want.Apply(func(i, j int, _ float64) float64 { return orPanic(segment(i).Distance(segment(j))) }, want)
	if got := orPanic(measure.SegmentDistances(t.Context(), set, measure.Scale(50))); !mat.Equal(got, want) || got.At(0, 4) == 0 {
		t.Errorf("got\n%v\nwant\n%v", mat.Formatted(got), mat.Formatted(want))
	}
}

func TestAnInterruptStopsTheWork(t *testing.T) {
	set := ringSet(t, 1).Take(make([]int, 5000)...)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var calls atomic.Int64
	_, err := measure.Table(ctx, set, measure.Func("stop", func(*img.Image) float64 {
		if calls.Add(1) >= 3 {
			interrupt()
		}
		return 0
	}))
	if !errors.Is(err, context.Canceled) || calls.Load() > int64(3+runtime.GOMAXPROCS(0)) {
		t.Errorf("after %d images the error is %v", calls.Load(), err)
	}
	if _, err := measure.SegmentDistances(ctx, set); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}

func TestAnErrorNamesItsImage(t *testing.T) {
	t.Setenv("SHEEN_CACHE", t.TempDir())
	folder := t.TempDir()
	if err := errors.Join(rings(8, 8).Write(filepath.Join(folder, "a.png")), img.New(8, 8, 3, img.SRGB).Write(filepath.Join(folder, "b.png"))); err != nil {
		t.Fatal(err)
	}
	set := orPanic(imageset.Open(t.Context(), folder))
	onBlack := func(name string, err error) measure.FrameFunc {
		return func(frame *img.Frame) ([]string, []float64, error) {
			if frame.Image.Mean() == 0 {
				return []string{name}, []float64{0}, err
			}
			return []string{"lit"}, []float64{1}, nil
		}
	}
	_, err := measure.Table(t.Context(), set, onBlack("lit", errors.New("too dark")))
	expectError(t, err, "image 1 of the set (b.png): too dark")
	_, err = measure.Matrix(t.Context(), set, onBlack("unlit", nil))
	expectError(t, err, "(b.png): a measure gave other names")
}

func errorOf[T any](_ T, err error) error { return err }

func TestMistakesAreErrors(t *testing.T) {
	ctx, m, set, spoilt := t.Context(), rings(5, 4), ringSet(t, 2), rings(5, 4)
	spoilt.Pixel(2, 3)[1] = float32(math.NaN())
	segments := orPanic(measure.Segment(m))
	lopsided := measure.FrameFunc(func(*img.Frame) ([]string, []float64, error) { return []string{"a"}, nil, nil })
	for cause, err := range map[string]error{
		"not <nil>":                errorOf(measure.Of(nil, measure.Luminance())),
		"call measure.Table":       errorOf(measure.Of(set, measure.Luminance())),
		"image is nil":             errorOf(measure.Of((*img.Image)(nil), measure.Luminance())),
		"frame is nil":             errorOf(measure.Of((*img.Frame)(nil), measure.Coverage())),
		"cannot be 0 × 0":          errorOf(measure.Of(image.NewGray(image.Rectangle{}), measure.Luminance())),
		"x = 2, y = 3 is NaN":      errorOf(measure.Of(spoilt, measure.Saturation())),
		"y = 3 is NaN":             errorOf(measure.Edges(spoilt)),
		"is NaN":                   errorOf(measure.Segment(spoilt)),
		"nothing to measure":       errorOf(measure.Of(m)),
		"a measure is nil":         errorOf(measure.Of(m, nil)),
		`measure "f" is nil`:       errorOf(measure.Of(m, measure.Func("f", nil))),
		"with no name":             errorOf(measure.Of(m, measure.Func("", (*img.Image).Mean))),
		"1 names and 0 values":     errorOf(measure.Of(m, lopsided)),
		`named "edge_density"`:     errorOf(measure.Of(m, measure.EdgeDensity(), measure.EdgeDensity())),
		`named "degrees"`:          errorOf(measure.Table(ctx, set, measure.Func("degrees", (*img.Image).Mean))),
		"diffuse pass is missing":  errorOf(measure.Of(m, measure.Coverage())),
		"specular pass is missing": errorOf(measure.Table(ctx, set, measure.OnPass(img.Specular, measure.Luminance()))),
		"does not take Bins(3)":    errorOf(measure.Of(m, measure.EdgeDensity(measure.Bins(3)))),
		"Bins from 1 to 4096":      errorOf(measure.Of(m, measure.OrientationHistogram(measure.Bins(0)))),
		"Sigma from 0 to 1000":     errorOf(measure.Segmentations(ctx, set, measure.Sigma(math.NaN()))),
		"not above High":           errorOf(measure.Edges(m, measure.Low(0.5))),
		"nil":                      errorOf(measure.Matrix(ctx, nil, measure.Luminance())),
		"no images":                errorOf(measure.Table(ctx, set.Head(0), measure.Luminance())),
		"over the limit":           errorOf(measure.SegmentDistances(ctx, set.Take(make([]int, 40_000)...))),
		"5 × 4 and 4 × 5":          errorOf(segments.Distance(orPanic(measure.Segment(rings(4, 5))))),
		"segmentation is nil":      errorOf(segments.Distance(nil)),
		"3 labels do not make":     errorOf(measure.SegmentationOf(2, 2, []int{1, 2, 3})),
	} {
		expectError(t, err, cause)
	}
}

func TestASetInBorrowedMemoryGivesWhatItsFramesDo(t *testing.T) {
	for _, space := range []img.Space{img.SRGB, img.Linear} {
		for _, channels := range []int{1, 3} {
			set, err := imageset.Make(t.Context(), imageset.Recipe{Scenes: 2, Keep: []img.Pass{img.Specular}, Draw: func(_ context.Context, scene int) ([]imageset.Item, error) {
				m := img.New(53, 41, channels, space)
				for i := range m.Pix {
					m.Pix[i] = float32((i*i+scene)%251)/150 - 0.2
				}
				return []imageset.Item{{Frame: &img.Frame{Image: m, Specular: m}}}, nil
			}})
			if err != nil {
				t.Fatal(err)
			}
			for _, m := range []measure.Measure{
				measure.All(measure.Luminance(), measure.SpectralSlope(), measure.EdgeDensity()), measure.All(measure.Luminance(), measure.Saturation()),
				measure.All(measure.HighlightContrast(), measure.HighlightSharpness()), measure.All(measure.Sharpness(), measure.HighlightContrast()),
			} {
				borrowed, err := measure.Matrix(t.Context(), set, m)
				owned, ownedErr := measure.Matrix(t.Context(), set, measure.FrameFunc(m.Apply))
				if err != nil || ownedErr != nil {
					t.Fatal(err, ownedErr)
				}
				if got, want := fmt.Sprint(borrowed.RawMatrix().Data), fmt.Sprint(owned.RawMatrix().Data); got != want {
					t.Errorf("%v of %d channels in %v: got %s, want %s", m, channels, space, got, want)
				}
			}
		}
	}
}
