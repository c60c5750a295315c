package nn

import (
	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/graph"
)

// MaxPool takes the greatest value in each square of size × size pixels. By default the squares
// neither overlap nor leave the image, so odd rows and columns are dropped; see [Stride] and [Padding].
func (t Tensor) MaxPool(size int, options ...LayerOption) Tensor {
	_, _, _, channels := t.needImages("MaxPool")
	s := settle(size, size, append([]LayerOption{Padding(0, 0, 0, 0)}, options...))
	if p := s.padding; max(p[0], p[1]) >= s.height || max(p[2], p[3]) >= s.width {
		graph.Fail("MaxPool's padding %v must be less than its window of %d × %d", *p, s.height, s.width)
	}
	return t.slide(ir.PoolGather, t, channels, s)
}

// MeanPool takes the mean of each square of size × size pixels, dropping rows and columns that are left over.
func (t Tensor) MeanPool(size int) Tensor {
	count, height, width, channels := t.needImages("MeanPool")
	if size < 1 || size > min(height, width) {
		graph.Fail("squares of %d pixels do not fit in images of %d × %d", size, height, width)
	}
	height, width = height/size, width/size
	squares := t.Slice(1, 0, height*size).Slice(2, 0, width*size).Reshape(count, height, size, width, size, channels)
	return squares.Mean(2, 4).Reshape(count, height, width, channels)
}

// GlobalMean takes each channel's mean over the image, and gives batch × channels.
func (t Tensor) GlobalMean() Tensor {
	t.needImages("GlobalMean")
	return t.Mean(1, 2).Flatten()
}
