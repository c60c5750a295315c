package stats

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Bootstrap gives the interval of a statistic, which is any expression that
// [table.Table.Summarise] takes, by resampling rows with replacement:
//
//	stats.Bootstrap(ctx, observers, "median(threshold)", stats.BCa())
//	stats.Bootstrap(ctx, trials, "cor(rating, prediction)", stats.Subject("observer"))
//
// What is resampled must be independent: with [Subject] it is whole subjects, each with all its
// rows. The result has n (the rows or subjects), the estimate from the data themselves, its
// interval from low to high, and the standard error se. The interval is of percentiles, or with
// [BCa] corrected for bias and skew. If there are no more possible resamples than [Draws], each is
// taken once and the result is exact. It is an error if the statistic is not defined in them all.
//
// Reference: Efron (1979), Annals of Statistics 7, 1–26.
func Bootstrap(ctx context.Context, data *table.Table, statistic string, options ...Option) (*Result, error) {
	accepted := append([]string{"Confidence", "Strata", "Subject"}, bootstrapOptions...)
	return analysis{"Bootstrap", accepted}.run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		p, err := s.populationOf(data)
		if err != nil {
			return nil, err
		}
		b, err := s.bootstrap(ctx, p, statistic)
		if err != nil {
			return nil, err
		}
		row := resultRow(cell{"n", float64(p.units)}, cell{"estimate", b.estimate}, cell{"low", b.low}, cell{"high", b.high}, cell{"se", b.se})
		return say(row.Put(table.Bools("exact", b.exact)), "",
			apaValue(statistic, b.estimate, apaMeasure), s.bootstrapKind()+s.apaInterval(b.low, b.high, apaMeasure)), nil
	})
}

func (s settings) bootstrapKind() string {
	if s.has("BCa") {
		return "BCa bootstrap "
	}
	return "bootstrap "
}

// bootstrapDifference gives the interval of the mean of a, less that of any b.
func (s settings) bootstrapDifference(ctx context.Context, a, b []float64) (low, high float64, err error) {
	missing := func(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }
	data := table.New(table.Numbers("a", slices.Concat(a, missing(len(b)))...), table.Numbers("b", slices.Concat(missing(len(a)), b)...))
	p, statistic := population{data: data, units: data.Len(), strata: [][]int32{sequence(0, len(a))}}, "mean(a)"
	if len(b) > 0 {
		p.strata, statistic = append(p.strata, sequence(len(a), data.Len())), "mean(a) - mean(b)"
	}
	result, err := s.bootstrap(ctx, p, statistic)
	return result.low, result.high, err
}

func sequence(from, to int) []int32 {
	numbers := make([]int32, to-from)
	for i := range numbers {
		numbers[i] = int32(from + i)
	}
	return numbers
}

// A population is what a bootstrap draws from: units, which are rows or subjects, in strata.
type population struct {
	data   *table.Table
	units  int
	rowsOf [][]int // of each subject; nil if the units are rows
	strata [][]int32
}

func (s settings) populationOf(data *table.Table) (population, error) {
	p, units, keys := population{data: data, units: data.Len()}, data, s.list("Strata")
	if s.has("Subject") {
		subjects := rosterOf(data, chosen(s, "Subject", ""))
		if slices.Contains(subjects.codes, -1) {
			return p, unlabeled(subjects.name)
		}
		p.units, p.rowsOf = subjects.count, make([][]int, subjects.count)
		for row, subject := range subjects.codes {
			p.rowsOf[subject] = append(p.rowsOf[subject], row)
		}
		var err error
		if units, err = traits(data, subjects, keys...); err != nil {
			return p, err
		}
	}
	if len(keys) == 0 {
		p.strata = [][]int32{sequence(0, p.units)}
		return p, nil
	}
	const position = "\x00unit"
	for _, stratum := range units.Select(keys...).Put(table.Range(position, p.units)).GroupBy(keys...).Tables() {
		var members []int32
		for _, unit := range stratum.Col(position).Floats() {
			members = append(members, int32(unit))
		}
		p.strata = append(p.strata, members)
	}
	return p, nil
}

