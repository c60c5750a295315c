package models

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/nn"
)

func TestPixelVAEHasThePublishedCounts(t *testing.T) {
	m := PixelVAE(square(128, 3))
	encoder := 0
	for _, name := range m.WeightNames() {
		if strings.HasPrefix(name, "encoder/") {
			encoder += len(must(m.Weights(name)).Values)
		}
	}
	if decoder := m.ParameterCount() - encoder; encoder != 34_225_064 || decoder != 5_505_776 {
		t.Errorf("the encoder has %d parameters and the decoder %d", encoder, decoder)
	}
}

// withBiases gives the biases values, without which zeros at the borders would hide mistakes.
func withBiases(m *Model) *Model {
	for _, name := range m.WeightNames() {
		if strings.HasSuffix(name, ".bias") {
			check(m.SetWeights(name, scaled(pattern(name, len(must(m.Weights(name)).Values)), 0.3)))
		}
	}
	return m
}

func scaled(values []float64, factor float64) []float32 {
	result := make([]float32, len(values))
	for i, value := range values {
		result[i] = float32(factor * value)
	}
	return result
}

// wholeDecoder compiles the decoder for whole images, with given codes.
func wholeDecoder(m *Model, codes *mat.Dense) (decode func(images []float32) []float32, done func()) {
	s := &m.settings
	count, _ := codes.Dims()
	var mixtures []float32
	f := must(m.Compile(func(g *nn.Graph) {
		y := s.decode(g.Array("images", count, s.Shape.Height, s.Shape.Width, s.Shape.Channels), g.Constant(codes.RawMatrix().Data, count, s.Latent))
		g.Set("mixtures", y)
		mixtures = make([]float32, y.Reshape(-1).Size(0))
	}))
	return func(images []float32) []float32 {
		check(errors.Join(f.Write("images", images), f.Run(context.Background()), f.Read("mixtures", mixtures)))
		return slices.Clone(mixtures)
	}, f.Close
}

func someCodes(count int) *mat.Dense { return mat.NewDense(count, 10, pattern("codes", 10*count)) }

func TestNoOutputSeesItsOwnOrALaterPixel(t *testing.T) {
	for _, c := range []struct{ side, width, depth, stride int }{{8, 4, 3, 1}, {16, 32, 1, 7}} {
		m, pixels := withBiases(PixelVAE(square(c.side, 3), Width(c.width), Depth(c.depth), Components(2))), c.side*c.side
		decode, done := wholeDecoder(m, someCodes(1))
		image, other := scaled(pattern("image", 3*pixels), 1), scaled(pattern("other", 3*pixels), 1)
		before := decode(image)
		for pixel := 0; pixel < pixels; pixel += c.stride {
			after, end := decode(slices.Concat(image[:3*pixel], other[3*pixel:])), 20*(pixel+1)
			if !slices.Equal(before[:end], after[:end]) {
				t.Errorf("at %d px, an output up to pixel %d depends on it or a later one", c.side, pixel)
			}
			if (pixel+1)%c.side != 0 && slices.Equal(before[end:end+20], after[end:end+20]) {
				t.Errorf("at %d px, pixel %d does not reach the next one", c.side, pixel)
			}
		}
		done()
	}
}

// Training gives only losses and gradients, so the outputs are read as the gradient of weights that
// multiply them.
func TestTrainingLeaksOnlyRounding(t *testing.T) {
	const side, allowance = 32, 5e-6
	m := withBiases(PixelVAE(square(side, 3), Width(32), Depth(1), Components(2)))
	probe := nn.Objective{Trains: []string{"probe"}, Loss: func(x, _ nn.Tensor) nn.Tensor {
		y := m.settings.decode(x, x.Graph().Constant(pattern("codes", 10), 1, 10))
		return y.Mul(x.Graph().Parameter("probe.weight", nn.Fixed(1), y.Shape()...)).Sum()
	}}
	decode := func(image []float32) []float32 {
		return must(m.Gradients(t.Context(), [][]float32{image}, probe))[0].Weights["probe.weight"].Values
	}
	image, other := scaled(pattern("image", 3*side*side), 1), scaled(pattern("other", 3*side*side), 1)
	before := decode(image)
	size := float64(max(slices.Max(before), -slices.Min(before)))
	for _, pixel := range []int{side + 1, 13*side + 6, 22*side + 19, side*side - 2} {
		after, end := decode(slices.Concat(image[:3*pixel], other[3*pixel:])), 20*(pixel+1)
		leak := greatestGap(before[:end], after[:end]) / size
		if t.Logf("from pixel %d on, %.1e leaks", pixel, leak); !(leak <= allowance) {
			t.Errorf("that is over %g of the outputs' size", allowance)
		}
		if greatestGap(before[end:], after[end:]) < 0.01*size {
			t.Errorf("pixel %d does not reach later ones", pixel)
		}
	}
}

func greatestGap(a, b []float32) (gap float64) {
	for i := range a {
		gap = max(gap, math.Abs(float64(a[i]-b[i])))
	}
	return gap
}

