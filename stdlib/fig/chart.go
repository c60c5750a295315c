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
	measured       direction
	facets, colors levels
	inks           []color.NRGBA // for each of colors
	dodge          dodge
	panels         []*panel
}

type axis struct {
	axisSettings
	title      string
	categories levels
	// neverSlant is set where slanted labels would run into the panels of a short last row.
	neverSlant bool
}

type panel struct {
	title  string
	shapes []shape
	scales [2]scale
}

func newChart(f *Figure) (*chart, error) {
	c := &chart{figure: f, measured: vertical, axes: [2]axis{{axisSettings: f.xAxis}, {axisSettings: f.yAxis}}}
	if !slices.ContainsFunc(f.layers, func(l layer) bool { return l.role < annotation }) {
		f = f.Points()
	}
	for _, l := range f.layers {
		l, err := f.inherit(l)
		if err != nil {
			return nil, err
		}
		c.layers = append(c.layers, l)
	}
	if err := c.chooseAxes(); err != nil {
		return nil, err
	}
	data, err := c.readLayers()
	if err != nil {
		return nil, err
	}
	if c.inks, err = c.chooseInks(); err != nil {
		return nil, err
	}
	c.dodge = c.chooseDodge(data)
	c.makePanels()
	// Curves span the other shapes, so they come after them.
	for _, curves := range []bool{false, true} {
		for i, l := range c.layers {
			if (l.role >= curve) != curves {
				continue
			}
			if err := c.sketchLayer(l, data[i]); err != nil {
				return nil, err
			}
		}
		if err := c.fitScales(); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *chart) has(r role) bool {
	return slices.ContainsFunc(c.layers, func(l layer) bool { return l.role == r })
}

// lead returns the first layer of data, which settles what kind of axes there are.
func (c *chart) lead() layer {
	return c.layers[slices.IndexFunc(c.layers, func(l layer) bool { return l.role < annotation })]
}

func (c *chart) chooseAxes() error {
	lead := c.lead()
	var kinds [2]table.Kind
	for d, name := range []string{lead.x, lead.y} {
		column, err := lead.data.Lookup(name)
		if err != nil {
			return err
		}
		kinds[d], c.axes[d].title = column.Kind(), name
	}
	x, y := &c.axes[horizontal], &c.axes[vertical]
	// Booleans on the vertical axis count as 0 and 1, so that their means are proportions.
	y.categorical = kinds[vertical] == table.Text
	x.categorical = x.categorical || kinds[horizontal] == table.Text || !y.categorical && (kinds[horizontal] == table.Bool || c.has(bars))
	if y.categorical {
		c.measured = horizontal
	}
	for d := range c.axes {
		a := &c.axes[d]
		a.free = a.free && !a.categorical
		if a.label != nil {
			a.title = *a.label
		}
		if err := a.check(); err != nil {
			return fmt.Errorf("the %v axis %w", direction(d), err)
		}
	}
	return nil
}

func (c *chart) readLayers() ([][]series, error) {
	data := make([][]series, len(c.layers))
	for i, l := range c.layers {
		if l.role > guideOfRows {
			continue
		}
		var err error
		if data[i], err = c.read(l); err != nil {
			return nil, err
		}
	}
	for i, l := range c.layers {
		if l.role > guideOfRows {
			data[i] = []series{{seriesKey: seriesKey{facet: everyFacet, color: c.namedColor(l)}}}
		}
	}
	categories := max(len(c.axes[horizontal].categories.names), len(c.axes[vertical].categories.names))
	switch {
	case len(c.colors.names) > maxColors:
		return nil, fmt.Errorf("there would be %d colours, and the limit is %d; Group separates lines without colouring them", len(c.colors.names), maxColors)
	case len(c.facets.names) > maxFacets:
		return nil, fmt.Errorf("there would be %d facets, and the limit is %d", len(c.facets.names), maxFacets)
	case categories > maxCategories:
		return nil, fmt.Errorf("an axis would have %d categories, and the limit is %d; are numbers stored as text?", categories, maxCategories)
	case c.figure.facetColumns < 0:
		return nil, fmt.Errorf("Columns(%d) is negative", c.figure.facetColumns)
	}
	return data, nil
}

func (c *chart) makePanels() {
	for _, name := range c.facets.names {
		if !c.explainsItself(c.figure.facet) {
			name = c.figure.facet + " " + name
		}
		c.panels = append(c.panels, &panel{title: name})
	}
	if c.panels == nil {
		c.panels = []*panel{{}}
	}
	columns, rows := c.grid()
	c.axes[horizontal].neverSlant = len(c.panels) < columns*rows
}

// explainsItself reports whether a column's values can stand without its name, as words can.
func (c *chart) explainsItself(name string) bool {
	column, err := c.lead().data.Lookup(name)
	return err != nil || column.Kind() == table.Text && strings.Trim(column.Text(0), "0123456789") != ""
}

func (c *chart) sketchLayer(l layer, all []series) error {
	for facet, p := range c.panels {
		s := sketch{chart: c, layer: l, panel: p}
		for _, candidate := range all {
			if candidate.facet == facet || candidate.facet == everyFacet {
				s.series = append(s.series, candidate)
			}
		}
		var err error
		if s.ink, err = l.ink(); err != nil {
			return err
		}
		if err := l.mark(&s); err != nil {
			if p.title != "" {
				return fmt.Errorf("in facet %q, %w", p.title, err)
			}
			return err
		}
	}
	return nil
}

// A dodge puts the colours that share a category side by side.
type dodge struct {
	slots map[int]int // by colour
	width float64     // of all slots together, as a part of the category's
}

func (c *chart) chooseDodge(data [][]series) dodge {
	d := dodge{slots: map[int]int{}, width: 0.3}
	if c.has(bars) || c.has(rawPoints) && !c.has(lines) {
		d.width = 0.76
	}
	along := c.measured.other()
	if !c.axes[along].categorical || !c.has(bars) && !c.has(means) && c.has(lines) {
		return dodge{}
	}
	type place struct{ facet, category int }
	firstColor, shared := map[place]int{}, false
	var colors []int
	for i, l := range c.layers {
		for _, s := range data[i] {
			if !l.role.readsXY() || s.color == noColor || l.name != "" && l.role != bars {
				continue
			}
			colors = append(colors, s.color)
			for _, r := range s.rows {
				here := place{s.facet, int(r.point[along])}
				firstColor[here] = cmp.Or(firstColor[here], s.color+1)
				shared = shared || firstColor[here] != s.color+1
			}
		}
	}
	if shared {
		slices.Sort(colors)
		for slot, color := range slices.Compact(colors) {
			d.slots[color] = slot
		}
	}
	return d
}

// slot returns where a colour stands relative to its category, and how much room it has.
func (d dodge) slot(color int) (offset, width float64) {
	slot, ok := d.slots[color]
	if !ok {
		return 0, d.width
	}
	width = d.width / float64(len(d.slots))
	return (float64(slot)+0.5)*width - d.width/2, width
}

func (c *chart) String() string {
	text := cmp.Or(c.axes[vertical].title, c.lead().y) + " against " + cmp.Or(c.axes[horizontal].title, c.lead().x)
	if len(c.colors.names) > 0 {
		text += ", showing " + strings.Join(c.colors.names, ", ")
	}
	if len(c.panels) > 1 {
		text += fmt.Sprintf(", in %d panels by %s", len(c.panels), c.figure.facet)
	}
	if c.letter != "" {
		return "(" + c.letter + ") " + c.figure.describe(text)
	}
	return c.figure.describe(text)
}
