package texture_test

import (
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/npy"
	"github.com/sheen-lab/sheen/stdlib/table"
	"github.com/sheen-lab/sheen/stdlib/texture"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func pattern() *img.Image { return must(img.Read("testdata/pattern.png")) }

// A reference is a file that testdata/reference.py wrote.
type reference struct {
	path                               string
	picture                            *img.Image
	scales, orientations, neighborhood int
}

func eachReference(t *testing.T, tool string, test func(*testing.T, reference)) {
	paths := must(filepath.Glob("testdata/" + tool + "_*"))
	if len(paths) == 0 {
		t.Fatal("there are no reference values of", tool)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			r, name, size := reference{path: path}, "", image.Point{}
			must(fmt.Sscanf(strings.ReplaceAll(filepath.Base(path), "_", " "), tool+" %s %d %d %d %d %d",
				&name, &size.X, &size.Y, &r.scales, &r.orientations, &r.neighborhood))
			folder := "testdata/"
			if name != "pattern" {
				folder = "../../../shared/data/photos/"
			}
			if _, err := os.Stat(folder); err != nil {
				t.Skip("the shared photos are absent")
			}
			r.picture = must(img.Read(folder + name + ".png")).Crop(image.Rectangle{Max: size})
			test(t, r)
		})
	}
}

// kin matches the start of a name that values of like size share.
var kin = regexp.MustCompile(`^(pixel.*|.*(skewness|kurtosis)|.*?_(s\d+|low|high|whole)(_pc\d)?|[a-z]+_[a-z]+)`)

// compare holds each value to a share of the largest of its kin, since a correlation may cancel to
// nothing. Where the authors store NaN, for a lag that wraps around, there is nothing to compare.
func compare(t *testing.T, names []string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("there are %d values, want %d", len(got), len(want))
	}
	largest := map[string]float64{}
	for i, name := range names {
		if group := kin.FindString(name); strings.HasSuffix(name, "skewness") {
			largest[group] = 1
		} else if !math.IsNaN(want[i]) {
			largest[group] = max(largest[group], math.Abs(want[i]))
		}
	}
	worst := 0.0
	for i, name := range names {
		miss := math.Abs(got[i]-want[i]) / max(largest[kin.FindString(name)], 1e-300)
		if math.IsNaN(got[i]) || miss > tolerance {
			t.Fatalf("%s is %g, want %g", name, got[i], want[i])
		}
		if miss > worst {
			worst = miss
		}
	}
	t.Logf("the worst of %d values is out by %.2g", len(got), worst)
}

// The peers interpolate their filters in tables, which is what limits the agreement.
const peerTolerance = 5e-5

func TestStoredValuesAreTheAuthors(t *testing.T) {
	for tool, model := range map[string]func(int, int, int) *texture.Model{"grey": texture.Grey, "color": texture.Color} {
		eachReference(t, tool, func(t *testing.T, r reference) {
			stored := model(r.scales, r.orientations, r.neighborhood).Stored()
			compare(t, stored.Names(), must(stored.Of(r.picture)).Values(), must(npy.Read(r.path)).Data, peerTolerance)
		})
	}
}

func TestNamedValuesArePlenoptics(t *testing.T) {
	eachReference(t, "plenoptic", func(t *testing.T, r reference) {
		want, statistics := must(table.Read(r.path)), must(texture.Grey(r.scales, r.orientations, r.neighborhood).Of(r.picture))
		var got []float64
		for _, name := range want.Col("name").Texts() {
			got = append(got, statistics.Value(name))
		}
		if len(got) != len(statistics.Values()) {
			t.Errorf("plenoptic has %d values, and the model %d", len(got), len(statistics.Values()))
		}
		compare(t, want.Col("name").Texts(), got, want.Col("value").Floats(), peerTolerance)
	})
}

var pyramids = map[string]func(*img.Image, int, int) (*texture.Pyramid, error){"real": texture.RealPyramid, "complex": texture.ComplexPyramid}

func TestPyramidsArePyrtools(t *testing.T) {
	for tool, build := range pyramids {
		eachReference(t, tool, func(t *testing.T, r reference) {
			var names []string
			var got []float64
			sample := func(name string, part *img.Image) {
				for i := 0; part != nil && i < 64; i++ {
					names, got = append(names, name), append(got, float64(part.Pix[i*(len(part.Pix)-1)/63]))
				}
			}
			p := must(build(r.picture, r.scales, r.orientations))
			sample("band_high", p.High)
			for scale, bands := range p.Bands {
				for _, band := range bands {
					sample(fmt.Sprint("band_s", scale), band.Real)
					sample(fmt.Sprint("band_s", scale), band.Imag)
				}
			}
			sample("band_low", p.Low)
			compare(t, names, got, must(npy.Read(r.path)).Data, peerTolerance)
		})
	}
}
