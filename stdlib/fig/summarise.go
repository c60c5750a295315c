package fig

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
)

// A condition holds a series' values at one position: one for each row, or with Per for each unit.
type condition struct {
	position float64
	values   []float64
	units    []int
}

// conditions returns those of each series, in order of position.
func (s *sketch) conditions() ([][]condition, error) {
	if s.axes[s.measured].categorical {
		return nil, fmt.Errorf("a mean needs numbers, but columns %q and %q are both categories", s.layer.x, s.layer.y)
	}
	all := make([][]condition, len(s.series))
	for i, series := range s.series {
		if all[i] = s.categoriesOfUnits(series); all[i] != nil {
			continue
		}
		var positions numbering
		ids := make([]int32, len(series.at[s.measured]))
		for row, position := range series.at[s.measured.other()] {
			ids[row] = positions.of(position)
		}
		for id, rows := range rowsOfEach(ids, len(positions.values)) {
			c := condition{position: positions.values[id], values: gather(series.at[s.measured], rows)}
			if series.units != nil {
				c.values, c.units = unitMeans(c.values, gather(series.units, rows))
			}
			all[i] = append(all[i], c)
		}
		slices.SortFunc(all[i], func(a, b condition) int { return cmp.Compare(a.position, b.position) })
	}
	return all, nil
}

// categoriesOfUnits finds the conditions in one pass where there are many rows for each category
// and unit, as there are of trials. Otherwise it returns nil.
func (s *sketch) categoriesOfUnits(of series) (all []condition) {
	along := s.measured.other()
	if of.units == nil || !s.axes[along].categorical {
		return nil
	}
	categories, units := len(s.axes[along].categories.names), slices.Max(of.units)+1
	if categories*units > len(of.units) {
		return nil
	}
	totals := make([]struct{ sum, count float64 }, categories*units)
	positions, values := of.at[along], of.at[s.measured]
	for row, unit := range of.units {
		total := &totals[int(positions[row])*units+unit]
		total.sum += values[row]
		total.count++
	}
	for category := range categories {
		c := condition{position: float64(category)}
		for unit, total := range totals[category*units:][:units] {
			if total.count > 0 {
				c.values, c.units = append(c.values, total.sum/total.count), append(c.units, unit)
			}
		}
		if c.values != nil {
			all = append(all, c)
		}
	}
	return all
}

// unitMeans averages the values of each unit, and returns the units in rising order.
func unitMeans(values []float64, units []int) (means []float64, distinct []int) {
	var n numbering
	var sums, counts []float64
	for i, unit := range units {
		id := n.of(float64(unit))
		if int(id) == len(sums) {
			sums, counts = append(sums, 0), append(counts, 0)
		}
		sums[id] += values[i]
		counts[id]++
	}
	for _, unit := range slices.Sorted(slices.Values(n.values)) {
		means, distinct = append(means, sums[n.of(unit)]/counts[n.of(unit)]), append(distinct, int(unit))
	}
	return means, distinct
}

// removeUnitMeans changes the values in place, as the comment on Within says.
func removeUnitMeans(conditions []condition, unit string) error {
	var groups [][]condition // each of the same units
	groupOf := map[int]int{} // by unit, from 1
	for _, c := range conditions {
		if !slices.ContainsFunc(c.units, func(u int) bool { return groupOf[u] > 0 }) {
			groups = append(groups, nil)
			for _, u := range c.units {
				groupOf[u] = len(groups)
			}
		}
		k := groupOf[c.units[0]] - 1
		if k < 0 || groups[k] != nil && !slices.Equal(c.units, groups[k][0].units) {
			return fmt.Errorf("Within(%[1]q) needs every %[1]s in every condition of their group; use Per(%[1]q) where they differ", unit)
		}
		groups[k] = append(groups[k], c)
	}
	if len(groups) > 1 && len(groups) == len(groupOf) {
		return fmt.Errorf("Within(%[1]q) needs every %[1]s in every condition, but no two share one", unit)
	}
	for _, group := range groups {
		if len(group) > 1 {
			removeMeansOfGroup(group)
		} else if len(conditions) > 1 {
			return fmt.Errorf("Within(%[1]q) needs each %[1]s in more than one condition; use Per(%[1]q)", unit)
		}
	}
	return nil
}

func removeMeansOfGroup(conditions []condition) {
	m := float64(len(conditions))
	overall := make([]float64, len(conditions[0].units))
	for _, c := range conditions {
		for i, value := range c.values {
			overall[i] += value / m
		}
	}
	grandMean := summary.Mean(overall)
	for _, c := range conditions {
		mean := summary.Mean(c.values)
		for i, value := range c.values {
			c.values[i] = mean + (value-overall[i]-mean+grandMean)*math.Sqrt(m/(m-1))
		}
	}
}

// A margin is half the length of the interval around the mean of two or more values.
type margin func(l layer, values []float64) float64

func standardDeviation(l layer, values []float64) float64 {
	if l.population {
		return summary.PopulationSD(values)
	}
	return summary.SD(values)
}

func standardError(l layer, values []float64) float64 {
	return standardDeviation(l, values) / math.Sqrt(float64(len(values)))
}

func confidenceMargin(l layer, values []float64) float64 {
	return l.criticalT(len(values)-1) * summary.SEM(values)
}

func (l layer) criticalT(freedom int) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: float64(freedom)}.Quantile((1 + l.level) / 2)
}
