package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// ranks counts from 1, and gives tied values the mean of their ranks. Values tie when they are
// within the noise of each other, which is one number or one for each value.
func ranks(values []float64, noise ...float64) []float64 {
	type entry struct {
		value    float64
		position int
	}
	sorted := make([]entry, len(values))
	for i, v := range values {
		sorted[i] = entry{v, i}
	}
	slices.SortFunc(sorted, func(a, b entry) int { return cmp.Compare(a.value, b.value) })
	tied := func(a, b entry) bool {
		return b.value-a.value <= max(noise[a.position%len(noise)], noise[b.position%len(noise)])
	}
	result := make([]float64, len(values))
	for from, to := 0, 0; from < len(sorted); from = to {
		for to < len(sorted) && tied(sorted[from], sorted[to]) {
			to++
		}
		for _, e := range sorted[from:to] {
			result[e.position] = float64(from+to+1) / 2
		}
	}
	return result
}

// signedRankTails is exact for the sum of the ranks that have a plus, if each has one by chance.
func signedRankTails(ranks []float64, observed float64) tails {
	ways := make([]float64, int(2*floats.Sum(ranks))+1) // by twice the sum, since ties make halves
	ways[0] = 1
	for _, rank := range ranks {
		step := int(2 * rank)
		floats.Add(ways[step:], slices.Clone(ways[:len(ways)-step]))
	}
	return tailsOfCounts(ways, int(2*observed))
}

// rankSumTails is exact for the sum of m of the ranks, chosen by chance.
func rankSumTails(ranks []float64, m int, observed float64) tails {
	ways := make([][]float64, m+1) // by the number chosen, and twice their sum
	for chosen := range ways {
		ways[chosen] = make([]float64, 2*chosen*len(ranks)+1)
	}
	ways[0][0] = 1
	for i, rank := range slices.Sorted(slices.Values(ranks)) {
		step := int(2 * rank)
		for chosen := min(m, i+1); chosen > 0; chosen-- {
			fewer := ways[chosen-1][:(chosen-1)*step+1] // no rank so far is above this one
			floats.Add(ways[chosen][step:step+len(fewer)], fewer)
		}
	}
	return tailsOfCounts(ways[m], int(2*observed))
}

// tailsOfCounts takes the number of ways to reach each whole value.
func tailsOfCounts(ways []float64, observed int) tails {
	total := floats.Sum(ways)
	return tails{min(1, floats.Sum(ways[:observed+1])/total), min(1, floats.Sum(ways[observed:])/total)}
}

// rankTails approximates those of a sum of ranks that is some way above its mean. They, and z,
// are corrected for continuity.
func rankTails(excess, sd float64) (t tails, z float64) {
	return tails{normalTail(-(excess + 0.5) / sd), normalTail((excess - 0.5) / sd)}, math.Copysign(max(0, math.Abs(excess)-0.5), excess) / sd
}
