package study

import (
	"context"
	"fmt"
	"os"

	"github.com/sheen-lab/sheen/stdlib/cache"
	"github.com/sheen-lab/sheen/stdlib/data"
	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
)

// A describer writes jobs down, and does once what they have in common.
type describer struct {
	folder    store.Folder
	sets      map[*imageset.Set]string
	notebooks map[string]*notebookCode
	files     map[string]string
	records   map[string]*data.Record
	done      map[any]bool
}

func once[K comparable, V any](known map[K]V, key K, find func() (V, error)) (V, error) {
	value, ok := known[key]
	if ok {
		return value, nil
	}
	value, err := find()
	if err == nil {
		known[key] = value
	}
	return value, err
}

func (d *describer) do(key any, work func() error) error {
	_, err := once(d.done, key, func() (bool, error) { return true, work() })
	return err
}

// A described job is checked, and nothing of it has been written yet.
type described struct {
	store.Entry
	spec   store.Spec
	supply func() error // puts all that it needs where a node will find it
}

// Keys checks the jobs, and returns the name of the folder that each would have in a study. Two jobs have
// the same key if they would have the same result. Nothing is written.
func (jobs Jobs) Keys(ctx context.Context, study string) ([]string, error) {
	s, err := named(study)
	if err != nil {
		return nil, err
	}
	all, err := describe(ctx, s.folder, jobs)
	keys := make([]string, len(all))
	for i, d := range all {
		keys[i] = string(d.Key)
	}
	return keys, err
}

func describe(ctx context.Context, folder store.Folder, jobs Jobs) ([]described, error) {
	d := &describer{
		folder: folder, sets: map[*imageset.Set]string{}, notebooks: map[string]*notebookCode{},
		files: map[string]string{}, records: map[string]*data.Record{}, done: map[any]bool{},
	}
	all := make([]described, jobs.Len())
	for i, j := range jobs.list {
		how := d.describeTraining
		if j.notebook != "" {
			how = d.describeNotebook
		}
		spec, supply, err := how(ctx, j)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", title(i, j.factors), err)
		}
		all[i] = described{store.Entry{Key: spec.Key(), Factors: j.factors}, spec, supply}
	}
	return all, nil
}

func (d *describer) describeTraining(ctx context.Context, j job) (store.Spec, func() error, error) {
	plan, validation, err := models.NewPlan(j.kind, j.images, j.model, j.training)
	if err != nil {
		return store.Spec{}, nil, err
	}
	spec := &store.Training{Plan: plan, Images: d.digest(j.images), Validation: d.digest(validation)}
	return store.Spec{Train: spec}, func() error {
		if err := d.keep(ctx, j.images); err != nil || validation == nil {
			return err
		}
		return d.keep(ctx, validation)
	}, nil
}

func (d *describer) digest(images *imageset.Set) string {
	if images != nil && d.sets[images] == "" {
		d.sets[images] = images.Pass(img.Picture).Digest()
	}
	return d.sets[images]
}

// keep copies images into the study, since the cache may be pruned, or be on a disk that nodes do not see.
func (d *describer) keep(ctx context.Context, images *imageset.Set) error {
	return cache.Produce(ctx, d.folder.Data(d.digest(images)), cache.Afresh(func(staging string) error {
		return images.Pass(img.Picture).Save(ctx, staging)
	}))
}

// supply readies the jobs that may yet have to run.
func supply(ctx context.Context, folder store.Folder, jobs []described) error {
	if err := os.MkdirAll(folder.Data(""), 0o777); err != nil {
		return err
	}
	for i, j := range jobs {
		if outcome, _ := folder.Job(j.Key).Outcome(); hasResult(outcome.State) {
			continue
		}
		if err := j.supply(); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return fmt.Errorf("%s: %w", title(i, j.Factors), err)
		}
	}
	return nil
}
