package nn

import (
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/graph"
)

// Dense is a fully connected layer, t × weight + bias, with a weight of inputs × units. Its input
// is a batch of vectors.
func (t Tensor) Dense(name string, units int, options ...LayerOption) Tensor {
	return t.layer(name, "dense", func() Tensor {
		if len(t.Shape()) != 2 {
			graph.Fail("Dense needs a batch of vectors, but its input is %v; Flatten it first", t)
		}
		s := settle(1, 1, options)
		return s.biased(name, t.MatMul(s.weights(t.graph, name, []int{t.Size(1), units}, 1)))
	})
}

// MatMul returns the product of two matrices.
func (t Tensor) MatMul(other Tensor) Tensor {
	a, b := t.Shape(), t.Graph().tensor(other).Shape()
	if len(a) != 2 || len(b) != 2 || a[1] != b[0] {
		graph.Fail("%v and %v cannot be multiplied as matrices", t, other)
	}
	return t.Reshape(a[0], 1, 1, a[1]).Convolve(other.Reshape(1, 1, b[0], b[1])).Reshape(a[0], b[1])
}

// Conv is a convolutional layer with a square kernel, and a weight of rows × columns × input
// channels × maps. As is usual the kernel is not flipped. By default zeros pad the input, (k − 1)/2
// before and k/2 after, so that the output has its size divided by the [Stride], rounded up.
func (t Tensor) Conv(name string, maps, kernel int, options ...LayerOption) Tensor {
	return t.layer(name, "convolution", func() Tensor {
		s := settle(kernel, 1, options)
		return s.biased(name, t.unbiasedConv(name, maps, s))
	})
}

func (t Tensor) unbiasedConv(name string, maps int, s *layerSettings) Tensor {
	if s.surround != nil {
		t = t.graph.tensor(s.surround(name, t))
	}
	_, _, _, channels := t.needImages("Conv")
	return t.slide(ir.Conv, s.weights(t.graph, name, []int{s.height, s.width, channels, maps}, 3), maps, s)
}

// Convolve is [Tensor.Conv] without a bias, for weights that you supply, such as a fixed filter.
func (t Tensor) Convolve(weights Tensor, options ...LayerOption) Tensor {
	_, _, _, channels := t.needImages("Convolve")
	shape := t.graph.tensor(weights).Shape()
	if len(shape) != 4 || shape[2] != channels {
		graph.Fail("weights for images of %v are rows × columns × %d × maps, not %v", t, channels, weights)
	}
	return t.slide(ir.Conv, weights, shape[3], settle(1, 1, append(slices.Clone(options), Kernel(shape[0], shape[1]))))
}

// slide moves a window over images, for a convolution or a pooling.
func (t Tensor) slide(op ir.Op, second Tensor, maps int, s *layerSettings) Tensor {
	padding := [4]int{(s.height - 1) / 2, s.height / 2, (s.width - 1) / 2, s.width / 2}
	if s.looksUp {
		padding[0], padding[1] = s.height-1, 0
	}
	if s.looksLeft {
		padding[2], padding[3] = s.width-1, 0
	}
	if s.padding != nil {
		padding = *s.padding
	}
	rows, columns := t.Size(1)+padding[0]+padding[1]-s.height, t.Size(2)+padding[2]+padding[3]-s.width
	if rows < 0 || columns < 0 {
		graph.Fail("a window of %d × %d does not fit in images of %d × %d", s.height, s.width, t.Size(1), t.Size(2))
	}
	shape := ir.Shape{t.Size(0), rows/s.stride + 1, columns/s.stride + 1, maps}
	if e := t.graph.enlarged[t.node]; e != nil && op == ir.Conv && s.stride == 1 {
		return e.convolve(second, s.window(padding[0], padding[2]), shape)
	}
	return t.with(graph.Windowed(op, t.node, second.node, s.window(padding[0], padding[2]), shape))
}

func (s *layerSettings) window(top, left int) ir.Window {
	return ir.Window{Height: s.height, Width: s.width, StrideY: s.stride, StrideX: s.stride, Top: top, Left: left, Causal: s.causal}
}

// ConvTranspose is a transposed convolution, with a weight of rows × columns × maps × input
// channels. Input (i, j) adds to (stride × i + u − top, stride × j + v − left) for each cell (u, v)
// of the kernel. By default the output has the input's size times the [Stride], and top and left
// are (k − 1)/2; [Down] makes top 0, and [DownRight] both.
func (t Tensor) ConvTranspose(name string, maps, kernel int, options ...LayerOption) Tensor {
	return t.layer(name, "transposed convolution", func() Tensor {
		count, height, width, channels := t.needImages("ConvTranspose")
		s := settle(kernel, 1, options)
		top, left := (s.height-1)/2, (s.width-1)/2
		shape := ir.Shape{count, height * s.stride, width * s.stride, maps}
		if s.looksUp {
			top = 0
		}
		if s.looksLeft {
			left = 0
		}
		if cut := s.padding; cut != nil {
			top, left = cut[0], cut[2]
			shape[1] += s.height - s.stride - cut[0] - cut[1]
			shape[2] += s.width - s.stride - cut[2] - cut[3]
		}
		weights := s.weights(t.graph, name, []int{s.height, s.width, maps, channels}, 2)
		return s.biased(name, t.with(graph.Windowed(ir.ConvInput, t.node, weights.node, s.window(top, left), shape)))
	})
}

func (s *layerSettings) weights(g *Graph, name string, shape []int, outputAxis int) Tensor {
	start := GlorotUniform()
	if s.weightNorm {
		start = Normal(0, 0.05)
	}
	outputs := shape[outputAxis]
	start = s.startOr(start).fitted(ir.Shape(shape).Len()/max(outputs, 1), outputs*s.height*s.width)
	weights := g.parameter(parameter{name: name + ".weight", shape: shape}, start)
	if !s.weightNorm {
		return weights
	}
	var others []int
	for axis := range shape {
		if axis != outputAxis {
			others = append(others, axis)
		}
	}
	norms := weights.Square().Sum(others...).Sqrt()
	return weights.Mul(g.Parameter(name+".gain", Fixed(1), outputs).Reshape(norms.Shape()...).Div(norms))
}

func (s *layerSettings) biased(name string, t Tensor) Tensor {
	if s.noBias {
		return t
	}
	return t.Add(t.graph.Parameter(name+".bias", Fixed(0), t.Size(-1)))
}
