package fig

import "github.com/sheen-lab/sheen/stdlib/table"

// An Option changes one layer.
type Option func(*layer)

// From draws a layer from another table. If that table lacks the figure's colour or group column,
// the layer goes without; if it lacks the facet column, the layer appears in every facet.
func From(data *table.Table) Option { return func(l *layer) { l.data = data } }

// X gives a layer its own column for the horizontal axis.
func X(column string) Option { return func(l *layer) { l.x = column } }

// Y gives a layer its own column for the vertical axis.
func Y(column string) Option { return func(l *layer) { l.y = column } }

// Color gives a layer its own column for colours.
func Color(column string) Option { return func(l *layer) { l.color = column } }

// Shape gives a layer its own column for markers.
func Shape(column string) Option { return func(l *layer) { l.shape = column } }

// SizeBy gives a layer its own column for the areas of points.
func SizeBy(column string) Option { return func(l *layer) { l.size = column } }

// Group gives a layer its own column for groups, such as one line for each observer.
func Group(column string) Option { return func(l *layer) { l.group = column } }

// Per is [Figure.Per] for one layer.
func Per(unit string) Option { return func(l *layer) { l.unit = unit } }

// Within is [Per] for repeated measures: intervals leave out the differences between observers'
// overall means. With m conditions in a panel, each value becomes
//
//	condition mean + (value − observer mean − condition mean + grand mean) × √(m / (m − 1)).
//
// Every observer must have every condition, or in a mixed design those of their group, which is
// then treated on its own. Such intervals are for comparing conditions.
//
// Reference: Morey (2008), Tutorials in Quantitative Methods for Psychology 4, 61–64.
func Within(unit string) Option { return func(l *layer) { l.unit, l.within = unit, true } }

// Confidence sets the confidence of [Figure.MeanCI] and of the band of [Figure.Fit], such as 0.99.
func Confidence(level float64) Option { return func(l *layer) { l.level = level } }

// Population makes [Figure.MeanSD] and [Figure.MeanSEM] divide by n, not n − 1, as NumPy does.
func Population() Option { return func(l *layer) { l.population = true } }

// Band draws intervals as a shaded band, and their means as a line.
func Band() Option { return func(l *layer) { l.band = true } }

// Paint draws a whole layer in one colour: "#rrggbb", or blue, vermilion, green, orange, purple,
// sky, yellow, black, indigo, wine, olive, teal, grey, or red for vermilion.
func Paint(color string) Option { return func(l *layer) { l.paint = color } }

// Named gives a whole layer one entry in the legend.
func Named(name string) Option { return func(l *layer) { l.name = name } }

// Dashed draws a layer's lines dashed.
func Dashed() Option { return func(l *layer) { l.dashed = true } }

// Scale multiplies the size of a layer's points or images and the width of its lines, by up to 20.
func Scale(factor float64) Option { return func(l *layer) { l.scale = factor } }

// Opacity makes a layer fainter: 0 is invisible, and 1 as usual.
func Opacity(opacity float64) Option { return func(l *layer) { l.opacity = opacity } }

// Bins divides the range of a histogram's values into this many equal bins.
func Bins(count int) Option { return func(l *layer) { l.bins = &count } }

// BinWidth puts a histogram's edges at the multiples of a width; on a logarithmic axis, in decades.
func BinWidth(width float64) Option { return func(l *layer) { l.binWidth = &width } }

// BinEdges gives a histogram's edges, in rising order.
func BinEdges(edges ...float64) Option {
	return func(l *layer) { l.edges = append([]float64{}, edges...) }
}

// Normalized gives each histogram an area of 1, or makes counts of categories proportions.
func Normalized() Option { return func(l *layer) { l.normalized = true } }

// Bandwidth sets the standard deviation of the kernel of a violin or density, in the units of the
// data; on a logarithmic axis, in decades.
func Bandwidth(sd float64) Option { return func(l *layer) { l.bandwidth = &sd } }
