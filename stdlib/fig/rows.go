package fig

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/table"
)

const (
	maxColors     = 100
	maxTones      = 1000 // of lines or bars whose colours come from a colour bar
	maxFacets     = 100
	maxCategories = 100
	maxMagnitude  = 1e150 // so that ranges and squares do not overflow

	noColor      = -1
	noMarker     = -1
	everyFacet   = -1
	missingLevel = "(missing)"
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

// drawable is false for NaN and the infinities too.
func drawable(value float64) bool { return math.Abs(value) <= maxMagnitude }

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

// code returns the level of each row. Missing values are a level of their own.
func (l *levels) code(column *table.Column) []int { return levelsAs[int](l, column) }

func levelsAs[T int | float64](l *levels, column *table.Column) []T {
	if column.Kind() == table.Text {
		names, codes := column.Levels()
		return recode[T](l, names, codes)
	}
	// The levels of numbers are in sorted order, which Codes finds more quickly.
	names, codes, order := column.Codes()
	for _, level := range order {
		l.add(names[level])
	}
	return recode[T](l, names, codes)
}

func recode[T int | float64, Code int | int32](l *levels, names []string, codes []Code) []T {
	known := make([]T, len(names))
	for i, name := range names {
		known[i] = T(l.add(name))
	}
	recoded := make([]T, len(codes))
	for i, level := range codes {
		if level < 0 {
			recoded[i] = T(l.add(missingLevel))
		} else {
			recoded[i] = known[level]
		}
	}
	return recoded
}

// inherit fills in what a layer leaves to the figure.
func (f *Figure) inherit(l layer) (layer, error) {
	if l.mistake != nil {
		return l, l.mistake
	}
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
	l.unit, l.shape, l.size = cmp.Or(l.unit, shared(f.unit)), cmp.Or(l.shape, shared(f.shape)), cmp.Or(l.size, shared(f.size))
	if l.role != rawPoints {
		l.size = ""
	}
	if l.paint == "" && l.name == "" {
		l.color = cmp.Or(l.color, shared(f.color))
	}
	if l.fitted {
		if err := l.findCurveColumns(f.data); err != nil {
			return l, err
		}
	}
	switch {
	case l.role == distribution && (l.x == "") == (l.y == ""):
		return l, fmt.Errorf("a histogram or density needs one column, on X or on Y; the columns are %q", l.data.Names())
	case l.role.readsXY() && l.role != distribution && (l.x == "" || l.y == ""):
		return l, fmt.Errorf("choose a column for each axis with X and Y; the columns are %q", l.data.Names())
	case l.role == heat && l.color == "" && l.matrix == nil:
		return l, errors.New("a heat map needs a column of numbers for Color")
	case !(l.level > 0 && l.level < 1):
		return l, fmt.Errorf("Confidence(%v) is not between 0 and 1", l.level)
	case !(l.scale > 0 && l.scale <= 20):
		return l, fmt.Errorf("Scale(%v) is not above 0 and at most 20", l.scale)
	case !(l.opacity >= 0 && l.opacity <= 1):
		return l, fmt.Errorf("Opacity(%v) is not from 0 to 1", l.opacity)
	}
	return l, nil
}

// A reader takes columns from one table, and keeps the first error.
type reader struct {
	*chart
	data    *table.Table
	leftOut []bool // for each row; nil while all are kept
	err     error
}

func (r *reader) column(name string) (column *table.Column) {
	if name != "" && r.err == nil {
		column, r.err = r.data.Lookup(name)
	}
	return column
}

// codes returns the level of each row, or nil if no column is named.
func (r *reader) codes(name string, into *levels) []int {
	if column := r.column(name); column != nil {
		return into.code(column)
	}
	return nil
}

// floats shares the table's memory.
func (r *reader) floats(name string) []float64 {
	column := r.column(name)
	if column == nil {
		return nil
	}
	if column.Kind() == table.Text {
		r.err = fmt.Errorf("column %q holds text where numbers are needed", name)
		return nil
	}
	return column.SharedFloats()
}

// leaveOut drops the rows that are unfit, and says so under the figure.
func (r *reader) leaveOut(name, reason string, unfit func(row int) bool) {
	count := 0
	for row := range r.data.Len() {
		if unfit(row) && (r.leftOut == nil || !r.leftOut[row]) {
			if count++; r.leftOut == nil {
				r.leftOut = make([]bool, r.data.Len())
			}
			r.leftOut[row] = true
		}
	}
	if count > 0 && !slices.Contains(r.leftOut, false) {
		r.err = fmt.Errorf("no row can be drawn: %q is %s in %s", name, reason, spell.Count(count, "row"))
	}
	r.note(count, "row", fmt.Sprintf("where %s is %s", name, reason))
}

// kept returns the values of the rows that are not left out.
func (r *reader) kept(values []float64) (kept []float64) {
	if r.leftOut == nil {
		return values
	}
	for row, value := range values {
		if !r.leftOut[row] {
			kept = append(kept, value)
		}
	}
	return kept
}

// finite is floats for a column without which a row cannot be drawn.
func (r *reader) finite(name string) []float64 {
	values := r.floats(name)
	for i, value := range values {
		if drawable(value) {
			continue
		}
		if huge := slices.IndexFunc(values[i:], func(v float64) bool { return math.Abs(v) > maxMagnitude && !math.IsInf(v, 0) }); huge >= 0 {
			r.err = fmt.Errorf("column %q is %v in row %d, which cannot be drawn", name, values[i+huge], i+huge)
			break
		}
		r.leaveOut(name, "missing", func(row int) bool { return math.IsNaN(values[row]) })
		r.leaveOut(name, "infinite", func(row int) bool { return math.IsInf(values[row], 0) })
		break
	}
	return values
}

func (r *reader) coordinates(name string, a *axis) []float64 {
	if !a.categorical || name == "" {
		return r.finite(name)
	}
	if column := r.column(name); column != nil {
		return levelsAs[float64](&a.categories, column)
	}
	return nil
}

// readsSameRows reports whether two layers can share their series, unless there is a colour bar.
func (l layer) readsSameRows(other layer) bool {
	plain := func(l layer) bool { return l.role < heat && l.numbers == nil && !l.fitted }
	return plain(l) && plain(other) && l.mapping == other.mapping && l.name == other.name
}

// read divides a layer's rows into series.
func (c *chart) read(l layer) ([]series, error) {
	r := reader{chart: c, data: l.data}
	var all columns
	if l.role.readsXY() {
		all.at = [2][]float64{r.coordinates(l.x, &c.axes[horizontal]), r.coordinates(l.y, &c.axes[vertical])}
	}
	for k, name := range l.numbers {
		if l.role.readsXY() {
			all.numbers[k] = r.floats(name)
		} else {
			all.numbers[k] = r.finite(name)
		}
	}
	if column := r.column(l.text); column != nil {
		all.texts = column.Texts()
	}
	if l.role == pictures {
		images, err := l.album.imagesOf(l.data)
		all.rows, r.err = table.Ints("image", images...).SharedFloats(), cmp.Or(r.err, err)
	}
	if all.areas = r.finite(l.size); all.areas != nil {
		r.err = cmp.Or(r.err, c.sizes.include(l.size, all.areas))
	}
	var units levels
	all.units = r.codes(l.unit, &units)
	if missing, ok := units.index[missingLevel]; ok {
		r.leaveOut(l.unit, "missing", func(row int) bool { return all.units[row] == missing })
	}
	keys := keyColumns{fallback: c.namedColor(l), markers: r.codes(l.shape, &c.markers)}
	for d, facet := range c.figure.facets {
		if l.data == c.figure.data || l.data.Has(facet) {
			keys.facets[d] = r.codes(facet, &c.facets[d])
		}
	}
	for _, name := range append([]string{l.group}, l.keys...) {
		keys.groups = append(keys.groups, r.codes(name, &levels{}))
	}
	all.tones, keys.colors = r.colorsOf(l)
	if r.err != nil {
		return nil, r.err
	}
	return split(all, keys, r.leftOut, l.data.Len(), c.measured.other()), nil
}

// colorsOf returns each row's place on the colour bar, or else its level of colour.
func (r *reader) colorsOf(l layer) (tones []float64, codes []int) {
	if r.tones == nil || l.color != r.tones.column {
		return nil, r.codes(l.color, &r.colors)
	}
	tones = r.floats(l.color)
	if l.role == heat || r.err != nil {
		return tones, nil
	}
	if l.role == rawPoints && l.unit == "" || l.role == pictures {
		r.tones.include(r.kept(tones))
		return tones, nil
	}
	// A summary of dots that each have their own colour is of them all.
	distinct := countDistinct(tones, maxTones+1)
	if l.role != rawPoints && (r.has(heat) || r.has(rawPoints) && (l.role == trend || distinct > min(maxTones, len(tones)/2))) {
		return nil, nil
	}
	if distinct > maxTones {
		r.err = fmt.Errorf("column %q has over %d values, which is too many colours for anything but points", l.color, maxTones)
		return nil, nil
	}
	r.tones.include(tones)
	codes = r.codes(l.color, &r.colors)
	for i, code := range codes {
		r.tones.ofLevel[code] = tones[i]
	}
	return nil, codes
}

func (c *chart) namedColor(l layer) int {
	if l.name == "" {
		return noColor
	}
	return c.colors.add(l.name)
}

// note records what is not drawn, once, however many layers leave it out.
func (c *chart) note(count int, noun, reason string) {
	if text := spell.Count(count, noun) + " " + reason; count > 0 && !slices.Contains(c.omitted, text) {
		c.omitted = append(c.omitted, text)
	}
}
