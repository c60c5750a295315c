package fig

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/sheen-lab/sheen/stdlib/fig/internal/raster"
)

const (
	// vectorBudget is how many vertices a figure's data may put in a vector file: 3,000 dots' worth.
	vectorBudget = 12_000
	embeddedDPI  = 400
	// finest is the width within which the vertices of a long line are merged: a pixel in print.
	finest = vg.Inch / printDPI
)

// A shapeKind says how points are drawn. Kinds are drawn in this order, except that those from
// lineShape to foreignShape keep the order of their layers.
type shapeKind int

const (
	cellShape shapeKind = iota
	barShape
	backdropShape
	bandShape
	outlineShape
	guideShape
	identityShape
	lineShape    // broken where a point is NaN
	whiskerShape // pairs of ends
	dotShape
	foreignShape
	pictureShape
	labelShape
)

// A shape is something to draw, in the units of the data.
type shape struct {
	kind   shapeKind
	points []point
	size   vg.Length // a dot's radius or a line's width
	marker int       // of dots; lines take a pattern of dashes from it
	// shade darkens the colour towards black at 1, or lightens it towards white at -1.
	shade, transparency float64
	unkeyed             bool // it is no part of a legend's key

	// These hold something for each point, or are nil.
	tones, areas, rows []float64
	texts              []string

	cells   *cells
	plotter plot.Plotter
	album   album
	share   float64

	level   int
	ink     color.NRGBA
	dashed  bool
	painted bool // its ink is not that of its level
}

func (s shape) depth() shapeKind {
	if s.kind > lineShape && s.kind <= foreignShape {
		return lineShape
	}
	return s.kind
}

func (s shape) lineStyle() draw.LineStyle {
	style := draw.LineStyle{Color: s.ink, Width: s.size}
	if s.dashed {
		style.Dashes = []vg.Length{3, 2}
	}
	if s.marker > 0 && s.kind == lineShape {
		style.Dashes = [markerCount - 1][]vg.Length{{3, 1.5}, {1, 1.2}, {4, 1.2, 1, 1.2}, {6, 2}, {1, 3}, {3, 1, 1, 1, 1, 1}}[s.marker-1]
	}
	return style
}

// A view is a panel in its place on a canvas.
type view struct {
	draw.Canvas
	pixels *raster.Canvas // nil for vectors
	scales [2]scale
	tones  *toneScale
	sizes  *sizeScale
	// Where each axis starts, and its points to a straightened unit.
	origin, rate point
}

func (c *chart) view(canvas draw.Canvas, p *panel) view {
	v := view{Canvas: canvas, pixels: rasterOf(canvas), scales: p.scales, tones: c.tones, sizes: &c.sizes}
	for d, length := range []vg.Length{canvas.Size().X, canvas.Size().Y} {
		s := p.scales[d]
		v.origin[d], v.rate[d] = s.straighten(s.from), length.Points()/(s.straighten(s.to)-s.straighten(s.from))
	}
	return v
}

func (v *view) project(p point) vg.Point {
	if v.scales[0].log || v.scales[1].log || math.Abs(p[0])+math.Abs(p[1]) > math.MaxFloat64 {
		return v.Min.Add(vg.Point{X: v.Size().X * vg.Length(v.scales[0].part(p[0])), Y: v.Size().Y * vg.Length(v.scales[1].part(p[1]))})
	}
	return vg.Point{X: v.Min.X + vg.Length((p[0]-v.origin[0])*v.rate[0]), Y: v.Min.Y + vg.Length((p[1]-v.origin[1])*v.rate[1])}
}

func (v *view) projectAll(points []point) []vg.Point {
	projected := make([]vg.Point, len(points))
	for i, p := range points {
		projected[i] = v.project(p)
	}
	return projected
}

// strands projects each unbroken part of a line. Of successive vertices in one narrow column, only
// the highest and the lowest show, and those by which the line comes from afar or leaves.
func (v *view) strands(points []point) (all [][]vg.Point) {
	var strand []vg.Point
	for i := 0; i < len(points); {
		first := v.project(points[i])
		if i++; math.IsNaN(float64(first.X + first.Y)) {
			all, strand = append(all, strand), nil
			continue
		}
		low, high, last, next, rising := first, first, first, first, true
		for ; i < len(points) && len(points) > 1000; i++ {
			if next = v.project(points[i]); !(math.Abs(float64(next.X-first.X)) < float64(finest)) || math.IsNaN(float64(next.Y)) {
				break
			}
			if last = next; next.Y < low.Y {
				low, rising = next, false
			} else if next.Y > high.Y {
				high, rising = next, true
			}
		}
		if !rising {
			low, high = high, low
		}
		if len(strand) == 0 || math.Abs(float64(strand[len(strand)-1].X-first.X)) > 2*float64(finest) {
			strand = append(strand, first)
		}
		if strand = append(strand, low, high); i == len(points) || !(math.Abs(float64(next.X-last.X)) < float64(finest)) {
			strand = append(strand, last)
		}
	}
	all = append(all, strand)
	for i := range all {
		all[i] = slices.Compact(all[i])
	}
	return slices.DeleteFunc(all, func(strand []vg.Point) bool { return len(strand) == 0 })
}

