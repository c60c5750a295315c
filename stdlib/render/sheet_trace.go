package render

import (
	"cmp"
	"context"
	"errors"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/render/internal/surface"
)

// Trace renders the sheet, under the same camera and light, by path tracing: with shadows and up to
// 8 interreflections, and that many paths for each pixel (0 means 64). The passes are those of
// [Object.Render], with depth in centimetres. Samples and ReducedFrom play no part.
//
// Light is always added linearly, in a [GGX] material with Fresnel reflection and Unity's roughness,
// (1 − Smoothness)². A Linear sheet has Unity's own reflectances. Gamma space has no physical
// counterpart, so for it they are chosen to make a flat sheet under even light look as it does in
// [Sheet.Render], with and without its reflection. Highlights still come out stronger and shading softer.
func (s Sheet) Trace(ctx context.Context, size, paths int) (*img.Frame, error) {
	if err := errors.Join(s.check(), checkSize(size), checkEffort(paths, 0)); err != nil {
		return nil, err
	}
	s = s.withDefaults()
	const half = SheetWidth / 2
	right, up := s.view()
	stage := &stage{toLight: *turned(0, 0, 0), exposure: 1, samples: cmp.Or(paths, 64), bounces: 8}
	stage.frame(s.Terrain.geometry(), Vector{half, float32(max(s.Relief, 1e-4)) / tracedRelief, half},
		Vector{float32(s.X), float32(s.Height), float32(s.Z)}, basis{right.unit(), up.unit(), Vector{Y: 1}}, s.FieldOfView)
	light := s.Light
	if lamp, ok := lampOf(light); ok && !s.Linear {
		lamp.Color = decoded(lamp.light())
		light = lamp
	}
	stage.illuminate(light, s.material())
	return stage.render(ctx, size)
}

func decoded(c Color) Color {
	return Color{img.DecodeSRGB(c.R), img.DecodeSRGB(c.G), img.DecodeSRGB(c.B)}
}

func (s Sheet) material() Material {
	typed := float32(s.Specular)
	specular := decoded(Grey(s.Specular))
	diffuse := decoded(s.Color).scale(1 - specular.R)
	if !s.Linear {
		body := s.Color.scale(1 - typed)
		diffuse = decoded(body)
		specular = decoded(body.add(Grey(s.Specular))).sub(diffuse)
	}
	// Fresnel reflection turns away 1/21 of even light before it reaches the diffuse part.
	room := Grey(1).sub(specular)
	diffuse = diffuse.scale(21.0 / 20)
	diffuse = Color{min(diffuse.R, room.R), min(diffuse.G, room.G), min(diffuse.B, room.B)}
	perceptual := 1 - s.Smoothness
	material := GGX(diffuse, specular, max(perceptual*perceptual, 0.002))
	material.Fresnel = true
	return material
}

func (a Color) sub(b Color) Color { return a.add(b.scale(-1)) }

const (
	// tracedRelief is the height of a terrain's mesh, which is 2 wide. Rays are stretched to give
	// other reliefs.
	tracedRelief  = 0.05
	maxTracedSide = 1024
)

func (f *heightField) geometry() *geometry {
	const half = SheetWidth / 2
	cells := min(f.side, maxTracedSide) - 1
	if f.side < terrainCells { // small triangles follow the curve within a large cell
		cells *= terrainCells / f.side
	}
	triangles := make([]surface.Triangle, 0, 2*cells*cells)
	for cell := range cells * cells {
		for _, corners := range [2][3][2]int{{{0, 0}, {0, 1}, {1, 1}}, {{0, 0}, {1, 1}, {1, 0}}} {
			var triangle surface.Triangle
			for c, step := range corners {
				x, z := float32(2*(cell%cells+step[0])-cells)/float32(cells), float32(2*(cell/cells+step[1])-cells)/float32(cells)
				node := f.at(x*half, z*half)
				triangle.Corners[c] = Vector{x, node.height * tracedRelief, z}.point()
				triangle.Normals[c] = Vector{-node.slopeX * half * tracedRelief, 1, -node.slopeZ * half * tracedRelief}.unit().point()
			}
			triangles = append(triangles, triangle)
		}
	}
	return newGeometry(triangles)
}
