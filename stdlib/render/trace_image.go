package render

import (
	"context"
	"math"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/render/internal/bvh"
)

const (
	maxSamples = 1 << 16
	maxBounces = 1000
	// A lobe that is sharper than this can show a sun that is smaller than a pixel.
	glintRoughness  = 0.02
	maxGlintSamples = 1 << 12
)

func (s *stage) render(ctx context.Context, size int) (*img.Frame, error) {
	light := func() *img.Image { return img.New(size, size, 3, img.Linear) }
	frame := &img.Frame{
		Specular: light(), Diffuse: light(), Texture: light(), Background: light(),
		Alpha: img.New(size, size, 1, img.Data), Depth: img.New(size, size, 1, img.Data), Normals: img.New(size, size, 3, img.Data),
	}
	outline := s.outline(size)
	// A span is short enough to be interrupted promptly.
	span := min(max(1<<14/s.samples, 1), 256)
	err := parallel.For(ctx, (len(outline)+span-1)/span, func(part int) error {
		w := walker{stage: s, sampler: sampler{table: sequences()}}
		for i := part * span; i < min((part+1)*span, len(outline)); i++ {
			if s.backdrop {
				s.background(i%size, i/size, size).store(frame.Background.Pix, i)
			}
			if outline[i] {
				w.tracePixel(frame, i)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	frame.Image = composite(frame)
	return frame, nil
}

// background averages the probe over a pixel, with at least one look for each of the probe's own.
func (s *stage) background(x, y, size int) (sum Color) {
	panorama := s.light.panorama
	covered := s.reach / float32(size) * float32(panorama.Width) / math.Pi
	side := min(int(1.5*covered)+1, 256)
	step := 1 / float32(side)
	for row := range side {
		for column := range side {
			sideways := s.sideways(float32(x)+(float32(column)+0.5)*step, float32(y)+(float32(row)+0.5)*step, size)
			sum = sum.add(lookUp(panorama, s.toLight.apply(sideways.sub(s.camera.z))))
		}
	}
	return sum.scale(s.exposure * step * step)
}

// A tally sums the samples of a pixel that hit the mesh.
type tally struct {
	hits                       int
	diffuse, specular, texture Color
	textured                   int
	normal                     Vector
	depth, glare               float32
}

func (w *walker) tracePixel(frame *img.Frame, pixel int) {
	size := frame.Alpha.Width
	var sum tally
	w.tracePaths(&sum, pixel, size, 0, w.samples, w.coating)
	if sum.hits == 0 {
		return
	}
	perHit, alpha := 1/float32(sum.hits), float32(sum.hits)/float32(w.samples)
	texture := Grey(1)
	if w.texture != nil {
		texture = sum.texture.scale(1 / float32(sum.textured))
	}
	normal := w.camera.undo(sum.normal).scale(1 / (sum.normal.length() + 1e-30))
	frame.Alpha.Pix[pixel], frame.Depth.Pix[pixel] = alpha, sum.depth*perHit
	Color{normal.X, normal.Y, normal.Z}.store(frame.Normals.Pix, pixel)
	texture.store(frame.Texture.Pix, pixel)
	sum.diffuse.mul(texture).scale(w.exposure*alpha*perHit).store(frame.Diffuse.Pix, pixel)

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
}

func (w *walker) tracePaths(sum *tally, pixel, size, from, to int, c *coating) {
	x, y, key := float32(pixel%size), float32(pixel/size), mixBits(uint32(pixel)^w.seed)
	watchGlare := from == 0 && c.lobe.roughness < glintRoughness
	var previous Vector
	var hit bvh.Hit
	var at spot
	for sample := from; sample < to; sample++ {
		w.begin(key, sample)
		u, v := w.pair(0)
		direction, found := w.look(x+u, y+v, size, &hit)
		if !found {
			continue
		}
		w.locate(&at, &hit, direction.unit())
		w.escaped = false
		diffuse, specular := w.reflected(&at, c, history{strength: 1})
		sum.hits++
		sum.diffuse, sum.specular = sum.diffuse.add(diffuse), sum.specular.add(specular)
		sum.normal, sum.depth = sum.normal.add(at.normal), sum.depth+hit.Distance
		if w.texture != nil && sum.textured < max(w.samples/4, 4) && from == 0 {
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
