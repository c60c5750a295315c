package models

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// DCGAN is the generative network of Prokott et al. Its generator projects [Latent] (100) values
// from −1 to 1, and doubles the image [Depth] times by 5 × 5 transposed convolutions, the last from
// [Width] (64) maps and each earlier one from twice as many. The discriminator is its mirror image.
// The default depth is 5, or less if that would start from under 4 × 4 pixels. The model's input is
// the latent vector, and its layers are the generator's: "stage0", which is the projection, "stage1"
// and so on.
//
// It trains for 25 epochs in batches of 128, by Adam at 2e-4 with betas 0.5 and 0.999 and L2 of 1e-5.
// A step updates the discriminator and then the generator.
//
// Reference: Radford, Metz & Chintala (2016), ICLR.
func DCGAN(shape imageset.Shape, options ...Option) *Model { return mustNew(dcgan, shape, options) }

// WGANGP is the Wasserstein GAN with gradient penalty of Fruend & Stalker. It has the layers of a
// [DCGAN], with a [Width] of 90, a [Latent] vector of 128 standard normal values, and a critic without
// normalisation. The critic's loss is its mean score for fakes, minus that for genuine images, plus
// 10 × [nn.GradientPenalty]. The history's "critic_distance" is its estimate of the Wasserstein distance.
//
// It trains for 200,000 steps in batches of 64, by Adam at 1e-4 with betas 0 and 0.9. A step updates
// the critic five times and then the generator.
//
// Reference: Fruend & Stalker (2018), Journal of Vision 18(11):20.
func WGANGP(shape imageset.Shape, options ...Option) *Model { return mustNew(wganGP, shape, options) }

// A gan is a generator and the network that judges it. Between them images run from −1 to 1.
type gan struct {
	*settings
	judgeName      string
	weights, gains nn.Initializer
}

var ganStarts = map[string]nn.Initializer{"he": nn.HeUniform(), "glorot": nn.GlorotUniform(), "normal": nn.Normal(0, 0.02)}

func ganOf(s *settings) gan {
	if s.Kind == dcgan {
		return gan{s, "discriminator", ganStarts["normal"], nn.Normal(1, 0.02)}
	}
	return gan{s, "critic", ganStarts[cmp.Or(s.Start, "he")], nn.Fixed(1)}
}

func (n gan) generate(z nn.Tensor) nn.Tensor {
	height, width, maps := n.Shape.Height>>n.Depth, n.Shape.Width>>n.Depth, n.Width<<(n.Depth-1)
	x := z.Dense("generator/dense", height*width*maps, n.weights, nn.NoBias()).BatchNorm("generator/norm0", n.gains)
	x = x.ReLU().Reshape(-1, height, width, maps).Named("stage0")
	for i := 1; i < n.Depth; i++ {
		x = x.ConvTranspose(fmt.Sprint("generator/conv", i), maps>>i, 5, nn.Stride(2), n.weights, nn.NoBias())
		x = x.BatchNorm(fmt.Sprint("generator/norm", i), n.gains).ReLU().Named(fmt.Sprint("stage", i))
	}
	return x.ConvTranspose(fmt.Sprint("generator/conv", n.Depth), n.Shape.Channels, 5, nn.Stride(2), n.weights).Tanh()
}

func (n gan) judge(x nn.Tensor) nn.Tensor {
	for i, name := range numbered(n.judgeName+"/conv", n.Depth) {
		if i > 0 && n.Kind == dcgan {
			x = x.Conv(name, n.Width<<i, 5, nn.Stride(2), n.weights, nn.NoBias()).BatchNorm(fmt.Sprint(n.judgeName, "/norm", i+1), n.gains)
		} else {
			x = x.Conv(name, n.Width<<i, 5, nn.Stride(2), n.weights)
		}
		x = x.LeakyReLU(0.2)
	}
	return x.Flatten().Dense(n.judgeName+"/score", 1, n.weights)
}

// fakes returns as many fresh images as there are in a batch.
func (n gan) fakes(batch nn.Tensor) nn.Tensor {
	if n.Kind == dcgan {
		return n.generate(signed(batch.Graph().RandomUniform(batch.Size(0), n.Latent)))
	}
	return n.generate(batch.Graph().RandomNormal(batch.Size(0), n.Latent))
}

