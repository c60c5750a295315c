package stats

import (
	"context"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A tableResampler serves any statistic: it builds many resamples as the groups of one table.
type tableResampler struct {
	population
	statistic  string
	exhaustive bool // take every resample once
}

// each finds the statistic in that many samples, whose units choose appends.
func (r tableResampler) each(ctx context.Context, s settings, count int, choose func(units []int32, sample int, random *stream) []int32) ([]float64, error) {
	const label = "\x00resample"
	values := make([]float64, count)
	return values, s.inBatches(ctx, count, r.data.Len(), func(from, to int, random *stream) error {
		var units []int32
		rows, labels := make([]int, 0, (to-from)*r.data.Len()), make([]float64, 0, (to-from)*r.data.Len())
		for sample := from; sample < to; sample++ {
			units = choose(units[:0], sample, random)
			for _, unit := range units {
				if r.rowsOf == nil {
					rows = append(rows, int(unit))
				} else {
					rows = append(rows, r.rowsOf[unit]...)
				}
			}
			for len(labels) < len(rows) {
				labels = append(labels, float64(sample))
			}
		}
		batch := r.data.Take(rows...).Put(table.Numbers(label, labels...))
		copy(values[from:to], batch.GroupBy(label).Summarise("value", r.statistic).Col("value").Floats())
		return nil
	})
}

func (r tableResampler) draw(ctx context.Context, s settings) ([]float64, error) {
	count := s.draws
	if r.exhaustive {
		count = int(r.resamples())
	}
	return r.each(ctx, s, count, func(units []int32, sample int, random *stream) []int32 {
		for _, stratum := range r.strata {
			for range stratum {
				choice := random.below(len(stratum))
				if r.exhaustive { // the sample's digits are its choices
					sample, choice = sample/len(stratum), sample%len(stratum)
				}
				units = append(units, stratum[choice])
			}
		}
		return units
	})
}

// jackknife leaves out random sets of units where there are many, lest its cost grow as their square.
func (r tableResampler) jackknife(ctx context.Context, s settings) ([][]float64, error) {
	const mostSets = 2000
	type omission struct{ stratum, set, sets int }
	var omissions []omission
	strata, random := make([][]int32, len(r.strata)), s.random()
	for i, stratum := range r.strata {
		strata[i] = lists.Pick(stratum, random.Perm(len(stratum)))
		sets := min(len(stratum), 1+len(stratum)*mostSets/r.units)
		for set := 0; set < sets && sets > 1; set++ {
			omissions = append(omissions, omission{i, set, sets})
		}
	}
	values, err := r.each(ctx, s, len(omissions), func(units []int32, sample int, _ *stream) []int32 {
		o := omissions[sample]
		for i, stratum := range strata {
			start, size := len(units), len(stratum)/o.sets // sets of unequal size would look like skew
			if units = append(units, stratum...); i == o.stratum {
				units = slices.Delete(units, start+o.set*size, start+(o.set+1)*size)
			}
		}
		return units
	})
	without := make([][]float64, len(strata))
	for i, o := range omissions {
		without[o.stratum] = append(without[o.stratum], values[i])
	}
	return without, err
}
