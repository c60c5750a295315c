package fig

import (
	"bytes"
	"html"
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/table"
)

func TestWhatIsLeftOutIsSaid(t *testing.T) {
	nan := math.NaN()
	simulated := Of(ratings().AsSimulated()).X("rating")
	for want, part := range map[string]Part{
		"2 rows where y is missing; 1 row where y is infinite": XY(indices(4), []float64{1, nan, nan, edge}).Points().Lines(),
		"2 values at or below zero":                            XY(indices(3), []int{-1, 0, 2}).LogY(),
		"1 value at or below zero":                             Values([]int{0, 1, 20}).LogX(),
		"1 value outside the bins":                             Values([]int{1, 2, 9}).Histogram(BinEdges(0, 2)),
		"White: the value is missing":                          Matrix([][]float64{{1, nan}}),
		"Grey: x is missing":                                   XY([]float64{1, nan}, indices(2)).X("y").Color("x").ColorMap("magma"),
		missingLevel:                                           Values([]string{"a", ""}),
		table.SimulatedNote:                                    Row(Values(indices(3)), Column(simulated.Lines(), simulated)).Size(400, 0),
	} {
		if svg := saved(t, part, "figure.svg"); bytes.Count(svg, []byte(html.EscapeString(want))) != 1 {
			t.Errorf("%q is not written once in %s", want, part)
		}
	}
	line := pointsOf(chartOf(t, XY(indices(3), []float64{1, nan, 2}).Lines()).panels[0], lineShape)
	if len(line) != 3 || !math.IsNaN(line[1][0]) {
		t.Errorf("the line %v has no gap", line)
	}
	if first := simulated.String(); simulated.String() != first || !strings.Contains(Values(ratings().AsSimulated().Col("rating")).String(), table.SimulatedNote) {
		t.Error("the note on simulated data is repeated or lost")
	}
}

