package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/sheen-lab/sheen/stdlib/img"
)

// A Sheet is a bumpy square of [SheetWidth] centimetres, seen from straight above and shaded as
// Unity's Standard shader does in its specular setup: with no shadows and no interreflection.
// Beyond its edge the view is black.
type Sheet struct {
	Terrain *Terrain
	Relief  float64 // centimetres from the lowest point to the highest

	Color      Color   // the albedo, as typed into Unity
	Specular   float64 // a grey specular colour, from 0 to 1: how much is mirrored
	Smoothness float64 // from 0 to 1: how sharp the reflections are
	Light      Light

	X, Z        float64 // the camera's place, in centimetres from the middle
	Height      float64 // the camera's, above the lowest point; 0 means 12 cm
	Roll        float64 // degrees that the camera is turned clockwise, which turns the light with the sheet
	FieldOfView float64 // degrees from edge to edge; 0 means 60

	// Linear shades in Unity's linear colour space. Its default is gamma space, in which encoded
	// values are multiplied and added as if they were light.
	Linear bool
	// Samples is how many samples are averaged along each side of a pixel; 0 means 2.
	Samples int
	// ReducedFrom, if it is not 0, replaces that average: the image is what bilinear reduction with
	// no prefilter makes of a render of this size with one sample a pixel.
	ReducedFrom int
}

// Render returns the sheet's image, with the passes specular, diffuse, alpha, normals and depth.
// The sum of the specular and diffuse passes, clipped, is the image.
func (s Sheet) Render(ctx context.Context, size int) (*img.Frame, error) {
	return s.render(ctx, size, true)
}

func (s Sheet) withDefaults() Sheet {
	s.Height, s.FieldOfView, s.Samples = cmp.Or(s.Height, 12), cmp.Or(s.FieldOfView, 60), cmp.Or(s.Samples, 2)
	return s
}

func (s Sheet) check() error {
	s = s.withDefaults()
	err := errors.Join(
		s.Terrain.check(), checkLight(s.Light), inRange("the relief", s.Relief, 0, SheetWidth), s.Color.inRange("the colour", 1),
		inRange("the specular reflectance", s.Specular, 0, 1), inRange("the smoothness", s.Smoothness, 0, 1),
		inRange("the camera's X", s.X, -SheetWidth/2, SheetWidth/2), inRange("the camera's Z", s.Z, -SheetWidth/2, SheetWidth/2),
		inRange("the camera's height", s.Height, 0.1, 1000), inRange("the roll", s.Roll, -maxAngle, maxAngle),
		inRange("the field of view", s.FieldOfView, 0.1, 120), inRange("Samples", float64(s.Samples), 1, 16),
		inRange("ReducedFrom", float64(s.ReducedFrom), 0, MaxSize))
	if err == nil && s.Height <= s.Relief {
		return fmt.Errorf("the camera, %g cm up, must be above the relief of %g cm", s.Height, s.Relief)
	}
	return err
}

// view gives the steps, per centimetre of depth, from the middle of the image to its right edge and
// to its top.
func (s Sheet) view() (right, up Vector) {
	sin, cos := sinCos(s.Roll)
	reach := float32(math.Tan(s.FieldOfView * math.Pi / 360))
	return Vector{cos, 0, sin}.scale(reach), Vector{sin, 0, -cos}.scale(reach)
}
