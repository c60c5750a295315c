package nn

import "github.com/sheen-lab/sheen/stdlib/nn/internal/graph"

// Epsilon is what [Tensor.BatchNorm] adds to the variance, by default 1e-5.
func Epsilon(epsilon float64) LayerOption {
	return layerOption(func(s *layerSettings) { s.epsilon = epsilon })
}

// Tracking is the share by which each batch moves [Tensor.BatchNorm]'s running statistics, by default 0.1.
func Tracking(share float64) LayerOption {
	return layerOption(func(s *layerSettings) { s.momentum = share })
}

// BatchNorm returns gain × (t − mean) / √(variance + ε) + bias, for each channel or unit.
//
// In training the mean and variance are the batch's, and running averages of them are kept as
// name.mean and name.variance (on n − 1). At other times those are used, so that each example's
// result is its own, unless [BatchStatistics] is asked for.
//
// In a model's first run the n-th batch moves them by at least 4 / (n + 3), so that their starting
// values count for nothing. [Train] then also measures them afresh, on up to 16 training batches,
// before each check and at the end.
//
// Reference: Ioffe & Szegedy (2015), ICML 32, 448–456.
func (t Tensor) BatchNorm(name string, options ...LayerOption) Tensor {
	return t.layer(name, "batch norm", func() Tensor {
		g, s, channels := t.graph, settle(1, 1, options), t.Size(-1)
		if !(s.epsilon > 0 && s.momentum >= 0 && s.momentum <= 1) {
			graph.Fail("Epsilon must be positive and Tracking from 0 to 1, not %v and %v", s.epsilon, s.momentum)
		}
		gain, bias := g.Parameter(name+".gain", s.startOr(Fixed(1)), channels), g.Parameter(name+".bias", Fixed(0), channels)
		mean := g.parameter(parameter{name: name + ".mean", shape: []int{channels}, statistic: true}, Fixed(0))
		variance := g.parameter(parameter{name: name + ".variance", shape: []int{channels}, statistic: true}, Fixed(1))
		if !g.training && !g.batchStatistics {
			return t.Sub(mean).Mul(gain.Div(variance.Add(s.epsilon).Sqrt())).Add(bias)
		}
		count := float64(t.node.Shape.Len() / channels)
		if count < 2 {
			graph.Fail("a batch of %v has only one value for each channel, and so no variance", t)
		}
		mean, variance = t.moments()
		if g.training && s.momentum > 0 {
			g.track(name+".mean", mean, s.momentum)
			g.track(name+".variance", variance.Mul(count/(count-1)), s.momentum)
		}
		return t.normalized(mean, g.Fill(1).Div(variance.Add(s.epsilon).Sqrt()), gain, bias)
	})
}

// channelSums adds over all axes but the last.
func (t Tensor) channelSums() Tensor {
	axes := make([]int, len(t.Shape())-1)
	for i := range axes {
		axes[i] = i
	}
	return t.Sum(axes...).Reshape(-1)
}

// moments takes one pass. Deviations from a typical value, the first image's central pixel, keep the
// variance from cancelling where the mean is large.
func (t Tensor) moments() (mean, variance Tensor) {
	typical := t.Slice(0, 0, 1)
	for axis := 1; axis < len(t.Shape())-1; axis++ {
		typical = typical.Slice(axis, t.Size(axis)/2, t.Size(axis)/2+1)
	}
	typical = typical.Reshape(-1).Detach()
	deviations, share := t.Sub(typical), float64(t.Size(-1))/float64(t.node.Shape.Len())
	offset := deviations.channelSums().Mul(share)
	return typical.Add(offset), deviations.Square().channelSums().Mul(share).Sub(offset.Square()).Maximum(0)
}

// normalized has a gradient of two passes, one for both sums and one for the result.
func (t Tensor) normalized(mean, inverseSD, gain, bias Tensor) Tensor {
	scale, share := gain.Mul(inverseSD), float64(t.Size(-1))/float64(t.node.Shape.Len())
	return t.Sub(mean).Mul(scale).Add(bias).derivedBy(func(_, g Tensor) []Tensor {
		ofBias, ofGain := g.channelSums(), g.Mul(t.Sub(mean)).channelSums().Mul(inverseSD)
		ofInput := g.Sub(ofBias.Mul(share)).Sub(t.Sub(mean).Mul(ofGain.Mul(inverseSD).Mul(share))).Mul(scale)
		return []Tensor{ofInput, ofGain, ofBias}
	}, t, gain, bias)
}
