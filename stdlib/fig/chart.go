package fig

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// A chart is a figure worked out as far as shapes in the units of the data.
type chart struct {
	figure *Figure
	letter string
	layers []layer
	axes   [2]axis
	// measured is the direction in which means and bars extend.
	measured        direction
	facets          [2]levels
	colors, markers levels
	tones           *toneScale // nil without a colour bar
	sizes           sizeScale
	legend          [][]legendEntry
	omitted         []string      // what could not be drawn
	inks            []color.NRGBA // for each of colors
	dodge           dodge
	panels          []*panel
}

type axis struct {
	axisSettings
	title      string
	categories levels
	// neverSlant is set where slanted labels would run into the panels of a short last row.
	neverSlant bool
	// A tiled axis is filled by the cells of a heat map. A downward one starts at the top.
	tiled, downward bool
}

type panel struct {
	title, rowTitle string
	facet           [2]int
	shapes          []shape
	scales          [2]scale
}

// build works out the chart of a figure.
func (c *chart) build(f *Figure) error {
	f = new(*f.withDefaults())
	c.figure, c.measured, c.axes = f, vertical, [2]axis{{axisSettings: f.xAxis}, {axisSettings: f.yAxis}}
	for _, l := range f.layers {
		l, err := f.inherit(l)
		if err != nil {
			return err
		}
		c.layers = append(c.layers, l)
	}
	if err := cmp.Or(c.chooseAxes(), c.chooseTones()); err != nil {
		return err
	}
	data, err := c.readLayers()
	if err != nil {
		return err
	}
	c.dodge = c.chooseDodge(data)
	c.makePanels()
	// Curves span the other shapes, so they come after them.
	for _, curves := range []bool{false, true} {
		if curves && !c.has(curve) && !c.has(identity) {
			break
		}
		for i, l := range c.layers {
			if (l.role >= curve) != curves {
				continue
			}
			if err := c.sketchLayer(l, data[i]); err != nil {
				return err
			}
		}
		if err := c.fitScales(); err != nil {
			return err
		}
	}
	if c.tones != nil {
		if err := c.fitTones(); err != nil {
			return err
		}
	}
	if err := c.applyInks(); err != nil {
		return err
	}
	c.legend, f.caption = c.legendSections(), strings.TrimSpace(f.caption+"\n"+c.footnote())
	return nil
}

// footnote says what the figure leaves out.
func (c *chart) footnote() (text string) {
	if len(c.omitted) > 0 {
		text = "Not drawn: " + strings.Join(c.omitted, "; ") + ". "
	}
	if t := c.tones; t != nil && t.unfit > 0 {
		look, reason := "Grey", "missing"
		if c.has(heat) {
			look = "White"
		}
		if t.log {
			reason += ", or not above zero"
		}
		text += fmt.Sprintf("%s: %s is %s.", look, cmp.Or(t.column, "the value"), reason)
	}
	return text
}

func (c *chart) traits() traits {
	words := []string{c.figure.title, c.figure.caption}
	for _, a := range c.axes {
		words = append(append(words, a.title), a.categories.names...)
	}
	for _, entry := range slices.Concat(c.legend...) {
		words = append(words, entry.text)
	}
	if c.tones != nil {
		words = append(words, c.tones.title)
	}
	for _, p := range c.panels {
		words = append(words, p.title, p.rowTitle)
		for i := range p.shapes {
			words = append(words, p.shapes[i].texts...)
		}
	}
	return traits{
		ramps: c.tones != nil, photographs: c.has(pictures), words: words,
		simulated: slices.ContainsFunc(c.layers, func(l layer) bool { return l.data.Simulated() }),
	}
}

// hasBodies reports whether categories have shapes that fill their width.
func (c *chart) hasBodies() bool { return c.has(bars) || c.has(violins) || c.has(boxes) }

func (c *chart) has(r role) bool {
	return slices.ContainsFunc(c.layers, func(l layer) bool { return l.role == r })
}

// lead returns the first layer of data, which settles what kind of axes there are.
func (c *chart) lead() layer {
	return c.layers[slices.IndexFunc(c.layers, func(l layer) bool { return l.role < annotation })]
}

