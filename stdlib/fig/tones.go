package fig

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"image"
	"image/color"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	barGap   vg.Length = 7
	barWidth vg.Length = 7
)

// ramps hold every fifteenth of the 256 colours of Smith and van der Walt's viridis and magma, and
// of Nuñez, Anderton and Renslow's cividis, which are in the public domain; and greys in equal
// steps of CIE lightness that stop short of the paper's white.
var ramps = map[string]string{
	"viridis": "440154481769472a7a433d843d4e8a355e8d2e6d8e297b8e23898e1f978b21a5852eb37c46c06f65cb5e89d548b0dd2fd8e219fde725",
	"magma":   "0000040907201a10423111654a1079621980792282912b81aa337dc23b75d9466bec5860f7725cfc8e64feaa74fec68afde2a3fcfdbf",
	"cividis": "00224e002d681637702e416d3f4c6c4e566c5c616e696b71767676838179928c78a09875afa471bfb06bcfbd62dfca57f0d846fee838",
	"grey":    "0000001b1b1b3030304747475e5e5e777777919191abababc6c6c6e2e2e2",
}

// A colorMap runs from the lowest value to the highest.
type colorMap [256]color.NRGBA

func colorMapNamed(name string) (*colorMap, error) {
	var m colorMap
	if name == "diverging" {
		for i, ink := range moreland.SmoothBlueRed().Palette(len(m)).Colors() {
			m[i] = color.NRGBAModel.Convert(ink).(color.NRGBA)
		}
		return &m, nil
	}
	stops, _ := hex.DecodeString(ramps[name]) // they are all valid
	if len(stops) == 0 {
		return nil, fmt.Errorf("%q is not a colour map; choose from %q", name, append(slices.Sorted(maps.Keys(ramps)), "diverging"))
	}
	stop := func(i int) color.NRGBA {
		rgb := stops[min(3*i, len(stops)-3):]
		return color.NRGBA{rgb[0], rgb[1], rgb[2], 255}
	}
	for i := range m {
		whole, fraction := math.Modf(float64(i*(len(stops)/3-1)) / 255)
		m[i] = mix(stop(int(whole)), stop(int(whole)+1), fraction)
	}
	return &m, nil
}

type toneSettings struct {
	axisSettings
	colorMap string
	centre   *float64
}

// A toneScale gives numbers their colours, and is shown as a colour bar.
type toneScale struct {
	scale
	column  string
	inks    *colorMap
	ofLevel map[int]float64 // the numbers behind levels of colour
	unfit   int             // how many values have no colour
	// beyond says whether values lie past the lower and upper ends, which the bar shows by points.
	beyond       [2]bool
	origin, rate float64
}

// chooseTones decides whether colours are on a scale, rather than a list.
func (c *chart) chooseTones() error {
	settings := c.figure.tones
	asked := settings.colorMap != "" || settings.limits != nil || settings.log || settings.centre != nil
	for _, l := range c.layers {
		if l.color == "" && l.matrix == nil {
			continue
		}
		if l.role != heat && !asked {
			column, err := l.data.Lookup(l.color)
			if err != nil || !isNumber(column) || c.figure.palette != nil || countDistinct(column.SharedFloats(), len(swatches)+1) <= len(swatches) {
				continue
			}
		}
		a := &axis{axisSettings: settings.axisSettings, title: cmp.Or(c.figure.legendTitle, l.color)}
		c.tones = &toneScale{scale: scale{axis: a, least: edge, most: -edge}, column: l.color, ofLevel: map[int]float64{}}
		if settings.centre != nil && !drawable(a.straighten(*settings.centre)) {
			return fmt.Errorf("the colours cannot diverge from %v", *settings.centre)
		}
		if err := a.check(); err != nil {
			return fmt.Errorf("the colour bar %w", err)
		}
		break
	}
	return nil
}

func (t *toneScale) include(values []float64) {
	for _, value := range values {
		switch {
		case math.IsNaN(value) || t.log && value <= 0:
			t.unfit++
		case value > maxMagnitude:
			t.beyond[1] = true
		case value < -maxMagnitude:
			t.beyond[0] = true
		case value < t.least || value > t.most:
			t.least, t.most = min(t.least, value), max(t.most, value)
		}
	}
}

