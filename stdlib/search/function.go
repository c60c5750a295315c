package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/progress"
)

// Minimize looks for the point at which a function is least. A value that is NaN or infinite makes a dead
// trial, from which the search steers away. With [InFlight], the function is called from several goroutines.
//
// An error of the function, or an interrupt, ends the search when the calls under way have returned. The
// trials that were finished then come with the error.
func Minimize(ctx context.Context, space Space, objective func(Point) (float64, error), options ...Option) (*Result, error) {
	return optimise(ctx, space, objective, aim{scoreColumn, 1}, options)
}

// Maximize is [Minimize] for the greatest value.
func Maximize(ctx context.Context, space Space, objective func(Point) (float64, error), options ...Option) (*Result, error) {
	return optimise(ctx, space, objective, aim{scoreColumn, -1}, options)
}

func optimise(ctx context.Context, space Space, objective func(Point) (float64, error), a aim, options []Option) (*Result, error) {
	s, err := settle(options)
	if err != nil {
		return nil, err
	}
	q, err := newSequence(space, s)
	switch {
	case err != nil:
		return nil, err
	case objective == nil:
		return nil, errors.New("the search has no function")
	case s.place != nil:
		return nil, errors.New("a function is called in this process; search.On is for search.Run")
	case q.layout.groups[scoreColumn] != nil:
		return nil, fmt.Errorf("a variable cannot be called %q, which is the column of the function's values", scoreColumn)
	}
	err = q.evaluate(ctx, objective, a, cmp.Or(s.inFlight, 1))
	return newResult(a, slices.DeleteFunc(q.trials, func(t *trial) bool { return t.state == "" })), err
}

// A call is one of the objective.
type call struct {
	*trial
	score    float64
	err      error
	panicked any
}

func (c call) make(objective func(Point) (float64, error), returned chan<- call) {
	defer func() {
		c.panicked = recover()
		returned <- c
	}()
	c.err = errors.New("the function ended its goroutine")
	c.score, c.err = objective(c.Point)
}

// evaluate raises a panic of the objective again in the caller's goroutine, where a notebook can show it.
func (q *sequence) evaluate(ctx context.Context, objective func(Point) (float64, error), a aim, inFlight int) (failure error) {
	bar := progress.New("Searching", q.length)
	defer bar.Finish()
	returned := make(chan call, inFlight)
	var panicked any
	for calls := 0; ; calls-- {
		for failure == nil && len(returned) == 0 && q.hasRoom(inFlight) {
			var p Point
			if p, failure = q.next(ctx); failure == nil {
				calls++
				go call{trial: q.begin(p.values)}.make(objective, returned)
			}
		}
		if calls == 0 {
			break
		}
		if c := <-returned; c.err == nil {
			c.end(a, Scores{scoreColumn: c.score})
			bar.Add(1)
		} else if failure == nil {
			failure, panicked = fmt.Errorf("trial %d (%v): %w", c.Trial(), c.Point, c.err), c.panicked
		}
	}
	if panicked != nil {
		panic(panicked)
	}
	return failure
}
