package render

import (
	"github.com/sheen-lab/sheen/stdlib/img"
)

const (
	leastCorrected = 4
	// A lobe that is sharper than this can show a sun that is smaller than a pixel.
	glintRoughness  = 0.02
	maxGlintSamples = 1 << 12
)

// A tally sums the samples of a pixel that hit the mesh.
type tally struct {
	hits, textured             int
	diffuse, specular, texture Color
	irradiance                 Color // what walker.unshaded estimates
	normal                     Vector
	depth, glare               float32
}

// meanDiffuse divides out the samples' error in the unshaded light, which is known (Heitz, Hill &
// McGuire 2018). That leaves no noise where nothing is in the way. Its bias falls as 1/samples.
func (w *walker) meanDiffuse(sum *tally) Color {
	mean := sum.diffuse.scale(w.exposure / float32(max(sum.hits, 1)))
	if !w.correctsDiffuse(w.coating) || sum.hits < leastCorrected {
		return mean
	}
	ratio := func(known, found float32) float32 { return clamp((known+1e-30)/(found+1e-30), 0, 2) }
	return mean.mul(Color{ratio(sum.irradiance.R, w.unshaded.R), ratio(sum.irradiance.G, w.unshaded.G), ratio(sum.irradiance.B, w.unshaded.B)})
}

// tracePixel leaves the diffuse pass without texture and alpha, and returns an estimate of the variance
// of its luminance.
func (w *walker) tracePixel(frame *img.Frame, pixel int) (variance float32) {
	size := frame.Alpha.Width
	var sum tally
	w.unshaded = Color{}
	w.tracePaths(&sum, pixel, size, 0, w.samples/2, w.coating)
	halfway := w.meanDiffuse(&sum)
	w.tracePaths(&sum, pixel, size, w.samples/2, w.samples, w.coating)
	if sum.hits == 0 {
		return 0
	}
	diffuse, texture, alpha := w.meanDiffuse(&sum), Grey(1), float32(sum.hits)/float32(w.samples)
	if w.texture != nil {
		texture = sum.texture.scale(1 / float32(sum.textured))
	}
	normal := w.camera.undo(sum.normal).scale(1 / (sum.normal.length() + 1e-30))
	frame.Alpha.Pix[pixel], frame.Depth.Pix[pixel] = alpha, sum.depth/float32(sum.hits)
	Color{normal.X, normal.Y, normal.Z}.store(frame.Normals.Pix, pixel)
	texture.store(frame.Texture.Pix, pixel)
	diffuse.store(frame.Diffuse.Pix, pixel)

	// Where the pixel mirrors the surroundings of a very bright light, a few samples would miss it
	// or not by chance, and leave speckles.
	if glare := sum.glare * w.exposure * w.coating.afterSpecular.specularAt(0.5).brightest(); glare > 4 {
		specularOnly := *w.coating
		specularOnly.diffuseChance = 0
		factor := 4
		if glare > 100 {
			factor = 16
		}
		w.tracePaths(&sum, pixel, size, w.samples, min(factor*w.samples, maxGlintSamples), &specularOnly)
	}
	sum.specular.scale(w.exposure*alpha/float32(sum.hits)).store(frame.Specular.Pix, pixel)
	change := min(abs(diffuse.luminance()-halfway.luminance()), 1e18) // so that its square is finite
	return change * change
}

func (s *stage) correctsDiffuse(c *coating) bool {
	return s.light.irradiance != nil && c.diffuseChance > 0
}

func (w *walker) tracePaths(sum *tally, pixel, size, from, to int, c *coating) {
	x, y, key := float32(pixel%size), float32(pixel/size), mixBits(uint32(pixel)^w.seed)
	watchGlare := c == w.coating && c.lobe.roughness < glintRoughness
	var previous Vector
	var at spot
	for sample := from; sample < to; sample++ {
		w.begin(key, sample)
		u, v := w.pair(0)
		hit, direction, found := w.look(x+u, y+v, size)
		if !found {
			continue
		}
		w.locate(&at, hit, direction.unit())
		w.escaped = false
		diffuse, specular := w.reflected(&at, c, history{strength: 1})
		sum.hits++
		sum.diffuse, sum.specular = sum.diffuse.add(diffuse), sum.specular.add(specular)
		sum.normal, sum.depth = sum.normal.add(at.normal), sum.depth+hit.Distance
		if w.correctsDiffuse(c) {
			sum.irradiance = sum.irradiance.add(w.light.irradiance.at(w.toLight.apply(at.normal)))
		}
		if w.texture != nil && sum.textured < max(w.samples/4, 4) && c == w.coating {
			sum.texture, sum.textured = sum.texture.add(w.texture(at.point)), sum.textured+1
		}
		if watchGlare && w.escaped {
			if previous != (Vector{}) {
				sum.glare = max(sum.glare, w.light.glare.near(w.escape, 0.5*w.escape.sub(previous).length()))
			}
			previous = w.escape
		}
	}
}
