package render

import (
	"context"
	"errors"
	"math"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// A tap is one of a pixel's samples along an axis, at a place from −1 to 1.
type tap struct{ place, weight float32 }

// taps lists the samples of each pixel along an axis.
func (s Sheet) taps(size int) [][]tap {
	all := make([][]tap, size)
	for i := range all {
		if s.ReducedFrom == 0 {
			for k := range s.Samples {
				all[i] = append(all[i], tapAt(float64(i*s.Samples+k), size*s.Samples, 1/float64(s.Samples)))
			}
			continue
		}
		full := max(s.ReducedFrom, size)
		first, share := math.Modf((float64(i)+0.5)*float64(full)/float64(size) - 0.5)
		all[i] = []tap{tapAt(first, full, 1-share)}
		if share > 0 {
			all[i] = append(all[i], tapAt(first+1, full, share))
		}
	}
	return all
}

func tapAt(pixel float64, pixels int, weight float64) tap {
	return tap{float32((2*pixel+1)/float64(pixels) - 1), float32(weight)}
}

type sheetRaster struct {
	frame     *img.Frame
	taps      [][]tap
	field     *heightField
	shader    *standardShader
	camera    Vector
	right, up Vector
	relief    float32
}

func (s Sheet) render(ctx context.Context, size int, passes bool) (*img.Frame, error) {
	if err := errors.Join(s.check(), checkSize(size)); err != nil {
		return nil, err
	}
	s = s.withDefaults()
	frame := &img.Frame{Image: img.New(size, size, 3, img.SRGB)}
	if passes {
		space := img.SRGB
		if s.Linear {
			space = img.Linear
		}
		frame.Specular, frame.Diffuse = img.New(size, size, 3, space), img.New(size, size, 3, space)
		frame.Alpha, frame.Depth = img.New(size, size, 1, img.Data), img.New(size, size, 1, img.Data)
		frame.Normals = img.New(size, size, 3, img.Data)
	}
	r := sheetRaster{
		frame: frame, taps: s.taps(size), field: s.Terrain.field(), shader: newStandardShader(&s),
		camera: Vector{float32(s.X), float32(s.Height), float32(s.Z)}, relief: float32(s.Relief),
	}
	r.right, r.up = s.view()
	const band = 16
	err := parallel.For(ctx, (size+band-1)/band, func(i int) error {
		sums, line := make([]sheetPixel, size), r.newLine()
		for y := i * band; y < min((i+1)*band, size); y++ {
			clear(sums)
			for _, down := range r.taps[y] {
				if err := ctx.Err(); err != nil {
					return err
				}
				r.meetLine(down, line)
				r.shadeLine(down, line, sums)
			}
			r.store(y, sums)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return frame, nil
}

// A sheetPixel sums weighted samples.
type sheetPixel struct {
	shown, diffuse, specular Color
	normal                   Vector
	depth, alpha, missed     float32
}

// A sheetSample is one place along a line of the image. A line goes through each stage as a whole,
// so that the processor can overlap the work on neighbours.
type sheetSample struct {
	tap
	pixel int
	ray   Vector
	depth float32
	node  heightNode
}

func (r *sheetRaster) newLine() []sheetSample {
	line := make([]sheetSample, 0, len(r.taps)*max(len(r.taps[0]), 2))
	for x, taps := range r.taps {
		for _, across := range taps {
			line = append(line, sheetSample{tap: across, pixel: x, depth: r.camera.Y - r.relief/2})
		}
	}
	return line
}

// meetLine starts each ray from the tangent plane where the one above it ended.
func (r *sheetRaster) meetLine(down tap, line []sheetSample) {
	middle := Vector{Y: -1}.sub(r.up.scale(down.place))
	for i := range line {
		s := &line[i]
		ray := middle.add(r.right.scale(s.place))
		s.depth *= r.closing(s.ray, s.node) / r.closing(ray, s.node)
		s.ray = ray
	}
	for i := range line {
		s := &line[i]
		s.node = r.field.at(r.camera.X+s.depth*s.ray.X, r.camera.Z+s.depth*s.ray.Z)
		s.depth += (r.camera.Y - s.depth - r.relief*s.node.height) / r.closing(s.ray, s.node)
	}
	for i := range line {
		s := &line[i]
		s.depth, s.node = r.meet(s.ray, s.depth)
	}
}

// closing is how fast a ray nears the tangent plane at a node, for each unit of depth.
func (r *sheetRaster) closing(ray Vector, node heightNode) float32 {
	return 1 + r.relief*(node.slopeX*ray.X+node.slopeZ*ray.Z)
}

func (r *sheetRaster) shadeLine(down tap, line []sheetSample, sums []sheetPixel) {
	for i := range line {
		s := &line[i]
		sum, weight := &sums[s.pixel], down.weight*s.weight
		if abs(r.camera.X+s.depth*s.ray.X) > SheetWidth/2 || abs(r.camera.Z+s.depth*s.ray.Z) > SheetWidth/2 {
			sum.missed += weight
			continue
		}
		normal := Vector{-r.relief * s.node.slopeX, 1, -r.relief * s.node.slopeZ}.unit()
		diffuse, specular := r.shader.shade(normal, s.ray.scale(-1/s.ray.length()))
		sum.shown = sum.shown.add(clipped(diffuse.add(specular)).scale(weight))
		if r.frame.Specular != nil {
			sum.diffuse, sum.specular = sum.diffuse.add(diffuse.scale(weight)), sum.specular.add(specular.scale(weight))
			sum.normal, sum.depth, sum.alpha = sum.normal.add(normal.scale(weight)), sum.depth+s.depth*weight, sum.alpha+weight
		}
	}
}

func clipped(c Color) Color {
	if c.R > 1 || c.G > 1 || c.B > 1 {
		return Color{min(c.R, 1), min(c.G, 1), min(c.B, 1)}
	}
	return c
}

// meet finds the depth at which a ray from the camera, which falls by 1 for each unit, first meets
// the surface. The guess only saves time.
func (r *sheetRaster) meet(ray Vector, guess float32) (float32, heightNode) {
	const tolerance = 2e-4 // centimetres
	above, below := r.camera.Y-r.relief, r.camera.Y
	steepest := r.relief * r.field.steepest
	// Where the surface may rise as fast as the ray falls, one bump can hide another.
	if riseSquared := steepest * steepest * (ray.X*ray.X + ray.Z*ray.Z); riseSquared >= 1 {
		above, below = r.bracket(ray, sqrt(riseSquared))
	}
	depth := clamp(guess, above, below)
	for step := 0; ; step++ {
		node := r.field.at(r.camera.X+depth*ray.X, r.camera.Z+depth*ray.Z)
		gap := r.camera.Y - depth - r.relief*node.height
		if abs(gap) < tolerance || step == 40 {
			return depth, node
		}
		if gap > 0 {
			above = depth
		} else {
			below = depth
		}
		depth += gap / r.closing(ray, node)
		if step > 5 || !(depth >= above && depth <= below) { // Newton's step has gone astray
			depth = (above + below) / 2
		}
	}
}

// bracket walks down the ray in steps too short to cross a bump, until it is under the surface.
func (r *sheetRaster) bracket(ray Vector, rise float32) (above, below float32) {
	least := 0.02 + 1e-3*r.relief
	above = r.camera.Y - r.relief
	for below = above; below < r.camera.Y; {
		gap := r.camera.Y - below - r.relief*r.field.at(r.camera.X+below*ray.X, r.camera.Z+below*ray.Z).height
		if gap <= 0 {
			break
		}
		above, below = below, below+max(gap/(1+rise), least)
	}
	return above, below
}

func (r *sheetRaster) store(y int, sums []sheetPixel) {
	right, up := r.right.unit(), r.up.unit()
	for x := range sums {
		sum, i := &sums[x], y*len(sums)+x
		shown := clipped(sum.shown)
		if r.shader.linear {
			Color{img.EncodeSRGB(shown.R), img.EncodeSRGB(shown.G), img.EncodeSRGB(shown.B)}.store(r.frame.Image.Pix, i)
		} else {
			shown.store(r.frame.Image.Pix, i)
		}
		if sum.alpha == 0 {
			continue
		}
		var diffuse, specular Color
		diffuse.R, specular.R = partsOf(shown.R, sum.diffuse.R, sum.specular.R)
		diffuse.G, specular.G = partsOf(shown.G, sum.diffuse.G, sum.specular.G)
		diffuse.B, specular.B = partsOf(shown.B, sum.diffuse.B, sum.specular.B)
		diffuse.store(r.frame.Diffuse.Pix, i)
		specular.store(r.frame.Specular.Pix, i)
		normal := sum.normal.unit()
		Color{normal.dot(right), normal.dot(up), normal.Y}.store(r.frame.Normals.Pix, i)
		r.frame.Depth.Pix[i], r.frame.Alpha.Pix[i] = sum.depth/sum.alpha, sum.alpha/(sum.alpha+sum.missed)
	}
}

// partsOf keeps the passes adding up to the image in a pixel of which only some samples were clipped.
func partsOf(shown, diffuse, specular float32) (float32, float32) {
	if shown > 0.9999 || diffuse+specular < shown+1e-5 {
		return diffuse, specular
	}
	return min(diffuse, shown), max(shown-diffuse, 0)
}
