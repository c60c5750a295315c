package img_test

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/img"
)

// The filters are compared with SciPy and scikit-image in ../measure/peers_test.go.

func speckled(random *rand.Rand, width, height, channels int) *img.Image {
	m := img.New(width, height, channels, img.SRGB)
	for i := range m.Pix {
		m.Pix[i] = random.Float32()
	}
	return m
}

// forShapes runs a check on grey and colour images of many sizes, down to one pixel.
func forShapes(t *testing.T, check func(t *testing.T, m *img.Image)) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, size := range [][2]int{{1, 1}, {1, 9}, {9, 1}, {2, 3}, {8, 8}, {13, 7}, {45, 34}} {
		for _, channels := range []int{1, 3} {
			m := speckled(random, size[0], size[1], channels)
			t.Run(m.String(), func(t *testing.T) {
				before := m.Clone()
				check(t, m)
				expectAlike(t, "the receiver", m, before, 0)
			})
		}
	}
}

func expectAlike(t *testing.T, what string, got, want *img.Image, tolerance float64) {
	t.Helper()
	if got.String() != want.String() {
		t.Fatalf("%s: got a %v, want a %v", what, got, want)
	}
	for i, v := range got.Pix {
		if !(math.Abs(float64(v-want.Pix[i])) <= tolerance) {
			t.Fatalf("%s: value %d is %v, want %v", what, i, v, want.Pix[i])
		}
	}
}

func everyFilter(m *img.Image) []*img.Image {
	return []*img.Image{
		m.Blur(2.5), m.BlurWith(1, img.Zero), m.Resize(5, 11), m.ResizeWith(50, 3, img.Bilinear), m.ResizeWith(4, 4, img.Area),
		m.Erode(img.Disc(3)), m.Dilate(img.Box(2, 5)), m.Rotate(-20), m.ShiftWith(2, -1, img.Wrap), m.FlipX(), m.To(img.Linear),
	}
}

func TestChannelsAreFilteredAlike(t *testing.T) {
	forShapes(t, func(t *testing.T, m *img.Image) {
		c := m.Channels - 1
		alone := everyFilter(m.Channel(c))
		for i, together := range everyFilter(m) {
			expectAlike(t, fmt.Sprint("filter ", i), together.Channel(c), alone[i], 1e-6)
		}
	})
}

func TestFiltersDoNotDependOnCores(t *testing.T) {
	m := speckled(rand.New(rand.NewPCG(5, 6)), 501, 403, 3)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	serial := everyFilter(m)
	runtime.GOMAXPROCS(4)
	for i, shared := range everyFilter(m) {
		expectAlike(t, fmt.Sprint("filter ", i), shared, serial[i], 0)
	}
}

func TestIdentities(t *testing.T) {
	forShapes(t, func(t *testing.T, m *img.Image) {
		for name, same := range map[string]*img.Image{
			"no blur": m.Blur(0), "a tiny blur": m.Blur(1e-300), "a point": m.Erode(img.Disc(0)).Dilate(img.Box(1, 1)),
			"a full turn": m.Rotate(360), "half a turn": m.Rotate(180).FlipX().FlipY(), "a whole crop": m.Crop(m.Bounds()),
			"its own size":    m.Resize(m.Width, m.Height),
			"larger and back": m.ResizeWith(3*m.Width, 2*m.Height, img.Nearest).ResizeWith(m.Width, m.Height, img.Area),
			"round and back":  m.ShiftWith(100, -3, img.Wrap).ShiftWith(-100, 3, img.Wrap),
		} {
			expectAlike(t, name, same, m, 1e-7)
		}
		expectAlike(t, "linear and back", m.To(img.Linear).To(img.SRGB), m, 2e-7)
		expectAlike(t, "a mirrored blur", m.FlipX().FlipY().Blur(3), m.Blur(3).FlipX().FlipY(), 0)
		expectAlike(t, "a shift out of sight", m.Shift(m.Width, 0), m.Scale(0), 0)
		for _, kept := range []*img.Image{m.Blur(4), m.BlurWith(4, img.Wrap), m.ResizeWith(5, 2, img.Area)} {
			if math.Abs(kept.Mean()-m.Mean()) > 1e-6 {
				t.Errorf("the mean went from %v to %v", m.Mean(), kept.Mean())
			}
		}
	})
}

