package nn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/sheen-lab/sheen/stdlib/cache"
	"github.com/sheen-lab/sheen/stdlib/internal/fingerprint"
	"github.com/sheen-lab/sheen/stdlib/table"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// Train trains a model, on a GPU if there is one, and shows the device, the loss and the time left as it goes.
//
// [Epochs] and [Steps] count the whole run. So the same call again finishes a run that was
// interrupted and adds nothing to one that is complete, and more epochs go on from where it is, to
// the same bits as if it had never stopped. Other data, or another loss, optimiser, batch size or
// seed, begin a new run from the weights that the model has by then.
//
// Runs are cached by all of that and by their starting weights, also while they are unfinished.
//
// The history has a row for each epoch or [CheckEvery], and for the last step. Its columns are
// "epoch", "step", the mean since the last row of each loss and report, and their values on the
// [Validation] data, as in "validation_loss". If training fails part-way it comes with the error.
func Train(ctx context.Context, network Network, data any, options ...Option) (*table.Table, error) {
	t, err := planTraining(network, data, options)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	s := t.settings
	job := &job{Trainer: t, total: cmp.Or(s.steps, t.run.stepsIn(cmp.Or(s.epochs, 1)))}
	if job.total > maxSteps/t.run.UpdatesPerStep {
		return nil, fmt.Errorf("%d steps are over the limit of %d updates in a run", job.total, maxSteps)
	}
	job.watcher = &watcher{name: s.name + " on the " + t.model.Device(), total: job.total, quiet: s.quiet, onStep: s.onStep}
	if earlier := t.model.run; earlier != nil && earlier != t.run && earlier.Updates > 0 {
		job.watcher.name += " (a new run, from trained weights)"
	}
	switch {
	case job.finished():
		err = job.checkLength(t.run, "this run", "make the model anew")
		if job.watcher.source = "already trained"; !t.run.Stopped {
			job.watcher.source += "; ask for more epochs or steps to go on"
		}
		if err == nil && s.checkpoint != "" {
			err = job.inOwnFile(ctx)
		}
	case s.checkpoint != "":
		err = job.inOwnFile(ctx)
	case s.noCache:
		err = job.train(ctx, "")
	default:
		err = job.inCache(ctx)
	}
	if t.model.run != t.run {
		return nil, err
	}
	job.watcher.finish(t.run, err)
	return t.model.History(), err
}

// A job takes a run to a length.
type job struct {
	*Trainer
	total   int
	watcher *watcher
}

func (j *job) checkIsDue() bool {
	r := j.run
	return j.validator != nil && r.lastCheck() < r.steps() && r.Updates%r.UpdatesPerStep == 0 && (r.scheduled(r.steps()) || r.steps() == j.total)
}

// next returns what is to be done now, or nil at the end.
func (j *job) next() func(context.Context) error {
	switch r := j.run; {
	case r.Stopped:
		return nil
	case r.Blank && r.Remeasured < r.Updates && (j.checkIsDue() || r.Updates == j.total*r.UpdatesPerStep):
		return j.remeasure
	case j.checkIsDue():
		return j.check
	case r.steps() < j.total:
		return j.Step
	}
	return nil
}

func (j *job) finished() bool { return j.next() == nil }

func (j *job) checkLength(r *run, holder, remedy string) error {
	if steps := r.steps(); steps > j.total {
		return fmt.Errorf("%s has already had %d steps (%.4g epochs), more than the %d asked for; for a shorter one, %s",
			holder, steps, r.epochAt(steps), j.total, remedy)
	}
	return nil
}

// savePeriod is the least time between checkpoints.
var savePeriod = time.Minute

