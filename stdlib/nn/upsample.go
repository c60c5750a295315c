package nn

import (
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/graph"
)

// Upsample repeats each pixel factor × factor times.
func (t Tensor) Upsample(factor int) Tensor {
	count, height, width, channels := t.needImages("Upsample")
	repeated := t.Reshape(count, height, 1, width, 1, channels).Broadcast(count, height, factor, width, factor, channels)
	large := repeated.Reshape(count, height*factor, width*factor, channels)
	if factor > 1 {
		t.graph.enlarged[large.node] = &enlargement{small: t, factor: factor}
	}
	return large
}

// An enlargement is where an upsampled tensor came from.
type enlargement struct {
	small   Tensor
	factor  int
	skipped bool
}

// convolve never forms the large images. Each small pixel stands for a square of them, so it adds
// the flipped kernel, smeared over that square, to the output: a transposed convolution.
func (e *enlargement) convolve(weights Tensor, window ir.Window, shape ir.Shape) Tensor {
	e.skipped = true
	for axis := range 2 {
		taps := weights.Split(axis, weights.Size(axis))
		slices.Reverse(taps)
		flipped := Concat(axis, taps...)
		weights = flipped.Pad(axis, 0, e.factor-1)
		for shift := 1; shift < e.factor; shift++ {
			weights = weights.Add(flipped.Pad(axis, shift, e.factor-1-shift))
		}
	}
	window.Top, window.Left = window.Height-1-window.Top, window.Width-1-window.Left
	window.Height, window.Width, window.StrideY, window.StrideX = weights.Size(0), weights.Size(1), e.factor, e.factor
	return weights.with(graph.Windowed(ir.ConvInput, e.small.node, weights.Transpose(0, 1, 3, 2).node, window, shape))
}
