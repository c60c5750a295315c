package storrs

import (
	"fmt"
	"math"
	"strconv"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/study"
)

// A Scale holds the sizes at which the notebooks redo the paper. Change any of them at will.
type Scale struct {
	Name   string
	Folder string // for studies, responses and findings

	Size  int // the side of an image for the networks that we train
	Large int // for texture statistics and the object DNN
	Shown int // for observers

	Training   int // images to learn from
	Probes     int // other images, to decode
	Instances  int // of each main network
	Few        int // instances of networks for other training sets
	Candidates int // sequences, or pairs in each group, to choose stimuli from
	Observers  int

	Unsupervised, Supervised, Plain Network
}

// A Network is a kind of [models.Model], its size, and how it is trained.
type Network struct {
	Kind                     string
	Width, Depth, Components int // 0 where the kind has none
	Batch, Steps             int
	Rate                     float64
	Fade                     float64 // the share of the rate that is lost at each step
}

// At returns the scale "test", "laptop" or "paper".
func At(name string) (Scale, error) {
	s := Scale{Name: name, Folder: "storrs-" + name}
	switch name {
	case "paper":
		s.Size, s.Large, s.Shown = networkSize, 256, renderedSize
		s.Training, s.Probes, s.Instances, s.Few, s.Candidates, s.Observers = 9000, 10_000, 10, 5, 200, 20
		s.Unsupervised = Network{"PixelVAE", 64, 3, 12, 15, 200 * (9000 / 15), 0.001, 5e-6}
		s.Supervised = Network{"ResNet", 56, 3, 0, 32, 21 * (9000 / 32), 0.001, 5e-5}
		s.Plain = Network{"Autoencoder", 64, 4, 0, 32, 1000 * (9000 / 32), 0.001, 0}
	case "laptop":
		s.Size, s.Large, s.Shown = 32, 64, 400
		s.Training, s.Probes, s.Instances, s.Few, s.Candidates, s.Observers = 4000, 3000, 10, 3, 200, 20
		s.Unsupervised = Network{"CompactVAE", 16, 2, 3, 16, 1000, 0.005, 2e-3}
		s.Supervised = Network{"ResNet", 8, 2, 0, 8, 2500, 0.03, 8e-4}
		s.Plain = Network{"Autoencoder", 32, 4, 0, 16, 800, 0.002, 0}
	case "test":
		s.Size, s.Large, s.Shown = 16, 64, 16
		s.Training, s.Probes, s.Instances, s.Few, s.Candidates, s.Observers = 64, 120, 2, 2, 12, 3
		s.Unsupervised = Network{"CompactVAE", 4, 1, 3, 8, 8, 0.005, 2e-3}
		s.Supervised = Network{"ResNet", 4, 1, 0, 8, 8, 0.05, 1.5e-3}
		s.Plain = Network{"Autoencoder", 8, 4, 0, 8, 8, 0.002, 0}
	default:
		return s, fmt.Errorf(`storrs: the scale is "test", "laptop" or "paper", not %q`, name)
	}
	return s, nil
}

func (n Network) architecture() []models.Option {
	options := []models.Option{models.Width(n.Width), models.Depth(n.Depth)}
	if n.Components > 0 {
		options = append(options, models.Components(n.Components))
	}
	return options
}

// training gives each kind the optimiser that it has in package models, at this rate and decay.
func (n Network) training() []nn.Option {
	optimizer := nn.Adam(n.Rate)
	switch n.Kind {
	case "PixelVAE":
		optimizer = optimizer.Betas(0.95, 0.9995).EpsilonInsideRoot()
	case "CompactVAE":
		optimizer = optimizer.Warmup(50).Clip(5)
	case "ResNet":
		optimizer = nn.SGD(n.Rate).Momentum(0.9).WeightDecay(2e-4, "*.weight", "code", "output")
	}
	return []nn.Option{optimizer.Decay(1 - n.Fade), nn.BatchSize(n.Batch), nn.Steps(n.Steps)}
}

