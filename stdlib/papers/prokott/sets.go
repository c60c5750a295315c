package prokott

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/render"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Images returns the pictures in a folder at the scale's Size, or with no folder its World. Each must have the
// "gloss" high or low: in a table of factors, as [imageset.Open] reads it, or as the name of its subfolder.
func (s Scale) Images(ctx context.Context, folder string) (*imageset.Set, error) {
	if folder == "" {
		return render.Set(ctx, s.World, render.Size(s.Size))
	}
	images, err := imageset.Open(ctx, folder, imageset.Size(s.Size))
	if err != nil {
		return nil, err
	}
	if !images.Factors.Has("gloss") {
		images = images.WithFactors(images.Factors.Derive("gloss", `lower(split(file, "/", -2))`).Select("gloss"))
	}
	if odd := images.Factors.Filter(`!coalesce(in(text(gloss), "high", "low"), false)`); odd.Len() > 0 {
		return nil, fmt.Errorf(`prokott: the gloss of %s is not "high" or "low"; give it in factors.csv, or as the name of its subfolder`, odd.Row(0).Text("file"))
	}
	return images, nil
}

// Sets are what a model learns from, and what it is scored on.
type Sets struct {
	Training, Validation *imageset.Set
	Judged               *imageset.Set // with the "rating", "bin" and "set" of [Scale.Choose]
	Responses            *table.Table  // to the diagnostic images
}

// Sets takes [Scale.Images] and [Scale.Ratings] through [Scale.Choose] and [Split]. Every response must be
// from 1 to 5. The first so many images for training or validation are a fair sample of them.
func (s Scale) Sets(ctx context.Context, folder, ratings string) (sets Sets, err error) {
	images, err := s.Images(ctx, folder)
	if err != nil {
		return sets, err
	}
	responses, err := s.Ratings(ctx, images, ratings)
	if err != nil {
		return sets, err
	}
	if off := responses.Filter("response < 1 || response > 5"); off.Len() > 0 {
		return sets, fmt.Errorf("prokott: observer %s has the response %g; rescale the responses to run from 1 to 5, and leave a missing one empty",
			off.Row(0).Text("observer"), off.Row(0).Float("response"))
	}
	rated, err := Rated(images, responses)
	if err != nil {
		return sets, err
	}
	chosen, err := s.Choose(rated.Factors)
	if err != nil {
		return sets, err
	}
	parts, err := Split(images.Factors, rated.Factors)
	if err != nil {
		return sets, err
	}
	// By position, so that no rating enters the digest by which a trained network is known.
	part := func(name string) *imageset.Set {
		var rows []int
		for i, of := range parts.Col("part").Texts() {
			if of == name {
				rows = append(rows, i)
			}
		}
		if folder != "" { // whose files often come one class after the other
			rand.New(rand.NewPCG(0, 0)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		}
		return images.Take(rows...)
	}
	if sets.Training, sets.Validation = part("training"), part("validation"); sets.Validation.Len() == 0 {
		return Sets{}, fmt.Errorf("prokott: only %d images are left to learn from, once the rated ones and their twins are withheld", sets.Training.Len())
	}
	err = attempt(func() error {
		sets.Judged = images.Join(chosen.Drop("gloss"), "image").Filter("!missing(set)")
		sets.Responses = responses.SemiJoin(chosen.Where("set", "diagnostic"), "image")
		return nil
	})
	return sets, err
}
