// Package models holds the networks of three papers on material perception, made from the parts of
// package nn, and three that were [Pretrained] on ImageNet.
//
//	vae := models.PixelVAE(sheets.Shape(), models.Latent(10))
//	nn.Train(ctx, vae, sheets, nn.Epochs(10))
//	codes, err := vae.Encode(ctx, sheets)
//
// Each comes with its paper's architecture, starting weights, loss, optimiser, batch size and length
// of training. This package's options change the architecture, and those of [nn.Train] the rest.
// Images run from 0 to 1, as in an image set; each model rescales them as its paper did.
//
// The constructors panic with an error on settings that cannot be, which a notebook shows as the
// cell's error. [New] returns it instead.
package models

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A Model is an [nn.Model] that knows which network it is.
type Model struct {
	*nn.Model
	settings settings
	layers   []string
}

// A family is one kind of network.
type family struct {
	defaults settings
	takes    []string // the names of its options, besides Seed
	design   func(*settings) (design, error)
}

// A design is what a family makes of its settings.
type design struct {
	input    any // if not the images
	forward  func(nn.Tensor) nn.Tensor
	training []nn.Option
	layers   []string
}

const (
	pixelVAE, resNet, autoencoder = "PixelVAE", "ResNet", "Autoencoder"
	cnn, dcgan, wganGP            = "CNN", "DCGAN", "WGANGP"
	compactVAE                    = "CompactVAE"
)

var families = map[string]family{
	pixelVAE: {
		settings{Width: 64, Depth: 3, Latent: 10, Components: 12, Dropout: 0.5},
		[]string{"Width", "Depth", "Latent", "Components", "Dropout"}, designPixelVAE,
	},
	compactVAE: {settings{Width: 16, Depth: 2, Latent: 10, Components: 3}, []string{"Width", "Depth", "Latent", "Components"}, designCompactVAE},
	resNet: {
		settings{Width: 56, Depth: 3, Latent: 10, Outputs: 2},
		[]string{"Width", "Depth", "Latent", "Classes", "Regression"}, designResNet,
	},
	autoencoder: {settings{}, []string{"Width", "Depth", "Filters"}, designAutoencoder},
	cnn: {
		settings{Outputs: 2},
		[]string{"Width", "Depth", "Filters", "Kernels", "PoolAfter", "CenterOn", "Classes", "Regression"}, designCNN,
	},
	dcgan:  {settings{Width: 64, Latent: 100}, []string{"Width", "Depth", "Latent"}, designDCGAN},
	wganGP: {settings{Width: 90, Latent: 128}, []string{"Width", "Depth", "Latent", "Start"}, designWGANGP},

	resNet18: resNet18Body.family(),
	alexNet:  alexNetBody.family(),
	vgg16:    vgg16Body.family(),
}

func familyOf(kind string) (family, error) {
	f, ok := families[kind]
	if !ok {
		return f, fmt.Errorf("there is no model %q%s", kind, spell.Suggest(kind, slices.Sorted(maps.Keys(families))))
	}
	return f, nil
}

// New makes the model that has a constructor of the given name, such as "PixelVAE", for images of a shape.
func New(kind string, shape imageset.Shape, options ...Option) (*Model, error) {
	f, err := familyOf(kind)
	if err != nil {
		return nil, err
	}
	s, err := f.settle(kind, shape, options)
	if err != nil {
		return nil, err
	}
	m, err := f.build(s)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", kind, err)
	}
	return m, nil
}

func (f family) settle(kind string, shape imageset.Shape, options []Option) (settings, error) {
	s := f.defaults
	s.Kind, s.Shape = kind, shape
	for _, option := range options {
		if err := option.applyTo(&s, f); err != nil {
			return s, fmt.Errorf("%s: %w", kind, err)
		}
	}
	return s, nil
}

func mustNew(kind string, shape imageset.Shape, options []Option) *Model {
	m, err := New(kind, shape, options...)
	if err != nil {
		panic(err)
	}
	return m
}

