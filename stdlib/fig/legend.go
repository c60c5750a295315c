package fig

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	keyWidth      vg.Length = 12
	legendLine    vg.Length = 10
	legendSpacer  vg.Length = 8
	largestRadius vg.Length = 4.5
)

// A sizeScale makes the areas of dots proportional to a column.
type sizeScale struct {
	column      string
	least, most float64
}

func (s *sizeScale) include(column string, values []float64) error {
	if s.column == "" {
		*s = sizeScale{column, edge, 0}
	}
	for i, value := range values {
		if !drawable(value) {
			continue
		}
		if value < 0 {
			return fmt.Errorf("column %q is %v in row %d, but the area of a dot cannot be negative", column, value, i)
		}
		s.least, s.most = min(s.least, value), max(s.most, value)
	}
	return nil
}

// radius keeps the smallest dots visible.
func (s *sizeScale) radius(value float64) vg.Length {
	return max(0.5, largestRadius*vg.Length(math.Sqrt(value/cmp.Or(s.most, 1))))
}

// A legend stands above the panels, in as many lines as it needs, so it never covers data.
type legend struct {
	entries []legendEntry
	height  vg.Length
}

type legendEntry struct {
	text   string
	key    []shape  // none for a title
	offset vg.Point // from the legend's top left corner
}

// legendSections returns a list for each of colour, shape and size that needs explaining.
func (c *chart) legendSections() (sections [][]legendEntry) {
	if c.figure.noLegend {
		return nil
	}
	add := func(title string, entries []legendEntry) {
		if title != "" && entries != nil {
			entries = slices.Insert(entries, 0, legendEntry{text: title + ":"})
		}
		if entries != nil {
			sections = append(sections, entries)
		}
	}
	titleOf := func(column string) string {
		if c.explainsItself(column) {
			return ""
		}
		return column
	}
	// Colours that repeat what an axis or the facets say need no entry.
	lead, title := c.lead(), ""
	repeated := lead.color != "" && (slices.Contains(c.figure.facets[:], lead.color) || c.axes[horizontal].categorical && lead.color == lead.x ||
		c.axes[vertical].categorical && lead.color == lead.y || slices.ContainsFunc(c.layers, func(l layer) bool { return l.text == lead.color }))
	if c.tones == nil {
		if title = c.figure.legendTitle; title == "" && !repeated {
			title = titleOf(lead.color)
		}
	}
	var shapeColumn string
	for _, l := range c.layers {
		shapeColumn = cmp.Or(shapeColumn, l.shape)
	}
	merged := shapeColumn == lead.color && !repeated && c.tones == nil
	var colors, markers, sizes []legendEntry
	for level, name := range c.colors.names {
		named := slices.ContainsFunc(c.layers, func(l layer) bool { return l.name == name })
		if !named && (repeated || c.onColorBar(level)) {
			continue
		}
		if key := c.key(level, merged || shapeColumn == ""); key != nil {
			colors = append(colors, legendEntry{text: name, key: key})
		}
	}
	add(title, colors)
	for marker, name := range c.markers.names {
		var key []shape
		if c.has(lines) || c.has(trend) {
			key = append(key, shape{kind: lineShape, marker: marker, size: 0.8, ink: darkGrey})
		}
		if key == nil || c.has(rawPoints) || c.has(means) {
			key = append(key, shape{kind: dotShape, marker: marker, size: 1.9, ink: darkGrey})
		}
		markers = append(markers, legendEntry{text: name, key: key})
	}
	if !merged {
		add(titleOf(shapeColumn), markers)
	}
	if s := c.sizes; s.column != "" {
		values := []float64{s.most}
		if !tooClose(s.least, s.most) {
			steps := roundSteps(max(s.least, s.most/100), s.most, false)
			values = steps[slices.IndexFunc(steps, func(values []float64) bool { return len(values) >= 3 })]
		}
		for _, tick := range tickLabels(values, false) {
			sizes = append(sizes, legendEntry{text: tick.Label, key: []shape{{kind: dotShape, size: s.radius(tick.Value), ink: grey}}})
		}
	}
	add(c.sizes.column, sizes)
	return sections
}

// key returns a shape of each kind that is drawn in one colour.
func (c *chart) key(level int, withMarker bool) (key []shape) {
	var found [dotShape + 1]*shape
	for _, p := range c.panels {
		for i, s := range p.shapes {
			if s.level == level && s.kind <= dotShape && !s.unkeyed {
				found[s.kind] = &p.shapes[i]
			}
		}
	}
	if found[dotShape] != nil || found[barShape] != nil {
		found[whiskerShape] = nil
	}
	for _, s := range found {
		if s == nil {
			continue
		}
		sample := *s
		if s.kind == dotShape {
			sample.size, sample.ink = 1.9, c.inks[level]
		}
		if !withMarker {
			sample.marker = noMarker
		}
		key = append(key, sample)
	}
	return key
}

// layLegend puts a section on one line if it fits, and otherwise in aligned columns under its title.
func layLegend(sections [][]legendEntry, width vg.Length) (l legend) {
	var next vg.Point
	newLine := func() {
		if next.X > 0 {
			next = vg.Point{Y: next.Y - legendLine}
		}
	}
	for _, section := range sections {
		section = slices.Clone(section)
		var whole, widest vg.Length
		for i := range section {
			entry := &section[i]
			entry.text = tickText.shorten(entry.text, width-keyWidth-tickGap)
			if whole += entry.length() + legendSpacer; entry.key != nil {
				widest = max(widest, entry.length())
			}
		}
		if next.X+whole-legendSpacer > width {
			newLine()
		}
		for _, entry := range section {
			length := entry.length()
			if whole-legendSpacer > width {
				if length = widest; entry.key == nil {
					length = width
				}
			}
			if next.X+entry.length() > width {
				newLine()
			}
			entry.offset = next
			l.entries, l.height = append(l.entries, entry), legendLine-next.Y+2
			next.X += length + legendSpacer
		}
		next.X += legendSpacer
	}
	return l
}

func (e legendEntry) length() vg.Length { return e.indent() + tickText.width(e.text) }

// indent returns the room that the entry's key takes.
func (e legendEntry) indent() vg.Length {
	switch {
	case e.key == nil:
		return 0
	case e.key[0].kind == lineShape && len(e.key) > 1 && e.key[1].marker != noMarker:
		return 1.6*keyWidth + tickGap // for dashes to show beside a marker
	case e.key[0].kind < dotShape:
		return keyWidth + tickGap
	default:
		return max(keyWidth/2, 2*e.key[0].size) + tickGap
	}
}

func (l legend) draw(canvas draw.Canvas, corner vg.Point) {
	for _, entry := range l.entries {
		left := corner.Add(entry.offset).Add(vg.Point{Y: -legendLine / 2})
		right, up := left.Add(vg.Point{X: entry.indent() - tickGap}), vg.Point{Y: 3}
		tickText.draw(canvas, entry.text, left.Add(vg.Point{X: entry.indent()}), middleLeft, 0)
		patch := corners(spanned(left.Sub(up), right.Add(up)))
		for _, s := range entry.key {
			switch {
			case s.kind <= bandShape:
				canvas.FillPolygon(s.ink, patch)
			case s.kind == outlineShape:
				canvas.StrokeLines(s.lineStyle(), append(patch, patch[0], patch[1]))
			case s.kind < dotShape:
				canvas.StrokeLines(s.lineStyle(), []vg.Point{left, right})
			default:
				canvas.SetColor(s.ink)
				canvas.Fill(markerPath(s.marker, left.Add(right).Scale(0.5), s.size))
			}
		}
	}
}
