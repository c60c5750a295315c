package fig

import (
	"cmp"
	"errors"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	fullWidth     = 180 * vg.Millimeter // of a journal's page
	smallestPanel = 6 * vg.Millimeter
	categoryRoom  = 3.4 * vg.Millimeter
)

var errTooSmall = errors.New("the labels leave no room for the data; give the figure a larger Size")

// insets are the distances from the edges of a chart to its panels.
type insets struct{ left, right, top, bottom vg.Length }

func (a insets) atLeast(b insets) insets {
	return insets{max(a.left, b.left), max(a.right, b.right), max(a.top, b.top), max(a.bottom, b.bottom)}
}

// An arrangement says where the parts of a chart go at one size.
type arrangement struct {
	insets
	columns, rows int
	panel, gap    vg.Point
	rulers        [][2]ruler   // for each panel
	reach         [2]vg.Length // of ticks and their labels, outwards from each axis
	titles        [2]string    // of the axes
	facetTitle    vg.Length
	heading       heading
	legend        legend
}

func (c *chart) grid() (columns, rows int) {
	count := len(c.panels)
	columns = count
	if count > 3 {
		columns = min(5, int(math.Ceil(math.Sqrt(float64(count)))))
	}
	columns = min(cmp.Or(c.figure.facetColumns, columns), count)
	return columns, (count + columns - 1) / columns
}

func (c *chart) categoryCount(d direction) vg.Length {
	return vg.Length(len(c.axes[d].categories.names))
}

func (c *chart) naturalWidth() vg.Length {
	if c.figure.width > 0 {
		return millimetres(c.figure.width)
	}
	columns, _ := c.grid()
	across, slots := vg.Length(columns), vg.Length(max(2, len(c.dodge.slots)))
	panelWidth := 72 * vg.Millimeter
	if columns > 1 {
		panelWidth = 54 * vg.Millimeter
	}
	panelWidth = max(panelWidth, c.categoryCount(horizontal)*slots*categoryRoom)
	labels := 14 * vg.Millimeter
	for _, name := range c.axes[vertical].categories.names {
		labels = max(labels, min(tickText.width(name), longestLabel)+8*vg.Millimeter)
	}
	return max(min(labels+across*panelWidth, fullWidth), labels+across*(c.categoryCount(horizontal)+3)*categoryRoom*0.7)
}

func (c *chart) naturalPanelHeight(width vg.Length) vg.Length {
	columns, _ := c.grid()
	height := min(max(0.8*(width-14*vg.Millimeter)/vg.Length(columns)-5, 20*vg.Millimeter), 50*vg.Millimeter)
	if count := c.categoryCount(vertical); count > 0 {
		return max(height/2, count*categoryRoom*max(1.3, 0.8*vg.Length(len(c.dodge.slots))))
	}
	return height
}

// arrange fits the chart to a width, and to a height unless that is 0.
func (c *chart) arrange(width, height vg.Length, least insets) (arrangement, error) {
	a := arrangement{insets: least, heading: c.figure.heading(c.letter, width), rulers: make([][2]ruler, len(c.panels))}
	a.columns, a.rows = c.grid()
	a.panel = vg.Point{X: width / vg.Length(a.columns), Y: c.naturalPanelHeight(width)}
	// Labels depend on the panels' size, which depends on the labels. Insets only grow, so this settles.
	for range 20 {
		before := a.panel
		if err := c.makeRoomForLabels(&a, width); err != nil {
			return a, err
		}
		a.panel.X = (width-a.left-a.right+a.gap.X)/vg.Length(a.columns) - a.gap.X
		if height > 0 {
			a.panel.Y = (height-a.top-a.bottom+a.gap.Y)/vg.Length(a.rows) - a.gap.Y
		}
		if min(a.panel.X, a.panel.Y) < smallestPanel {
			return a, errTooSmall
		}
		if change := a.panel.Sub(before); change.Dot(change) < 0.01 {
			break
		}
	}
	return a, nil
}