// vertices estimates what a shape adds to a vector file.
func (v view) vertices(s shape) int {
	switch s.kind {
	case cellShape:
		return 5 * len(s.cells.values)
	case dotShape:
		return 4 * len(s.points)
	case whiskerShape:
		return 2 * len(s.points)
	case pictureShape, labelShape:
		return 0
	default:
		return len(slices.Concat(v.strands(s.points)...))
	}
}

func (v *view) inkOf(s *shape, i int) color.NRGBA {
	if s.tones == nil {
		return s.ink
	}
	ink := v.tones.ink(s.tones[i], lightGrey)
	ink.A = s.ink.A
	return ink
}

// bounds has an allowance, which keeps rounding from hiding what lies just on a limit.
func (v view) bounds() draw.Canvas { return draw.Crop(v.Canvas, -0.01, 0.01, -0.01, 0.01) }

// drawShape draws the part of a shape that lies in the panel.
func (v view) drawShape(s shape) {
	clip := v.bounds()
	switch s.kind {
	case cellShape:
		v.drawCells(s.cells)
	case backdropShape:
		// The outline keeps a very narrow band visible.
		clip.StrokeLines(s.lineStyle(), clip.ClipLinesXY(v.projectAll(append(slices.Clip(s.points), s.points[0])))...)
		fallthrough
	case barShape, bandShape:
		for _, outline := range v.strands(s.points) {
			clip.FillPolygon(s.ink, clip.ClipPolygonXY(outline))
		}
	case outlineShape, guideShape, identityShape, lineShape:
		for _, strand := range v.strands(s.points) {
			if len(strand) == 1 && clip.Contains(strand[0]) {
				v.SetColor(s.ink)
				v.Fill(markerPath(0, strand[0], 1.3*s.size))
			}
			clip.StrokeLines(s.lineStyle(), clip.ClipLinesXY(strand)...)
		}
	case whiskerShape:
		clip.StrokeLines(s.lineStyle(), clip.ClipLinesXY(slices.Collect(slices.Chunk(v.projectAll(s.points), 2))...)...)
	case dotShape:
		v.drawDots(&s)
	case foreignShape:
		frame := plot.New()
		for d, a := range []*plot.Axis{&frame.X, &frame.Y} {
			a.Min, a.Max, a.Scale = v.scales[d].from, v.scales[d].to, v.scales[d].axis
		}
		s.plotter.Plot(v.Canvas, frame)
	}
}

func (v view) drawDots(s *shape) {
	const steps = 16 // of radius in a point
	clip, stamps := v.bounds().Rectangle, map[vg.Length]*raster.Stamp{}
	var stamp *raster.Stamp
	for i, p := range s.points {
		at, radius := v.project(p), s.size
		if !(at.X >= clip.Min.X && at.X <= clip.Max.X && at.Y >= clip.Min.Y && at.Y <= clip.Max.Y) {
			continue
		}
		if s.areas != nil {
			radius = vg.Length(math.Round(v.sizes.radius(s.areas[i]).Points()*steps) / steps)
			stamp = stamps[radius]
		}
		if v.pixels == nil {
			v.SetColor(v.inkOf(s, i))
			v.Fill(markerPath(s.marker, at, radius))
			continue
		}
		if stamp == nil {
			stamp = v.pixels.NewStamp(markerPath(s.marker, vg.Point{}, radius), markerReach*radius)
			stamps[radius] = stamp
		}
		stamp.At(at, v.inkOf(s, i))
	}
}

func (c *chart) drawPanel(canvas draw.Canvas, p *panel) error {
	v := c.view(canvas, p)
	shapes := slices.SortedStableFunc(slices.Values(p.shapes), func(a, b shape) int { return cmp.Compare(a.depth(), b.depth()) })
	dense := 0
	if v.pixels == nil {
		// Only as many of the lowest shapes become pixels as brings the rest within the budget.
		dense = len(shapes)
		for left := vectorBudget / len(c.panels); dense > 0; dense-- {
			if left -= v.vertices(shapes[dense-1]); left < 0 {
				break
			}
		}
	}
	if dense > 0 {
		v.drawAsPixels(shapes[:dense])
	}
	for _, s := range shapes[dense:] {
		v.drawShape(s)
	}
	if err := v.drawPictures(shapes); err != nil {
		return err
	}
	if slices.ContainsFunc(shapes, func(s shape) bool { return s.kind == labelShape }) {
		v.drawLabels(shapes)
	}
	if c.figure.showValues && len(shapes) > 0 && shapes[0].cells != nil {
		return v.writeCells(shapes[0].cells)
	}
	return nil
}

func (v view) drawAsPixels(shapes []shape) {
	var overhang vg.Length
	for _, s := range shapes {
		overhang = max(overhang, markerReach*s.size)
	}
	target, area := v.Canvas, grown(v.Rectangle, min(overhang, 4))
	dpi := float64(embeddedDPI)
	if shapes[0].kind == cellShape { // which has no round edges, and packs badly
		dpi = printDPI
	}
	v.pixels = raster.New(area, dpi)
	v.Canvas.Canvas = v.pixels
	for _, s := range shapes {
		v.drawShape(s)
	}
	target.DrawImage(area, compact(v.pixels.Image(), v.tones != nil))
}
