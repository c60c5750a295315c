// Package vec holds a few loops over slices of floats or bytes, in AVX2 where the processor has it.
//
// The length of dst is the amount of work, and every source must be at least as long. dst may be
// a source of its own length, but must not overlap one in any other way. Apart from [Sum] and [Powers],
// which add in another order, the results are the same to the bit on every machine: no product is
// fused with a sum.
package vec

import "math"

//go:generate go run ./generate

// Float is what [Fold] works on.
type Float interface{ float32 | float64 }

func checkRows[T Float](rows [][]T, count, length int) {
	if len(rows) != count || count < 1 {
		panic("vec: wrong number of rows")
	}
	for _, row := range rows {
		if len(row) < length {
			panic("vec: a row is too short")
		}
	}
}

// Mix sets dst to the sum of the rows, each times its weight.
func Mix(dst, weights []float32, rows ...[]float32) {
	checkRows(rows, len(weights), len(dst))
	for i := mixBlocks(dst, weights, rows); i < len(dst); i++ {
		sum := float32(weights[0] * rows[0][i])
		for k := 1; k < len(rows); k++ {
			sum += float32(weights[k] * rows[k][i])
		}
		dst[i] = sum
	}
}

// Fold is [Mix] for symmetric weights, which are given from the outermost to the middle one. It
// adds in SciPy's order, the middle and then the pairs from the outside in, so that mirrored input
// gives exactly mirrored output.
func Fold[T Float](dst, weights []T, rows ...[]T) {
	checkRows(rows, 2*len(weights)-1, len(dst))
	middle := len(weights) - 1
	for i := foldBlocks(dst, weights, rows); i < len(dst); i++ {
		sum := product(weights[middle], rows[middle][i])
		for k, weight := range weights[:middle] {
			sum += product(weight, rows[k][i]+rows[2*middle-k][i])
		}
		dst[i] = sum
	}
}

func product[T Float](a, b T) T {
	return T(a * b) //nolint:unconvert // The conversion keeps the compiler from fusing this with a sum.
}

// Min sets dst to the least of the rows, which must not hold NaN.
func Min(dst []float32, rows ...[]float32) {
	checkRows(rows, len(rows), len(dst))
	for i := minBlocks(dst, rows); i < len(dst); i++ {
		least := rows[0][i]
		for _, row := range rows[1:] {
			least = min(least, row[i])
		}
		dst[i] = least
	}
}

// Max sets dst to the greatest of the rows, which must not hold NaN.
func Max(dst []float32, rows ...[]float32) {
	checkRows(rows, len(rows), len(dst))
	for i := maxBlocks(dst, rows); i < len(dst); i++ {
		greatest := rows[0][i]
		for _, row := range rows[1:] {
			greatest = max(greatest, row[i])
		}
		dst[i] = greatest
	}
}

// Mul sets dst to a times b.
func Mul(dst, a, b []float32) {
	checkRows([][]float32{a, b}, 2, len(dst))
	for i := mulBlocks(dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] * b[i]
	}
}

// Above sets dst to 1 where src is greater than level, and to 0 elsewhere.
func Above(dst, src []float32, level float32) {
	checkRows([][]float32{src}, 1, len(dst))
	for i := aboveBlocks(dst, src, level); i < len(dst); i++ {
		if src[i] > level {
			dst[i] = 1
		} else {
			dst[i] = 0
		}
	}
}

// Clamp sets dst to src, kept from low to high. NaN stays NaN.
func Clamp(dst, src []float32, low, high float32) {
	checkRows([][]float32{src}, 1, len(dst))
	for i := clampBlocks(dst, src, low, high); i < len(dst); i++ {
		dst[i] = min(max(src[i], low), high)
	}
}

// FromBytes sets dst to each byte divided by 255.
func FromBytes(dst []float32, bytes []byte) {
	bytes = bytes[:len(dst)]
	for i := fromBytesBlocks(dst, bytes); i < len(dst); i++ {
		dst[i] = float32(bytes[i]) / 255
	}
}

