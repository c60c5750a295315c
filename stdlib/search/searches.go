package search

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/study"
)

// Searches is a list of independent searches over networks, for [Run]. The zero value is empty. Its
// verbs return a new list, and panic on a mistake.
type Searches struct{ list []plan }

type plan struct {
	space   Space
	job     func(Point) study.Jobs
	factors []string
	levels  []any
}

// Over is one search. Its function makes one job of a point, usually by [study.Train], and must make the
// same job whenever it is given the same point.
func Over(space Space, job func(Point) study.Jobs) Searches {
	if _, err := space.layOut(); err != nil {
		panic(err)
	}
	if job == nil {
		fail("search.Over needs a function that makes a job of each point")
	}
	return Searches{[]plan{{space: slices.Clone(space), job: job}}}
}

// With labels every search with a factor's value, which becomes a column. Searches with other labels draw other points.
func (s Searches) With(factor string, value any) Searches {
	if err := checkColumn("factor", factor); err != nil {
		panic(err)
	}
	list := slices.Clone(s.list)
	for i, p := range list {
		if slices.Contains(p.factors, factor) {
			fail("the search already has the factor %q", factor)
		}
		list[i].factors, list[i].levels = append(slices.Clip(p.factors), factor), append(slices.Clip(p.levels), value)
	}
	return Searches{list}
}

// And returns these searches and then the others.
func (s Searches) And(others ...Searches) Searches {
	list := slices.Clip(s.list)
	for _, other := range others {
		list = append(list, other.list...)
	}
	return Searches{list}
}

// String has each search's labels and variables.
func (s Searches) String() string {
	parts := make([]string, len(s.list))
	for i, p := range s.list {
		parts[i] = "A search"
		for k, factor := range p.factors {
			parts[i] += fmt.Sprintf(", %s %v", factor, p.levels[k])
		}
		parts[i] += "\n" + p.space.String()
	}
	return strings.Join(parts, "\n\n")
}

// Scores are numbers that describe a trained network. Each becomes a column.
type Scores map[string]float64

// A Scorer measures a trained network. It is called in this process, for one network at a time. An
// error stops the search, and loses nothing.
type Scorer = func(ctx context.Context, model *models.Model) (Scores, error)

// A Goal is made by [Highest] or [Lowest].
type Goal struct {
	aim
	score Scorer
}

// Highest seeks the network for which one of the scores is highest. The others are only recorded. If that one is
// NaN or infinite, as a correlation is when the output is constant, the network is dead.
func Highest(column string, score Scorer) Goal { return Goal{aim{column, -1}, score} }

// Lowest is [Highest] for a loss.
func Lowest(column string, score Scorer) Goal { return Goal{aim{column, 1}, score} }
