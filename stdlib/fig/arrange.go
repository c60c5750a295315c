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

var axisLine = draw.LineStyle{Color: black, Width: 0.5}

var errTooSmall = errors.New("the labels leave no room for the data; give the figure a larger Size")

// insets are the distances from the edges of a chart to its panels.
type insets struct{ left, right, top, bottom vg.Length }

func (a insets) atLeast(b insets) insets {
	return insets{max(a.left, b.left), max(a.right, b.right), max(a.top, b.top), max(a.bottom, b.bottom)}
}

// An arrangement says where the parts of a chart go at one size.
type arrangement struct {
	insets
	columns, rows        int
	panel, gap           vg.Point
	rulers               [][2]ruler   // for each panel
	reach                [2]vg.Length // of ticks and their labels, outwards from each axis
	titles               [2]string    // of the axes
	facetTitle, rowTitle vg.Length
	bar                  colorBar
	heading              heading
	legend               legend
}

func (c *chart) grid() (columns, rows int) {
	count := len(c.panels)
	if rows = len(c.facets[vertical].names); rows > 0 {
		return count / rows, rows
	}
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
	if c.tones != nil && !c.figure.noLegend {
		labels += 13 * vg.Millimeter
	}
	if c.has(pictures) && columns == 1 {
		panelWidth = 110 * vg.Millimeter
	}
	if c.axes[horizontal].tiled {
		return labels + across*c.naturalTiles((fullWidth-labels)/across).X
	}
	return max(min(labels+across*panelWidth, fullWidth), labels+across*(c.categoryCount(horizontal)+3)*categoryRoom*0.7)
}

// naturalTiles returns the size of a heat map's panel, no wider than room unless its labels need more.
func (c *chart) naturalTiles(room vg.Length) vg.Point {
	counts, side := c.cellCounts(), min(room, 58*vg.Millimeter)
	least := vg.Point{X: counts[horizontal] * c.naturalCell(horizontal), Y: counts[vertical] * c.naturalCell(vertical)}
	if aspect := c.aspect(); aspect > 0 {
		width := max(min(side/max(1, aspect), max(30*vg.Millimeter, counts[horizontal]*12*vg.Millimeter)), least.X, least.Y/aspect)
		return vg.Point{X: width, Y: width * aspect}
	}
	return vg.Point{X: max(min(room, 72*vg.Millimeter), least.X), Y: max(0.8*side, least.Y)}
}

// aspect returns the height that a panel must have for each unit of its width, or 0 for any.
func (c *chart) aspect() vg.Length {
	scales := c.panels[0].scales
	ratio := vg.Length(scales[vertical].extent() / scales[horizontal].extent())
	squareCells := c.lead().matrix != nil || scales[horizontal].tiled && scales[horizontal].categorical && scales[vertical].categorical
	if c.figure.equalScales || squareCells && ratio >= 0.2 && ratio <= 2.5 {
		return ratio
	}
	return 0
}

