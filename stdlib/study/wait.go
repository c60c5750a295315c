package study

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/study/internal/slurm"
	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
	"github.com/sheen-lab/sheen/stdlib/study/runner"
)

// Wait shows the study's progress until no job waits or runs, and then any failures with their logs. It
// is an error if no job has a result. Meanwhile it submits again what the cluster has ended and not requeued.
//
// An interrupt ends only the waiting, since Jupyter also sends one when it shuts a kernel down. [Cancel]
// stops the jobs.
func (s *Study) Wait(ctx context.Context) error {
	var line *display.Status
	clock := &clock{}
	err := s.await(ctx, atMost(0), func(all []status, trouble error) {
		text := s.summary(all) + clock.outlook(all)
		if trouble != nil {
			text += fmt.Sprintf("; trying again, since %v", trouble)
		}
		if line == nil {
			line = display.NewStatus(text)
		}
		line.Set(text)
	})
	s.mutex.Lock()
	defer s.mutex.Unlock()
	all := s.statuses()
	text := s.summary(all)
	if ctx.Err() != nil {
		text += fmt.Sprintf(". The jobs go on: the same call waits again, and study.Cancel(ctx, %q) stops them.", s.name)
	}
	if line != nil {
		line.Finish(text)
	}
	if err != nil {
		return err
	}
	failures := s.failures(all)
	if len(all) > 0 && !slices.ContainsFunc(all, func(now status) bool { return hasResult(now.State) }) {
		return errors.New(strings.TrimSpace(fmt.Sprintf("no job has a result; %s\n%s", text, failures)))
	}
	fmt.Fprint(os.Stderr, failures)
	return nil
}

// WaitUntil returns when at most so many jobs wait or run. It shows nothing, and failures are no error.
func (s *Study) WaitUntil(ctx context.Context, active int) error {
	return s.await(ctx, atMost(max(active, 0)), func([]status, error) {})
}

// WaitAny returns when at least one of some jobs neither waits nor runs, with the state of each such job.
// It shows nothing, and failures are no error.
func (s *Study) WaitAny(ctx context.Context, jobs ...int) (map[int]string, error) {
	for _, job := range jobs {
		if _, err := s.Path(job, ""); err != nil {
			return nil, err
		}
	}
	ended := map[int]string{}
	err := s.await(ctx, func(all []status) bool {
		for _, job := range jobs {
			if !isActive(all[job].State) {
				ended[job] = all[job].State
			}
		}
		return len(ended) > 0 || len(jobs) == 0
	}, func([]status, error) {})
	return ended, err
}

func atMost(active int) func([]status) bool {
	return func(all []status) bool { return count(all, store.Waiting)+count(all, store.Running) <= active }
}

