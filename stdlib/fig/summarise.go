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
	along := s.measured.other()
	for i, series := range s.series {
		rows := slices.Clone(series.rows)
		slices.SortStableFunc(rows, func(a, b row) int {
			return cmp.Or(cmp.Compare(a.point[along], b.point[along]), cmp.Compare(a.unit, b.unit))
		})
		for _, here := range runs(rows, func(a, b row) bool { return a.point[along] == b.point[along] }) {
			c := condition{position: here[0].point[along]}
			for _, unit := range runs(here, func(a, b row) bool { return s.layer.unit != "" && a.unit == b.unit }) {
				c.values, c.units = append(c.values, summary.Mean(coordinates(unit, s.measured))), append(c.units, unit[0].unit)
			}
			all[i] = append(all[i], c)
		}
	}
	return all, nil
}

// runs splits rows wherever two neighbours are not alike.
func runs(rows []row, alike func(a, b row) bool) (all [][]row) {
	for start, end := 0, 1; start < len(rows); end++ {
		if end == len(rows) || !alike(rows[end-1], rows[end]) {
			all, start = append(all, rows[start:end]), end
		}
	}
	return all
}

func coordinates(rows []row, d direction) []float64 {
	values := make([]float64, len(rows))
	for i, r := range rows {
		values[i] = r.point[d]
	}
	return values
}

// removeUnitMeans changes the values in place, as the comment on Within says.
func removeUnitMeans(conditions []condition, unit string) error {
	if len(conditions) < 2 {
		return nil
	}
	m := float64(len(conditions))
	unitMeans := make([]float64, len(conditions[0].units))
	for _, c := range conditions {
		if !slices.Equal(c.units, conditions[0].units) {
			return fmt.Errorf("Within(%[1]q) needs every %[1]s in every condition; use Per(%[1]q) where they differ", unit)
		}
		for i, value := range c.values {
			unitMeans[i] += value / m
		}
	}
	grandMean := summary.Mean(unitMeans)
	for _, c := range conditions {
		mean := summary.Mean(c.values)
		for i, value := range c.values {
			c.values[i] = mean + (value-unitMeans[i]-mean+grandMean)*math.Sqrt(m/(m-1))
		}
	}
	return nil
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
	return distuv.StudentsT{Sigma: 1, Nu: float64(len(values) - 1)}.Quantile((1+l.level)/2) * summary.SEM(values)
}
