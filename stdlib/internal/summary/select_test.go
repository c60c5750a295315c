package summary

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSelectionAgreesWithSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		x, levels := make([]float64, 1+random.IntN(200)), 1+random.IntN(100)
		for i := range x {
			x[i] = 1 / float64(random.IntN(levels)-levels/4) // with ties, and some infinite
		}
		p := random.Float64()
		got, want := SelectQuantile(slices.Clone(x), p), Quantile(x, p)
		if math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("quantile %v of %v: got %v, want %v", p, x, got, want)
		}
	}
}
