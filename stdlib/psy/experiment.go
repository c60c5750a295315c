package psy

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/imageset"
)

const (
	maxText    = 100_000
	maxDetails = 10
)

// An Experiment is a task, its stimuli and how they are shown. It never changes: its methods return
// a changed copy. They chain, so they panic on a caller's mistake.
type Experiment struct {
	settings settings
	stimuli  *imageset.Set
	keys     []string // the factors that gather the images of a trial
	blocks   []string
	correct  string
	standard string
	catches  []catch
	examples []examples
}

type catch struct {
	images  *imageset.Set
	answers []int
}

type examples struct {
	images   *imageset.Set
	captions []string
}

func refuse(format string, arguments ...any) {
	panic(fmt.Errorf("psy: "+format, arguments...))
}

func (e *Experiment) with(change func(*Experiment)) *Experiment {
	changed := *e
	change(&changed)
	return &changed
}

func (e *Experiment) only(verb string, tasks ...task) {
	if !slices.Contains(tasks, e.settings.Task) {
		refuse("%s does not apply to the task %q", verb, e.settings.Task)
	}
}

func checkedText(text string) string {
	if len(text) > maxText || !utf8.ValidString(text) {
		refuse("a text must be UTF-8, of at most %d bytes", maxText)
	}
	return text
}

func checkRange(what string, value, low, high float64) {
	if !(low <= value && value <= high) {
		refuse("%s must be from %v to %v, not %v", what, low, high, value)
	}
}

func checkSet(images *imageset.Set) {
	if err := images.Check(); err != nil {
		refuse("%w", err)
	}
	if images.Len() == 0 {
		refuse("the set has no images")
	}
}

// Title names the experiment on its first page.
func (e *Experiment) Title(text string) *Experiment {
	return e.with(func(e *Experiment) { e.settings.Title = checkedText(text) })
}

// Ask sets the question that stands above the answers on every trial.
func (e *Experiment) Ask(question string) *Experiment {
	return e.with(func(e *Experiment) { e.settings.Question = checkedText(question) })
}

// Instructions sets the pages that come before the trials. They are plain text, in which an empty
// line parts paragraphs. A page on how to answer always follows them.
func (e *Experiment) Instructions(pages ...string) *Experiment {
	return e.with(func(e *Experiment) {
		e.settings.Instructions = nil
		for _, page := range pages {
			e.settings.Instructions = append(e.settings.Instructions, checkedText(page))
		}
	})
}

// Consent sets a text that observers must agree to before anything is stored.
func (e *Experiment) Consent(text string) *Experiment {
	return e.with(func(e *Experiment) { e.settings.Consent = checkedText(text) })
}

// Details asks each observer to type such things as "name" or "age", which become columns of text.
// Without it, nothing that is stored says who an observer is.
func (e *Experiment) Details(names ...string) *Experiment {
	checkRange("the number of details", float64(len(names)), 0, maxDetails)
	for i, name := range names {
		if strings.TrimSpace(checkedText(name)) == "" || slices.Contains(names[:i], name) || slices.Contains(ownColumns, name) {
			refuse("a detail cannot be called %q, which is empty or names another column", name)
		}
	}
	return e.with(func(e *Experiment) { e.settings.Details = slices.Clone(names) })
}

// Labels names the answers: the two ends or every point of a rating scale, no and then yes, the two
// ends of an order, or a triangle's left, right and top corners.
func (e *Experiment) Labels(labels ...string) *Experiment {
	e.only("Labels", rating, yesNo, video, order, triangle)
	if want := len(defaultSettings(e.settings.Task).Labels); len(labels) != want && (e.settings.Task != rating || len(labels) != e.settings.Points) {
		refuse("the task %q takes %d labels, not %d", e.settings.Task, want, len(labels))
	}
	for _, label := range labels {
		checkedText(label)
	}
	return e.with(func(e *Experiment) { e.settings.Labels = slices.Clone(labels) })
}

// NoObject lets observers of a yes/no task also flag an image as showing no object.
func (e *Experiment) NoObject() *Experiment {
	e.only("NoObject", yesNo)
	return e.with(func(e *Experiment) { e.settings.NoObject = true })
}

// Correct gives the right answers, as an expression in the images' factors. For a yes/no or video
// task it is true where the answer is yes. For a choice or an order it is the quantity to be judged:
// the image with the most is the right choice, and the right order is a rising one.
func (e *Experiment) Correct(expression string) *Experiment {
	e.only("Correct", yesNo, video, choice, order)
	valuesOf(e.stimuli.Factors, expression)
	return e.with(func(e *Experiment) { e.correct = expression })
}

// Against makes a choice compare each image of a group only with that group's standard, the one image
// for which the expression is true. This is the method of constant stimuli.
func (e *Experiment) Against(standard string) *Experiment {
	e.only("Against", choice)
	valuesOf(e.stimuli.Factors, standard)
	return e.with(func(e *Experiment) { e.standard = standard })
}

// Feedback says after each trial whether the answer was right. It needs [Experiment.Run] or
// [Experiment.Class], since a page never holds the right answers.
func (e *Experiment) Feedback() *Experiment {
	e.only("Feedback", yesNo, video, choice, order, match)
	return e.with(func(e *Experiment) { e.settings.Feedback = true })
}

