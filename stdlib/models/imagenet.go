package models

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/nn"
)

const resNet18, alexNet, vgg16 = "ResNet18", "AlexNet", "VGG16"

// headName is the last layer's. The others have the names that torchvision gives them.
const headName = "output"

// ResNet18 is torchvision's resnet18 with fresh weights; see [Pretrained]. Its layers are "stem",
// "layer1" to "layer4", and "code", their mean over the image. It takes [Classes] (1,000) or
// [Regression], and [ResizeTo].
//
// Reference: He, Zhang, Ren & Sun (2016), CVPR, 770–778.
func ResNet18(shape imageset.Shape, options ...Option) *Model {
	return mustNew(resNet18, shape, options)
}

// AlexNet is torchvision's alexnet with fresh weights; see [Pretrained]. Its layers are "conv1" to
// "conv5", "fc6" and "fc7". It takes the options of [ResNet18], [ReadOut], and [Latent] (4,096) for
// the units of the two dense layers.
//
// Reference: Krizhevsky (2014), arXiv:1404.5997.
func AlexNet(shape imageset.Shape, options ...Option) *Model { return mustNew(alexNet, shape, options) }

// VGG16 is torchvision's vgg16 with fresh weights; see [Pretrained]. Its layers are "conv1_1" to
// "conv5_3", "fc6" and "fc7". It takes the options of [AlexNet].
//
// Reference: Simonyan & Zisserman (2015), ICLR.
func VGG16(shape imageset.Shape, options ...Option) *Model { return mustNew(vgg16, shape, options) }

// ResizeTo is the side, by default 224, of the square that a [ResNet18], [AlexNet] or [VGG16] makes of each image.
func ResizeTo(pixels int) Option {
	return counts("ResizeTo", 64, 1024, []int{pixels}, func(s *settings, _ []int) { s.Side = pixels })
}

// ReadOut cuts an [AlexNet] or [VGG16] after one of its Layers, and adds a fresh dense layer to
// [Classes] (2) logits, as Prokott et al. did. Only that layer is trained: in batches of 128, by SGD
// with a rate of 1e-4, momentum 0.9 and L2 of 1e-4, and stopping as a [CNN] does.
func ReadOut(layer string) Option {
	return Option{"ReadOut", func(s *settings) error {
		if layers := bodies[s.Kind].layers(); !slices.Contains(layers, layer) {
			return fmt.Errorf("ReadOut has no layer %q%s", layer, spell.Suggest(layer, layers))
		}
		s.ReadOut = layer
		return nil
	}}
}

// A body is all of an ImageNet network between the prepared images and the last layer.
type body struct {
	stages []stage
	head   string            // torchvision's name for the last layer
	hidden string            // the first dense layer, unless that is the head
	pooled int               // the side of the maps that it reads
	timm   map[string]string // torchvision's names for the layers that timm calls otherwise
}

// A stage gives one of the model's Layers.
type stage struct {
	name    string
	weights string // the layer, or the first of those, in which it keeps its weights
	apply   func(nn.Tensor, *settings) nn.Tensor
}

var bodies = map[string]body{resNet18: resNet18Body, alexNet: alexNetBody, vgg16: vgg16Body}

func (b body) layers() (names []string) {
	for _, s := range b.stages {
		names = append(names, s.name)
	}
	return names
}

func (b body) family() family {
	takes := []string{"Classes", "Regression", "ResizeTo"}
	if b.hidden != "" {
		takes = append(takes, "Latent", "ReadOut")
	}
	return family{settings{Side: 224}, takes, b.design}
}

func (b body) design(s *settings) (design, error) {
	layers, classes, batch := b.layers(), 1000, 32
	training := []nn.Option{nn.SGD(0.001).Momentum(0.9).WeightDecay(1e-4), nn.Epochs(10)}
	if s.ReadOut != "" {
		layers, classes, batch = layers[:slices.Index(layers, s.ReadOut)+1], 2, 128
		training = []nn.Option{
			nn.SGD(1e-4).Momentum(0.9).WeightDecay(1e-4, "*.weight"), nn.Only(headName),
			nn.Holdout(0.1), nn.CheckEvery(100), nn.EarlyStopping(5), nn.Epochs(30),
		}
	}
	if s.Outputs = cmp.Or(s.Outputs, classes); b.hidden != "" {
		s.Latent = cmp.Or(s.Latent, 4096)
	}
	forward := func(x nn.Tensor) nn.Tensor {
		x = asImageNet(x, s.Side).Named("input")
		for _, stage := range b.stages[:len(layers)] {
			x = stage.apply(x, s).Named(stage.name)
		}
		x = x.Flatten()
		start := torchUniform(x.Size(1))
		if s.Kind == vgg16 && s.ReadOut == "" {
			start = vggDenseStart
		}
		return x.Dense(headName, s.Outputs, start)
	}
	const mostValues = 1 << 26 // in a batch, which large photographs would pass
	batch = max(min(batch, mostValues/s.Shape.Len()), 1)
	return design{forward: forward, layers: layers, training: append(training, nn.BatchSize(batch))}, nil
}

var vggDenseStart = nn.Normal(0, 0.01)

// torchUniform is PyTorch's default for a layer whose units have so many inputs.
func torchUniform(inputs int) nn.Initializer {
	bound := 1 / math.Sqrt(float64(inputs))
	return nn.Uniform(-bound, bound)
}

