package fig

import (
	"errors"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/sheen-lab/sheen/stdlib/internal/summary"
)

const maxLabels = 200

// A sketch is one layer being added to one panel.
type sketch struct {
	*chart
	layer layer
	panel *panel
	// series are those of all that belong in the panel.
	all, series []series
	ink         color.NRGBA
	edges       []float64 // of a histogram's bins, once chosen
	// These count the values that have no place on a logarithmic axis, and in any bin.
	belowZero, outside int
}

// emit adds a shape in a colour, with the layer's options applied.
func (s *sketch) emit(level int, added shape) {
	if s.axes[horizontal].log || s.axes[vertical].log {
		s.keepAboveZero(&added)
	}
	if added.kind == dotShape && added.marker == noMarker && level != noColor && len(s.colors.names) > len(swatches) && s.tones == nil {
		added.marker = level % markerCount // neighbouring colours are too alike on their own
	}
	added.level, added.ink, added.dashed = level, s.ink, s.layer.dashed
	if level == noColor && s.layer.paint == "" && s.layer.role.readsXY() && s.hasColorColumn() {
		added.ink = darkGrey // blue would be taken for one of the levels
	}
	added.ink.A = uint8(math.Round(255 * s.layer.opacity * (1 - added.transparency)))
	added.painted = level == noColor || s.layer.paint != ""
	added.size *= vg.Length(s.layer.scale)
	s.panel.shapes = append(s.panel.shapes, added)
}

// keepAboveZero runs intervals to the end of a logarithmic axis, and hides points that lie beyond it.
func (s *sketch) keepAboveZero(added *shape) {
	if added.kind == guideShape || added.kind == backdropShape || added.kind == foreignShape {
		return
	}
	added.points = slices.Clone(added.points)
	for i, p := range added.points {
		for d, value := range p {
			switch {
			case !s.axes[d].log || !(value <= 0) || value == -edge:
			case added.kind == whiskerShape || added.kind == bandShape:
				added.points[i][d] = -edge
			case !math.IsNaN(added.points[i][0]):
				if added.points[i] = gap; s.layer.role.readsXY() && added.kind != pictureShape && added.kind != labelShape {
					s.belowZero++
				}
			}
		}
	}
}

// gap, as a point, breaks a line.
var gap = point{math.NaN(), math.NaN()}

// dodged moves a point to its colour's place within its category.
func (s *sketch) dodged(p point, level int) point {
	offset, _ := s.dodge.slot(level)
	p[s.measured.other()] += offset
	return p
}

// eachSummary calls draw with each series' conditions, and their means where they are to be drawn.
func (s *sketch) eachSummary(draw func(of series, conditions []condition, means []point)) error {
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
		draw(s.series[i], conditions, centres)
	}
	return nil
}

func markPoints(s *sketch) error {
	var all []shape
	if s.layer.unit == "" {
		for _, series := range s.series {
			all = append(all, s.dots(series, series.points()))
		}
	} else if s.layer.size != "" {
		return errors.New("SizeBy needs a dot for each row, so it cannot go with Per; summarise the table first")
	} else if err := s.eachSummary(func(of series, conditions []condition, _ []point) {
		var points []point
		for _, c := range conditions {
			for _, value := range c.values {
				points = append(points, s.measured.at(c.position, value))
			}
		}
		all = append(all, s.dots(of, points))
	}); err != nil {
		return err
	}
	// In a crowd the series take turns, or the last colour would hide the rest.
	turns := 1
	if len(all) > 1 && len(all) <= maxColors && s.crowd() > 300 {
		turns = 16
	}
	for turn := range turns {
		for _, dots := range all {
			from, to := turn*len(dots.points)/turns, (turn+1)*len(dots.points)/turns
			if dots.points = dots.points[from:to]; dots.tones != nil {
				dots.tones = dots.tones[from:to]
			}
			if dots.areas != nil {
				dots.areas = dots.areas[from:to]
			}
			s.emit(dots.level, dots)
		}
	}
	return nil
}

// crowd estimates the dots in a panel.
func (s *sketch) crowd() int {
	if s.layer.unit != "" {
		return 0 // far fewer than the rows
	}
	return s.layer.data.Len() / len(s.panels)
}

func (s *sketch) dots(of series, points []point) shape {
	along := s.measured.other()
	if offset, room := s.dodge.slot(of.color); room > 0 {
		// Dots that a line, a label or a given interval refers to must stay where those are.
		if (s.has(lines) || s.has(annotation) || s.has(pictures)) && !s.hasBodies() && !s.has(means) {
			room = 0
		}
		seen := make([]float64, len(s.axes[along].categories.names))
		for i, p := range points {
			// Steps of the golden ratio fill the room evenly, starting from its middle.
			turn := 0.5 + seen[int(p[along])]*math.Phi
			points[i][along] += offset + (turn-math.Floor(turn)-0.5)*room*0.62
			seen[int(p[along])]++
		}
	}
	dots := shape{kind: dotShape, points: points, level: of.color, marker: of.marker, tones: of.tones, areas: of.areas, size: s.dotRadius(), transparency: 0.12}
	switch count := s.crowd(); {
	case of.areas != nil:
		dots.transparency = 0.35
	case count > 50_000:
		dots.size, dots.transparency = 0.45, 0.6
	case count > 5000:
		dots.size, dots.transparency = 0.6, 0.65
	case s.hasBodies():
		dots.size, dots.transparency = 1.05, 0.25
	case s.has(means) || count > 300:
		dots.size, dots.transparency = 1.2, 0.6
	}
	if of.tones != nil || of.marker != noMarker || len(s.colors.names) > len(swatches) {
		dots.transparency /= 3 // so that dots match their key
	}
	return dots
}

func markLabels(s *sketch) error {
	count := 0
	for _, series := range s.series {
		labels := shape{kind: labelShape, shade: 0.3}
		for i, text := range series.texts {
			if text != "" {
				labels.points, labels.texts = append(labels.points, s.dodged(series.point(i), series.color)), append(labels.texts, text)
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
