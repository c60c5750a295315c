package nn

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func wantClose[A, B float32 | float64](t *testing.T, what string, got []A, want []B, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s has %d values, want %d", what, len(got), len(want))
	}
	for i := range got {
		if !(math.Abs(float64(got[i])-float64(want[i])) <= tolerance*(1+math.Abs(float64(want[i])))) {
			t.Fatalf("%s[%d] = %v, want %v", what, i, got[i], want[i])
		}
	}
}

// allocationsOf takes the least of some counts, since each is the whole process's, and Go's runtime
// allocates now and then for a new thread.
func allocationsOf(work func()) float64 {
	return min(testing.AllocsPerRun(1, work), testing.AllocsPerRun(1, work), testing.AllocsPerRun(1, work), testing.AllocsPerRun(1, work))
}

// stripes returns noisy images of 6 × 6 pixels, with the factors "direction" and "contrast".
func stripes(count int, seed uint64) *imageset.Set {
	random := rand.New(rand.NewPCG(seed, 2))
	var images []*img.Image
	var directions []string
	var contrasts []float64
	for i := range count {
		image, contrast, phase := img.New(6, 6, 1, img.SRGB), 0.2+0.4*random.Float64(), random.IntN(2)
		for k := range image.Pix {
			along := []int{k % 6, k / 6}[i%2]
			image.Pix[k] = float32(0.2*random.Float64() + contrast*float64((along+phase)%2))
		}
		images, directions, contrasts = append(images, image), append(directions, []string{"upright", "flat"}[i%2]), append(contrasts, contrast)
	}
	return must(imageset.Of(images...)).WithFactors(table.New(table.Texts("direction", directions...), table.Numbers("contrast", contrasts...)))
}

var stripeShape = imageset.Shape{Width: 6, Height: 6, Channels: 1}

func classifier(options ...Option) *Model {
	return must(New(stripeShape, func(x Tensor) Tensor {
		return x.Conv("conv", 4, 3).BatchNorm("norm").ReLU().MaxPool(2).Flatten().Named("code").Dropout(0.1).Dense("out", 2)
	}, append([]Option{Labels("direction"), BatchSize(8), Adam(0.01), Quiet()}, options...)...))
}

func generate(z Tensor) Tensor {
	return z.Dense("generator/project", 18).BatchNorm("generator/norm").ReLU().Reshape(-1, 3, 3, 2).
		ConvTranspose("generator/out", 1, 3, Stride(2)).Sigmoid()
}

func criticize(x Tensor) Tensor {
	return x.Conv("critic/conv", 3, 3, Stride(2)).LeakyReLU(0.2).Flatten().Dense("critic/out", 1)
}

func adversaries(options ...Option) *Model {
	fakes := func(x Tensor) Tensor { return generate(x.Graph().RandomNormal(x.Size(0), 3)) }
	return must(New(3, generate, append([]Option{
		Examples(stripeShape), BatchSize(4), Quiet(), Adam(0.01).Betas(0, 0.9),
		Objective{Name: "critic", Trains: []string{"critic"}, Turns: 3, Loss: func(x, _ Tensor) Tensor {
			fake := fakes(x)
			return WassersteinLoss(criticize(x), criticize(fake)).Report("distance").Add(GradientPenalty(criticize, x, fake).Mul(10))
		}},
		Objective{Name: "generator", Trains: []string{"generator"}, Loss: func(x, _ Tensor) Tensor { return criticize(fakes(x)).Mean().Neg() }},
	}, options...)...))
}

// compute returns the values of a function of constants.
func compute(t *testing.T, build func(g *Graph) Tensor) []float32 {
	t.Helper()
	return computeWith(t, must(New(1, func(x Tensor) Tensor { return x })), build)
}

func computeWith(t *testing.T, m *Model, build func(g *Graph) Tensor) []float32 {
	t.Helper()
	var values []float32
	f := must(m.Compile(func(g *Graph) {
		result := build(g)
		values = make([]float32, result.node.Shape.Len())
		g.Set("result", result)
	}))
	defer f.Close()
	succeed(t, f.Run(context.Background()))
	succeed(t, f.Read("result", values))
	return values
}
