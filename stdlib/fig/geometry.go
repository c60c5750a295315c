package fig

import (
	"math"

	"gonum.org/v1/plot/vg"
)

func spanned(a, b vg.Point) vg.Rectangle {
	return vg.Rectangle{Min: vg.Point{X: min(a.X, b.X), Y: min(a.Y, b.Y)}, Max: vg.Point{X: max(a.X, b.X), Y: max(a.Y, b.Y)}}
}

func centredOn(middle, size vg.Point) vg.Rectangle {
	return vg.Rectangle{Min: middle.Sub(size.Scale(0.5)), Max: middle.Add(size.Scale(0.5))}
}

func grown(r vg.Rectangle, by vg.Length) vg.Rectangle {
	return vg.Rectangle{Min: r.Min.Sub(vg.Point{X: by, Y: by}), Max: r.Max.Add(vg.Point{X: by, Y: by})}
}

// intersection has a negative side if the two are apart.
func intersection(a, b vg.Rectangle) vg.Rectangle {
	return vg.Rectangle{Min: spanned(a.Min, b.Min).Max, Max: spanned(a.Max, b.Max).Min}
}

func overlap(a, b vg.Rectangle) vg.Length {
	size := intersection(a, b).Size()
	return max(0, size.X) * max(0, size.Y)
}

func corners(r vg.Rectangle) []vg.Point {
	return []vg.Point{r.Min, {X: r.Max.X, Y: r.Min.Y}, r.Max, {X: r.Min.X, Y: r.Max.Y}}
}

const markerCount = 7

// markerPath returns a circle, triangle, square, diamond, inverted triangle, plus or cross, each
// with about the area of the circle of that radius, and within markerReach of those radii.
func markerPath(marker int, at vg.Point, radius vg.Length) (path vg.Path) {
	if marker <= 0 {
		path.Move(at.Add(vg.Point{X: radius}))
		path.Arc(at, radius, 0, 2*math.Pi)
		path.Close()
		return path
	}
	arm := []vg.Point{{X: 1.35, Y: -0.33}, {X: 1.35, Y: 0.33}, {X: 0.33, Y: 0.33}}
	form := [markerCount - 1]struct {
		sector  []vg.Point
		repeats int
		turn    float64
	}{
		{[]vg.Point{{Y: 1.45}}, 3, 0}, {[]vg.Point{{Y: 1.22}}, 4, 0.125}, {[]vg.Point{{Y: 1.25}}, 4, 0},
		{[]vg.Point{{Y: 1.45}}, 3, 0.5}, {arm, 4, 0}, {arm, 4, 0.125},
	}[marker-1]
	for i := range form.repeats {
		sin, cos := math.Sincos(2 * math.Pi * (form.turn + float64(i)/float64(form.repeats)))
		for _, p := range form.sector {
			path.Line(at.Add(p.Scale(vg.Length(cos)).Add(vg.Point{X: -p.Y, Y: p.X}.Scale(vg.Length(sin))).Scale(radius)))
		}
	}
	path[0].Type = vg.MoveComp
	path.Close()
	return path
}

const markerReach = 1.5
