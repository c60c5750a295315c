package render

import (
	"math"

	"github.com/sheen-lab/sheen/stdlib/render/internal/bvh"
	"github.com/sheen-lab/sheen/stdlib/render/internal/surface"
)

// A stage is a scene made ready for tracing. Its space is that of the mesh after stretching: the
// camera and the light are turned instead of the mesh, so that all scenes share one tree.
type stage struct {
	triangles       []surface.Triangle
	tree            *bvh.Tree
	stretch, shrink Vector // from the mesh's space to the stage's, and back

	eye    Vector
	camera basis   // right, up and backwards
	reach  float32 // from the middle of the image to its edge, at a depth of 1
	// Rays start at the depth of the mesh's nearest corner, where they are more precise.
	startDepth float32
	start      Vector

	light    *probeSampler
	toLight  basis // from the stage's space to the light's
	exposure float32
	backdrop bool

	coating *coating
	layered bool
	texture func(Vector) Color // may be nil

	samples, bounces int
	seed             uint32
	denoise          bool
}

// frame places the mesh and the camera.
func (s *stage) frame(shape *geometry, stretch, eye Vector, camera basis, fieldOfView float64) {
	s.triangles, s.tree = shape.triangles, shape.tree()
	s.stretch, s.shrink = stretch, Vector{1 / stretch.X, 1 / stretch.Y, 1 / stretch.Z}
	s.eye, s.camera, s.reach = eye, camera, float32(math.Tan(fieldOfView*math.Pi/360))
	back := camera.z.times(stretch)
	s.startDepth = positive(eye.dot(camera.z) - 1.01*(abs(back.X)+abs(back.Y)+abs(back.Z)))
	s.start = eye.sub(camera.z.scale(s.startDepth))
}

// illuminate sets the light, and what the mesh is made of.
func (s *stage) illuminate(light Light, material Material) {
	var leastRoughness float64
	if lamp, ok := lampOf(light); ok {
		s.light, leastRoughness = lampSampler(lamp), 0.01
	} else {
		s.light = light.(*Probe).sampler()
	}
	s.coating, s.layered = material.coating(leastRoughness), material.Layered
}

func (s *stage) inMesh(v Vector) bvh.Vector { return bvh.Vector(v.times(s.shrink)) }

// sideways gives the step across the view, at a depth of 1, to a place in an image of that size.
func (s *stage) sideways(x, y float32, size int) Vector {
	pitch := 2 * s.reach / float32(size)
	return s.camera.x.scale(x*pitch - s.reach).add(s.camera.y.scale(s.reach - y*pitch))
}

// look follows the ray through a place in the image. The hit's distance is its depth.
func (s *stage) look(x, y float32, size int) (hit bvh.Hit, direction Vector, found bool) {
	sideways := s.sideways(x, y, size)
	direction = sideways.sub(s.camera.z)
	hit, found = s.tree.Nearest(s.inMesh(s.start.add(sideways.scale(s.startDepth))), s.inMesh(direction))
	hit.Distance += s.startDepth
	return hit, direction, found
}

// outline marks every pixel that the mesh may cover, by projecting the boxes of its tree.
func (s *stage) outline(size int) []bool {
	marked := make([]bool, size*size)
	side := float32(size)
	s.tree.Walk(func(low, high bvh.Point, last bool) bool {
		left, top, right, bottom := side, side, float32(0), float32(0)
		ends := [2]Vector{vectorAt(&low).times(s.stretch).sub(s.eye), vectorAt(&high).times(s.stretch).sub(s.eye)}
		for corner := range 8 {
			p := s.camera.undo(Vector{ends[corner&1].X, ends[corner>>1&1].Y, ends[corner>>2].Z})
			if p.Z > -1e-4 { // beside or behind the camera
				left, top, right, bottom = 0, 0, side, side
				break
			}
			scale := side / (-2 * p.Z * s.reach)
			x, y := side/2+p.X*scale, side/2-p.Y*scale
			left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
		}
		const slack = 0.05
		x0, x1 := int(clamp(left-slack, 0, side)), int(clamp(right+1+slack, 0, side))
		y0, y1 := int(clamp(top-slack, 0, side)), int(clamp(bottom+1+slack, 0, side))
		fine := last || x1-x0 <= 4 && y1-y0 <= 4
		for y := y0; y < y1; y++ {
			for x := x0; x < x1; x++ {
				if !fine && !marked[y*size+x] {
					return true
				}
				marked[y*size+x] = true
			}
		}
		return false
	})
	return marked
}

// coverage estimates the share of the view that the mesh covers, from a grid of rays.
func (s *stage) coverage(size int) float64 {
	numbers := sampler{table: sequences()}
	hits := 0
	for i := range size * size {
		numbers.begin(mixBits(uint32(i)), 0)
		u, v := numbers.pair(0)
		if _, _, found := s.look(float32(i%size)+u, float32(i/size)+v, size); found {
			hits++
		}
	}
	return float64(hits) / float64(size*size)
}
