package fig

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/plot/vg"
)

// straightened returns values as distances along an axis, without those that it has no place for.
func (s *sketch) straightened(values []float64, d direction) []float64 {
	a := &s.axes[d]
	if !a.log {
		return values
	}
	var logs []float64
	for _, value := range values {
		if value > 0 {
			logs = append(logs, a.straighten(value))
		}
	}
	s.belowZero += len(values) - len(logs)
	return logs
}

// sample returns the values whose distribution is drawn.
func (s *sketch) sample(of series) []float64 {
	along := s.measured.other()
	values := of.at[along]
	if of.units != nil && !s.axes[along].categorical {
		values, _ = unitMeans(values, of.units)
	}
	return s.straightened(values, along)
}

// sharedEdges chooses the bins of all colours, and of all facets that share the axis.
func (s *sketch) sharedEdges() (edges []float64, err error) {
	a, sharing := &s.axes[s.measured.other()], s.all
	if a.free {
		sharing = s.series
	} else if s.edges != nil {
		return s.edges, nil
	}
	if s.layer.edges != nil {
		for i, value := range s.layer.edges {
			if edges = append(edges, a.straighten(value)); !drawable(edges[i]) || i > 0 && edges[i] <= edges[i-1] {
				return nil, fmt.Errorf("the bin edges do not rise along the axis: one is %v", value)
			}
		}
		if len(edges) < 2 {
			return nil, errors.New("BinEdges needs at least two edges")
		}
		return edges, nil
	}
	var samples [][]float64
	before := s.belowZero
	for _, series := range sharing {
		if values := s.sample(series); len(values) > 0 {
			samples = append(samples, values)
		}
	}
	if s.belowZero = before; samples == nil {
		return []float64{0, 1}, nil
	}
	s.edges, err = s.layer.binEdges(samples)
	return s.edges, err
}

func markHistogram(s *sketch) error {
	a := &s.axes[s.measured.other()]
	if a.categorical {
		return markCounts(s)
	}
	edges, err := s.sharedEdges()
	if err != nil {
		return err
	}
	for _, series := range s.series {
		values := s.sample(series)
		counts, outside := countBins(values, edges)
		if s.outside += outside; outside == len(values) {
			continue
		}
		outline := []point{s.measured.at(a.restore(edges[0]), s.base())}
		var dividers []point
		for i, height := range counts {
			if s.normalized() {
				height /= float64(len(values)-outside) * (edges[i+1] - edges[i])
			}
			if height == 0 {
				height = s.base()
			}
			left, right := a.restore(edges[i]), a.restore(edges[i+1])
			if i > 0 {
				dividers = append(dividers, s.measured.at(left, s.base()), s.measured.at(left, min(height, outline[len(outline)-1][s.measured])))
			}
			outline = append(outline, s.measured.at(left, height), s.measured.at(right, height))
		}
		outline = append(outline, s.measured.at(a.restore(edges[len(counts)]), s.base()))
		if len(s.series) > 1 || len(s.layers) > 1 {
			s.emit(series.color, shape{kind: barShape, points: outline, transparency: 0.65})
			s.emit(series.color, shape{kind: outlineShape, points: outline, size: 0.6})
			continue
		}
		if s.emit(series.color, shape{kind: barShape, points: outline}); len(counts) <= 60/len(s.panels)+10 {
			s.emit(series.color, shape{kind: whiskerShape, points: dividers, size: 0.3, shade: -1})
		}
	}
	return nil
}

// normalized reports whether histograms have an area of 1.
func (c *chart) normalized() bool {
	return slices.ContainsFunc(c.layers, func(l layer) bool { return l.normalized })
}

func markCounts(s *sketch) error {
	along := s.measured.other()
	for _, series := range s.series {
		counts := make([]float64, len(s.axes[along].categories.names))
		for _, category := range series.at[along] {
			counts[int(category)]++
		}
		for category, count := range counts {
			if s.normalized() {
				count /= float64(len(series.at[along]))
			}
			if count > 0 {
				s.emitBar(series.color, s.dodged(s.measured.at(float64(category), count), series.color))
			}
		}
	}
	return nil
}

