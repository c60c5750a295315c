package nn

import "github.com/sheen-lab/sheen/stdlib/nn/internal/graph"

// Side gives a [Tensor.GatedResidual] a second input, of the same height and width.
func Side(images Tensor) LayerOption { return layerOption(func(s *layerSettings) { s.side = images }) }

// Condition gives a [Tensor.GatedResidual] a vector for each example, such as a latent code.
func Condition(vectors Tensor) LayerOption {
	return layerOption(func(s *layerSettings) { s.condition = vectors })
}

// Dropout sets the rate of dropout inside a [Tensor.GatedResidual], by default 0.
func Dropout(rate float64) LayerOption {
	return layerOption(func(s *layerSettings) { s.dropout = rate })
}

// GatedResidual is the unit of PixelCNN++. With celu for [Tensor.ConcatELU],
//
//	y      = conv1(celu t) + side(celu Side)
//	(p, q) = conv2(dropout(celu y)) + Condition × condition
//	result = t + p × sigmoid(q)
//
// where side is a 1 × 1 convolution and condition a plain matrix that starts from Normal(0, 0.05).
// Their weights are named as in "unit/conv1.weight". The other options go to the convolutions.
// Dropout draws two random tensors, one for each half of celu y.
//
// Reference: Salimans, Karpathy, Chen & Kingma (2017), ICLR.
func (t Tensor) GatedResidual(name string, kernel int, options ...LayerOption) Tensor {
	return t.layer(name, "gated residual", func() Tensor {
		count, _, _, maps := t.needImages("GatedResidual")
		s := settle(kernel, 1, options)
		y := s.biased(name+"/conv1", t.ConcatELU().unbiasedConv(name+"/conv1", maps, s))
		if s.side.node != nil {
			pointwise := &layerSettings{height: 1, width: 1, stride: 1, weightNorm: s.weightNorm, start: s.start}
			side := s.biased(name+"/side", s.side.ConcatELU().unbiasedConv(name+"/side", maps, pointwise))
			needSameShape("the side input gives", side, "the main one", y)
			y = y.Add(side)
		}
		// The bias and the condition are added to each other first, which saves a pass each way.
		offsets := s.biased(name+"/conv2", t.graph.Fill(0, 2*maps))
		if z := s.condition; z.node != nil {
			if len(z.Shape()) != 2 || z.Size(0) != count {
				graph.Fail("the condition must be %d vectors, not %v", count, z)
			}
			matrix := t.graph.Parameter(name+"/condition.weight", Normal(0, 0.05), z.Size(1), 2*maps)
			offsets = z.MatMul(matrix).Add(offsets).Reshape(count, 1, 1, 2*maps)
		}
		halves := y.droppedConcatELU(s.dropout).unbiasedConv(name+"/conv2", 2*maps, s).Add(offsets).Split(-1, 2)
		needSameShape("the convolutions give", halves[0], "the input", t)
		return t.Add(halves[0].Mul(halves[1].Sigmoid()))
	})
}