// sampleUncached takes a whole pass for each pixel.
func sampleUncached(m *Model, codes *mat.Dense, seed int) []float32 {
	decode, done := wholeDecoder(m, codes)
	defer done()
	count, _ := codes.Dims()
	shape := m.settings.Shape
	images, pixels := make([]float32, count*shape.Len()), shape.Width*shape.Height
	var random []*rand.Rand
	for i := range count {
		random = append(random, pixelRandom(seed, i))
	}
	for pixel := range pixels {
		mixtures := decode(images)
		for i := range count {
			at := i*pixels + pixel
			drawPixel(images[at*shape.Channels:][:shape.Channels], mixtures[at*len(mixtures)/(count*pixels):], m.settings.Components, random[i])
		}
	}
	for i, value := range images {
		images[i] = (value + 1) / 2
	}
	return images
}

func pixelsOf(set *imageset.Set) (values []float32) {
	for i := range set.Len() {
		values = append(values, must(set.At(i)).Pix...)
	}
	return values
}

func TestCachedSamplingEqualsUncached(t *testing.T) {
	for _, c := range []struct {
		shape               imageset.Shape
		width, depth, count int
	}{
		{square(8, 3), 5, 3, 2},
		{imageset.Shape{Width: 24, Height: 8, Channels: 1}, 4, 1, 1},
		{imageset.Shape{Width: 8, Height: 16, Channels: 3}, 16, 2, 2},
		{square(8, 3), 3, 1, samplingBatch + 1},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			m, codes := withBiases(PixelVAE(c.shape, Width(c.width), Depth(c.depth), Components(3))), someCodes(c.count)
			// Narrow distributions keep the pixels off the ends of the range, where errors would be clipped.
			bias := must(m.Weights("mixture.bias")).Values
			for channel := range c.shape.Channels {
				copy(bias[3*(2+3*channel):], []float32{-2, -2.5, -3})
			}
			check(errors.Join(m.SetWeights("mixture.bias", bias), m.SetWeights("mixture.gain", slices.Repeat([]float32{0.2}, len(bias)))))
			cached := pixelsOf(must(m.Sample(t.Context(), codes, 7)))
			if gap := greatestGap(sampleUncached(m, codes, 7), cached); !(gap < 1e-5) {
				t.Errorf("they differ by %g", gap)
			}
			if inside := slices.DeleteFunc(slices.Clone(cached), func(v float32) bool { return v == 0 || v == 1 }); len(inside) < len(cached)/2 {
				t.Errorf("only %d of %d values are not clipped", len(inside), len(cached))
			}
			if !slices.Equal(cached, pixelsOf(must(m.Sample(t.Context(), codes, 7)))) || slices.Equal(cached, pixelsOf(must(m.Sample(t.Context(), codes, 8)))) {
				t.Error("the seed does not decide the images")
			}
		})
	}
}

func TestCachedSamplingCostsOnePass(t *testing.T) {
	const side = 16
	m := PixelVAE(square(side, 3), Width(16), Depth(2))
	whole := must(m.Compile(func(g *nn.Graph) {
		g.Set("mixtures", m.settings.decode(g.Array("image", 1, side, side, 3), g.Array("code", 1, 10)))
	}))
	defer whole.Close()
	s := must(m.newSampler(1))
	defer s.close()
	operations := 0.0
	for y := range side {
		operations += s.rows[deepestAt(y)].Operations()
		for x := range side {
			operations += s.pixels[deepestAt(y|x)].Operations()
		}
	}
	if passes := operations / whole.Operations(); passes < 1 || passes > 1.1 {
		t.Errorf("an image takes %.2f passes", passes)
	}
}

// Drawing and the likelihood are written apart, so each checks the other.
func TestPixelsAreDrawnAsTheLikelihoodSays(t *testing.T) {
	const draws = 100_000
	mixture := []float32{0.3, -0.6, -0.4, 0.5, -5, -4.6, 0.8, -0.5, 0.1, -0.2, -4.8, -5.2, -0.7, 0.4, 0.3, 0.1, -5.5, -5, 0.6, -0.9}
	counts, random := map[[3]uint8]int{}, pixelRandom(1, 0)
	for range draws {
		var pixel [3]float32
		drawPixel(pixel[:], mixture, 2, random)
		counts[[3]uint8{img.Byte((pixel[0] + 1) / 2), img.Byte((pixel[1] + 1) / 2), img.Byte((pixel[2] + 1) / 2)}]++
	}
	var colors [][]float32
	var seen []float64
	for color, count := range counts {
		if count >= 300 {
			colors, seen = append(colors, []float32{float32(color[0]), float32(color[1]), float32(color[2])}), append(seen, float64(count))
		}
	}
	likelihood := must(nn.New(3, func(x nn.Tensor) nn.Tensor {
		parameters := make([]float64, len(mixture))
		for i, value := range mixture {
			parameters[i] = float64(value)
		}
		return nn.MixtureLogLikelihood(x.Graph().Constant(parameters).Broadcast(x.Size(0), 1, 1, 20), x.Div(127.5).Sub(1).Reshape(-1, 1, 1, 3)).Exp()
	}))
	if len(colors) < 30 {
		t.Fatalf("only %d colours are common", len(colors))
	}
	for i, chance := range must(likelihood.Predict(t.Context(), colors)).RawMatrix().Data {
		if want := draws * chance; math.Abs(seen[i]-want) > 4*math.Sqrt(want)+0.1*want {
			t.Errorf("%v was drawn %v times, not about %.0f", colors[i], seen[i], want)
		}
	}
}
