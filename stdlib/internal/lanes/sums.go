package lanes

// block is how many values are summed in float32, spread over eight lanes, before the sums move to
// float64. The rounding error therefore does not grow with the size of an image.
const block = 2048

func total(lanes *[8]float32) float64 {
	return float64((lanes[0]+lanes[1])+(lanes[2]+lanes[3])) + float64((lanes[4]+lanes[5])+(lanes[6]+lanes[7]))
}

// Extremes returns the least and the greatest of one or more values.
func Extremes(values []float32) (least, greatest float32) {
	least, greatest = values[0], values[0]
	var found [8][8]float32
	for lane := range 8 {
		found[0][lane], found[1][lane] = least, greatest
	}
	done := whole(len(values))
	extremesAVX2(done, values, &found)
	for lane := range 8 {
		least, greatest = min(least, found[0][lane]), max(greatest, found[1][lane])
	}
	for _, v := range values[done:] {
		least, greatest = min(least, v), max(greatest, v)
	}
	return least, greatest
}

// Products returns the dot product of the first n values of a[i] and b[j], at i*len(b) + j.
func Products(a, b [][]float32, n int) []float64 {
	return products(a, b, n, false)
}

// Gram is [Products] of a list with itself, at about half the cost.
func Gram(a [][]float32, n int) []float64 {
	sums := products(a, a, n, true)
	for i := range a {
		for j := range i {
			sums[j*len(a)+i] = sums[i*len(a)+j]
		}
	}
	return sums
}

func products(a, b [][]float32, n int, lowerOnly bool) []float64 {
	sums := make([]float64, len(a)*len(b))
	for from := 0; from < n; from += block {
		// A tile that reaches past the end of a list repeats its last member.
		part := func(list [][]float32, i int) []float32 { return list[min(i, len(list)-1)][from:min(from+block, n)] }
		for j := 0; j < len(b); j += 4 {
			first := 0
			if lowerOnly {
				first = j
			}
			for i := first; i < len(a); i += 2 {
				tile := productTile(part(a, i), part(a, i+1), part(b, j), part(b, j+1), part(b, j+2), part(b, j+3))
				for row := range min(2, len(a)-i) {
					for column := range min(4, len(b)-j) {
						sums[(i+row)*len(b)+j+column] += tile[4*row+column]
					}
				}
			}
		}
	}
	return sums
}

func productTile(a0, a1, b0, b1, b2, b3 []float32) (tile [8]float64) {
	var sums [8][8]float32
	done := whole(len(a0))
	productsAVX2(done, a0, a1, b0, b1, b2, b3, &sums)
	for row, a := range [...][]float32{a0, a1} {
		var s0, s1, s2, s3 float64
		for i := done; i < len(a); i++ {
			v := a[i]
			s0, s1, s2, s3 = s0+float64(v*b0[i]), s1+float64(v*b1[i]), s2+float64(v*b2[i]), s3+float64(v*b3[i])
		}
		for column, rest := range [...]float64{s0, s1, s2, s3} {
			tile[4*row+column] = total(&sums[4*row+column]) + rest
		}
	}
	return tile
}
