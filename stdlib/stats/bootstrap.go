package stats

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Bootstrap gives the percentile interval of a statistic, which is any expression that
// [table.Table.Summarise] takes, by resampling rows with replacement:
//
//	stats.Bootstrap(ctx, observers, "median(threshold)")
//	stats.Bootstrap(ctx, images, "cor(rating, prediction)", stats.Seed(7))
//
// Rows must be the independent units: summarise each observer's trials first. The result has n
// (the rows), the estimate from the data themselves, its interval from low to high, and the
// standard error se. It is an error if the statistic is not defined in every resample.
//
// Reference: Efron (1979), Annals of Statistics 7, 1–26.
func Bootstrap(ctx context.Context, data *table.Table, statistic string, options ...Option) (*Result, error) {
	accepted := []string{"Confidence", "Draws", "Seed", "Strata"}
	return analysis{"Bootstrap", accepted}.run(data, options, func(data *table.Table, s settings) (*table.Table, error) {
		estimate := data.Summarise("estimate", statistic).Value("estimate")
		if !isFinite(estimate) {
			return nil, fmt.Errorf("%s is not defined for these data", statistic)
		}
		draws, err := s.resampleRows(ctx, data, statistic)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(draws, func(v float64) bool { return !isFinite(v) }) {
			return nil, fmt.Errorf("%s is not defined in some resamples; there are too few distinct rows, or groups need stats.Strata", statistic)
		}
		if summary.Constant(draws) {
			return nil, fmt.Errorf("%s is the same in every resample, so the bootstrap tells nothing", statistic)
		}
		low, high := s.percentiles(draws)
		return resultRow(cell{"n", float64(data.Len())}, cell{"estimate", estimate},
			cell{"low", low}, cell{"high", high}, cell{"se", summary.SD(draws)}), nil
	})
}

func isFinite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

func (s settings) random() *rand.Rand { return rand.New(rand.NewPCG(s.seed, 0)) }

func (s settings) percentiles(draws []float64) (low, high float64) {
	return summary.Quantile(draws, (1-s.confidence)/2), summary.Quantile(draws, (1+s.confidence)/2)
}

// resampleRows computes the statistic for many resamples at once, as the groups of one table.
func (s settings) resampleRows(ctx context.Context, data *table.Table, statistic string) ([]float64, error) {
	const (
		batchRows = 1 << 14 // small enough to stay in the cache
		label     = "\x00resample"
	)
	strata := data.GroupBy(s.strata...).Tables()
	data = table.Stack(strata...)
	random := s.random()
	draws := make([]float64, 0, s.draws)
	var rows, labels []int
	for len(draws) < s.draws {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		rows, labels = rows[:0], labels[:0]
		for draw := range min(s.draws-len(draws), 1+batchRows/data.Len()) {
			start := 0
			for _, stratum := range strata {
				for range stratum.Len() {
					rows, labels = append(rows, start+random.IntN(stratum.Len())), append(labels, draw)
				}
				start += stratum.Len()
			}
		}
		batch := data.Take(rows...).Put(table.Ints(label, labels...))
		draws = append(draws, batch.GroupBy(label).Summarise("value", statistic).Col("value").Floats()...)
	}
	return draws, nil
}

// bootstrapDifference gives the interval of the first sample's mean, less that of any second.
func (s settings) bootstrapDifference(samples [][]float64) (low, high float64, err error) {
	random := s.random()
	draws := make([]float64, s.draws)
	for i := range draws {
		if err := s.bootstrap.Err(); err != nil {
			return 0, 0, err
		}
		sign := 1.0
		for _, sample := range samples {
			sum := 0.0
			for range sample {
				sum += sample[random.IntN(len(sample))]
			}
			draws[i] += sign * sum / float64(len(sample))
			sign = -1
		}
	}
	low, high = s.percentiles(draws)
	return low, high, nil
}
