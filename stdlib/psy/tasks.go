package psy

import (
	"slices"

	"github.com/sheen-lab/sheen/stdlib/imageset"
)

type task string

const (
	rating   task = "rating"
	yesNo    task = "yes/no"
	triangle task = "triangle"
	video    task = "video"
	choice   task = "choice"
	order    task = "order"
	match    task = "match"
)

// settings are stored with an experiment, and all but the seed are sent to its page.
type settings struct {
	Task         task     `json:"task"`
	Title        string   `json:"title"`
	Question     string   `json:"question"`
	Instructions []string `json:"instructions"`
	Consent      string   `json:"consent"`
	Details      []string `json:"details"`
	Labels       []string `json:"labels"`
	Points       int      `json:"points"`
	NoObject     bool     `json:"noObject"`
	Feedback     bool     `json:"feedback"`
	Repeats      int      `json:"repeats"`
	BreakEvery   int      `json:"breakEvery"`
	Seed         uint64   `json:"seed,omitempty"`
	Gap          float64  `json:"gap"`
	Duration     float64  `json:"duration"`
	FrameRate    float64  `json:"frameRate"`
	Size         size     `json:"size"`
	Gamma        float64  `json:"gamma"`
	Dither       bool     `json:"dither"`
	Background   float64  `json:"background"`
}

// A size has one of its fields set.
type size struct {
	Zoom    int     `json:"zoom"`
	Degrees float64 `json:"degrees"`
	Fit     bool    `json:"fit"`
}

func defaultSettings(kind task) settings {
	s := settings{Task: kind, Title: "Experiment", Repeats: 1, BreakEvery: 100, Gap: 0.3, Size: size{Zoom: 1}, Background: 0.5}
	switch kind {
	case rating:
		s.Question, s.Labels = "How glossy is the surface?", []string{"matte", "glossy"}
	case yesNo:
		s.Question, s.Labels = "Is the surface glossy?", []string{"no", "yes"}
	case triangle:
		s.Question, s.Labels = "Where does the image belong?", []string{"low gloss", "high gloss", "unreal, or not an object"}
	case video:
		s.Question, s.Labels, s.FrameRate = "Did the change take a turn?", []string{"no", "yes"}, 60
	case choice:
		s.Question = "Which surface is glossier?"
	case order:
		s.Question, s.Labels = "Put the surfaces in order of gloss.", []string{"least", "most"}
	case match:
		s.Question = "Which outer image matches the middle one?"
	}
	return s
}

// answerRange gives the answers of a task with one stimulus to a trial. A triangle's are its corners.
func (s *settings) answerRange() (low, high int, single bool) {
	switch s.Task {
	case rating:
		return 1, s.Points, true
	case yesNo, video:
		return 0, 1, true
	case triangle:
		return 0, 2, true
	}
	return 0, 0, false
}

func newExperiment(kind task, images *imageset.Set, keys ...string) *Experiment {
	checkSet(images)
	for _, key := range keys {
		images.Factors.Col(key)
	}
	return &Experiment{settings: defaultSettings(kind), stimuli: images, keys: slices.Clone(keys)}
}

// Rating shows one image at a time, to be rated on a scale from 1 to so many points, at most 9.
// The response is the rating.
func Rating(images *imageset.Set, points int) *Experiment {
	checkRange("the number of points", float64(points), 2, 9)
	e := newExperiment(rating, images)
	e.settings.Points = points
	return e
}

// YesNo shows one image at a time. The response is true for yes, the second of the labels.
func YesNo(images *imageset.Set) *Experiment { return newExperiment(yesNo, images) }

// Triangle shows one image at a time, to be placed in a triangle. The response goes from 0 at the left
// corner to 1 at the right, and the column "height" from 0 at the base to 1 at the top.
//
// Reference: Prokott, Tamura & Fleming (2021), Journal of Vision 21(12), 14.
func Triangle(images *imageset.Set) *Experiment { return newExperiment(triangle, images) }

// Video plays the images that agree in the named factors as the frames of a video, in the set's
// order, and then asks for yes or no. Each response has the factors of its video's first frame.
func Video(frames *imageset.Set, by ...string) *Experiment {
	return newExperiment(video, frames, by...)
}

// FrameRate sets the frames that a video shows each second. The default is 60.
func (e *Experiment) FrameRate(perSecond float64) *Experiment {
	e.only("FrameRate", video)
	checkRange("the frame rate", perSecond, 0.1, 240)
	return e.with(func(e *Experiment) { e.settings.FrameRate = perSecond })
}

// Choice shows side by side every pair of images that agree in the named factors. Of a pair, a is
// the one that comes first in the set, or the standard of [Experiment.Against]. The response is true
// if b was chosen, and the column "side" says where b was. Factors in which a and b ever differ
// appear twice, as in relief_a and relief_b.
func Choice(images *imageset.Set, within ...string) *Experiment {
	return newExperiment(choice, images, within...)
}

// Order shows together the images that agree in the named factors, from 2 to 9 of them, to be put in
// order. Each image gets a row, whose response is its rank from 1 for the least. The column
// "position" is its place on the screen, from 1.
func Order(images *imageset.Set, by ...string) *Experiment {
	return newExperiment(order, images, by...)
}

// Match shows a sample between two others, one of which matches it. The images that agree in the
// named factors are a trial's sample, match and foil, in that order. The response is true if the match
// was chosen, and the column "side" says where it was. Factors in which the three ever differ appear
// three times, as in noise_sample, noise_match and noise_foil.
func Match(images *imageset.Set, by ...string) *Experiment {
	return newExperiment(match, images, by...)
}