func markDensity(s *sketch) error {
	a := &s.axes[s.measured.other()]
	if a.categorical {
		return errors.New("a density needs numbers, not categories")
	}
	for _, series := range s.series {
		values := s.sample(series)
		if len(values) == 0 {
			continue
		}
		at, density, err := s.layer.kernelDensity(values, 3)
		if err != nil {
			return err
		}
		line := shape{kind: lineShape, size: 1.1}
		if at == nil { // all the weight is at one value
			line.points = []point{s.measured.at(a.restore(values[0]), s.base()), s.measured.at(a.restore(values[0]), edge)}
		}
		for i, x := range at {
			if density[i] > 0 || !s.axes[s.measured].log {
				line.points = append(line.points, s.measured.at(a.restore(x), density[i]))
			}
		}
		s.emit(series.color, line)
	}
	return nil
}

// eachSpread calls draw with the straightened values of each category, and a function that places
// such a value a part of the way from the category's middle to its side.
func (s *sketch) eachSpread(draw func(level int, values []float64, place func(side, value float64) point) error) error {
	all, err := s.conditions()
	if err != nil {
		return err
	}
	for i, conditions := range all {
		level := s.series[i].color
		offset, room := s.dodge.slot(level)
		for _, c := range conditions {
			if values := s.straightened(c.values, s.measured); len(values) > 0 && err == nil {
				err = draw(level, values, func(side, value float64) point {
					return s.measured.at(c.position+offset+side*0.47*room, s.axes[s.measured].restore(value))
				})
			}
		}
	}
	return err
}

func markViolins(s *sketch) error {
	return s.eachSpread(func(level int, values []float64, place func(side, value float64) point) error {
		at, density, err := s.layer.kernelDensity(values, 0)
		if at == nil {
			s.emit(level, shape{kind: whiskerShape, points: []point{place(-1, values[0]), place(1, values[0])}, size: 1.1})
			return err
		}
		outline, widest := make([]point, 2*len(at)), slices.Max(density)
		for i, value := range at {
			outline[i], outline[len(outline)-1-i] = place(density[i]/widest, value), place(-density[i]/widest, value)
		}
		s.emitOutlined(level, outline)
		if !s.has(boxes) && !s.has(means) && !s.has(rawPoints) {
			lower, median, upper := quartiles(slices.Clone(values))
			thickness := min(2.4, max(1.3, 24/vg.Length(s.slotCount())))
			s.emit(level, shape{kind: whiskerShape, points: []point{place(0, lower), place(0, upper)}, size: thickness, shade: 0.7})
			s.emit(noColor, shape{kind: dotShape, points: []point{place(0, median)}, size: 0.4 * thickness, shade: -1})
		}
		return nil
	})
}

func (s *sketch) emitOutlined(level int, corners []point) {
	s.emit(level, shape{kind: barShape, points: corners, shade: -0.6})
	s.emit(level, shape{kind: outlineShape, points: append(slices.Clip(corners), corners[0], corners[1]), size: 0.6, shade: 0.15})
}

func markBoxes(s *sketch) error {
	side := 0.8
	if s.has(violins) {
		side = 0.2
	}
	return s.eachSpread(func(level int, values []float64, place func(side, value float64) point) error {
		b := boxOf(values)
		s.emitOutlined(level, rectangle(place(-side, b.lower), place(side, b.upper)))
		s.emit(level, shape{kind: whiskerShape, points: []point{place(0, b.low), place(0, b.lower), place(0, b.upper), place(0, b.high)}, size: 0.6, shade: 0.15})
		s.emit(level, shape{kind: whiskerShape, points: []point{place(-side, b.median), place(side, b.median)}, size: 1.2, shade: 0.6})
		if !s.has(rawPoints) {
			outliers := shape{kind: dotShape, size: 1, transparency: 0.25, unkeyed: true}
			for _, value := range b.outliers {
				outliers.points = append(outliers.points, place(0, value))
			}
			s.emit(level, outliers)
		}
		return nil
	})
}
