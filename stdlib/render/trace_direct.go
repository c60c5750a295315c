package render

import "math"

// direct gives a beam's share of the reflected light, for a white diffuse part.
func (w *walker) direct(at *spot, c *coating, beam *beam, past history) (diffuse, specular Color) {
	toLight := w.toLight.undo(beam.direction)
	var diffuseShare, specularShare, density, facing float32
	if cosine := at.normal.dot(toLight); c.diffuseChance > 0 && cosine > 0 {
		diffuseShare = cosine / math.Pi * beam.wideShare
		if past.bounces == 0 {
			w.unshaded = w.unshaded.add(beam.light.scale(diffuseShare))
		}
		diffuseShare *= c.admitted(cosine)
	}
	switch {
	case c.diffuseChance == 1, w.triesBeams(c, past):
	case c.makesCaustic(past):
		specularShare, _, facing = lobe{roughness: causticRoughness}.evaluate(at.mirrorNormal, at.toEye, toLight)
		specularShare *= beam.wideShare
	case c.lobe.roughness > 0:
		specularShare, density, facing = c.lobe.evaluate(at.mirrorNormal, at.toEye, toLight)
		specularShare *= shareOf(beam.density, density)
	}
	if diffuseShare+specularShare == 0 || w.tree.Blocked(at.origin, w.inMesh(toLight)) {
		return Color{}, Color{}
	}
	return beam.light.scale(diffuseShare), beam.light.mul(c.specularAt(facing)).scale(specularShare)
}

func (w *walker) triesBeams(c *coating, past history) bool {
	return past.bounces == 0 && c.diffuseChance < 1 && c.lobe.roughness > 0 && len(w.light.beams) > 1
}

// highlight is the specular part of direct for the first bounce, where most beams miss the lobe and
// the rest make the noise. It sums several, and lets the shadow of one, chosen in proportion to its
// light, stand for all (Talbot, Cline & Egbert 2005).
func (w *walker) highlight(at *spot, c *coating, choice, fate float32) Color {
	var lights [tries]Color
	var sums [tries]float32
	var total float32
	beams := w.light.beams
	beamOf := func(try int) *beam { return &beams[cellOf((float32(try)+choice)/tries, len(beams))] }
	normal, toEye := w.toLight.apply(at.mirrorNormal), w.toLight.apply(at.toEye)
	for try := range tries {
		beam := beamOf(try)
		value, density, facing := c.lobe.evaluate(normal, toEye, beam.direction)
		lights[try] = beam.light.mul(c.specularAt(facing)).scale(value * shareOf(beam.density, density/tries))
		total += lights[try].luminance()
		sums[try] = total
	}
	// Where they are all faint, most often none is chosen.
	total = max(total, faint*faint*tries*w.light.threshold*c.specular.luminance())
	for try, sum := range &sums {
		if fate*total < sum {
			if w.tree.Blocked(at.origin, w.inMesh(w.toLight.undo(beamOf(try).direction))) {
				break
			}
			return lights[try].scale(total / (tries * lights[try].luminance()))
		}
	}
	return Color{}
}

func (c *coating) makesCaustic(past history) bool {
	return past.diffused && c.lobe.roughness < causticRoughness
}
