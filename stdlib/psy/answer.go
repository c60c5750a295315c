package psy

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sheen-lab/sheen/stdlib/internal/lists"
)

const (
	maxDetailLength = 200
	// triangleSteps is the resolution of a place in the triangle.
	triangleSteps = 1000
)

// A report is what a page says of one trial.
type report struct {
	// Key is the observer's secret, which only their own browser knows.
	Key   string `json:"key"`
	Shown []int  `json:"shown"` // aliases
	reply
}

// A reply is the part of a report that is stored as it comes.
type reply struct {
	Schedule int `json:"schedule"`
	Step     int `json:"step"`
	// Answer is a rating; no or yes, and the flag; a place in the triangle; the side that was chosen;
	// or the positions from the least to the most.
	Answer  []int    `json:"answer"`
	RT      float64  `json:"rt"`
	Dropped int      `json:"dropped"`
	Refresh float64  `json:"refresh"`
	Width   float64  `json:"width"`
	Degrees float64  `json:"degrees,omitempty"`
	Fits    bool     `json:"fits"`
	Time    int64    `json:"time"`
	Details []string `json:"details,omitempty"`
}

// An answer is a report that has been checked against the plan.
type answer struct {
	Observer string `json:"observer"`
	Trial    int    `json:"trial"`
	Clips    []int  `json:"clips"`
	reply
}

// A turn tells one answer from all others. Only the first answer to each counts.
type turn struct {
	observer string
	step     int
}

func (a *answer) turn() turn { return turn{a.Observer, a.Step} }

// observerOf gives a name from which the key cannot be found. It is letters alone, which no
// spreadsheet takes for a number or a date.
func observerOf(key string) string {
	const letters = "bcdfghjkmnpqrstvwxz"
	digest := sha256.Sum256([]byte(key))
	name := digest[:10]
	for i, b := range name {
		name[i] = letters[int(b)%len(letters)]
	}
	return string(name)
}

func (p *plan) check(r report) (answer, error) {
	if len(r.Key) < 20 || len(r.Key) > 64 || strings.Trim(r.Key, "abcdefghijklmnopqrstuvwxyz") != "" {
		return answer{}, errors.New("the observer's key is not one that a page makes")
	}
	if r.Schedule < 0 || r.Schedule >= len(p.schedules) || r.Step < 0 || r.Step >= len(p.schedules[r.Schedule]()) {
		return answer{}, errors.New("the experiment has no such trial")
	}
	s := p.schedules[r.Schedule]()[r.Step]
	if !slices.Equal(r.Shown, p.aliased(s.clips)) {
		return answer{}, errors.New("the images are not those of this trial")
	}
	a := answer{observerOf(r.Key), s.trial, s.clips, r.reply}
	return a, p.checkAnswer(&a)
}

func (d *design) checkAnswer(a *answer) error {
	if a.Trial < 0 || a.Trial >= len(d.Trials) || !slices.Equal(slices.Sorted(slices.Values(a.Clips)), slices.Sorted(slices.Values(d.Trials[a.Trial].Clips))) {
		return errors.New("the experiment has no such trial")
	}
	if !d.allows(a.Answer, len(a.Clips)) {
		return fmt.Errorf("%.40s is not an answer to the task %q", fmt.Sprint(a.Answer), d.Settings.Task)
	}
	for _, measure := range []float64{a.RT, float64(a.Dropped), a.Refresh, a.Width, a.Degrees, float64(a.Time)} {
		if !(measure >= 0 && measure < 1e12) {
			return errors.New("a time or size is missing or out of range")
		}
	}
	if len(a.Details) != len(d.Settings.Details) || slices.ContainsFunc(a.Details, func(text string) bool { return utf8.RuneCountInString(text) > maxDetailLength }) {
		return fmt.Errorf("the experiment asks for %d details, of at most %d characters", len(d.Settings.Details), maxDetailLength)
	}
	return nil
}

func (d *design) allows(given []int, clips int) bool {
	within := func(i, low, high int) bool { return low <= given[i] && given[i] <= high }
	switch d.Settings.Task {
	case rating:
		return len(given) == 1 && within(0, 1, d.Settings.Points)
	case yesNo, video:
		return len(given) == 2 && within(0, 0, 1) && (given[1] == 0 || given[1] == 1 && d.Settings.NoObject)
	case triangle:
		return len(given) == 2 && within(1, 0, triangleSteps) && within(0, given[1]/2-1, triangleSteps-given[1]/2+1) && within(0, 0, triangleSteps)
	case order:
		return slices.Equal(slices.Sorted(slices.Values(given)), lists.UpTo(clips))
	}
	return len(given) == 1 && within(0, 0, 1)
}

// chosen gives the place in its trial of the clip that was picked from the left or right.
func (d *design) chosen(a *answer) int {
	return slices.Index(d.Trials[a.Trial].Clips, a.Clips[a.Answer[0]*(len(a.Clips)-1)])
}

// correct is 1 or 0, or NaN for a trial without a right answer.
func (d *design) correct(a *answer) float64 {
	t := d.Trials[a.Trial]
	switch kind := d.Settings.Task; {
	case kind == match:
		return number(d.chosen(a) == 1)
	case len(t.Right) == 0:
		return math.NaN()
	case kind == choice:
		return number(t.Right[d.chosen(a)] == 1)
	case kind == order:
		var ranks []int
		for _, position := range a.Answer {
			ranks = append(ranks, t.Right[slices.Index(t.Clips, a.Clips[position])])
		}
		return number(slices.IsSorted(ranks))
	case kind == triangle:
		// The nearest corner of an equilateral triangle is the one with the largest share of the point.
		x, y := 2*a.Answer[0], a.Answer[1]
		shares := []int{2*triangleSteps - x - y, x - y, 2 * y}
		return number(slices.Contains(t.Right, slices.Index(shares, slices.Max(shares))))
	}
	return number(slices.Contains(t.Right, a.Answer[0]))
}

func number(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
