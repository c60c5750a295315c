package stats

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Wilcoxon is the signed-rank test of whether column y tends to be larger at one of two levels, a
// and b, of the column within. Rows are paired as in [PairedT]. Differences of zero are counted in
// the column zeros and left out, and those that are equal but for rounding share their ranks.
//
// The result has a, b, n, zeros, the median of all differences a − b, W (the smaller of the sums
// of the positive and the negative ranks), z, p, and rank_biserial, the share of the ranks that is
// positive less the share that is negative. For up to 50 differences that are not zero p is exact,
// also with ties. Beyond that it is from z, which is corrected for ties and continuity.
//
// Reference: Wilcoxon (1945), Biometrics Bulletin 1, 80–83.
func Wilcoxon(data *table.Table, y, within, subject string, options ...Option) (*Result, error) {
	return comparing("Wilcoxon").paired(data, y, within, subject, options, settings.signedRank)
}

// OneSampleWilcoxon is [Wilcoxon] for the differences between column y and mu.
func OneSampleWilcoxon(data *table.Table, y string, mu float64, options ...Option) (*Result, error) {
	return comparing("OneSampleWilcoxon").oneSample(data, y, mu, options, settings.signedRank)
}

func (s settings) signedRank(x samples) (outcome, error) {
	const mostExact = 50
	differences := x.differences()
	var sizes, noise, positive []float64
	for i, difference := range differences {
		slack := x.noise + roundoff*max(math.Abs(x.a[i]), math.Abs(x.b[i]))
		if math.Abs(difference) <= slack {
			differences[i] = 0
			continue
		}
		sizes, noise, positive = append(sizes, math.Abs(difference)), append(noise, slack), append(positive, max(0, math.Copysign(1, difference)))
	}
	if len(sizes) == 0 {
		return outcome{}, errors.New("every difference is zero, so there is nothing to rank")
	}
	r := ranks(sizes, noise...)
	plus, total := floats.Dot(r, positive), floats.Sum(r)
	chances, z := rankTails(plus-total/2, math.Sqrt(sumOfSquares(r))/2)
	if len(r) <= mostExact {
		chances = signedRankTails(r, plus)
	}
	median, w := summary.SelectQuantile(differences, 0.5), min(plus, total-plus)
	return rankOutcome(outcome{
		cells:  []cell{{"zeros", float64(len(differences) - len(r))}, {"median", median}, {"W", w}},
		p:      s.p(chances),
		before: []string{apaValue(italic("Mdn"), median, apaMeasure), apaValue(italic("W"), w, apaCount)},
	}, z, 2*plus/total-1, len(r) <= mostExact), nil
}

func rankOutcome(o outcome, z, biserial float64, exact bool) outcome {
	o.cells, o.exactness, o.sizes = append(o.cells, cell{"z", z}), []bool{exact}, []cell{{"rank_biserial", biserial}}
	if !exact {
		o.before = append(o.before, apaTest(italic("z"), z))
	}
	o.after = []string{apaValue("rank-biserial "+italic("r"), biserial, apaFraction)}
	return o
}

// MannWhitney tests whether column y tends to be larger in one of two independent groups, the
// levels a and b of the column between.
//
// The result has a, b, n_a, n_b, the two medians, U (the number of pairs in which a's value is the
// larger, with ties as halves), z, p, and rank_biserial = 2U / (n_a·n_b) − 1. While n_a·n_b is at
// most 2,500, p is exact, also with ties. Beyond that it is from z, which is corrected for ties and
// continuity.
//
// Reference: Mann and Whitney (1947), Annals of Mathematical Statistics 18, 50–60.
func MannWhitney(data *table.Table, y, between string, options ...Option) (*Result, error) {
	return comparing("MannWhitney").unpaired(data, y, between, options, settings.rankSum)
}

func (s settings) rankSum(x samples) (outcome, error) {
	const mostExact = 2500
	r := ranks(slices.Concat(x.a, x.b), x.noise)
	na, nb, scatter := float64(len(x.a)), float64(len(x.b)), sumOfSquares(centered(r))
	if scatter == 0 {
		return outcome{}, errAllTied
	}
	sumA := floats.Sum(r[:len(x.a)])
	u, exact := sumA-na*(na+1)/2, na*nb <= mostExact
	chances, z := rankTails(u-na*nb/2, math.Sqrt(na*nb*scatter/((na+nb)*(na+nb-1))))
	if exact && na <= nb {
		chances = rankSumTails(r, len(x.a), sumA)
	} else if exact {
		ofB := rankSumTails(r, len(x.b), floats.Sum(r)-sumA)
		chances = tails{ofB.atLeast, ofB.atMost}
	}
	medianA, medianB := summary.SelectQuantile(x.a, 0.5), summary.SelectQuantile(x.b, 0.5)
	return rankOutcome(outcome{
		cells:  []cell{{"median_a", medianA}, {"median_b", medianB}, {"U", u}},
		p:      s.p(chances),
		before: []string{apaValue(italic("Mdn"), medianA, apaMeasure) + " and " + apaMeasure(medianB), apaValue(italic("U"), u, apaCount)},
	}, z, 2*u/(na*nb)-1, exact), nil
}

