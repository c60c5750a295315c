package models

import (
	"fmt"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/nn"
)

// Autoencoder is the plain autoencoder of Storrs et al.: 3 × 3 convolutions with [Filters] (64, 32,
// 16, 16) maps and ReLU, max pooling between them, and their mirror image with nearest upsampling
// and a sigmoid at the end. [Width] w and [Depth] give w, w/2, w/4, w/4 and so on. Its layers are
// "block1", "block2" and so on, but the last is "code". [nn.Model.Images] gives reconstructions.
//
// It trains for 1,000 epochs in batches of 32, by Adam at 0.001, on the mean absolute error.
func Autoencoder(shape imageset.Shape, options ...Option) *Model {
	return mustNew(autoencoder, shape, options)
}

func designAutoencoder(s *settings) (design, error) {
	if err := s.settleFilters(64, 4, func(width, layer int) int { return max(width>>min(layer, 2), 1) }); err != nil {
		return design{}, err
	}
	last := s.Depth - 1
	if err := s.checkHalves(last); err != nil {
		return design{}, err
	}
	layers := append(numbered("block", last), "code")
	forward := func(x nn.Tensor) nn.Tensor {
		for i, maps := range s.Filters {
			if x = x.Conv(fmt.Sprint("conv", i+1), maps, 3); i < last {
				x = x.MaxPool(2) // it commutes with the ReLU, which then has a quarter of the work
			}
			x = x.ReLU().Named(layers[i])
		}
		for i, maps := range slices.Backward(s.Filters[:last]) {
			x = x.Conv(fmt.Sprint("mirror", i+2), maps, 3).ReLU().Upsample(2)
		}
		return x.Conv("mirror1", s.Shape.Channels, 3).Sigmoid()
	}
	return design{forward: forward, layers: layers, training: []nn.Option{nn.Loss(nn.AbsoluteError), nn.Adam(0.001), nn.BatchSize(32), nn.Epochs(1000)}}, nil
}
