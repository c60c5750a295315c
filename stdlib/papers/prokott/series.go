package prokott

import (
	"cmp"
	"context"
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/render"
)

// A Series is a [render.World] that gives every manipulation of the paper's Figure 3 for each scene.
// The factor "manipulation" is none, weight, erosion, dilation, rotation or rotation control, and
// "level" is the weight, the radius or the angle.
type Series struct {
	World   World     // its High and Low play no part
	Weight  float64   // the specular weight of all but the manipulation of weight
	Weights []float64 // of that manipulation
	// Radii are in pixels of an image of 128. At other sizes they are scaled, to at least 1 pixel.
	Radii  []int
	Angles []float64 // degrees anticlockwise
	// ReducedFrom, if it exceeds the size asked for, is the size at which scenes are traced and manipulated.
	// Their light is then averaged down, so that the radii differ even in images too small to hold them.
	ReducedFrom int
}

// Manipulations returns the paper's series: 120 scenes that are not in the [Classifier] world, with 52
// images each.
func Manipulations() Series {
	s := Series{World: Classifier(), Weight: 0.1, Weights: []float64{0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1}, Radii: []int{2, 3, 4, 5}}
	s.World.Name, s.World.Scenes = "prokott manipulations", 120
	for angle := -90.0; angle <= 90; angle += 10 {
		if angle != 0 {
			s.Angles = append(s.Angles, angle)
		}
	}
	return s
}

// Plan implements [render.World]. It tries every level on a frame of one pixel.
func (s Series) Plan() (render.Plan, error) {
	plan, err := s.World.Plan()
	if err != nil {
		return plan, err
	}
	if s.ReducedFrom < 0 || s.ReducedFrom > render.MaxSize {
		return plan, fmt.Errorf("%s: ReducedFrom is %d, but must be from 0 to %d pixels", plan.Name, s.ReducedFrom, render.MaxSize)
	}
	black := img.New(1, 1, 3, img.Linear)
	blank := imageset.Item{Frame: &img.Frame{Specular: black, Diffuse: black, Background: black, Alpha: black.Grey().To(img.Data)}}
	if _, err := s.manipulate(context.Background(), blank, paperSize); err != nil {
		return plan, fmt.Errorf("%s: %w", plan.Name, err)
	}
	return plan, nil
}

// Draw implements [render.World].
func (s Series) Draw(ctx context.Context, request render.Request) ([]imageset.Item, error) {
	size := request.Size
	request.Size = max(size, s.ReducedFrom)
	scene, err := s.World.trace(ctx, request)
	if err != nil {
		return nil, err
	}
	items, err := s.manipulate(ctx, scene, request.Size)
	for i := 0; err == nil && i < len(items) && size < request.Size; i++ {
		items[i].Frame, err = reduced(items[i].Frame, size)
	}
	return items, err
}

// reduced averages light before it is clipped, as tracing at that size would.
func reduced(frame *img.Frame, size int) (*img.Frame, error) {
	return changed(frame, func(f *img.Frame) {
		for _, pass := range []**img.Image{&f.Specular, &f.Diffuse, &f.Background, &f.Alpha, &f.Normals, &f.Depth, &f.Texture} {
			if *pass != nil {
				*pass = (*pass).ResizeWith(size, size, img.Area)
			}
		}
	})
}

const paperSize = 128

func (s Series) manipulate(ctx context.Context, scene imageset.Item, size int) ([]imageset.Item, error) {
	plain, err := Reweight(scene.Frame, tracedWeight, s.Weight)
	if err != nil {
		return nil, err
	}
	resized := func(reshape func(*img.Frame, int) (*img.Frame, error)) func(*img.Frame, float64) (*img.Frame, error) {
		return func(frame *img.Frame, radius float64) (*img.Frame, error) {
			return reshape(frame, max(int(radius*float64(size)/paperSize+0.5), 1))
		}
	}
	var radii []float64
	for _, radius := range s.Radii {
		if radius < 1 {
			return nil, fmt.Errorf("a radius is %d, but must be at least 1", radius)
		}
		radii = append(radii, float64(radius))
	}
	var items []imageset.Item
	for _, m := range []struct {
		name   string
		levels []float64
		apply  func(*img.Frame, float64) (*img.Frame, error)
	}{
		{"none", []float64{0}, func(frame *img.Frame, _ float64) (*img.Frame, error) { return frame, nil }},
		{"weight", s.Weights, func(_ *img.Frame, to float64) (*img.Frame, error) { return Reweight(scene.Frame, tracedWeight, to) }},
		{"erosion", radii, resized(Erode)},
		{"dilation", radii, resized(Dilate)},
		{"rotation", s.Angles, Rotate},
		{"rotation control", s.Angles, RotationControl},
	} {
		for _, level := range m.levels {
			frame, err := m.apply(plain, level)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			weight := s.Weight
			if m.name == "weight" {
				weight = level
			}
			items = append(items, imageOf(scene, frame,
				imageset.Factor{Name: "manipulation", Value: m.name}, imageset.Factor{Name: "level", Value: level}, imageset.Factor{Name: "weight", Value: weight}))
		}
	}
	return items, nil
}
