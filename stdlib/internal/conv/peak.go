package conv

import (
	"time"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
)

// Operations counts the floating-point operations of the direct method, taps in the padding included.
// It is the same for all three passes.
func Operations(w, y ir.Shape) float64 { return 2 * float64(w.Len()) * float64(y[0]*y[1]*y[2]) }

// Peak measures the float32 operations that one thread can do in a second, as the best of many short
// bursts of multiply-adds. It takes about 20 ms.
func Peak() float64 {
	const count = 20_000
	set := simd.Level()
	sums := [...]int{simd.Plain: len(rounds{}.sums), simd.AVX2: 14, simd.AVX512: 30, simd.NEON: 30}[set]
	best := time.Hour
	for range 250 {
		start := time.Now()
		spin(set, &rounds{count: count})
		best = min(best, max(time.Since(start), 1))
	}
	return float64(2*count*sums*set.Lanes()) / best.Seconds()
}

type rounds struct {
	count int
	sums  [8]float32 // keeps the plain loop from being optimised away
}

func spinPlain(r *rounds) {
	a, b, c, d, e, f, g, h, x := r.sums[0], r.sums[1], r.sums[2], r.sums[3], r.sums[4], r.sums[5], r.sums[6], r.sums[7], r.sums[0]
	for range r.count {
		a, b, c, d, e, f, g, h = a*x+x, b*x+x, c*x+x, d*x+x, e*x+x, f*x+x, g*x+x, h*x+x
	}
	r.sums = [...]float32{a, b, c, d, e, f, g, h}
}
