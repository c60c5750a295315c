package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomRows[T Float](random *rand.Rand, count, length int) [][]T {
	rows := make([][]T, count)
	for k := range rows {
		for range length {
			rows[k] = append(rows[k], T(random.NormFloat64()))
		}
	}
	return rows
}

// bothWays runs an operation in assembly and in plain Go, on a slice with guards at both ends.
func bothWays[T Float](t *testing.T, name string, length int, operation func(dst []T)) {
	t.Helper()
	var results [2][]T
	for i := range results {
		accelerated = i == 1
		results[i] = slices.Repeat([]T{7}, length+18)
		operation(results[i][9:][:length])
	}
	if !slices.Equal(results[0], results[1]) {
		t.Fatalf("%s of %d values: plain Go gives %v, assembly %v", name, length, results[0], results[1])
	}
}

func TestAssemblyMatchesPlainGo(t *testing.T) {
	if !accelerated {
		t.Skip("this processor has no AVX2")
	}
	random := rand.New(rand.NewPCG(1, 2))
	for length := range 140 {
		half := 1 + random.IntN(6)
		rows, weights := randomRows[float32](random, 2*half-1, length), randomRows[float32](random, 1, 2*half-1)[0]
		doubles, pair := randomRows[float64](random, 2*half-1, length), randomRows[float32](random, 2, 3*length)
		doubleWeights := randomRows[float64](random, 1, half)[0]
		bothWays(t, "Mix", length, func(dst []float32) { Mix(dst, weights, rows...) })
		bothWays(t, "Fold", length, func(dst []float32) { Fold(dst, weights[:half], rows...) })
		bothWays(t, "double Fold", length, func(dst []float64) { Fold(dst, doubleWeights, doubles...) })
		bothWays(t, "Min", length, func(dst []float32) { Min(dst, rows...) })
		bothWays(t, "Max", length, func(dst []float32) { Max(dst, rows...) })
		bothWays(t, "Mul", length, func(dst []float32) { Mul(dst, pair[0], pair[1]) })
		bothWays(t, "Above", length, func(dst []float32) { Above(dst, pair[0], 0.2) })
		bothWays(t, "Clamp", length, func(dst []float32) { Clamp(dst, pair[0], -0.5, 1) })
		bothWays(t, "Grey", length, func(dst []float32) { Grey(dst, pair[0], 0.3, 0.1) })
		bothWays(t, "GreyExcess", length, func(dst []float32) { GreyExcess(dst, pair[0], pair[1], 0.3, 0.1) })
		bothWays(t, "Saturation", length, func(dst []float32) { Saturation(dst, pair[0]) })
		wide := randomRows[float64](random, 3, length+2)
		bothWays(t, "Sobel", 3*length, func(dst []float64) {
			Sobel(dst[:length], dst[length:], dst[2*length:], wide[0], wide[1], wide[2])
		})
		bothWays(t, "Divide", length, func(dst []float64) { Divide(dst, wide[0]) })
		bothWays(t, "Widen", length, func(dst []float64) { Widen(dst, pair[0]) })
		var sums [2][4]float64
		for i := range sums {
			accelerated = i == 1
			sums[i][0] = Sum(rows[0])
			sums[i][1], sums[i][2], sums[i][3] = Powers(rows[0], 0.3)
		}
		for power := range 4 {
			if math.Abs(sums[0][power]-sums[1][power]) > 1e-11 {
				t.Fatalf("sums of %d values: plain Go gives %v, assembly %v", length, sums[0], sums[1])
			}
		}
	}
}

func TestWhereFindsEveryByte(t *testing.T) {
	defer func(was bool) { accelerated = was }(accelerated)
	random := rand.New(rand.NewPCG(1, 2))
	for _, accelerated = range []bool{false, accelerated} {
		for length := range 700 {
			text, wanted := make([]byte, length), byte(random.Uint32())
			got, want := slices.Repeat([]uint64{7}, length/64+2), make([]uint64, length/64+2)
			for i := range text {
				if text[i] = wanted ^ []byte{0, 1, 0x80, 0x7f, 0xff}[random.IntN(5)]; text[i] == wanted {
					want[i/64] |= 1 << (i % 64)
				}
			}
			if Where(got, text, wanted); !slices.Equal(got, want) {
				t.Fatalf("%x in %x: got %x, want %x", wanted, text, got, want)
			}
		}
	}
}

func TestFromBytesDividesExactly(t *testing.T) {
	bytes, values := make([]byte, 256+8+3), make([]float32, 256+8+3)
	for i := range bytes {
		bytes[i] = byte(i)
	}
	FromBytes(values, bytes)
	for i, b := range bytes {
		if values[i] != float32(b)/255 {
			t.Errorf("%d gives %v", b, values[i])
		}
	}
}

func TestClampKeepsNaN(t *testing.T) {
	values := slices.Repeat([]float32{float32(math.NaN())}, 11)
	Clamp(values, values, 0, 1)
	if slices.ContainsFunc(values, func(v float32) bool { return !math.IsNaN(float64(v)) }) {
		t.Errorf("got %v", values)
	}
}

func TestFiniteSeesEveryPlace(t *testing.T) {
	values := slices.Repeat([]float32{math.MaxFloat32, -1, 0}, 25)
	if !Finite(values) {
		t.Error("finite values were refused")
	}
	for i := range values {
		for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
			spoilt := slices.Clone(values)
			if spoilt[i] = float32(bad); Finite(spoilt) {
				t.Errorf("%v at %d went unseen", bad, i)
			}
		}
	}
}