var errAllTied = errors.New("the values do not vary, so there is nothing to rank")

// KruskalWallis extends [MannWhitney] to any number of groups. The result has n, H (corrected for
// ties), df, p from the χ² distribution, and epsilon2 = H / (n − 1), the share of the ranks'
// variance that the groups explain.
//
// Reference: Kruskal and Wallis (1952), Journal of the American Statistical Association 47, 583–621.
func KruskalWallis(data *table.Table, y, between string, options ...Option) (*Result, error) {
	return analysis{"KruskalWallis", []string{"Subject"}}.run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		c, err := s.betweenSubjects(data, y, between)
		if err != nil {
			return nil, err
		}
		var pooled []float64
		var sizes []int
		for _, values := range c.values {
			if kept := present(values); len(kept) > 0 {
				pooled, sizes = append(pooled, kept...), append(sizes, len(kept))
			}
		}
		if len(sizes) < 2 || len(sizes) == len(pooled) {
			return nil, fmt.Errorf("the test needs at least 2 groups, and more values than groups; there are %d and %d", len(sizes), len(pooled))
		}
		r, explained := centered(ranks(pooled, c.noise)), 0.0
		scatter := sumOfSquares(r)
		if scatter == 0 {
			return nil, errAllTied
		}
		for _, size := range sizes {
			explained, r = explained+math.Pow(floats.Sum(r[:size]), 2)/float64(size), r[size:]
		}
		n, df, share := float64(len(pooled)), float64(len(sizes)-1), explained/scatter
		return outcome{
			cells: []cell{{"n", n}, {"H", (n - 1) * share}, {"df", df}}, p: chiSquareTail((n-1)*share, df), sizes: []cell{{"epsilon2", share}},
			before: []string{apaTest(italic("H"), (n-1)*share, df)}, after: []string{apaValue("ε²", share, apaFraction)},
		}.row(s, between, c.cells(len(c.factor.codes)-len(pooled))), nil
	})
}

// Friedman tests whether column y differs among the k levels of the column within, by ranking them
// in each subject. Rows are averaged and subjects dropped as in [RepeatedANOVA]. The result has n,
// chi2 (corrected for ties), df, p from the χ² distribution, and kendall_w = chi2 / (n·(k − 1)), the
// subjects' agreement from 0 to 1.
//
// Reference: Friedman (1937), Journal of the American Statistical Association 32, 675–701.
func Friedman(data *table.Table, y, within, subject string, options ...Option) (*Result, error) {
	return analysis{name: "Friedman"}.run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		sheet, err := scoresOf(data, y, subject, factorOf(data, within))
		if err != nil {
			return nil, err
		}
		n, k := len(sheet.completeSubjects()), len(sheet.scores)
		if k < 2 || n < 2 {
			return nil, fmt.Errorf("the test needs at least 2 levels of %q and 2 subjects measured at all of them; there are %d and %d", within, k, n)
		}
		own, sums, scatter := make([]float64, k), make([]float64, k), 0.0
		for i := range n {
			for level, scores := range sheet.scores {
				own[level] = scores[i]
			}
			r := centered(ranks(own, sheet.noise))
			floats.Add(sums, r)
			scatter += sumOfSquares(r)
		}
		if scatter == 0 {
			return nil, errAllTied
		}
		df := float64(k - 1)
		chi2 := df * sumOfSquares(sums) / scatter
		w := chi2 / (float64(n) * df)
		return outcome{
			cells: []cell{{"n", float64(n)}, {"chi2", chi2}, {"df", df}}, p: chiSquareTail(chi2, df), sizes: []cell{{"kendall_w", w}},
			before: []string{apaChiSquare(chi2, df, float64(n))}, after: []string{apaValue("Kendall’s "+italic("W"), w, apaFraction)},
		}.row(s, within, sheet.cells(sheet.subjects.count-n)), nil
	})
}

func apaChiSquare(chi2, df, n float64) string {
	return fmt.Sprintf("χ²(%s, %s = %s) = %s", apaCount(df), italic("N"), apaCount(n), apaNumber(chi2))
}
