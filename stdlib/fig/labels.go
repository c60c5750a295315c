package fig

import (
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

func (v view) drawLabels(shapes []shape) {
	c := v.Canvas
	var taken []vg.Rectangle
	for _, s := range shapes {
		if (s.kind == dotShape || s.kind == whiskerShape) && len(s.points) <= 2*maxLabels {
			taken = append(taken, s.footprints(v.projectAll(s.points))...)
		}
	}
	for _, s := range shapes {
		if s.kind != labelShape {
			continue
		}
		style := textStyle{size: tickText.size, ink: s.ink}
		for i, at := range v.projectAll(s.points) {
			if !c.Contains(at) {
				continue
			}
			text := style.shorten(s.texts[i], c.Size().X*2/3)
			box, foot := placeLabel(at, vg.Point{X: style.width(text) + 1, Y: style.size}, c.Rectangle, taken)
			if math.Hypot(float64(foot.X-at.X), float64(foot.Y-at.Y)) > 5 {
				c.StrokeLines(draw.LineStyle{Color: grey, Width: 0.35}, []vg.Point{at, foot})
			}
			style.draw(c, text, box.Min.Add(box.Max).Scale(0.5), centred, 0)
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
		if !math.IsNaN(float64(ends[0].X)) {
			boxes = append(boxes, grown(spanned(ends[0], ends[count-1]), s.size))
		}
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
