package prokott_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/papers/internal/papertest"
	"github.com/sheen-lab/sheen/stdlib/papers/prokott"
	"github.com/sheen-lab/sheen/stdlib/render"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func ExampleAgreement() {
	predictions := table.New(table.Numbers("rating", 1, 2, 3, 4), table.Numbers("p_high", 0.1, 0.5, 0.3, 0.7), table.Numbers("dead", 1, 1, 1, 1+1e-9))
	for _, output := range []string{"p_high", "dead"} {
		r, _, err := prokott.Agreement(predictions, output)
		fmt.Printf("%.2f %v\n", r, err)
	}
	// Output:
	// 0.80 <nil>
	// NaN <nil>
}

func TestNotebooksHaveACellForEveryResult(t *testing.T) {
	papertest.WantCells(t, papertest.Inventory(t, "prokott", 35), papertest.Notebooks(t, "prokott")...)
}

func TestPrintedNumbersOccurInThePaper(t *testing.T) {
	paper := papertest.Text(t, "papers/prokott2021.txt")
	for _, finding := range prokott.Findings() {
		for _, number := range must(prokott.Printed(finding)).Col("paper").Texts() {
			if number != "not measured" && !strings.Contains(paper, strings.TrimPrefix(number, "about ")) {
				t.Errorf("%s: the paper has no %s", finding, number)
			}
		}
	}
}

func TestAgreementKeepsTheSetsApart(t *testing.T) {
	predictions := table.New(table.Range("rating", 6)).Derive("set", `ifelse(rating < 3, "diagnostic", "kept")`, "p", "abs(rating - 2.5)")
	if r, kept, err := prokott.Agreement(predictions, "p"); err != nil || math.Abs(r+1) > 1e-9 || math.Abs(kept-1) > 1e-9 {
		t.Errorf("got %v, %v, %v", r, kept, err)
	}
}

func TestEffectsOfMadeUpNetworks(t *testing.T) {
	series := prokott.Manipulations()
	levels := func(manipulation string, values ...float64) *table.Table {
		return table.New(table.Numbers("level", values...)).With("manipulation", manipulation)
	}
	responses := table.Stack(levels("none", 0), levels("weight", series.Weights...), levels("erosion", 2, 3, 4, 5), levels("dilation", 2, 3, 4, 5),
		levels("rotation", series.Angles...), levels("rotation control", series.Angles...)).
		Cross(table.New(table.Range("network", 3), table.Ints("depth", 1, 1, 2))).Cross(table.New(table.Numbers("scene", -1, 1))).
		Derive("response", `10 + scene + (network + 1) * ifelse(manipulation == "weight", level, manipulation == "erosion", -2 * level, `+
			`manipulation == "dilation", 3 * level, manipulation == "none", 0, level / 100 - (manipulation == "rotation" && level == 10 * depth) * (3 * network - 1))`)
	effects := must(prokott.Effects(must(prokott.Curves(responses.Sample(responses.Len()))))).Sort("manipulation", "network")
	if got := fmt.Sprintf("%.2f", effects.Col("effect").Floats()); got != "[0.99 1.98 2.97 10.00 20.00 30.00 15.00 30.00 45.00 -1.00 4.00 15.00]" {
		t.Error(got)
	}
}

func TestPoolsPlacesTheOtherBlocks(t *testing.T) {
	for want, places := range map[string][]int{"[8 4]": nil, "[16 8 4 4]": {2, 0}, "[8 8 8 4]": {1, 1}} {
		depth := 2 + len(places)
		network := models.CNN(imageset.Shape{Width: 16, Height: 16, Channels: 3}, models.Width(1), models.Depth(depth), prokott.Pools(depth, places...))
		var sides []float64
		for _, layer := range network.Layers() {
			sides = append(sides, math.Sqrt(float64(must(network.Activations(t.Context(), img.New(16, 16, 3, img.SRGB), layer)).RawMatrix().Cols)))
		}
		if got := fmt.Sprint(sides); got != want {
			t.Errorf("places %v give the sides %s, not %s", places, got, want)
		}
	}
}

func TestResponsesAsPeopleSaveThem(t *testing.T) {
	blank := img.New(2, 2, 3, img.SRGB)
	images := must(imageset.Of(blank, blank, blank, blank)).WithFactors(table.New(table.Texts("file", "high/a.png", "low/a.png", "low/b.1.png", "c.png")))
	read := func(content string) (*imageset.Set, error) {
		path := filepath.Join(t.TempDir(), "ratings.csv")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		responses, err := paperScale.Ratings(t.Context(), images, path)
		if err != nil {
			return nil, err
		}
		return prokott.Rated(images, responses)
	}
	for _, content := range []string{
		"image,observer,response\n1,ann,1\n1,ann,1\n1,bo,0\n2,bo,1\n,bo,1\n0,bo,\n",
		"Observer;Response;IMAGE\nann;TRUE;LOW/A.PNG\nbo;FALSE;C:\\set\\low\\a.png\nbo;TRUE;b.1\n",
	} {
		rated := must(read(content)).Factors
		if got := fmt.Sprint(rated.Col("image").Floats(), rated.Col("rating").Floats()); got != "[1 2] [0.5 1]" || rated.Simulated() {
			t.Errorf("%q gives %s", content, got)
		}
	}
	if !must(read("image,observer,response,simulated\n1,ann,1,true\n")).Factors.Simulated() {
		t.Error("simulated responses pass for people's")
	}
	for rows, want := range map[string]string{
		"a.png,ann,1": "fits several", "d.png,ann,1": `"d.png", which the set lacks`, "7,ann,1": `"7", which`,
		"1,ann,shiny": "recode", "1,,1": "no observer", "1,ann,": "no row", "1,Ann,1\n1,ann,0": "may be one observer",
	} {
		if _, err := read("image,observer,response\n" + rows + "\n"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", rows, err, want)
		}
	}
}

