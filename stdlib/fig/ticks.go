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
	minor []float64 // ticks without labels
	style textStyle
	angle float64
}

func (s scale) ruler(d direction, length vg.Length) (ruler, error) {
	if s.categorical {
		return s.categoryRuler(d, length)
	}
	return s.numberRuler(d, length), nil
}

func (s scale) numberRuler(d direction, length vg.Length) ruler {
	r := ruler{style: tickText}
	if s.ticks != nil {
		// A tick that has no room for its label goes without.
		for _, tick := range s.label(slices.Sorted(slices.Values(s.ticks))) {
			if clearance, _ := s.room(append(r.ticks, tick), d, length); clearance >= 1 {
				r.ticks = append(r.ticks, tick)
			} else {
				r.minor = append(r.minor, tick.Value)
			}
		}
		return r
	}
	if s.log && s.extent() > 0.9 && length/vg.Length(s.extent()) > 22 {
		first := math.Floor(math.Log10(min(s.from, s.to)))
		for exponent := first; exponent <= first+s.extent()+1; exponent++ {
			r.minor = append(r.minor, s.onAxis(multiplesOfPowers([]float64{exponent}, 1, 2, 3, 4, 5, 6, 7, 8, 9))...)
		}
	}
	// Take ever finer ticks while they have room, and crowd them only to get at least three.
	for _, values := range s.candidates() {
		ticks := s.label(values)
		clearance, spacing := s.room(ticks, d, length)
		if len(ticks) > len(r.ticks) && (clearance >= 11 && spacing >= 19 && len(ticks) <= 9 || len(r.ticks) < 3 && clearance >= 3) {
			r.ticks = ticks
		}
	}
	return r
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
	if !s.log || high < 4*low {
		return roundSteps(low, high, s.whole && high-low >= 2)
	}
	var all [][]float64
	for _, exponents := range roundSteps(math.Log10(low), math.Log10(high), true) {
		all = append(all, multiplesOfPowers(exponents, 1))
	}
	if high < 1e4*low {
		first := math.Floor(math.Log10(low))
		decades := []float64{first, first + 1, first + 2, first + 3, first + 4}
		all = append(all, multiplesOfPowers(decades, 1, 3), multiplesOfPowers(decades, 1, 2, 5), multiplesOfPowers(decades, 1, 2, 3, 5))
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

func (s scale) onAxis(values []float64) []float64 {
	return slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return math.Abs(s.part(v)-0.5) > 0.5+1e-9 })
}

// label writes the values that are on the axis, on a linear one all to the same number of places.
func (s scale) label(values []float64) []plot.Tick {
	ragged := s.ticks != nil && slices.ContainsFunc(values, func(v float64) bool { return v != math.Round(100*v)/100 })
	return tickLabels(s.onAxis(values), s.log || ragged)
}

func tickLabels(values []float64, ragged bool) []plot.Tick {
	places, scientific := 0, false
	for _, value := range values {
		_, decimals, _ := strings.Cut(strconv.FormatFloat(value, 'f', -1, 64), ".")
		places = max(places, len(decimals))
		scientific = scientific || value != 0 && (math.Abs(value) >= 1e6 || math.Abs(value) < 1e-4)
	}
	if ragged {
		places = -1
	}
	ticks := make([]plot.Tick, len(values))
	for i, value := range values {
		text := strconv.FormatFloat(value, 'f', places, 64)
		if scientific && value == 0 {
			text = "0"
		} else if scientific {
			digits, power, _ := strings.Cut(strconv.FormatFloat(value, 'e', -1, 64), "e")
			exponent, _ := strconv.Atoi(power)
			text = strings.TrimPrefix(digits+"×10", "1×") + superscript(exponent)
		}
		ticks[i] = plot.Tick{Value: value, Label: strings.ReplaceAll(text, "-", "−")}
	}
	return ticks
}

// categoryRuler wraps labels if that is enough, else slants them, else makes them smaller.
func (s scale) categoryRuler(d direction, length vg.Length) (ruler, error) {
	unit := length / vg.Length(math.Abs(s.to-s.from))
	r := ruler{style: tickText}
	named, slot := s.namedPlaces(unit, &r)
	write := func(form func(string) string) {
		r.ticks = nil
		for _, tick := range named {
			r.ticks = append(r.ticks, plot.Tick{Value: tick.Value, Label: form(tick.Label)})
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

// namedPlaces returns the categories to label, and the least distance between them. On a heat map,
// neighbours of one name share a label, and names are skipped if there is no room for all.
func (s scale) namedPlaces(unit vg.Length, r *ruler) (named []plot.Tick, slot vg.Length) {
	names := s.categories.names
	slot = unit * vg.Length(len(names))
	for start, end := 0, 1; start < len(names); end++ {
		if end < len(names) && names[end] == names[start] {
			continue
		}
		if end-start > 1 && unit*vg.Length(end-start) > smallestLetter {
			r.minor = append(r.minor, float64(start)-0.5, float64(end)-0.5)
		}
		named = append(named, plot.Tick{Value: float64(start+end-1) / 2, Label: names[start]})
		slot, start = min(slot, unit*vg.Length(end-start)), end
	}
	if !s.tiled || slot >= 1.1*smallestLetter {
		return named, slot
	}
	slot = r.style.leading()
	kept := named[:1]
	for _, tick := range named[1:] {
		if unit*vg.Length(tick.Value-kept[len(kept)-1].Value) >= slot {
			kept = append(kept, tick)
		}
	}
	return kept, slot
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
