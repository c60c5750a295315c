package imageset

import (
	"math"
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// ramps have red x, green y and blue their number, all in hundredths.
func ramps(count int) *Set {
	var images []*img.Image
	for n := range count {
		m := img.New(40, 30, 3, img.Data)
		for at := range 40 * 30 {
			copy(m.Pix[3*at:], []float32{float32(at%40) / 100, float32(at/40) / 100, float32(n) / 100})
		}
		images = append(images, m)
	}
	return must(Of(images...)).WithFactors(table.New(table.Range("number", count)))
}

func TestCropsAreWhereTheirFactorsSay(t *testing.T) {
	emptyCache(t)
	cropping := Cropping{Count: 600, Size: 4, Smallest: 8, Largest: 30, Mirror: true, Seed: 1}
	crops := must(ramps(3).Crops(t.Context(), cropping))
	for i := range crops.Len() {
		crop, row := must(crops.At(i)), crops.Factors.Row(i)
		half := (row.Float("side") - 1) / 2
		for c, want := range []float64{row.Float("left") + half, row.Float("top") + half, row.Float("number")} {
			if got := 100 * crop.Channel(c).Mean(); math.Abs(got-want) > 1e-3 {
				t.Fatalf("channel %d has the mean %v in %v", c, got, row)
			}
		}
		if mirrored := crop.Pixel(0, 0)[0] > crop.Pixel(3, 0)[0]; mirrored != (row.Float("mirrored") == 1) {
			t.Fatal("the side is wrong in", row)
		}
	}
	checkColumn(t, crops.Head(2), "image", "0", "1")
	ranges := crops.Factors.Summarise("a", "min(side)", "b", "max(side)", "c", "min(left)", "d", "max(left + side)", "e", "max(top + side)",
		"f", "sum(number == 2)", "g", "sum(scene == number)", "h", "distinct(ifelse(image < 30, number, NA))", "i", "round(mean(mirrored), 1)")
	if got := ranges.Matrix(ranges.Names()...).RawRowView(0); !slices.Equal(got, []float64{8, 30, 0, 40, 30, 200, 600, 3, 0.5}) {
		t.Error(ranges)
	}
	checkSame(t, must(ramps(3).Crops(t.Context(), cropping)), crops)
	if cropping.Seed++; must(ramps(3).Crops(t.Context(), cropping)).PixelDigest() == crops.PixelDigest() {
		t.Error("another seed gives the same crops")
	}
	checkError(t, failure(ramps(1).Crops(t.Context(), Cropping{Count: 1, Size: 31})), "31 pixels cannot be cut")
	checkError(t, failure(ramps(1).Crops(t.Context(), Cropping{Size: 4})), "Count")
}

func TestASheetPlaysItsVideosSideBySide(t *testing.T) {
	frames := ramps(6)
	frames = frames.WithFactors(frames.Factors.Derive("video", "number % 2"))
	sheet := func(images ...int) *img.Image {
		return must(frames.Take(images...).Sheet().Labels("video").Title("").Image())
	}
	got := must(must(frames.Sheet().Labels("video").Title("").Animate(t.Context(), "video")).Display())
	if want := must(img.Animate(sheet(0, 1), sheet(2, 3), sheet(4, 5)).Display()); got.Data["image/png"] != want.Data["image/png"] {
		t.Error("the animation is not that of the three sheets:", got.Text())
	}
	if whole := must(frames.Sheet().Animate(t.Context())); whole.String() != "animation of 6 frames, 60 a second" {
		t.Error(whole)
	}
	checkError(t, failure(frames.Head(5).Sheet().Animate(t.Context(), "video")), "one of 3 frames and one of 2")
	checkError(t, failure(frames.Sheet().Animate(t.Context(), "vidoe")), "video")
	checkError(t, failure(frames.Sheet().Size(4096).Animate(t.Context())), "too much")
}