func TestANumberIsAFilesNameBeforeItsPlace(t *testing.T) {
	blank := img.New(2, 2, 3, img.SRGB)
	images := must(imageset.Of(blank, blank, blank)).WithFactors(table.New(table.Texts("file", "high/001.png", "high/003.png", "low/002.png")))
	given := table.New(table.Numbers("response", 1, 2)).With("observer", "ann")
	for _, trials := range []*table.Table{
		given.Put(table.Ints("image", 1, 2)),
		given.Put(table.Ints("image", 1, 2)).With("file", "ann.csv"),
		given.Put(table.Ints("image", 0, 2), table.Texts("file", "high/001.png", "low/002.png")), // as package psy gives them
		given.Put(table.Texts("File", "001.png", "002.png")),
	} {
		rated := must(prokott.Rated(images, must(prokott.Responses(images, trials)))).Factors
		if got := fmt.Sprint(rated.Col("file").Texts(), rated.Col("rating").Floats()); got != "[high/001.png low/002.png] [1 2]" {
			t.Errorf("%v\ngives %s", trials, got)
		}
	}
	if _, err := prokott.Responses(images, given.Put(table.Ints("image", 0, 1))); err == nil || !strings.Contains(err.Error(), `"0", which the set lacks`) {
		t.Errorf("got %v", err)
	}
}

func TestAtTestScale(t *testing.T) {
	at, ctx := must(prokott.At("test")), t.Context()
	images := rendered(t, at.World, render.Size(at.Size))

	t.Run("the simulated observer never sees a pixel", func(t *testing.T) {
		black := must(images.Map(ctx, func(m *img.Image) *img.Image { return m.Scale(0) }))
		ratings, blind := must(at.Ratings(ctx, images, "")), must(at.Ratings(ctx, black, ""))
		if !slices.Equal(ratings.Col("response").Floats(), blind.Col("response").Floats()) || !ratings.Simulated() {
			t.Errorf("got\n%v\nand for black images\n%v", ratings, blind)
		}
		if r := must(prokott.Rated(images, ratings)).Factors.Summarise("r", "cor(rating, log(weight * glare))").Value("r"); r < 0.7 {
			t.Errorf("its ratings follow the brightest reflection with r = %v", r)
		}
	})
	t.Run("enlarged images are the same scenes", func(t *testing.T) {
		larger := at
		larger.Shown = 32
		small := images.Take(7, 2, 6, 41)
		large := must(must(larger.Enlarge(ctx, small)).Resize(ctx, 4, 4))
		for i := range small.Len() {
			difference := must(large.At(i)).Sub(must(small.At(i)).Resize(4, 4))
			if rms := math.Sqrt(difference.Mul(difference).Mean()); rms > 0.06 {
				t.Errorf("image %d differs by %v", i, rms)
			}
		}
	})
	t.Run("read-outs leave their base alone", func(t *testing.T) {
		training, validation := images.Head(64), images.Filter("scene >= 300")
		base, _, err := at.StandIn(ctx, training, validation)
		if err != nil {
			t.Fatal(err)
		}
		one, accuracy, err := base.ReadOut(ctx, "fc6", 1, training, validation)
		other, _, otherErr := base.ReadOut(ctx, "fc7", 2, training, validation)
		if err != nil || otherErr != nil {
			t.Fatal(err, otherErr)
		}
		if !mat.EqualApprox(must(one.Activations(ctx, validation, "fc6")), must(other.Activations(ctx, validation, "fc6")), 1e-4) {
			t.Error("two read-outs differ in the base's layers")
		}
		if right := must(one.Classify(ctx, validation)).Summarise("right", "mean(predicted == gloss)").Value("right"); math.Abs(right-accuracy) > 1e-6 {
			t.Errorf("the accuracy is %v, not %v", right, accuracy)
		}
	})
}

func TestMistakesInAReplicationAreNamed(t *testing.T) {
	failure := func(_ any, err error) error { return err }
	pool := poolOf(100)
	for want, err := range map[string]error{
		`not "large"`:                     failure(prokott.At("large")),
		`not "3.1"`:                       failure(paperScale.Round("3.1", pool)),
		"answers of round 1.1":            failure(paperScale.Round("1.2", pool)),
		"needs 7500 images of high gloss": failure(paperScale.Round("1.1", pool)),
		"rescale the responses":           failure(paperScale.Choose(pool.With("rating", 0.5))),
		"only 0 images can be matched":    failure(paperScale.Choose(pool.Derive("rating", `ifelse(gloss == "high", 4, 2)`))),
		`no column "catch"`:               failure(prokott.Exclusions(pool.With("observer", 1), 5)),
		`"simulated", "here" or "class"`:  failure(paperScale.Lab("crowd", must(imageset.Of(img.New(128, 128, 3, img.SRGB)))).Classify(t.Context(), pool.With("round", "1.1").With("sitting", 1).With("observers", 1).With("repeats", 1))),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
