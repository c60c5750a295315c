package measure_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/measure"
)

func painted(width, height int, space img.Space, value func(x, y int) float64) *img.Image {
	m := img.New(width, height, 1, space)
	for i := range m.Pix {
		m.Pix[i] = float32(value(i%width, i/width))
	}
	return m
}

func expectValues(t *testing.T, subject any, m measure.Measure, want ...float64) {
	t.Helper()
	got, err := measure.Values(subject, m)
	if err != nil || !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-6 || math.IsNaN(a) && math.IsNaN(b) }) {
		t.Errorf("got %v (error: %v), want %v", got, err, want)
	}
}

func TestMomentsOfTwoLevels(t *testing.T) {
	const p = 0.1
	m := painted(30, 7, img.SRGB, func(x, _ int) float64 { return float64(x / 27) })
	expectValues(t, m, measure.Luminance(), p, p*(1-p), (1-2*p)/math.Sqrt(p*(1-p)), 1/(p*(1-p))-3)
	expectValues(t, m.Offset(1000), measure.RMSContrast(), 0.3)
	expectValues(t, m.Scale(3).Offset(-1), measure.LuminanceHistogram(measure.Bins(3)), 1-p, 0, p)
}

func TestFlatImages(t *testing.T) {
	nan := math.NaN()
	for _, side := range []int{1, 3, 77} {
		grey := img.New(side, side, 1, img.SRGB).Offset(0.3)
		m := img.RGB(grey, grey.Scale(2), grey)
		expectValues(t, m, measure.Luminance(), 0.3*1.587, 0, nan, nan)
		expectValues(t, m, measure.Saturation(), 0.5, 0, nan, nan)
		expectValues(t, grey, measure.Saturation(), 0, 0, nan, nan)
		expectValues(t, m, measure.All(measure.RMSContrast(), measure.EdgeDensity(measure.Low(0), measure.High(0)), measure.SegmentCount()), 0, 0, 1)
		if side < 3 {
			expectValues(t, m, measure.OrientationHistogram(measure.Bins(2)), nan, nan)
		} else {
			expectValues(t, m, measure.OrientationHistogram(measure.Bins(2)), 0, 0)
		}
	}
}

func TestExtremeValuesDoNotPanic(t *testing.T) {
	m := rings(20, 20).Offset(-0.4).Scale(math.MaxFloat32).Scale(2.3)
	if _, err := measure.Of(m, measure.Luminance(), measure.Saturation(), measure.LuminanceHistogram(),
		measure.OrientationHistogram(), measure.EdgeDensity(), measure.SegmentCount()); err != nil {
		t.Error(err)
	}
}

func TestARampFallsInTheBinOfItsAngle(t *testing.T) {
	check := func(bins, bin int, right, down float64) {
		want := make([]float64, bins)
		want[bin] = 1
		ramp := painted(11, 4, img.Data, func(x, y int) float64 { return right*float64(x) + down*float64(y) })
		expectValues(t, ramp, measure.OrientationHistogram(measure.Bins(bins)), want...)
	}
	for _, bins := range []int{1, 2, 3, 8, 50, 360} {
		for bin := range bins {
			for _, within := range []float64{0.01, 0.5, 0.99} {
				sin, cos := math.Sincos(2*math.Pi*(float64(bin)+within)/float64(bins) - math.Pi)
				check(bins, bin, sin, cos)
			}
		}
	}
	for _, bins := range []int{8, 24, 360} { // where the axes and diagonals are limits
		for eighth, d := range [][2]float64{{-1, -1}, {-1, 0}, {-1, 1}, {0, 1}, {1, 1}, {1, 0}, {1, -1}, {0, -1}} {
			check(bins, min((eighth+1)*bins/8, bins-1), d[0], d[1])
		}
	}
}

func TestCoverageOfASheet(t *testing.T) {
	for _, space := range []img.Space{img.SRGB, img.Linear} {
		diffuse := painted(40, 30, space, func(_, y int) float64 { return 0.2 + float64(y/27) }) // too bright for highlights below
		specular := painted(40, 30, space, func(x, _ int) float64 { return 0.005 + 0.3*float64(x/30) })
		picture := specular.Add(diffuse).Clip().To(img.SRGB)
		frame := &img.Frame{Image: img.RGB(picture, picture, picture), Diffuse: diffuse}
		expectValues(t, frame, measure.Coverage(), 0.25*0.9)
		expectValues(t, frame, measure.Coverage(measure.Margin(0)), 0.9)
		expectValues(t, frame, measure.Coverage(measure.Margin(0.5)), 0)
	}
}

