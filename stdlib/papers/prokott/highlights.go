package prokott

import (
	"fmt"
	"math"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/render"
)

// Reweight changes the specular weight of a traced frame, which is in the factor "weight" of its set.
// The frame needs the passes specular, diffuse, alpha and background. Like the other manipulations it
// returns a new frame, which shares the passes that stay as they were.
func Reweight(frame *img.Frame, from, to float64) (*img.Frame, error) {
	if !(from > 0 && from < 1 && to >= 0 && to <= 1) {
		return nil, fmt.Errorf("a specular weight can be changed from between 0 and 1, where both parts are present, to 0 to 1; not from %g to %g", from, to)
	}
	return changed(frame, func(f *img.Frame) {
		f.Specular, f.Diffuse = f.Specular.Scale(to/from), f.Diffuse.Scale((1-to)/(1-from))
	})
}

// Erode shrinks the highlights: each channel of the specular pass takes its least value within a
// radius, in pixels.
func Erode(frame *img.Frame, radius int) (*img.Frame, error) {
	return reshaped(frame, radius, (*img.Image).Erode)
}

// Dilate is [Erode] with the greatest value, which makes highlights grow. They stay on the object.
func Dilate(frame *img.Frame, radius int) (*img.Frame, error) {
	return reshaped(frame, radius, (*img.Image).Dilate)
}

func reshaped(frame *img.Frame, radius int, filter func(*img.Image, img.Footprint) *img.Image) (*img.Frame, error) {
	if radius < 0 || radius > 1000 {
		return nil, fmt.Errorf("the radius is %d, but must be from 0 to 1,000 pixels", radius)
	}
	return changed(frame, func(f *img.Frame) {
		f.Specular = filter(uncut(f), img.Disc(radius)).Mul(f.Alpha)
	})
}

// Rotate turns the specular pass anticlockwise about the middle of the image, and cuts it to where
// the turned object and the object overlap.
func Rotate(frame *img.Frame, degrees float64) (*img.Frame, error) {
	return overlapping(frame, degrees, func(f *img.Frame) *img.Image { return f.Specular.Rotate(degrees).Mul(f.Alpha) })
}

// RotationControl cuts the specular pass as [Rotate] does, but does not turn it.
func RotationControl(frame *img.Frame, degrees float64) (*img.Frame, error) {
	return overlapping(frame, degrees, func(f *img.Frame) *img.Image { return f.Specular.Mul(f.Alpha.Rotate(degrees)) })
}

func overlapping(frame *img.Frame, degrees float64, specular func(*img.Frame) *img.Image) (*img.Frame, error) {
	if math.IsNaN(degrees) || math.IsInf(degrees, 0) {
		return nil, fmt.Errorf("the angle is %g", degrees)
	}
	return changed(frame, func(f *img.Frame) { f.Specular = specular(f) })
}

// uncut takes alpha out of the specular pass, so that the object's edge is not weighted by it twice.
func uncut(frame *img.Frame) *img.Image {
	specular := frame.Specular.Clone()
	for i := range specular.Pix {
		if alpha := frame.Alpha.Pix[i/3]; alpha > 0 {
			specular.Pix[i] /= alpha
		}
	}
	return specular
}

func changed(frame *img.Frame, change func(*img.Frame)) (*img.Frame, error) {
	if err := render.CheckTraced(frame); err != nil {
		return nil, err
	}
	result := *frame
	change(&result)
	var err error
	if result.Image, err = render.Composite(&result); err != nil {
		return nil, err
	}
	return &result, nil
}
