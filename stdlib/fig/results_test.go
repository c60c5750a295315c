package fig

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/stats"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func TestCurvesOfRealResults(t *testing.T) {
	scores := table.New(table.Numbers("score", 4, 3, 2, 1), table.Bools("signal", true, false, true, false))
	roc, err := stats.ROC(scores, "score", "signal")
	if err != nil {
		t.Fatal(err)
	}
	want := []point{{0, 0}, {0, 0.5}, {0.5, 0.5}, {0.5, 1}, {1, 1}}
	if p := chartOf(t, Of(scores).Curve(roc)).panels[0]; len(p.shapes) != 1 || !slices.Equal(p.shapes[0].points, want) {
		t.Errorf("the ROC is %v", p.shapes)
	}
	fit, err := stats.FitLine(ratings(), "rating", "trial", stats.By("gloss"))
	if err != nil {
		t.Fatal(err)
	}
	c := chartOf(t, Of(ratings()).Curve(fit))
	if line := pointsOf(c.panels[0], lineShape); !slices.Equal(c.colors.names, []string{"matte", "glossy"}) || len(pointsOf(c.panels[0], dotShape)) != 7 || !near(line[len(line)-1], point{7, 8}) {
		t.Errorf("the fits are %v", c)
	}
	other := Of(ratings().Derive("log", "log(trial)"))
	for mistake, f := range map[string]*Figure{`fitted to "trial"`: other.X("log").Y("rating"), "other way round": other.X("rating").Y("trial")} {
		if got := f.Curve(fit).String(); !strings.Contains(got, mistake) {
			t.Errorf("a curve on the wrong axis gave %s", got)
		}
	}
}

func TestWithinTreatsEachGroupOnItsOwn(t *testing.T) {
	// As in TestShapesAgreeWithSumsDoneByHand; the second group's ratings are twice the first's.
	both := table.Stack(ratings().With("group", "first"), ratings().With("group", "second").Derive("observer", `observer + "2"`, "rating", "2*rating"))
	ends := pointsOf(chartOf(t, Of(both).X("gloss").Y("rating").Color("group").MeanSEM(Within("observer"))).panels[0], whiskerShape)
	for i, want := range []float64{1, 1, 2, 2} {
		if got := (ends[2*i+1][1] - ends[2*i][1]) / 2; math.Abs(got-want/math.Sqrt(6)) > 1e-9 {
			t.Errorf("margin %d is %v", i, got)
		}
	}
}

func TestImagesFollowTheirRows(t *testing.T) {
	set, err := imageset.Of(img.New(2, 2, 1, img.SRGB), img.New(2, 2, 1, img.SRGB), img.New(2, 2, 1, img.SRGB))
	if err != nil {
		t.Fatal(err)
	}
	rows := set.Factors.Derive("x", "10*image").Take(2, 0)
	shapes := chartOf(t, Of(rows).X("x").Y("x").Images(set)).panels[0].shapes
	if last := shapes[len(shapes)-1]; !slices.Equal(last.rows, []float64{2, 0}) || last.points[0][0] != 20 {
		t.Errorf("the images %v are at %v", last.rows, last.points)
	}
	if places := Images(set).By(rows.With("row", 1), "row", "x").places; !slices.Equal(places, []int{0, 2}) {
		t.Errorf("the grid has the images %v", places)
	}
}

func TestColouredMeansStandApart(t *testing.T) {
	f := Of(ratings().Derive("level", "trial % 2")).X("level").Y("rating").Color("gloss").MeanSEM()
	if dots := pointsOf(chartOf(t, f.HLine(3)).panels[0], dotShape); dots[0][0] == dots[2][0] {
		t.Errorf("the means are at %v", dots)
	}
	if chartOf(t, f.VLine(0.5)).axes[horizontal].categorical {
		t.Error("a line at a number needs an axis of numbers")
	}
}

func TestWordsAroundAFigure(t *testing.T) {
	f := Of(ratings().Derive("lit", `ifelse(trial > 3, "yes", "no")`, "a", "ifelse(trial > 1, trial, NA)", "b", "a")).X("a").Y("b")
	if c := chartOf(t, f.Color("lit")); c.legend[0][0].text != "lit:" || c.figure.caption != "Not drawn: 1 row where a is missing." {
		t.Errorf("the legend is %v, and the note %q", c.legend, c.figure.caption)
	}
	for title, note := range map[string]bool{"光沢": true, "η²ₚ, d′ ≤ cd m⁻²": false} {
		d, err := newDrawing(Row(f.Title(title), f), false)
		if err != nil || strings.Contains(d.String(), "2 characters that the font lacks, such as U+5149") != note || strings.Contains(d.String(), "lacks") != note {
			t.Errorf("%v, %v", d, err)
		}
	}
}

func TestAPDFOfImagesRepeats(t *testing.T) {
	grid := Images(swatchImages(12, 2))
	if !bytes.Equal(saved(t, grid, "a.pdf"), saved(t, grid, "b.pdf")) {
		t.Error("two files differ")
	}
}