// The object fills 8 of 20 columns and half of another, before a bright background.
func TestCoverageOfAnObject(t *testing.T) {
	alpha := painted(20, 10, img.Data, func(x, _ int) float64 { return min(max(8.5-float64(x), 0), 1) })
	frame := &img.Frame{
		Alpha:    alpha,
		Diffuse:  painted(20, 10, img.Linear, func(_, y int) float64 { return 0.05 * float64(y) }).Mul(alpha),
		Specular: painted(20, 10, img.Linear, func(x, _ int) float64 { return 0.2 * float64(1-min(x/2, 1)) }),
	}
	onBlack := frame.Diffuse.Add(frame.Specular)
	frame.Image = onBlack.Add(alpha.Scale(-1).Offset(1)).To(img.SRGB)
	expectValues(t, frame, measure.Coverage(), 0.25)
	expectValues(t, &img.Frame{Image: onBlack, Diffuse: frame.Diffuse, Specular: frame.Specular}, measure.Coverage(), 0.1)

	_, err := measure.Of(&img.Frame{Image: frame.Image, Diffuse: frame.Diffuse, Specular: frame.Specular}, measure.Coverage())
	expectError(t, err, "keep img.Alpha")
	for _, pass := range []img.Pass{img.Picture, img.Diffuse, img.Alpha} {
		for _, at := range []int{0, 199} {
			spoilt := *frame
			field := spoilt.Field(pass)
			*field = (*field).Clone()
			(*field).Pix[at] = float32(math.Inf(1))
			_, err = measure.Of(&spoilt, measure.Coverage())
			expectError(t, err, "+Inf")
			*field = img.New(3, 3, 1, img.Linear)
			_, err = measure.Of(&spoilt, measure.Coverage())
			expectError(t, err, "does not fit")
		}
	}
}

func TestSegmentsOfBlocks(t *testing.T) {
	m := painted(30, 20, img.SRGB, func(x, y int) float64 { return 0.3 * float64(x/10+y/15) })
	s := orPanic(measure.Segment(m, measure.Sigma(0)))
	// Blocks of one grey that touch at a corner are neighbours.
	if got, want := s.Sizes(), []int{150, 200, 200, 50}; !slices.Equal(got, want) {
		t.Errorf("the regions have %v pixels, want %v", got, want)
	}
	shown := orPanic(display.Of(s))
	if shown.Data["image/png"] == nil || shown.Text() != "segmentation of 30 × 20 pixels into 4 regions" {
		t.Errorf("it shows as %q", shown.Text())
	}
	if picture := s.Image(); picture.At(0, 0) != picture.At(9, 14) || picture.At(0, 0) == picture.At(10, 0) {
		t.Error("the colours do not follow the regions")
	}
}

func TestSegmentDistance(t *testing.T) {
	distance := func(a, b []int) float64 {
		return orPanic(orPanic(measure.SegmentationOf(len(a), 1, a)).Distance(orPanic(measure.SegmentationOf(len(b), 1, b))))
	}
	for want, pair := range map[float64][2][]int{0: {{5, 5, -1}, {0, 0, 9}}, 1: {{1, 1, 1}, {1, 2, 3}}, 2.0 / 3: {{0, 0, 1, 1}, {0, 1, 0, 1}}} {
		if got := distance(pair[0], pair[1]); got != want {
			t.Errorf("%v are %v apart, want %v", pair, got, want)
		}
	}
	rows, columns := make([]int, 10_000), make([]int, 10_000) // which overlap in as many ways as there are pixels
	for i := range rows {
		rows[i], columns[i] = i/100, i%100
	}
	if got, want := distance(rows, columns), 2.0/101; got != want {
		t.Errorf("rows and columns are %v apart, want %v", got, want)
	}
	random := rand.New(rand.NewPCG(7, 8))
	for range 200 {
		n, kinds := 1+random.IntN(60), 1+random.IntN(8)
		a, b, disagreements := make([]int, n), make([]int, n), 0
		for i := range n {
			a[i], b[i] = random.IntN(kinds), i/kinds%3
			for j := range i {
				if (a[i] == a[j]) != (b[i] == b[j]) {
					disagreements++
				}
			}
		}
		if want := float64(disagreements) / float64(max(n*(n-1)/2, 1)); distance(a, b) != want || distance(b, a) != want {
			t.Fatalf("%v and %v are %v apart, want %v", a, b, distance(a, b), want)
		}
	}
}
