package fig

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// A layer is one kind of mark with its options.
type layer struct {
	mapping
	role role
	// mark turns the layer's rows in one panel into shapes.
	mark func(*sketch) error
	// numbers and text name the columns that the mark reads besides x and y.
	numbers []string
	text    string
	// A fitted layer draws a result's curves, which keys tell apart.
	fitted  bool
	flat    bool // of a guide: it marks only values of y
	keys    []string
	matrix  *cells
	album   album
	mistake error

	bins                *int
	binWidth, bandwidth *float64
	edges               []float64
	normalized          bool

	paint, name                      string
	within, population, band, dashed bool
	level, scale, opacity            float64
}

// A role is what other layers need to know about one.
type role int

const (
	rawPoints role = iota
	bars
	means
	lines
	trend
	distribution // of one column
	violins
	boxes
	heat
	pictures
	annotation // of rows, such as labels and given intervals
	// The roles from here on do not read the x and y columns.
	guideOfRows
	guide
	curve
	identity
)

func (r role) readsXY() bool { return r < guideOfRows }

func (f *Figure) add(l layer, options []Option) *Figure {
	l.level, l.scale, l.opacity = 0.95, 1, 1
	for _, option := range options {
		option(&l)
	}
	return f.with(func(f *Figure) { f.layers = append(slices.Clip(f.layers), l) })
}

// Points draws a dot for each row. Dots of one category are spread sideways, the same way each time.
func (f *Figure) Points(options ...Option) *Figure {
	return f.add(layer{role: rawPoints, mark: markPoints}, options)
}

// Labels writes a column's text beside each row's point, keeping clear of points and other labels
// where there is room. A panel may have up to 200.
func (f *Figure) Labels(column string, options ...Option) *Figure {
	return f.add(layer{role: annotation, mark: markLabels, text: column}, options)
}

// Lines joins the means of y at each x, from left to right, for each colour and group.
func (f *Figure) Lines(options ...Option) *Figure {
	return f.add(layer{role: lines, mark: markLines}, options)
}

// Path joins the rows in their order, without averaging: for a trajectory or an ROC curve.
func (f *Figure) Path(options ...Option) *Figure {
	return f.add(layer{role: lines, mark: markPath}, options)
}

// Histogram counts the values of the figure's one column, in bins that all colours and facets
// share. A bin includes its lower edge, and the last also its upper one. Categories get a bar each.
//
// Unless [Bins], [BinWidth] or [BinEdges] says otherwise, the bins are those of NumPy's "auto",
// up to 200: the narrower of Sturges's and of Freedman and Diaconis's. Whole numbers get a bin each
// if they span at most 30, and otherwise bins of a whole width.
func (f *Figure) Histogram(options ...Option) *Figure {
	return f.add(layer{role: distribution, mark: markHistogram}, options)
}

// Density draws a Gaussian kernel estimate of the density of the figure's one column. Unless
// [Bandwidth] is given, the kernel's standard deviation is Scott's sd × n^(−1/5), as in SciPy.
func (f *Figure) Density(options ...Option) *Figure {
	return f.add(layer{role: distribution, mark: markDensity, normalized: true}, options)
}

// Violins draws each category's [Figure.Density] across the range of its values, all equally wide.
// Without points, boxes or means, it marks the median and quartiles.
func (f *Figure) Violins(options ...Option) *Figure {
	return f.add(layer{role: violins, mark: markViolins}, options)
}

// Boxes draws each category's median and quartiles, with whiskers to the last values within 1.5
// interquartile ranges of the box, and dots beyond. On a logarithmic axis these are of the logarithms.
func (f *Figure) Boxes(options ...Option) *Figure {
	return f.add(layer{role: boxes, mark: markBoxes}, options)
}

// Heatmap fills a cell for each x and y by the mean of the colour column. See also [Matrix].
func (f *Figure) Heatmap(options ...Option) *Figure {
	return f.add(layer{role: heat, mark: markHeat}, options)
}

// Images draws each row's image at its point, framed in its colour. The images are given as for
// [Images], one for each row; those of an image set are matched to the rows by its factors. A row
// whose image would touch an earlier one is drawn as a dot, behind the images.
func (f *Figure) Images(images any, options ...Option) *Figure {
	a, err := albumOf(images)
	return f.add(layer{role: pictures, mark: markPictures, album: a, mistake: err}, options)
}

// Bars draws a bar from zero to the mean of each category, or to its count if it is the only column.
func (f *Figure) Bars(options ...Option) *Figure {
	return f.add(layer{role: bars, mark: markBars}, options)
}

// Means draws a dot at the mean of y at each x.
func (f *Figure) Means(options ...Option) *Figure {
	return f.add(layer{role: means, mark: markMeans(nil)}, options)
}

// MeanCI draws each mean with its 95% confidence interval, mean ± t(n − 1) × sd / √n.
// The mean of one value has no interval. See [Per], [Within], [Confidence] and [Band].
func (f *Figure) MeanCI(options ...Option) *Figure {
	return f.add(layer{role: means, mark: markMeans(confidenceMargin)}, options)
}

