package stats

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// A sortedSample is the values of one stratum, of which a quantile is wanted.
type sortedSample struct {
	stratum int
	values  []float64
	level   float64
}

// A quantileResampler needs no resamples: the k-th smallest of n uniform numbers has a beta
// distribution, and points at the k-th smallest value of a resample. Each quantile must be of all
// the rows of a stratum of its own, so that they are independent.
type quantileResampler struct {
	population
	samples []sortedSample
}

func quantilesFor(p population, calls []call) (summaryResampler, bool) {
	r := quantileResampler{population: p}
	for _, c := range calls {
		if c.function != "median" && c.function != "quantile" || p.rowsOf != nil {
			return nil, false
		}
		x := c.arguments[0]
		sample := sortedSample{values: present(x), level: 0.5}
		if c.function == "quantile" {
			sample.level = c.arguments[1][0]
		}
		sample.stratum = slices.IndexFunc(p.strata, func(rows []int32) bool {
			return len(rows) == len(sample.values) && !slices.ContainsFunc(rows, func(row int32) bool { return math.IsNaN(x[row]) })
		})
		if sample.stratum < 0 || len(sample.values) < 2 || slices.ContainsFunc(r.samples, func(s sortedSample) bool { return s.stratum == sample.stratum }) {
			return nil, false
		}
		slices.Sort(sample.values)
		r.samples = append(r.samples, sample)
	}
	return r, true
}

// position gives the place of the quantile among n sorted values, and its way to the next.
func (s sortedSample) position(n int) (below int, fraction float64) {
	whole, fraction := math.Modf(s.level * float64(n-1))
	return int(whole), fraction
}

func (s sortedSample) between(below, above int, fraction float64) float64 {
	if fraction == 0 {
		return s.values[below]
	}
	return (1-fraction)*s.values[below] + fraction*s.values[above]
}

func (r quantileResampler) draw(ctx context.Context, s settings) ([][]float64, error) {
	const cost = 32 // of a draw, in values picked
	summaries := zeroLists(len(r.samples), s.draws)
	return summaries, s.inBatches(ctx, s.draws, cost, func(from, to int, source *stream) error {
		random := rand.New(source)
		for i, sample := range r.samples {
			n := len(sample.values)
			below, fraction := sample.position(n)
			// Sorted uniform numbers are the running sums of n + 1 exponential ones, over their total.
			before, after := distuv.Gamma{Alpha: float64(below + 1), Beta: 1, Src: source}, distuv.Gamma{Alpha: float64(n - below - 1), Beta: 1, Src: source}
			for draw := from; draw < to; draw++ {
				first := before.Rand()
				second := first + random.ExpFloat64()
				total := second
				if after.Alpha > 0 {
					total += after.Rand()
				}
				scale := float64(n) / total
				summaries[i][draw] = sample.between(min(int(first*scale), n-1), min(int(second*scale), n-1), fraction)
			}
		}
		return nil
	})
}

// jackknife takes a stratum's units in the order of their values.
func (r quantileResampler) jackknife() [][]float64 {
	summaries := make([][]float64, len(r.samples))
	for i, sample := range r.samples {
		below, fraction := sample.position(len(sample.values))
		whole := sample.between(below, below+1, fraction)
		below, fraction = sample.position(len(sample.values) - 1)
		for stratum, units := range r.strata {
			for omitted := range units {
				value := whole
				if stratum == sample.stratum {
					value = sample.between(below+oneIf(omitted <= below), below+1+oneIf(omitted <= below+1), fraction)
				}
				summaries[i] = append(summaries[i], value)
			}
		}
	}
	return summaries
}
