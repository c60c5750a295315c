package stats

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// mostArrangements is the number up to which a permutation test tries them all.
const mostArrangements = 1 << 20

func permuting(name string) analysis { return comparing(name, "Draws", "Seed") }

// TwoGroupPermutation tests the difference between the means of two independent groups by dealing
// their values out anew. The result has a, b, n_a, n_b, the difference, the number of arrangements
// that were tried, and p.
//
// If there are no more than 2²⁰ arrangements, or no more than [Draws], all are tried and p is exact.
// Otherwise p counts the data themselves as one more draw, so it is never zero. A two-sided p is
// twice the smaller tail.
//
// Reference: Phipson and Smyth (2010), Statistical Applications in Genetics and Molecular Biology 9, 39.
func TwoGroupPermutation(ctx context.Context, data *table.Table, y, between string, options ...Option) (*Result, error) {
	return permuting("TwoGroupPermutation").unpaired(data, y, between, options, func(s settings, x samples) (outcome, error) {
		values, m := slices.Concat(x.a, x.b), len(x.a)
		if summary.Constant(values) {
			return outcome{}, errors.New("the values do not vary")
		}
		if values = centered(values); len(x.b) < m { // deal the smaller group
			slices.Reverse(values)
			floats.Scale(-1, values)
			m = len(x.b)
		}
		observed, slack := floats.Sum(values[:m]), x.slack(values)
		return s.permute(ctx, cell{"difference", x.meanDifference()}, apaValue("difference", x.meanDifference(), apaMeasure), arrangements{
			count: combin.GeneralizedBinomial(float64(len(values)), float64(m)), values: values, observed: observed, slack: slack,
			all: func() tails { return tailsAmong(subsetSums(nil, values, m, 0), observed, slack, 0) },
			draw: func(values []float64, random *stream) float64 {
				random.shuffle(values, m)
				return floats.Sum(values[:m])
			},
		})
	})
}

// PairedPermutation tests the mean difference between two levels of the column within by swapping
// them in any of the subjects. Rows are paired as in [PairedT], and the result is like that of
// [TwoGroupPermutation]: exact for up to 20 subjects.
func PairedPermutation(ctx context.Context, data *table.Table, y, within, subject string, options ...Option) (*Result, error) {
	return permuting("PairedPermutation").paired(data, y, within, subject, options, flipSigns(ctx))
}

// OneSamplePermutation is [PairedPermutation] for the differences between column y and mu.
func OneSamplePermutation(ctx context.Context, data *table.Table, y string, mu float64, options ...Option) (*Result, error) {
	return permuting("OneSamplePermutation").oneSample(data, y, mu, options, flipSigns(ctx))
}

func flipSigns(ctx context.Context) test {
	return func(s settings, x samples) (outcome, error) {
		values := x.differences()
		if floats.Norm(values, math.Inf(1)) <= x.noise+roundoff*x.largest() {
			return outcome{}, errors.New("every difference is zero")
		}
		// The statistic is the sum of the differences that keep their sign.
		observed, slack, mean := floats.Sum(values), x.slack(values), summary.Mean(values)
		return s.permute(ctx, cell{"difference", mean}, apaValue("difference", mean, apaMeasure), arrangements{
			count: math.Exp2(float64(len(values))), values: values, observed: observed, slack: slack,
			all: func() tails {
				sums := make([]float64, 1, 1<<len(values))
				for _, v := range values {
					sums = append(sums, sums...)
					floats.AddConst(v, sums[len(sums)/2:])
				}
				return tailsAmong(sums, observed, slack, 0)
			},
			draw: func(values []float64, random *stream) (sum float64) {
				for some := range slices.Chunk(values, 64) {
					coins := random.Uint64()
					for i, v := range some {
						sum += v * float64(int(coins>>i&1))
					}
				}
				return sum
			},
		})
	}
}

// slack is how far rounding can move a sum of some of the values, which come from the samples.
func (x samples) slack(values []float64) float64 {
	return (x.noise+roundoff*x.largest())*math.Sqrt(float64(len(values))) + 10*roundoff*floats.Norm(values, 1)
}