// heFanOut is torchvision's start for the kernels of ResNets and VGGs.
func heFanOut(maps, kernel int) nn.Initializer {
	return nn.Normal(0, math.Sqrt(2/float64(maps*kernel*kernel)))
}

// drawn saves the seconds that it takes to draw weights which a file then replaces.
func (s *settings) drawn(start nn.Initializer) nn.Initializer {
	if s.fromFile {
		return nn.Fixed(0)
	}
	return start
}

func padAll(pixels int) nn.LayerOption { return nn.Padding(pixels, pixels, pixels, pixels) }

var resNet18Body = body{head: "fc", stages: []stage{
	{"stem", "conv1", func(x nn.Tensor, s *settings) nn.Tensor {
		return s.normedConv(x, "conv1", "bn1", 64, 7, 2).MaxPool(3, nn.Stride(2), padAll(1)).ReLU()
	}},
	basicBlocks("layer1", 64, 1), basicBlocks("layer2", 128, 2), basicBlocks("layer3", 256, 2), basicBlocks("layer4", 512, 2),
	{name: "code", apply: func(x nn.Tensor, _ *settings) nn.Tensor { return x.GlobalMean() }},
}}

func (s *settings) normedConv(x nn.Tensor, conv, norm string, maps, kernel, stride int) nn.Tensor {
	return x.Conv(conv, maps, kernel, nn.Stride(stride), nn.NoBias(), s.drawn(heFanOut(maps, kernel))).BatchNorm(norm)
}

func basicBlocks(name string, maps, stride int) stage {
	block := func(x nn.Tensor, s *settings, prefix string, stride int) nn.Tensor {
		y := s.normedConv(x, prefix+"conv1", prefix+"bn1", maps, 3, stride).ReLU()
		y = s.normedConv(y, prefix+"conv2", prefix+"bn2", maps, 3, 1)
		if stride > 1 {
			x = s.normedConv(x, prefix+"downsample.0", prefix+"downsample.1", maps, 1, stride)
		}
		return y.Add(x).ReLU()
	}
	return stage{name, name + ".0.conv1", func(x nn.Tensor, s *settings) nn.Tensor {
		return block(block(x, s, name+".0.", stride), s, name+".1.", 1)
	}}
}

const alexPooled, vggPooled = 6, 7

var alexNetBody = body{head: "classifier.6", hidden: "classifier.1", pooled: alexPooled, stages: []stage{
	alexConv("conv1", "features.0", 64, 11, true, nn.Stride(4), padAll(2)),
	alexConv("conv2", "features.3", 192, 5, true),
	alexConv("conv3", "features.6", 384, 3, false),
	alexConv("conv4", "features.8", 256, 3, false),
	alexConv("conv5", "features.10", 256, 3, true),
	alexDense("fc6", "classifier.1"),
	alexDense("fc7", "classifier.4"),
}}

func alexConv(name, weights string, maps, kernel int, pools bool, options ...nn.LayerOption) stage {
	return stage{name, weights, func(x nn.Tensor, s *settings) nn.Tensor {
		x = x.Conv(weights, maps, kernel, append(slices.Clone(options), s.drawn(torchUniform(x.Size(3)*kernel*kernel)))...)
		if pools {
			x = x.MaxPool(3, nn.Stride(2))
		}
		return x.ReLU()
	}}
}

func alexDense(name, weights string) stage {
	return stage{name, weights, func(x nn.Tensor, s *settings) nn.Tensor {
		x = s.dropped(pooledVectors(x, alexPooled))
		return x.Dense(weights, s.Latent, s.drawn(torchUniform(x.Size(1)))).ReLU()
	}}
}

var vgg16Body = body{
	head: "classifier.6", hidden: "classifier.0", pooled: vggPooled,
	timm: map[string]string{"pre_logits.fc1": "classifier.0", "pre_logits.fc2": "classifier.3", "head.fc": "classifier.6"},
	stages: []stage{
		vggConv("conv1_1", 0, 64, false), vggConv("conv1_2", 2, 64, true),
		vggConv("conv2_1", 5, 128, false), vggConv("conv2_2", 7, 128, true),
		vggConv("conv3_1", 10, 256, false), vggConv("conv3_2", 12, 256, false), vggConv("conv3_3", 14, 256, true),
		vggConv("conv4_1", 17, 512, false), vggConv("conv4_2", 19, 512, false), vggConv("conv4_3", 21, 512, true),
		vggConv("conv5_1", 24, 512, false), vggConv("conv5_2", 26, 512, false), vggConv("conv5_3", 28, 512, true),
		vggDense("fc6", "classifier.0"), vggDense("fc7", "classifier.3"),
	},
}

func vggConv(name string, index, maps int, pools bool) stage {
	weights := fmt.Sprint("features.", index)
	return stage{name, weights, func(x nn.Tensor, s *settings) nn.Tensor {
		if x = x.Conv(weights, maps, 3, s.drawn(heFanOut(maps, 3))); pools {
			x = x.MaxPool(2)
		}
		return x.ReLU()
	}}
}

func vggDense(name, weights string) stage {
	return stage{name, weights, func(x nn.Tensor, s *settings) nn.Tensor {
		return s.dropped(pooledVectors(x, vggPooled).Dense(weights, s.Latent, s.drawn(vggDenseStart)).ReLU())
	}}
}

// dropped spares a read-out, whose base is frozen.
func (s *settings) dropped(x nn.Tensor) nn.Tensor {
	if s.ReadOut != "" {
		return x
	}
	return x.Dropout(0.5)
}