// train goes on to the end, and keeps a checkpoint at path unless that is empty.
func (j *job) train(ctx context.Context, path string) error {
	save := func() error {
		if path == "" {
			return nil
		}
		return j.model.Save(path)
	}
	if j.finished() {
		return save()
	}
	if err := j.begin(); err != nil {
		return err
	}
	j.watcher.source = ""
	for due := time.Now().Add(savePeriod); !j.finished(); j.watcher.update(j.run) {
		if err := j.next()(ctx); err != nil {
			if ctx.Err() != nil {
				return errors.Join(err, save())
			}
			return err
		}
		if began := time.Now(); began.After(due) {
			if err := save(); err != nil {
				return err
			}
			due = time.Now().Add(max(savePeriod, 100*time.Since(began)))
		}
	}
	return save()
}

// resume takes over a checkpoint of this run, if that has got further.
func (j *job) resume(path string) error {
	c, err := readCheckpoint(path)
	if err != nil {
		return err
	}
	if c.Run == nil || c.Run.Recipe != j.run.Recipe || c.Run.Start != j.run.Start {
		return fmt.Errorf("%s holds another run, with other starting weights, data or settings; choose another file, or remove it", path)
	}
	if cmp.Or(c.Run.Updates-j.run.Updates, c.Run.lastCheck()-j.run.lastCheck(), c.Run.Remeasured-j.run.Remeasured) <= 0 {
		return nil
	}
	if err := j.checkLength(c.Run, "the run in "+path, "choose another file"); err != nil {
		return err
	}
	if err := j.model.restore(c); err != nil {
		return err
	}
	j.run = j.model.run
	return nil
}

func (j *job) inOwnFile(ctx context.Context) error {
	path := j.settings.checkpoint
	if err := wholefile.Check(path); err != nil {
		return fmt.Errorf("cannot write the checkpoint: %w", err)
	}
	if err := j.resume(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	j.watcher.source = cmp.Or(j.watcher.source, "from "+path)
	return j.train(ctx, path)
}

func (j *job) inCache(ctx context.Context) error {
	const file = "checkpoint.safetensors"
	// Each kind of device rounds in its own way. A file of the user's own may still move between them.
	name, stem := j.settings.name, fingerprint.Of(j.run.Recipe, j.run.Start, j.model.device.Name())+"-"
	entry, err := cache.At(cache.Label{
		Kind: "trained model", Title: fmt.Sprintf("%s, %d steps", name, j.total),
		Name: "models/" + stem + strconv.Itoa(j.total),
	})
	if err != nil {
		return err
	}
	entry.Waiting = func() { fmt.Fprintf(os.Stderr, "Waiting for another kernel that is training this %s.\n", name) }
	j.watcher.source = "from the cache"
	for retried := false; ; retried = true {
		err := entry.Produce(ctx, func(staging string) error {
			if err := os.MkdirAll(staging, 0o777); err != nil {
				return err
			}
			halves, _ := fs.Glob(os.DirFS(staging), ".*") // of saves that a killed kernel left; the pattern is valid
			for _, half := range halves {
				_ = os.Remove(filepath.Join(staging, half)) // it only wastes room
			}
			_ = j.resume(filepath.Join(staging, file)) // whatever is missing or damaged is trained again
			if shorter := j.longestShorter(filepath.Dir(entry.Path), stem); shorter != "" {
				_ = j.resume(filepath.Join(shorter, file))
			}
			err := j.train(ctx, filepath.Join(staging, file))
			if err != nil {
				_ = os.Remove(staging) // unless there is a checkpoint in it
			}
			return err
		})
		if err != nil || j.finished() {
			return err
		}
		if err := j.resume(filepath.Join(entry.Path, file)); err == nil || retried {
			return err
		}
		if err := entry.Discard(ctx); err != nil {
			return err
		}
	}
}

// longestShorter returns the entry in a folder that takes this run furthest towards its end, if any.
func (j *job) longestShorter(folder, stem string) (path string) {
	names, _ := fs.Glob(os.DirFS(folder), stem+"*") // the pattern is valid
	furthest := j.run.steps()
	for _, name := range names {
		if steps, _ := strconv.Atoi(strings.TrimPrefix(name, stem)); steps > furthest && steps < j.total {
			furthest, path = steps, filepath.Join(folder, name)
		}
	}
	return path
}
