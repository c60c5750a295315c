package fig

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot"
)

// A scale is the range of an axis in one panel.
type scale struct {
	*axis
	least, most float64 // of the data
	from, to    float64 // of the axis: left to right, or bottom to top
	whole       bool    // whether the data are all whole numbers
}

func (a *axis) check() error {
	if a.categorical && (a.log || a.limits != nil || a.ticks != nil) {
		return errors.New("has categories, so it takes no logarithm, limits or ticks")
	}
	for _, value := range slices.Concat(a.limits, a.ticks) {
		if !drawable(value) || a.log && value <= 0 {
			return fmt.Errorf("cannot have a limit or tick at %v", value)
		}
	}
	if a.limits != nil && tooClose(a.limits[0], a.limits[1]) {
		return fmt.Errorf("cannot have both limits at %v", a.limits[0])
	}
	return nil
}

func tooClose(a, b float64) bool { return math.Abs(a-b) <= 1e-12*math.Abs(a)+1/maxMagnitude }

// straighten maps a value to where equal steps are equal distances, and restore maps it back.
func (a *axis) straighten(value float64) float64 {
	if a.log {
		return math.Log10(value)
	}
	return value
}

func (a *axis) restore(value float64) float64 {
	if a.log {
		return math.Pow(10, value)
	}
	return value
}

// Normalize makes an axis a [plot.Normalizer].
func (a *axis) Normalize(from, to, value float64) float64 {
	if math.IsInf(value, 0) {
		value = min(max(value, min(from, to)), max(from, to))
	}
	return plot.LinearScale{}.Normalize(a.straighten(from), a.straighten(to), a.straighten(value))
}

// part returns how far along the axis a value lies, from 0 to 1.
func (s scale) part(value float64) float64 { return s.Normalize(s.from, s.to, value) }

func (c *chart) fitScales() error {
	for d := range direction(2) {
		sharing := [][]*panel{c.panels}
		if c.axes[d].free {
			sharing = slices.Collect(slices.Chunk(c.panels, 1))
		}
		for _, panels := range sharing {
			s, err := c.fitScale(d, panels)
			if err != nil {
				return err
			}
			for _, p := range panels {
				p.scales[d] = s
			}
		}
	}
	if c.figure.equalScales {
		c.widenNarrowScale()
	}
	return nil
}

// extent is the length of a scale in straightened units.
func (s scale) extent() float64 { return math.Abs(s.straighten(s.to) - s.straighten(s.from)) }

// widenNarrowScale keeps a panel of equal scales from being a sliver.
func (c *chart) widenNarrowScale() {
	for _, p := range c.panels {
		for d := range direction(2) {
			s := &p.scales[d]
			if lack := 0.6*p.scales[d.other()].extent() - s.extent(); lack > 0 && s.limits == nil && !s.tiled {
				s.from, s.to = s.restore(s.straighten(s.from)-lack/2), s.restore(s.straighten(s.to)+lack/2)
			}
		}
	}
}

func (c *chart) fitScale(d direction, panels []*panel) (scale, error) {
	s := scale{axis: &c.axes[d], least: edge, most: -edge, whole: true}
	if s.categorical {
		s.from, s.to = -0.6, float64(len(s.categories.names))-0.4
		if s.tiled {
			s.from, s.to = -0.5, float64(len(s.categories.names))-0.5
		}
		if s.downward {
			s.from, s.to = s.to, s.from
		}
		return s, nil
	}
	covered := []direction{d}
	if other := &c.axes[d.other()]; c.has(identity) && other.limits == nil && other.log == s.log && !other.categorical {
		covered = append(covered, d.other())
	}
	for _, p := range panels {
		for _, shape := range p.shapes {
			if err := s.cover(shape, covered); err != nil {
				return s, err
			}
		}
	}
	margin := 0.05
	for _, l := range c.layers {
		if l.role == pictures {
			margin = max(margin, 0.52*l.pictureShare()/(1-1.04*l.pictureShare()))
		}
	}
	if s.log && s.least > s.most && !s.free {
		return s, fmt.Errorf("the %v axis is logarithmic, but no value is above zero", d)
	}
	if s.tiled {
		margin, s.whole = 0, c.lead().matrix != nil
	}
	s.chooseEnds(margin, d == c.measured && (c.has(bars) || c.has(distribution)))
	return s, nil
}

func (s *scale) cover(shape shape, directions []direction) error {
	if shape.kind == identityShape {
		return nil
	}
	least, most, whole := s.least, s.most, s.whole
	for _, d := range directions {
		for i := range shape.points {
			value := shape.points[i][d]
			if !drawable(value) {
				continue
			}
			if value < least {
				least = value
			}
			if value > most {
				most = value
			}
			whole = whole && value == math.Floor(value)
		}
		if s.log && least <= 0 {
			return fmt.Errorf("a reference line or band reaches %v = %.4g, but a logarithmic axis needs values above zero", d, least)
		}
	}
	s.least, s.most, s.whole = least, most, whole
	return nil
}

func (s *scale) chooseEnds(margin float64, barsStandOnZero bool) {
	if s.limits != nil {
		s.from, s.to = s.limits[0], s.limits[1]
		return
	}
	shown := append([]float64{s.least, s.most}, s.ticks...)
	low, high := s.straighten(slices.Min(shown)), s.straighten(slices.Max(shown))
	if s.least > s.most {
		low, high = 0, 1
	}
	room := margin * (high - low)
	if tooClose(low, high) {
		room = max(1, math.Abs(low)/10)
	}
	s.from, s.to = s.restore(low-room), s.restore(high+room)
	if barsStandOnZero && !s.log && low == 0 {
		s.from = 0
	}
	if barsStandOnZero && s.log { // or the shortest bar would hardly show
		s.from = min(s.from, s.restore(low)/2)
	}
	if s.downward {
		s.from, s.to = s.to, s.from
	}
}
