package search

import (
	"errors"
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/study"
)

// An Option changes a search. Of two that disagree the later wins.
type Option struct{ apply func(*settings) error }

type settings struct {
	trials, starts, inFlight int
	seed                     int
	random                   bool
	place                    study.Place
}

func settle(options []Option) (settings, error) {
	s := settings{trials: 50, starts: 8}
	for _, option := range options {
		if option.apply == nil {
			return s, errors.New("an option of the search is empty")
		}
		if err := option.apply(&s); err != nil {
			return s, err
		}
	}
	return s, nil
}

func counting(name string, count int, field func(*settings) *int) Option {
	return Option{func(s *settings) error {
		if *field(s) = count; count < 1 || count > MaxTrials {
			return fmt.Errorf("search.%s takes from 1 to %d, not %d", name, MaxTrials, count)
		}
		return nil
	}}
}

// Trials is how many points each search tries, dead ones included; by default 50. No point is tried twice, so a
// small space of whole numbers and choices may end it sooner. A longer search begins as a shorter one did.
func Trials(count int) Option {
	return counting("Trials", count, func(s *settings) *int { return &s.trials })
}

// Starts is how many points are spread at random before the scores steer the search; by default 8.
func Starts(count int) Option {
	return counting("Starts", count, func(s *settings) *int { return &s.starts })
}

// InFlight is how many trials of each search are under way together. With 1 the seed decides the whole search.
// With more, so does the order in which trials end. The default is 1 for a function, and for [Run] enough to
// keep its place busy.
func InFlight(count int) Option {
	return counting("InFlight", count, func(s *settings) *int { return &s.inFlight })
}

// Seed gives another search of the same space. It is 0 by default.
func Seed(seed int) Option {
	return Option{func(s *settings) error { s.seed = seed; return nil }}
}

// Random draws every point at random, whatever the scores, and evenly on each variable's scale.
func Random() Option {
	return Option{func(s *settings) error { s.random = true; return nil }}
}

// On says where [Run] trains its networks: [study.Local], which is the default, or [study.Slurm].
func On(place study.Place) Option {
	return Option{func(s *settings) error { s.place = place; return nil }}
}