// Job trains the network on some images. The settings are those of [study.Train], and win over the network's.
func (n Network) Job(images *imageset.Set, settings ...any) study.Jobs {
	return study.Train(n.Kind, images, n.architecture(), n.training(), settings)
}

// Untrained returns the networks that so many instances of [Network.Job] start from.
func (n Network) Untrained(shape imageset.Shape, instances int) ([]*models.Model, error) {
	networks := make([]*models.Model, instances)
	for i := range networks {
		var err error
		if networks[i], err = models.New(n.Kind, shape, append(n.architecture(), models.Seed(i+1))...); err != nil {
			return nil, err
		}
	}
	return networks, nil
}

// MainJobs trains every instance of the two networks, with the factor "model" as in [Models]. Only the
// ResNet is given the labels.
func (s Scale) MainJobs(images *imageset.Set) study.Jobs {
	return s.Unsupervised.Job(images).With("model", "pixelvae").
		And(s.Supervised.Job(images, nn.Labels("gloss")).With("model", "resnet")).Instances(s.Instances)
}

// DietJobs trains the unsupervised network on images of [Continuous] and of [HigherVariation], and a
// ResNet to give the specular reflectance of the first, at a tenth of its usual rate.
func (s Scale) DietJobs(continuous, varied *imageset.Set) study.Jobs {
	regressor := s.Supervised
	optimizer := nn.SGD(regressor.Rate/10).Momentum(0.9).Decay(1-regressor.Fade/5).WeightDecay(1e-6, "*.weight", "code", "output")
	return s.Unsupervised.Job(continuous).With("model", "pixelvae_continuous").Instances(s.Few).And(
		s.Unsupervised.Job(varied).With("model", "pixelvae_high_variation").Instances(1),
		regressor.Job(continuous, models.Regression(), nn.Targets("specular"), optimizer).With("model", "resnet_regression").Instances(s.Few))
}

// VariantJobs trains the paper's 28 variants once each. Each setting stands to this scale's as the
// paper's does to its main network's, so the factor "label" has the paper's value, and "width", "depth",
// "components", "batch", "rate" and "fade" have ours.
func (s Scale) VariantJobs(images *imageset.Set) study.Jobs {
	paper, _ := At("paper")
	var jobs study.Jobs
	add := func(family string, m model, n Network, settings ...any) {
		jobs = jobs.And(n.Job(images, settings...).With("model", m.key).With("family", family).With("label", m.label).
			With("width", n.Width).With("depth", n.Depth).With("components", n.Components).
			With("batch", n.Batch).With("rate", n.Rate).With("fade", n.Fade))
	}
	for i, m := range pixelVAEVariantModels() {
		v := pixelVAEVariants[i]
		n := s.Unsupervised.like(v, paper.Unsupervised)
		n.Components = inProportion(n.Components, v.size, paper.Unsupervised.Components)
		n.Fade *= n.Rate / s.Unsupervised.Rate // the authors' decay is a share of the rate
		add("PixelVAE", m, n)
	}
	for i, m := range resNetVariantModels() {
		v := resNetVariants[i]
		n := s.Supervised.like(v, paper.Supervised)
		n.Batch = inProportion(n.Batch, v.size, paper.Supervised.Batch)
		add("ResNet", m, n, nn.Labels("gloss"))
	}
	return jobs.Instances(1)
}

func inProportion(ours, changed, usual int) int {
	return max(1, int(math.Round(float64(ours*changed)/float64(usual))))
}

// like changes a network as a variant changes the paper's.
func (n Network) like(v variant, paper Network) Network {
	rate, _ := strconv.ParseFloat(v.rate, 64) // a test reads them all
	decay, _ := strconv.ParseFloat(v.decay, 64)
	if n != paper && v.units != paper.Depth { // the paper's ResNets of other depths have ten times the rate, which kills small ones
		rate, decay = paper.Rate, 1
	}
	n.Width, n.Depth = inProportion(n.Width, v.maps, paper.Width), max(1, n.Depth+v.units-paper.Depth)
	n.Rate, n.Fade = n.Rate*(rate/paper.Rate), n.Fade*decay
	return n
}