func TestMorphologyByItsDefinition(t *testing.T) {
	forShapes(t, func(t *testing.T, m *img.Image) {
		check := func(footprint img.Footprint, holds func(dx, dy int) bool) {
			eroded, dilated := m.Clone(), m.Clone()
			for i := range m.Pix {
				c, x, y := i%m.Channels, i/m.Channels%m.Width, i/m.Channels/m.Width
				for k := range 21 * 21 {
					dx, dy := k%21-10, k/21-10
					if holds(dx, dy) && image.Pt(x+dx, y+dy).In(m.Bounds()) {
						eroded.Pix[i] = min(eroded.Pix[i], m.Pixel(x+dx, y+dy)[c])
						dilated.Pixel(x+dx, y+dy)[c] = max(dilated.Pixel(x+dx, y+dy)[c], m.Pix[i])
					}
				}
			}
			expectAlike(t, "eroded by a "+footprint.String(), m.Erode(footprint), eroded, 0)
			expectAlike(t, "dilated by a "+footprint.String(), m.Dilate(footprint), dilated, 0)
		}
		for _, r := range []int{1, 2, 5, 10} {
			check(img.Disc(r), func(dx, dy int) bool { return dx*dx+dy*dy <= r*r })
		}
		for _, box := range []image.Rectangle{image.Rect(-1, -1, 1, 1), image.Rect(0, -3, 1, 3), image.Rect(-4, -1, 4, 2)} {
			check(img.Box(box.Dx(), box.Dy()), func(dx, dy int) bool { return image.Pt(dx, dy).In(box) })
		}
	})
}

func rowOf(space img.Space, channels int, values ...float32) *img.Image {
	return &img.Image{Width: len(values) / channels, Height: 1, Channels: channels, Space: space, Pix: values}
}

func TestArithmetic(t *testing.T) {
	colors, mask := rowOf(img.Linear, 3, 1, 2, 4, -1, 0, 0), rowOf(img.Data, 1, 0.5, 2)
	for name, pair := range map[string][2]*img.Image{
		"Add":        {colors.Add(colors), rowOf(img.Linear, 3, 2, 4, 8, -2, 0, 0)},
		"Sub":        {mask.Sub(colors), rowOf(img.Linear, 3, -0.5, -1.5, -3.5, 3, 2, 2)},
		"Mul":        {colors.Mul(mask), rowOf(img.Linear, 3, 0.5, 1, 2, -2, 0, 0)},
		"Scale":      {mask.Scale(-2).Offset(1), rowOf(img.Data, 1, 0, -3)},
		"Clip":       {colors.Scale(0.5).Clip(), rowOf(img.Linear, 3, 0.5, 1, 1, 0, 0, 0)},
		"Above":      {colors.Above(1), rowOf(img.Data, 3, 0, 1, 1, 0, 0, 0)},
		"Normalize":  {colors.Normalize(), rowOf(img.Linear, 3, 0.4, 0.6, 1, 0, 0.2, 0.2)},
		"flat":       {mask.Scale(0).Offset(3).Normalize(), rowOf(img.Data, 1, 0, 0)},
		"Grey":       {colors.Grey(), rowOf(img.Linear, 1, 0.2126+2*0.7152+4*0.0722, -0.2126)},
		"Saturation": {colors.Saturation(), rowOf(img.Data, 1, 0.75, 0)},
		"Crop":       {colors.Crop(image.Rect(1, 0, 2, 1)), rowOf(img.Linear, 3, -1, 0, 0)},
		"RGB":        {img.RGB(colors.Channel(2), colors.Channel(0), colors.Channel(1)), rowOf(img.Linear, 3, 4, 1, 2, 0, -1, 0)},
		"ShiftWith":  {rowOf(img.Data, 1, 1, 2, 3).ShiftWith(2, 5, img.Mirror), rowOf(img.Data, 1, 2, 1, 1)},
	} {
		expectAlike(t, name, pair[0], pair[1], 3e-7)
	}
	values := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6})
	grey := img.FromMatrix(values, img.Data)
	if !slices.Equal(grey.Row(1), []float32{4, 5, 6}) || !mat.Equal(grey.Matrix(), values) {
		t.Errorf("a matrix became %v", grey.Pix)
	}
}

