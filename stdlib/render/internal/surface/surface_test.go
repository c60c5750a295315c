package surface

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
)

// Stars with random radii are concave at about half their corners.
func TestTrianglesOfAConcavePolygonTileIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		count, tilt := 4+random.IntN(40), r3.NewRotation(7*random.Float64(), r3.Vec{X: 1, Y: random.Float64(), Z: 0.3})
		var points []r3.Vec
		var face []Corner
		for i := range count {
			sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(count))
			points, face = append(points, tilt.Rotate(r3.Scale(0.05+random.Float64(), r3.Vec{X: cos, Y: sin}))), append(face, Corner{Position: int32(i)})
		}
		var want, got float64
		for i, p := range points {
			want += r3.Triangle{{}, p, points[(i+1)%count]}.Area()
		}
		triangulate(face, func(c Corner) r3.Vec { return points[c.Position] }, func(a, b, c Corner) {
			got += r3.Triangle{points[a.Position], points[b.Position], points[c.Position]}.Area()
		})
		if math.Abs(got-want) > 1e-9 {
			t.Fatalf("the triangles of a star of %d corners have the area %g, not %g", count, got, want)
		}
	}
}

func TestALongSpiralIsTiled(t *testing.T) {
	const steps = 1500
	points, face := make([]r3.Vec, 2*steps), make([]Corner, 2*steps)
	var want, got float64
	for i := range steps {
		sin, cos := math.Sincos(float64(i) / 20)
		out, back := r3.Vec{X: cos, Y: sin}, 2*steps-1-i
		points[i], points[back] = r3.Scale(160+float64(i), out), r3.Scale(100+float64(i), out)
		face[i].Position, face[back].Position = int32(i), int32(back)
	}
	for i, p := range points {
		want += r3.Cross(p, points[(i+1)%len(points)]).Z / 2
	}
	triangulate(face, func(c Corner) r3.Vec { return points[c.Position] }, func(a, b, c Corner) {
		got += r3.Triangle{points[a.Position], points[b.Position], points[c.Position]}.Area()
	})
	if math.Abs(got/want-1) > 1e-9 {
		t.Errorf("the area is %g, not %g", got, want)
	}
}

// prism has its own vertices for every face, and half of its faces wound backwards.
func prism(t *testing.T, sides int) []Triangle {
	var model Model
	add := func(points ...r3.Vec) {
		var face []Corner
		for _, p := range points {
			face, model.Positions = append(face, Corner{int32(len(model.Positions)), NoNormal}), append(model.Positions, p)
		}
		if len(model.Faces)%4 < 2 {
			slices.Reverse(face)
		}
		if err := model.Add(face); err != nil {
			t.Fatal(err)
		}
	}
	var top []r3.Vec
	for i := range sides {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(sides))
		top = append(top, r3.Vec{X: cos, Y: 1, Z: sin})
	}
	for i, p := range top {
		next, down := top[(i+1)%sides], r3.Vec{Y: -2}
		add(p, next, r3.Add(next, down), r3.Add(p, down))
	}
	add(top...)
	triangles, err := model.Triangles()
	if err != nil || len(triangles) != 3*sides-2 {
		t.Fatalf("got %d triangles, %v", len(triangles), err)
	}
	return triangles
}

func TestACubeStaysSharpAndACylinderIsSmooth(t *testing.T) {
	double := func(p [3]float32) r3.Vec { return r3.Vec{X: float64(p[0]), Y: float64(p[1]), Z: float64(p[2])} }
	for _, sides := range []int{4, 12} {
		for _, triangle := range prism(t, sides) {
			flat := r3.Unit(r3.Triangle{double(triangle.Corners[0]), double(triangle.Corners[1]), double(triangle.Corners[2])}.Normal())
			for c, corner := range triangle.Corners {
				want := flat
				if outward := r3.Unit(r3.Vec{X: float64(corner[0]), Z: float64(corner[2])}); sides > 4 && math.Abs(flat.Y) < 0.5 {
					want = r3.Scale(math.Copysign(1, r3.Dot(outward, flat)), outward)
				}
				if got := double(triangle.Normals[c]); r3.Norm(r3.Sub(got, want)) > 1e-5 {
					t.Fatalf("with %d sides, the normal at %v is %v, not %v", sides, corner, got, want)
				}
			}
		}
	}
}
