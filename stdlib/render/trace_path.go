package render

import (
	"math"

	"github.com/sheen-lab/sheen/stdlib/render/internal/bvh"
)

// A spot is where a ray meets the mesh.
type spot struct {
	point  Vector     // in the mesh's own space, before it is stretched
	origin bvh.Vector // the same, but clear of the surface, for the rays that leave
	// These are unit vectors in the stage's space. The normals are on the side of the eye.
	toEye, normal, flatNormal, mirrorNormal Vector
}

// clearance is well above the rounding of a point of a mesh, and far below what can be seen.
const clearance = 2e-5

func (s *stage) locate(at *spot, hit bvh.Hit, direction Vector) {
	triangle := &s.triangles[hit.Triangle]
	a := vectorAt(&triangle.Corners[0])
	toB, toC := vectorAt(&triangle.Corners[1]).sub(a), vectorAt(&triangle.Corners[2]).sub(a)
	fromA := toB.scale(hit.U).add(toC.scale(hit.V))
	flat := toB.cross(toC)
	stretchedFlat := flat.times(s.shrink)
	side := float32(1)
	if stretchedFlat.dot(direction) > 0 {
		side = -1
	}
	na, nb, nc := vectorAt(&triangle.Normals[0]), vectorAt(&triangle.Normals[1]), vectorAt(&triangle.Normals[2])
	wa, wb, wc := 1-hit.U-hit.V, hit.U, hit.V
	// Rays leave from the curved surface that the normals imply, so that a coarse mesh does not
	// shadow itself in steps (Hanika 2021).
	below := func(height float32) float32 { return 0.5 * (side*abs(height) - height) }
	lift := na.scale(wa * below(fromA.dot(na))).add(nb.scale(wb * below(fromA.sub(toB).dot(nb)))).add(nc.scale(wc * below(fromA.sub(toC).dot(nc))))
	at.point = a.add(fromA)
	at.origin = bvh.Vector(at.point.add(lift).add(flat.scale(side * clearance / (flat.length() + 1e-30))))
	at.toEye = direction.scale(-1)
	at.flatNormal = stretchedFlat.scale(side / (stretchedFlat.length() + 1e-30))
	smooth := na.scale(wa).add(nb.scale(wb)).add(nc.scale(wc)).times(s.shrink)
	at.normal = smooth.scale(side / (smooth.length() + 1e-30))
}

// bendNormal sets mirrorNormal to the normal, bent just enough that it mirrors the eye to the outside of the
// triangle. Near an outline it would otherwise send rays into the mesh, to come out black.
func (at *spot) bendNormal() {
	const least = 0.005
	mirrored := at.toEye.mirror(at.normal)
	height := mirrored.dot(at.flatNormal)
	if height >= least && at.toEye.dot(at.normal) > 0 {
		at.mirrorNormal = at.normal
		return
	}
	raised := mirrored.add(at.flatNormal.scale(max(least-height, 0))).unit()
	at.mirrorNormal = raised.add(at.toEye).unit()
}

// A walker follows paths for one goroutine.
type walker struct {
	*stage
	sampler
	// escape is the direction in which the last path left the mesh, if it was all specular.
	escape  Vector
	escaped bool
	// unshaded sums the diffuse light that the first bounces would have found with nothing in the way.
	unshaded Color
}

// A history is what a path has met so far.
type history struct {
	bounces  int
	strength float32 // about the share of its light that will reach the eye
	diffused bool
}

const (
	// Once a path has been scattered diffusely, a sharper lobe than this would find the sun rarely,
	// and make a firefly when it did. It sees the beams through a lobe of this roughness instead, which
	// blurs caustics but keeps their light.
	causticRoughness = 0.2
	// A specular ray that is less likely than any at the peak of that lobe counts as diffuse.
	diffuseDensity = 1 / (4 * math.Pi * causticRoughness * causticRoughness)
	// A path that is fainter than this is ended at random, and made stronger if it lives.
	faint = 0.25
	// wide, as the density of a ray, means that it sees the ambient map.
	wide = -1
	// tries is the number of beams that make a highlight.
	tries = 16
)

// shareOf is the power heuristic (Veach & Guibas 1995): the share of some light that is left to a way
// of sampling it with one density, when the other way has the other.
func shareOf(density, other float32) float32 {
	ratio := other / (density + 1e-20)
	return 1 / (1 + ratio*ratio)
}

