package nn

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/reference"
)

// A trial gives a case its random sizes and operands.
type trial struct {
	*Graph
	random *rand.Rand
	made   int
}

func (t *trial) size(least, most int) int { return least + t.random.IntN(most-least+1) }

func (t *trial) operand(shape ...int) Tensor {
	t.made++
	return t.Parameter(string(rune('a'+t.made)), Normal(0, 1), shape...)
}

func (t *trial) images() Tensor {
	return t.operand(t.size(2, 3), t.size(3, 6), t.size(3, 6), t.size(1, 3))
}

// like returns an operand that broadcasts to x.
func (t *trial) like(x Tensor) Tensor {
	shape := x.Shape()[t.size(0, len(x.Shape())):]
	for i := range shape {
		if t.size(0, 2) == 0 {
			shape[i] = 1
		}
	}
	return t.operand(shape...)
}

func (t *trial) window() []LayerOption {
	return []LayerOption{Kernel(t.size(1, 3), t.size(1, 3)), Stride(t.size(1, 3)), Padding(t.size(-1, 0), t.size(1, 2), t.size(1, 3), t.size(-1, 0))}
}

func positive(x Tensor) Tensor { return x.Square().Add(0.5) }

func gradientCases() map[string]func(*trial, Tensor) Tensor {
	cases := map[string]func(*trial, Tensor) Tensor{
		"Div":       func(t *trial, x Tensor) Tensor { return x.Div(positive(t.like(x))).Add(t.like(x).Div(positive(x))) },
		"Where":     func(t *trial, x Tensor) Tensor { return x.Greater(t.like(x)).Where(x, t.like(x)) },
		"Floor":     func(_ *trial, x Tensor) Tensor { return x.Floor().Mul(x) },
		"Sqrt":      func(_ *trial, x Tensor) Tensor { return positive(x).Sqrt() },
		"Log":       func(_ *trial, x Tensor) Tensor { return positive(x).Log() },
		"LeakyReLU": func(_ *trial, x Tensor) Tensor { return x.LeakyReLU(0.2) },
		"Clip":      func(_ *trial, x Tensor) Tensor { return x.Clip(-0.5, 1) },
		"Dropout":   func(_ *trial, x Tensor) Tensor { return x.Dropout(0.3) },
		"Sum":       func(t *trial, x Tensor) Tensor { return x.Sum(t.size(0, 3), t.size(0, 3)) },
		"Mean":      func(t *trial, x Tensor) Tensor { return x.Mean(t.size(0, 3)).Mul(x.Mean()) },
		"Max":       func(t *trial, x Tensor) Tensor { return x.Max(t.size(0, 3), t.size(0, 3)).Mul(x.Max()) },
		"Transpose": func(t *trial, x Tensor) Tensor { return x.Transpose(t.random.Perm(4)...) },
		"Broadcast": func(t *trial, x Tensor) Tensor { return t.like(x).Broadcast(x.Shape()...).Mul(x) },
		"Pad":       func(t *trial, x Tensor) Tensor { return x.Pad(t.size(1, 2), t.size(-1, 2), t.size(-1, 2)) },
		"Shift":     func(t *trial, x Tensor) Tensor { return x.Shift(t.size(-2, 2), t.size(-2, 2)) },
		"Concat":    func(t *trial, x Tensor) Tensor { return Concat(t.size(0, 3), x, t.operand(x.Shape()...), x) },
		"Slices that partition": func(_ *trial, x Tensor) Tensor {
			return x.Slice(1, 1, x.Size(1)).Mul(x.Slice(1, 0, 1)).Add(x.Slice(1, 0, 1).Exp()).Mul(x.Mean(1))
		},
		"Slices that overlap": func(_ *trial, x Tensor) Tensor { return x.Slice(2, 0, 2).Mul(x.Slice(2, 1, 3)) },
		"Dense":               func(t *trial, x Tensor) Tensor { return x.Flatten().Dense("l", t.size(1, 4)) },
		"Dense, weight norm":  func(t *trial, x Tensor) Tensor { return x.Flatten().Dense("l", t.size(1, 4), WeightNorm()) },
		"Conv":                func(t *trial, x Tensor) Tensor { return x.Conv("l", t.size(1, 3), 1, t.window()...) },
		"Conv, same": func(t *trial, x Tensor) Tensor {
			return x.Conv("l", 2, t.size(2, 7), Stride(t.size(1, 2)), WeightNorm())
		},
		"ConvTranspose": func(t *trial, x Tensor) Tensor {
			return x.Upsample(2).ConvTranspose("l", t.size(1, 3), 1, t.window()...)
		},
		"ConvTranspose, down": func(_ *trial, x Tensor) Tensor {
			return x.ConvTranspose("l", 2, 2, Kernel(2, 3), Down(), Stride(2), WeightNorm())
		},
		"the gradient of a kernel": func(t *trial, x Tensor) Tensor {
			w := t.operand(2, 3, x.Size(-1), 2)
			return x.Convolve(w, t.window()...).Tanh().Gradient(w)
		},
		"MaxPool":              func(t *trial, x Tensor) Tensor { return x.MaxPool(t.size(2, 3)) },
		"MaxPool, overlapping": func(t *trial, x Tensor) Tensor { return x.MaxPool(3, Stride(t.size(1, 2)), Padding(1, 1, 2, 0)) },
		"MeanPool":             func(t *trial, x Tensor) Tensor { return x.MeanPool(t.size(1, 3)) },
		"Upsample":             func(t *trial, x Tensor) Tensor { return x.Upsample(t.size(1, 3)) },
		"Upsample and Conv": func(t *trial, x Tensor) Tensor {
			return x.Upsample(t.size(2, 3)).Conv("l", 2, 1, append(t.window(), Stride(1))...)
		},
		"BatchNorm":            func(_ *trial, x Tensor) Tensor { return x.BatchNorm("l", Normal(1, 0.3)) },
		"BatchNorm of vectors": func(t *trial, _ Tensor) Tensor { return t.operand(t.size(3, 6), 3).BatchNorm("l") },
		"GatedResidual": func(t *trial, x Tensor) Tensor {
			side := t.operand(x.Size(0), x.Size(1), x.Size(2), 2)
			return x.GatedResidual("l", 2, DownRight(), WeightNorm(), Normal(0, 0.5), Dropout(0.4), Side(side), Condition(t.operand(x.Size(0), 2)))
		},
		"CrossEntropy": func(t *trial, x Tensor) Tensor {
			return CrossEntropy(x.Flatten(), t.operand(x.Flatten().Shape()...).Softmax())
		},
		"errors": func(t *trial, x Tensor) Tensor {
			y := t.operand(x.Shape()...)
			return SquaredError(x, y).Add(AbsoluteError(x, y)).Add(t.L2("*"))
		},
		"adversarial losses": func(t *trial, x Tensor) Tensor {
			y := t.images()
			return DiscriminatorLoss(x, y).Mul(GeneratorLoss(y)).Add(WassersteinLoss(x, y))
		},
		"GradientPenalty": func(t *trial, x Tensor) Tensor {
			critic := func(x Tensor) Tensor {
				return x.Conv("l", 2, 3, Stride(2)).LeakyReLU(0.2).Tanh().Flatten().Dense("m", 1, NoBias())
			}
			return GradientPenalty(critic, x, t.operand(x.Shape()...))
		},
		"LogisticMixture": func(t *trial, _ Tensor) Tensor {
			channels := 1 + 2*t.size(0, 1)
			images := t.RandomUniform(2, 2, 3, channels).Mul(300).Floor().Div(127.5).Sub(1.2).Clip(-1, 1)
			return LogisticMixture(t.operand(2, 2, 3, t.size(1, 3)*(7*channels-1)/2).Mul(1.5), images)
		},
	}
	for name, f := range map[string]func(Tensor) Tensor{
		"Neg": Tensor.Neg, "Abs": Tensor.Abs, "Exp": Tensor.Exp, "Square": Tensor.Square, "Tanh": Tensor.Tanh, "Sigmoid": Tensor.Sigmoid,
		"Softplus": Tensor.Softplus, "ReLU": Tensor.ReLU, "ELU": Tensor.ELU, "ConcatELU": Tensor.ConcatELU, "Softmax": Tensor.Softmax,
		"LogSoftmax": Tensor.LogSoftmax, "LogSumExp": Tensor.LogSumExp, "GlobalMean": Tensor.GlobalMean,
	} {
		cases[name] = func(_ *trial, x Tensor) Tensor { return f(x) }
	}
	for name, f := range map[string]func(Tensor, any) Tensor{
		"Add": Tensor.Add, "Sub": Tensor.Sub, "Mul": Tensor.Mul, "Maximum": Tensor.Maximum, "Minimum": Tensor.Minimum,
	} {
		cases[name] = func(t *trial, x Tensor) Tensor { return f(x, t.like(x)).Mul(f(t.like(x), x)) }
	}
	return cases
}

