package measure

import (
	"sync"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/blur"
	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// A scratch lends working memory, so that each image of a set does not clear and collect its own.
type scratch[T any] struct{ pool sync.Pool }

var (
	doubles          scratch[float64]
	pictures, planes scratch[float32]
)

// get returns a slice with any values in it.
func (s *scratch[T]) get(length int) []T {
	if lent, _ := s.pool.Get().(*[]T); lent != nil && cap(*lent) >= length {
		return (*lent)[:length]
	}
	return make([]T, length)
}

func (s *scratch[T]) put(slice []T) { s.pool.Put(&slice) }

// planeMeasure is a measure of one channel, which fill makes from the picture in borrowed memory.
func planeMeasure(names []string, fill func(dst []float32, m *img.Image), compute func(plane *img.Image) []float64) pictureMeasure {
	return pictureMeasure{names: names, compute: func(m *img.Image) []float64 {
		plane := &img.Image{Width: m.Width, Height: m.Height, Channels: 1, Pix: planes.get(m.Width * m.Height)}
		defer planes.put(plane.Pix)
		fill(plane.Pix, m)
		return compute(plane)
	}}
}

func fillGrey(dst []float32, m *img.Image) {
	if red, _, blue := m.Space.GreyWeights(); m.Channels == 3 {
		vec.Grey(dst, m.Pix, red, blue)
	} else {
		copy(dst, m.Pix)
	}
}

func fillSaturation(dst []float32, m *img.Image) {
	if m.Channels == 3 {
		vec.Saturation(dst, m.Pix)
	} else {
		clear(dst)
	}
}

// blurDoubles blurs an image in double precision. The result is borrowed from doubles.
func blurDoubles(m *img.Image, weights []float64, edge blur.Edge) []float64 {
	sharp, blurred := doubles.get(len(m.Pix)), doubles.get(len(m.Pix))
	defer doubles.put(sharp)
	for i, v := range m.Pix {
		sharp[i] = float64(v)
	}
	blur.Filter[float64]{Width: m.Width, Height: m.Height, Channels: m.Channels, Weights: weights, Edge: edge}.Apply(blurred, sharp)
	return blurred
}
