package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// mostOrdered is the number of points up to which a rank correlation tries every order.
const mostOrdered = 8

// correlate applies a test to the complete pairs of two columns.
func (a analysis) correlate(data *table.Table, x, y string, options []Option, t func(settings, points) (outcome, error)) (*Result, error) {
	return a.run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		p, err := pointsOf(data, x, y, 3)
		if err != nil {
			return nil, err
		}
		o, err := t(s, p)
		if err != nil {
			return nil, err
		}
		o.cells = slices.Insert(o.cells, 0, cell{"n", float64(len(p.x))})
		return o.row(s, "", []cell{{"dropped", float64(p.dropped)}}), nil
	})
}

// coefficient reports a correlation, whose Fisher's transform has the given variance.
func (s settings) coefficient(name string, r, variance float64, symbol string, df ...float64) outcome {
	margin := s.normalMargin(math.Sqrt(variance))
	if !isFinite(margin) || math.Abs(r) > 1-roundoff { // too few points, or none off the line
		margin = math.NaN()
	}
	low, high := math.Tanh(math.Atanh(r)-margin), math.Tanh(math.Atanh(r)+margin)
	if len(df) > 0 {
		symbol += "(" + apaCount(df[0]) + ")"
	}
	return outcome{
		cells:  []cell{{name, r}, {"low", low}, {"high", high}},
		before: []string{apaValue(symbol, r, apaFraction), s.apaInterval(low, high, apaFraction)},
	}
}

func tOfCorrelation(r, n float64) float64 { return r * math.Sqrt((n-2)/((1-r)*(1+r))) }

// Pearson tests the correlation between two columns:
//
//	t = r √((n − 2) / (1 − r²)), on n − 2 degrees of freedom.
//
// The result has n, r, its interval from low to high by Fisher's transform (missing when n is 3 or
// r is ±1), t, df and p.
func Pearson(data *table.Table, x, y string, options ...Option) (*Result, error) {
	return comparing("Pearson", "Confidence").correlate(data, x, y, options, func(s settings, p points) (outcome, error) {
		n, r := float64(len(p.x)), summary.Pearson(centered(p.x), centered(p.y))
		o, t := s.coefficient("r", r, 1/(n-3), italic("r"), n-2), tOfCorrelation(r, n)
		o.cells, o.p = append(o.cells, cell{"t", t}, cell{"df", n - 2}), s.p(tTails(t, n-2))
		return o, nil
	})
}

// Spearman tests the correlation between the ranks of two columns. The result has n, r, low, high
// and p. For up to 8 points p is exact. Beyond that it is as in [Pearson], but never below the chance
// of one order, 1/n! for each side. The interval takes the variance of Fisher's transform to be
// (1 + r²/2) / (n − 3).
//
// Reference: Bonett and Wright (2000), Psychometrika 65, 23–28, for the interval.
func Spearman(data *table.Table, x, y string, options ...Option) (*Result, error) {
	return comparing("Spearman", "Confidence").correlate(data, x, y, options, func(s settings, p points) (outcome, error) {
		xs, ys := ranks(p.x, 0), ranks(p.y, 0)
		n, r := float64(len(xs)), summary.Pearson(xs, ys)
		chances, oneOrder := tTails(tOfCorrelation(r, n), n-2), 1/math.Gamma(n+1)
		chances = tails{max(chances.atMost, oneOrder), max(chances.atLeast, oneOrder)}
		if n <= mostOrdered {
			chances = orderTails(ys, 0, func(ys []float64) float64 { return floats.Dot(xs, ys) })
		}
		o := s.coefficient("r", r, (1+r*r/2)/(n-3), italic("rₛ"), n-2)
		o.p, o.exactness = s.p(chances), []bool{n <= mostOrdered}
		return o, nil
	})
}

