package render

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/img"
)

var sheetLight, sheetTerrain = Indoor(1), Bumps(1, 0.8)

func glossySheet() Sheet {
	return Sheet{Terrain: sheetTerrain, Relief: 2, Color: RGB(0.6, 0.4, 0.3), Specular: 0.4, Smoothness: 0.9, Light: sheetLight, X: 3, Z: -5, Roll: 25}
}

func renderSheet(t testing.TB, s Sheet, size int) *img.Frame {
	t.Helper()
	frame, err := s.Render(t.Context(), size)
	if err != nil {
		t.Fatal(err)
	}
	return frame
}

func largestDifference(a, b *img.Image) (largest float32) {
	for i := range a.Pix {
		largest = max(largest, abs(a.Pix[i]-b.Pix[i]))
	}
	return largest
}

// A ramp is a plane, so its depth, its normal and the place of a lamp's highlight are known.
func TestSheetGeometryOnARamp(t *testing.T) {
	ramp, err := TerrainOf("ramp", &img.Image{Width: 2, Height: 2, Channels: 1, Space: img.Data, Pix: []float32{3, 7, 3, 7}})
	if err != nil {
		t.Fatal(err)
	}
	const size, slope = 101, 0.1
	s := Sheet{Terrain: ramp, Relief: slope * SheetWidth, Specular: 0.5, Smoothness: 0.9, Light: Lamp{Elevation: 70}, X: 2, Samples: 1}
	frame := renderSheet(t, s, size)
	for _, x := range []int{0, 50, 90} {
		across := (2*(float64(x)+0.5)/size - 1) * math.Tan(math.Pi/6)
		wantClose(t, "the depth", frame.Depth.Pixel(x, 20)[0], (12-slope*22)/(1+slope*across), 1e-3)
		wantClose(t, "the normal's x", frame.Normals.Pixel(x, 20)[0], -slope/math.Hypot(1, slope), 1e-5)
	}
	s.Roll = 90 // clockwise, so that the top of the image is towards +x
	wantClose(t, "the rolled normal's y", renderSheet(t, s, 8).Normals.Pixel(4, 4)[1], -slope/math.Hypot(1, slope), 1e-5)

	s.Relief, s.Roll = 0, 0
	offset := int(math.Round(math.Tan(20*math.Pi/180) / math.Tan(math.Pi/6) * size / 2))
	for azimuth, place := range map[float64][2]int{0: {50, 50 - offset}, 90: {50 + offset, 50}} {
		s.Light = Lamp{Elevation: 70, Azimuth: azimuth}
		specular := renderSheet(t, s, size).Specular
		if _, peak := specular.Range(); float64(specular.Pixel(place[0], place[1])[0]) != peak {
			t.Errorf("at azimuth %g the highlight is not at %v", azimuth, place)
		}
	}
}

func TestRaysMeetTheNearestBump(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	r := sheetRaster{field: Bumps(2, 0.4).field(), camera: Vector{1, 8, 2}, relief: 6}
	grazing := 0
	for range 2000 {
		ray := Vector{2*random.Float32() - 1, -1, 2*random.Float32() - 1}
		want := r.camera.Y - r.relief
		for r.camera.Y-want > r.relief*r.field.at(r.camera.X+want*ray.X, r.camera.Z+want*ray.Z).height {
			want += 0.002
		}
		if got, _ := r.meet(ray, 8*random.Float32()); abs(got-want) > 0.01 {
			grazing++
		}
	}
	if grazing > 4 { // a ray may cut a hair off a crest between two steps
		t.Errorf("%d of 2000 rays met another place than small steps do", grazing)
	}
}

func TestReductionEqualsResizingTheLargeRender(t *testing.T) {
	s := glossySheet()
	s.Samples = 1
	want := renderSheet(t, s, 400).Image.ResizeWith(64, 64, img.Bilinear)
	s.ReducedFrom = 400
	wantClose(t, "the largest difference", largestDifference(renderSheet(t, s, 64).Image, want), 0, 1.0/255)
}

func TestSheetPassesAddUpAtRandomSettings(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for i := range 60 {
		s := Sheet{
			Terrain: sheetTerrain, Relief: 5 * random.Float64(), Color: RGB(random.Float64(), 1, 0), Light: sheetLight,
			Specular: float64(random.IntN(5)) / 4, Smoothness: float64(random.IntN(5)) / 4, Linear: i%2 == 0,
			X: 40*random.Float64() - 20, Roll: 360 * random.Float64(), FieldOfView: 120 * random.Float64(), Samples: i % 4, ReducedFrom: 70 * (i % 5 / 4),
		}
		if i%3 == 0 {
			s.Light = &Lamp{Elevation: 90 * random.Float64(), Color: Grey(3)}
		}
		frame := renderSheet(t, s, 1+random.IntN(40))
		for _, pass := range []*img.Image{frame.Image, frame.Specular, frame.Diffuse, frame.Alpha, frame.Normals, frame.Depth} {
			if err := pass.Check(); err != nil {
				t.Fatalf("%+v: %v", s, err)
			}
		}
		wantClose(t, "the passes' error", largestDifference(frame.Specular.Add(frame.Diffuse).Clip().To(img.SRGB), frame.Image), 0, 2e-4)
	}
}

func TestTheViewEndsAtTheEdgeOfTheSheet(t *testing.T) {
	s := glossySheet()
	s.X, s.Roll = SheetWidth/2, 0
	frame := renderSheet(t, s, 32)
	wantClose(t, "the mean alpha", float32(frame.Alpha.Mean()), 0.5, 0)
	wantClose(t, "the light beyond the edge", frame.Image.Pixel(31, 5)[0], 0, 0)
}

func TestBadSheetsAreRefused(t *testing.T) {
	for cause, spoil := range map[string]func(*Sheet){
		"no terrain":      func(s *Sheet) { s.Terrain = nil },
		"no light":        func(s *Sheet) { s.Light = (*Probe)(nil) },
		"smoothness is 9": func(s *Sheet) { s.Smoothness = 9 },
		"relief is NaN":   func(s *Sheet) { s.Relief = math.NaN() },
		"colour":          func(s *Sheet) { s.Color = RGB(200, 100, 0) },
		"above the":       func(s *Sheet) { s.Height = 1 },
		"elevation":       func(s *Sheet) { s.Light = Lamp{Elevation: math.Inf(1)} },
	} {
		s := glossySheet()
		spoil(&s)
		if _, err := s.Render(t.Context(), 8); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want an error about %q, got %v", cause, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := glossySheet().Render(ctx, 8); !errors.Is(err, context.Canceled) {
		t.Errorf("after an interrupt: %v", err)
	}
}

// Blurred white noise has the autocorrelation exp(−d² / 4σ²).
func TestBumpsHaveTheirWidth(t *testing.T) {
	const width, cells = 0.5, 13
	heights := Bumps(3, width).Heights()
	if low, high := heights.Range(); low != 0 || high != 1 {
		t.Errorf("heights run from %g to %g", low, high)
	}
	heights = heights.Offset(-heights.Mean())
	distance := float64(cells) * SheetWidth / terrainCells
	correlation := heights.Mul(heights.ShiftWith(cells, 0, img.Wrap)).Mean() / heights.Mul(heights).Mean()
	wantClose(t, "the autocorrelation", float32(correlation), math.Exp(-distance*distance/(4*width*width)), 0.04)
}

func BenchmarkSheet(b *testing.B) {
	renderSheet(b, glossySheet(), 1)
	for b.Loop() {
		renderSheet(b, glossySheet(), 256)
	}
}
