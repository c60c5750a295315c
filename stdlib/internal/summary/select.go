package summary

import (
	"math"
	"math/bits"
	"slices"
)

// SelectQuantile is [Quantile] in linear time. It reorders x without sorting it.
func SelectQuantile(x []float64, p float64) float64 {
	whole, fraction := math.Modf(p * float64(len(x)-1))
	below := Select(x, int(whole))
	if fraction == 0 {
		return below
	}
	return Quantile([]float64{below, slices.Min(x[int(whole)+1:])}, fraction)
}

// Select returns what would be x[k] if x were sorted, and puts it there, with nothing higher before
// it and nothing lower after it. It is Hoare's selection, and sorts if the pivots keep falling badly.
func Select(x []float64, k int) float64 {
	// Swapping always and counting conditionally leaves the processor no branch to mispredict.
	moveBelow := func(part []float64, limit float64) int {
		count := 0
		for i, v := range part {
			part[i], part[count] = part[count], v
			less := 0
			if v < limit {
				less = 1
			}
			count += less
		}
		return count
	}
	from, to := 0, len(x)
	for tries := 4 * bits.Len(uint(len(x))); to-from > 4 && tries > 0; tries-- {
		a, b, c := x[from], x[(from+to)/2], x[to-1]
		pivot := max(min(a, b), min(max(a, b), c))
		switch below := from + moveBelow(x[from:to], pivot); {
		case k < below:
			to = below
		case below > from:
			from = below
		default: // the pivot is the lowest, so set its ties aside
			if from += moveBelow(x[from:to], math.Nextafter(pivot, math.Inf(1))); k < from {
				return x[k]
			}
		}
	}
	slices.Sort(x[from:to])
	return x[k]
}
