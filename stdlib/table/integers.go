package table

import (
	"math"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// A wholeRange holds some numbers, if they are all integers and there is at least one.
type wholeRange struct {
	low, high   float64
	whole, gaps bool
}

// rangeOf also codes each integer by its distance from a base, and missing values as absent.
func rangeOf(numbers []float64, base float64, codes []int32) wholeRange {
	parts := make([]wholeRange, len(numbers)/grain+1)
	fill(parts, wholeRange{low: math.Inf(1), high: math.Inf(-1), whole: true})
	parallel.Spans(len(numbers), grain, func(from, to int) {
		r := &parts[from/grain]
		low, high := int64(math.MaxInt64), int64(math.MinInt64)
		base, codes := int64(base), codes[from:to]
		for row, v := range numbers[from:to] {
			if i := int64(v); float64(i) == v {
				low, high, codes[row] = min(low, i), max(high, i), int32(i-base)
			} else if r.gaps, codes[row] = true, absent; !math.IsNaN(v) {
				r.whole = false
				return
			}
		}
		r.low, r.high = float64(low), float64(high)
	})
	all := parts[0]
	for _, r := range parts {
		all = wholeRange{min(all.low, r.low), max(all.high, r.high), all.whole && r.whole, all.gaps || r.gaps}
	}
	all.whole = all.whole && all.low <= all.high && -largestExact <= all.low && all.high <= largestExact
	return all
}

// offsets codes each integer in the range by its distance from the lowest, and all else as absent.
func (r wholeRange) offsets(numbers []float64, codes []int32) {
	low, span := int64(r.low), uint64(r.high-r.low)
	parallel.Spans(len(numbers), grain, func(from, to int) {
		codes := codes[from:to]
		for i, v := range numbers[from:to] {
			if whole := int64(v); float64(whole) == v && uint64(whole-low) <= span {
				codes[i] = int32(whole - low)
			} else {
				codes[i] = absent
			}
		}
	})
}
