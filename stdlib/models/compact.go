package models

import (
	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/nn"
)

// CompactVAE is a [PixelVAE] cut down to learn in seconds on a processor. It too learns without
// labels, by predicting each pixel from those before it and from a code of [Latent] (10) numbers,
// and has the same layers. It is our design, and departs from the paper's chiefly in three ways:
//
//   - The encoder, of [Width] (16) maps, sees the image's contrast, compressed, and averages its last
//     maps over space before a batch normalisation. So the code holds texture, and no layout or mean colour.
//   - The decoder, of [Depth] (2) layers, sees only the mean colour and the 12 nearest earlier pixels, and
//     gives a mixture of [Components] (3) logistic distributions. All else has to come through the code.
//   - It is trained on every fourth pixel of every fourth row, with no dropout or averaging of weights.
//
// The images' sides must be multiples of 8. It trains for 1,000 steps in batches of 16, by Adam at
// 0.005 × 0.998ᵗ after 50 steps of warming up. The loss is in bits per sub-pixel.
func CompactVAE(shape imageset.Shape, options ...Option) *Model {
	return mustNew(compactVAE, shape, options)
}

// A window is the pixel to predict, in the middle of its last row, and its neighbours. Only those
// before it in raster order are looked at.
const (
	reach         = 2
	windowRows    = reach + 1
	windowColumns = 2*reach + 1
	earlier       = reach*windowColumns + reach // also the pixel's own place
	trainingGap   = 4
)

func designCompactVAE(s *settings) (design, error) {
	if err := s.checkHalves(3); err != nil {
		return design{}, err
	}
	forward := func(images nn.Tensor) nn.Tensor {
		x := levels(images)
		code := s.encodeTexture(x)
		return s.predictLocally(x, x.Mean(1, 2), code, trainingGap)
	}
	loss := func(mixture, images nn.Tensor) nn.Tensor {
		x := levels(images)
		predicted := s.gather(x, trainingGap, 1, func(_, place int) float64 { return weightIf(place == earlier, 1) })
		// The mean colour costs an image three values, so it adds next to nothing to the loss.
		colour := nn.LogisticMixture(s.predictColour(mixture.Graph().Layer("code").Detach()), x.Mean(1, 2))
		return nn.LogisticMixture(mixture, predicted).Add(colour.Div(s.Shape.Width * s.Shape.Height))
	}
	return design{forward: forward, layers: append(numbered("conv", 3), "dense", "code"), training: []nn.Option{
		nn.Loss(loss), nn.Adam(0.005).Warmup(50).Decay(0.998).Clip(5), nn.BatchSize(16), nn.Steps(1000),
	}}, nil
}

func weightIf(condition bool, weight float64) float64 {
	if condition {
		return weight
	}
	return 0
}

// compress is sign(x) log(1 + 30|x|), under which faint shading and bright highlights both count.
func compress(x nn.Tensor) nn.Tensor {
	size := x.Abs().Mul(30).Add(1).Log()
	return x.Greater(0).Where(size, size.Neg())
}

func (s *settings) encodeTexture(x nn.Tensor) nn.Tensor {
	x = compress(x.Sub(x.Mean(1, 2)))
	for i, name := range numbered("conv", 3) {
		x = x.Conv("encoder/"+name, s.Width<<i, 4-i/2, nn.Stride(2), nn.HeNormal()).LeakyReLU(0.1).Named(name)
	}
	return s.drawCode(x.GlobalMean().BatchNorm("encoder/norm"))
}

// gather returns, for each window, so many weighted sums of its places in each channel.
func (s *settings) gather(x nn.Tensor, gap, sums int, weight func(sum, place int) float64) nn.Tensor {
	channels := s.Shape.Channels
	kernel := make([]float64, windowRows*windowColumns*channels*sums*channels)
	for place := range windowRows * windowColumns {
		for sum := range sums {
			for c := range channels {
				kernel[((place*channels+c)*sums+sum)*channels+c] = weight(sum, place)
			}
		}
	}
	weights := x.Graph().Constant(kernel, windowRows, windowColumns, channels, sums*channels)
	return x.Convolve(weights, nn.Stride(gap), nn.Padding(0, 0, 0, 0), nn.Causal())
}

// predictLocally returns the mixture for each window's pixel. It predicts the departure from the mean
// of the pixels above and to the left, which a small network could not find precisely enough by itself.
func (s *settings) predictLocally(x, colour, code nn.Tensor, gap int) nn.Tensor {
	count, channels := x.Size(0), s.Shape.Channels
	nearest := func(_, place int) float64 { return weightIf(place == earlier-1 || place == earlier-windowColumns, 0.5) }
	base := s.gather(x, gap, 1, nearest)
	context := nn.Concat(-1, base.Sub(colour), s.gather(x, gap, earlier, func(sum, place int) float64 {
		return weightIf(place == sum, 1) - nearest(sum, place)
	}))
	hidden := nn.Concat(-1, compress(context), base)
	for _, name := range numbered("decoder/layer", s.Depth) {
		hidden = hidden.Conv(name, 2*s.Width, 1).Add(code.Dense(name+"/code", 2*s.Width).Reshape(count, 1, 1, -1)).ELU()
	}
	outputs := s.mixtureBlocks() * s.Components
	blocks := hidden.Conv("decoder/mixture", outputs, 1, nn.Normal(0, 0.02)).
		Add(code.Dense("decoder/mixture/code", outputs, nn.Normal(0, 0.05)).Reshape(count, 1, 1, -1)).Split(-1, s.mixtureBlocks())
	trends := context.Conv("decoder/trend", channels*s.Components, 1, nn.Normal(0, 0.01), nn.NoBias()).Split(-1, channels)
	for c, level := range base.Split(-1, channels) {
		logScale := blocks[2+3*c].Sub(3.5 + float64(min(c, 1))) // about that of a smooth image
		blocks[1+3*c], blocks[2+3*c] = level.Add(trends[c]).Add(blocks[1+3*c].Mul(logScale.Exp().Detach())), logScale
	}
	if channels == 3 {
		// Green and blue are to follow the surprise in the channels before them, and not their level.
		red, green := blocks[1], blocks[4]
		blocks[3], blocks[9] = blocks[3].Add(1.5), blocks[9].Add(1.5)
		blocks[4] = green.Sub(blocks[3].Tanh().Mul(red))
		blocks[7] = blocks[7].Sub(blocks[6].Tanh().Mul(red)).Sub(blocks[9].Tanh().Mul(green))
	}
	return nn.Concat(-1, blocks...)
}

// predictColour returns a mixture of one component for each image's mean colour.
func (s *settings) predictColour(code nn.Tensor) nn.Tensor {
	return code.Dense("decoder/colour", s.mixtureBlocks(), nn.Normal(0, 0.01)).Reshape(code.Size(0), 1, 1, -1)
}