func rasterised(t *testing.T, part Part) *image.RGBA {
	t.Helper()
	d, err := newDrawing(part, false)
	if err != nil {
		t.Fatal(err)
	}
	picture, err := d.raster(150)
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

// boundsOf returns the box around the pixels of one colour.
func boundsOf(picture *image.RGBA, ink color.NRGBA) (box image.Rectangle) {
	for i := range len(picture.Pix) / 4 {
		if x, y := i%picture.Rect.Dx(), i/picture.Rect.Dx(); picture.RGBAAt(x, y) == color.RGBA(ink) {
			box = box.Union(image.Rect(x, y, x+1, y+1))
		}
	}
	return box
}

func TestHeatMapsPutValuesInTheirCells(t *testing.T) {
	first, last := color.NRGBA{0x44, 0x01, 0x54, 255}, color.NRGBA{0xfd, 0xe7, 0x25, 255} // of viridis
	long := table.New(table.Texts("x", "a", "b", "c", "c", "a", "b", "c"), table.Texts("y", "p", "p", "p", "p", "q", "q", "q"), table.Numbers("v", 1, 1, 0, 18, 0, 1, 1))
	for _, f := range []*Figure{Matrix([][]float64{{1, 1, 9}, {0, 1, 1}}), Of(long).X("x").Y("y").Color("v").Heatmap()} {
		picture := rasterised(t, f.NoLegend())
		low, high := boundsOf(picture, first), boundsOf(picture, last)
		if side := low.Dx(); side < 20 || high.Max.Y != low.Min.Y || math.Abs(float64(high.Min.X-low.Max.X-side)) > 1 || math.Abs(float64(high.Dy()-side)) > 1 {
			t.Errorf("the lowest cell is at %v and the highest at %v", low, high)
		}
	}
}

func TestALongLineKeepsItsOnlySpike(t *testing.T) {
	values := make([]float64, 300_000)
	values[123_457] = 1
	long := boundsOf(rasterised(t, Values(values).Lines(Scale(4))), swatches[0].ink)
	short := boundsOf(rasterised(t, Values([]int{0, 1, 0}).Lines(Scale(2))), swatches[0].ink)
	if math.Abs(float64(long.Dy()-short.Dy())) > 3 {
		t.Errorf("the spike spans %v, not %v", long, short)
	}
}

func TestDenseFiguresStaySmallAndRepeat(t *testing.T) {
	random, x, y := rand.New(rand.NewPCG(7, 8)), make([]float64, 1_000_000), make([]float64, 1_000_000)
	for i := range x {
		x[i], y[i] = random.NormFloat64(), random.NormFloat64()
	}
	for name, c := range map[string]struct {
		figure *Figure
		limit  int
	}{"points": {XY(x, y), 300_000}, "line": {Values(y).Lines(), 300_000}, "matrix": {Matrix(dissimilarities(1000)), 800_000}} {
		svg, pdf := saved(t, c.figure, "figure.svg"), saved(t, c.figure, "figure.pdf")
		if _, size := shown(t, c.figure); max(size, len(svg), len(pdf)) > c.limit || !bytes.Contains(svg, []byte("</text>")) {
			t.Errorf("%s: %d bytes in a notebook, %d as SVG and %d as PDF", name, size, len(svg), len(pdf))
		}
	}
	f := Matrix(dissimilarities(20)).Title("η²")
	for _, name := range []string{"figure.pdf", "figure.svg", "figure.png"} {
		if !bytes.Equal(saved(t, f, name), saved(t, f, name)) {
			t.Errorf("%s differs from run to run", name)
		}
	}
}

// Any mixture of calls on awkward data gives a picture or an error.
func TestNoFigurePanics(t *testing.T) {
	awkward := []float64{0, 1, 1, 2, -3, 0.5, 1e9, 1e-9, math.NaN(), edge, -edge}
	drawn := 0
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 9))
		count, kinds := 1+random.IntN(20), 1+random.IntN(len(awkward))
		value := func(table.Row) float64 { return awkward[random.IntN(kinds)] }
		data := counting("n", count).DeriveFunc("a", value).DeriveFunc("b", value).Derive("word", "text(a)", "flag", "b > 0")
		name := func() string { return data.Names()[random.IntN(5)] }
		f := Of(data).X(name())
		if random.IntN(4) > 0 {
			f = f.Y(name())
		}
		for range random.IntN(5) {
			choices := []*Figure{
				f.Color(name()), f.Color(name()).Heatmap(), f.Color(name()).LogColor(), f.Shape(name()), f.SizeBy(name()), f.Per(name()), f.Group(name()),
				f.Facet(name()), f.Facet("flag", name()), f.FreeX().FreeY(), f.LogX(), f.LogY(), f.XLim(2, 0.5), f.EqualScales(), f.ShowValues(),
				f.Points(), f.Lines(), f.Path(), f.Bars(), f.MeanCI(), f.MeanSD(Band()), f.Histogram(), f.Density(), f.Violins(), f.Boxes(), f.Fit(Band()),
				f.YRange("a", "b", Band()), f.XError("b"), f.Labels("word"), f.Curve(math.Log), f.Identity(), f.HBandOf("a", "b"), f.Images(swatchImages(count, 2)),
			}
			f = choices[random.IntN(len(choices))]
		}
		func() {
			defer func() {
				if cause := recover(); cause != nil {
					t.Errorf("seed %d: %v", seed, cause)
				}
			}()
			d, err := newDrawing(f, false)
			if err != nil {
				return
			}
			svg, err := d.svg()
			if _, other := d.raster(50); err == nil && other == nil {
				drawn++
			}
			if slices.ContainsFunc([]string{",NaN", "NaN,", `"NaN`, "Inf,"}, func(s string) bool { return bytes.Contains(svg, []byte(s)) }) {
				t.Errorf("seed %d: a coordinate is not a number", seed)
			}
		}()
	}
	if drawn < 200 {
		t.Errorf("only %d figures were drawn", drawn)
	}
}
