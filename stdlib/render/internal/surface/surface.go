// Package surface turns polygons as people make them into triangles that a ray tracer can use.
package surface

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// Limits on a model.
const (
	MaxTriangles = 10_000_000
	MaxCorners   = 10_000 // of one face
)

// NoNormal marks a corner whose normal is to be worked out.
const NoNormal = -1

// A Corner holds indices into a model's positions and normals.
type Corner struct{ Position, Normal int32 }

// A Model is faces that share finite positions and normals.
type Model struct {
	Positions, Normals []r3.Vec
	Faces              [][]Corner
	triangles          int
}

// Add appends a face, unless that would pass a limit.
func (m *Model) Add(face []Corner) error {
	switch {
	case len(face) < 3:
		return fmt.Errorf("a face needs 3 corners, and this has %d", len(face))
	case len(face) > MaxCorners:
		return fmt.Errorf("a face of %d corners is over the limit of %d", len(face), MaxCorners)
	case m.triangles+len(face)-2 > MaxTriangles:
		return fmt.Errorf("the mesh is over the limit of %d triangles", MaxTriangles)
	}
	m.triangles += len(face) - 2
	m.Faces = append(m.Faces, face)
	return nil
}

// A Triangle has a unit normal at each corner. All three are on the side from which the corners
// run anticlockwise.
type Triangle struct{ Corners, Normals [3][3]float32 }

// Triangles moves the middle of the model's bounding box to the origin, scales it to just fit the
// unit sphere, and cuts its faces into triangles. Those without area are dropped.
func (m *Model) Triangles() ([]Triangle, error) {
	points, welded := m.fitted()
	facets := make([]facet, 0, m.triangles)
	given := make([][3]int32, 0, m.triangles)
	for _, face := range m.Faces {
		triangulate(face, func(c Corner) r3.Vec { return points[welded[c.Position]] }, func(a, b, c Corner) {
			f := facet{corners: [3]int32{welded[a.Position], welded[b.Position], welded[c.Position]}}
			origin := points[f.corners[0]]
			across := r3.Cross(r3.Sub(points[f.corners[1]], origin), r3.Sub(points[f.corners[2]], origin))
			if f.area = length(across); f.area > 0 {
				f.normal = r3.Scale(1/f.area, across)
				facets, given = append(facets, f), append(given, [3]int32{a.Normal, b.Normal, c.Normal})
			}
		})
	}
	if len(facets) == 0 {
		return nil, errors.New("no face has any area")
	}
	var smooth []r3.Vec
	triangles := make([]Triangle, len(facets))
	for i, f := range facets {
		for c, index := range given[i] {
			var normal r3.Vec
			if index != NoNormal {
				normal = m.Normals[index]
			}
			if size := length(normal); size == 0 || math.IsInf(size, 0) {
				if smooth == nil {
					smooth = smoothNormals(points, facets)
				}
				normal = smooth[3*i+c]
			}
			triangles[i].Corners[c] = single(points[f.corners[c]])
			triangles[i].Normals[c] = single(r3.Scale(math.Copysign(1/length(normal), r3.Dot(normal, f.normal)), normal))
		}
	}
	return triangles, nil
}

// fitted returns the distinct points that faces use, in the unit sphere, and the index among them
// of each position. They are rounded to what single precision holds.
func (m *Model) fitted() (points []r3.Vec, welded []int32) {
	used := make([]bool, len(m.Positions))
	for _, face := range m.Faces {
		for _, c := range face {
			used[c.Position] = true
		}
	}
	far := math.Inf(1)
	low, high := r3.Vec{X: far, Y: far, Z: far}, r3.Vec{X: -far, Y: -far, Z: -far}
	for i, p := range m.Positions {
		if used[i] {
			low = r3.Vec{X: min(low.X, p.X), Y: min(low.Y, p.Y), Z: min(low.Z, p.Z)}
			high = r3.Vec{X: max(high.X, p.X), Y: max(high.Y, p.Y), Z: max(high.Z, p.Z)}
		}
	}
	// Halving first, and dividing by the box before squaring, keeps any finite model finite.
	middle := r3.Add(r3.Scale(0.5, low), r3.Scale(0.5, high))
	reach := max(high.X-middle.X, high.Y-middle.Y, high.Z-middle.Z, 1e-300)
	inBox := func(p r3.Vec) r3.Vec { return r3.Scale(1/reach, r3.Sub(p, middle)) }
	radius := 1e-300
	for i, p := range m.Positions {
		if used[i] {
			radius = max(radius, length(inBox(p)))
		}
	}
	const steps = 1 << 23
	welded = make([]int32, len(m.Positions))
	seen := make(map[[3]int32]int32, len(m.Positions))
	for i, p := range m.Positions {
		if !used[i] {
			continue
		}
		p = inBox(p)
		key := [3]int32{int32(math.RoundToEven(p.X / radius * steps)), int32(math.RoundToEven(p.Y / radius * steps)), int32(math.RoundToEven(p.Z / radius * steps))}
		index, known := seen[key]
		if !known {
			index = int32(len(points))
			seen[key] = index
			points = append(points, r3.Vec{X: float64(key[0]) / steps, Y: float64(key[1]) / steps, Z: float64(key[2]) / steps})
		}
		welded[i] = index
	}
	return points, welded
}

// length is quicker than r3.Norm, which guards against overflow.
func length(v r3.Vec) float64 { return math.Sqrt(r3.Norm2(v)) }

func single(v r3.Vec) [3]float32 { return [3]float32{float32(v.X), float32(v.Y), float32(v.Z)} }
