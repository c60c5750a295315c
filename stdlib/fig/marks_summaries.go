package fig

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
)

func markBars(s *sketch) error {
	return s.eachSummary(func(of series, _ []condition, centres []point) {
		for _, centre := range centres {
			s.emitBar(of.color, centre)
		}
	})
}

// base is where bars start.
func (s *sketch) base() float64 {
	if s.axes[s.measured].log {
		return -edge
	}
	return 0
}

func (s *sketch) emitBar(level int, top point) {
	_, room := s.dodge.slot(level)
	position, value := top[s.measured.other()], top[s.measured]
	if s.axes[s.measured].log && value <= 0 {
		s.belowZero++
		return
	}
	bar := shape{kind: barShape, points: rectangle(s.measured.at(position-0.47*room, s.base()), s.measured.at(position+0.47*room, value))}
	if (s.has(rawPoints) || s.has(means) || s.has(annotation)) && !s.onColorBar(level) {
		bar.shade = -0.55
	}
	s.emit(level, bar)
}

func rectangle(a, b point) []point { return []point{a, {b[0], a[1]}, b, {a[0], b[1]}} }

func markMeans(half margin) func(*sketch) error {
	return func(s *sketch) error {
		return s.eachSummary(func(of series, conditions []condition, centres []point) {
			centres = broken(centres, of.breaksAmong(conditions))
			var ends []point
			for _, centre := range centres {
				if math.IsNaN(centre[0]) {
					ends = append(ends, gap, gap)
					continue
				}
				if values := conditions[0].values; half != nil && len(values) > 1 {
					ends = append(ends, around(centre, s.measured, half(s.layer, values))...)
				} else if s.layer.band {
					ends = append(ends, gap, gap)
				}
				conditions = conditions[1:]
			}
			s.emitIntervals(of.color, s.measured, ends, s.layer.band)
			switch {
			case s.layer.band:
				s.emit(of.color, shape{kind: lineShape, points: centres, marker: of.marker, size: 1.1})
			case half == nil || !s.has(bars):
				s.emit(of.color, shape{kind: dotShape, points: centres, marker: of.marker, size: s.dotRadius(), shade: s.summaryShade()})
			}
		})
	}
}

func (s *sketch) dotRadius() vg.Length {
	if len(s.panels) > 6 {
		return 1.4
	}
	return 1.9
}

// summaryShade darkens means and intervals enough to stand out from what they summarise.
func (s *sketch) summaryShade() float64 {
	switch {
	case s.hasBodies():
		return 1
	case s.has(rawPoints) && s.layer.role == means:
		return 0.45
	default:
		return 0
	}
}

func around(centre point, d direction, margin float64) []point {
	return []point{d.at(centre[d.other()], centre[d]-margin), d.at(centre[d.other()], centre[d]+margin)}
}

// emitIntervals draws intervals that extend in direction d, given in order as pairs of ends or of gaps.
func (s *sketch) emitIntervals(level int, d direction, ends []point, asBand bool) {
	isGap := func(p point) bool { return math.IsNaN(p[d]) }
	if !asBand {
		whiskers := shape{kind: whiskerShape, points: slices.DeleteFunc(ends, isGap), size: 0.8, shade: s.summaryShade()}
		if s.layer.role == annotation && len(ends) > 40 && !s.has(bars) {
			whiskers.size, whiskers.transparency = 0.5, 0.5
		}
		s.emit(level, whiskers)
		return
	}
	for len(ends) > 0 {
		count := slices.IndexFunc(ends, isGap)
		if count < 0 {
			count = len(ends)
		}
		outline := make([]point, count)
		for i := range count / 2 {
			outline[i], outline[count-1-i] = ends[2*i], ends[2*i+1]
		}
		if count == 2 { // a band of no length would not show
			s.emit(level, shape{kind: whiskerShape, points: outline, size: 2, transparency: 0.7, unkeyed: true})
		} else if count > 0 {
			s.emit(level, shape{kind: bandShape, points: outline, transparency: 0.8})
		}
		ends = ends[min(count+2, len(ends)):]
	}
}

func markIntervals(d direction) func(*sketch) error {
	return func(s *sketch) error { return s.emitGivenIntervals(d, s.layer.band) }
}

func (s *sketch) emitGivenIntervals(d direction, asBand bool) error {
	if s.axes[d].categorical {
		return fmt.Errorf("an interval cannot extend along the %v axis, which has categories", d)
	}
	for _, of := range s.series {
		if positions := of.at[d.other()]; asBand && !slices.IsSorted(positions) {
			order := make([]int32, len(positions))
			for i := range order {
				order[i] = int32(i)
			}
			slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(positions[a], positions[b]) })
			of.columns = of.take(order)
		}
		var breaks []int
		if asBand && d == s.measured {
			breaks = breaksAt(of.gaps, of.at[d.other()])
		}
		ends := make([]point, 0, 2*len(of.numbers[0]))
		for i, low := range of.numbers[0] {
			for ; len(breaks) > 0 && breaks[0] == i; breaks = breaks[1:] {
				ends = append(ends, gap, gap)
			}
			centre := s.dodged(of.point(i), of.color)
			var high float64
			switch {
			case of.numbers[1] != nil:
				high = of.numbers[1][i]
			case low < 0:
				return fmt.Errorf("column %q has the negative error %v", s.layer.numbers[0], low)
			default:
				low, high = centre[d]-low, centre[d]+low
			}
			if math.IsNaN(low) || math.IsNaN(high) {
				ends = append(ends, gap, gap)
			} else {
				ends = append(ends, d.at(centre[d.other()], low), d.at(centre[d.other()], high))
			}
		}
		s.emitIntervals(of.color, d, ends, asBand)
	}
	return nil
}
