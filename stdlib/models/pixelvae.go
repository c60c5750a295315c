package models

import (
	"context"
	"math"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// PixelVAE is the unsupervised network of Storrs et al. Three convolutions and a dense layer encode
// an image as [Latent] (10) numbers. Given those and the pixels before it, a PixelCNN++ of [Width]
// (64) maps, with [Depth] (3) pairs of gated units in each stage and [Dropout] (0.5), predicts each
// pixel as a mixture of [Components] (12) logistic distributions. Its layers are "conv1" to "conv3",
// "dense" and "code". The images' sides must be multiples of 8. Values are clipped to 0..1 and
// rounded to 8 bits.
//
// It trains for 200 epochs in batches of 15, by Adam at 0.001 × 0.999995ᵗ with betas 0.95 and 0.9995,
// and keeps the average of its weights with a decay of 0.9995. It minimises the negative log
// likelihood summed over a batch, with no KL term; the loss is shown in bits per sub-pixel.
//
// Reference: Storrs, Anderson & Fleming (2021), Nature Human Behaviour 5, 1402–1417.
func PixelVAE(shape imageset.Shape, options ...Option) *Model {
	return mustNew(pixelVAE, shape, options)
}

func designPixelVAE(s *settings) (design, error) {
	if err := s.checkHalves(3); err != nil {
		return design{}, err
	}
	loss := func(mixture, images nn.Tensor) nn.Tensor {
		subpixels := float64(images.Size(0) * s.Shape.Len())
		return nn.LogisticMixture(mixture, levels(images)).ScaleGradient(subpixels * math.Ln2)
	}
	return design{forward: s.predictPixels, layers: append(numbered("conv", 3), "dense", "code"), training: []nn.Option{
		nn.Loss(loss), nn.Adam(0.001).Betas(0.95, 0.9995).EpsilonInsideRoot().Decay(0.999995),
		nn.Average(0.9995), nn.BatchSize(15), nn.Epochs(200),
	}}, nil
}

// levels rounds images to 256 levels from −1 to 1.
func levels(images nn.Tensor) nn.Tensor {
	return images.Clip(0, 1).Mul(255).Add(0.5).Floor().Mul(1 / 127.5).Sub(1)
}

// predictPixels returns the parameters of each pixel's mixture.
func (s *settings) predictPixels(images nn.Tensor) nn.Tensor {
	x := levels(images)
	return s.decode(x, s.encode(x))
}

func (s *settings) encode(x nn.Tensor) nn.Tensor {
	for i, name := range numbered("conv", 3) {
		x = x.Conv("encoder/"+name, s.Width<<i, 4, nn.Stride(2), nn.WeightNorm()).LeakyReLU(0.1).Named(name)
	}
	return s.drawCode(x.Flatten())
}

// drawCode returns the code of an image's features, with noise in training.
func (s *settings) drawCode(x nn.Tensor) nn.Tensor {
	x = x.Dense("encoder/dense", 8*s.Width, nn.WeightNorm()).LeakyReLU(0.1).Named("dense")
	mean := x.Dense("encoder/mean", s.Latent, nn.WeightNorm()).Named("code")
	sd := x.Dense("encoder/sd", s.Latent, nn.WeightNorm()).Sigmoid().Maximum(0.01)
	if !x.Graph().Training() {
		return mean
	}
	return mean.Add(sd.Mul(x.Graph().RandomNormal(mean.Shape()...)))
}

// BitsPerSubpixel returns the images' factors and, as "bits", each one's negative log₂ likelihood
// under a PixelVAE, given its own code, divided by its pixels and channels. Guessing costs 8.
func (m *Model) BitsPerSubpixel(ctx context.Context, images *imageset.Set) (*table.Table, error) {
	if err := m.require("BitsPerSubpixel", pixelVAE); err != nil {
		return nil, err
	}
	return m.measure(ctx, images, "bits", func(x nn.Tensor) nn.Tensor {
		nats := nn.MixtureLogLikelihood(m.Forward(x), levels(x)).Flatten().Sum(1)
		return nats.Mul(-1 / (math.Ln2 * float64(m.settings.Shape.Len())))
	})
}
