package search

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/sheen-lab/sheen/stdlib/search/internal/bayes"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

const (
	journalFormat  = "sheen search"
	journalVersion = 1
	journalFolder  = "searches"
)

// An identity is all that makes a search another one.
type identity struct {
	Space     string `json:"space"`
	Labels    string `json:"labels"`
	Seed      int    `json:"seed"`
	Starts    int    `json:"starts"`     // 0 for a random search
	MiddleJob string `json:"middle_job"` // the key of the job in the middle of the space stands for the images and the training
}

// A journal is the file in a study's folder that keeps the points of one search.
type journal struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	identity
	Trials []entry `json:"trials"`

	path string
}

// An entry's outcome is the one by which later points were chosen. It only shows up a change in the
// scores, and never stands in for one.
type entry struct {
	Point []float64 `json:"point"`
	Loss  *float64  `json:"loss,omitempty"`
	Dead  bool      `json:"dead,omitempty"`
}

func (e entry) hasSteered() bool { return e.Loss != nil || e.Dead }

// openJournal returns an empty one for a new search.
func openJournal(folder string, id identity, axes bayes.Axes) (*journal, error) {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %d %d %q", id.Space, id.Labels, id.Seed, id.Starts, id.MiddleJob))
	j := &journal{path: filepath.Join(folder, journalFolder, fmt.Sprintf("%x.json", digest[:12]))}
	err := wholefile.ReadJSON(j.path, j)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		j.Format, j.Version, j.identity = journalFormat, journalVersion, id
		return j, nil
	case j.Version > journalVersion:
		return nil, fmt.Errorf("the search in %s is in format %d, which needs a newer sheen", j.path, j.Version)
	case err != nil:
		return nil, err
	case j.Format != journalFormat || j.identity != id:
		return nil, fmt.Errorf("%s is damaged: it is not the record of this search", j.path)
	}
	for i, e := range j.Trials {
		if !axes.Hold(e.Point) {
			return nil, fmt.Errorf("%s is damaged: trial %d is outside the space", j.path, i)
		}
	}
	return j, nil
}

// record adds any new trials, with the outcomes that were known when they were chosen.
func (j *journal) record(trials []*trial) error {
	if len(trials) <= len(j.Trials) {
		return nil
	}
	for i, t := range trials {
		if i == len(j.Trials) {
			j.Trials = append(j.Trials, entry{Point: t.values})
		}
		if e := &j.Trials[i]; !e.hasSteered() && j.Starts > 0 && len(trials) > j.Starts {
			if e.Dead = t.state == dead; t.state == done {
				e.Loss = &t.loss
			}
		}
	}
	if err := os.MkdirAll(filepath.Dir(j.path), 0o777); err != nil {
		return err
	}
	return wholefile.WriteJSON(j.path, j)
}

// changed counts the trials whose scores are no longer those that steered the search. Another device's
// rounding is no change.
func (j *journal) changed(trials []*trial) (count int) {
	if len(trials) <= j.Starts {
		return 0
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, t := range trials {
		if t.state == done {
			low, high = min(low, t.loss), max(high, t.loss)
		}
	}
	for i, t := range trials {
		switch e := j.Trials[i]; {
		case !e.hasSteered() || t.state == failed:
		case e.Dead != (t.state == dead), !e.Dead && math.Abs(*e.Loss-t.loss) > max(1e-4*(high-low), 1e-6*math.Abs(t.loss)):
			count++
		}
	}
	return count
}
