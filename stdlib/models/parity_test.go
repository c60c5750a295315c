package models

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/nn"
)

const tolerance = 1e-4

// A reference is a line that stdlib/internal/twins/reference.py wrote.
type reference struct {
	Spec struct {
		settings
		Model                          string
		Size, Channels, Batch, Classes int
		Regression                     bool
	}
	Salt       int
	Output     []float64
	Objectives []struct {
		Loss      float64
		Gradients map[string][]float64
	}
	Changes map[string][]float64 // in three steps, for each kind of weights; only of the smaller models
}

func (r reference) model() *Model {
	s, f := r.Spec.settings, families[r.Spec.Model]
	s.Kind, s.Shape, s.Dropout, s.Outputs = r.Spec.Model, square(r.Spec.Size, r.Spec.Channels), f.defaults.Dropout, max(r.Spec.Classes, 1)
	m := must(f.build(s))
	for _, name := range m.WeightNames() {
		weights := must(m.Weights(name))
		for i, value := range pattern(fmt.Sprint(r.Salt, " ", name), len(weights.Values)) {
			switch path.Ext(name) {
			case ".weight":
				value *= math.Sqrt(3 * float64(weights.Shape[len(weights.Shape)-1]) / float64(len(weights.Values)))
			case ".gain", ".variance":
				value = value/4 + 1
			default:
				value /= 4
			}
			weights.Values[i] = float32(value)
		}
		check(m.SetWeights(name, weights.Values))
	}
	return m
}

// patternedImages have pixels at both ends of the range.
func patternedImages(name string, shape imageset.Shape, count int) *imageset.Set {
	var images []*img.Image
	for values := range slices.Chunk(pattern(name, count*shape.Len()), shape.Len()) {
		image := img.New(shape.Width, shape.Height, shape.Channels, img.SRGB)
		for i, value := range values {
			image.Pix[i] = float32(min(max(math.Floor(140*value+128), 0), 255) / 255)
		}
		images = append(images, image)
	}
	return must(imageset.Of(images...))
}

func (r reference) targets() []nn.Option {
	if r.Spec.Regression {
		return []nn.Option{nn.Targets(pattern("targets", r.Spec.Batch))}
	}
	if r.Spec.Classes == 0 {
		return nil
	}
	labels := make([]int, r.Spec.Batch)
	for i := range labels {
		labels[i] = i % r.Spec.Classes
	}
	return []nn.Option{nn.Labels(labels)}
}

// discrepancy compares an array with a digest: its norm, and its products with vectors of random signs.
// The error of such a product is on average the norm of the array's error.
func discrepancy(name string, values, digest []float64) float64 {
	squares := 0.0
	for i, want := range digest[1:] {
		product := 0.0
		for k, sign := range pattern(fmt.Sprint("probe ", i, " ", name), len(values)) {
			product += math.Copysign(1, sign) * values[k]
		}
		squares += (product - want) * (product - want) / float64(len(digest)-1)
	}
	return max(math.Sqrt(squares), math.Abs(floats.Norm(values, 2)-digest[0]))
}

func TestModelsMatchPyTorch(t *testing.T) {
	for line := range strings.Lines(string(must(os.ReadFile("testdata/pytorch.jsonl")))) {
		var r reference
		check(json.Unmarshal([]byte(line), &r))
		t.Run(fmt.Sprintf("%s at %d px", r.Spec.Model, r.Spec.Size), r.compare)
	}
}

func (r reference) compare(t *testing.T) {
	m, s := r.model(), r.Spec
	images := patternedImages(fmt.Sprint(r.Salt, " images"), m.settings.Shape, s.Batch)
	var output []float64
	unit := 1.0 // of our loss in PyTorch's
	switch s.Model {
	case pixelVAE:
		unit = math.Ln2 * float64(s.Batch*m.settings.Shape.Len())
		output = []float64{unit * floats.Sum(must(m.BitsPerSubpixel(t.Context(), images)).Col("bits").Floats()) / float64(s.Batch)}
	case dcgan, wganGP:
		output = must(m.Predict(t.Context(), mat.NewDense(s.Batch, s.Latent, pattern("latents", s.Batch*s.Latent)))).RawMatrix().Data
	default:
		output = must(m.Predict(t.Context(), images)).RawMatrix().Data
	}
	worst := 0.0
	within := func(what string, relative float64) {
		t.Helper()
		if worst = max(worst, relative); !(relative <= tolerance) {
			t.Errorf("%s is off by %.2g of its size", what, relative)
		}
	}
	within("the output in inference", discrepancy("output", output, r.Output)/r.Output[0])

	gradients := must(m.Gradients(t.Context(), images, r.targets()...))
	if len(gradients) != len(r.Objectives) {
		t.Fatalf("there are %d objectives, not %d", len(gradients), len(r.Objectives))
	}
	for i, want := range r.Objectives {
		got := gradients[i]
		within(got.Objective, math.Abs(unit*got.Loss/want.Loss-1))
		names := slices.Sorted(maps.Keys(want.Gradients))
		if ours := slices.Sorted(maps.Keys(got.Weights)); !slices.Equal(ours, names) {
			t.Fatalf("%s trains %q, not %q", got.Objective, ours, names)
		}
		for _, name := range names {
			values := make([]float64, len(got.Weights[name].Values))
			for k, value := range got.Weights[name].Values {
				values[k] = float64(value)
			}
			size := want.Gradients[name][0]
			if size < 1e-12 { // a critic's bias can cancel exactly
				size = 0.01
			}
			within("the gradient of "+name, discrepancy(name, values, want.Gradients[name])/size)
		}
	}
	t.Logf("the worst relative error is %.1e", worst)
	if len(r.Changes) > 0 {
		r.compareSteps(t, m, images)
	}
}

// compareSteps checks the default optimiser, the averaging and the running statistics. It allows 1%,
// since float32 holds few digits of a small change, and PyTorch's Adam has no epsilon inside its root.
func (r reference) compareSteps(t *testing.T, m *Model, images *imageset.Set) {
	if r.Spec.Model == pixelVAE || r.Spec.Model == wganGP {
		images = images.Take(make([]int, images.Len())...) // so that shuffling cannot change an image's noise
	}
	train(t, m, images, append(r.targets(), nn.Holdout(0), nn.EarlyStopping(0), nn.Steps(3))...)
	start, changes := r.model(), map[string][]float64{}
	for _, name := range slices.Sorted(slices.Values(m.WeightNames())) {
		if strings.HasPrefix(name, "critic") && path.Ext(name) == ".bias" {
			continue // their gradients can cancel, and Adam magnifies the rounding
		}
		before := must(start.Weights(name)).Values
		for i, after := range must(m.Weights(name)).Values {
			changes[path.Ext(name)] = append(changes[path.Ext(name)], float64(after-before[i]))
		}
	}
	for kind, want := range r.Changes {
		require(t, "the relative error of the change in *"+kind, discrepancy(kind, changes[kind], want)/want[0], 0, 0.01)
	}
}