func (c *chart) naturalPanelHeight(width vg.Length) vg.Length {
	columns, _ := c.grid()
	switch room := (width - 14*vg.Millimeter) / vg.Length(columns); {
	case c.axes[vertical].tiled && c.aspect() > 0:
		return max(c.naturalTiles(room).Y*1.2, millimetres(c.figure.width)*c.aspect())
	case c.axes[vertical].tiled:
		return c.naturalTiles(room).Y
	case c.aspect() > 0 || c.has(pictures):
		return max(min(0.85*room, 100*vg.Millimeter), 20*vg.Millimeter)
	}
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
	natural := a.panel.Y
	// Labels depend on the panels' size, which depends on the labels. Insets only grow, so this settles.
	for range 20 {
		before := a.panel
		if err := c.makeRoomForLabels(&a, width); err != nil {
			return a, err
		}
		a.panel.X = (width-a.left-a.right+a.gap.X)/vg.Length(a.columns) - a.gap.X
		if a.panel.Y = natural; height > 0 {
			a.panel.Y = (height-a.top-a.bottom+a.gap.Y)/vg.Length(a.rows) - a.gap.Y
		}
		if aspect := c.aspect(); aspect > 0 {
			a.panel.X = min(a.panel.X, a.panel.Y/aspect)
			a.panel.Y = a.panel.X * aspect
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
		a.rowTitle = max(a.rowTitle, tickText.height(tickText.wrap(p.rowTitle, a.panel.Y)))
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
	a.gap = vg.Point{X: max(a.gap.X, 8), Y: 9}
	if len(c.facets[vertical].names) == 0 {
		a.gap.Y += a.facetTitle
	}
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
	a.bar = c.colorBar(span.Y)
	a.titles = [2]string{labelText.wrap(c.axes[horizontal].title, span.X), labelText.wrap(c.axes[vertical].title, span.Y+10)}
	a.insets = a.atLeast(insets{
		left:   max(a.reach[vertical]+labelText.height(a.titles[vertical])+3, overhang.left),
		right:  max(2+a.rowTitle+a.bar.width, overhang.right),
		bottom: a.reach[horizontal] + labelText.height(a.titles[horizontal]) + 2 + a.heading.below,
	})
	a.legend = layLegend(c.legend, max(width-a.left, smallestPanel))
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
	area.Max.X, area.Min.Y = area.Min.X+a.span().X, area.Max.Y-a.span().Y
	if a.bar.width > 0 {
		c.drawColorBar(canvas, a.bar, vg.Point{X: area.Max.X + a.rowTitle + barGap, Y: area.Center().Y})
	}
	a.legend.draw(canvas, vg.Point{X: area.Min.X, Y: area.Max.Y + 4 + a.facetTitle + a.legend.height})
	tiles := draw.Tiles{Cols: a.columns, Rows: a.rows, PadX: a.gap.X, PadY: a.gap.Y}
	for i, p := range c.panels {
		tile := tiles.At(area, i%a.columns, i/a.columns)
		if err := c.drawPanel(tile, p); err != nil {
			return err
		}
		tickText.draw(canvas, tickText.wrap(p.rowTitle, a.panel.Y), vg.Point{X: tile.Max.X + 2, Y: tile.Center().Y}, bottomCentre, -math.Pi/2)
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
	along, outwards, side := vg.Point{X: c.Size().X}, vg.Point{Y: -1}, topCentre
	if d == vertical {
		along, outwards, side = vg.Point{Y: c.Size().Y}, vg.Point{X: -1}, middleRight
	}
	gap := tickGap
	if r.angle != 0 {
		side, gap = middleRight, gap+r.style.size/2*vg.Length(math.Cos(r.angle))
	}
	// The axes overlap at their corner, so that it is square.
	if !s.tiled {
		c.StrokeLines(axisLine, []vg.Point{c.Min.Add(vg.Point{X: outwards.Y, Y: outwards.X}.Scale(axisLine.Width / 2)), c.Min.Add(along)})
	}
	// Ticks mark the ends of a block of cells, rather than its middle.
	blocks, minorLength := s.categorical && r.minor != nil, 0.55*tickLength
	if blocks {
		minorLength = 1.5 * tickLength
	}
	for _, value := range r.minor {
		at := c.Min.Add(along.Scale(vg.Length(s.part(value))))
		c.StrokeLines(axisLine, []vg.Point{at, at.Add(outwards.Scale(minorLength))})
	}
	for _, tick := range r.ticks {
		at := c.Min.Add(along.Scale(vg.Length(s.part(tick.Value))))
		if !blocks {
			c.StrokeLines(axisLine, []vg.Point{at, at.Add(outwards.Scale(tickLength))})
		}
		if labelled {
			r.style.draw(c, tick.Label, at.Add(outwards.Scale(tickLength+gap)), side, r.angle)
		}
	}
}