// draft fills in the settings that depend on others, and returns their design.
func (f family) draft(s *settings) (design, error) {
	if err := s.checkShape(); err != nil {
		return design{}, err
	}
	d, err := f.design(s)
	if d.input == nil {
		d.input = s.Shape
	}
	d.training = append(d.training, nn.Name(s.Kind), nn.Settings(*s), nn.Seed(s.Seed))
	return d, err
}

func (f family) build(s settings) (*Model, error) {
	d, err := f.draft(&s)
	if err != nil {
		return nil, err
	}
	core, err := nn.New(d.input, d.forward, d.training...)
	if err != nil {
		return nil, err
	}
	s.fromFile = false // the weights are made
	return &Model{core, s, d.layers}, nil
}

// Load returns the model that Save or [nn.Checkpoint] wrote, ready to use or to train further.
func Load(path string) (*Model, error) {
	s := settings{fromFile: true}
	if err := nn.ReadSettings(path, &s); err != nil {
		return nil, err
	}
	f, err := familyOf(s.Kind)
	if err != nil {
		return nil, fmt.Errorf("%s holds none of this package's models; make your own again, and call its Load", path)
	}
	m, err := f.build(s)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := m.Load(path); err != nil {
		return nil, err
	}
	return m, nil
}

// Layers names the stages that a layer-by-layer analysis reads with [nn.Model.Activations], in order
// from the input. Each is taken after its activation function and any pooling.
func (m *Model) Layers() []string { return slices.Clone(m.layers) }

// require refuses a method for a model of another kind.
func (m *Model) require(method string, kinds ...string) error {
	if m == nil || m.Model == nil {
		return errors.New("the model is nil")
	}
	if !slices.Contains(kinds, m.settings.Kind) {
		return fmt.Errorf("%s is for the models %q, and this is %q", method, kinds, m.settings.Kind)
	}
	return nil
}

// Encode returns a row for each image with its code, which is the last of [Model.Layers]. For a
// PixelVAE that is the mean, without noise. It takes the options of [nn.Model.Predict].
func (m *Model) Encode(ctx context.Context, images any, options ...nn.Option) (*mat.Dense, error) {
	if err := m.require("Encode", pixelVAE, compactVAE, resNet, autoencoder, cnn, resNet18, alexNet, vgg16); err != nil {
		return nil, err
	}
	return m.Activations(ctx, images, m.layers[len(m.layers)-1], options...)
}

// Sample draws an image for each row of codes, from a VAE or a GAN. A VAE's images depend
// also on the seed and on their row's number, and cost about one pass of the network each. A GAN's
// depend on their code alone.
func (m *Model) Sample(ctx context.Context, codes mat.Matrix, seed int) (*imageset.Set, error) {
	if err := m.require("Sample", pixelVAE, compactVAE, dcgan, wganGP); err != nil {
		return nil, err
	}
	if m.settings.Kind == pixelVAE || m.settings.Kind == compactVAE {
		return m.samplePixels(ctx, codes, seed)
	}
	return m.Images(ctx, codes)
}

// measure returns a set's factors with one more column, the number that a function gives for each image.
func (m *Model) measure(ctx context.Context, images *imageset.Set, column string, function func(nn.Tensor) nn.Tensor) (*table.Table, error) {
	if err := images.Check(); err != nil {
		return nil, err
	}
	if images.Shape() != m.settings.Shape {
		return nil, fmt.Errorf("the model is for images of %v, but these are %v", m.settings.Shape, images.Shape())
	}
	values, err := m.Predict(ctx, images, nn.Through(function))
	if err != nil {
		return nil, err
	}
	return images.Factors.Put(table.Numbers(column, mat.Col(nil, 0, values)...)), nil
}

// numbered returns prefix1, prefix2 and so on.
func numbered(prefix string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint(prefix, i+1)
	}
	return names
}

// signed takes images from 0..1 to −1..1.
func signed(images nn.Tensor) nn.Tensor { return images.Mul(2).Sub(1) }
