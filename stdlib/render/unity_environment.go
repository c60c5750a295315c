package render

import (
	"math"

	"github.com/sheen-lab/sheen/stdlib/img"
)

const (
	mipLevels = 7
	treeDepth = 7
	faceCells = 1 << treeDepth // Unity's default for a reflection probe
)

// An environment is a probe as Unity's shader reads it, in each colour space.
type environment struct{ linear, gamma prefiltered }

type prefiltered struct {
	reflections [mipLevels]cubeMap // ever more blurred
	ambient     cubeMap            // irradiance / π
}

func newEnvironment(panorama *img.Image) *environment {
	var e environment
	sharp, tree := gather(panorama)
	e.linear.reflections[0] = sharp
	for level := 1; level < mipLevels; level++ {
		// The roughness whose mipLevel this is.
		perceptual := (1.7 - sqrt(1.7*1.7-2.8*float32(level)/6)) / 1.4
		e.linear.reflections[level] = paintCubeMap(max(faceCells>>level, 16), func(direction Vector) Color {
			return tree.blurred(direction, perceptual*perceptual)
		})
	}
	e.linear.ambient = paintCubeMap(16, tree.ambient)
	for level, reflection := range e.linear.reflections {
		e.gamma.reflections[level] = inGammaSpace(reflection)
	}
	e.gamma.ambient = inGammaSpace(e.linear.ambient)
	return &e
}

func inGammaSpace(linear cubeMap) cubeMap {
	encode := func(x float32) float32 { // Unity's curve lacks sRGB's straight part
		if x > 0.004 {
			return img.EncodeSRGB(x)
		}
		return float32(max(0, 1.055*math.Pow(float64(x), 1/2.4)-0.055))
	}
	encoded := newCubeMap(linear.cells)
	for i, c := range linear.nodes {
		encoded.nodes[i] = Color{encode(c.R), encode(c.G), encode(c.B)}
	}
	return encoded
}

// A lightTree is a quadtree over each face of a cube. Blurring sums small patches near a direction
// and large ones far from it, so that even a sun is filtered without noise. The children of patch i
// are 4i to 4i + 3 of the next level.
type lightTree [treeDepth + 1][]lightPatch

type lightPatch struct {
	power      Color // radiance × solid angle
	solidAngle float32
	centroid   Vector // of the power
	middle     Vector
}

func (p *lightPatch) add(q *lightPatch) {
	p.power, p.solidAngle = p.power.add(q.power), p.solidAngle+q.solidAngle
	p.centroid, p.middle = p.centroid.add(q.centroid), p.middle.add(q.middle)
}

// gather pours a panorama into the sharpest cube map and into a tree.
func gather(panorama *img.Image) (cubeMap, *lightTree) {
	sharp, weights := newCubeMap(faceCells), newCubeMap(faceCells)
	var tree lightTree
	for level := range tree {
		tree[level] = make([]lightPatch, 6<<(2*level))
	}
	height := max(panorama.Height, 4*faceCells)
	around := make([]Vector, 2*height)
	for x := range around {
		around[x] = panoramaDirection((float64(x)+0.5)/float64(len(around)), 0.5)
	}
	for y := range height {
		down := panoramaDirection(0.75, (float64(y)+0.5)/float64(height))
		solidAngle := down.X * (math.Pi / float32(height)) * (math.Pi / float32(height))
		for x, bearing := range around {
			direction := Vector{bearing.X * down.X, down.Y, bearing.Z * down.X}
			var power Color
			if height == panorama.Height {
				power = colorAt(panorama.Pix, y*len(around)+x).scale(solidAngle)
			} else {
				power = lookUp(panorama, direction).scale(solidAngle)
			}
			place := cubePlaceOf(direction)
			sharp.spread(place, power)
			weights.spread(place, Color{R: solidAngle})
			tree[treeDepth][leafAt(place)].add(&lightPatch{power, solidAngle, direction.scale(power.luminance() + 1e-9*solidAngle), direction.scale(solidAngle)})
		}
	}
	for i, weight := range weights.nodes {
		if weight.R > 0 {
			sharp.nodes[i] = sharp.nodes[i].scale(1 / weight.R)
		} else { // a corner, smaller than a pixel
			sharp.nodes[i] = lookUp(panorama, sharp.direction(i))
		}
	}
	for level := treeDepth; level >= 0; level-- {
		for i := range tree[level] {
			patch := &tree[level][i]
			if level > 0 {
				tree[level-1][i/4].add(patch)
			}
			patch.centroid = patch.centroid.scale(1 / (patch.power.luminance() + 1e-9*patch.solidAngle)).unit()
			patch.middle = patch.middle.unit()
		}
	}
	return sharp, &tree
}

func leafAt(p cubePlace) int {
	interleave := func(place float32) int {
		bits := min(int(place*faceCells), faceCells-1)
		bits = (bits | bits<<4) & 0x0f0f
		bits = (bits | bits<<2) & 0x3333
		return (bits | bits<<1) & 0x5555
	}
	return p.face<<(2*treeDepth) | interleave(p.v)<<1 | interleave(p.u)
}

// blurred averages the light over the GGX lobe of a surface that is seen head-on and faces a
// direction, weighted by the cosine.
func (t *lightTree) blurred(direction Vector, roughness float32) Color {
	// A patch is split while its area is over this share of its squared distance from the lobe.
	const coarseness = 0.12
	a2 := roughness * roughness
	core := min(2*a2, 0.3)
	var sum Color
	var weights float32
	type entry struct{ level, first int32 }
	stack := make([]entry, 0, 6+3*treeDepth)
	for face := range int32(6) {
		stack = append(stack, entry{1, 4 * face})
	}
	for len(stack) > 0 {
		top := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		patches := t[top.level][top.first:][:4]
		for i := range patches {
			patch := &patches[i]
			if top.level < treeDepth && patch.solidAngle > coarseness*(2-2*patch.middle.dot(direction)+core) {
				stack = append(stack, entry{top.level + 1, 4 * (top.first + int32(i))})
			} else if cosine := patch.centroid.dot(direction); cosine > 0 {
				falloff := (1-cosine)/2*(1-a2) + a2
				weight := cosine / (falloff * falloff)
				sum, weights = sum.add(patch.power.scale(weight)), weights+weight*patch.solidAngle
			}
		}
	}
	return sum.scale(1 / weights)
}

// ambient gives irradiance / π as nine spherical harmonics do (Ramamoorthi & Hanrahan 2001).
func (t *lightTree) ambient(normal Vector) Color {
	var sum Color
	for i := range t[4] {
		patch := &t[4][i]
		cosine := patch.centroid.dot(normal)
		sum = sum.add(patch.power.scale(1 + 2*cosine + 0.625*(3*cosine*cosine-1)))
	}
	sum = sum.scale(1 / (4 * math.Pi))
	return Color{max(sum.R, 0), max(sum.G, 0), max(sum.B, 0)}
}
