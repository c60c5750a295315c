// Package vec holds a few loops over slices of floats, in AVX2 where the processor has it.
//
// The length of dst is the amount of work, and every source must be at least as long. dst may be
// one of the sources, but must not overlap one in any other way. Apart from [Sum] and [Powers],
// which add in another order, the results are the same to the bit on every machine: no product is
// fused with a sum.
package vec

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
		sum := T(weights[middle] * rows[middle][i])
		for k, weight := range weights[:middle] {
			sum += T(weight * (rows[k][i] + rows[2*middle-k][i]))
		}
		dst[i] = sum
	}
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

// Ratio sets dst to a over b where b is above zero, and to zero elsewhere.
func Ratio(dst, a, b []float32) {
	checkRows([][]float32{a, b}, 2, len(dst))
	for i := ratioBlocks(dst, a, b); i < len(dst); i++ {
		if b[i] > 0 {
			dst[i] = a[i] / b[i]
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

// Split deals the values of src in turn to first, second and third.
func Split(first, second, third, src []float32) {
	checkRows([][]float32{first, second, third}, 3, len(src)/3)
	for i := splitBlocks(first[:len(src)/3], second, third, src); i < len(src)/3; i++ {
		first[i], second[i], third[i] = src[3*i], src[3*i+1], src[3*i+2]
	}
}

// Sum adds the values in double precision. It is finite if and only if they all are.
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
