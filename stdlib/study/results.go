package study

import (
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// look returns the jobs' statuses now, or if Slurm does not answer as they were last seen. The caller has the mutex.
func (s *Study) look() []status {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	if err := s.refresh(ctx, false); err != nil {
		fmt.Fprintf(os.Stderr, "The states of %s may be out of date: %v\n", s.name, err)
	}
	return s.statuses()
}

// Len returns the number of jobs.
func (s *Study) Len() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return len(s.entries)
}

// Table has a row for each job as it is now, or for each row that its notebook reported. The columns are
//
//   - "job", counted from 0, and the factors;
//   - "state": done, diverged (its loss was not finite), failed, running, waiting or stopped;
//   - "seconds" that it has run, over all its starts;
//   - what a notebook reported, or the last row of a network's history, the least of its validation
//     loss, and its "device"; one that clashes with another column gets _ after its name;
//   - "error", if any job has one.
func (s *Study) Table() *table.Table {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.tabulate(s.look())
}

func (s *Study) tabulate(all []status) *table.Table {
	parts := make([]*table.Table, len(all))
	states, seconds, problems := make([]string, len(all)), make([]float64, len(all)), make([]string, len(all))
	for i, now := range all {
		states[i], seconds[i], problems[i] = now.State, math.Round(now.Seconds*10)/10, now.Error
		if key := s.entries[i].Key; hasResult(now.State) {
			var err error
			if parts[i], err = once(s.rows, key, func() (*table.Table, error) { return s.read(key, store.RowsName) }); err != nil {
				problems[i] = err.Error()
			}
		}
	}
	jobs := factorTable(s.entries).Put(table.Texts(stateColumn, states...), table.Numbers(secondsColumn, seconds...))
	joined := jobs.LeftJoin(gather(jobs, parts), jobColumn)
	if slices.ContainsFunc(problems, func(problem string) bool { return problem != "" }) {
		joined = joined.LeftJoin(jobs.Select(jobColumn).Put(table.Texts(errorColumn, problems...)), jobColumn)
	}
	return joined
}

// read returns nil if the job has no such table.
func (s *Study) read(key store.Key, name string) (*table.Table, error) {
	path := s.folder.Job(key).Path(name)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return table.Read(path)
}

// gather stacks each job's part, if it has one, for joining to the table of jobs.
func gather(jobs *table.Table, parts []*table.Table) *table.Table {
	numbered := []*table.Table{table.New(table.Ints(jobColumn))}
	for i, part := range parts {
		if part == nil {
			continue
		}
		for _, name := range part.Names() {
			free := name
			for jobs.Has(free) || slices.Contains(ownColumns, free) || free != name && part.Has(free) {
				free += "_"
			}
			if free != name {
				part = part.Rename(name, free)
			}
		}
		numbered = append(numbered, part.With(jobColumn, i))
	}
	return store.Stack(numbered...)
}

// Histories stacks the training histories of the jobs that have a result, each with its number and factors.
func (s *Study) Histories() (*table.Table, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	parts := make([]*table.Table, len(s.entries))
	for i, now := range s.look() {
		if hasResult(now.State) {
			var err error
			if parts[i], err = s.read(s.entries[i].Key, store.HistoryName); err != nil {
				return nil, err
			}
		}
	}
	jobs := factorTable(s.entries)
	return jobs.Join(gather(jobs, parts), jobColumn), nil
}

// Which returns the numbers of the jobs with a row in the [Study.Table] for which the conditions hold,
// as in [table.Table.Filter].
//
//	s.Which(`network == "ResNet" && state == "done"`)
func (s *Study) Which(conditions ...string) []int {
	rows := s.Table()
	for _, condition := range conditions {
		rows = rows.Filter(condition)
	}
	var jobs []int
	for _, job := range rows.Distinct(jobColumn).Col(jobColumn).Floats() {
		jobs = append(jobs, int(job))
	}
	return jobs
}

// Model loads the trained network of a job. If that is not done, the error says why.
func (s *Study) Model(job int) (*models.Model, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err := s.checkJob(job); err != nil {
		return nil, err
	}
	folder := s.folder.Job(s.entries[job].Key)
	if outcome, _ := folder.Outcome(); outcome.State != store.Done {
		if now := s.look()[job]; now.State != store.Done {
			return nil, errors.New(s.explain(job, now))
		}
	}
	model, err := models.Load(folder.Path(store.ModelName))
	if err != nil {
		return nil, fmt.Errorf("the model of %s: %w", title(job, s.entries[job].Factors), err)
	}
	return model, nil
}

// Models loads the networks of the jobs that [Study.Which] gives, in order. All of those must be done.
// Where they would not fit in memory together, take one [Study.Model] at a time.
func (s *Study) Models(conditions ...string) (all []*models.Model, err error) {
	var jobs []int
	if err := table.Try(func() error { jobs = s.Which(conditions...); return nil }); err != nil {
		return nil, err
	}
	if len(jobs) == 0 {
		return nil, fmt.Errorf("no job has %s", strings.Join(conditions, " and "))
	}
	all = make([]*models.Model, len(jobs))
	for i, job := range jobs {
		if all[i], err = s.Model(job); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Path returns that of a file of a job: "log.txt", a notebook's "output.ipynb", or one that it wrote to a [Path].
func (s *Study) Path(job int, name string) (string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err := s.checkJob(job); err != nil {
		return "", err
	}
	return s.folder.Job(s.entries[job].Key).Path(name), nil
}

// Log returns what a job and Slurm have printed, over all its starts, up to the last megabyte.
func (s *Study) Log(job int) (string, error) {
	path, err := s.Path(job, store.LogName)
	if err != nil {
		return "", err
	}
	return readEnd(path, 1<<20)
}

func readEnd(path string, most int64) (string, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	_, _ = file.Seek(-most, io.SeekEnd) // a shorter file is read from its start
	content, err := io.ReadAll(io.LimitReader(file, most))
	return strings.ToValidUTF8(string(content), "�"), err
}

// Display shows how far the study is, and its [Study.Table].
func (s *Study) Display() (display.Content, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	all := s.look()
	content, err := s.tabulate(all).Display()
	if err != nil {
		return content, err
	}
	content.Data["text/plain"] = s.summary(all) + "\n" + content.Text()
	content.Data["text/html"] = fmt.Sprintf("<p>%s</p>%s", html.EscapeString(s.summary(all)), content.Data["text/html"])
	return content, nil
}

func (s *Study) String() string {
	content, err := s.Display()
	if err != nil {
		return err.Error()
	}
	return content.Text()
}
