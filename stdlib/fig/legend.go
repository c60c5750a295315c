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
			l.entries = append(l.entries, legendEntry{text: name, level: level})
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

func (e legendEntry) indent() vg.Length {
	if e.level == noColor {
		return 0
	}
	return keyWidth + tickGap
}

func (c *chart) drawLegend(canvas draw.Canvas, l legend, corner vg.Point) {
	for _, entry := range l.entries {
		left := corner.Add(entry.offset).Add(vg.Point{Y: -legendLine / 2})
		tickText.draw(canvas, entry.text, left.Add(vg.Point{X: entry.indent()}), middleLeft, 0)
		if entry.level != noColor {
			c.drawKey(canvas, entry.level, left)
		}
	}
}

// drawKey draws a small sample of each kind of shape that has the level's colour.
func (c *chart) drawKey(canvas draw.Canvas, level int, left vg.Point) {
	var samples [labelShape + 1]*shape
	for _, p := range c.panels {
		for i, s := range p.shapes {
			if s.level == level {
				samples[s.kind] = &p.shapes[i]
			}
		}
	}
	right := left.Add(vg.Point{X: keyWidth})
	for _, s := range samples {
		switch {
		case s == nil:
		case s.kind <= bandShape:
			up := vg.Point{Y: 3}
			canvas.FillPolygon(s.ink, []vg.Point{left.Sub(up), right.Sub(up), right.Add(up), left.Add(up)})
		case s.kind <= lineShape, s.kind == whiskerShape && samples[dotShape] == nil && samples[barShape] == nil:
			canvas.StrokeLines(s.lineStyle(), []vg.Point{left, right})
		case s.kind == dotShape:
			canvas.DrawGlyphNoClip(draw.GlyphStyle{Color: c.inks[level], Radius: 1.9, Shape: draw.CircleGlyph{}}, left.Add(right).Scale(0.5))
		}
	}
}
