package render

import (
	"math"

	"github.com/sheen-lab/sheen/stdlib/render/internal/bvh"
)

// A spot is where a ray meets the mesh.
type spot struct {
	point  Vector    // in the mesh's own space, before it is stretched
	origin bvh.Point // the same, but clear of the surface, for the rays that leave
	// These are unit vectors in the stage's space. Both normals are on the side of the eye.
	toEye, normal, flatNormal Vector
}

// clearance is well above the rounding of a point of a mesh, and far below what can be seen.
const clearance = 2e-5

func (s *stage) locate(at *spot, hit *bvh.Hit, direction Vector) {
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
	origin := at.point.add(lift).add(flat.scale(side * clearance / (flat.length() + 1e-30)))
	at.origin[0], at.origin[1], at.origin[2] = origin.X, origin.Y, origin.Z
	at.toEye = direction.scale(-1)
	at.flatNormal = stretchedFlat.scale(side / (stretchedFlat.length() + 1e-30))
	smooth := na.scale(wa).add(nb.scale(wb)).add(nc.scale(wc)).times(s.shrink)
	at.normal = smooth.scale(side / (smooth.length() + 1e-30))
}

// mirrorNormal is the normal, bent just enough that it mirrors the eye to the outside of the
// triangle. Near an outline it would otherwise send rays into the mesh, to come out black.
func (at *spot) mirrorNormal() Vector {
	const least = 0.005
	mirrored := at.toEye.mirror(at.normal)
	height := mirrored.dot(at.flatNormal)
	if height >= least && at.toEye.dot(at.normal) > 0 {
		return at.normal
	}
	raised := mirrored.add(at.flatNormal.scale(max(least-height, 0))).unit()
	return raised.add(at.toEye).unit()
}

// A walker follows paths for one goroutine.
type walker struct {
	*stage
	sampler
	// escape is the direction in which the last path left the mesh, if it was all sharp reflections.
	escape  Vector
	escaped bool
}

// A history is what a path has met so far.
type history struct {
	bounces  int
	strength float32 // about the share of its light that will reach the eye
	diffused bool
}

const (
	// Once a path has been scattered diffusely, a sharp lobe would find the sun rarely, and make a
	// firefly when it did. So it sees the light that is brighter than causticDensity through a lobe
	// of causticRoughness instead, which blurs caustics but keeps their light.
	causticRoughness = 0.2
	causticDensity   = 0.5
	// A path that is fainter than this is ended at random, and made stronger if it lives.
	faint = 0.25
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
	caustic := past.diffused && c.lobe.roughness < causticRoughness
	var mirrorNormal Vector
	if hasSpecular {
		mirrorNormal = at.mirrorNormal()
	}
	if beams := w.light.beams; len(beams) > 0 && (hasDiffuse || caustic || c.lobe.roughness > 0) {
		beam := &beams[min(int(choice*float32(len(beams))), len(beams)-1)]
		toLight := w.toLight.undo(beam.direction)
		var diffuseShare, specularShare, facing float32
		if cosine := at.normal.dot(toLight); hasDiffuse && cosine > 0 {
			diffuseShare = cosine / math.Pi * c.admitted(cosine) * shareOf(beam.density, cosine/math.Pi)
		}
		if hasSpecular && caustic {
			specularShare, _, facing = lobe{roughness: causticRoughness}.evaluate(mirrorNormal, at.toEye, toLight)
			specularShare *= shareOf(beam.density, causticDensity)
		} else if hasSpecular && c.lobe.roughness > 0 {
			var density float32
			specularShare, density, facing = c.lobe.evaluate(mirrorNormal, at.toEye, toLight)
			specularShare *= shareOf(beam.density, density)
		}
		if aim := toLight.times(w.shrink).point(); diffuseShare+specularShare > 0 && !w.tree.Blocked(&at.origin, &aim) {
			diffuse, specular = beam.light.scale(diffuseShare), beam.light.mul(c.specularAt(facing)).scale(specularShare)
		}
	}

	gain := float32(1)
	if past.bounces > 0 {
		chance := c.diffuseChance
		if hasDiffuse = fate < chance; !hasDiffuse {
			fate, chance = fate-chance, 1-chance
		}
		survival := clamp(past.strength/faint, 0, 1)
		gain = 1 / (chance * survival)
		alive := fate < chance*survival
		hasDiffuse, hasSpecular = hasDiffuse && alive, !hasDiffuse && alive
	}
	u, v := w.pair(2*past.bounces + 2)
	if hasDiffuse {
		toLight, cosine := sampleCosine(at.normal, u, v)
		next := history{past.bounces + 1, past.strength * gain * c.afterDiffuse.diffuse.luminance(), true}
		diffuse = diffuse.add(w.incoming(at, toLight, cosine/math.Pi, c.afterDiffuse, next).scale(gain * c.admitted(cosine)))
	}
	if hasSpecular {
		toLight, density, facing := at.toEye.mirror(mirrorNormal), float32(math.MaxFloat32), at.toEye.dot(mirrorNormal)
		if c.lobe.roughness > 0 {
			toLight = c.lobe.sample(mirrorNormal, at.toEye, u, v)
			var value float32
			value, density, facing = c.lobe.evaluate(mirrorNormal, at.toEye, toLight)
			gain *= value / (density + 1e-30)
		}
		if caustic {
			density = causticDensity
		}
		if gain > 0 {
			next := history{past.bounces + 1, past.strength * gain * c.afterSpecular.specularAt(facing).luminance(), past.diffused}
			specular = specular.add(w.incoming(at, toLight, density, c.afterSpecular, next).mul(c.specularAt(facing)).scale(gain))
		}
	}
	return diffuse.mul(c.diffuse).scale(c.admitted(at.normal.dot(at.toEye))), specular
}

// incoming estimates the light that reaches a spot from a direction that was drawn with that
// density, without the share that the beams bring.
func (w *walker) incoming(from *spot, direction Vector, density float32, c *coating, past history) Color {
	var hit bvh.Hit
	if aim := direction.times(w.shrink).point(); !w.tree.Nearest(&from.origin, &aim, &hit) {
		if w.light.panorama == nil {
			return Color{}
		}
		direction = w.toLight.apply(direction)
		if !past.diffused {
			w.escape, w.escaped = direction, true
		}
		radiance := lookUp(w.light.panorama, direction)
		return radiance.scale(shareOf(density, w.light.densityOf(radiance)))
	}
	if past.bounces == w.bounces {
		return Color{}
	}
	var at spot
	w.locate(&at, &hit, direction)
	diffuse, specular := w.reflected(&at, c, past)
	if w.texture != nil && !w.layered && diffuse != (Color{}) {
		diffuse = diffuse.mul(w.texture(at.point))
	}
	return diffuse.add(specular)
}