// Kendall tests τ-b: the pairs of rows that two columns put in the same order, less those in the
// opposite order, over the geometric mean of the numbers of pairs that each column does not tie.
// The result has n, tau, low, high and p, which is exact for up to 33 points without ties or 8 with,
// and otherwise from the normal distribution. The interval takes the variance of Fisher's transform
// to be 0.437 / (n − 4).
//
// References: Kendall (1945), Biometrika 33, 239–251; Fieller, Hartley and Pearson (1957),
// Biometrika 44, 470–481, for the interval.
func Kendall(data *table.Table, x, y string, options ...Option) (*Result, error) {
	const mostUntied = 33
	return comparing("Kendall", "Confidence").correlate(data, x, y, options, func(s settings, p points) (outcome, error) {
		xs, ys := ranks(p.x, 0), ranks(p.y, 0)
		n, all, tiesX, tiesY := float64(len(xs)), tiesOf(ones(len(xs))), tiesOf(xs), tiesOf(ys)
		agreement := newConcordance(xs)
		excess, exact := agreement.with(ys), true
		var chances tails
		switch {
		case tiesX.pairs+tiesY.pairs == 0 && n <= mostUntied:
			chances = tailsOfCounts(ordersByInversions(len(xs)), int(excess+all.pairs/2)/2)
		case n <= mostOrdered:
			chances = orderTails(ys, 0, agreement.with)
		default:
			variance := (all.spread-tiesX.spread-tiesY.spread)/18 + tiesX.triples*tiesY.triples/(9*all.triples) + tiesX.pairs*tiesY.pairs/(2*all.pairs)
			chances, exact = tTails(excess/math.Sqrt(variance), math.Inf(1)), false
		}
		tau := max(-1, min(1, 2*excess/math.Sqrt((all.pairs-tiesX.pairs)*(all.pairs-tiesY.pairs))))
		o := s.coefficient("tau", tau, 0.437/(n-4), "τ")
		o.p, o.exactness = s.p(chances), []bool{exact}
		return o, nil
	})
}

// ties sums t(t − 1), t(t − 1)(t − 2) and t(t − 1)(2t + 5) over each set of t equal ranks.
type ties struct{ pairs, triples, spread float64 }

func tiesOf(ranks []float64) (sums ties) {
	counts := make([]float64, len(ranks)+1)
	for _, rank := range ranks {
		counts[int(rank)]++
	}
	for _, t := range counts {
		sums = ties{sums.pairs + t*(t-1), sums.triples + t*(t-1)*(t-2), sums.spread + t*(t-1)*(2*t+5)}
	}
	return sums
}

// A concordance counts pairs in n log n steps. gonum's Kendall takes n², and knows no ties.
type concordance struct {
	x     []float64
	order []int // of rising x
	seen  []int // a Fenwick tree of the ranks of y so far
}

func newConcordance(x []float64) concordance {
	c := concordance{x, make([]int, len(x)), make([]int, len(x)+1)}
	for i := range c.order {
		c.order[i] = i
	}
	slices.SortFunc(c.order, func(a, b int) int { return cmp.Compare(x[a], x[b]) })
	return c
}

// with returns the concordant pairs less the discordant.
func (c concordance) with(y []float64) float64 {
	clear(c.seen)
	upTo := func(rank int) (count int) {
		for ; rank > 0; rank &= rank - 1 {
			count += c.seen[rank]
		}
		return count
	}
	excess, entered := 0, 0
	for _, row := range c.order {
		for ; c.x[c.order[entered]] < c.x[row]; entered++ {
			for rank := int(y[c.order[entered]]); rank < len(c.seen); rank += rank & -rank {
				c.seen[rank]++
			}
		}
		excess += upTo(int(y[row])-1) - (entered - upTo(int(y[row])))
	}
	return float64(excess)
}

// ordersByInversions counts the orders of n things that have each number of pairs the wrong way round.
func ordersByInversions(n int) []float64 {
	ways := []float64{1}
	for placed := 1; placed < n; placed++ {
		more := make([]float64, len(ways)+placed)
		for passed := range placed + 1 {
			floats.Add(more[passed:passed+len(ways)], ways)
		}
		ways = more
	}
	return ways
}
