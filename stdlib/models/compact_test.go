package models

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/nn"
)

// grain is grey images of independent noise, faint in the even ones and strong in the odd.
func grain(count int) *imageset.Set {
	random, images := rand.New(rand.NewPCG(1, 1)), make([]*img.Image, count)
	for i := range images {
		images[i] = img.New(16, 16, 1, img.SRGB)
		for k := range images[i].Pix {
			images[i].Pix[k] = float32(0.5 + grainSD(i)*random.NormFloat64())
		}
	}
	return must(imageset.Of(images...))
}

func grainSD(image int) float64 { return []float64{0.01, 0.08}[image%2] }

// The entropy of rounded normal noise is known, and no model that looks only backwards can do better.
func TestCompactVAEReachesTheEntropyOfNoiseAndSamplesIt(t *testing.T) {
	m, all := CompactVAE(square(16, 1), Width(8)), grain(2400)
	train(t, m, all.Filter("image >= 400"), nn.Steps(700))
	entropy := math.Log2(255 * math.Sqrt(2*math.Pi*math.E*grainSD(0)*grainSD(1)))
	require(t, "the loss", must(m.Evaluate(t.Context(), all.Head(400))).Value("loss"), entropy-0.05, entropy+0.2)

	path := filepath.Join(t.TempDir(), "m.safetensors")
	check(m.Save(path))
	codes := must(m.Encode(t.Context(), all.Head(40)))
	samples, again := must(m.Sample(t.Context(), codes, 1)), must(must(Load(path)).Sample(t.Context(), codes.Slice(0, 3, 0, 10), 1))
	var ratios [2][]float64
	for i := range samples.Len() {
		var pixels []float64
		for _, value := range must(samples.At(i)).Pix {
			pixels = append(pixels, float64(value))
		}
		ratios[i%2] = append(ratios[i%2], stat.StdDev(pixels, nil)/grainSD(i))
	}
	require(t, "the faint samples' share of the s.d.", stat.Mean(ratios[0], nil), 0.8, 1.4)
	require(t, "the strong samples' share of the s.d.", stat.Mean(ratios[1], nil), 0.8, 1.25)
	if !slices.EqualFunc(must(samples.At(2)).Pix, must(again.At(2)).Pix, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-3 }) {
		t.Error("a sample depends on its batch, or on having been saved")
	}
}

func TestCompactVAELooksOnlyBackwards(t *testing.T) {
	m := CompactVAE(square(8, 3), Width(4))
	predict := func(changed int) *mat.Dense {
		image := img.New(8, 8, 3, img.SRGB)
		for k := range image.Pix {
			if image.Pix[k] = float32(k%7) / 7; k/3 == changed {
				image.Pix[k] = 1
			}
		}
		return must(m.Predict(t.Context(), image, nn.Through(func(x nn.Tensor) nn.Tensor {
			return m.settings.predictLocally(x, x.Graph().Fill(0, x.Size(0), 1, 1, 3), x.Graph().Fill(1, x.Size(0), 10), 8)
		})))
	}
	usual := predict(-1)
	for pixel := range 3 * 8 {
		before := pixel%8 < windowColumns && pixel < reach*8+reach
		if matters := !mat.Equal(usual, predict(pixel)); matters != before {
			t.Errorf("pixel %d matters: %v", pixel, matters)
		}
	}
}