// resamples is the number that are possible.
func (p population) resamples() float64 {
	count := 1.0
	for _, stratum := range p.strata {
		count *= math.Pow(float64(len(stratum)), float64(len(stratum)))
	}
	return count
}

// A resampler finds a statistic in resamples of a population.
type resampler interface {
	// draw does so for random ones.
	draw(ctx context.Context, s settings) ([]float64, error)
	// jackknife does so, stratum by stratum, without each unit or each of some equal sets of units.
	jackknife(ctx context.Context, s settings) ([][]float64, error)
}

type bootstrapResult struct {
	estimate, low, high, se float64
	exact                   bool
}

func (s settings) bootstrap(ctx context.Context, p population, statistic string) (b bootstrapResult, err error) {
	b = bootstrapResult{estimate: p.data.Summarise("estimate", statistic).Value("estimate"), exact: p.resamples() <= float64(s.draws)}
	if !isFinite(b.estimate) {
		return b, fmt.Errorf("%s is not defined for these data", statistic)
	}
	var method resampler = tableResampler{p, statistic, b.exact}
	if quick := shortcutFor(p, statistic); quick != nil && !b.exact {
		method = quick
	}
	draws, err := method.draw(ctx, s)
	if err != nil {
		return b, err
	}
	// Draws that equal the estimate but for rounding count half as below it.
	slack, sum, squares, twiceBelow := 10*roundoff*math.Abs(b.estimate), 0.0, 0.0, 0
	for _, v := range draws {
		v -= b.estimate
		sum, squares = sum+v, squares+v*v
	}
	n := float64(len(draws))
	switch b.se = math.Sqrt(max(0, squares-sum*sum/n) / n); {
	case !isFinite(b.se):
		return b, fmt.Errorf("%s is not defined in some resamples; there are too few distinct rows, or groups need stats.Strata", statistic)
	case summary.Negligible(b.se, b.estimate):
		return b, fmt.Errorf("%s is the same in every resample, so the bootstrap tells nothing", statistic)
	}
	levels := s.centralLevels()
	if s.has("BCa") {
		slack += 1e-12 * b.se
		for _, v := range draws {
			twiceBelow += oneIf(v < b.estimate-slack) + oneIf(v <= b.estimate+slack)
		}
		without, err := method.jackknife(ctx, s)
		if err != nil {
			return b, err
		}
		if levels, err = correctLevels(levels, float64(twiceBelow)/(2*n), acceleration(without)); err != nil {
			return b, err
		}
	}
	if b.exact { // these are the whole distribution, so there is nothing between them
		slices.Sort(draws)
		at := func(level float64) float64 { return draws[max(0, int(math.Ceil(level*n-1e-9))-1)] }
		b.low, b.high = at(levels[0]), at(levels[1])
	} else {
		b.low, b.high = summary.SelectQuantile(draws, levels[0]), summary.SelectQuantile(draws, levels[1])
	}
	return b, nil
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// acceleration is a sixth of the skewness of the units' influence on the statistic.
func acceleration(jackknife [][]float64) float64 {
	squares, cubes := 0.0, 0.0
	for _, stratum := range jackknife {
		if len(stratum) < 2 || isFinite(summary.Mean(stratum)) && summary.Constant(stratum) {
			continue
		}
		n := float64(len(stratum))
		for _, v := range centered(stratum) {
			influence := -v * (n - 1) / n
			squares, cubes = squares+influence*influence, cubes+influence*influence*influence
		}
	}
	if squares == 0 { // as for the median of tied values
		return 0
	}
	return cubes / (6 * math.Pow(squares, 1.5))
}

// correctLevels moves the percentiles for BCa, given the share of draws below the estimate.
func correctLevels(levels [2]float64, below, acceleration float64) ([2]float64, error) {
	bias := distuv.UnitNormal.Quantile(below)
	for i, level := range levels {
		z := bias + distuv.UnitNormal.Quantile(level)
		if !isFinite(z*acceleration) || acceleration*z >= 1 {
			return levels, errors.New("BCa is not defined: the resamples all fall on one side of the estimate, or it rests on single rows; use percentiles")
		}
		levels[i] = distuv.UnitNormal.CDF(bias + z/(1-acceleration*z))
	}
	return levels, nil
}
