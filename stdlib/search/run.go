package search

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/sheen-lab/sheen/stdlib/internal/progress"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/study"
)

// Run carries out searches over networks as one study, whose name is the path of its folder. Each point
// becomes a job, and the goal's function scores each trained network. One that diverges is dead.
//
// The same call again trains nothing twice: it goes on after an interrupt or a lost kernel, and with more
// [Trials] it extends the searches. Points are chosen only during the call, so without it the jobs under
// way finish and no others begin.
//
// No score is ever reused, since a function cannot be compared with an earlier one. Every call scores every
// network anew, and the result says if the scores are no longer those by which the points were chosen.
// Another space, label, seed, image set or training is another search, which starts afresh.
func Run(ctx context.Context, name string, searches Searches, goal Goal, options ...Option) (*Result, error) {
	r, err := newRun(ctx, name, searches, goal, options)
	if err != nil {
		return nil, err
	}
	release, err := lock(ctx, name)
	if err != nil {
		return nil, err
	}
	defer release()
	if err = r.start(ctx); err == nil {
		err = r.follow(ctx)
	}
	if ctx.Err() != nil && r.study != nil {
		fmt.Fprintf(os.Stderr, "The networks under way go on training: the same call resumes the search, and study.Cancel(ctx, %q) stops them.\n", name)
	}
	if err != nil {
		return nil, err
	}
	return r.result(ctx)
}

// A run is one call of [Run].
type run struct {
	name  string
	goal  Goal
	room  room
	lanes []*lane
	study *study.Study

	open      map[int]*trial // by their jobs' numbers
	inherited int            // the jobs that it began with
	failures  int            // in a row, of the others
}

// A lane is one of its searches.
type lane struct {
	plan
	*sequence
	id      identity
	journal *journal
}

func newRun(ctx context.Context, name string, searches Searches, goal Goal, options []Option) (*run, error) {
	s, err := settle(options)
	switch count := len(searches.list); {
	case err != nil:
		return nil, err
	case count == 0:
		return nil, errors.New("there is no search to run; make one with search.Over")
	case count*s.trials > study.MaxJobs:
		return nil, fmt.Errorf("%d searches of %d trials are over a study's limit of %d jobs", count, s.trials, study.MaxJobs)
	case goal.score == nil:
		return nil, errors.New("the search has no function that scores a network; give one to search.Highest or Lowest")
	}
	r := &run{name: name, goal: goal, room: newRoom(s, len(searches.list)), open: map[int]*trial{}}
	for _, p := range searches.list {
		l, err := newLane(ctx, name, p, s)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(r.lanes, func(other *lane) bool { return other.id == l.id }) {
			return nil, errors.New("two of the searches are the same; tell them apart by With")
		}
		r.lanes = append(r.lanes, l)
	}
	for _, l := range r.lanes {
		for _, factor := range l.factors {
			if r.hasVariable(factor) {
				return nil, fmt.Errorf("%q names both a factor and a variable", factor)
			}
		}
	}
	return r, r.checkScore(goal.column)
}

func newLane(ctx context.Context, name string, p plan, s settings) (*lane, error) {
	q, err := newSequence(p.space, s, p.levels...)
	if err != nil {
		return nil, err
	}
	l := &lane{plan: p, sequence: q, id: identity{Space: p.space.String(), Labels: fmt.Sprint(p.levels), Seed: s.seed, Starts: s.starts}}
	if s.random {
		l.id.Starts = 0
	}
	job, err := l.jobOf(Point{q.layout, q.layout.axes.Middle(), 0})
	if err != nil {
		return nil, err
	}
	keys, err := job.Keys(ctx, name)
	if err != nil {
		return nil, err
	}
	l.id.MiddleJob = keys[0]
	return l, nil
}

func (l *lane) jobOf(p Point) (study.Jobs, error) {
	job := l.job(p)
	if job.Len() != 1 {
		return job, fmt.Errorf("a search needs one job for each point, and was given %d for %v", job.Len(), p)
	}
	for i, factor := range l.factors {
		job = job.With(factor, l.levels[i])
	}
	return job.With(trialColumn, p.trial), nil
}

func (r *run) hasVariable(name string) bool {
	return slices.ContainsFunc(r.lanes, func(l *lane) bool {
		return slices.ContainsFunc(l.layout.variables, func(v Variable) bool { return v.name == name })
	})
}

func (r *run) checkScore(name string) error {
	if r.hasVariable(name) || slices.ContainsFunc(r.lanes, func(l *lane) bool { return slices.Contains(l.factors, name) }) {
		return fmt.Errorf("a score cannot be called %q, as a variable or a factor is", name)
	}
	return checkColumn("score", name)
}