// fitTones chooses the ends of the colour bar, once it has seen every value.
func (c *chart) fitTones() (err error) {
	t, settings := c.tones, c.figure.tones
	if t.least > t.most {
		return fmt.Errorf("no value of %q can be given a colour", cmp.Or(t.column, "the matrix"))
	}
	low, high := t.straighten(t.least), t.straighten(t.most)
	name, centre := cmp.Or(settings.colorMap, "viridis"), 0.0
	if settings.centre != nil {
		centre = t.straighten(*settings.centre)
	}
	signed := c.has(heat) && !t.log && min(-low, high) > 0.1*max(-low, high) && (t.limits == nil || t.limits[0] == -t.limits[1])
	if settings.colorMap == "" && (settings.centre != nil || signed) {
		name = "diverging"
	}
	if name == "diverging" || settings.centre != nil {
		reach := max(high-centre, centre-low)
		low, high = centre-reach, centre+reach
	}
	if tooClose(low, high) {
		room := max(0.5, math.Abs(low)/10)
		low, high = low-room, high+room
	}
	t.from, t.to = t.restore(low), t.restore(high)
	if t.limits != nil {
		t.from, t.to = t.limits[0], t.limits[1]
		if settings.centre != nil && math.Abs(t.part(*settings.centre)-0.5) > 1e-6 {
			return fmt.Errorf("ColorLim(%v, %v) is not centred on Diverging(%v)", t.from, t.to, *settings.centre)
		}
		t.beyond = [2]bool{t.beyond[0] || t.least < min(t.from, t.to), t.beyond[1] || t.most > max(t.from, t.to)}
	}
	if t.from > t.to {
		t.beyond[0], t.beyond[1] = t.beyond[1], t.beyond[0]
	}
	t.origin, t.rate = t.straighten(t.from), 256/(t.straighten(t.to)-t.straighten(t.from))
	t.inks, err = colorMapNamed(name)
	return err
}

// ink returns the colour of a value, or absent if it has none.
func (t *toneScale) ink(value float64, absent color.NRGBA) color.NRGBA {
	switch place := (t.straighten(value) - t.origin) * t.rate; {
	case math.IsNaN(place) || t.log && value == 0:
		return absent
	case place <= 0:
		return t.inks[0]
	case place >= 255:
		return t.inks[255]
	default:
		return t.inks[int(place)]
	}
}

// A colorBar stands to the right of the panels.
type colorBar struct {
	ruler         ruler
	title         string
	length, width vg.Length // the width includes gap, labels and title
	labels        vg.Length
}

func (c *chart) colorBar(height vg.Length) (bar colorBar) {
	if c.tones == nil || c.figure.noLegend {
		return bar
	}
	bar.length = min(height, 60*vg.Millimeter)
	bar.ruler = c.tones.numberRuler(vertical, bar.length-2*barWidth)
	for _, tick := range bar.ruler.ticks {
		bar.labels = max(bar.labels, tickText.width(tick.Label))
	}
	bar.title = labelText.wrap(c.tones.title, height+6)
	bar.width = barGap + barWidth + tickLength + tickGap + bar.labels + 3 + labelText.height(bar.title)
	return bar
}

// drawColorBar takes the middle of its left side.
func (c *chart) drawColorBar(canvas draw.Canvas, bar colorBar, middle vg.Point) {
	t := c.tones
	area := vg.Rectangle{Min: middle.Sub(vg.Point{Y: bar.length / 2}), Max: middle.Add(vg.Point{X: barWidth, Y: bar.length / 2})}
	for end, y := range []*vg.Length{&area.Min.Y, &area.Max.Y} {
		if tip := *y; t.beyond[end] {
			*y += vg.Length(1-2*end) * barWidth
			canvas.FillPolygon(t.inks[255*end], []vg.Point{{X: area.Min.X, Y: *y}, {X: area.Max.X, Y: *y}, {X: area.Min.X + barWidth/2, Y: tip}})
		}
	}
	strip := image.NewRGBA(image.Rect(0, 0, 8, len(t.inks)))
	for i := range 8 * len(t.inks) {
		strip.SetRGBA(i%8, i/8, color.RGBA(t.inks[255-i/8]))
	}
	canvas.DrawImage(area, strip)
	for _, tick := range bar.ruler.ticks {
		at := vg.Point{X: area.Max.X, Y: area.Min.Y + area.Size().Y*vg.Length(t.part(tick.Value))}
		canvas.StrokeLines(axisLine, []vg.Point{at, at.Add(vg.Point{X: tickLength})})
		tickText.draw(canvas, tick.Label, at.Add(vg.Point{X: tickLength + tickGap}), middleLeft, 0)
	}
	labelText.draw(canvas, bar.title, vg.Point{X: area.Max.X + tickLength + tickGap + bar.labels + 3, Y: middle.Y}, topCentre, math.Pi/2)
}