func TestSRGBCurveFollowsItsFormula(t *testing.T) {
	for v := float32(0.041); v < math.MaxFloat32/2; v *= 1.0007 {
		encoded, decoded := 1.055*math.Pow(float64(v)/13, 1/2.4)-0.055, math.Pow((float64(v)+0.055)/1.055, 2.4)
		if got := float64(img.EncodeSRGB(v / 13)); math.Abs(got/encoded-1) > 1.3e-7 {
			t.Fatalf("EncodeSRGB(%v) = %v, want %v", v/13, got, encoded)
		}
		if got := float64(img.DecodeSRGB(v)); v < 1e15 && math.Abs(got/decoded-1) > 6.5e-8 {
			t.Fatalf("DecodeSRGB(%v) = %v, want %v", v, got, decoded)
		}
	}
	nan, infinity := float32(math.NaN()), float32(math.Inf(1))
	if img.EncodeSRGB(1) != 1 || img.DecodeSRGB(1) != 1 || img.EncodeSRGB(infinity) != infinity || !math.IsNaN(float64(img.EncodeSRGB(nan))) {
		t.Error("white, infinity or NaN was changed")
	}
}

func TestMistakesPanicWithTheirCause(t *testing.T) {
	m := img.New(4, 3, 3, img.SRGB)
	for cause, mistake := range map[string]func(){
		"is nil":              func() { (*img.Image)(nil).Blur(1) },
		"has 2 values":        func() { (&img.Image{Width: 2, Height: 2, Channels: 1, Pix: []float32{0, 0}}).Rotate(1) },
		"y = 0 is +Inf":       func() { rowOf(img.Data, 1, 0, float32(math.Inf(1))).Erode(img.Disc(1)) },
		"sigma must be":       func() { m.Blur(-1) },
		"not NaN":             func() { m.Blur(math.NaN()) },
		"no edge 9":           func() { m.BlurWith(1, 9) },
		"no resampling 9":     func() { m.ResizeWith(1, 1, 9) },
		"no Space(9)":         func() { m.To(9) },
		"cannot be 0 × 5":     func() { m.Resize(0, 5) },
		"over the limit":      func() { m.Resize(1e6, 1e6) },
		"cannot crop":         func() { m.Crop(image.Rect(2, 0, 5, 1)) },
		"cannot shift":        func() { m.Shift(math.MinInt, 0) },
		"+Inf degrees":        func() { m.Rotate(math.Inf(1)) },
		"disc's radius":       func() { img.Disc(-1) },
		"box's sides":         func() { img.Box(0, 2) },
		"footprint is empty":  func() { m.Erode(img.Footprint{}) },
		"sRGB and linear":     func() { m.Add(m.To(img.Linear)) },
		"4 × 3 and 3 × 4":     func() { m.Mul(m.Resize(3, 4)) },
		"factor cannot be":    func() { m.Scale(math.NaN()) },
		"no channel 3":        func() { m.Channel(3) },
		"three grey images":   func() { img.RGB(m, m, m) },
		"not one matrix":      func() { m.Matrix() },
		"matrix is nil":       func() { img.FromMatrix((*mat.Dense)(nil), img.Data) },
		"x = 1, y = 0 is NaN": func() { img.FromMatrix(mat.NewDense(1, 2, []float64{0, math.NaN()}), img.Data) },
	} {
		t.Run(cause, func(t *testing.T) {
			defer func() {
				if err, _ := recover().(error); err == nil || !strings.Contains(err.Error(), cause) {
					t.Errorf("the panic was %v", err)
				}
			}()
			mistake()
		})
	}
}
