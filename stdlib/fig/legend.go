package fig

import (
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	keyWidth     vg.Length = 12
	legendLine   vg.Length = 10
	legendSpacer vg.Length = 8
)

// A legend stands above the panels, in as many lines as it needs, so it never covers data.
type legend struct {
	entries []legendEntry
	height  vg.Length
}

type legendEntry struct {
	text   string
	level  int      // noColor for the title
	offset vg.Point // from the legend's top left corner
	key    samples
}

func (c *chart) legend(width vg.Length) (l legend) {
	if c.figure.noLegend {
		return l
	}
	// Colours that repeat what an axis or the facets say need no entry.
	lead, title := c.lead(), c.figure.legendTitle
	repeated := lead.color == c.figure.facet || c.axes[horizontal].categorical && lead.color == lead.x ||
		c.axes[vertical].categorical && lead.color == lead.y || slices.ContainsFunc(c.layers, func(l layer) bool { return l.text == lead.color && l.text != "" })
	repeated = repeated && lead.color != ""
	if title == "" && !repeated && !c.explainsItself(lead.color) {
		title = lead.color
	}
	for level, name := range c.colors.names {
		if !repeated || slices.ContainsFunc(c.layers, func(l layer) bool { return l.name == name }) {
			l.entries = append(l.entries, legendEntry{text: name, level: level, key: c.samples(level)})
		}
	}
	if len(l.entries) == 0 {
		return l
	}
	if title != "" {
		l.entries = slices.Insert(l.entries, 0, legendEntry{text: title + ":", level: noColor})
	}
	var next vg.Point
	for i := range l.entries {
		entry := &l.entries[i]
		entry.text = tickText.shorten(entry.text, width-keyWidth-tickGap)
		length := entry.indent() + tickText.width(entry.text)
		if next.X > 0 && next.X+length > width {
			next = vg.Point{Y: next.Y - legendLine}
		}
		entry.offset = next
		next.X += length + legendSpacer
	}
	l.height = legendLine - next.Y + 2
	return l
}

// samples holds a shape of each kind that is drawn in one colour.
type samples [labelShape + 1]*shape

func (c *chart) samples(level int) (found samples) {
	for _, p := range c.panels {
		for i, s := range p.shapes {
			if s.level == level {
				found[s.kind] = &p.shapes[i]
			}
		}
	}
	if found[dotShape] != nil || found[barShape] != nil {
		found[whiskerShape] = nil
	}
	return found
}

// indent returns the room that the entry's key takes.
func (e legendEntry) indent() vg.Length {
	switch {
	case e.level == noColor:
		return 0
	case slices.ContainsFunc(e.key[:dotShape], func(s *shape) bool { return s != nil }):
		return keyWidth + tickGap
	default:
		return keyWidth/2 + tickGap
	}
}

func (c *chart) drawLegend(canvas draw.Canvas, l legend, corner vg.Point) {
	for _, entry := range l.entries {
		left := corner.Add(entry.offset).Add(vg.Point{Y: -legendLine / 2})
		right, up := left.Add(vg.Point{X: entry.indent() - tickGap}), vg.Point{Y: 3}
		tickText.draw(canvas, entry.text, left.Add(vg.Point{X: entry.indent()}), middleLeft, 0)
		for _, s := range entry.key {
			switch {
			case s == nil:
			case s.kind <= bandShape:
				canvas.FillPolygon(s.ink, []vg.Point{left.Sub(up), right.Sub(up), right.Add(up), left.Add(up)})
			case s.kind < dotShape:
				canvas.StrokeLines(s.lineStyle(), []vg.Point{left, right})
			case s.kind == dotShape:
				dot := draw.GlyphStyle{Color: c.inks[entry.level], Radius: 1.9, Shape: draw.CircleGlyph{}}
				canvas.DrawGlyphNoClip(dot, left.Add(right).Scale(0.5))
			}
		}
	}
}
