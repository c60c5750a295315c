package models

import (
	"fmt"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/nn"
)

// CNN is the template over which Prokott et al. searched: blocks of convolution, batch
// normalisation, ReLU and 2 × 2 max pooling, then one dense layer to [Classes] (2) logits. By default
// there are [Depth] (3) blocks of [Width] (32) maps with [Kernels] of 5, and the first six pool, but
// not below 2 pixels; see [Filters], [PoolAfter] and [CenterOn]. Its layers are "block1", "block2"
// and so on.
//
// It trains in batches of 128, by SGD with a rate of 0.003, momentum 0.9 and L2 of 1e-4, which the
// paper searched too. A tenth of the scenes is held out and checked every 100 steps, and training
// stops after five checks without a new least loss, or 30 epochs.
//
// Reference: Prokott, Tamura & Fleming (2021), Journal of Vision 21(12):14.
func CNN(shape imageset.Shape, options ...Option) *Model { return mustNew(cnn, shape, options) }

func designCNN(s *settings) (design, error) {
	if err := s.settleBlocks(); err != nil {
		return design{}, err
	}
	layers := numbered("block", s.Depth)
	forward := func(x nn.Tensor) nn.Tensor {
		x = x.Sub(x.Graph().Constant(s.Center))
		for i, maps := range s.Filters {
			x = x.Conv(fmt.Sprint("conv", i+1), maps, s.Kernels[i], nn.NoBias()).BatchNorm(fmt.Sprint("norm", i+1))
			if slices.Contains(s.Pools, i+1) {
				x = x.MaxPool(2) // it commutes with the ReLU, which then has a quarter of the work
			}
			x = x.ReLU().Named(layers[i])
		}
		return x.Flatten().Dense("output", s.Outputs)
	}
	return design{forward: forward, layers: layers, training: []nn.Option{
		nn.SGD(0.003).Momentum(0.9).WeightDecay(1e-4, "*.weight"), nn.BatchSize(128),
		nn.Holdout(0.1), nn.CheckEvery(100), nn.EarlyStopping(5), nn.Epochs(30),
	}}, nil
}

func (s *settings) settleBlocks() error {
	if s.Depth == 0 && s.Filters == nil && len(s.Kernels) > 1 {
		s.Depth = len(s.Kernels)
	}
	if err := s.settleFilters(32, 3, func(width, _ int) int { return width }); err != nil {
		return err
	}
	if s.Kernels == nil {
		s.Kernels = []int{5}
	}
	if len(s.Kernels) == 1 {
		s.Kernels = slices.Repeat(s.Kernels, s.Depth)
	}
	if len(s.Kernels) != s.Depth {
		return fmt.Errorf("there are %d blocks, but %d Kernels", s.Depth, len(s.Kernels))
	}
	if s.Center == nil {
		s.Center = []float64{0.5}
	}
	side := min(s.Shape.Width, s.Shape.Height)
	if s.Pools == nil {
		s.Pools = []int{}
		for block := 1; block <= min(s.Depth, 6) && side>>block >= 2; block++ {
			s.Pools = append(s.Pools, block)
		}
	}
	for i, block := range s.Pools {
		if block > s.Depth || slices.Contains(s.Pools[:i], block) {
			return fmt.Errorf("PoolAfter takes blocks from 1 to %d, once each, not %v", s.Depth, s.Pools)
		}
	}
	if side>>len(s.Pools) < 1 {
		return fmt.Errorf("images of %d × %d are too small for %d poolings", s.Shape.Width, s.Shape.Height, len(s.Pools))
	}
	return nil
}
