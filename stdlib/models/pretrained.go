package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/download"
	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// ErrNoWeights is in the error of [Pretrained] when the weights are neither here nor to be had.
// The rest of the error says why, and how to get them.
var ErrNoWeights = errors.New("the ImageNet weights are not available")

// Pretrained returns "ResNet18", "AlexNet" or "VGG16" with torchvision's ImageNet weights, for sRGB
// images of a shape. It resizes their central square to 224 pixels and normalises it.
//
//	net, err := models.Pretrained(ctx, "ResNet18", photos.Shape())
//	logits, err := net.Predict(ctx, photos)
//
// The weights are the data set of the same name in lower case, from $SHEEN_DATA, the cache, or else
// the network; see [ErrNoWeights]. With [Regression], [ReadOut] or [Classes] other than 1,000, the last layer is fresh.
func Pretrained(ctx context.Context, kind string, shape imageset.Shape, options ...Option) (*Model, error) {
	s, err := imageNetSettings(kind, shape, options)
	if err != nil {
		return nil, err
	}
	if _, err := download.LocalDir(); err != nil { // a slip to be mended, not a want of weights
		return nil, err
	}
	dir, err := download.Fetch(ctx, strings.ToLower(kind))
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	path := filepath.Join(dir, download.WeightsFile)
	if err == nil {
		if _, err = os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return importWeights(ctx, s, path, "pretrained on ImageNet")
		}
	}
	return nil, fmt.Errorf("%s: %w: %w", kind, ErrNoWeights, err)
}

// Import is [Pretrained] with the weights in a safetensors file of your own, which holds the
// state_dict of the network in torchvision or timm. Its names may have a prefix, and its numbers may
// be float16, bfloat16, float32 or float64.
//
// The number of outputs and the [Latent] are by default the file's. If you ask for another number of
// outputs, the last layer is fresh and the file need not have one.
func Import(ctx context.Context, kind, path string, shape imageset.Shape, options ...Option) (*Model, error) {
	s, err := imageNetSettings(kind, shape, options)
	if err != nil {
		return nil, err
	}
	return importWeights(ctx, s, path, "with the weights of "+filepath.Base(path))
}

// imageNetSettings finds mistakes before anything is downloaded or read.
func imageNetSettings(kind string, shape imageset.Shape, options []Option) (settings, error) {
	if _, ok := bodies[kind]; !ok {
		return settings{}, fmt.Errorf("there is no ImageNet network %q%s", kind, spell.Suggest(kind, slices.Sorted(maps.Keys(bodies))))
	}
	s, err := families[kind].settle(kind, shape, options)
	if err != nil {
		return s, err
	}
	return s, s.checkShape()
}

func importWeights(ctx context.Context, s settings, path, origin string) (*Model, error) {
	state, err := readStateDict(path)
	if err != nil {
		return nil, err
	}
	m, err := bodies[s.Kind].fill(ctx, s, state)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot load %s into %s: %w", path, s.Kind, err)
	}
	m.SetOrigin(origin, img.SRGB)
	return m, nil
}

// fill makes the model and gives it the file's weights. An array that is left over is an error, since a
// ResNet-34 has all that a ResNet-18 asks for.
func (b body) fill(ctx context.Context, s settings, state stateDict) (*Model, error) {
	state, err := state.under(b.stages[1].weights+".weight", b.timm)
	if err != nil {
		return nil, err
	}
	if s.Latent == 0 {
		s.Latent = state.units(b.hidden)
	}
	outputs := state.units(b.head)
	keepsHead := s.ReadOut == "" && (s.Outputs == 0 || s.Outputs == outputs)
	if keepsHead && outputs == 0 {
		return nil, fmt.Errorf("it has no last layer %q; give models.Classes or models.Regression for a fresh one", b.head)
	}
	if s.fromFile = true; keepsHead {
		s.Outputs = outputs
	}
	m, err := families[s.Kind].build(s)
	if err != nil {
		return nil, err
	}
	unused := []string{b.head}
	for _, stage := range b.stages[len(m.layers):] {
		unused = append(unused, stage.weights)
	}
	for _, name := range m.WeightNames() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		layer, kind := splitName(name)
		if layer == headName {
			if layer = b.head; !keepsHead {
				continue
			}
		}
		key, side := layer+"."+cmp.Or(torchKinds[kind], kind), 1
		if layer == b.hidden {
			side = b.pooled
		}
		if err := state.move(key, m, name, side); err != nil {
			return nil, err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(state)) {
		if layer, kind := splitName(key); kind != "num_batches_tracked" && !slices.Contains(unused, layer) {
			return nil, fmt.Errorf("it also has %q, so it is another network", spell.Clip(key))
		}
	}
	return m, nil
}