// CorrelationPermutation tests Pearson's r by shuffling one column. The result has n, r, and the
// rest as in [TwoGroupPermutation]: it is exact for up to 9 points.
func CorrelationPermutation(ctx context.Context, data *table.Table, x, y string, options ...Option) (*Result, error) {
	return permuting("CorrelationPermutation").correlate(data, x, y, options, func(s settings, p points) (outcome, error) {
		xs, ys := centered(p.x), centered(p.y)
		r, lengthX, lengthY := summary.Pearson(xs, ys), floats.Norm(xs, 2), floats.Norm(ys, 2)
		slack := roundoff * (floats.Norm(p.x, math.Inf(1))*lengthY + floats.Norm(p.y, math.Inf(1))*lengthX + 10*lengthX*lengthY)
		product := func(ys []float64) float64 { return floats.Dot(xs, ys) }
		return s.permute(ctx, cell{"r", r}, apaValue(italic("r"), r, apaFraction), arrangements{
			count: math.Gamma(float64(len(xs) + 1)), values: ys, observed: product(ys), slack: slack,
			all: func() tails { return orderTails(ys, slack, product) },
			draw: func(ys []float64, random *stream) float64 {
				random.shuffle(ys, len(ys))
				return product(ys)
			},
		})
	})
}

// arrangements are the ways in which some values could have fallen by chance.
type arrangements struct {
	count           float64
	values          []float64
	observed, slack float64 // a statistic within the slack of the one observed is a tie
	all             func() tails
	draw            func(values []float64, random *stream) float64 // which may reorder its copy
}

func (s settings) permute(ctx context.Context, estimate cell, said string, a arrangements) (outcome, error) {
	count := math.Round(a.count)
	exact, kind := count <= float64(max(mostArrangements, s.draws)), "exact permutation test"
	var chances tails
	if exact {
		chances = a.all()
	} else {
		count, kind = float64(s.draws), "permutation test with "+apaCount(float64(s.draws))+" draws"
		draws := make([]float64, s.draws)
		err := s.inBatches(ctx, len(draws), len(a.values), func(from, to int, random *stream) error {
			values := slices.Clone(a.values)
			for i := from; i < to; i++ {
				draws[i] = a.draw(values, random)
			}
			return nil
		})
		if err != nil {
			return outcome{}, err
		}
		chances = tailsAmong(draws, a.observed, a.slack, 1)
	}
	return outcome{
		cells: []cell{estimate, {"arrangements", count}}, p: s.p(chances), exactness: []bool{exact}, before: []string{said}, after: []string{kind},
	}, ctx.Err()
}

// tailsAmong counts the statistics on either side of the observed one, and some more that equal it.
func tailsAmong(statistics []float64, observed, slack, more float64) tails {
	t := tails{more, more}
	for _, v := range statistics {
		if v <= observed+slack {
			t.atMost++
		}
		if v >= observed-slack {
			t.atLeast++
		}
	}
	total := float64(len(statistics)) + more
	return tails{t.atMost / total, t.atLeast / total}
}

// subsetSums appends the sum of each choice of m values, plus a sum so far.
func subsetSums(sums, values []float64, m int, soFar float64) []float64 {
	if m == 0 {
		return append(sums, soFar)
	}
	for i, v := range values[:len(values)-m+1] {
		sums = subsetSums(sums, values[i+1:], m-1, soFar+v)
	}
	return sums
}

// orderTails tries a statistic on every order of the values.
func orderTails(values []float64, slack float64, statistic func([]float64) float64) tails {
	values = slices.Clone(values)
	var statistics []float64
	var arrange func(from int)
	arrange = func(from int) {
		if from == len(values)-1 {
			statistics = append(statistics, statistic(values))
			return
		}
		for i := from; i < len(values); i++ {
			values[from], values[i] = values[i], values[from]
			arrange(from + 1)
			values[from], values[i] = values[i], values[from]
		}
	}
	arrange(0)
	return tailsAmong(statistics, statistics[0], slack, 0)
}
