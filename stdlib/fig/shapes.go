package fig

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A shapeKind says how points are drawn. Kinds are drawn in this order, except that those from
// lineShape to foreignShape keep the order of their layers.
type shapeKind int

const (
	barShape shapeKind = iota
	backdropShape
	bandShape
	guideShape
	identityShape
	lineShape
	whiskerShape // pairs of ends
	dotShape
	foreignShape
	labelShape
)

// A shape is a [plot.Plotter].
type shape struct {
	kind    shapeKind
	points  []point
	texts   []string
	plotter plot.Plotter
	size    vg.Length // a dot's radius or a line's width
	// shade darkens the colour towards black at 1, or lightens it towards white at -1.
	shade, transparency float64

	level  int
	ink    color.NRGBA
	dashed bool
}

func (s shape) depth() shapeKind {
	if s.kind > lineShape && s.kind < labelShape {
		return lineShape
	}
	return s.kind
}

func (s shape) lineStyle() draw.LineStyle {
	style := draw.LineStyle{Color: s.ink, Width: s.size}
	if s.dashed {
		style.Dashes = []vg.Length{3, 2}
	}
	return style
}

func (s shape) project(c draw.Canvas, p *plot.Plot) []vg.Point {
	x, y := p.Transforms(&c)
	projected := make([]vg.Point, len(s.points))
	for i, at := range s.points {
		projected[i] = vg.Point{X: x(at[horizontal]), Y: y(at[vertical])}
	}
	return projected
}

// Plot draws the part of the shape that lies in the panel.
func (s shape) Plot(c draw.Canvas, p *plot.Plot) {
	points := s.project(c, p)
	// The allowance keeps rounding from hiding what lies just on a limit.
	clip := draw.Crop(c, -0.01, 0.01, -0.01, 0.01)
	switch s.kind {
	case backdropShape:
		// The outline keeps a very narrow band visible.
		clip.StrokeLines(s.lineStyle(), clip.ClipLinesXY(append(points, points[0]))...)
		fallthrough
	case barShape, bandShape:
		clip.FillPolygon(s.ink, clip.ClipPolygonXY(points))
	case guideShape, identityShape, lineShape:
		clip.StrokeLines(s.lineStyle(), clip.ClipLinesXY(points)...)
	case whiskerShape:
		clip.StrokeLines(s.lineStyle(), clip.ClipLinesXY(slices.Collect(slices.Chunk(points, 2))...)...)
	case dotShape:
		for _, at := range points {
			clip.DrawGlyph(draw.GlyphStyle{Color: s.ink, Radius: s.size, Shape: draw.CircleGlyph{}}, at)
		}
	case foreignShape:
		s.plotter.Plot(c, p)
	}
}

func (p *panel) draw(c draw.Canvas) {
	frame := plot.New()
	for d, a := range []*plot.Axis{&frame.X, &frame.Y} {
		a.Min, a.Max, a.Scale = p.scales[d].from, p.scales[d].to, p.scales[d].axis
	}
	for _, s := range slices.SortedStableFunc(slices.Values(p.shapes), func(a, b shape) int { return cmp.Compare(a.depth(), b.depth()) }) {
		s.Plot(c, frame)
	}
	if slices.ContainsFunc(p.shapes, func(s shape) bool { return s.kind == labelShape }) {
		p.drawLabels(c, frame)
	}
}

func (p *panel) drawLabels(c draw.Canvas, frame *plot.Plot) {
	var taken []vg.Rectangle
	for _, s := range p.shapes {
		if (s.kind == dotShape || s.kind == whiskerShape) && len(s.points) <= 2*maxLabels {
			taken = append(taken, s.footprints(s.project(c, frame))...)
		}
	}
	for _, s := range p.shapes {
		if s.kind != labelShape {
			continue
		}
		style := textStyle{size: tickText.size, ink: s.ink}
		for i, at := range s.project(c, frame) {
			if !c.Contains(at) {
				continue
			}
			text := style.shorten(s.texts[i], c.Size().X*2/3)
			box, foot := placeLabel(at, vg.Point{X: style.width(text) + 1, Y: style.size}, c.Rectangle, taken)
			if math.Hypot(float64(foot.X-at.X), float64(foot.Y-at.Y)) > 5 {
				c.StrokeLines(draw.LineStyle{Color: grey, Width: 0.35}, []vg.Point{at, foot})
			}
			style.draw(c, text, box.Min.Add(box.Max).Scale(0.5), anchor{0.5, 0.5}, 0)
			taken = append(taken, box)
		}
	}
}

// footprints returns the boxes that projected dots or whiskers cover.
func (s shape) footprints(points []vg.Point) (boxes []vg.Rectangle) {
	count := 1
	if s.kind == whiskerShape {
		count = 2
	}
	for ends := range slices.Chunk(points, count) {
		a, b := ends[0], ends[count-1]
		boxes = append(boxes, vg.Rectangle{
			Min: vg.Point{X: min(a.X, b.X) - s.size, Y: min(a.Y, b.Y) - s.size},
			Max: vg.Point{X: max(a.X, b.X) + s.size, Y: max(a.Y, b.Y) + s.size},
		})
	}
	return boxes
}

// placeLabel tries eight directions at growing distances, and returns the box that covers least
// and is nearest, with the point on it that faces the labelled one.
func placeLabel(at, size vg.Point, bounds vg.Rectangle, taken []vg.Rectangle) (best vg.Rectangle, foot vg.Point) {
	directions := []vg.Point{{X: 1}, {X: -1}, {Y: 1}, {Y: -1}, {X: 1, Y: 1}, {X: 1, Y: -1}, {X: -1, Y: 1}, {X: -1, Y: -1}}
	least := vg.Length(math.Inf(1))
	for distance := vg.Length(3); distance < min(least, 60); distance += 4 {
		for _, towards := range directions {
			near := at.Add(towards.Scale(distance))
			corner := near.Add(vg.Point{X: (towards.X - 1) / 2 * size.X, Y: (towards.Y - 1) / 2 * size.Y})
			box := vg.Rectangle{Min: corner, Max: corner.Add(size)}
			cost := distance + 100*(size.X*size.Y-overlap(box, bounds))
			for _, other := range taken {
				cost += 20 * overlap(box, other)
			}
			if cost < least-1e-6 {
				least, best, foot = cost, box, near
			}
		}
	}
	return best, foot
}

func overlap(a, b vg.Rectangle) vg.Length {
	return max(0, min(a.Max.X, b.Max.X)-max(a.Min.X, b.Min.X)) * max(0, min(a.Max.Y, b.Max.Y)-max(a.Min.Y, b.Min.Y))
}