func (n gan) design(training ...nn.Option) (design, error) {
	if n.Depth == 0 {
		for n.Depth = 1; n.Depth < 5 && n.halves(n.Depth+1) && min(n.Shape.Width, n.Shape.Height)>>(n.Depth+1) >= 4; {
			n.Depth++
		}
	}
	if err := n.checkHalves(n.Depth); err != nil {
		return design{}, err
	}
	return design{
		input:    n.Latent,
		forward:  func(z nn.Tensor) nn.Tensor { return n.generate(z).Add(1).Mul(0.5) },
		training: append(training, nn.Examples(n.Shape)),
		layers:   slices.Insert(numbered("stage", n.Depth-1), 0, "stage0"),
	}, nil
}

func designDCGAN(s *settings) (design, error) {
	n := ganOf(s)
	discriminator := func(x, _ nn.Tensor) nn.Tensor {
		return nn.DiscriminatorLoss(n.judge(signed(x)), n.judge(n.fakes(x).Detach()))
	}
	generator := func(x, _ nn.Tensor) nn.Tensor { return nn.GeneratorLoss(n.judge(n.fakes(x))) }
	return n.design(
		nn.Objective{Name: "discriminator", Loss: discriminator, Trains: []string{"discriminator"}},
		nn.Objective{Name: "generator", Loss: generator, Trains: []string{"generator"}},
		nn.Adam(2e-4).Betas(0.5, 0.999).WeightDecay(1e-5), nn.BatchSize(128), nn.Epochs(25),
	)
}

func designWGANGP(s *settings) (design, error) {
	n := ganOf(s)
	critic := func(x, _ nn.Tensor) nn.Tensor {
		genuine, fakes := signed(x), n.fakes(x).Detach()
		scores := n.judge(nn.Concat(0, genuine, fakes)).Split(0, 2)
		distance := nn.WassersteinLoss(scores[0], scores[1]).Neg().Report("distance")
		return nn.GradientPenalty(n.judge, genuine, fakes).Mul(10).Sub(distance)
	}
	generator := func(x, _ nn.Tensor) nn.Tensor { return n.judge(n.fakes(x)).Mean().Neg() }
	return n.design(
		nn.Objective{Name: "critic", Loss: critic, Trains: []string{"critic"}, Turns: 5},
		nn.Objective{Name: "generator", Loss: generator, Trains: []string{"generator"}},
		nn.Adam(1e-4).Betas(0, 0.9), nn.BatchSize(64), nn.Steps(200_000),
	)
}

const maxLatentValues = 1 << 27

// Latents draws vectors from the distribution that a GAN was trained on, one in each row. More of
// them from the same seed begin with the same rows.
func (m *Model) Latents(count, seed int) (*mat.Dense, error) {
	if err := m.require("Latents", dcgan, wganGP); err != nil {
		return nil, err
	}
	if most := maxLatentValues / m.settings.Latent; count < 1 || count > most {
		return nil, fmt.Errorf("the count is from 1 to %d, not %d", most, count)
	}
	random, values := rand.New(rand.NewPCG(uint64(seed), 0)), make([]float64, count*m.settings.Latent)
	for i := range values {
		if m.settings.Kind == dcgan {
			values[i] = 2*random.Float64() - 1
		} else {
			values[i] = random.NormFloat64()
		}
	}
	return mat.NewDense(count, m.settings.Latent, values), nil
}

// Generate returns a GAN's images for [Model.Latents].
func (m *Model) Generate(ctx context.Context, count, seed int) (*imageset.Set, error) {
	if err := m.require("Generate", dcgan, wganGP); err != nil {
		return nil, err
	}
	latents, err := m.Latents(count, seed)
	if err != nil {
		return nil, err
	}
	return m.Images(ctx, latents)
}

// Judge returns the images' factors and the "score" that a GAN's discriminator or critic gives each.
// The higher it is, the more genuine the image looks. A discriminator's score is a logit.
func (m *Model) Judge(ctx context.Context, images *imageset.Set) (*table.Table, error) {
	if err := m.require("Judge", dcgan, wganGP); err != nil {
		return nil, err
	}
	return m.measure(ctx, images, "score", func(x nn.Tensor) nn.Tensor { return ganOf(&m.settings).judge(signed(x)) })
}
