package psy

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/table"
)

const (
	// formatVersion is that of an experiment's folder, and of the answers that are returned to it.
	formatVersion = 1

	maxTrials = 20_000
	maxImages = 200_000
)

// A design is an experiment as its folder holds it. Images are numbered through the stimuli, the
// catch trials and the examples. A clip is one image, or the frames of a video.
type design struct {
	Version  int       `json:"version"`
	Settings settings  `json:"settings"`
	Sets     []string  `json:"sets"` // their digests
	Grey     int       `json:"grey"` // the background, as the screen is sent it
	Clips    [][]int   `json:"clips"`
	Trials   []trial   `json:"trials"`
	Examples []example `json:"examples"`
	Factors  []factor  `json:"factors"`

	sets []*imageset.Set
}

type trial struct {
	Clips []int `json:"clips"`
	Block int   `json:"block,omitempty"`
	Catch bool  `json:"catch,omitempty"`
	// Right lists the answers that are right for one stimulus, or ranks several. It may be empty.
	Right []int `json:"right,omitempty"`
}

type example struct {
	Clip    int    `json:"clip"`
	Caption string `json:"caption"`
}

func (e *Experiment) design() (d *design, err error) {
	d = &design{Version: formatVersion, Settings: e.settings, Factors: storedFactors(e.stimuli.Factors)}
	d.Grey = d.Settings.screenGrey(e.stimuli.Space())
	err = table.Try(func() error {
		if err := e.addTrials(d); err != nil {
			return err
		}
		for _, c := range e.catches {
			if err := d.addCatches(c); err != nil {
				return err
			}
		}
		for _, shown := range e.examples {
			if err := d.addExamples(shown); err != nil {
				return err
			}
		}
		switch {
		case d.length() > maxTrials:
			return fmt.Errorf("an observer would get %d trials, and the limit is %d", d.length(), maxTrials)
		case len(d.Clips)*len(d.Clips[0]) > maxImages:
			return fmt.Errorf("an experiment has at most %d images", maxImages)
		case d.Settings.Feedback && e.correct == "" && d.Settings.Task != match:
			return errors.New("feedback needs the right answers; give them with Correct")
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("psy: %w", err)
	}
	return d, nil
}

// valuesOf computes an expression for each image.
func valuesOf(factors *table.Table, expression string) []float64 {
	if !factors.Has(expression) {
		factors = factors.Derive(expression, expression)
	}
	return factors.Col(expression).Floats()
}

// groupsOf lists the rows that agree in some factors, in order of first appearance.
func groupsOf(factors *table.Table, keys []string) (groups [][]int) {
	const rowColumn = "\x00row"
	for _, group := range factors.Put(table.Range(rowColumn, factors.Len())).GroupBy(keys...).Tables() {
		var rows []int
		for _, row := range group.Col(rowColumn).Floats() {
			rows = append(rows, int(row))
		}
		groups = append(groups, rows)
	}
	slices.SortFunc(groups, func(a, b []int) int { return a[0] - b[0] })
	return groups
}

// addSet adds a set with its clips, which number its own images, and returns the first clip's index.
func (d *design) addSet(images *imageset.Set, clips [][]int) (first int) {
	offset := 0
	for _, earlier := range d.sets {
		offset += earlier.Len()
	}
	first, d.sets, d.Sets = len(d.Clips), append(d.sets, images), append(d.Sets, images.Digest())
	for _, clip := range clips {
		clip = slices.Clone(clip)
		for i := range clip {
			clip[i] += offset
		}
		d.Clips = append(d.Clips, clip)
	}
	return first
}

// trialGroups gives the clips of the stimuli, and those that each trial shows.
func (e *Experiment) trialGroups() (clips, trials [][]int, err error) {
	singles := slices.Collect(slices.Chunk(lists.UpTo(e.stimuli.Len()), 1))
	if _, _, single := e.settings.answerRange(); single && e.settings.Task != video {
		return singles, singles, nil
	}
	groups := groupsOf(e.stimuli.Factors, e.keys)
	want := map[task][2]int{video: {2, 3600}, choice: {2, maxImages}, order: {2, 9}, match: {3, 3}}[e.settings.Task]
	for _, group := range groups {
		if len(group) < want[0] || len(group) > want[1] || e.settings.Task != choice && len(group) != len(groups[0]) {
			return nil, nil, fmt.Errorf("%d images agree with image %d in the factors %q, and %d with the first; the task %q takes groups of %d to %d, all of one size unless it is a choice",
				len(group), group[0], e.keys, len(groups[0]), e.settings.Task, want[0], want[1])
		}
	}
	switch e.settings.Task {
	case video:
		return groups, singles[:len(groups)], nil
	case choice:
		trials, err = e.pairs(groups)
		return singles, trials, err
	}
	return singles, groups, nil
}

func (e *Experiment) pairs(groups [][]int) (pairs [][]int, err error) {
	var isStandard []float64
	if e.standard != "" {
		isStandard = valuesOf(e.stimuli.Factors, e.standard)
	}
	for _, group := range groups {
		firsts := group
		if isStandard != nil {
			if firsts = slices.DeleteFunc(slices.Clone(group), func(image int) bool { return isStandard[image] != 1 }); len(firsts) != 1 {
				return nil, fmt.Errorf("%q is true of %d images in the group of image %d, which must have one standard", e.standard, len(firsts), group[0])
			}
		}
		for _, a := range firsts {
			for _, b := range group {
				if a < b || a != b && isStandard != nil {
					pairs = append(pairs, []int{a, b})
				}
			}
			if len(pairs) > maxTrials {
				return nil, fmt.Errorf("there are over %d pairs; name factors within which to pair the images", maxTrials)
			}
		}
	}
	return pairs, nil
}

func (e *Experiment) addTrials(d *design) error {
	clips, trials, err := e.trialGroups()
	if err != nil {
		return err
	}
	d.addSet(e.stimuli, clips)
	blockOf := make([]int, e.stimuli.Len())
	for block, images := range groupsOf(e.stimuli.Factors, e.blocks) {
		for _, image := range images {
			blockOf[image] = block
		}
	}
	var truths []float64
	if e.correct != "" {
		truths = valuesOf(e.stimuli.Factors, e.correct)
	}
	for _, shown := range trials {
		t := trial{Clips: shown, Block: blockOf[clips[shown[0]][0]]}
		if truths != nil {
			var values []float64
			for _, clip := range shown {
				values = append(values, truths[clips[clip][0]])
			}
			if t.Right, err = rightAnswer(values); err != nil {
				return fmt.Errorf("%q: %w", e.correct, err)
			}
		}
		d.Trials = append(d.Trials, t)
	}
	return nil
}

// rightAnswer gives nothing if a value is missing, or if there are several and they are all equal.
func rightAnswer(values []float64) ([]int, error) {
	switch {
	case slices.ContainsFunc(values, math.IsNaN):
		return nil, nil
	case len(values) == 1 && values[0] != 0 && values[0] != 1:
		return nil, fmt.Errorf("it must be true or false, and is %v for an image", values[0])
	case len(values) == 1:
		return []int{int(values[0])}, nil
	case slices.Min(values) == slices.Max(values):
		return nil, nil
	}
	sorted := slices.Sorted(slices.Values(values))
	ranks := make([]int, len(values))
	for i, value := range values {
		ranks[i] = slices.Index(sorted, value)
	}
	return ranks, nil
}

// addFurther adds a set whose clips follow one another, so many to a trial.
func (d *design) addFurther(what string, images *imageset.Set, perTrial int) (trials [][]int, err error) {
	frames := len(d.Clips[0])
	if images.Len()%(frames*perTrial) != 0 {
		return nil, fmt.Errorf("%s take %d images each, and there are %d", what, frames*perTrial, images.Len())
	}
	first := d.addSet(images, slices.Collect(slices.Chunk(lists.UpTo(images.Len()), frames)))
	return slices.Collect(slices.Chunk(lists.UpTo(len(d.Clips))[first:], perTrial)), nil
}

func (d *design) addCatches(c catch) error {
	trials, err := d.addFurther("catch trials", c.images, len(d.Trials[0].Clips))
	for _, clips := range trials {
		t := trial{Clips: clips, Catch: true, Right: c.answers}
		if len(clips) > 1 {
			t.Right = lists.UpTo(len(clips))
		}
		d.Trials = append(d.Trials, t)
	}
	return err
}

func (d *design) addExamples(shown examples) error {
	clips, err := d.addFurther("examples", shown.images, 1)
	for i, clip := range clips {
		var parts []string
		for _, name := range shown.captions {
			parts = append(parts, shown.images.Factors.Col(name).Text(i*len(d.Clips[0])))
		}
		d.Examples = append(d.Examples, example{clip[0], strings.Join(parts, ", ")})
	}
	return err
}

// length is the number of trials that an observer gets.
func (d *design) length() (count int) {
	for _, t := range d.Trials {
		if t.Catch {
			count++
		} else {
			count += d.Settings.Repeats
		}
	}
	return count
}
