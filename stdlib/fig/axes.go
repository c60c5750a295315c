package fig

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func (c *chart) chooseAxes() error {
	lead := c.lead()
	var kinds [2]table.Kind
	for d, name := range []string{lead.x, lead.y} {
		a := &c.axes[d]
		if name == "" {
			c.measured = direction(d)
			continue
		}
		column, err := lead.data.Lookup(name)
		if err != nil {
			return err
		}
		kinds[d], a.title = column.Kind(), name
		if err := a.chooseKind(direction(d), column, lead); err != nil {
			return err
		}
	}
	x, y := &c.axes[horizontal], &c.axes[vertical]
	switch {
	case slices.ContainsFunc(c.layers, func(l layer) bool {
		return l.role.readsXY() && ((l.x == "") != (lead.x == "") || (l.y == "") != (lead.y == ""))
	}):
		return errors.New("a histogram or density cannot share its axes with a layer of two columns")
	case lead.role == distribution:
		c.axes[c.measured].title = "Count"
		if c.normalized() && c.axes[c.measured.other()].categorical {
			c.axes[c.measured].title = "Proportion"
		} else if c.normalized() {
			c.axes[c.measured].title = "Density"
		}
	case y.categorical:
		c.measured = horizontal
	case lead.role != heat:
		x.categorical = x.categorical || kinds[horizontal] == table.Bool || c.hasBodies() || c.meansWouldHideEachOther()
	}
	if c.figure.equalScales && (x.categorical || y.categorical || x.free || y.free || x.log != y.log) {
		return errors.New("EqualScales needs two axes of numbers that all facets share, both linear or both logarithmic")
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

// meansWouldHideEachOther reports whether the means of several colours stand at a few evenly spaced whole
// numbers, which can become categories, with room for each colour, and keep their places.
func (c *chart) meansWouldHideEachOther() bool {
	const few = 12
	lead, x := c.lead(), c.axes[horizontal]
	needsNumbers := func(l layer) bool {
		return !l.flat && (!slices.Contains([]role{rawPoints, means, lines}, l.role) || l.band || l.data != lead.data || l.x != lead.x)
	}
	if !c.has(means) || !lead.data.Has(lead.color) || lead.color == lead.x || x.categorical || x.log || x.free || x.limits != nil || x.ticks != nil ||
		c.figure.equalScales || slices.ContainsFunc(c.layers, needsNumbers) {
		return false
	}
	var n numbering
	for _, value := range lead.data.Col(lead.x).SharedFloats() {
		if !drawable(value) || value != math.Floor(value) || n.of(value) >= few {
			return false
		}
	}
	slices.Sort(n.values)
	for i := 2; i < len(n.values); i++ {
		if n.values[i]-n.values[i-1] != n.values[1]-n.values[0] {
			return false
		}
	}
	colors, _, _ := lead.data.Col(lead.color).Codes()
	return len(colors) > 1 && len(colors) <= len(swatches)
}

// chooseKind settles what one column alone can say about its axis.
func (a *axis) chooseKind(d direction, column *table.Column, lead layer) error {
	a.tiled = lead.role == heat
	switch {
	case lead.matrix != nil:
		if len(a.names) > 0 && len(a.names) != lead.matrix.count(d) {
			return fmt.Errorf("there are %d names for the matrix's %s", len(a.names), spell.Count(lead.matrix.count(d), column.Name()))
		}
		a.categorical, a.categories.names, a.downward = len(a.names) > 0, a.names, d == vertical
	case len(a.names) > 0:
		return errors.New("Names is for a figure made by Matrix")
	case column.Kind() == table.Text:
		a.categorical, a.downward = true, d == vertical
	case a.tiled && !a.log && a.limits == nil && a.ticks == nil:
		a.categorical = a.categorical || countDistinct(column.SharedFloats(), fewCells+1) <= fewCells
	case lead.role == distribution:
		// Elsewhere booleans on the vertical axis count as 0 and 1, so that their means are proportions.
		a.categorical = a.categorical || !isNumber(column)
	}
	return nil
}