func (s *Study) await(ctx context.Context, enough func([]status) bool, show func([]status, error)) error {
	for began := time.Now(); ; {
		asked := time.Now()
		s.mutex.Lock()
		err := s.refresh(ctx, true)
		all := s.statuses()
		_, onSlurm := s.place.(Slurm)
		s.mutex.Unlock()
		if err != nil && !errors.Is(err, slurm.ErrNoAnswer) {
			return err
		}
		show(all, err)
		if err == nil && enough(all) {
			return nil
		}
		least, most := 50*time.Millisecond, time.Second
		if onSlurm { // its controller serves the whole cluster
			least, most = time.Second, 30*time.Second
		}
		if err := sleep(ctx, min(max(least, time.Since(began)/20), most)+min(5*time.Since(asked), time.Minute)); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}

// refresh brings what is known up to date. A result never changes, so it is not looked at twice.
func (s *Study) refresh(ctx context.Context, resume bool) error {
	open := slices.DeleteFunc(slices.Clone(s.entries), func(e store.Entry) bool { return hasResult(s.known[e.Key].State) })
	if len(open) == 0 {
		return nil
	}
	v, err := s.survey(ctx, false)
	if err != nil {
		return err
	}
	defer v.release()
	var interrupted []store.Entry
	for _, entry := range open {
		now := v.status(entry.Key)
		if now.interrupted && resume && s.restarts[entry.Key] < runner.MaxRestarts {
			s.restarts[entry.Key]++
			interrupted = append(interrupted, entry)
		}
		s.known[entry.Key] = now
	}
	if len(interrupted) == 0 {
		return nil
	}
	return s.dispatch(ctx, v, interrupted, func(store.Key, status) bool { return true })
}

// statuses has one for each job, as last seen. One that has not been seen since it was queued waits.
func (s *Study) statuses() []status {
	all := make([]status, len(s.entries))
	for i, entry := range s.entries {
		if all[i] = s.known[entry.Key]; all[i].State == "" {
			all[i].State = store.Waiting
			if outcome, ended := s.folder.Job(entry.Key).Outcome(); ended {
				all[i].Outcome = outcome
			}
		}
	}
	return all
}

func count(all []status, state string) (n int) {
	for _, now := range all {
		if now.State == state {
			n++
		}
	}
	return n
}

func (s *Study) summary(all []status) string {
	text := fmt.Sprintf("%s: %d of %s done", s.name, count(all, store.Done), spell.Count(len(all), "job"))
	for _, state := range []string{store.Diverged, store.Failed, store.Stopped, store.Running, store.Waiting} {
		if n := count(all, state); n > 0 {
			text += fmt.Sprintf(", %d %s", n, state)
		}
	}
	// The first reason is the one that holds up the rest.
	if i := slices.IndexFunc(all, func(now status) bool { return now.reason != "" && now.reason != "None" }); i >= 0 {
		text += " (" + all[i].reason + ")"
	}
	return text
}

// A clock estimates the time left from the rate since work was first seen to advance.
type clock struct {
	looked, advancing bool
	since             time.Time
	from              float64
}

func (c *clock) outlook(all []status) string {
	if count(all, store.Waiting)+count(all, store.Running) == 0 {
		return ""
	}
	done := 0.0
	for _, now := range all {
		if isActive(now.State) {
			done += now.fraction / float64(len(all))
		} else {
			done += 1 / float64(len(all))
		}
	}
	text := fmt.Sprintf("; %.0f%%", 100*done)
	if !c.advancing {
		c.advancing = c.looked && done > c.from
		c.looked, c.since, c.from = true, time.Now(), done
	} else if done > c.from {
		text += fmt.Sprintf(", %s left", display.Seconds(time.Since(c.since).Seconds()*(1-done)/(done-c.from)))
	}
	return text
}

const shownFailures, shownLines = 3, 12

// failures describes the first few that differ, or is empty.
func (s *Study) failures(all []status) string {
	var text strings.Builder
	shown := map[string]bool{}
	for i, now := range all {
		if now.State == store.Failed && !shown[now.Error] && len(shown) < shownFailures {
			shown[now.Error] = true
			fmt.Fprintln(&text, s.explain(i, now))
		}
	}
	if more := count(all, store.Failed) - len(shown); more > 0 {
		fmt.Fprintf(&text, "And %d more failed. ", more)
	}
	if len(shown) > 0 {
		text.WriteString("The study's Log gives all of a job's log, and its Retry runs failed jobs again.\n")
	}
	return text.String()
}

// explain says why a job has no result.
func (s *Study) explain(i int, now status) string {
	name := title(i, s.entries[i].Factors)
	if now.Error == "" {
		return name + " is " + now.State
	}
	text := fmt.Sprintf("%s %s: %s", name, now.State, now.Error)
	log, _ := readEnd(s.folder.Job(s.entries[i].Key).Path(store.LogName), 4096) // it may never have started
	if lines := slices.Collect(strings.Lines(log)); len(lines) > 0 {
		text += "\n    " + strings.TrimSpace(strings.Join(lines[max(len(lines)-shownLines, 0):], "    "))
	}
	return text
}

func title(i int, factors []store.Factor) string {
	var parts []string
	for _, factor := range factors {
		parts = append(parts, spell.Clip(fmt.Sprintf("%s %v", factor.Name, factor.Value)))
	}
	if len(parts) == 0 {
		return fmt.Sprint("job ", i)
	}
	return fmt.Sprintf("job %d (%s)", i, strings.Join(parts, ", "))
}
