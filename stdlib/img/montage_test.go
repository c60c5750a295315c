package img

import (
	"image"
	"slices"
	"strings"
	"testing"
)

func drawn(t *testing.T, montage *Montage) *Image {
	t.Helper()
	m, err := montage.Image()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestAMontagePutsEachImageOverItsCaption(t *testing.T) {
	black := New(100, 50, 1, SRGB)
	grid := drawn(t, Row(black, black.Offset(0.2), black.Offset(0.4)).Columns(2).Captions("", strings.Repeat("W", 500), ""))
	rowHeight := (grid.Height - gap) / 2
	for i, want := range []float32{0, 0.2, 0.4, 1} {
		corner := image.Pt(gap+i%2*(100+gap), gap+i/2*rowHeight)
		if least, greatest := grid.Crop(black.Bounds().Add(corner)).Range(); float32(least) != want || float32(greatest) != want {
			t.Errorf("place %d has values from %v to %v, want %v", i, least, greatest, want)
		}
		below := image.Rect(-gap, 50, 100+gap, rowHeight).Add(corner)
		if darkest, _ := grid.Crop(below).Range(); (darkest < 1) != (i == 1) {
			t.Errorf("below place %d the darkest value is %v", i, darkest)
		}
	}
}

func TestAFrameShowsDirectionsAsColorsAndDepthAsNearness(t *testing.T) {
	frame := &Frame{
		Normals: &Image{3, 1, 3, Data, []float32{0, 0, 1, 0, 0, 1, 0, 0, 1}},
		Depth:   &Image{3, 1, 1, Data, []float32{0, 5, 7}},
	}
	page := drawn(t, frame.Montage())
	for x, want := range map[int][]float32{16: {128. / 255, 128. / 255, 1}, 116: {0, 0, 0}, 148: {1, 1, 1}, 180: {0.2, 0.2, 0.2}} {
		if got := page.Pixel(gap+x, gap+16); !slices.Equal(got, want) {
			t.Errorf("at %d got %v, want %v", x, got, want)
		}
	}
	if content, err := frame.Display(); err != nil || content.Data["image/png"] == nil || !strings.Contains(content.Text(), "depth") {
		t.Errorf("got %v, %v", content.Text(), err)
	}
}

func TestAMontageRefusesWhatItCannotShow(t *testing.T) {
	dot := New(1, 1, 1, SRGB)
	for want, montage := range map[string]*Montage{"no images": Row(), "image 1: the image is nil": Row(dot, nil), "over the limit": Row(dot, dot).Size(16000)} {
		if _, err := montage.Display(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
