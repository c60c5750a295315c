package fig

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot/vg"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
)

const (
	maxLabels    = 200
	curveSamples = 400
)

// A sketch is one layer being added to one panel.
type sketch struct {
	*chart
	layer  layer
	panel  *panel
	series []series
	ink    color.NRGBA
}

// emit adds a shape in a colour, with the layer's options applied.
func (s *sketch) emit(level int, added shape) {
	ink := s.ink
	switch {
	case s.layer.paint != "":
	case level != noColor:
		ink = s.inks[level]
	case s.layer.role.readsXY() && s.hasColorColumn():
		ink = darkGrey // blue would be taken for one of the levels
	}
	if added.shade > 0 {
		ink = mix(ink, black, added.shade)
	} else {
		ink = mix(ink, white, -added.shade)
	}
	ink.A = uint8(math.Round(255 * s.layer.opacity * (1 - added.transparency)))
	added.level, added.ink, added.dashed = level, ink, s.layer.dashed
	added.size *= vg.Length(s.layer.scale)
	s.panel.shapes = append(s.panel.shapes, added)
}

// dodged moves a point to its colour's place within its category.
func (s *sketch) dodged(p point, level int) point {
	offset, _ := s.dodge.slot(level)
	p[s.measured.other()] += offset
	return p
}

// eachSummary calls draw with each series' conditions, and their means where they are to be drawn.
func (s *sketch) eachSummary(draw func(level int, conditions []condition, means []point)) error {
	all, err := s.conditions()
	if err == nil && s.layer.within && s.layer.role == means {
		err = removeUnitMeans(slices.Concat(all...), s.layer.unit)
	}
	if err != nil {
		return err
	}
	for i, conditions := range all {
		centres := make([]point, len(conditions))
		for k, c := range conditions {
			centres[k] = s.dodged(s.measured.at(c.position, summary.Mean(c.values)), s.series[i].color)
		}
		draw(s.series[i].color, conditions, centres)
	}
	return nil
}

func markPoints(s *sketch) error {
	if s.layer.unit == "" {
		for _, series := range s.series {
			points := make([]point, len(series.rows))
			for i, r := range series.rows {
				points[i] = r.point
			}
			s.emitDots(series.color, points)
		}
		return nil
	}
	return s.eachSummary(func(level int, conditions []condition, _ []point) {
		var points []point
		for _, c := range conditions {
			for _, value := range c.values {
				points = append(points, s.measured.at(c.position, value))
			}
		}
		s.emitDots(level, points)
	})
}

func (s *sketch) emitDots(level int, points []point) {
	along := s.measured.other()
	_, room := s.dodge.slot(level)
	// Dots that a line, a label or a given interval refers to must stay where those are.
	spread := !s.has(lines) && !s.has(annotation) || s.has(bars) || s.has(means)
	seen := map[float64]int{}
	for i, p := range points {
		points[i] = s.dodged(p, level)
		if spread && room > 0 {
			// Steps of the golden ratio fill the room evenly, starting from its middle.
			_, fraction := math.Modf(0.5 + float64(seen[p[along]])*math.Phi)
			points[i][along] += (fraction - 0.5) * room * 0.62
			seen[p[along]]++
		}
	}
	dots := shape{kind: dotShape, points: points, size: s.dotRadius(), transparency: 0.12}
	count := s.layer.data.Len() / len(s.panels)
	if s.layer.unit != "" {
		count = 0 // far fewer than the rows
	}
	switch {
	case count > 5000:
		dots.size, dots.transparency = 0.6, 0.65
	case s.has(bars):
		dots.size, dots.transparency = 1.05, 0.25
	case s.has(means) || count > 300:
		dots.size, dots.transparency = 1.2, 0.6
	}
	s.emit(level, dots)
}

func markLabels(s *sketch) error {
	count := 0
	for _, series := range s.series {
		labels := shape{kind: labelShape, shade: 0.3}
		for _, r := range series.rows {
			if r.text != "" {
				labels.points, labels.texts = append(labels.points, s.dodged(r.point, series.color)), append(labels.texts, r.text)
			}
		}
		count += len(labels.texts)
		s.emit(series.color, labels)
	}
	if count > maxLabels {
		return fmt.Errorf("there would be %d labels, and the limit is %d", count, maxLabels)
	}
	return nil
}

func markLines(s *sketch) error {
	return s.eachSummary(func(level int, _ []condition, centres []point) {
		line := shape{kind: lineShape, points: centres, size: 1.1}
		if s.layer.group != "" && len(s.series) > 6 {
			line.size, line.transparency = 0.55, 0.5
		}
		if len(centres) == 1 {
			line.kind, line.size = dotShape, 1.4
		}
		s.emit(level, line)
	})
}

func markBars(s *sketch) error {
	base := 0.0
	if s.axes[s.measured].log {
		base = -edge
	}
	return s.eachSummary(func(level int, _ []condition, centres []point) {
		_, room := s.dodge.slot(level)
		for _, centre := range centres {
			position, value := centre[s.measured.other()], centre[s.measured]
			bar := shape{kind: barShape, points: rectangle(s.measured.at(position-0.47*room, base), s.measured.at(position+0.47*room, value))}
			if s.has(rawPoints) || s.has(means) || s.has(annotation) {
				bar.shade = -0.55
			}
			s.emit(level, bar)
		}
	})
}

