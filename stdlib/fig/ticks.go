package fig

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

const (
	tickLength     vg.Length = 2.5
	tickGap        vg.Length = 2
	longestLabel             = 65 * vg.Millimeter
	smallestLetter vg.Length = 5
)

// A ruler is the ticks of an axis, with a way to write their labels so that none collide.
type ruler struct {
	ticks []plot.Tick
	style textStyle
	angle float64
}

func (s scale) ruler(d direction, length vg.Length) (ruler, error) {
	if s.categorical {
		return s.categoryRuler(d, length)
	}
	r := ruler{style: tickText}
	if s.ticks != nil {
		r.ticks = s.label(s.ticks)
		return r, nil
	}
	// Take ever finer ticks while they have room, and crowd them only to get at least three.
	for _, values := range s.candidates() {
		ticks := s.label(values)
		clearance, spacing := s.room(ticks, d, length)
		if len(ticks) > len(r.ticks) && (clearance >= 11 && spacing >= 19 && len(ticks) <= 9 || len(r.ticks) < 3 && clearance >= 3) {
			r.ticks = ticks
		}
	}
	return r, nil
}

// room returns the least gap between neighbouring labels, and the least distance between ticks.
func (s scale) room(ticks []plot.Tick, d direction, length vg.Length) (clearance, spacing vg.Length) {
	clearance, spacing = length, length
	for i := 1; i < len(ticks); i++ {
		distance := length * vg.Length(math.Abs(s.part(ticks[i].Value)-s.part(ticks[i-1].Value)))
		taken := tickText.size
		if d == horizontal {
			taken = (tickText.width(ticks[i].Label) + tickText.width(ticks[i-1].Label)) / 2
		}
		clearance, spacing = min(clearance, distance-taken), min(spacing, distance)
	}
	return clearance, spacing
}

// candidates returns sets of round values that cover the axis, from coarse to fine.
func (s scale) candidates() [][]float64 {
	low, high := min(s.from, s.to), max(s.from, s.to)
	if !s.log || high < 8*low {
		return roundSteps(low, high, s.whole && high-low >= 2)
	}
	var all [][]float64
	for _, exponents := range roundSteps(math.Log10(low), math.Log10(high), true) {
		all = append(all, multiplesOfPowers(exponents, 1))
	}
	if high < 1e4*low {
		first := math.Floor(math.Log10(low))
		decades := []float64{first, first + 1, first + 2, first + 3, first + 4}
		all = append(all, multiplesOfPowers(decades, 1, 3), multiplesOfPowers(decades, 1, 2, 5))
	}
	return all
}

func multiplesOfPowers(exponents []float64, multiples ...float64) (values []float64) {
	for _, exponent := range exponents {
		for _, multiple := range multiples {
			values = append(values, decimal(multiple, int(exponent)))
		}
	}
	return values
}

// roundSteps returns the multiples between low and high of steps of 5, 2 and 1 times powers of ten.
func roundSteps(low, high float64, whole bool) (all [][]float64) {
	top := int(math.Floor(math.Log10(high - low)))
	for exponent := top; exponent >= top-1 && (exponent >= 0 || !whole); exponent-- {
		for _, multiple := range []float64{5, 2, 1} {
			step := decimal(multiple, exponent)
			var values []float64
			for i := math.Ceil(low/step - 1e-9); i <= high/step+1e-9 && len(values) <= 20; i++ {
				values = append(values, decimal(i*multiple, exponent))
			}
			all = append(all, values)
		}
	}
	return all
}

// decimal returns the number nearest to digits × 10^exponent, which multiplying would miss.
func decimal(digits float64, exponent int) float64 {
	value, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", int64(digits), exponent), 64)
	return value
}

// label writes the values that are on the axis, on a linear one all to the same number of places.
func (s scale) label(values []float64) []plot.Tick {
	values = slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return math.Abs(s.part(v)-0.5) > 0.5+1e-9 })
	places, scientific := 0, false
	for _, value := range values {
		_, decimals, _ := strings.Cut(strconv.FormatFloat(value, 'f', -1, 64), ".")
		places = max(places, len(decimals))
		scientific = scientific || value != 0 && (math.Abs(value) >= 1e7 || math.Abs(value) < 1e-4)
	}
	if s.log || s.ticks != nil && places > 2 {
		places = -1
	}
	ticks := make([]plot.Tick, len(values))
	for i, value := range values {
		text := strconv.FormatFloat(value, 'f', places, 64)
		if scientific && value == 0 {
			text = "0"
		} else if scientific {
			text = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(strconv.FormatFloat(value, 'e', -1, 64))
		}
		ticks[i] = plot.Tick{Value: value, Label: strings.ReplaceAll(text, "-", "−")}
	}
	return ticks
}

// categoryRuler wraps labels if that is enough, else slants them, else makes them smaller.
func (s scale) categoryRuler(d direction, length vg.Length) (ruler, error) {
	slot := length / vg.Length(math.Abs(s.to-s.from))
	r := ruler{style: tickText}
	write := func(form func(string) string) {
		r.ticks = nil
		for i, name := range s.categories.names {
			r.ticks = append(r.ticks, plot.Tick{Value: float64(i), Label: form(name)})
		}
	}
	width, lineCount := slot-3, 3
	if d == vertical {
		width, lineCount = longestLabel*2/3, int(slot/r.style.leading())
	}
	write(func(name string) string { return r.style.wrapWords(name, width) })
	if !slices.ContainsFunc(r.ticks, func(t plot.Tick) bool {
		return r.style.width(t.Label) > width || strings.Count(t.Label, "\n") >= lineCount
	}) {
		return r, nil
	}
	if d == horizontal {
		r.angle = math.Pi / 2
		if slot >= r.style.leading()*math.Sqrt2 && !s.neverSlant {
			r.angle = math.Pi / 4
		}
	}
	if r.style.size = min(r.style.size, slot/1.1); r.style.size < smallestLetter {
		return r, fmt.Errorf("%d categories do not fit on the %v axis; give the figure a larger Size", len(s.categories.names), d)
	}
	write(func(name string) string { return r.style.shorten(name, longestLabel) })
	return r, nil
}

// extent returns how far a label reaches from its tick: outwards from the axis, and along it
// towards the start and the end.
func (r ruler) extent(label string, d direction) (outwards, before, after vg.Length) {
	width, height := r.style.width(label), r.style.height(label)
	sin, cos := math.Sincos(r.angle)
	switch {
	case d == vertical:
		return width, height / 2, height / 2
	case r.angle == 0:
		return height, width / 2, width / 2
	default:
		return width*vg.Length(sin) + height*vg.Length(cos), width*vg.Length(cos) + height/2, height / 2
	}
}
