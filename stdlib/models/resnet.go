package models

import (
	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/nn"
)

// ResNet is the supervised network of Storrs et al.: a stem and three stages of [Depth] (3)
// pre-activation units, all 3 × 3 convolutions of [Width] (56) maps at full size, then the mean over
// the image, a linear code of [Latent] (10) units, and [Classes] (2) logits. Its layers are "stage1"
// to "stage3" and "code".
//
// It trains for 21 epochs in batches of 32, by SGD with momentum 0.9, a rate of 0.001 × 0.99995ᵗ and
// L2 of 2e-4 on kernels and dense layers. For [Regression] those are 1e-4 × 0.99999ᵗ and 1e-6, and the
// head has no normalisation. The loss that is shown leaves out the L2 term.
//
// Reference: Storrs, Anderson & Fleming (2021), Nature Human Behaviour 5, 1402–1417.
func ResNet(shape imageset.Shape, options ...Option) *Model { return mustNew(resNet, shape, options) }

func designResNet(s *settings) (design, error) {
	stages, regression := numbered("stage", 3), s.Outputs == 1
	conv := func(x nn.Tensor, name string) nn.Tensor { return x.Conv(name, s.Width, 3, nn.NoBias()) }
	norm := func(x nn.Tensor, name string) nn.Tensor { return x.BatchNorm(name, nn.Epsilon(0.001)) }
	forward := func(x nn.Tensor) nn.Tensor {
		x = norm(conv(x.Mul(255), "stem/conv"), "stem/norm").ReLU()
		for i, stage := range stages {
			for j, unit := range numbered(stage+"/unit", s.Depth) {
				y := x
				if i+j > 0 {
					y = norm(y, unit+"/norm1").ReLU()
				}
				x = x.Add(conv(norm(conv(y, unit+"/conv1"), unit+"/norm2").ReLU(), unit+"/conv2"))
			}
			x = x.Named(stage)
		}
		if !regression {
			x = norm(x, "head/norm")
		}
		return x.ReLU().GlobalMean().Dense("code", s.Latent, nn.LeCunUniform()).Dense("output", s.Outputs, nn.LeCunUniform())
	}
	rate, decay, l2 := 1e-3, 0.99995, 2e-4
	if regression {
		rate, decay, l2 = 1e-4, 0.99999, 1e-6
	}
	optimizer := nn.SGD(rate).Momentum(0.9).Decay(decay).WeightDecay(l2, "*.weight", "code", "output")
	return design{forward: forward, layers: append(numbered("stage", 3), "code"), training: []nn.Option{optimizer, nn.BatchSize(32), nn.Epochs(21)}}, nil
}
