// Package sample holds a kernel for each of the generator's operations, so that they can be tested on
// every instruction set. It is also the smallest example of the generator's use.
package sample

import (
	"math"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/internal/simd"
)

//go:generate go run ./generate

type args struct {
	result, x, y *float32
	bytes        int
	factor       float32
}

// Factor is the value of the operations' scalar argument.
const Factor = 1.25

// Apply sets result, which has the length of x and y, by one of the [Operations].
func Apply(set simd.Set, operation int, result, x, y []float32) {
	apply(set, operation, &args{&result[0], &x[0], &y[0], 4 * len(result), Factor})
}

func applyPlain(operation int, a *args) {
	n := a.bytes / 4
	result, x, y := unsafe.Slice(a.result, n), unsafe.Slice(a.x, n), unsafe.Slice(a.y, n)
	for i := range result {
		result[i] = Operations[operation](x[i], y[i])
	}
}

// Transpose turns a square of as many rows as the set has lanes.
func Transpose(set simd.Set, result, x []float32) {
	transpose(set, &args{result: &result[0], x: &x[0]})
}

func transposePlain(a *args) { *a.result = *a.x }

func integer(f func(x, y uint32) uint32) func(x, y float32) float32 {
	return func(x, y float32) float32 { return math.Float32frombits(f(math.Float32bits(x), math.Float32bits(y))) }
}

func choose(holds bool, yes, no float32) float32 {
	if holds {
		return yes
	}
	return no
}

// Operations are in the generator's order.
var Operations = []func(x, y float32) float32{
	func(x, y float32) float32 { return x + y },
	func(x, y float32) float32 { return x - y },
	func(x, y float32) float32 { return x * y },
	func(x, y float32) float32 { return x / y },
	func(x, y float32) float32 { return min(x, y) },
	func(x, y float32) float32 { return max(x, y) },
	func(x, y float32) float32 { return x + x*y },
	func(x, y float32) float32 { return x - x*y },
	func(x, y float32) float32 { return x*x + y },
	integer(func(x, y uint32) uint32 { return x & y }),
	integer(func(x, y uint32) uint32 { return x | y }),
	integer(func(x, y uint32) uint32 { return x ^ y }),
	integer(func(x, y uint32) uint32 { return x + y }),
	integer(func(x, y uint32) uint32 { return x - y }),
	integer(func(x, y uint32) uint32 { return x * y }),
	integer(func(x, _ uint32) uint32 { return x<<3 ^ x>>5 ^ uint32(int32(x)>>7) }),
	func(x, _ float32) float32 { return float32(math.Sqrt(float64(x * x))) },
	func(x, _ float32) float32 { return float32(math.Floor(float64(x))) },
	func(x, _ float32) float32 { return float32(math.RoundToEven(float64(x))) },
	func(x, _ float32) float32 { return float32(int32(math.RoundToEven(float64(x)))) },
	func(x, _ float32) float32 { return x*Factor + 3 },
	func(x, y float32) float32 { return choose(x == y, Factor, y) },
	func(x, y float32) float32 { return choose(x != y, Factor, y) },
	func(x, y float32) float32 { return choose(x < y, Factor, y) },
	func(x, y float32) float32 { return choose(x <= y, Factor, y) },
	func(x, y float32) float32 { return choose(x > y, Factor, y) },
	func(x, y float32) float32 { return choose(x >= y, Factor, y) },
}