// lock lets one call at a time choose a study's points.
func lock(ctx context.Context, name string) (release func(), err error) {
	if err := os.MkdirAll(name, 0o777); err != nil {
		return nil, err
	}
	file := flock.New(filepath.Join(name, ".search.lock"), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	taken, err := file.TryLock()
	if !taken && err == nil {
		fmt.Fprintf(os.Stderr, "Waiting for another kernel that is searching in %s.\n", name)
		_, err = file.TryLockContext(ctx, 100*time.Millisecond)
	}
	return func() { _ = file.Close() }, err
}

// start lists the trials that earlier calls chose, or else the first few.
func (r *run) start(ctx context.Context) (err error) {
	unfinished := false
	for _, l := range r.lanes {
		if l.journal, err = openJournal(r.name, l.id, l.layout.axes); err != nil {
			return err
		}
		for _, e := range l.journal.Trials[:min(len(l.journal.Trials), l.length)] {
			r.open[len(r.open)] = l.begin(e.Point)
		}
		unfinished = unfinished || len(l.trials) < l.length
	}
	jobs, err := r.allJobs()
	if r.inherited = jobs.Len(); r.inherited == 0 && err == nil {
		jobs, err = r.choose(ctx, 0)
	}
	if err != nil {
		return err
	}
	if r.study, err = study.Start(ctx, r.name, jobs, r.room.place); err != nil {
		return err
	}
	// What stopped the last call may have been mended since.
	if r.inherited > 0 && (unfinished || len(r.study.Which(`state != "failed"`)) == 0) {
		return r.study.Retry(ctx)
	}
	return r.record()
}

// allJobs are in order of search, and then of trial.
func (r *run) allJobs() (jobs study.Jobs, err error) {
	var all []study.Jobs
	for _, l := range r.lanes {
		for _, t := range l.trials {
			job, err := l.jobOf(t.Point)
			if err != nil {
				return jobs, err
			}
			all = append(all, job)
		}
	}
	return jobs.And(all...), nil
}

// choose begins as many trials as there is room for, always in the search that is furthest behind. Their
// jobs are to follow so many in the study's list.
func (r *run) choose(ctx context.Context, listed int) (jobs study.Jobs, err error) {
	for len(r.open) < r.room.inAll {
		ready := slices.DeleteFunc(slices.Clone(r.lanes), func(l *lane) bool { return !l.hasRoom(r.room.each) })
		if len(ready) == 0 {
			break
		}
		l := slices.MinFunc(ready, func(a, b *lane) int { return len(a.trials) - len(b.trials) })
		p, err := l.next(ctx)
		if err != nil {
			return jobs, err
		}
		job, err := l.jobOf(p)
		if err != nil {
			return jobs, err
		}
		if _, err := job.Keys(ctx, r.name); err != nil {
			return jobs, fmt.Errorf("there is no network for %v: %w", p, err)
		}
		r.open[listed+jobs.Len()] = l.begin(p.values)
		jobs = jobs.And(job)
	}
	return jobs, nil
}

func (r *run) record() error {
	for _, l := range r.lanes {
		if err := l.journal.record(l.trials); err != nil {
			return err
		}
	}
	return nil
}

// follow scores the trials as they end, and begins others. A point is recorded before its job is queued,
// so that whenever this process dies no job is without its trial.
func (r *run) follow(ctx context.Context) error {
	total := 0
	for _, l := range r.lanes {
		total += l.length
	}
	bar := progress.New("Searching in "+r.name, total)
	defer bar.Finish()
	for len(r.open) > 0 {
		ended, err := r.study.WaitAny(ctx, slices.Collect(maps.Keys(r.open))...)
		if err != nil {
			return err
		}
		for _, job := range slices.Sorted(maps.Keys(ended)) {
			if err := r.settle(ctx, job, ended[job]); err != nil {
				return err
			}
			delete(r.open, job)
			bar.Add(1)
		}
		jobs, err := r.choose(ctx, r.study.Len())
		if err == nil {
			err = r.record()
		}
		if err == nil && jobs.Len() > 0 {
			err = r.study.Add(ctx, jobs)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mostFailures in a row are no longer the fault of their points.
const mostFailures = 5

// settle ends the trial of a job that has ended.
func (r *run) settle(ctx context.Context, job int, state string) error {
	t := r.open[job]
	if state == "diverged" {
		t.end(r.goal.aim, Scores{r.goal.column: math.NaN()})
		r.failures = 0
		return nil
	}
	model, err := r.study.Model(job) // whose error says what became of it
	switch {
	case state == failed:
		if t.state = failed; job >= r.inherited {
			r.failures++
		}
		if r.failures < mostFailures {
			return nil
		}
		return fmt.Errorf("%d trials in a row have failed; the same call tries them again. The last: %w", r.failures, err)
	case err != nil && state != done:
		return fmt.Errorf("%w; the same call goes on with the search", err)
	case err != nil:
		return err
	}
	r.failures = 0
	scores, err := r.score(ctx, model)
	if err != nil {
		return fmt.Errorf("scoring trial %d (%v): %w", t.trial, t.Point, err)
	}
	t.end(r.goal.aim, scores)
	return ctx.Err()
}

func (r *run) score(ctx context.Context, model *models.Model) (Scores, error) {
	scores, err := r.goal.score(ctx, model)
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(scores))
	if !slices.Contains(names, r.goal.column) {
		return nil, fmt.Errorf("the function gave no score %q%s", r.goal.column, spell.Suggest(r.goal.column, names))
	}
	for _, name := range names {
		if err := r.checkScore(name); err != nil {
			return nil, err
		}
	}
	return maps.Clone(scores), nil
}

// result first puts the study's list in the table's order, which does not depend on when trials ended.
func (r *run) result(ctx context.Context) (*Result, error) {
	jobs, err := r.allJobs()
	if err != nil {
		return nil, err
	}
	s, err := study.Run(ctx, r.name, jobs, r.room.place) // which shows any failures
	if err != nil {
		return nil, err
	}
	var trials []*trial
	changed := 0
	for _, l := range r.lanes {
		trials, changed = append(trials, l.trials...), changed+l.journal.changed(l.trials)
	}
	result := newResult(r.goal.aim, trials)
	result.join(s)
	if changed > 0 {
		result.warning = fmt.Sprintf("The scores of %d of the trials are not those that steered the search. The table has the new ones, "+
			"but its points were chosen for the old. To search for the new from the start, give another name or seed.", changed)
		fmt.Fprintln(os.Stderr, result.warning)
	}
	return result, nil
}
