package imageset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/img"
)

// Of returns a set of images of one size and space, with their values exactly as they are. Among
// colour images a grey one becomes colour.
func Of(images ...*img.Image) (*Set, error) {
	if len(images) == 0 {
		return nil, errors.New("a set needs at least one image")
	}
	channels, bytes := 1, []img.Pass{img.Picture}
	for i, m := range images {
		if err := m.Check(); err != nil {
			return nil, fmt.Errorf("image %d: %w", i, err)
		}
		if m.Bounds() != images[0].Bounds() || m.Space != images[0].Space {
			return nil, fmt.Errorf("the images of a set have one size and space, but image 0 is a %v and image %d a %v", images[0], i, m)
		}
		channels = max(channels, m.Channels)
		if len(bytes) > 0 && slices.ContainsFunc(m.Pix, func(v float32) bool { return float32(img.Byte(v))/255 != v }) {
			bytes = bytes[:0]
		}
	}
	return Make(context.Background(), Recipe{Scenes: len(images), bytes: bytes, Draw: func(_ context.Context, i int) ([]Item, error) {
		return []Item{{Frame: &img.Frame{Image: withChannels(images[i], channels)}}}, nil
	}})
}

// withChannels repeats a grey image's channel if three are wanted.
func withChannels(m *img.Image, channels int) *img.Image {
	if m.Channels >= channels {
		return m
	}
	colored := img.New(m.Width, m.Height, channels, m.Space)
	for i := range colored.Pix {
		colored.Pix[i] = m.Pix[i/channels]
	}
	return colored
}

var errNoFunction = errors.New("the function to apply to each image is nil")

// Map returns the set of what a function makes of each image, with the same factors and no passes.
// The function runs on all cores, and must give images of one size. Their values are kept exactly.
// The result is not cached, since a function cannot be told from its next version.
func (s *Set) Map(ctx context.Context, change func(*img.Image) *img.Image) (*Set, error) {
	if err := s.checkFilled(); err != nil {
		return nil, err
	}
	if change == nil {
		return nil, errNoFunction
	}
	return s.Pass(img.Picture).MapFrames(ctx, func(frame *img.Frame) (*img.Image, error) { return change(frame.Image), nil })
}

// MapFrames is like [Set.Map], for a function that needs the passes or may fail.
func (s *Set) MapFrames(ctx context.Context, change func(*img.Frame) (*img.Image, error)) (*Set, error) {
	if change == nil {
		return nil, errNoFunction
	}
	return s.derive(ctx, Recipe{bytes: []img.Pass{}}, func(frame *img.Frame) (*img.Frame, error) {
		m, err := change(frame)
		return &img.Frame{Image: m}, err
	})
}

func (s *Set) checkFilled() error {
	if err := s.Check(); err != nil {
		return err
	}
	if s.count == 0 {
		return errors.New("the set has no images")
	}
	return nil
}

// derive completes a recipe with a scene for each image.
func (s *Set) derive(ctx context.Context, recipe Recipe, change func(*img.Frame) (*img.Frame, error)) (*Set, error) {
	if err := s.checkFilled(); err != nil {
		return nil, err
	}
	recipe.Name, recipe.Scenes = s.name, s.count
	recipe.Draw = func(_ context.Context, i int) ([]Item, error) {
		frame, err := s.Frame(i)
		if err == nil {
			frame, err = change(frame)
		}
		if err != nil {
			return nil, fmt.Errorf("image %d: %w", i, err)
		}
		return []Item{{Frame: frame}}, nil
	}
	derived, err := recipe.make(ctx)
	if err != nil {
		return nil, err
	}
	derived.Factors, derived.source = s.Factors, s.source
	return derived, nil
}
