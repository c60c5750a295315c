package render

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/img"
)

// Photographed light spans orders of magnitude, comes mostly from a small part of the sphere, and has
// edges. Light that lacks these does not make a surface look glossy.
func TestProceduralProbesHaveStructure(t *testing.T) {
	for _, probe := range Probes(4, 4, -2) {
		panorama := probe.Panorama()
		if err := panorama.Check(); err != nil {
			t.Fatal(probe, err)
		}
		wantClose(t, "the mean luminance", float32(probe.MeanLuminance()), 0.5, 1e-4)
		grey := panorama.Grey()
		edges := 0
		for i, v := range grey.Pix[1:] {
			if abs(v-grey.Pix[i]) > 0.15*(v+grey.Pix[i]) {
				edges++
			}
		}
		low, _ := panorama.Range()
		if _, high := grey.Range(); low < 0 || high < 5 || edges < len(grey.Pix)/100 {
			t.Errorf("%v runs from %g to %g and has %d pixels on edges", probe, low, high, edges)
		}
	}
}

func TestBalancing(t *testing.T) {
	// The upper half of the sphere is lit, and blue not at all.
	probe, err := ProbeOf("half", paintPanorama(128, func(d Vector) Color { return Color{8, 2, 0}.scale(positive(d.Y)) }))
	if err != nil {
		t.Fatal(err)
	}
	wantClose(t, "the mean of red", probe.mean().R, 2, 0.01)
	mean := Balance(0.5, []*Probe{probe})[0].mean()
	wantClose(t, "balanced red", mean.R, 0.5, 1e-5)
	wantClose(t, "balanced green", mean.G, 0.5, 1e-5)
	wantClose(t, "balanced blue", mean.B, 0, 0)
	wantClose(t, "the original's red", meanOverSphere(probe.panorama()).R, 2, 0.01)
}

func TestBadProbesAreRefused(t *testing.T) {
	with := func(v float32) *img.Image {
		m := img.New(8, 4, 3, img.Linear)
		m.Pix[5] = v
		return m
	}
	for cause, panorama := range map[string]*img.Image{
		"nil": nil, "twice as wide": img.New(4, 4, 3, img.Linear), "NaN": with(float32(math.NaN())), "from -1": with(-1), "1e+30": with(1e30),
	} {
		if _, err := ProbeOf("mine", panorama); err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "mine") {
			t.Errorf("want an error about %q, got %v", cause, err)
		}
	}
}

func TestMistakesWithProbesAreNamed(t *testing.T) {
	for cause, mistake := range map[string]func(){
		"NaN": func() { UniformProbe(Grey(math.NaN())) }, "-1": func() { UniformProbe(Grey(-1)) }, "no light": func() { Balance(1, []*Probe{{}}) },
	} {
		wantPanic(t, cause, mistake)
	}
	if _, err := ProbeOf("encoded", &img.Image{Width: 2, Height: 1, Channels: 1, Pix: []float32{0, 1e14}}); err == nil {
		t.Error("a value that is too great once decoded was taken")
	}
}

func wantPanic(t *testing.T, cause string, mistake func()) {
	t.Helper()
	defer func() {
		if err, ok := recover().(error); !ok || !strings.Contains(err.Error(), cause) {
			t.Errorf("want a panic about %q, got %v", cause, err)
		}
	}()
	mistake()
}

func TestALargeFolderOfProbesIsReduced(t *testing.T) {
	for want, heights := range map[int][]int{2048: slices.Repeat([]int{2048}, 21), 1024: slices.Repeat([]int{2048}, 22), 512: slices.Repeat([]int{3000}, 900), 8: {8, 4}} {
		if got := fittingHeight(heights, 2<<30); got != want {
			t.Errorf("%d probes get a height of %d, want %d", len(heights), got, want)
		}
	}
	folder := t.TempDir()
	if err := sunnySky(700).Panorama().Write(filepath.Join(folder, "sky.hdr")); err != nil {
		t.Fatal(err)
	}
	whole, reduced := made(ReadProbes(folder))[0], made(loadProbes(folder, 1))[0]
	if whole.panorama().Height != 700 || reduced.panorama().Height != 512 {
		t.Errorf("got %v and %v", whole.panorama(), reduced.panorama())
	}
	wantClose(t, "the share of the light that is kept", float32(reduced.MeanLuminance()/whole.MeanLuminance()), 1, 0.002)
}

func TestTinyBlackAndBlindingProbesRender(t *testing.T) {
	for _, value := range []float32{0, 1e-30, maxRadiance} {
		probe, err := ProbeOf("tiny", &img.Image{Width: 2, Height: 1, Channels: 1, Space: img.Linear, Pix: []float32{value, value}})
		if err != nil {
			t.Fatal(err)
		}
		s := glossySheet()
		s.Light = probe
		wantClose(t, "the image's mean", float32(renderSheet(t, s, 8).Image.Mean()), float64(min(value, 1)), 1e-6)
	}
}

func TestUnwrappingAnAngularMap(t *testing.T) {
	const side = 200
	angular := img.New(side, side, 3, img.Linear)
	for i := range side * side {
		u, v := 2*(float64(i%side)+0.5)/side-1, 1-2*(float64(i/side)+0.5)/side
		if r := math.Hypot(u, v); r <= 1 { // each direction's colour is the direction itself
			RGB(1+math.Sin(math.Pi*r)*u/r, 1+math.Sin(math.Pi*r)*v/r, 1-math.Cos(math.Pi*r)).store(angular.Pix, i)
		}
	}
	got, err := Unwrap(angular)
	if err != nil {
		t.Fatal(err)
	}
	want := paintPanorama(side/2, func(d Vector) Color { return Color{1 + d.X, 1 + d.Y, 1 + d.Z} })
	wantClose(t, "the largest difference", largestDifference(got, want), 0, 0.05)
}

func TestPhotographedProbesLoadAndLightASheet(t *testing.T) {
	folder := filepath.Join("..", "..", "..", "shared", "data", "light-probes")
	if _, err := os.Stat(folder); err != nil {
		t.Skip("the shared light probes are absent")
	}
	probes, err := ReadProbes(folder)
	if err != nil || len(probes) != 20 || probes[0].Name() != "apartment" {
		t.Fatal(probes, err)
	}
	t.Setenv("SHEEN_DATA", filepath.Dir(folder))
	if fetched, err := FetchProbes(t.Context(), "apartment"); err != nil || fetched[0].Digest() != probes[0].Digest() {
		t.Fatal(fetched, err)
	}
	for _, probe := range Balance(0.5, probes) {
		s := glossySheet()
		s.Light = probe
		if mean := renderSheet(t, s, 32).Image.Mean(); !(mean > 0.15 && mean < 0.85) {
			t.Errorf("under %v the mean is %g", probe, mean)
		}
	}
}
