package fig

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// ratings has three observers in two conditions. Observer "c" rated "matte" twice.
func ratings() *table.Table {
	return table.New(
		table.Texts("observer", "a", "b", "c", "c", "a", "b", "c"),
		table.Texts("gloss", "matte", "matte", "matte", "matte", "glossy", "glossy", "glossy"),
		table.Numbers("trial", 1, 2, 3, 4, 5, 6, 7),
		table.Numbers("rating", 1, 2, 5, 7, 2, 5, 8))
}

func chartOf(t *testing.T, f *Figure) *chart {
	t.Helper()
	c := &chart{}
	if err := c.build(f); err != nil {
		t.Fatal(err)
	}
	return c
}

func pointsOf(p *panel, kind shapeKind) (points []point) {
	for _, s := range p.shapes {
		if s.kind == kind {
			points = append(points, s.points...)
		}
	}
	return points
}

func near(a, b point) bool {
	return a == b || math.Abs(a[0]-b[0]) < 1e-5 && math.Abs(a[1]-b[1]) < 1e-5
}

func TestShapesAgreeWithSumsDoneByHand(t *testing.T) {
	// Observers' means are 1, 2, 6 (variance 7) and 2, 5, 8 (variance 9). Their differences, 1, 3, 2,
	// have variance 1, and for two conditions Morey's variance is half of that. Quantiles of
	// t(2) are from tables.
	const t95, t99 = 4.3026527, 9.9248432
	f := Of(ratings()).X("gloss").Y("rating")
	both := func(matte, glossy float64) []point {
		return []point{{0, 3 - matte}, {0, 3 + matte}, {1, 5 - glossy}, {1, 5 + glossy}}
	}
	given := Of(table.New(table.Numbers("x", 1, 10, 100), table.Numbers("y", 2, 4, 9), table.Numbers("e", 1, math.NaN(), 3))).X("x").Y("y")
	for name, c := range map[string]struct {
		figure *Figure
		kind   shapeKind
		want   []point
	}{
		"means of trials":                     {f.Means(), dotShape, []point{{0, 3.75}, {1, 5}}},
		"means of observers":                  {f.Per("observer").Lines(), lineShape, []point{{0, 3}, {1, 5}}},
		"observers' lines":                    {f.Lines(Group("observer")), lineShape, []point{{0, 1}, {1, 2}, {0, 2}, {1, 5}, {0, 6}, {1, 8}}},
		"sd":                                  {f.MeanSD(Per("observer")), whiskerShape, both(math.Sqrt(7), 3)},
		"sem":                                 {f.MeanSEM(Per("observer")), whiskerShape, both(math.Sqrt(7.0/3), math.Sqrt(3))},
		"population sem":                      {f.MeanSEM(Per("observer"), Population()), whiskerShape, both(math.Sqrt(14)/3, math.Sqrt(2))},
		"ci":                                  {f.MeanCI(Per("observer")), whiskerShape, both(t95*math.Sqrt(7.0/3), t95*math.Sqrt(3))},
		"within":                              {f.MeanCI(Within("observer"), Confidence(0.99)), whiskerShape, both(t99/math.Sqrt(6), t99/math.Sqrt(6))},
		"one value":                           {f.X("trial").MeanCI(), whiskerShape, nil},
		"horizontal":                          {f.X("rating").Y("gloss").Means(), dotShape, []point{{3.75, 0}, {5, 1}}},
		"proportions":                         {Of(ratings().Derive("high", "rating > 1")).X("gloss").Y("high").Means(), dotShape, []point{{0, 0.75}, {1, 1}}},
		"errors":                              {given.XError("e"), whiskerShape, []point{{0, 2}, {2, 2}, {97, 9}, {103, 9}}},
		"band":                                {given.YRange("y", "x", Band()), bandShape, []point{{1, 2}, {10, 4}, {100, 9}, {100, 100}, {10, 10}, {1, 1}}},
		"band with a hole":                    {given.YRange("e", "y", Band()), whiskerShape, []point{{1, 1}, {1, 2}, {100, 3}, {100, 9}}},
		"path":                                {XY([]int{2, 1, 1}, []int{5, 6, 7}).Path(), lineShape, []point{{2, 5}, {1, 6}, {1, 7}}},
		"zeros count in a mean on a log axis": {XY([]int{1, 1}, []int{0, 4}).Means().LogY(), dotShape, []point{{1, 2}}},
		"fit to logarithms":                   {given.LogX().Fit(), lineShape, []point{{1, 1.5}, {100, 8.5}}},
	} {
		if got := pointsOf(chartOf(t, c.figure).panels[0], c.kind); !slices.EqualFunc(got, c.want, near) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestColoursStandSideBySideWithTheirDots(t *testing.T) {
	c := chartOf(t, Of(ratings()).X("observer").Y("rating").Color("gloss").Bars().Points().Palette(map[string]string{"glossy": "blue"}))
	var all [][]point
	for corners := range slices.Chunk(pointsOf(c.panels[0], barShape), 4) {
		for _, other := range all {
			if corners[0][0] < other[2][0] && other[0][0] < corners[2][0] {
				t.Errorf("bars %v and %v overlap", corners, other)
			}
		}
		all = append(all, corners)
	}
	for i, dot := range pointsOf(c.panels[0], dotShape) {
		if bar := all[[]int{0, 1, 2, 2, 3, 4, 5}[i]]; dot[0] < bar[0][0] || dot[0] > bar[2][0] {
			t.Errorf("dot %v is beside its bar %v", dot, bar)
		}
	}
	if c.inks[1] != swatches[0].ink || c.inks[0] == c.inks[1] || c.panels[0].scales[vertical].from != 0 {
		t.Errorf("colours %v, scale %+v", c.inks, c.panels[0].scales[vertical])
	}
}

func TestFacetsShareScalesAndLayersWithoutTheirColumn(t *testing.T) {
	reference := table.New(table.Numbers("trial", 1, 7), table.Numbers("rating", 3, 3))
	f := Of(ratings()).X("trial").Y("rating").Color("observer").Facet("gloss").Points().Lines(From(reference))
	c := chartOf(t, f)
	for i, dots := range []int{4, 3} {
		if p := c.panels[i]; len(pointsOf(p, dotShape)) != dots || len(pointsOf(p, lineShape)) != 2 || p.scales != c.panels[0].scales {
			t.Errorf("panel %d is %+v", i, p)
		}
	}
	if free := chartOf(t, f.FreeY()); free.panels[0].scales[vertical].most != 7 || free.panels[1].scales[vertical].most != 8 {
		t.Error("free scales are shared")
	}
}

func TestFiguresNeverChange(t *testing.T) {
	base := Of(ratings()).X("trial").Y("rating").Points().Points().Points()
	first, _ := base.Lines(), base.Bars().LogY().Title("other")
	if len(base.layers) != 3 || first.layers[3].role != lines || base.yAxis.log || base.title != "" {
		t.Errorf("a later call changed %+v", base)
	}
}

func TestMistakesAreExplained(t *testing.T) {
	data := ratings()
	f, categories := Of(data).X("trial").Y("rating"), Of(data).X("gloss").Y("rating")
	many := Of(counting("n", 201)).X("n").Y("n")
	for want, part := range map[string]Part{
		`nearest is "rating"`:         f.Y("ratng"),
		`nearest is "gloss"`:          f.Color("glos"),
		`nearest is "observer"`:       f.Facet("Observer"),
		"table is nil":                Of(nil),
		"no rows":                     Of(data.Head(0)).X("trial").Y("rating"),
		"with X and Y":                Of(data),
		`"rating" is infinite in 7`:   Of(data.With("rating", math.Inf(1))).X("trial").Y("rating"),
		"no value is above zero":      Of(data.Derive("rating", "-rating")).X("trial").Y("rating").LogY(),
		"reaches y = -1":              f.HLine(-1).LogY(),
		"needs one column":            f.Histogram(),
		"0 bins":                      Of(data).X("rating").Histogram(Bins(0)),
		"edges do not rise":           Of(data).X("rating").Histogram(BinEdges(2, 1)),
		"Bandwidth(0)":                categories.Violins(Bandwidth(0)),
		"numbers for Color":           f.Heatmap(),
		"not a colour map":            f.Color("rating").ColorMap("jet"),
		"row 1 of the matrix":         Matrix([][]float64{{1}, {1, 2}}),
		"2 names for":                 Matrix([][]float64{{1}}).Names([]string{"a", "b"}, nil),
		"but 1 of y":                  XY([]int{1, 2}, []float32{1}),
		"not a list":                  Values(3),
		"201 shapes":                  many.Shape("n"),
		"cannot be negative":          Of(data.With("e", -1)).X("trial").Y("rating").SizeBy("e"),
		"2 images for 7 rows":         f.Images(swatchImages(2, 8)),
		"3 labels for 2 images":       Images(swatchImages(2, 8)).Labels("a", "b", "c"),
		"the same observer and gloss": Images(swatchImages(7, 8)).By(data, "observer", "gloss"),
		"image 0: the image is nil":   Images([]*img.Image{nil}),
		"Curve needs":                 f.Curve(3),
		"Resolution(1)":               f.Resolution(1),
		"text where numbers":          f.Points().Points(Y("gloss")),
		"both categories":             categories.Y("observer").Bars(),
		"x axis has categories":       categories.LogX(),
		"both limits at 1":            f.YLim(1, 1),
		"limit or tick at NaN":        f.XLim(0, math.NaN()),
		"every observer in every":     f.MeanCI(Within("observer")),
		"two different values":        f.Color("trial").Fit(),
		"curve is NaN":                f.Curve(func(x float64) float64 { return math.Log(x - 20) }),
		"negative error":              Of(data.With("e", -1)).X("trial").Y("rating").YError("e"),
		"y = [NaN]":                   f.HLine(math.NaN()),
		`"bleu" is not a colour`:      f.Points(Paint("bleu")),
		"Confidence(95)":              f.MeanCI(Confidence(95)),
		"201 colours":                 many.Color("n").Palette(map[string]string{}),
		"201 facets":                  many.Facet("n"),
		"201 categories":              many.Bars(),
		"201 labels":                  many.Labels("n"),
		"Size(5000, 0)":               f.Size(5000, 0),
		"larger Size":                 f.Size(12, 12),
		"panel b: table":              Row(f, f.X("nothing")),
		"is empty":                    Column(),
		"figure is nil":               Row(f, (*Figure)(nil)),
		"0 columns":                   Grid(0, f),
		"a share above zero":          Row(f, f).Shares(1),
		"at most 26":                  Grid(5, slices.Repeat([]Part{f}, 27)...),
		"long, and the limit is 1000": Column(slices.Repeat([]Part{f}, 26)...),
	} {
		if _, err := part.Display(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func Example() {
	trials := table.New(
		table.Numbers("bumpiness", 1, 1, 2, 2, 1, 1, 2, 2),
		table.Texts("gloss", "matte", "matte", "matte", "matte", "glossy", "glossy", "glossy", "glossy"),
		table.Numbers("rating", 1, 2, 2, 3, 4, 5, 6, 6))
	figure := Of(trials).X("bumpiness").Y("rating").Color("gloss").Points().MeanSEM().YLabel("Perceived gloss")
	fmt.Println(figure.Caption("Made-up ratings."))
	// Output:
	// Figure. Perceived gloss against bumpiness, showing matte, glossy
	// Made-up ratings.
}
