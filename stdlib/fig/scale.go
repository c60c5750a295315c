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
		if !(math.Abs(value) <= maxMagnitude) || a.log && value <= 0 {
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
	return nil
}

func (c *chart) fitScale(d direction, panels []*panel) (scale, error) {
	s := scale{axis: &c.axes[d], least: edge, most: -edge, whole: true}
	if s.categorical {
		s.from, s.to = -0.6, float64(len(s.categories.names))-0.4
		if d == vertical {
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
	s.chooseEnds(c.has(bars))
	return s, nil
}

func (s *scale) cover(shape shape, directions []direction) error {
	if shape.kind == identityShape {
		return nil
	}
	for _, p := range shape.points {
		for _, d := range directions {
			value := p[d]
			if math.IsInf(value, 0) {
				continue
			}
			if s.log && value <= 0 {
				return fmt.Errorf("an interval, curve or reference reaches %v = %.4g, but a logarithmic axis needs values above zero", d, value)
			}
			s.least, s.most, s.whole = min(s.least, value), max(s.most, value), s.whole && value == math.Round(value)
		}
	}
	return nil
}

func (s *scale) chooseEnds(barsStandOnZero bool) {
	if s.limits != nil {
		s.from, s.to = s.limits[0], s.limits[1]
		return
	}
	shown := append([]float64{s.least, s.most}, s.ticks...)
	low, high := s.straighten(slices.Min(shown)), s.straighten(slices.Max(shown))
	if s.least > s.most {
		low, high = 0, 1
	}
	room := 0.05 * (high - low)
	if tooClose(low, high) {
		room = max(0.5, math.Abs(low)/10)
	}
	s.from, s.to = s.restore(low-room), s.restore(high+room)
	if barsStandOnZero && !s.log && low == 0 {
		s.from = 0
	}
}
