package render

import (
	"cmp"
	"context"
	"errors"

	"github.com/sheen-lab/sheen/stdlib/img"
)

// An Object is a photograph of one thing that floats in a light, made by path tracing: with shadows
// and interreflection. Only Shape and Light must be given. Angles are in degrees.
type Object struct {
	Shape    *Mesh
	Material Material
	Texture  Marble // multiplies the diffuse reflectance
	Light    Light

	// Stretch scales the shape along its own axes, by 0.1 to 10, after which it is scaled to fit a
	// sphere of radius 1 again. 0 means 1.
	Stretch Vector
	// The shape is rolled about z, tilted about x and turned about the vertical, in that order, each
	// anticlockwise as seen from the positive end of the axis.
	Turn, Tilt, Roll float64
	LightTurn        float64 // turns the light as Turn does the shape

	// The camera looks at the middle of the shape. At an Azimuth of 0 it is on +z, and at 90 on +x.
	Azimuth, Elevation float64
	Distance           float64 // from the middle, in radii of the shape; 0 means 3
	FieldOfView        float64 // from edge to edge; 0 means 40
	// Exposure multiplies the light. 0 means 1 for a lamp, and for a probe whatever brings its mean
	// luminance to 0.25.
	Exposure float64

	// Samples is the number of paths for each pixel, best a power of 2; 0 means 64. Pixels that mirror
	// the surroundings of a very bright light get up to 16 times as many.
	Samples int
	Bounces int // the most reflections on a path; 1 gives direct light only, and 0 means 8
	Seed    int // chooses the noise
	// Denoise smooths the grain out of the diffuse light where neighbouring pixels differ by no more
	// than their noise. Textures and reflections stay sharp, but faint shadows may blur by a pixel or two.
	Denoise bool
}

// Render returns the image, with all passes. The specular and diffuse passes hold the light whose
// last reflection was of that kind, and [Composite] says how they make the image. A pixel is the mean
// light over its square.
func (o Object) Render(ctx context.Context, size int) (*img.Frame, error) {
	if err := errors.Join(o.check(), checkSize(size)); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s := o.pose()
	s.illuminate(o.Light, o.Material)
	s.texture, s.exposure, s.backdrop = o.Texture.texture(), float32(o.exposure()), s.light.panorama != nil
	s.samples, s.bounces, s.seed = cmp.Or(o.Samples, 64), cmp.Or(o.Bounces, 8), stream("paths", o.Seed, 0).Uint32()
	s.denoise = o.Denoise
	return s.render(ctx, size)
}

func (o Object) exposure() float64 {
	if probe, ok := o.Light.(*Probe); ok && o.Exposure == 0 {
		return 0.25 / max(probe.MeanLuminance(), 1e-20)
	}
	return cmp.Or(o.Exposure, 1)
}

func (o Object) stretch() Vector {
	return Vector{cmp.Or(o.Stretch.X, 1), cmp.Or(o.Stretch.Y, 1), cmp.Or(o.Stretch.Z, 1)}
}

func (o Object) check() error {
	angle := func(what string, degrees float64) error { return inRange(what, degrees, -maxAngle, maxAngle) }
	stretch := o.stretch()
	return errors.Join(
		o.Shape.check(), o.Material.check(), o.Texture.check(), checkLight(o.Light),
		inRange("the least stretch", decimal(min(stretch.X, stretch.Y, stretch.Z)), 0.1, 10),
		inRange("the greatest stretch", decimal(max(stretch.X, stretch.Y, stretch.Z)), 0.1, 10),
		angle("the turn", o.Turn), angle("the tilt", o.Tilt), angle("the roll", o.Roll), angle("the light's turn", o.LightTurn),
		angle("the camera's azimuth", o.Azimuth), inRange("the camera's elevation", o.Elevation, -90, 90),
		inRange("the camera's distance", cmp.Or(o.Distance, 3), 1.01, 1000), inRange("the field of view", cmp.Or(o.FieldOfView, 40), 0.1, 120),
		inRange("the exposure", o.Exposure, 0, 1e12), checkEffort(o.Samples, o.Bounces))
}

func checkEffort(samples, bounces int) error {
	return errors.Join(inRange("the number of samples", float64(samples), 0, maxSamples), inRange("the number of bounces", float64(bounces), 0, maxBounces))
}

// pose gives a stage that has only its shape and camera.
func (o Object) pose() *stage {
	shape, stretch := o.Shape.geometry(), o.stretch()
	if stretch != (Vector{1, 1, 1}) {
		var radiusSquared float32
		for i := range shape.triangles {
			for c := range 3 {
				if p := vectorAt(&shape.triangles[i].Corners[c]).times(stretch); p.dot(p) > radiusSquared {
					radiusSquared = p.dot(p)
				}
			}
		}
		stretch = stretch.scale(1 / sqrt(radiusSquared))
	}
	turn, view := turned(o.Turn, o.Tilt, o.Roll), turned(o.Azimuth, -o.Elevation, 0)
	camera := basis{turn.undo(view.x), turn.undo(view.y), turn.undo(view.z)}
	s := &stage{toLight: *turned(o.Turn-o.LightTurn, o.Tilt, o.Roll)}
	s.frame(shape, stretch, camera.z.scale(float32(cmp.Or(o.Distance, 3))), camera, cmp.Or(o.FieldOfView, 40))
	return s
}
