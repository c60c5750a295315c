// Package fig draws figures from tables, for notebooks and for print.
//
//	fig.Of(trials).X("bumpiness").Y("rating").Color("gloss").Points().MeanCI()
//
// Each call adds one idea and returns a new figure, leaving the old one as it was. Mappings such as
// [Figure.X] say which column goes where, and hold for the whole figure. Layers such as
// [Figure.Points] say what is drawn, and take an [Option] or more. [Row], [Column] and [Grid] put
// figures together as lettered panels.
//
// A column of text or booleans makes an axis of categories, in order of first appearance. A mistake,
// such as a misspelt column, is an error when the figure is shown or saved. Rows that cannot be
// drawn, such as those with a missing value, are counted in a note under the figure.
package fig

import (
	"errors"
	"maps"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A Figure describes a plot. It never changes, so any goroutine may use it.
type Figure struct {
	page
	mapping
	layers                            []layer
	xAxis, yAxis                      axisSettings
	tones                             toneSettings
	facets                            [2]string // the columns that vary across and down
	facetColumns                      int
	palette                           map[string]string
	legendTitle                       string
	noLegend, showValues, equalScales bool
	mistake                           error
}

// A mapping says which columns of which table a layer draws.
type mapping struct {
	data                                  *table.Table
	x, y, color, shape, size, group, unit string
}

type axisSettings struct {
	label                  *string
	limits, ticks          []float64
	names                  []string // of a matrix's rows or columns
	log, free, categorical bool
}

// Of starts a figure of a table. Until it is given a layer of data, it draws [Figure.Points], or
// a [Figure.Histogram] if only one axis has a column.
func Of(data *table.Table) *Figure { return &Figure{mapping: mapping{data: data}} }

func (f *Figure) with(change func(*Figure)) *Figure {
	changed := *f
	change(&changed)
	return &changed
}

// X puts a column on the horizontal axis.
func (f *Figure) X(column string) *Figure { return f.with(func(f *Figure) { f.x = column }) }

// Y puts a column on the vertical axis. Categories there make bars and intervals horizontal.
func (f *Figure) Y(column string) *Figure { return f.with(func(f *Figure) { f.y = column }) }

// Color gives each value of a column its own colour, line and summary. There may be up to 100.
// Numbers with more than twelve values get a colour bar instead, as do any with [Figure.ColorMap].
func (f *Figure) Color(column string) *Figure { return f.with(func(f *Figure) { f.color = column }) }

// Shape gives each value of a column its own marker, line and summary. There may be up to seven.
func (f *Figure) Shape(column string) *Figure { return f.with(func(f *Figure) { f.shape = column }) }

// SizeBy makes the area of each point proportional to a column.
func (f *Figure) SizeBy(column string) *Figure { return f.with(func(f *Figure) { f.size = column }) }

// Group gives each value of a column its own line and summary, but not its own colour.
func (f *Figure) Group(column string) *Figure { return f.with(func(f *Figure) { f.group = column }) }

// Per first averages the rows of each observer, or other unit, in each condition. Points are then
// observers, each observer counts equally in a mean, and an interval's n is the number of observers.
func (f *Figure) Per(unit string) *Figure { return f.with(func(f *Figure) { f.unit = unit }) }

// Facet draws a panel for each value of a column, up to 100, all on the same scales.
// Given two, it makes a grid with a row for each value of the first and a column for each of the second.
func (f *Figure) Facet(column string, second ...string) *Figure {
	return f.with(func(f *Figure) {
		if f.facets = [2]string{horizontal: column}; len(second) > 0 {
			f.facets = [2]string{horizontal: second[0], vertical: column}
		}
		if len(second) > 1 {
			f.mistake = errors.New("Facet takes one or two columns")
		}
	})
}

// Columns sets how many facets stand side by side.
func (f *Figure) Columns(count int) *Figure {
	return f.with(func(f *Figure) { f.facetColumns = count })
}

// FreeX gives each facet its own range of numbers on the horizontal axis.
func (f *Figure) FreeX() *Figure { return f.with(func(f *Figure) { f.xAxis.free = true }) }

// FreeY gives each facet its own range of numbers on the vertical axis.
func (f *Figure) FreeY() *Figure { return f.with(func(f *Figure) { f.yAxis.free = true }) }

// Categorical treats the numbers on the horizontal axis as evenly spaced categories.
func (f *Figure) Categorical() *Figure { return f.with(func(f *Figure) { f.xAxis.categorical = true }) }

// LogX makes the horizontal axis logarithmic. Values at or below zero still count in means.
func (f *Figure) LogX() *Figure { return f.with(func(f *Figure) { f.xAxis.log = true }) }

// LogY makes the vertical axis logarithmic. Values at or below zero still count in means.
func (f *Figure) LogY() *Figure { return f.with(func(f *Figure) { f.yAxis.log = true }) }

// XLim sets the ends of the horizontal axis, which runs backwards if left is the greater. What lies
// outside is not drawn, but still counts in means and fits.
func (f *Figure) XLim(left, right float64) *Figure {
	return f.with(func(f *Figure) { f.xAxis.limits = []float64{left, right} })
}

// YLim is [Figure.XLim] for the vertical axis.
func (f *Figure) YLim(bottom, top float64) *Figure {
	return f.with(func(f *Figure) { f.yAxis.limits = []float64{bottom, top} })
}

// XTicks chooses the numbers that are marked on the horizontal axis.
func (f *Figure) XTicks(values ...float64) *Figure {
	return f.with(func(f *Figure) { f.xAxis.ticks = slices.Clone(values) })
}

// YTicks chooses the numbers that are marked on the vertical axis.
func (f *Figure) YTicks(values ...float64) *Figure {
	return f.with(func(f *Figure) { f.yAxis.ticks = slices.Clone(values) })
}

// XLabel replaces the column's name under the horizontal axis; "" removes it.
func (f *Figure) XLabel(text string) *Figure {
	return f.with(func(f *Figure) { f.xAxis.label = &text })
}

// YLabel replaces the column's name beside the vertical axis; "" removes it.
func (f *Figure) YLabel(text string) *Figure {
	return f.with(func(f *Figure) { f.yAxis.label = &text })
}

// EqualScales gives a unit the same length on both axes, as a map of dissimilarities needs.
func (f *Figure) EqualScales() *Figure { return f.with(func(f *Figure) { f.equalScales = true }) }

// ColorMap chooses the colours of the colour bar: "viridis", which is usual, "magma", "cividis",
// "grey" or "diverging".
func (f *Figure) ColorMap(name string) *Figure {
	return f.with(func(f *Figure) { f.tones.colorMap = name })
}

// Diverging colours values blue below a centre and red above it, equally far each way. A heat map
// whose values lie well to both sides of zero does so by itself.
func (f *Figure) Diverging(centre float64) *Figure {
	return f.with(func(f *Figure) { f.tones.centre = &centre })
}

// ColorLim sets the ends of the colour bar, and reverses it if from is the greater. Values beyond
// an end take its colour, and the bar then ends in a point.
func (f *Figure) ColorLim(from, to float64) *Figure {
	return f.with(func(f *Figure) { f.tones.limits = []float64{from, to} })
}

// LogColor makes the colour bar logarithmic.
func (f *Figure) LogColor() *Figure { return f.with(func(f *Figure) { f.tones.log = true }) }

// ShowValues writes each cell's value in a heat map.
func (f *Figure) ShowValues() *Figure { return f.with(func(f *Figure) { f.showValues = true }) }

// ColorLabel gives the legend or colour bar a title.
func (f *Figure) ColorLabel(text string) *Figure {
	return f.with(func(f *Figure) { f.legendTitle = text })
}

// NoLegend removes the legend and the colour bar.
func (f *Figure) NoLegend() *Figure { return f.with(func(f *Figure) { f.noLegend = true }) }

// Palette fixes the colours of some values, so that they are the same in every figure. Colours are
// written as for [Paint]. The palette may name values that this figure does not have.
func (f *Figure) Palette(colors map[string]string) *Figure {
	return f.with(func(f *Figure) { f.palette = maps.Clone(colors) })
}

// Title writes a heading above the figure.
func (f *Figure) Title(text string) *Figure { return f.with(func(f *Figure) { f.title = text }) }

// Caption writes a note under the figure: the place to say where its numbers come from.
func (f *Figure) Caption(text string) *Figure { return f.with(func(f *Figure) { f.caption = text }) }

// Size sets the size of the whole figure in millimetres, up to 1,000. A width or height of 0 is
// chosen to suit the content. Text keeps its size of 7 to 9 points.
func (f *Figure) Size(width, height float64) *Figure {
	return f.with(func(f *Figure) { f.width, f.height = width, height })
}

// Resolution sets the pixels an inch of a saved PNG, from 50 to 2,400. It is otherwise 300.
func (f *Figure) Resolution(dpi float64) *Figure { return f.with(func(f *Figure) { f.dpi = dpi }) }

// Display draws the figure for a notebook.
func (f *Figure) Display() (display.Content, error) { return show(f) }

// Save writes the figure to a .svg, .pdf or .png file, which is replaced whole or not at all.
func (f *Figure) Save(path string) error { return save(f, path) }

// String describes the figure in words.
func (f *Figure) String() string { return describe(f) }
