package fig

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
)

const curveSamples = 400

func markLines(s *sketch) error {
	along := s.measured.other()
	needsMeans := slices.ContainsFunc(s.series, func(of series) bool {
		positions := of.at[along]
		for i := 1; i < len(positions); i++ {
			if positions[i] <= positions[i-1] {
				return true
			}
		}
		return false
	})
	if needsMeans || s.axes[along].categorical {
		return s.eachSummary(func(of series, conditions []condition, centres []point) {
			s.emitLine(of, broken(centres, of.breaksAmong(conditions)))
		})
	}
	for _, of := range s.series {
		s.emitLine(of, broken(of.points(), breaksAt(of.gaps, of.at[along])))
	}
	return nil
}

func markPath(s *sketch) error {
	for _, of := range s.series {
		points := of.points()
		for i, p := range points {
			points[i] = s.dodged(p, of.color)
		}
		s.emitLine(of, broken(points, of.breaks))
	}
	return nil
}

func (s series) breaksAmong(conditions []condition) []int {
	positions := make([]float64, len(conditions))
	for i, c := range conditions {
		positions[i] = c.position
	}
	return breaksAt(s.gaps, positions)
}

// breaksAt returns where the gaps fall among rising positions, but for those that have other rows.
func breaksAt(gaps, positions []float64) (breaks []int) {
	for _, position := range gaps {
		if i, found := slices.BinarySearch(positions, position); !found {
			breaks = append(breaks, i)
		}
	}
	slices.Sort(breaks)
	return breaks
}

// broken puts a gap before the points at some rising indices.
func broken(points []point, breaks []int) (line []point) {
	if len(breaks) == 0 {
		return points
	}
	start := 0
	for _, end := range breaks {
		line, start = append(append(line, points[start:end]...), gap), end
	}
	return append(line, points[start:]...)
}

func (s *sketch) emitLine(of series, points []point) {
	line := shape{kind: lineShape, points: points, marker: of.marker, size: 1.1}
	if s.layer.group != "" && len(s.series) > 6 {
		line.size, line.transparency = 0.55, 0.5
	} else if len(points) > 1000 || len(s.series) > len(swatches) {
		line.size = 0.6
	}
	s.emit(of.color, line)
}

func markFitted(s *sketch) error {
	if s.axes[horizontal].categorical || s.axes[vertical].categorical {
		return errors.New("a fitted curve needs numbers on both axes")
	}
	for _, of := range s.series {
		s.emit(of.color, shape{kind: lineShape, points: broken(of.points(), of.breaks), marker: of.marker, size: 1.1, shade: 0.25})
	}
	if s.layer.numbers == nil {
		return nil
	}
	return s.emitGivenIntervals(vertical, true)
}

func markFit(s *sketch) error {
	x, y := &s.axes[horizontal], &s.axes[vertical]
	if x.categorical || y.categorical {
		return errors.New("a fitted line needs numbers on both axes")
	}
	for _, series := range s.series {
		xs, ys := series.at[horizontal], series.at[vertical]
		if x.log || y.log {
			xs, ys = nil, nil
			for _, p := range series.points() {
				if p = (point{x.straighten(p[0]), y.straighten(p[1])}); drawable(p[0] + p[1]) {
					xs, ys = append(xs, p[0]), append(ys, p[1])
				}
			}
			s.belowZero += len(series.at[horizontal]) - len(xs)
		}
		if len(xs) == 0 || summary.Constant(xs) {
			return fmt.Errorf("a fitted line needs two different values of %q in each colour and group", s.layer.x)
		}
		intercept, slope := stat.LinearRegression(xs, ys, nil, false)
		least, most, _ := extremes(xs)
		at := func(u, offset float64) point { return point{x.restore(u), y.restore(intercept + slope*u + offset)} }
		s.emit(series.color, shape{kind: lineShape, points: []point{at(least, 0), at(most, 0)}, marker: series.marker, size: 1.1, shade: 0.25})
		if n := float64(len(xs)); s.layer.band && n > 2 {
			mean, spread, residual := summary.Mean(xs), 0.0, 0.0
			for i, u := range xs {
				miss := ys[i] - intercept - slope*u
				spread, residual = spread+(u-mean)*(u-mean), residual+miss*miss
			}
			var ends []point
			critical := s.layer.criticalT(len(xs) - 2)
			for _, u := range floats.Span(make([]float64, 51), least, most) {
				half := critical * math.Sqrt(residual/(n-2)*(1/n+(u-mean)*(u-mean)/spread))
				ends = append(ends, at(u, -half), at(u, half))
			}
			s.emitIntervals(series.color, vertical, ends, true)
		}
	}
	return nil
}

func markCurve(function func(float64) float64) func(*sketch) error {
	return func(s *sketch) error {
		x := s.panel.scales[horizontal]
		if x.categorical || s.axes[vertical].categorical {
			return errors.New("a curve needs numbers on both axes")
		}
		line := shape{kind: lineShape, size: 1.1}
		from, to := x.least, x.most
		if s.layer.role == identity {
			line.kind, line.size = identityShape, 0.6
		}
		if s.layer.role == identity || x.limits != nil || from >= to {
			from, to = x.from, x.to
		}
		for i := range curveSamples + 1 {
			at := x.restore(x.straighten(from) + (x.straighten(to)-x.straighten(from))*float64(i)/curveSamples)
			if value := function(at); drawable(value) {
				line.points = append(line.points, point{at, value})
			} else {
				line.points = append(line.points, gap)
			}
		}
		if !slices.ContainsFunc(line.points, func(p point) bool { return drawable(p[0]) }) {
			return fmt.Errorf("the curve is NaN or infinite all the way from x = %.6g to %.6g", from, to)
		}
		s.emit(s.series[0].color, line)
		return nil
	}
}

// markGuide marks one value in direction d with a line, or two with a band.
func markGuide(d direction, values ...float64) func(*sketch) error {
	return func(s *sketch) error { return s.emitGuide(s.series[0].color, d, values) }
}

func markGuidesOfRows(d direction) func(*sketch) error {
	return func(s *sketch) error {
		for _, series := range s.series {
			seen := map[[2]float64]bool{}
			for i, low := range series.numbers[0] {
				ends := [2]float64{low, series.numbers[1][i]}
				if seen[ends] {
					continue
				}
				seen[ends] = true
				if err := s.emitGuide(series.color, d, ends[:]); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

func (s *sketch) emitGuide(level int, d direction, values []float64) error {
	if slices.ContainsFunc(values, func(v float64) bool { return !drawable(v) }) {
		return fmt.Errorf("a reference line or band at %v = %v cannot be drawn", d, values)
	}
	if len(values) == 1 {
		s.emit(level, shape{kind: guideShape, points: []point{d.at(-edge, values[0]), d.at(edge, values[0])}, size: 0.6})
	} else {
		s.emit(level, shape{kind: backdropShape, points: rectangle(d.at(-edge, values[0]), d.at(edge, values[1])), size: 0.5, transparency: 0.72})
	}
	return nil
}
