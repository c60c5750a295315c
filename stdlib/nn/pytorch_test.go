package nn

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

// fromPyTorch reads what testdata/reference.py wrote.
func fromPyTorch(t *testing.T) (results map[string][]float64) {
	succeed(t, json.Unmarshal(must(os.ReadFile("testdata/reference.json")), &results))
	return results
}

func wave(name string, count int) []float64 {
	phase := 0.0
	for _, letter := range name {
		phase += float64(letter)
	}
	values := make([]float64, count)
	for i := range values {
		values[i] = math.Sin(phase + 1.7*float64(i) + 0.1*float64(i*i))
	}
	return values
}

func waves(x Tensor, name string, shape ...int) Tensor {
	return x.Graph().Constant(wave(name, ir.Shape(shape).Len()), shape...)
}

func withWaves(t *testing.T, m *Model) *Model {
	for _, name := range m.WeightNames() {
		succeed(t, m.SetWeights(name, toFloat32(wave(name, len(must(m.Weights(name)).Values)))))
	}
	return m
}

func TestLayersAndLossesAgreeWithPyTorch(t *testing.T) {
	want := fromPyTorch(t)
	loss := func(f func(a, b Tensor) Tensor) func(Tensor) Tensor {
		return func(x Tensor) Tensor { return f(waves(x, "a", 4, 3), waves(x, "b", 4, 3)) }
	}
	for name, f := range map[string]func(x Tensor) Tensor{
		"strided":    func(x Tensor) Tensor { return x.Conv("l", 2, 5, Stride(2)) },
		"padded":     func(x Tensor) Tensor { return x.Conv("l", 2, 1, Kernel(2, 3), Padding(2, -1, 0, 3)) },
		"down right": func(x Tensor) Tensor { return x.Conv("l", 2, 2, DownRight(), Stride(2)) },
		"transposed": func(x Tensor) Tensor { return x.ConvTranspose("l", 2, 5, Stride(2)).Slice(0, 0, 1) },
		"transposed down": func(x Tensor) Tensor {
			return x.ConvTranspose("l", 2, 1, Kernel(2, 3), Down(), Stride(2)).Slice(0, 0, 1)
		},
		"upsampled": func(x Tensor) Tensor { return x.Upsample(2).Conv("l", 2, 1, Kernel(3, 4), NoBias()).Slice(0, 0, 1) },
		"max pool":  func(x Tensor) Tensor { return x.MaxPool(3, Stride(2), Padding(1, 1, 1, 1)) },
		"mean pool": func(x Tensor) Tensor { return x.MeanPool(2) },
		"gated": func(x Tensor) Tensor {
			return x.GatedResidual("l", 1, Kernel(2, 3), Down(), WeightNorm(), Dropout(0.5), Side(waves(x, "side", 2, 5, 6, 2)), Condition(waves(x, "z", 2, 4)))
		},
		"mixture": func(x Tensor) Tensor {
			levels := x.Mul(150).Add(128).Floor().Clip(0, 255).Div(127.5).Sub(1)
			return MixtureLogLikelihood(waves(x, "p", 2, 5, 6, 30).Sub(waves(x, "q", 30).Square()).Mul(4), levels)
		},
		"cross-entropy": loss(func(a, b Tensor) Tensor { return CrossEntropy(a.Mul(30), b.Softmax()) }),
		"squared":       loss(SquaredError),
		"absolute":      loss(AbsoluteError),
		"discriminator": loss(DiscriminatorLoss),
		"generator":     loss(func(_, b Tensor) Tensor { return GeneratorLoss(b) }),
	} {
		t.Run(name, func(t *testing.T) {
			m := withWaves(t, must(New([]int{5, 6, 3}, f)))
			got := computeWith(t, m, func(g *Graph) Tensor { return f(waves(g.Fill(0), "x", 2, 5, 6, 3)) })
			wantClose(t, name, got, want[name], 2e-5)
		})
	}
}

func TestTrainingAgreesWithPyTorch(t *testing.T) {
	want, data := fromPyTorch(t), slices.Collect(slices.Chunk(wave("x", 80), 16))
	critic := func(x Tensor) Tensor {
		return x.Conv("conv", 2, 3, NoBias(), Stride(2)).LeakyReLU(0.2).Flatten().Dense("out", 2)
	}
	for name, options := range map[string][]Option{
		"SGD":      {SGD(0.1).Momentum(0.9).WeightDecay(0.05).Decay(0.9)},
		"clipped":  {SGD(0.1).DecayEvery(2, 0.5).Clip(0.7)},
		"Adam":     {Adam(0.05)},
		"averaged": {Adam(0.05).Betas(0, 0.9).Epsilon(0.01), Average(0.7)},
		"cosine":   {Adam(1).Warmup(3).Cosine(8), Rate(0.05)},
		"penalty":  {SGD(0.02), Objective{Loss: func(x, _ Tensor) Tensor { return GradientPenalty(critic, x, x) }}},
	} {
		t.Run(name, func(t *testing.T) {
			m := withWaves(t, must(New([]int{4, 4, 1}, func(x Tensor) Tensor {
				return x.Conv("conv", 2, 3, NoBias()).BatchNorm("norm").ReLU().MaxPool(2).Flatten().Dense("out", 2)
			})))
			must(Train(t.Context(), m, data, append(options, Labels([]int{0, 1, 1, 0, 1}), Steps(6), NoCache(), Quiet())...))
			var got []float32
			for _, name := range slices.Sorted(slices.Values(m.WeightNames())) {
				got = append(got, must(m.Weights(name)).Values...)
			}
			wantClose(t, "the weights", got, want[name], 2e-5)
		})
	}
}