func (c *chart) makeRoomForLabels(a *arrangement, width vg.Length) error {
	var overhang insets // of tick labels, past the ends of their axis
	lengths := [2]vg.Length{a.panel.X, a.panel.Y}
	for i, p := range c.panels {
		a.facetTitle = max(a.facetTitle, tickText.height(tickText.wrap(p.title, a.panel.X)))
		for d := range direction(2) {
			if i > 0 && !c.axes[d].free {
				a.rulers[i][d] = a.rulers[0][d]
				continue
			}
			r, err := p.scales[d].ruler(d, lengths[d])
			if err != nil {
				return err
			}
			a.rulers[i][d] = r
			for _, tick := range r.ticks {
				outwards, before, after := r.extent(tick.Label, d)
				a.reach[d] = max(a.reach[d], outwards+tickLength+tickGap)
				if at := lengths[d] * vg.Length(p.scales[d].part(tick.Value)); d == horizontal {
					overhang = overhang.atLeast(insets{left: before - at, right: at + after - lengths[d]})
				}
			}
		}
	}
	a.gap = vg.Point{X: max(a.gap.X, 8), Y: a.facetTitle + 9}
	if a.rulers[0][horizontal].angle == 0 {
		a.gap.X = max(a.gap.X, overhang.left+overhang.right+4)
	}
	if c.axes[vertical].free {
		a.gap.X = max(a.gap.X, a.reach[vertical]+overhang.right+6)
	}
	if c.axes[horizontal].free {
		a.gap.Y += a.reach[horizontal]
	}
	span := a.span()
	a.titles = [2]string{labelText.wrap(c.axes[horizontal].title, span.X), labelText.wrap(c.axes[vertical].title, span.Y+10)}
	a.insets = a.atLeast(insets{
		left:   max(a.reach[vertical]+labelText.height(a.titles[vertical])+3, overhang.left),
		right:  max(2, overhang.right),
		bottom: a.reach[horizontal] + labelText.height(a.titles[horizontal]) + 2 + a.heading.below,
	})
	a.legend = c.legend(max(width-a.left, smallestPanel))
	a.top = max(a.top, a.heading.above+a.legend.height+a.facetTitle+4)
	return nil
}

// span returns the size of all panels together.
func (a arrangement) span() vg.Point {
	return vg.Point{X: vg.Length(a.columns)*(a.panel.X+a.gap.X) - a.gap.X, Y: vg.Length(a.rows)*(a.panel.Y+a.gap.Y) - a.gap.Y}
}

func (c *chart) measure(width vg.Length, least insets) (insets, vg.Length, error) {
	a, err := c.arrange(width, millimetres(c.figure.height), least)
	return a.insets, a.top + a.span().Y + a.bottom, err
}

func (c *chart) draw(canvas draw.Canvas, least insets) error {
	a, err := c.arrange(canvas.Size().X, canvas.Size().Y, least)
	if err != nil {
		return err
	}
	a.heading.draw(canvas)
	area := draw.Crop(canvas, a.left, -a.right, a.bottom, -a.top)
	c.drawLegend(canvas, a.legend, vg.Point{X: area.Min.X, Y: area.Max.Y + 4 + a.facetTitle + a.legend.height})
	tiles := draw.Tiles{Cols: a.columns, Rows: a.rows, PadX: a.gap.X, PadY: a.gap.Y}
	for i, p := range c.panels {
		tile := tiles.At(area, i%a.columns, i/a.columns)
		p.draw(tile)
		tickText.draw(canvas, tickText.wrap(p.title, a.panel.X), vg.Point{X: tile.Center().X, Y: tile.Max.Y + 2}, bottomCentre, 0)
		outermost := [2]bool{i+a.columns >= len(c.panels), i%a.columns == 0}
		for d := range direction(2) {
			drawAxis(tile, d, p.scales[d], a.rulers[i][d], outermost[d] || c.axes[d].free)
		}
	}
	centre := area.Center()
	labelText.draw(canvas, a.titles[horizontal], vg.Point{X: centre.X, Y: area.Min.Y - a.reach[horizontal] - 2}, topCentre, 0)
	labelText.draw(canvas, a.titles[vertical], vg.Point{X: area.Min.X - a.reach[vertical] - 3, Y: centre.Y}, bottomCentre, math.Pi/2)
	return nil
}

func drawAxis(c draw.Canvas, d direction, s scale, r ruler, labelled bool) {
	style := draw.LineStyle{Color: black, Width: 0.5}
	along, outwards, side := vg.Point{X: c.Size().X}, vg.Point{Y: -1}, topCentre
	if d == vertical {
		along, outwards, side = vg.Point{Y: c.Size().Y}, vg.Point{X: -1}, middleRight
	}
	gap := tickGap
	if r.angle != 0 {
		side, gap = middleRight, gap+r.style.size/2*vg.Length(math.Cos(r.angle))
	}
	c.StrokeLines(style, []vg.Point{c.Min, c.Min.Add(along)})
	for _, tick := range r.ticks {
		at := c.Min.Add(along.Scale(vg.Length(s.part(tick.Value))))
		c.StrokeLines(style, []vg.Point{at, at.Add(outwards.Scale(tickLength))})
		if labelled {
			r.style.draw(c, tick.Label, at.Add(outwards.Scale(tickLength+gap)), side, r.angle)
		}
	}
}