// Grey sets dst to the weighted mean of each three values of colors. Green has the weight that red
// and blue leave, and three equal values give exactly that value.
func Grey(dst, colors []float32, red, blue float32) {
	checkRows([][]float32{colors}, 1, 3*len(dst))
	for i := greyBlocks(dst, colors, red, blue); i < len(dst); i++ {
		dst[i] = greyOf((*[3]float32)(colors[3*i:]), red, blue)
	}
}

// GreyExcess is [Grey] of colors minus base, with base clipped to 0..1. It is not finite where any
// of their values is not.
func GreyExcess(dst, colors, base []float32, red, blue float32) {
	checkRows([][]float32{colors, base}, 2, 3*len(dst))
	for i := greyExcessBlocks(dst, colors, base, red, blue); i < len(dst); i++ {
		var p [3]float32
		for c, v := range base[3*i:][:3] {
			p[c] = colors[3*i+c] - min(max(v, 0), 1) + v*0
		}
		dst[i] = greyOf(&p, red, blue)
	}
}

func greyOf(p *[3]float32, red, blue float32) float32 {
	return p[1] + float32(red*(p[0]-p[1])) + float32(blue*(p[2]-p[1]))
}

// Saturation sets dst to (max − min) / max of each three values of colors, or to 0 where none is
// above zero.
func Saturation(dst, colors []float32) {
	checkRows([][]float32{colors}, 1, 3*len(dst))
	for i := saturationBlocks(dst, colors); i < len(dst); i++ {
		p := (*[3]float32)(colors[3*i:])
		dst[i] = 0
		if most := max(p[0], p[1], p[2]); most > 0 {
			dst[i] = (most - min(p[0], p[1], p[2])) / most
		}
	}
}

// Finite reports whether no value is infinite or NaN.
func Finite(values []float32) bool {
	done, zero := finiteBlocks(values)
	for _, v := range values[done:] {
		zero += v * 0
	}
	return zero == 0
}

// Sum adds the values in double precision.
func Sum(values []float32) float64 {
	done, sum := sumBlocks(values)
	for _, v := range values[done:] {
		sum += float64(v)
	}
	return sum
}

// Powers returns the sums of the squares, cubes and fourth powers of each value minus center.
func Powers(values []float32, center float64) (squares, cubes, fourths float64) {
	done, squares, cubes, fourths := powersBlocks(values, center)
	for _, v := range values[done:] {
		d := float64(v) - center
		square := d * d
		squares, cubes, fourths = squares+square, cubes+square*d, fourths+square*square
	}
	return squares, cubes, fourths
}

// Sobel sets size, right and down to the gradient at each value of middle but the first and the
// last, so the three rows are two longer than size. It adds in SciPy's order.
func Sobel(size, right, down, above, middle, below []float64) {
	checkRows([][]float64{right, down}, 2, len(size))
	checkRows([][]float64{above, middle, below}, 3, len(size)+2)
	for i := sobelBlocks(size, right, down, above, middle, below); i < len(size); i++ {
		a, m, b := (*[3]float64)(above[i:]), (*[3]float64)(middle[i:]), (*[3]float64)(below[i:])
		right[i] = 2*(m[2]-m[0]) + ((a[2] - a[0]) + (b[2] - b[0]))
		down[i] = 2*(b[1]-a[1]) + ((b[0] - a[0]) + (b[2] - a[2]))
		size[i] = math.Sqrt(product(down[i], down[i]) + product(right[i], right[i]))
	}
}

// Divide divides each value of dst by its divisor.
func Divide(dst, divisors []float64) {
	divisors = divisors[:len(dst)]
	for i := divideBlocks(dst, divisors); i < len(dst); i++ {
		dst[i] /= divisors[i]
	}
}

// Widen sets dst to src in double precision.
func Widen(dst []float64, src []float32) {
	src = src[:len(dst)]
	for i := widenBlocks(dst, src); i < len(dst); i++ {
		dst[i] = float64(src[i])
	}
}