// MeanSEM is like [Figure.MeanCI], with mean ± sd / √n.
func (f *Figure) MeanSEM(options ...Option) *Figure {
	return f.add(layer{role: means, mark: markMeans(standardError)}, options)
}

// MeanSD is like [Figure.MeanCI], with mean ± sd.
func (f *Figure) MeanSD(options ...Option) *Figure {
	return f.add(layer{role: means, mark: markMeans(standardDeviation)}, options)
}

// XError draws x ± a column for each row that has a value there.
func (f *Figure) XError(column string, options ...Option) *Figure {
	return f.add(layer{role: annotation, mark: markIntervals(horizontal), numbers: []string{column}}, options)
}

// YError draws y ± a column for each row that has a value there.
func (f *Figure) YError(column string, options ...Option) *Figure {
	return f.add(layer{role: annotation, mark: markIntervals(vertical), numbers: []string{column}}, options)
}

// XRange draws a horizontal interval between two columns for each row that has values there.
func (f *Figure) XRange(low, high string, options ...Option) *Figure {
	return f.add(layer{role: annotation, mark: markIntervals(horizontal), numbers: []string{low, high}}, options)
}

// YRange draws a vertical interval between two columns for each row that has values there.
func (f *Figure) YRange(low, high string, options ...Option) *Figure {
	return f.add(layer{role: annotation, mark: markIntervals(vertical), numbers: []string{low, high}}, options)
}

// Fit draws the least-squares line of y on x for each colour and group. On a logarithmic axis it
// is fitted to the logarithms, so that it is straight. [Band] adds the confidence band of the line.
func (f *Figure) Fit(options ...Option) *Figure {
	return f.add(layer{role: trend, mark: markFit}, options)
}

// Curve draws a func(float64) float64 across the data, or the curves of a fitted result: any value
// with a method Curve() *table.Table. That table's columns are any keys, x, y, and then "low" and
// "high" if there is a band, or an ROC's "cutoff". A figure without X and Y takes the curve's.
// A function is not drawn where it is NaN or infinite.
func (f *Figure) Curve(of any, options ...Option) *Figure {
	l := layer{role: curve, mistake: fmt.Errorf("Curve needs a func(float64) float64 or a result with a Curve method, not a nil or a %T", of)}
	if function, ok := of.(func(float64) float64); ok && function != nil {
		l = layer{role: curve, mark: markCurve(function)}
	} else if result, ok := of.(interface{ Curve() *table.Table }); ok && !isNil(of) {
		l = layer{role: trend, mark: markFitted, fitted: true}
		l.mistake = table.Try(func() error {
			l.data = result.Curve()
			return nil
		})
	}
	return f.add(l, options)
}

// Identity draws the line y = x. Unless they have limits, both axes get the same range.
func (f *Figure) Identity(options ...Option) *Figure {
	return f.add(layer{role: identity, mark: markCurve(func(x float64) float64 { return x }), dashed: true}, options)
}

// HLine draws a dashed grey line across the panel at y.
func (f *Figure) HLine(y float64, options ...Option) *Figure {
	return f.add(layer{role: guide, mark: markGuide(vertical, y), flat: true, dashed: true}, options)
}

// VLine draws a dashed grey line up the panel at x.
func (f *Figure) VLine(x float64, options ...Option) *Figure {
	return f.add(layer{role: guide, mark: markGuide(horizontal, x), dashed: true}, options)
}

// HBand shades the panel between two values of y, over bars and behind all else.
func (f *Figure) HBand(low, high float64, options ...Option) *Figure {
	return f.add(layer{role: guide, mark: markGuide(vertical, low, high), flat: true}, options)
}

// VBand shades the panel between two values of x, over bars and behind all else.
func (f *Figure) VBand(low, high float64, options ...Option) *Figure {
	return f.add(layer{role: guide, mark: markGuide(horizontal, low, high)}, options)
}

// HBandOf is [Figure.HBand] with its ends in two columns, so that each facet can have its own.
func (f *Figure) HBandOf(low, high string, options ...Option) *Figure {
	return f.add(layer{role: guideOfRows, mark: markGuidesOfRows(vertical), flat: true, numbers: []string{low, high}}, options)
}

// VBandOf is [Figure.VBand] with its ends in two columns, so that each facet can have its own.
func (f *Figure) VBandOf(low, high string, options ...Option) *Figure {
	return f.add(layer{role: guideOfRows, mark: markGuidesOfRows(horizontal), numbers: []string{low, high}}, options)
}

// Add draws any of gonum's plotters in each panel, and widens the axes to its range.
func (f *Figure) Add(plotter plot.Plotter) *Figure {
	return f.add(layer{role: guide, mark: func(s *sketch) error {
		added := shape{kind: foreignShape, plotter: plotter}
		if ranger, ok := plotter.(plot.DataRanger); ok {
			left, right, bottom, top := ranger.DataRange()
			added.points = []point{{left, bottom}, {right, top}}
		}
		s.emit(noColor, added)
		return nil
	}}, nil)
}

// edge, as a coordinate, is the end of its axis.
var edge = math.Inf(1)
