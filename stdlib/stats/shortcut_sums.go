package stats

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
)

// The sums over rows from which summaries follow, of arguments x and y less their medians.
const (
	sumOne = iota
	sumX
	sumXX
	sumY
	sumYY
	sumXY
)

// A sumFormula needs the sums up to its last, and gives the summary in each resample.
type sumFormula struct {
	arguments, last int
	apply           func(into []float64, sums [][]float64, origin float64)
}

// Nothing is inlined into a function literal at package level, so the formulas are declared.
var sumFormulas = map[string]sumFormula{
	"mean":  {1, sumX, meansOf},
	"sum":   {1, sumX, totalsOf},
	"sd":    {1, sumXX, spread{lost: 1}.of},
	"sdpop": {1, sumXX, spread{}.of},
	"sem":   {1, sumXX, spread{lost: 1, perValue: 1}.of},
	"cor":   {2, sumXY, correlationsOf},
}

func meansOf(into []float64, sums [][]float64, origin float64) {
	floats.AddConst(origin, floats.DivTo(into, sums[sumX], sums[sumOne]))
}

func totalsOf(into []float64, sums [][]float64, origin float64) {
	for i, n := range sums[sumOne] {
		into[i] = sums[sumX][i] + n*origin + 0/n // missing if there is nothing to sum
	}
}

func correlationsOf(into []float64, sums [][]float64, _ float64) {
	for i, n := range sums[sumOne] {
		x, y := sums[sumX][i], sums[sumY][i]
		into[i] = math.NaN()
		if both := math.Sqrt(scatterOf(n, x, sums[sumXX][i])) * math.Sqrt(scatterOf(n, y, sums[sumYY][i])); both > 0 {
			into[i] = max(-1, min(1, (sums[sumXY][i]-x*y/n)/both))
		}
	}
}

// A spread is √(scatter / (n − lost)), over √n if perValue is 1.
type spread struct{ lost, perValue float64 }

func (s spread) of(into []float64, sums [][]float64, _ float64) {
	x, squares := sums[sumX], sums[sumXX]
	for i, n := range sums[sumOne] {
		into[i] = math.Sqrt(scatterOf(n, x[i], squares[i]) / ((n - s.lost) * (1 + s.perValue*(n-1))))
	}
}

// scatterOf is the sum of squares about the mean, and exactly zero for equal values.
func scatterOf(n, sum, squares float64) float64 {
	if scatter := squares - sum*sum/n; !(scatter <= 1e-13*squares) {
		return scatter
	}
	return 0
}

// A sumResampler adds up each unit's share of the sums, so subjects cost no more than rows.
type sumResampler struct {
	population
	formulas []sumFormula
	origins  []float64
	shares   [][]float64 // by sum, for one formula after another, and by unit
}

func sumsFor(p population, calls []call) (summaryResampler, bool) {
	r := sumResampler{population: p}
	for _, c := range calls {
		formula, known := sumFormulas[c.function]
		if !known || formula.arguments != len(c.arguments) {
			return nil, false
		}
		x, y := c.arguments[0], c.arguments[len(c.arguments)-1]
		originX, originY := middle(x), 0.0
		if formula.arguments > 1 {
			originY = middle(y)
		}
		shares := zeroLists(formula.last+1, p.units)
		for unit := range p.units {
			rows := []int{unit}
			if p.rowsOf != nil {
				rows = p.rowsOf[unit]
			}
			for _, row := range rows {
				if math.IsNaN(x[row]) || math.IsNaN(y[row]) {
					continue
				}
				dx, dy := x[row]-originX, y[row]-originY
				terms := [...]float64{1, dx, dx * dx, dy, dy * dy, dx * dy}
				for i := range shares {
					shares[i][unit] += terms[i]
				}
			}
		}
		r.formulas, r.origins, r.shares = append(r.formulas, formula), append(r.origins, originX), append(r.shares, shares...)
	}
	return r, true
}

// middle is a value that an outlier cannot drag from the rest.
func middle(values []float64) float64 {
	if values = present(values); len(values) == 0 {
		return 0
	}
	return summary.SelectQuantile(values, 0.5)
}

// summarize fills part of each call's list.
func (r sumResampler) summarize(summaries [][]float64, from, to int, sums [][]float64) {
	for i, formula := range r.formulas {
		formula.apply(summaries[i][from:to], sums, r.origins[i])
		sums = sums[formula.last+1:]
	}
}

func (r sumResampler) draw(ctx context.Context, s settings) ([][]float64, error) {
	var lotteries []lottery
	for _, stratum := range r.strata {
		lotteries = append(lotteries, lotteryOf(r.shares, stratum, len(r.strata)))
	}
	summaries := zeroLists(len(r.formulas), s.draws)
	return summaries, s.inBatches(ctx, s.draws, r.units, func(from, to int, random *stream) error {
		sums := zeroLists(len(r.shares), to-from)
		for _, l := range lotteries {
			l.addTo(sums, random)
		}
		r.summarize(summaries, from, to, sums)
		return nil
	})
}

// jackknife adds what comes before a unit to what comes after it, since subtracting an outlier from
// the total would lose the rest.
func (r sumResampler) jackknife() [][]float64 {
	order, sums := slices.Concat(r.strata...), zeroLists(len(r.shares), r.units)
	for i, shares := range r.shares {
		before, after := 0.0, 0.0
		for front, unit := range order {
			back := len(order) - 1 - front
			sums[i][front] += before
			sums[i][back] += after
			before, after = before+shares[unit], after+shares[order[back]]
		}
	}
	summaries := zeroLists(len(r.formulas), r.units)
	r.summarize(summaries, 0, r.units, sums)
	return summaries
}
