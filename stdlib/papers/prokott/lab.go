package prokott

import (
	"context"
	"fmt"
	"hash/crc32"
	"path/filepath"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/psy"
	"github.com/sheen-lab/sheen/stdlib/render"
	"github.com/sheen-lab/sheen/stdlib/table"
)

const simulated = "simulated"

// A Lab puts images of a scale's World before observers, through package psy.
type Lab struct {
	Scale Scale
	// Observers is "simulated", "here" or "class", as for [psy.Experiment.Observe]. People's answers are kept in
	// the scale's folder.
	Observers string
	// Observer stands in for people. By default it goes by the brightest reflection alone: a factor of the
	// scene, which no model is given. Online it has three times the noise.
	Observer psy.Observer

	images *imageset.Set
}

// Lab returns a lab for a set of the scale's World.
func (s Scale) Lab(observers string, images *imageset.Set) *Lab {
	return &Lab{Scale: s, Observers: observers, images: images, Observer: psy.Observer{
		Sees: "log2(weight * glare)", Criterion: -1, Noise: 1.2, Lapse: 0.02, NoObject: "coverage > 0.85",
	}}
}

// stimuli returns the images that a table lists. People see their scenes traced again, at the size Shown.
func (l *Lab) stimuli(ctx context.Context, listed *table.Table) (images *imageset.Set, err error) {
	if err := l.images.Check(); err != nil {
		return nil, err
	}
	images = l.images.Join(listed.Select("image").With("listed", true), "image").Filter("listed")
	if l.Observers == simulated || l.Scale.Shown == l.images.Shape().Width {
		return images, nil
	}
	return l.Scale.Enlarge(ctx, images)
}

// Enlarge traces some images of the scale's World again, at the size Shown. They keep their order and factors.
// A view on the limit of coverage may be refused at one size only; that image is then merely magnified.
func (s Scale) Enlarge(ctx context.Context, images *imageset.Set) (large *imageset.Set, err error) {
	if err := images.Check(); err != nil {
		return nil, err
	}
	err = attempt(func() error {
		var scenes, rows []int
		for i := range images.Len() {
			image := images.Factors.Row(i)
			scenes, rows = append(scenes, int(image.Float("scene"))), append(rows, 2*i)
			if image.Text("gloss") == "low" {
				rows[i]++
			}
		}
		world := s.World
		world.Samples = max(world.Samples, Classifier().Samples)
		twins, err := render.Set(ctx, world, render.Only(scenes...), render.Size(s.Shown))
		if err != nil {
			return err
		}
		twins = twins.Take(rows...)
		pictures := make([]*img.Image, len(rows))
		for i := range pictures {
			source := twins
			if twins.Factors.Row(i).Float("turn") != images.Factors.Row(i).Float("turn") {
				source = images
			}
			if pictures[i], err = source.At(i); err != nil {
				return err
			}
			pictures[i] = pictures[i].Resize(s.Shown, s.Shown)
		}
		if large, err = imageset.Of(pictures...); err == nil {
			large.Factors = images.Factors
		}
		return err
	})
	return large, err
}

func (l *Lab) folder(sitting string) string {
	return filepath.Join(l.Scale.Folder, "responses", sitting)
}

// observe shows people twelve large examples first, from scenes of their own.
func (l *Lab) observe(ctx context.Context, sitting string, experiment *psy.Experiment, count int, standIn psy.Observer) (*table.Table, error) {
	if l.Observers == "here" || l.Observers == "class" {
		examples, err := render.Set(ctx, l.Scale.World, render.Count(6), render.Size(4*l.Scale.Shown), render.Seed(1))
		if err != nil {
			return nil, err
		}
		experiment = experiment.Examples(examples, "gloss")
	}
	standIn.Seed += int(crc32.ChecksumIEEE([]byte(sitting))) // other observers in each sitting
	experiment = experiment.Title("Gloss, part "+sitting).Background(0).Labels("low gloss", "high gloss")
	return experiment.Observe(ctx, l.Observers, count, l.folder(sitting), standIn)
}

// Classify runs the sittings of a [Scale.Round], one after another. The result has a row for each trial:
// round, observer, image, gloss, response (true for high gloss) and no_object.
func (l *Lab) Classify(ctx context.Context, round *table.Table) (answers *table.Table, err error) {
	err = attempt(func() error {
		var parts []*table.Table
		for _, sitting := range round.GroupBy("round", "sitting").Tables() {
			images, err := l.stimuli(ctx, sitting)
			if err != nil {
				return err
			}
			about := sitting.Row(0)
			experiment := psy.YesNo(images).Ask("Is this object of low or of high gloss?").NoObject().Repeats(int(about.Float("repeats")))
			given, err := l.observe(ctx, about.Text("round")+"-"+about.Text("sitting"), experiment, int(about.Float("observers")), l.Observer)
			if err != nil {
				return err
			}
			parts = append(parts, given.With("round", about.Text("round")).Select("round", "observer", "image", "gloss", "response", "no_object"))
		}
		answers = table.Stack(parts...)
		return nil
	})
	return answers, err
}

