// Package search looks for the settings that score best, by Bayesian optimisation: a Gaussian process
// learns from the trials so far where the next is expected to improve on them most.
//
//	space := search.Space{search.Real("rate", 1e-4, 1e-1).Log(), search.Int("width", 4, 64)}
//	found, err := search.Minimize(ctx, space, func(p search.Point) (float64, error) { … }, search.Trials(40))
//	best := found.Point(found.Best())
//
// [Minimize] and [Maximize] take a function. [Run] makes each point a job of a study, which trains a network
// on this machine or a cluster, and can be resumed and extended.
//
// Reference: Snoek, Larochelle & Adams (2012), Advances in Neural Information Processing Systems 25.
package search

import (
	"context"
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/search/internal/bayes"
)

// The columns that a search's table has of its own.
const jobColumn, trialColumn, stateColumn, scoreColumn = "job", "trial", "state", "score"

var ownColumns = []string{jobColumn, trialColumn, stateColumn, "seconds", "error"}

func checkColumn(kind, name string) error {
	if name == "" || slices.Contains(ownColumns, name) {
		return fmt.Errorf("a %s cannot be called %q: it needs a name, and the table has its own %s", kind, name, strings.Join(ownColumns, ", "))
	}
	return nil
}

// The states in which a trial ends.
const done, dead, failed = "done", "dead", "failed"

// A trial is under way while it has no state.
type trial struct {
	Point
	state  string
	scores Scores
	loss   float64 // the score, with its sign turned if higher is better; NaN unless it is done
}

// An aim is the score that a search is for.
type aim struct {
	column string
	sign   float64 // that makes it a loss
}

func (t *trial) end(a aim, scores Scores) {
	t.state, t.scores, t.loss = done, scores, a.sign*scores[a.column]
	if !isFinite(t.loss) {
		t.state, t.loss = dead, math.NaN()
	}
}

// A sequence is the trials of one search.
type sequence struct {
	layout  *layout
	chooser bayes.Chooser
	length  int // when it is complete
	trials  []*trial
}

// newSequence draws other points for other labels.
func newSequence(space Space, s settings, labels ...any) (*sequence, error) {
	l, err := space.layOut()
	if err != nil {
		return nil, err
	}
	seed := fnv.New64a()
	fmt.Fprintln(seed, s.seed, labels)
	chooser := bayes.Chooser{Axes: l.axes, Seed: seed.Sum64(), Starts: s.starts, Random: s.random}
	return &sequence{layout: l, chooser: chooser, length: int(min(float64(s.trials), l.axes.Size()))}, nil
}

// next returns the point that would come now.
func (q *sequence) next(ctx context.Context) (Point, error) {
	known := make([]bayes.Trial, len(q.trials))
	for i, t := range q.trials {
		known[i] = bayes.Trial{Point: t.values, Loss: t.loss, Pending: t.state == ""}
	}
	values, err := q.chooser.Next(ctx, known)
	return Point{q.layout, values, len(q.trials)}, err
}

func (q *sequence) begin(values []float64) *trial {
	t := &trial{Point: Point{q.layout, values, len(q.trials)}, loss: math.NaN()}
	q.trials = append(q.trials, t)
	return t
}

func (q *sequence) underWay() (count int) {
	for _, t := range q.trials {
		if t.state == "" {
			count++
		}
	}
	return count
}

// hasRoom reports whether another trial may begin.
func (q *sequence) hasRoom(inFlight int) bool {
	return len(q.trials) < q.length && q.underWay() < inFlight
}
