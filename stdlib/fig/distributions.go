package fig

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
)

const (
	maxBins       = 10_000
	maxChosenBins = 200
)

// extremes returns the least and greatest values, and whether all are whole numbers.
func extremes(samples ...[]float64) (least, most float64, whole bool) {
	least, most, whole = edge, -edge, true
	for _, values := range samples {
		for _, value := range values {
			if value < least {
				least = value
			}
			if value > most {
				most = value
			}
			whole = whole && value == math.Floor(value)
		}
	}
	return least, most, whole
}

// quartiles reorders the values.
func quartiles(values []float64) (lower, median, upper float64) {
	return summary.SelectQuantile(values, 0.25), summary.SelectQuantile(values, 0.5), summary.SelectQuantile(values, 0.75)
}

// binEdges follows the comment on [Figure.Histogram]. There must be at least one value.
func (l layer) binEdges(samples [][]float64) ([]float64, error) {
	least, most, whole := extremes(samples...)
	if tooClose(least, most) {
		room := max(0.5, math.Abs(least)*1e-6)
		least, most, whole = least-room, most+room, false
		if l.bins == nil && l.binWidth == nil {
			return []float64{least, most}, nil
		}
	}
	steps := func(first, width, count float64) ([]float64, error) {
		if !(count >= 1 && count <= maxBins) {
			return nil, fmt.Errorf("there would be %v bins, and there must be from 1 to %d", count, maxBins)
		}
		edges := floats.Span(make([]float64, int(count)+1), first, first+width*count)
		edges[0], edges[int(count)] = min(first, least), max(edges[int(count)], most)
		return edges, nil
	}
	switch {
	case l.bins != nil:
		return steps(least, (most-least)/float64(*l.bins), float64(*l.bins))
	case l.binWidth != nil:
		width := *l.binWidth
		first := math.Floor(least / width)
		if !(width > 0 && drawable(width)) {
			return nil, fmt.Errorf("BinWidth(%v) is not above zero", width)
		}
		return steps(first*width, width, math.Floor(most/width)-first+1)
	case whole && most-least <= 30:
		return steps(least-0.5, 1, most-least+1)
	}
	width := most - least
	count := 0
	for _, values := range samples {
		count += len(values)
	}
	n := float64(count)
	// Freedman and Diaconis's rule narrows the bins until they reach NumPy's limit or ours.
	if finest := width / min(2*math.Sqrt(n), maxChosenBins); finest < width/(math.Log2(n)+1) {
		pooled := slices.Concat(samples...)
		spread := summary.SelectQuantile(pooled, 0.75) - summary.SelectQuantile(pooled, 0.25)
		width = min(width/(math.Log2(n)+1), max(2*spread/math.Cbrt(n), finest))
	} else {
		width /= math.Log2(n) + 1
	}
	if whole { // or some bins would hold more possible values than others
		width = math.Ceil(width)
		return steps(least-0.5, width, math.Ceil((most-least+1)/width))
	}
	bins := min(math.Ceil((most-least)/width), maxChosenBins)
	return steps(least, (most-least)/bins, bins)
}

// countBins counts from each edge up to the next, and includes the last edge.
func countBins(values, edges []float64) (counts []float64, outside int) {
	last := len(edges) - 2
	counts = make([]float64, last+1)
	least, most := edges[0], edges[last+1]
	rate := float64(last+1) / (most - least)
	for _, value := range values {
		if value < least || value > most {
			outside++
			continue
		}
		bin := min(int((value-least)*rate), last)
		if value < edges[bin] || value >= edges[bin+1] {
			bin = min(sort.Search(len(edges), func(i int) bool { return edges[i] > value })-1, last)
		}
		counts[bin]++
	}
	return counts, outside
}

// kernelDensity estimates with Gaussians, from reach bandwidths below the values to as far above.
// It returns nothing for values that do not vary.
func (l layer) kernelDensity(values []float64, reach float64) (at, density []float64, err error) {
	n := float64(len(values))
	bandwidth := summary.SD(values) * math.Pow(n, -0.2)
	if l.bandwidth != nil {
		if bandwidth = *l.bandwidth; !(bandwidth > 0 && drawable(bandwidth)) {
			return nil, nil, fmt.Errorf("Bandwidth(%v) is not above zero", bandwidth)
		}
	}
	least, most, _ := extremes(values)
	from, to := least-reach*bandwidth, most+reach*bandwidth
	if !(bandwidth > 0) || tooClose(from, to) {
		return nil, nil, nil
	}
	widths := (to - from) / bandwidth
	if widths > 1e5 {
		return nil, nil, errors.New("the bandwidth is under a hundred-thousandth of the range of the values")
	}
	var centres, weights []float64
	if cells := int(32*widths) + 2; cells < len(values) {
		// Sharing each value between two points of a fine grid changes the result by about 1 in 10,000.
		centres, weights = floats.Span(make([]float64, cells), from, to), make([]float64, cells)
		rate := float64(cells-1) / (to - from)
		for _, value := range values {
			place := (value - from) * rate
			cell := min(int(place), cells-2)
			weights[cell] += float64(cell+1) - place
			weights[cell+1] += place - float64(cell)
		}
	} else {
		centres, weights = slices.Sorted(slices.Values(values)), slices.Repeat([]float64{1}, len(values))
	}
	at = floats.Span(make([]float64, max(100, int(4*widths))), from, to)
	density = make([]float64, len(at))
	for i, x := range at {
		for k := sort.SearchFloat64s(centres, x-6*bandwidth); k < len(centres) && centres[k] <= x+6*bandwidth; k++ {
			if z := (x - centres[k]) / bandwidth; weights[k] != 0 {
				density[i] += weights[k] * math.Exp(-z*z/2)
			}
		}
		density[i] /= n * bandwidth * math.Sqrt(2*math.Pi)
	}
	return at, density, nil
}

// A box is Tukey's summary: whiskers reach the last values within 1.5 box lengths of the box.
type box struct {
	low, lower, median, upper, high float64
	outliers                        []float64
}

func boxOf(values []float64) (b box) {
	b.lower, b.median, b.upper = quartiles(slices.Clone(values))
	b.low, b.high = b.lower, b.upper
	fence := 1.5 * (b.upper - b.lower)
	for _, value := range values {
		switch {
		case value < b.lower-fence || value > b.upper+fence:
			b.outliers = append(b.outliers, value)
		case value < b.low:
			b.low = value
		case value > b.high:
			b.high = value
		}
	}
	return b
}
