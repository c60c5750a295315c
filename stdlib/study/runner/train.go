package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"strings"
	"time"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
	"github.com/sheen-lab/sheen/stdlib/table"
)

const tellPeriod, logPeriod = 2 * time.Second, 5 * time.Minute

func (a *attempt) train(ctx context.Context, spec *store.Training) error {
	model, err := spec.New()
	if err != nil {
		return err
	}
	images, err := a.openImages(ctx, spec.Images)
	if err != nil {
		return err
	}
	options := []nn.Option{spec.Training, nn.Checkpoint(a.job.Path(store.ModelName)), nn.Quiet(), nn.OnStep(a.follower())}
	if spec.Validation != "" {
		validation, err := a.openImages(ctx, spec.Validation)
		if err != nil {
			return err
		}
		options = append(options, nn.Validation(validation))
	}
	halves, _ := fs.Glob(os.DirFS(string(a.job)), "."+store.ModelName+"*") // of saves that were killed; the pattern is valid
	for _, half := range halves {
		_ = os.Remove(a.job.Path(half)) // it only wastes room
	}
	_, failure := nn.Train(ctx, model, images, options...)
	if failure != nil && !errors.Is(failure, nn.ErrNotFinite) {
		return failure
	}
	history := model.History()
	if err := history.Write(a.job.Path(store.HistoryName)); err != nil {
		return err
	}
	if err := summarise(history, model.Device()).Write(a.job.Path(store.RowsName)); err != nil {
		return err
	}
	return failure
}

func (a *attempt) openImages(ctx context.Context, digest string) (*imageset.Set, error) {
	images, err := imageset.Open(ctx, a.folder.Data(digest))
	if err == nil && images.Digest() != digest {
		err = fmt.Errorf("%s no longer holds the images that the job was given; remove it and start the study again", a.folder.Data(digest))
	}
	return images, err
}

// follower returns a function that passes on some of training's steps.
func (a *attempt) follower() func(step, total int) {
	var told, logged time.Time
	return func(step, total int) {
		a.progress.Step, a.progress.Total = step, total
		if time.Since(logged) > logPeriod {
			logged = time.Now()
			log.Printf("at step %d of %d", step, total)
		}
		if time.Since(told) > tellPeriod {
			told = time.Now()
			a.tell()
		}
	}
}

// summarise returns the last row of a history, with the least value of its first validation loss.
func summarise(history *table.Table, device string) *table.Table {
	if history.Len() == 0 {
		return table.New(table.Texts("device", device))
	}
	row := history.Tail(1)
	for _, name := range history.Names() {
		if strings.HasPrefix(name, "validation_") {
			row = row.Put(history.Summarise("least_"+name, fmt.Sprintf("min(col(%q))", name)).Columns()...)
			break
		}
	}
	return row.With("device", device)
}