// Examples shows some images, or videos of as many frames as the others, before the trials. Each is
// captioned with the named factors.
func (e *Experiment) Examples(images *imageset.Set, captions ...string) *Experiment {
	checkSet(images)
	for _, name := range captions {
		images.Factors.Col(name)
	}
	return e.with(func(e *Experiment) {
		e.examples = append(slices.Clip(e.examples), examples{images, slices.Clone(captions)})
	})
}

// Catch mixes in trials with an obvious answer, once each. For a task with one stimulus to a trial,
// answers lists those that pass: points of the scale, 0 for no and 1 for yes, or a triangle's nearest
// corner, counted from 0 as in [Experiment.Labels]. For the others there are no answers, and the set
// holds trial after trial: in rising order for a choice or an order, and as [Match] takes them.
func (e *Experiment) Catch(images *imageset.Set, answers ...int) *Experiment {
	checkSet(images)
	low, high, single := e.settings.answerRange()
	if single != (len(answers) > 0) {
		refuse("Catch takes the answers that pass if, and only if, a trial has one stimulus")
	}
	for _, answer := range answers {
		checkRange("an answer that passes", float64(answer), float64(low), float64(high))
	}
	return e.with(func(e *Experiment) { e.catches = append(slices.Clip(e.catches), catch{images, slices.Clone(answers)}) })
}

// Repeats shows every trial so many times, all once before any again. Sides take turns.
func (e *Experiment) Repeats(count int) *Experiment {
	checkRange("the number of repeats", float64(count), 1, maxTrials)
	return e.with(func(e *Experiment) { e.settings.Repeats = count })
}

// Blocks keeps together the trials that agree in some factors. The blocks come in random order.
func (e *Experiment) Blocks(factors ...string) *Experiment {
	e.stimuli.Factors.Select(factors...)
	return e.with(func(e *Experiment) { e.blocks = slices.Clone(factors) })
}

// BreakEvery offers a rest after so many trials. The default is 100, and 0 gives none.
func (e *Experiment) BreakEvery(trials int) *Experiment {
	checkRange("the trials between breaks", float64(trials), 0, maxTrials)
	return e.with(func(e *Experiment) { e.settings.BreakEvery = trials })
}

// Seed chooses the orders of trials and their sides. The default is 0.
func (e *Experiment) Seed(seed int) *Experiment {
	return e.with(func(e *Experiment) { e.settings.Seed = uint64(seed) })
}

// Gap sets the blank before each trial, in seconds. The default is 0.3.
func (e *Experiment) Gap(seconds float64) *Experiment {
	checkRange("the gap in seconds", seconds, 0, 60)
	return e.with(func(e *Experiment) { e.settings.Gap = seconds })
}

// Duration hides still images after so many seconds, rounded to one or more refreshes of the screen.
// By default they stay until the answer.
func (e *Experiment) Duration(seconds float64) *Experiment {
	e.only("Duration", rating, yesNo, choice, match, triangle)
	checkRange("the duration in seconds", seconds, 0.001, 60)
	return e.with(func(e *Experiment) { e.settings.Duration = seconds })
}

// Zoom shows each pixel of an image as a square of so many of the screen's. The default is 1.
func (e *Experiment) Zoom(factor int) *Experiment {
	checkRange("the zoom", float64(factor), 1, 64)
	return e.with(func(e *Experiment) { e.settings.Size = size{Zoom: factor} })
}

// Degrees shows images this wide in visual angle. Each observer first matches a bank card on their
// screen and measures their distance from it.
func (e *Experiment) Degrees(width float64) *Experiment {
	checkRange("the width in degrees", width, 0.01, 120)
	return e.with(func(e *Experiment) { e.settings.Size = size{Degrees: width} })
}

// Fit shows images as large as each observer's window allows, which suits a class on mixed screens.
func (e *Experiment) Fit() *Experiment {
	return e.with(func(e *Experiment) { e.settings.Size = size{Fit: true} })
}

// Gamma makes luminance proportional to the images' linear values, on a screen whose luminance goes
// as its input to this power. Without it, images are sent as sRGB.
func (e *Experiment) Gamma(exponent float64) *Experiment {
	checkRange("gamma", exponent, 0.5, 5)
	return e.with(func(e *Experiment) { e.settings.Gamma = exponent })
}

// Dither shows levels between the screen's 256. On every frame, each pixel is rounded up with a
// chance equal to its fraction of a level.
//
// Reference: Allard & Faubert (2008), Behavior Research Methods 40, 735–743.
func (e *Experiment) Dither() *Experiment {
	return e.with(func(e *Experiment) { e.settings.Dither = true })
}

// Background sets the page to the grey that a pixel of this value in the images has, from 0 to 1.
// The default is 0.5.
func (e *Experiment) Background(grey float64) *Experiment {
	checkRange("the background", grey, 0, 1)
	return e.with(func(e *Experiment) { e.settings.Background = grey })
}

// String says what an observer would do, or why the experiment cannot run.
func (e *Experiment) String() string {
	d, err := e.design()
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%s\n%s task: %d trials for each observer, from %d images", d.Settings.Question, d.Settings.Task, d.length(), e.stimuli.Len())
}

// Display shows what [Experiment.String] says, and fails if the experiment cannot run.
func (e *Experiment) Display() (display.Content, error) {
	_, err := e.design()
	return display.Text(e.String()), err
}
