package nn

import (
	"slices"

	"github.com/sheen-lab/sheen/stdlib/nn/internal/graph"
)

// needSameShape keeps broadcasting from hiding a mismatch.
func needSameShape(first string, a Tensor, second string, b Tensor) {
	if !slices.Equal(a.Shape(), b.Shape()) {
		graph.Fail("%s %v, but %s %v", first, a, second, b)
	}
}

func difference(output, target Tensor) Tensor {
	needSameShape("the output is", output, "the target is", target)
	return output.Sub(target)
}

// SquaredError is the mean of (output − target)² over all values.
func SquaredError(output, target Tensor) Tensor { return difference(output, target).Square().Mean() }

// AbsoluteError is the mean of |output − target| over all values.
func AbsoluteError(output, target Tensor) Tensor { return difference(output, target).Abs().Mean() }

// CrossEntropy is the mean over examples of −Σ target × log softmax(logits), in nats. The target
// holds a probability for each class, as [Labels] gives. It also reports "accuracy", the share of
// examples whose greatest logit is the target's class; tied classes share the credit.
func CrossEntropy(logits, target Tensor) Tensor {
	if logits.Size(-1) != target.Size(-1) {
		graph.Fail("the model has %d outputs, but there are %d classes; a ready-made model takes models.Classes(%[2]d)", logits.Size(-1), target.Size(-1))
	}
	needSameShape("the output is", logits, "the target is", target)
	if logits.Size(-1) < 2 {
		graph.Fail("cross-entropy needs at least two classes")
	}
	if logits.isSoftmax() {
		graph.Fail("cross-entropy takes the softmax itself, so leave Softmax out of the model")
	}
	chosen := logits.Less(logits.Max(-1)).Where(0, 1)
	chosen.Mul(target).Sum(-1).Div(chosen.Sum(-1)).Report("accuracy")
	return logits.LogSoftmax().Mul(target).Sum(-1).Mean().Neg()
}

// DiscriminatorLoss is a GAN's mean softplus(−genuine) + mean softplus(fake), from the
// discriminator's logits for genuine and generated images.
func DiscriminatorLoss(genuine, fake Tensor) Tensor {
	return genuine.Neg().Softplus().Mean().Add(fake.Softplus().Mean())
}

// GeneratorLoss is a GAN's non-saturating loss, the mean of softplus(−fake).
func GeneratorLoss(fake Tensor) Tensor { return fake.Neg().Softplus().Mean() }

// WassersteinLoss is a critic's mean score for generated images minus that for genuine ones. The
// generator's loss is fake.Mean().Neg().
func WassersteinLoss(genuine, fake Tensor) Tensor { return fake.Mean().Sub(genuine.Mean()) }

// GradientPenalty is the mean over examples of (‖∇critic(m)‖ − 1)², where m = e × genuine +
// (1 − e) × fake with one uniform e for each example. It is usually weighted by 10. Under the norm's
// root 1e-12 is added. The critic must score each example alone, so without batch normalisation.
//
// Reference: Gulrajani, Ahmed, Arjovsky, Dumoulin & Courville (2017), NeurIPS 30.
func GradientPenalty(critic func(Tensor) Tensor, genuine, fake Tensor) Tensor {
	needSameShape("the genuine images are", genuine, "the fakes are", fake)
	each := slices.Repeat([]int{1}, len(genuine.Shape()))
	each[0] = genuine.Size(0)
	mixed := fake.Add(genuine.Sub(fake).Mul(genuine.graph.RandomUniform(each...)))
	return critic(mixed).Gradient(mixed).Flatten().Square().Sum(1).Add(1e-12).Sqrt().Sub(1).Square().Mean()
}

// L2 is half the sum of squares of the weights that the graph has used so far: those that match a
// pattern, as in [Objective], or by default "*.weight". To decay weights without seeing it in the
// loss, use [Optimizer.WeightDecay].
func (g *Graph) L2(patterns ...string) Tensor {
	if len(patterns) == 0 {
		patterns = []string{"*.weight"}
	}
	sum := g.Fill(0)
	for _, p := range matching(g.used, patterns) {
		sum = sum.Add(g.leaves[g.placeOf(p)].Square().Sum())
	}
	return sum.Mul(0.5)
}
