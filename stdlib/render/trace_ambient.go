package render

import "math"

// onOctahedron maps directions to the square from 0 to 1, with the upper half in its middle
// (Cigolle et al. 2014). It needs no angles and no branches.
func onOctahedron(d Vector) (u, v float32) {
	scale := 0.5 / (abs(d.X) + abs(d.Y) + abs(d.Z) + 1e-30)
	under := 0.5 * (abs(d.Y) - d.Y)
	return 0.5 + scale*withSign(abs(d.X)+under, d.X), 0.5 + scale*withSign(abs(d.Z)+under, d.Z)
}

// offOctahedron undoes onOctahedron, up to the length.
func offOctahedron(u, v float32) Vector {
	x, z := 2*u-1, 2*v-1
	y := 1 - abs(x) - abs(z)
	under := max(-y, 0)
	return Vector{withSign(abs(x)-under, x), y, withSign(abs(z)-under, z)}
}

func withSign(size, sign float32) float32 {
	return math.Float32frombits(math.Float32bits(size) | math.Float32bits(sign)&(1<<31))
}

// cellOf keeps a place from 0 to 1, or NaN, within a row of cells.
func cellOf(place float32, cells int) int {
	return int(min(uint(int(place*float32(cells))), uint(cells-1)))
}

const (
	ambientSide = 64
	// wideDensity stands for the density of a diffusely scattered ray, so that the light can be shared
	// out between those rays and the beams in advance.
	wideDensity = 0.2
)

// An ambientMap holds the share of a probe that diffusely scattered rays bring. It has no sun and no
// fine detail that would matter to them, so it is small enough for the processor's cache.
type ambientMap [ambientSide * ambientSide]Color

func newAmbientMap(radiance func(Vector) Color) *ambientMap {
	const looks = 6
	var m ambientMap
	for cell := range m {
		for look := range looks * looks {
			u := (float32(cell%ambientSide*looks+look%looks) + 0.5) / (ambientSide * looks)
			v := (float32(cell/ambientSide*looks+look/looks) + 0.5) / (ambientSide * looks)
			m[cell] = m[cell].add(radiance(offOctahedron(u, v)).scale(1.0 / (looks * looks)))
		}
	}
	return &m
}

func (m *ambientMap) at(direction Vector) Color {
	u, v := onOctahedron(direction)
	return m[cellOf(v, ambientSide)*ambientSide+cellOf(u, ambientSide)]
}

// A flux sums directions, weighted by their light over π. Its dot product with a normal is what
// white paper reflects of that light, if it all comes from in front.
type flux struct{ red, green, blue, even Vector } // even is for light of 1 from everywhere

func (f *flux) add(other *flux) {
	f.red, f.green, f.blue, f.even = f.red.add(other.red), f.green.add(other.green), f.blue.add(other.blue), f.even.add(other.even)
}

const irradianceSide = 40

// An irradianceMap holds the flux from in front of each of a grid of normals.
type irradianceMap [(irradianceSide + 1) * (irradianceSide + 1)]flux

func newIrradianceMap(ambient *ambientMap, beams []beam) *irradianceMap {
	const blocks, beamGroups = ambientSide / 2, 1024
	sources := make([]struct {
		flux
		direction Vector
	}, blocks*blocks+beamGroups)
	gather := func(source int, direction Vector, light Color, even float32) {
		sources[source].add(&flux{direction.scale(light.R), direction.scale(light.G), direction.scale(light.B), direction.scale(even)})
		sources[source].direction = sources[source].direction.add(direction)
	}
	for cell, light := range ambient {
		x, y := cell%ambientSide, cell/ambientSide
		direction := offOctahedron((float32(x)+0.5)/ambientSide, (float32(y)+0.5)/ambientSide)
		length := direction.length()
		share := 4 / (ambientSide * ambientSide * length * length * length) / math.Pi // of the solid angle
		gather(y/2*blocks+x/2, direction.unit(), light.scale(share), share)
	}
	for i, beam := range beams {
		gather(blocks*blocks+i*beamGroups/len(beams), beam.direction, beam.light.scale(beam.wideShare/math.Pi/float32(len(beams))), 0)
	}
	var m irradianceMap
	for node := range m {
		normal := offOctahedron(float32(node%(irradianceSide+1))/irradianceSide, float32(node/(irradianceSide+1))/irradianceSide)
		for i := range sources {
			if sources[i].direction.dot(normal) > 0 {
				m[node].add(&sources[i].flux)
			}
		}
	}
	return &m
}

// at gives what white paper with that normal reflects, to about 0.1%, if nothing shades it. Each of
// the four nearest fluxes gives a little too little, for light wrongly taken as in front or behind, so
// the greatest is best; unlike an interpolation, it keeps the edge of sunlight sharp.
func (m *irradianceMap) at(normal Vector) Color {
	u, v := onOctahedron(normal)
	first := cellOf(v, irradianceSide)*(irradianceSide+1) + cellOf(u, irradianceSide)
	best, most := &m[first], float32(-1)
	for _, step := range [...]int{0, 1, irradianceSide + 1, irradianceSide + 2} {
		f := &m[first+step]
		if light := f.red.add(f.green).add(f.blue).dot(normal); light > most {
			best, most = f, light
		}
	}
	return Color{best.red.dot(normal), best.green.dot(normal), best.blue.dot(normal)}.scale(1 / (best.even.dot(normal) + 1e-30))
}
