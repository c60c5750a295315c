package nn

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

func widen(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, value := range values {
		wide[i] = float64(value)
	}
	return wide
}

func TestTheMixtureIsADistribution(t *testing.T) {
	logMasses := func(parameters ...float64) []float64 {
		return widen(compute(t, func(g *Graph) Tensor {
			levels := g.Constant(floats.Span(make([]float64, 256), -1, 1), 1, 1, 256, 1)
			return MixtureLogLikelihood(g.Constant(parameters).Broadcast(1, 1, 256, len(parameters)), levels)
		}))
	}
	one := logMasses(0.3, 0, -2)
	wantClose(t, "the log masses", []float64{one[0], one[255], one[128]}, []float64{-7.36072, -7.36072, -4.23469}, 2e-6)
	totals := []float64{floats.LogSumExp(one), floats.LogSumExp(logMasses(1, -1, 0.9, -0.4, -3, -1)), floats.LogSumExp(logMasses(0, 0.2, -30))}
	wantClose(t, "the log of the total", totals, []float64{0, 0, 0}, 1e-4)
}

func TestExtremeMixturesHaveFiniteGradients(t *testing.T) {
	gradient := compute(t, func(g *Graph) Tensor {
		parameters := g.Constant([]float64{0, 50, -20, 0, 0, 200, 90, -50, 30, 0, 1, -7}, 1, 1, 4, 3)
		return LogisticMixture(parameters, g.Constant([]float64{0.2, 0.2, 1, -1}, 1, 1, 4, 1)).Gradient(parameters)
	})
	if firstNotFinite(gradient) >= 0 {
		t.Errorf("the gradient is %v", gradient)
	}
}

func TestALinearCriticsPenalty(t *testing.T) {
	got := compute(t, func(g *Graph) Tensor {
		critic := func(x Tensor) Tensor { return x.MatMul(g.Constant([]float64{3, 4}, 2, 1)) }
		return GradientPenalty(critic, g.RandomNormal(5, 2), g.RandomNormal(5, 2))
	})
	wantClose(t, "the penalty", got, []float64{16}, 1e-6)
}

func TestEpsilonInsideTheRoot(t *testing.T) {
	m := must(New(1, func(x Tensor) Tensor { return x.Dense("l", 1, Fixed(0), NoBias()) }))
	// The gradient is −0.3, so the first step is rate × 0.3 / √(0.09 + ε).
	must(Train(t.Context(), m, []float64{1}, Targets([]float64{0.15}), Adam(1).Epsilon(0.16).EpsilonInsideRoot(), NoCache(), Quiet()))
	wantClose(t, "the weight", must(m.Weights("l.weight")).Values, []float64{0.6}, 1e-6)
}

func TestRandomNormalInvertsTheDistribution(t *testing.T) {
	got := compute(t, func(g *Graph) Tensor { return g.RandomNormal(20000) })
	want := make([]float64, len(got))
	for i := range want {
		want[i] = math.Sqrt2 * math.Erfinv(2*float64(ir.Random(0, 0, 0, uint32(i)))-1+0x1p-24)
	}
	wantClose(t, "the draws", got, want, 2e-6)
}

func TestDropoutKeepsTheMean(t *testing.T) {
	m := must(New(4000, func(x Tensor) Tensor { return x.Add(x.Graph().Parameter("b", Fixed(0), 4000)).Dropout(0.25) }))
	ones, sum := [][]float64{slices.Repeat([]float64{1}, 4000)}, Loss(func(y, _ Tensor) Tensor { return y.Sum() })
	mask := widen(must(m.Gradients(t.Context(), ones, sum))[0].Weights["b"].Values)
	wantClose(t, "the least, greatest and mean", []float64{floats.Min(mask), floats.Max(mask), stat.Mean(mask, nil)}, []float64{0, 4.0 / 3, 1}, 0.015)
	wantClose(t, "inference", must(m.Predict(t.Context(), ones)).RawRowView(0), ones[0], 0)
}

func TestInitializers(t *testing.T) {
	const in, out = 9 * 20, 9 * 60
	for name, c := range map[string]struct {
		start           Initializer
		mean, sd, bound float64
	}{
		"Glorot":    {GlorotUniform(), 0, math.Sqrt(2.0 / (in + out)), math.Sqrt(6.0 / (in + out))},
		"He":        {HeUniform(), 0, math.Sqrt(2.0 / in), math.Sqrt(6.0 / in)},
		"He normal": {HeNormal(), 0, math.Sqrt(2.0 / in), 0},
		"LeCun":     {LeCunUniform(), 0, math.Sqrt(1.0 / in), math.Sqrt(3.0 / in)},
		"normal":    {Normal(1, 0.02), 1, 0.02, 0},
		"uniform":   {Uniform(1, 4), 2.5, math.Sqrt(0.75), 4},
	} {
		m := must(New([]int{3, 3, 20}, func(x Tensor) Tensor { return x.Conv("l", 60, 3, c.start) }))
		values := widen(must(m.Weights("l.weight")).Values)
		mean, sd := stat.MeanStdDev(values, nil)
		wantClose(t, name, []float64{(mean - c.mean) / sd, sd/c.sd - 1}, []float64{0, 0}, 0.03)
		if c.bound > 0 {
			wantClose(t, name+"'s bound", []float64{floats.Max(values) / c.bound}, []float64{1}, 0.001)
		}
	}
}

func TestBatchNormSurvivesALargeMean(t *testing.T) {
	m := must(New(1, func(x Tensor) Tensor { return x.BatchNorm("l") }))
	got := must(m.Predict(t.Context(), []float64{9999, 10001, 9999, 10001}, BatchStatistics()))
	wantClose(t, "the result", got.RawMatrix().Data, []float64{-1, 1, -1, 1}, 1e-5)
}

func TestConvolvingAnEnlargementIsTheSameWithoutForming(t *testing.T) {
	for _, padding := range []LayerOption{Padding(0, 0, 0, 0), Padding(4, -1, -2, 3), Down()} {
		convolved := func(keep func(Tensor) Tensor) []float32 {
			return compute(t, func(g *Graph) Tensor {
				return keep(g.RandomNormal(2, 3, 4, 2).Upsample(3)).Convolve(g.RandomNormal(2, 5, 2, 3), padding)
			})
		}
		wantClose(t, "the result", convolved(func(x Tensor) Tensor { return x }), convolved(func(x Tensor) Tensor { return x.Named("large") }), 2e-5)
	}
}
