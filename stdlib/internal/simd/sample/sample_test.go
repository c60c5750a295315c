package sample

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/internal/simd"
)

func TestOperationsMatchGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Products of such values are exact, so fusing them changes nothing.
	value := func() float32 {
		return float32(random.IntN(12)-6)/2 + 0.25*float32(random.IntN(2)) + 8 - 16*float32(random.IntN(2))
	}
	for _, set := range simd.Available() {
		for operation, f := range Operations {
			for n := 1; n < 50; n++ {
				x, y, result := make([]float32, n), make([]float32, n), make([]float32, n+16)
				for i := range x {
					x[i], y[i] = value(), value()
				}
				Apply(set, operation, result[:n], x, y)
				for i, got := range result {
					var want float32
					if i < n {
						want = f(x[i], y[i])
					}
					if math.Float32bits(got) != math.Float32bits(want) {
						t.Fatalf("%v, operation %d, value %d of %d: got %v, want %v", set, operation, i, n, got, want)
					}
				}
			}
		}
	}
}

func TestTranspose(t *testing.T) {
	for _, set := range simd.Available() {
		n := set.Lanes()
		x, result := make([]float32, n*n), make([]float32, n*n)
		for i := range x {
			x[i] = float32(i + 1)
		}
		Transpose(set, result, x)
		for i, got := range result {
			if want := x[i%n*n+i/n]; got != want {
				t.Fatalf("%v, value %d: got %v, want %v", set, i, got, want)
			}
		}
	}
}
