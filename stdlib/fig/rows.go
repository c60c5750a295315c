package fig

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/table"
)

const (
	maxColors     = 40
	maxFacets     = 100
	maxCategories = 100
	maxMagnitude  = 1e150 // so that ranges and squares do not overflow

	noColor    = -1
	everyFacet = -1
)

// A direction indexes what comes in pairs, such as a point's coordinates and a panel's axes.
type direction int

const (
	horizontal direction = iota
	vertical
)

func (d direction) other() direction { return 1 - d }

func (d direction) String() string { return [...]string{"x", "y"}[d] }

// A point is in the units of the data. A category's coordinate is its index.
type point [2]float64

// at returns the point that has value in direction d, and position in the other.
func (d direction) at(position, value float64) (p point) {
	p[d], p[d.other()] = value, position
	return p
}

type row struct {
	point
	numbers [2]float64
	text    string
	unit    int
}

// A series is the rows of one layer that share a facet, a colour and a group.
type series struct {
	seriesKey
	rows []row
}

type seriesKey struct{ facet, color, group int }

// levels numbers the distinct values of columns, across layers.
type levels struct {
	names []string
	index map[string]int
}

func (l *levels) add(name string) int {
	if _, ok := l.index[name]; !ok {
		if l.index == nil {
			l.index = map[string]int{}
		}
		l.index[name] = len(l.names)
		l.names = append(l.names, name)
	}
	return l.index[name]
}

// code returns the level of each row.
func (l *levels) code(column *table.Column) []int {
	names, index := column.Levels()
	known := make([]int, len(names))
	for i, name := range names {
		known[i] = l.add(name)
	}
	codes := make([]int, len(index))
	for i, level := range index {
		codes[i] = known[level]
	}
	return codes
}

// inherit fills in what a layer leaves to the figure.
func (f *Figure) inherit(l layer) (layer, error) {
	if l.data = cmp.Or(l.data, f.data); l.data == nil {
		return l, errors.New("the table is nil")
	}
	if l.data.Len() == 0 {
		return l, errors.New("the table has no rows; did a filter remove them all?")
	}
	shared := func(column string) string {
		if l.role.readsXY() && (l.data == f.data || l.data.Has(column)) {
			return column
		}
		return ""
	}
	l.x, l.y, l.group = cmp.Or(l.x, f.x), cmp.Or(l.y, f.y), cmp.Or(l.group, shared(f.group))
	l.unit = cmp.Or(l.unit, shared(f.unit))
	if l.paint == "" && l.name == "" {
		l.color = cmp.Or(l.color, shared(f.color))
	}
	switch {
	case l.role.readsXY() && (l.x == "" || l.y == ""):
		return l, fmt.Errorf("choose a column for each axis with X and Y; the columns are %q", l.data.Names())
	case !(l.level > 0 && l.level < 1):
		return l, fmt.Errorf("Level(%v) is not between 0 and 1", l.level)
	case !(l.scale > 0 && l.scale <= 20):
		return l, fmt.Errorf("Scale(%v) is not above 0 and at most 20", l.scale)
	case !(l.opacity >= 0 && l.opacity <= 1):
		return l, fmt.Errorf("Opacity(%v) is not from 0 to 1", l.opacity)
	}
	return l, nil
}

// A reader takes columns from one table, and keeps the first error.
type reader struct {
	data *table.Table
	err  error
}

func (r *reader) column(name string, missingAllowed bool) *table.Column {
	if name == "" || r.err != nil {
		return nil
	}
	var column *table.Column
	if column, r.err = r.data.Lookup(name); r.err != nil {
		return nil
	}
	for i := 0; i < column.Len() && !missingAllowed; i++ {
		if column.IsMissing(i) {
			r.err = fmt.Errorf("column %[1]q is missing (NaN) in row %[2]d; the table's DropMissing(%[1]q) leaves such rows out", name, i)
			return nil
		}
	}
	return column
}

// codes returns the level of each row, or absent for all if no column is named.
func (r *reader) codes(name string, into *levels, absent int) []int {
	if column := r.column(name, false); column != nil {
		return into.code(column)
	}
	return slices.Repeat([]int{absent}, r.data.Len())
}

func (r *reader) floats(name string, missingAllowed bool) []float64 {
	column := r.column(name, missingAllowed)
	if column != nil && column.Kind() == table.Text {
		r.err = fmt.Errorf("column %q holds text where numbers are needed", name)
	}
	if column == nil || r.err != nil {
		return make([]float64, r.data.Len())
	}
	values := column.Floats()
	if i := slices.IndexFunc(values, func(v float64) bool { return math.Abs(v) > maxMagnitude }); i >= 0 {
		r.err = fmt.Errorf("column %q is %v in row %d, which cannot be drawn", name, values[i], i)
	}
	return values
}

func (r *reader) coordinates(name string, a *axis) []float64 {
	if a.categorical {
		values := make([]float64, r.data.Len())
		for i, code := range r.codes(name, &a.categories, 0) {
			values[i] = float64(code)
		}
		return values
	}
	values := r.floats(name, false)
	if i := slices.IndexFunc(values, func(v float64) bool { return v <= 0 }); i >= 0 && a.log && r.err == nil {
		r.err = fmt.Errorf("column %q is %v in row %d, but a logarithmic axis needs values above zero", name, values[i], i)
	}
	return values
}

// read divides a layer's rows into series.
func (c *chart) read(l layer) ([]series, error) {
	r := reader{data: l.data}
	rows := make([]row, l.data.Len())
	if l.role.readsXY() {
		for d, name := range []string{l.x, l.y} {
			for i, value := range r.coordinates(name, &c.axes[d]) {
				rows[i].point[d] = value
			}
		}
	}
	for k, name := range l.numbers {
		for i, value := range r.floats(name, l.role.readsXY()) {
			rows[i].numbers[k] = value
		}
	}
	if column := r.column(l.text, true); column != nil {
		for i := range rows {
			rows[i].text = column.Text(i)
		}
	}
	facet := c.figure.facet
	if l.data != c.figure.data && !l.data.Has(facet) {
		facet = ""
	}
	facets, colors := r.codes(facet, &c.facets, everyFacet), r.codes(l.color, &c.colors, c.namedColor(l))
	groups, units := r.codes(l.group, &levels{}, 0), r.codes(l.unit, &levels{}, 0)
	if r.err != nil {
		return nil, r.err
	}
	var all []series
	index := map[seriesKey]int{}
	for i, row := range rows {
		key := seriesKey{facets[i], colors[i], groups[i]}
		if _, ok := index[key]; !ok {
			index[key] = len(all)
			all = append(all, series{seriesKey: key})
		}
		row.unit = units[i]
		all[index[key]].rows = append(all[index[key]].rows, row)
	}
	return all, nil
}

func (c *chart) namedColor(l layer) int {
	if l.name == "" {
		return noColor
	}
	return c.colors.add(l.name)
}
