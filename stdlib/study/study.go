// Package study runs many jobs, on this machine's cores and GPUs or on a Slurm cluster, and gathers
// their results in one table.
//
//	jobs := study.Train("PixelVAE", sheets, nn.Epochs(10)).Vary("latent", models.Latent, 2, 10).Instances(5)
//	latents, err := study.Run(ctx, "latents", jobs) // or with study.Slurm{GPUs: 1}
//	vae, err := latents.Model(0)
//
// A study is a folder, and its name is that folder's path. Its jobs are processes of their own, which
// outlive the kernel or program that started them. A job is known by all that decides its result, so a
// finished one is never run again and a changed one always is.
package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sheen-lab/sheen/stdlib/internal/progress"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
	"github.com/sheen-lab/sheen/stdlib/study/runner"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A Study is a list of jobs in a folder. The list is the one that it was started or opened with,
// whatever another kernel does later. Any goroutine may use it.
type Study struct {
	name   string
	folder store.Folder

	mutex    sync.Mutex
	entries  []store.Entry
	place    Place
	known    map[store.Key]status       // as last seen
	rows     map[store.Key]*table.Table // of the jobs that have a result
	restarts map[store.Key]int
}

// Run is [Start] and then [Study.Wait]. A job that fails is shown with its log, and is not an error
// unless no job has a result; the study is returned even then. An interrupt ends only the waiting.
func Run(ctx context.Context, name string, jobs Jobs, place ...Place) (*Study, error) {
	s, err := Start(ctx, name, jobs, place...)
	if err != nil {
		return nil, err
	}
	return s, s.Wait(ctx)
}

// Start makes the jobs the list of the study in a folder, queues those that are new or were stopped, and
// returns. They run on this machine, unless the place is a [Slurm].
//
// Jobs that the study had before and that are not listed now are stopped. Their files are kept, so
// they count again if they are listed again. Jobs that wait in another place are moved.
func Start(ctx context.Context, name string, jobs Jobs, place ...Place) (*Study, error) {
	if jobs.Len() == 0 {
		return nil, errors.New("a study needs at least one job")
	}
	s, err := named(name)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(os.Getenv(store.JobVariable), s.folder.Path()+string(filepath.Separator)) {
		return nil, fmt.Errorf("this notebook is a job of the study %s, and would wait for itself; start the study from another notebook", name)
	}
	if s.place, err = choose(s.folder, place, Local{}); err != nil {
		return nil, err
	}
	if err := s.take(ctx, jobs, true); err != nil {
		return nil, err
	}
	return s, nil
}

// Open returns the study in a folder as it stands, and starts nothing. If there is none, the error is an [fs.ErrNotExist].
func Open(name string) (*Study, error) {
	s, err := named(name)
	if err != nil {
		return nil, err
	}
	list, err := s.folder.ReadList()
	if err != nil {
		return nil, err
	}
	s.entries = list.Jobs
	if s.place, err = placeOf(list); err != nil {
		return nil, fmt.Errorf("the study %s is damaged: %w", name, err)
	}
	return s, nil
}

func named(name string) (*Study, error) {
	if name == "" {
		return nil, errors.New("a study needs a name, which is the path of its folder")
	}
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	return &Study{
		name: name, folder: store.Folder(realPath(path)),
		known: map[store.Key]status{}, rows: map[store.Key]*table.Table{}, restarts: map[store.Key]int{},
	}, nil
}

// realPath follows the links in as much of an absolute path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

// Add puts more jobs at the end of the list, and queues them where the study runs. With
// [Study.WaitAny] or [Study.WaitUntil] it lets the results so far decide what is tried next.
func (s *Study) Add(ctx context.Context, jobs Jobs) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if count := len(s.entries) + jobs.Len(); count > MaxJobs {
		return fmt.Errorf("that would be %d jobs, and the limit is %d", count, MaxJobs)
	}
	return s.take(ctx, jobs, false)
}

// take lists and queues jobs, after or in place of the others.
func (s *Study) take(ctx context.Context, jobs Jobs, replace bool) error {
	described, err := describe(ctx, s.folder, jobs)
	if err != nil {
		return err
	}
	if err := s.create(ctx); err != nil {
		return err
	}
	if err := supply(ctx, s.folder, described); err != nil {
		return err
	}
	v, err := s.survey(ctx, true)
	if err != nil {
		return err
	}
	defer v.release()
	entries, fresh := make([]store.Entry, len(described)), map[store.Key]bool{}
	bar := progress.New("Writing the jobs", len(described))
	for i, d := range described {
		if entries[i] = d.Entry; !s.folder.Job(d.Key).Exists() {
			if err := cmp.Or(ctx.Err(), s.folder.Job(d.Key).Create(d.spec)); err != nil {
				return err
			}
			fresh[d.Key] = true
		}
		bar.Add(1)
	}
	bar.Finish()
	// A queue may remember a job whose folder was removed to have it run again.
	if _, err := v.withdraw(ctx, func(key store.Key) bool { return fresh[key] }); err != nil {
		return err
	}
	v.forget(slices.Collect(maps.Keys(fresh)))
	if replace {
		err = s.replaceList(ctx, v, entries)
	} else {
		err = s.extendList(entries)
	}
	if err != nil {
		return err
	}
	s.entries = append(s.entries, entries...)
	return s.dispatch(ctx, v, entries, func(_ store.Key, now status) bool { return now.State == store.Stopped })
}

