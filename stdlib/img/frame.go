package img

import "fmt"

// A Pass names one part of a [Frame].
type Pass string

// The passes, as described on [Frame].
const (
	Picture    Pass = "image"
	Specular   Pass = "specular"
	Diffuse    Pass = "diffuse"
	Alpha      Pass = "alpha"
	Normals    Pass = "normals"
	Depth      Pass = "depth"
	Texture    Pass = "texture"
	Background Pass = "background"
)

// Passes lists every pass, the picture first.
func Passes() []Pass {
	return []Pass{Picture, Specular, Diffuse, Alpha, Normals, Depth, Texture, Background}
}

// A Frame is a finished image with the passes that a renderer made it from, all of one size. A
// pass that was not made or kept is nil.
type Frame struct {
	Image *Image // what an observer sees: SRGB, clipped to 0..1
	// Specular and Diffuse are the two parts of the reflected light, not clipped, in the space in
	// which they are added. They are zero off the object, and weighted by Alpha at its edge.
	Specular, Diffuse *Image
	Alpha             *Image // the share of each pixel that the object covers
	Normals           *Image // unit vectors: x to the right, y up, z towards the camera; zero off the object
	Depth             *Image // distance along the camera's axis; zero off the object
	Texture           *Image // the surface's pattern, without light; Diffuse already includes it
	Background        *Image // what the camera would see without the object
}

// Field returns the place of a pass in the frame, or nil if there is no such pass.
func (f *Frame) Field(pass Pass) **Image {
	switch pass {
	case Picture:
		return &f.Image
	case Specular:
		return &f.Specular
	case Diffuse:
		return &f.Diffuse
	case Alpha:
		return &f.Alpha
	case Normals:
		return &f.Normals
	case Depth:
		return &f.Depth
	case Texture:
		return &f.Texture
	case Background:
		return &f.Background
	}
	return nil
}

// Get returns a pass, or an error that says how to get one that is missing.
func (f *Frame) Get(pass Pass) (*Image, error) {
	field := f.Field(pass)
	switch {
	case field == nil:
		return nil, fmt.Errorf("there is no pass named %q; the passes are %v", pass, Passes())
	case *field == nil:
		return nil, fmt.Errorf("the %s pass is missing; a rendered set keeps passes when it is made with render.Keep", pass)
	}
	return *field, nil
}
