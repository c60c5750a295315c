package raster

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/plot/vg"
)

func line(points ...vg.Point) (path vg.Path) {
	path.Move(points[0])
	for _, p := range points[1:] {
		path.Line(p)
	}
	return path
}

func TestInkEqualsArea(t *testing.T) {
	at := func(x, y vg.Length) vg.Point { return vg.Point{X: x, Y: y} }
	var disc vg.Path
	disc.Arc(vg.Point{}, 20, 0, 2*math.Pi)
	for want, draw := range map[float64]func(*Canvas){
		900:           func(c *Canvas) { c.Fill(line(at(10.3, 10), at(70.3, 10), at(33, 40))) },
		100 * 100:     func(c *Canvas) { c.Fill(line(at(-500, -50), at(600, -50), at(50, 900))) },
		400 * math.Pi: func(c *Canvas) { c.NewStamp(disc, 20).At(at(50.2, 40.7), color.NRGBA{A: 255}) },
		100 * math.Pi: func(c *Canvas) { c.NewStamp(disc, 20).At(at(0, 0), color.NRGBA{A: 255}) },
		50:            func(c *Canvas) { c.Stroke(line(at(10, 10), at(40, 50))) },
		30: func(c *Canvas) {
			c.SetLineDash([]vg.Length{3, 2}, 0)
			c.Stroke(line(at(10, 10), at(40, 50)))
		},
		// Two arms share a square, and each of the two bends, one to each side, adds a quarter disc.
		3*300 - 2*25 + 2*25*math.Pi/4: func(c *Canvas) {
			c.SetLineWidth(10)
			c.Stroke(line(at(10, 10), at(40, 10), at(40, 40), at(70, 40)))
		},
	} {
		c := New(vg.Rectangle{Max: at(100, 100)}, 4*72)
		draw(c)
		got := 0.0
		for _, pixel := range c.pixels {
			got += float64(255-pixel&0xff) / 255 / 16
		}
		if math.Abs(got-want) > 0.004*want {
			t.Errorf("the ink covers %.2f, want %.2f", got, want)
		}
	}
}

func TestPNGDecodesToTheSamePixels(t *testing.T) {
	random, c := rand.New(rand.NewPCG(1, 2)), blank(75, 40)
	for range 400 {
		c.pixels[random.IntN(len(c.pixels))] = random.Uint32() | 0xff<<24
	}
	decoded, err := png.Decode(bytes.NewReader(PNG(c.Image(), 300)))
	if err != nil || !bytes.Equal(decoded.(*image.RGBA).Pix, c.Image().Pix) {
		t.Error("the pixels differ:", err)
	}
}

func TestResampleAveragesAreas(t *testing.T) {
	source := &image.Gray{Pix: []byte{0, 90, 255}, Stride: 3, Rect: image.Rect(0, 0, 3, 1)}
	if got := Resample(source, image.Pt(2, 3)).Pix; !bytes.Equal(got, bytes.Repeat([]byte{30, 30, 30, 255, 200, 200, 200, 255}, 3)) {
		t.Errorf("got %v", got)
	}
}