func rectangle(a, b point) []point { return []point{a, {b[0], a[1]}, b, {a[0], b[1]}} }

func markMeans(half margin) func(*sketch) error {
	return func(s *sketch) error {
		return s.eachSummary(func(level int, conditions []condition, centres []point) {
			var ends []point
			for i, c := range conditions {
				if half != nil && len(c.values) > 1 {
					ends = append(ends, around(centres[i], s.measured, half(s.layer, c.values))...)
				}
			}
			s.emitIntervals(level, s.measured, ends)
			switch {
			case s.layer.band:
				s.emit(level, shape{kind: lineShape, points: centres, size: 1.1})
			case half == nil || !s.has(bars):
				s.emit(level, shape{kind: dotShape, points: centres, size: s.dotRadius(), shade: s.summaryShade()})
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
	case s.has(bars):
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

// emitIntervals draws intervals that extend in direction d, given as pairs of ends.
func (s *sketch) emitIntervals(level int, d direction, ends []point) {
	if !s.layer.band {
		whiskers := shape{kind: whiskerShape, points: ends, size: 0.8, shade: s.summaryShade()}
		if s.layer.role == annotation && len(ends) > 40 && !s.has(bars) {
			whiskers.size, whiskers.transparency = 0.5, 0.5
		}
		s.emit(level, whiskers)
		return
	}
	pairs := slices.Collect(slices.Chunk(ends, 2))
	slices.SortStableFunc(pairs, func(a, b []point) int { return cmp.Compare(a[0][d.other()], b[0][d.other()]) })
	outline := make([]point, len(ends))
	for i, pair := range pairs {
		outline[i], outline[len(outline)-1-i] = pair[0], pair[1]
	}
	s.emit(level, shape{kind: bandShape, points: outline, transparency: 0.8})
}

func markIntervals(d direction) func(*sketch) error {
	return func(s *sketch) error {
		if s.axes[d].categorical {
			return fmt.Errorf("an interval cannot extend along the %v axis, which has categories", d)
		}
		for _, series := range s.series {
			var ends []point
			for _, r := range series.rows {
				centre := s.dodged(r.point, series.color)
				switch {
				case math.IsNaN(r.numbers[0] + r.numbers[1]):
				case len(s.layer.numbers) == 2:
					ends = append(ends, d.at(centre[d.other()], r.numbers[0]), d.at(centre[d.other()], r.numbers[1]))
				case r.numbers[0] < 0:
					return fmt.Errorf("column %q has the negative error %v", s.layer.numbers[0], r.numbers[0])
				default:
					ends = append(ends, around(centre, d, r.numbers[0])...)
				}
			}
			s.emitIntervals(series.color, d, ends)
		}
		return nil
	}
}

func markFit(s *sketch) error {
	x, y := &s.axes[horizontal], &s.axes[vertical]
	if x.categorical || y.categorical {
		return errors.New("a fitted line needs numbers on both axes")
	}
	for _, series := range s.series {
		xs, ys := coordinates(series.rows, horizontal), coordinates(series.rows, vertical)
		for i := range xs {
			xs[i], ys[i] = x.straighten(xs[i]), y.straighten(ys[i])
		}
		if summary.Constant(xs) {
			return fmt.Errorf("a fitted line needs two different values of %q in each colour and group", s.layer.x)
		}
		intercept, slope := stat.LinearRegression(xs, ys, nil, false)
		line := shape{kind: lineShape, size: 1.1, shade: 0.25}
		for _, end := range []float64{slices.Min(xs), slices.Max(xs)} {
			line.points = append(line.points, point{x.restore(end), y.restore(intercept + slope*end)})
		}
		s.emit(series.color, line)
	}
	return nil
}

func markCurve(function func(float64) float64) func(*sketch) error {
	return func(s *sketch) error {
		x := s.panel.scales[horizontal]
		if function == nil || x.categorical || s.axes[vertical].categorical {
			return errors.New("a curve needs a function, and numbers on both axes")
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
			value := function(at)
			if !(math.Abs(value) <= maxMagnitude) {
				return fmt.Errorf("the curve is %v at x = %.6g", value, at)
			}
			if s.layer.role != identity || value > 0 || !s.axes[vertical].log {
				line.points = append(line.points, point{at, value})
			}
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
			for _, r := range series.rows {
				if seen[r.numbers] {
					continue
				}
				seen[r.numbers] = true
				if err := s.emitGuide(series.color, d, r.numbers[:]); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

func (s *sketch) emitGuide(level int, d direction, values []float64) error {
	if slices.ContainsFunc(values, func(v float64) bool { return !(math.Abs(v) <= maxMagnitude) }) {
		return fmt.Errorf("a reference line or band at %v = %v cannot be drawn", d, values)
	}
	if len(values) == 1 {
		s.emit(level, shape{kind: guideShape, points: []point{d.at(-edge, values[0]), d.at(edge, values[0])}, size: 0.6})
	} else {
		s.emit(level, shape{kind: backdropShape, points: rectangle(d.at(-edge, values[0]), d.at(edge, values[1])), size: 0.5, transparency: 0.72})
	}
	return nil
}
