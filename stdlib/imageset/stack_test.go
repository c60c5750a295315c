package imageset

import (
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func TestStackKeepsValuesAndPartsScenes(t *testing.T) {
	of := func(values ...float32) *Set {
		var images []*img.Image
		for _, value := range values {
			images = append(images, img.New(1, 1, 1, img.SRGB))
			images[len(images)-1].Pix[0] = value
		}
		return must(Of(images...))
	}
	first := of(0, 1, 1).WithFactors(table.New(table.Ints("scene", 7, 7, 9), table.Texts("gloss", "a", "b", "c")))
	stacked := must(Stack(t.Context(), first, of(0.1234, -2), first.Take(2, 0)))
	checkColumn(t, stacked, "image", "0", "1", "2", "3", "4", "5", "6")
	checkColumn(t, stacked.Take(0, 1, 2, 5, 6), "gloss", "a", "b", "c", "c", "a")
	if _, scenes := stacked.Factors.Col("scene").Levels(); scenes[0] != scenes[1] || len(slices.Compact(slices.Sorted(slices.Values(scenes)))) != 6 {
		t.Errorf("the scenes are %v", scenes)
	}
	for i, want := range []float32{0, 1, 1, 0.1234, -2, 1, 0} {
		if got := must(stacked.At(i)).Pix[0]; got != want {
			t.Errorf("image %d is %v, not %v", i, got, want)
		}
	}
	checkError(t, failure(Stack(t.Context())), "no sets")
	checkError(t, failure(Stack(t.Context(), first, nil)), "set 1")
	checkError(t, failure(Stack(t.Context(), first, must(Of(img.New(2, 1, 1, img.SRGB))))), "2 × 1")
	checkError(t, failure(Stack(t.Context(), first, of(1).WithFactors(table.New(table.Ints("gloss", 1))))), "gloss")
}