// create makes the folder a study's before anything else is put in it.
func (s *Study) create(ctx context.Context) error {
	if err := s.folder.Create(); err != nil {
		return err
	}
	release, err := s.folder.Lock().Take(ctx)
	if err != nil {
		return err
	}
	defer release()
	if _, err := s.folder.ReadList(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.folder.WriteList(store.List{})
}

func (s *Study) replaceList(ctx context.Context, v *survey, entries []store.Entry) error {
	listed := keysOf(entries)
	dropped, err := v.withdraw(ctx, func(key store.Key) bool { return !listed[key] })
	if err != nil {
		return err
	}
	if len(dropped) > 0 {
		fmt.Fprintf(os.Stderr, "Stopped %s that %s no longer lists.\n", spell.Count(len(dropped), "job"), s.name)
	}
	return s.editList(ctx, v, func([]store.Entry) []store.Entry { return entries })
}

// extendList also follows the study to wherever another kernel has moved it.
func (s *Study) extendList(entries []store.Entry) error {
	list, err := s.folder.ReadList()
	if err != nil {
		return err
	}
	if s.place, err = placeOf(list); err != nil {
		return err
	}
	list.Jobs = append(list.Jobs, entries...)
	return s.folder.WriteList(list)
}

// editList also records the place. If that has changed, jobs that wait in the old one are withdrawn.
func (s *Study) editList(ctx context.Context, v *survey, edit func([]store.Entry) []store.Entry) error {
	list, err := s.folder.ReadList()
	if err != nil {
		return err
	}
	list.Jobs = edit(list.Jobs)
	if earlier, _ := placeOf(list); !samePlace(earlier, s.place) { // a damaged one is replaced
		if _, err := v.withdraw(ctx, func(key store.Key) bool { return v.status(key).State == store.Waiting }); err != nil {
			return err
		}
	}
	s.place.record(&list)
	return s.folder.WriteList(list)
}

func keysOf(entries []store.Entry) map[store.Key]bool {
	keys := map[store.Key]bool{}
	for _, entry := range entries {
		keys[entry.Key] = true
	}
	return keys
}

// dispatch queues the wanted jobs among some, in order.
func (s *Study) dispatch(ctx context.Context, v *survey, among []store.Entry, wanted func(store.Key, status) bool) error {
	var keys []store.Key
	seen := map[store.Key]bool{}
	for _, entry := range among {
		if !seen[entry.Key] && wanted(entry.Key, v.status(entry.Key)) {
			keys = append(keys, entry.Key)
		}
		seen[entry.Key] = true
	}
	v.forget(keys)
	for _, key := range keys {
		delete(s.known, key)
		if err := s.folder.Job(key).Reopen(); err != nil {
			return err
		}
	}
	if cluster, ok := s.place.(Slurm); ok {
		return v.submit(ctx, cluster, keys)
	}
	if len(keys) == 0 && !v.hasPool {
		return nil
	}
	local := s.place.(Local)
	v.queue.Local = append(v.queue.Local, keys...)
	v.queue.Cores, v.queue.AtOnce, v.queue.PerGPU = local.Cores, local.AtOnce, local.PerGPU
	if err := s.folder.WriteQueue(v.queue); err != nil || v.hasPool {
		return err
	}
	return runner.StartPool(ctx, s.folder)
}

// Retry queues the jobs that failed or were stopped, which go on from their checkpoints. They run where
// the study last ran, unless a place is given. Follow it with [Study.Wait].
func (s *Study) Retry(ctx context.Context, place ...Place) (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	where, err := choose(s.folder, place, s.place)
	if err != nil {
		return err
	}
	v, err := s.survey(ctx, true)
	if err != nil {
		return err
	}
	defer v.release()
	s.place = where
	clear(s.restarts)
	if err := s.editList(ctx, v, slices.Clone); err != nil {
		return err
	}
	return s.dispatch(ctx, v, s.entries, func(_ store.Key, now status) bool { return now.State == store.Stopped || now.State == store.Failed })
}

// Cancel stops every job of the study in a folder, as [Study.Cancel] does.
func Cancel(ctx context.Context, name string) error {
	s, err := Open(name)
	if err != nil {
		return err
	}
	return s.Cancel(ctx)
}

// Cancel stops the jobs with the given numbers, or else all, and waits until they have saved their
// checkpoints. [Start], [Run] and [Study.Retry] go on from there.
func (s *Study) Cancel(ctx context.Context, jobs ...int) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	chosen := map[store.Key]bool{}
	for _, i := range jobs {
		if err := s.checkJob(i); err != nil {
			return err
		}
		chosen[s.entries[i].Key] = true
	}
	v, err := s.survey(ctx, true)
	if err != nil {
		return err
	}
	withdrawn, err := v.withdraw(ctx, func(key store.Key) bool { return len(jobs) == 0 || chosen[key] })
	v.release()
	for _, key := range withdrawn {
		for s.folder.Job(key).Lock().Held() && err == nil {
			err = sleep(ctx, 20*time.Millisecond)
		}
	}
	return err
}

func (s *Study) checkJob(i int) error {
	if i < 0 || i >= len(s.entries) {
		return fmt.Errorf("there is no job %d in a study of %d; they are counted from 0", i, len(s.entries))
	}
	return nil
}
