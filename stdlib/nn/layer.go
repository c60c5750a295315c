package nn

import (
	"errors"
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/nn/internal/graph"
)

// A LayerOption changes a layer. Layers ignore those that do not concern them.
type LayerOption interface{ applyToLayer(*layerSettings) }

type layerSettings struct {
	height, width, stride int
	padding               *[4]int // top, bottom, left, right
	looksUp, looksLeft    bool
	causal                bool
	noBias, weightNorm    bool
	start                 *Initializer
	epsilon, momentum     float64
	side, condition       Tensor
	dropout               float64
	surround              func(layer string, input Tensor) Tensor
}

type layerOption func(*layerSettings)

func (o layerOption) applyToLayer(s *layerSettings) { o(s) }

func settle(kernel, stride int, options []LayerOption) *layerSettings {
	s := &layerSettings{height: kernel, width: kernel, stride: stride, epsilon: 1e-5, momentum: 0.1}
	for _, option := range options {
		if option == nil {
			graph.Fail("an option is nil")
		}
		option.applyToLayer(s)
	}
	if s.height < 1 || s.width < 1 || s.stride < 1 {
		graph.Fail("a kernel of %d × %d with a stride of %d cannot be; each is at least 1", s.height, s.width, s.stride)
	}
	return s
}

func (s *layerSettings) startOr(otherwise Initializer) Initializer {
	if s.start == nil {
		return otherwise
	}
	return *s.start
}

// Kernel replaces a square kernel with one of rows × columns.
func Kernel(rows, columns int) LayerOption {
	return layerOption(func(s *layerSettings) { s.height, s.width = rows, columns })
}

// Stride moves a kernel by more than a pixel. It shrinks images, or in [Tensor.ConvTranspose] enlarges them.
func Stride(pixels int) LayerOption { return layerOption(func(s *layerSettings) { s.stride = pixels }) }

// Padding gives the rows and columns of zeros around the input, in place of those that keep its
// size. Negative numbers cut it. In [Tensor.ConvTranspose] they are what is cut from the output.
func Padding(top, bottom, left, right int) LayerOption {
	return layerOption(func(s *layerSettings) { s.padding = &[4]int{top, bottom, left, right} })
}

// Down pads so that each output sees its own row and those above, centred on its column: the upper
// stream of PixelCNN++. It implies [Causal].
func Down() LayerOption {
	return layerOption(func(s *layerSettings) { s.looksUp, s.looksLeft, s.causal = true, false, true })
}

// DownRight is like [Down], and each output sees only its own column and those to the left.
func DownRight() LayerOption {
	return layerOption(func(s *layerSettings) { s.looksUp, s.looksLeft, s.causal = true, true, true })
}

// Causal forbids methods whose rounding lets an output depend on pixels outside its kernel. Only
// float32 training may still use them, where they leak about 5e-6.
func Causal() LayerOption { return layerOption(func(s *layerSettings) { s.causal = true }) }

// Surround passes a convolution's input through a function first, so that a sampler can join cached
// neighbours to it. In a [Tensor.GatedResidual] that is done for "unit/conv1" and "unit/conv2".
func Surround(join func(layer string, input Tensor) Tensor) LayerOption {
	return layerOption(func(s *layerSettings) { s.surround = join })
}

// NoBias leaves out the bias, as suits a layer before [Tensor.BatchNorm].
func NoBias() LayerOption { return layerOption(func(s *layerSettings) { s.noBias = true }) }

// WeightNorm uses gain × weight / ‖weight‖ for each output channel. Gains start at 1, and weights
// by default from Normal(0, 0.05).
//
// Reference: Salimans & Kingma (2016), NeurIPS 29.
func WeightNorm() LayerOption { return layerOption(func(s *layerSettings) { s.weightNorm = true }) }

// A layerError already says which layer it is about.
type layerError struct{ error }

func (e layerError) Unwrap() error { return e.error }

func isInLayer(err error) bool { return errors.As(err, &layerError{}) }

// layer records what build returns under a name, which it also adds to any mistake.
func (t Tensor) layer(name, kind string, build func() Tensor) Tensor {
	g := t.Graph()
	if name == "" {
		graph.Fail("a layer needs a name")
	}
	defer func() {
		cause := recover()
		if mistake, ok := cause.(graph.Mistake); ok && !isInLayer(mistake) {
			cause = graph.Mistake{Cause: layerError{fmt.Errorf("layer %q: %w", name, mistake)}}
		}
		if cause != nil {
			panic(cause)
		}
	}()
	output := build()
	g.layers = append(g.layers, layer{named{name, output}, kind})
	return output
}
