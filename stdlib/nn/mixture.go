package nn

import (
	"math"

	"github.com/sheen-lab/sheen/stdlib/nn/internal/graph"
)

// LogisticMixture is the negative log likelihood of 8-bit images under a discretised logistic
// mixture, in bits per sub-pixel. See [MixtureLogLikelihood] for its arguments.
func LogisticMixture(parameters, images Tensor) Tensor {
	return MixtureLogLikelihood(parameters, images).Mean().Mul(-1 / (math.Ln2 * float64(images.Size(-1))))
}

// MixtureLogLikelihood returns each pixel's log likelihood in nats, as batch × height × width × 1.
//
// The images run from −1 to 1 in 256 levels, of which the outer two take the tails. For K
// components and colour the parameters have 10K channels: K logits, and then for red, green and
// blue in turn K means, K log scales (floored at −7) and K couplings. With c₀, c₁, c₂ the tanh of
// the couplings, green's means gain c₀ × red, and blue's c₁ × red + c₂ × green. For grey there are
// 3K: logits, means and log scales. A level whose mass is 1e-5 or less is given the density at its
// centre times its width.
//
// Reference: Salimans, Karpathy, Chen & Kingma (2017), ICLR.
func MixtureLogLikelihood(parameters, images Tensor) Tensor {
	_, _, _, channels := images.needImages("a logistic mixture")
	blocks := map[int]int{1: 3, 3: 10}[channels]
	if blocks == 0 || parameters.Size(-1)%blocks != 0 {
		graph.Fail("a logistic mixture has 3 parameters for each component in grey and 10 in colour, but they are %v for images of %v", parameters, images)
	}
	x, p := images.Split(-1, channels), parameters.Split(-1, blocks)
	needSameShape("the parameters cover", p[0].Slice(-1, 0, 1), "the images", x[0])
	joint := p[0].Add(logMass(x[0], p[1], p[2]))
	if channels == 3 {
		green := p[4].Add(p[3].Tanh().Mul(x[0]))
		blue := p[7].Add(p[6].Tanh().Mul(x[0])).Add(p[9].Tanh().Mul(x[1]))
		joint = joint.Add(logMass(x[1], green, p[5])).Add(logMass(x[2], blue, p[8]))
	}
	return joint.LogSumExp().Sub(p[0].LogSumExp())
}

// logMass uses sigmoid(a) − sigmoid(b) = sigmoid(a) sigmoid(−b) (1 − exp(b − a)), in which nothing
// cancels, and whose first two factors are the tails.
func logMass(x, mean, logScale Tensor) Tensor {
	logScale = logScale.Maximum(-7)
	inverse := logScale.Neg().Exp()
	centre, half := x.Sub(mean).Mul(inverse), inverse.Mul(1.0/255)
	below, above := centre.Add(half).Neg().Softplus().Neg(), centre.Sub(half).Softplus().Neg()
	exact := below.Add(above).Add(half.Mul(-2).ELU().Neg().Maximum(1e-30).Log())
	density := centre.Sub(logScale).Sub(centre.Softplus().Mul(2)).Sub(math.Log(127.5))
	inner := exact.Greater(math.Log(1e-5)).Where(exact, density)
	return x.Less(-0.999).Where(below, x.Greater(0.999).Where(above, inner))
}
