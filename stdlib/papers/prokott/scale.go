package prokott

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/render"
	"github.com/sheen-lab/sheen/stdlib/study"
	"github.com/sheen-lab/sheen/stdlib/texture"
)

// A Scale holds the sizes at which the notebooks redo the paper. Change any of them at will.
type Scale struct {
	Name   string
	Folder string // for studies, responses and findings
	// Download lets the ImageNet weights and the authors' record be sought on their servers, for three seconds
	// each. While SHEEN_DATA is set they are sought only there.
	Download bool

	World   World // for the classifiers
	Distant World // for the DCGANs
	Series  Series
	Size    int // the side of an image for the classifiers
	Shown   int // for people

	// These count images of each class.
	Random     int // in the first experiment
	Sitting    int // that one observer screens
	Candidates int // in each of five bins
	Diagnostic int // in each of three bins
	Samples    int // from each source, in the triangle experiment

	Crowd int // observers of the candidates

	Linear   int // images for the linear models
	Halvings int
	Texture  *texture.Model

	StandInSteps        int
	Trained, Pretrained Heads // on the stand-in, and on the ImageNet networks
	Search              Search
	GANs                GANs
}

// Heads says how read-outs are trained.
type Heads struct {
	Instances  int
	Validation int // the most images that check one
	Training   []nn.Option
	// Bases names the ImageNet networks to look for, and Side is the size of their input, or 0 for the paper's.
	Bases []string
	Side  int
}

// Search bounds the search over CNNs.
type Search struct {
	Depths      []int
	Trials      int // at each depth
	InFlight    int // of those, together; with 1 the search can be repeated exactly
	MostFilters int
	Kernels     []float64
	// So many blocks pool. Each further one follows from FirstPlace to all of those poolings.
	Poolings, FirstPlace int
	Batch, Steps         int // the most steps, since training may stop early
	CheckEvery           int
}

// GANs says how the ten DCGANs are trained.
type GANs struct {
	Size, Width, Batch, Steps int
	Rate                      float64
	Average                   float64 // as in [nn.Average]
}