// reflected estimates the light that a spot sends to the eye. At the first bounce it follows both
// parts of the coating, and later only one. The diffuse part is to be multiplied by the texture.
func (w *walker) reflected(at *spot, c *coating, past history) (diffuse, specular Color) {
	choice, fate := w.pair(2*past.bounces + 1)
	hasDiffuse, hasSpecular := c.diffuseChance > 0, c.diffuseChance < 1
	if hasSpecular {
		at.bendNormal()
	}
	if beams := w.light.beams; len(beams) > 0 && (hasDiffuse || past.diffused || c.lobe.roughness > 0) {
		diffuse, specular = w.direct(at, c, &beams[cellOf(choice, len(beams))], past)
		if w.triesBeams(c, past) {
			specular = w.highlight(at, c, choice, fate)
		}
	}
	gain := float32(1)
	if past.bounces > 0 {
		chance := c.diffuseChance
		if hasDiffuse = fate < chance; !hasDiffuse {
			fate, chance = fate-chance, 1-chance
		}
		chance *= clamp(past.strength/faint, 0, 1)
		hasDiffuse, hasSpecular, gain = hasDiffuse && fate < chance, !hasDiffuse && fate < chance, 1/chance
		past.strength *= gain
	}
	if hasDiffuse {
		diffuse = diffuse.add(w.followDiffuse(at, c, past).scale(gain))
	}
	if hasSpecular {
		specular = specular.add(w.followSpecular(at, c, past).scale(gain))
	}
	return diffuse.mul(c.diffuse).scale(c.admitted(at.normal.dot(at.toEye))), specular
}

func (w *walker) followDiffuse(at *spot, c *coating, past history) Color {
	u, v := w.pair(2*past.bounces + 2)
	toLight, cosine := sampleCosine(at.normal, u, v)
	if past.bounces == 0 && w.light.ambient != nil {
		w.unshaded = w.unshaded.add(w.light.ambient.at(w.toLight.apply(toLight)))
	}
	next := history{past.bounces + 1, past.strength * c.afterDiffuse.diffuse.luminance(), true}
	return w.incoming(at, toLight, wide, c.afterDiffuse, next).scale(c.admitted(cosine))
}

func (w *walker) followSpecular(at *spot, c *coating, past history) Color {
	toLight, facing := at.toEye.mirror(at.mirrorNormal), at.toEye.dot(at.mirrorNormal)
	var weight, density float32 = 1, math.MaxFloat32
	if c.lobe.roughness > 0 {
		u, v := w.pair(2*past.bounces + 2)
		toLight = c.lobe.sample(at.mirrorNormal, at.toEye, u, v)
		if weight, density, facing = c.lobe.evaluate(at.mirrorNormal, at.toEye, toLight); !(weight > 0) {
			return Color{}
		}
		weight /= density
	}
	next := history{past.bounces + 1, past.strength * weight * c.afterSpecular.specularAt(facing).luminance(), past.diffused || density < diffuseDensity}
	if c.makesCaustic(past) {
		density = wide
	} else if w.triesBeams(c, past) {
		density /= tries
	}
	return w.incoming(at, toLight, density, c.afterSpecular, next).mul(c.specularAt(facing)).scale(weight)
}

// incoming estimates the light that reaches a spot from a direction that was drawn with that
// density, without the share that the beams bring.
func (w *walker) incoming(from *spot, direction Vector, density float32, c *coating, past history) Color {
	hit, found := w.tree.Nearest(from.origin, w.inMesh(direction))
	if !found {
		if w.light.panorama == nil {
			return Color{}
		}
		direction = w.toLight.apply(direction)
		if density == wide {
			return w.light.ambient.at(direction)
		}
		if !past.diffused {
			w.escape, w.escaped = direction, true
		}
		return w.light.scattered(direction, density)
	}
	if past.bounces == w.bounces {
		return Color{}
	}
	var at spot
	w.locate(&at, hit, direction)
	diffuse, specular := w.reflected(&at, c, past)
	if w.texture != nil && !w.layered && diffuse != (Color{}) {
		diffuse = diffuse.mul(w.texture(at.point))
	}
	return diffuse.add(specular)
}