// Catches stands in for the paper's two photographs: a silver pot for its teapot, and a sandy lump for its sandcastle.
func Catches(ctx context.Context, size int) (*imageset.Set, error) {
	exactly, shapes, room := render.Exactly, []*render.Mesh{render.Shape(18), render.Shape(0)}, render.Indoor(0)
	var sets []*imageset.Set
	for i, material := range []render.MaterialRange{
		{Name: "high", Specular: exactly(0.95)},
		{Name: "low", Red: exactly(0.75), Green: exactly(0.6), Blue: exactly(0.35)},
	} {
		set, err := render.Set(ctx, render.ObjectWorld{
			Meshes: shapes[i : i+1], Probes: []*render.Probe{room}, Materials: []render.MaterialRange{material},
			Elevation: exactly(15), Denoise: true,
		}, render.Count(1), render.Size(size))
		if err != nil {
			return nil, err
		}
		sets = append(sets, set)
	}
	return imageset.Stack(ctx, sets...)
}

// Rate has the scale's Crowd rate the candidates from 1 to 5, among two [Catches]. The result has a row for each
// trial, also of those who gave up: observer, image, response, catch and correct. Of a simulated crowd a sixth
// only guesses, and another sixth gives up halfway.
func (l *Lab) Rate(ctx context.Context, candidates *table.Table) (ratings *table.Table, err error) {
	err = attempt(func() error {
		images, err := l.stimuli(ctx, candidates)
		if err != nil {
			return err
		}
		catches, err := Catches(ctx, images.Shape().Width)
		if err != nil {
			return err
		}
		experiment := psy.Rating(images, 5).Ask("How glossy is this object?").Catch(catches.Take(0), 4, 5).Catch(catches.Take(1), 1, 2)
		if l.Observers == simulated {
			ratings, err = l.simulateCrowd(ctx, experiment, images.Len())
		} else if _, err = l.observe(ctx, "crowd", experiment, l.Scale.Crowd, l.Observer); err == nil {
			ratings, err = psy.Responses(l.folder("crowd"))
		}
		if err == nil {
			ratings = ratings.Select("observer", "image", "response", "catch", "correct")
		}
		return err
	})
	return ratings, err
}

func (l *Lab) simulateCrowd(ctx context.Context, experiment *psy.Experiment, images int) (*table.Table, error) {
	online := l.Observer
	online.Noise *= 3
	sixth := l.Scale.Crowd / 6
	var parts []*table.Table
	for _, kind := range []struct {
		name          string
		count, trials int
		lapse         float64
	}{
		{"careful", l.Scale.Crowd - 2*sixth, images + 2, online.Lapse},
		{"guessing", sixth, images + 2, 1},
		{"leaving", sixth, images / 2, online.Lapse},
	} {
		if online.Lapse = kind.lapse; kind.count == 0 && len(parts) > 0 {
			break
		}
		given, err := l.observe(ctx, kind.name, experiment, kind.count, online)
		if err != nil {
			return nil, err
		}
		parts = append(parts, given.Filter(fmt.Sprint("trial <= ", kind.trials)))
	}
	return table.Stack(parts...), nil
}

// Ratings returns the [Responses] in a file. With no file it repeats what the first notebook does with
// simulated observers, from round 1.1 to the crowd's exclusions, so that a later one can be run alone.
func (s Scale) Ratings(ctx context.Context, images *imageset.Set, file string) (*table.Table, error) {
	ratings, err := s.unchecked(ctx, images, file)
	if err != nil {
		return nil, err
	}
	return Responses(images, ratings)
}

func (s Scale) unchecked(ctx context.Context, images *imageset.Set, file string) (*table.Table, error) {
	if file != "" {
		return table.Read(file)
	}
	if err := images.Check(); err != nil {
		return nil, err
	}
	lab, answers := s.Lab(simulated, images), []*table.Table(nil)
	for _, name := range rounds {
		round, err := s.Round(name, images.Factors, answers...)
		if err != nil {
			return nil, err
		}
		given, err := lab.Classify(ctx, round)
		if err != nil {
			return nil, err
		}
		answers = append(answers, given)
	}
	candidates, err := s.Shortlist(answers...)
	if err != nil {
		return nil, err
	}
	ratings, err := lab.Rate(ctx, candidates)
	if err != nil {
		return nil, err
	}
	crowd, err := Exclusions(ratings, candidates.Len())
	if err != nil {
		return nil, err
	}
	return ratings.SemiJoin(crowd.Filter(`verdict == "kept"`), "observer"), nil
}
