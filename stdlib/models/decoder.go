package models

import (
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/nn"
)

// The decoder works at full, half and quarter size, which are scales 0 to 2.
const scales = 3

// A stream is one of the decoder's two stacks of layers.
type stream struct {
	name    string
	columns int // of its kernels, which have two rows
	padding func() nn.LayerOption
}

// The upper stream sees the rows above a pixel. The other also sees the pixels to its left, and takes
// the upper one's results as side inputs.
var (
	upper  = stream{"above", 3, nn.Down}
	corner = stream{"before", 2, nn.DownRight}
)

// A view is the part of the images that the decoder is computing: all, or in sampling a row or a pixel.
type view interface {
	// window returns the options of a convolution whose input is at a scale.
	window(scale, rows, columns int, padding nn.LayerOption) []nn.LayerOption
	// coarser returns what a detour through the next scale makes of x. The detour begins with the
	// convolution named halve.
	coarser(scale int, halve string, x nn.Tensor, detour func() nn.Tensor) nn.Tensor
	// lend and borrow take a tensor from one stream to the other.
	lend(scale int, name string, x nn.Tensor)
	borrow(scale int, name string) nn.Tensor
}

// wholeImages is the view of training, which holds what was lent.
type wholeImages map[string]nn.Tensor

func (wholeImages) window(_, rows, columns int, padding nn.LayerOption) []nn.LayerOption {
	return []nn.LayerOption{nn.Kernel(rows, columns), padding}
}

func (wholeImages) coarser(_ int, _ string, _ nn.Tensor, detour func() nn.Tensor) nn.Tensor {
	return detour()
}

func (w wholeImages) lend(_ int, name string, x nn.Tensor) { w[name] = x }
func (w wholeImages) borrow(_ int, name string) nn.Tensor  { return w[name] }

// A decoder is a PixelCNN++ that is given a code.
//
// Reference: Salimans, Karpathy, Chen & Kingma (2017), ICLR.
type decoder struct {
	*settings
	view
	code nn.Tensor
}

// decode returns each pixel's mixture, for images from −1 to 1.
func (s *settings) decode(x, code nn.Tensor) nn.Tensor {
	d := decoder{s, wholeImages{}, code}
	x = nn.Concat(-1, x, x.Graph().Fill(1, x.Size(0), x.Size(1), x.Size(2), 1))
	d.lookUp(x.Shift(1, 0))
	return d.lookLeft(x.Shift(0, 1))
}

// lookUp computes all that depends only on earlier rows, from images moved down by one.
func (d decoder) lookUp(above nn.Tensor) {
	d.lend(0, "first", d.first(corner.name+"/first", above, 1, 3, nn.Down()))
	d.descend(upper, 0, d.first(upper.name+"/first", above, 2, 3, nn.Down()))
}

// lookLeft computes the rest, from images moved right by one.
func (d decoder) lookLeft(left nn.Tensor) nn.Tensor {
	x := d.descend(corner, 0, d.borrow(0, "first").Add(d.first(corner.name+"/left", left, 2, 1, nn.DownRight())))
	return x.ELU().Conv("mixture", d.mixtureBlocks()*d.Components, 1, nn.WeightNorm())
}

// mixtureBlocks is the number of parameters of each component, as [nn.MixtureLogLikelihood] takes them.
func (s *settings) mixtureBlocks() int { return map[int]int{1: 3, 3: 10}[s.Shape.Channels] }

// first convolves moved images. Their last channel is 0 where the move left a gap and 1 elsewhere, so
// the product with it is what moving the convolution's result would give.
func (d decoder) first(name string, moved nn.Tensor, rows, columns int, padding nn.LayerOption) nn.Tensor {
	inside := moved.Slice(-1, d.Shape.Channels, d.Shape.Channels+1)
	return moved.Conv(name, d.Width, 1, append(d.window(0, rows, columns, padding), nn.WeightNorm())...).Mul(inside)
}

// descend takes a stream through one stage, the coarser scales, and a stage with skips from the first.
func (d decoder) descend(s stream, scale int, x nn.Tensor) nn.Tensor {
	skips := []nn.Tensor{x}
	for unit := range d.Depth {
		x = d.unit(s, scale, fmt.Sprintf("stage%d/unit%d", scale+1, unit+1), x)
		skips = append(skips, x)
	}
	if scale == scales-1 {
		skips = skips[:d.Depth]
	} else {
		halve, double := fmt.Sprint(s.name, "/halve", scale+1), fmt.Sprint(s.name, "/double", scales-1-scale)
		x = d.coarser(scale, halve, x, func() nn.Tensor {
			halved := x.Conv(halve, d.Width, 1, append(d.window(scale, 2, s.columns, s.padding()), nn.Stride(2), nn.WeightNorm())...)
			return d.descend(s, scale+1, halved).ConvTranspose(double, d.Width, 1, nn.Kernel(2, s.columns), s.padding(), nn.Stride(2), nn.WeightNorm())
		})
	}
	for unit := range skips {
		x = d.unit(s, scale, fmt.Sprintf("stage%d/unit%d", 2*scales-scale, unit+1), x, skips[len(skips)-1-unit])
	}
	return x
}

func (d decoder) unit(s stream, scale int, name string, x nn.Tensor, sides ...nn.Tensor) nn.Tensor {
	if s.name == corner.name {
		sides = append([]nn.Tensor{d.borrow(scale, name)}, sides...)
	}
	options := append(d.window(scale, 2, s.columns, s.padding()), nn.WeightNorm(), nn.Condition(d.code), nn.Dropout(d.Dropout))
	if len(sides) > 0 {
		options = append(options, nn.Side(nn.Concat(-1, sides...)))
	}
	if x = x.GatedResidual(s.name+"/"+name, 1, options...); s.name == upper.name {
		d.lend(scale, name, x)
	}
	return x
}