// Each gradient is checked against central differences in float64, and against what the default
// device makes of it. The second derivatives are those of a random projection of the first.
func TestGradientsAgreeWithFiniteDifferences(t *testing.T) {
	for name, build := range gradientCases() {
		t.Run(name, func(t *testing.T) {
			for seed := range 8 {
				checkGradients(t, seed, 1+seed%2, build)
			}
		})
	}
}

func checkGradients(t *testing.T, seed, order int, build func(*trial, Tensor) Tensor) {
	m := must(New(1, func(x Tensor) Tensor { return x }, Seed(seed)))
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	var loss Tensor
	var trained []*parameter
	var gradients []Tensor
	g := must(m.trace(mode{training: true, grows: true}, func(g *Graph) {
		project := func(y Tensor) Tensor { return y.Mul(g.RandomUniform(y.Shape()...).Add(0.5)).Sum() }
		c := &trial{Graph: g, random: random}
		y := build(c, c.images())
		loss = project(y.Add(y.Square().Mul(0.1)))
		if trained, gradients = g.gradients(loss); order == 2 {
			loss = g.Fill(0)
			for _, gradient := range gradients {
				loss = loss.Add(project(gradient))
			}
			trained, gradients = g.gradients(loss)
		}
		g.updates = nil
		for i, p := range trained {
			g.output(p.name, gradients[i])
		}
	}))
	compiled := must(g.compile(nil, arrays{}, &settings{seed: seed}))
	defer compiled.Close()
	succeed(t, compiled.Run(t.Context()))
	greatest := 0.0
	for _, gradient := range gradients {
		for _, value := range reference.Evaluate(gradient.node.Node) {
			greatest = max(greatest, math.Abs(value))
		}
	}
	for i, p := range trained {
		derived := reference.Evaluate(gradients[i].node.Node)
		for k, value := range contents(compiled.arrays[p.name]) {
			if !(math.Abs(float64(value)-derived[k]) <= 2e-4*greatest) {
				t.Fatalf("seed %d, order %d: %s[%d] is %v on the device, but %v in float64", seed, order, p.name, k, value, derived[k])
			}
		}
		for range 4 {
			k := random.IntN(len(derived))
			if want := slope(loss.node.Node, p.buffer, k); !(math.Abs(derived[k]-want) <= 1e-5*(math.Abs(want)+0.1*greatest)) {
				t.Errorf("seed %d, order %d: %s[%d] of %v has the derivative %v, but the slope %v", seed, order, p.name, k, p.shape, derived[k], want)
			}
		}
	}
}

func slope(loss *ir.Node, buffer ir.Buffer, k int) float64 {
	values := contents(buffer)
	centre, step := values[k], float32(0x1p-18)
	at := func(value float32) float64 {
		values[k] = value
		buffer.Write(values)
		return reference.Evaluate(loss)[0]
	}
	defer at(centre)
	return (at(centre+step) - at(centre-step)) / (float64(centre+step) - float64(centre-step))
}