// At returns the scale "test", "laptop" or "paper".
func At(name string) (Scale, error) {
	s := Scale{Name: name, Folder: "prokott-" + name, Download: name != "test", World: Classifier(), Distant: DCGAN(), Series: Manipulations()}
	switch name {
	case "paper":
		s.Size, s.Shown = paperSize, paperSize
		s.Random, s.Sitting, s.Candidates, s.Diagnostic, s.Samples, s.Crowd = 150, 750, 50, 10, 75, 99
		s.Linear, s.Halvings, s.Texture = 148_922, 10, texture.Color(4, 4, 7)
		s.StandInSteps, s.Trained = 40_000, Heads{Instances: 5, Validation: 14_892}
		s.Pretrained = Heads{Instances: 5, Validation: 14_892, Bases: []string{"AlexNet", "VGG16"}}
		s.Search = Search{[]int{1, 2, 3, 4, 5, 6, 7, 8, 12}, 300, 4, 128, []float64{3, 5, 7, 9, 11}, 6, 0, 128, 30 * (134_030 / 128), 100}
		s.GANs = GANs{paperSize, 64, 128, 25 * (93_815 / 128), 2e-4, 0}
	case "laptop":
		s.Size, s.Shown = 32, paperSize
		s.World.Scenes, s.World.Samples = 4000, 8
		s.Distant = vases(s.Distant, 1500)
		s.Series.World.Scenes, s.Series.World.Samples, s.Series.ReducedFrom = 40, 4, paperSize
		s.Random, s.Sitting, s.Candidates, s.Diagnostic, s.Samples, s.Crowd = 150, 150, 50, 10, 75, 99
		s.Linear, s.Halvings, s.Texture = 1600, 10, texture.Color(3, 4, 3)
		s.StandInSteps, s.Trained = 2000, Heads{Instances: 5, Validation: 1000, Training: briefly(400)}
		s.Pretrained = Heads{Instances: 3, Validation: 200, Training: briefly(40), Bases: []string{"AlexNet", "VGG16"}, Side: 64}
		s.Search = Search{[]int{1, 2, 3, 4, 5, 6, 7, 8, 12}, 24, 1, 24, []float64{3, 5, 7}, 4, 1, 32, 400, 400}
		s.GANs = GANs{64, 16, 16, 6000, 6e-4, 0.995}
	case "test":
		s.Size, s.Shown = 16, 16
		s.World.Scenes, s.World.Samples = 320, 1
		s.World.Meshes, s.World.Probes = s.World.Meshes[:8], s.World.Probes[:2]
		s.Distant = vases(s.Distant, 12)
		s.Distant.Probes, s.Distant.Samples = s.World.Probes[:1], 1
		s.Series.World = s.World
		s.Series.World.Name, s.Series.World.Scenes, s.Series.World.Probes = Manipulations().World.Name, 1, s.World.Probes[:1]
		s.Random, s.Sitting, s.Candidates, s.Diagnostic, s.Samples, s.Crowd = 8, 12, 4, 2, 4, 9
		s.Linear, s.Halvings, s.Texture = 40, 1, texture.Color(2, 2, 3)
		s.StandInSteps, s.Trained = 4, Heads{Instances: 2, Validation: 40, Training: briefly(2)}
		s.Pretrained = Heads{Instances: 2, Validation: 8, Training: briefly(2), Bases: []string{"AlexNet"}, Side: 64}
		s.Search = Search{[]int{1, 2, 3, 5}, 5, 1, 6, []float64{3, 5}, 3, 1, 8, 10, 10}
		s.GANs = GANs{32, 2, 4, 2, 1e-3, 0}
	default:
		return s, fmt.Errorf(`prokott: the scale is "test", "laptop" or "paper", not %q`, name)
	}
	return s, nil
}

// briefly trains a read-out with Adam, since the paper's slow descent gets nowhere in so few steps.
func briefly(steps int) []nn.Option {
	return []nn.Option{nn.Adam(0.003).Cosine(steps), nn.BatchSize(32), nn.Steps(steps), nn.CheckEvery(steps)}
}

// vases narrows a world to what a small GAN can learn in a minute.
func vases(w World, scenes int) World {
	w.Meshes = slices.DeleteFunc(slices.Clone(w.Meshes), func(m *render.Mesh) bool { return !strings.HasPrefix(m.Name(), "vase") })
	w.Probes = slices.Concat(w.Probes[:4], w.Probes[24:26])
	w.Scenes, w.Samples, w.Dimming, w.Elevation = scenes, 8, 1, render.Between(5, 35)
	return w
}

// Training is what every searched network's training has in common. Its optimiser is searched.
func (s Search) Training() []nn.Option {
	return []nn.Option{nn.Labels("gloss"), nn.BatchSize(s.Batch), nn.Steps(s.Steps), nn.CheckEvery(s.CheckEvery)}
}

// Pools says which blocks of a CNN pool. Each of the places stands for a block that does not, and is the
// number of poolings before it.
func Pools(depth int, places ...int) models.Option {
	blocks := []int{}
	for pooling := 1; pooling <= depth-len(places); pooling++ {
		block := pooling
		for _, place := range places {
			if place < pooling {
				block++
			}
		}
		blocks = append(blocks, block)
	}
	return models.PoolAfter(blocks...)
}

func (g GANs) training() []nn.Option {
	return []nn.Option{nn.Rate(g.Rate), nn.BatchSize(g.Batch), nn.Steps(g.Steps), nn.Average(g.Average)}
}

// Job trains a DCGAN on some images. The settings are those of [study.Train], and win over the scale's.
func (g GANs) Job(images *imageset.Set, settings ...any) study.Jobs {
	return study.Train("DCGAN", images, models.Width(g.Width), g.training(), settings)
}