func (c *chart) readLayers() ([][]series, error) {
	data := make([][]series, len(c.layers))
	for i, l := range c.layers {
		if l.role > guideOfRows || l.matrix != nil {
			continue
		}
		if k := slices.IndexFunc(c.layers[:i], l.readsSameRows); k >= 0 && c.tones == nil {
			data[i] = data[k]
			continue
		}
		var err error
		if data[i], err = c.read(l); err != nil {
			return nil, err
		}
	}
	for i, l := range c.layers {
		if l.role > guideOfRows {
			data[i] = []series{{facet: [2]int{everyFacet, everyFacet}, color: c.namedColor(l)}}
		}
	}
	categories := max(len(c.axes[horizontal].categories.names), len(c.axes[vertical].categories.names))
	facets := len(c.facets[horizontal].names) * max(1, len(c.facets[vertical].names))
	switch {
	case len(c.markers.names) > markerCount:
		return nil, fmt.Errorf("there would be %d shapes, and the limit is %d", len(c.markers.names), markerCount)
	case len(c.colors.names) > maxColors && c.tones == nil:
		return nil, fmt.Errorf("there would be %d colours, and the limit is %d; Group separates lines without colouring them", len(c.colors.names), maxColors)
	case facets > maxFacets:
		return nil, fmt.Errorf("there would be %d facets, and the limit is %d", facets, maxFacets)
	case categories > maxCategories && c.lead().role != heat:
		return nil, fmt.Errorf("an axis would have %d categories, and the limit is %d; are numbers stored as text?", categories, maxCategories)
	case c.figure.facetColumns < 0:
		return nil, fmt.Errorf("Columns(%d) is negative", c.figure.facetColumns)
	}
	return data, nil
}

func (c *chart) makePanels() {
	title := func(d direction, level int) string {
		switch column := c.figure.facets[d]; {
		case len(c.facets[d].names) == 0:
			return ""
		case c.explainsItself(column):
			return c.facets[d].names[level]
		default:
			return column + " " + withMinus(c.facets[d].names[level])
		}
	}
	across := max(1, len(c.facets[horizontal].names))
	for i := range across * max(1, len(c.facets[vertical].names)) {
		p := &panel{facet: [2]int{i % across, i / across}}
		if i < across {
			p.title = title(horizontal, i)
		}
		if i%across == across-1 {
			p.rowTitle = title(vertical, i/across)
		}
		c.panels = append(c.panels, p)
	}
	columns, rows := c.grid()
	c.axes[horizontal].neverSlant = len(c.panels) < columns*rows
}

// explainsItself reports whether a column's values can stand without its name, as most words can.
func (c *chart) explainsItself(name string) bool {
	column, err := c.lead().data.Lookup(name)
	if err != nil || column.Kind() != table.Text {
		return err != nil
	}
	vague := []string{"yes", "no", "true", "false", "high", "low", "medium", "mid", "none", "on", "off", "present", "absent", "small", "large", "same", "different"}
	levels, _, _ := column.Codes()
	return !slices.ContainsFunc(levels, func(level string) bool {
		return len(strings.Trim(level, "0123456789.- ")) < 2 || slices.Contains(vague, strings.ToLower(level))
	})
}

func (c *chart) sketchLayer(l layer, all []series) (err error) {
	s := sketch{chart: c, layer: l, all: all}
	if s.ink, err = l.ink(); err != nil {
		return err
	}
	for _, p := range c.panels {
		s.panel, s.series = p, nil
		for _, candidate := range all {
			if across, down := candidate.facet[0], candidate.facet[1]; (across == p.facet[0] || across == everyFacet) && (down == p.facet[1] || down == everyFacet) {
				s.series = append(s.series, candidate)
			}
		}
		if err := l.mark(&s); err != nil {
			if p.title != "" {
				return fmt.Errorf("in facet %q, %w", p.title, err)
			}
			return err
		}
	}
	c.note(s.belowZero, "value", "at or below zero on a logarithmic axis")
	c.note(s.outside, "value", "outside the bins")
	return nil
}

func (c *chart) String() string {
	text := cmp.Or(c.axes[vertical].title, c.lead().y) + " against " + cmp.Or(c.axes[horizontal].title, c.lead().x)
	if c.tones != nil {
		text += ", coloured by " + cmp.Or(c.tones.title, "value")
	} else if len(c.colors.names) > 0 {
		text += ", showing " + strings.Join(c.colors.names, ", ")
	}
	if len(c.panels) > 1 {
		text += fmt.Sprintf(", in %d panels by %s", len(c.panels), strings.TrimPrefix(c.figure.facets[vertical]+" and "+c.figure.facets[horizontal], " and "))
	}
	return c.figure.describe(c.letter, strings.ReplaceAll(text, "\x00", "nothing"))
}
