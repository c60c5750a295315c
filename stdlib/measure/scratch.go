package measure

import (
	"sync"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/blur"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/vec"
)

// A scratch lends working memory, so that each image of a set does not clear and collect its own.
type scratch[T any] struct{ pool sync.Pool }

var doubles scratch[float64]

// get returns a slice with any values in it.
func (s *scratch[T]) get(length int) []T {
	if lent, _ := s.pool.Get().(*[]T); lent != nil && cap(*lent) >= length {
		return (*lent)[:length]
	}
	return make([]T, length)
}

func (s *scratch[T]) put(slice []T) { s.pool.Put(&slice) }

// blurDoubles blurs an image in double precision. The result is borrowed from doubles.
func blurDoubles(m *img.Image, weights []float64, edge blur.Edge) []float64 {
	sharp, blurred := doubles.get(len(m.Pix)), doubles.get(len(m.Pix))
	defer doubles.put(sharp)
	parallel.Spans(len(sharp), 1<<17, func(from, to int) { vec.Widen(sharp[from:to], m.Pix[from:]) })
	blur.Filter[float64]{Width: m.Width, Height: m.Height, Channels: m.Channels, Weights: weights, Edge: edge}.Apply(blurred, sharp)
	return blurred
}
