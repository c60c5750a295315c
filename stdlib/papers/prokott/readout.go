package prokott

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/papers/internal/spare"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A Base is a network that has learned to recognise objects, from whose layers gloss can be read out.
type Base struct {
	Name   string
	Layers []string
	Heads  Heads
	// cut returns the frozen layers up to one, with a fresh dense layer on top.
	cut func(ctx context.Context, layer string, seed int) (*nn.Model, error)
}

// ImageNet returns those of the scale's ImageNet networks whose weights can be had, as its Download describes,
// and says why it goes without any other.
func (s Scale) ImageNet(ctx context.Context, shape imageset.Shape) (bases []Base, err error) {
	for _, name := range s.Pretrained.Bases {
		side := s.Pretrained.Side
		if side == 0 {
			side = map[string]int{"AlexNet": 227, "VGG16": 224}[name]
		}
		load := func(ctx context.Context, layer string, seed int) (*models.Model, error) {
			return models.Pretrained(ctx, name, shape, models.ResizeTo(side), models.ReadOut(layer), models.Seed(seed))
		}
		var whole *models.Model
		brief, err := spare.Seek(ctx, strings.ToLower(name), s.Download)
		if err == nil {
			whole, err = load(brief, "fc7", 0)
		}
		if errors.Is(err, spare.ErrAbsent) || errors.Is(err, models.ErrNoWeights) {
			fmt.Fprintf(os.Stderr, "Going on without %s: %v\n", name, strings.TrimPrefix(err.Error(), name+": "))
			continue
		} else if err != nil {
			return nil, err
		}
		bases = append(bases, Base{name, whole.Layers(), s.Pretrained, func(ctx context.Context, layer string, seed int) (*nn.Model, error) {
			network, err := load(ctx, layer, seed)
			if err != nil {
				return nil, err
			}
			return network.Model, nil
		}})
	}
	return bases, nil
}

// standIn has AlexNet's layers, with far fewer units.
var standIn = []struct {
	name  string
	units int
	pools bool
}{{"conv1", 16, true}, {"conv2", 32, true}, {"conv3", 48, false}, {"conv4", 48, false}, {"conv5", 32, true}, {"fc6", 128, false}, {"fc7", 128, false}}

func standInUpTo(last, head string, classes int) func(nn.Tensor) nn.Tensor {
	return func(x nn.Tensor) nn.Tensor {
		x = x.Sub(0.4).Mul(4)
		for _, layer := range standIn {
			if strings.HasPrefix(layer.name, "fc") {
				x = x.Flatten().Dense(layer.name, layer.units, nn.HeUniform())
			} else {
				x = x.Conv(layer.name, layer.units, 3, nn.HeUniform())
			}
			if layer.pools {
				x = x.MaxPool(2)
			}
			if x = x.ReLU(); layer.name == last {
				break
			}
		}
		return x.Flatten().Dense(head, classes)
	}
}

// StandIn trains a small network with AlexNet's seven layers to name each object's kind of shape, which is the
// first word of the factor "mesh". Like the ImageNet networks it is told nothing of gloss. The table has
// its loss and accuracy on the validation images.
func (s Scale) StandIn(ctx context.Context, training, validation *imageset.Set) (base Base, score *table.Table, err error) {
	if err := errors.Join(training.Check(), validation.Check()); err != nil {
		return base, nil, err
	}
	var network *nn.Model
	err = attempt(func() (err error) {
		withKind := func(images *imageset.Set) *imageset.Set {
			return images.WithFactors(images.Factors.Derive("kind", `split(mesh, " ", 0)`))
		}
		taught, steps := withKind(training), s.StandInSteps
		if network, err = nn.New(taught.Shape(), standInUpTo("fc7", "kind", taught.Factors.Distinct("kind").Len()), nn.Labels("kind")); err != nil {
			return err
		}
		if _, err = nn.Train(ctx, network, taught, nn.Adam(0.002).Cosine(steps), nn.Steps(steps), nn.Quiet()); err != nil {
			return err
		}
		score, err = network.Evaluate(ctx, withKind(validation))
		return err
	})
	if err != nil {
		return base, nil, err
	}
	base = Base{Name: "stand-in for AlexNet", Heads: s.Trained, cut: func(_ context.Context, layer string, seed int) (*nn.Model, error) {
		return cutStandIn(network, training.Shape(), layer, seed)
	}}
	for _, layer := range standIn {
		base.Layers = append(base.Layers, layer.name)
	}
	return base, score, nil
}

// cutStandIn has the training that [models.ReadOut] gives the ImageNet networks.
func cutStandIn(trained *nn.Model, shape imageset.Shape, layer string, seed int) (*nn.Model, error) {
	cut, err := nn.New(shape, standInUpTo(layer, "output", 2), nn.Seed(seed), nn.Only("output"),
		nn.SGD(1e-4).Momentum(0.9).WeightDecay(1e-4, "*.weight"), nn.BatchSize(128), nn.CheckEvery(100), nn.EarlyStopping(5), nn.Epochs(30))
	if err != nil {
		return nil, err
	}
	for _, name := range cut.WeightNames() {
		if strings.HasPrefix(name, "output") {
			continue
		}
		weights, err := trained.Weights(name)
		if err == nil {
			err = cut.SetWeights(name, weights.Values)
		}
		if err != nil {
			return nil, err
		}
	}
	return cut, nil
}

// ReadOut trains one dense layer to tell "gloss" from a layer of the base, which stays as it is. It returns the
// whole network, and its accuracy on the validation images. Instances differ in their start and their order of images.
func (b Base) ReadOut(ctx context.Context, layer string, instance int, training, validation *imageset.Set) (network *nn.Model, accuracy float64, err error) {
	if !slices.Contains(b.Layers, layer) {
		return nil, 0, fmt.Errorf("prokott: %s has the layers %q, and no %q", b.Name, b.Layers, layer)
	}
	if err := validation.Check(); err != nil {
		return nil, 0, err
	}
	if network, err = b.cut(ctx, layer, instance); err != nil {
		return nil, 0, err
	}
	options := append([]nn.Option{nn.Labels("gloss"), nn.Validation(validation.Head(b.Heads.Validation)), nn.Quiet()}, b.Heads.Training...)
	if b.Heads.Bases != nil && strings.HasPrefix(layer, "fc") { // each would fill up to 540 MB of the cache
		options = append(options, nn.NoCache())
	}
	history, err := nn.Train(ctx, network, training, options...)
	if err != nil {
		return nil, 0, fmt.Errorf("prokott: reading out %s of %s: %w", layer, b.Name, err)
	}
	return network, history.Tail(1).Value("validation_accuracy"), nil
}
