package psy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// maxSimulatedTrials keeps a simulation's table within a laptop's memory.
const maxSimulatedTrials = 10_000_000

// An Observer is a simulated one. Each stimulus gives it an impression, to which noise is added on every
// trial. It rates by spreading the range of its noiseless impressions over the scale, or over a triangle's
// base. It says yes above a criterion, chooses and orders by the impressions, and matches the nearest.
// It passes catch trials, unless it lapses.
//
// To test a model against it, the observer must not be built from that model.
type Observer struct {
	// One of these four gives the impression.
	Sees  string                            // an expression in the factors, such as "smoothness + 0.1*relief"
	Image func(image *img.Image) float64    // of an image, or a video's first frame
	Video func(frames []*img.Image) float64 // of all a video's frames
	Apart func(a, b *img.Image) float64     // for a match alone: how unlike two images look

	Noise     float64 // the sd of the noise, which is normal
	Lapse     float64 // the share of trials that are answered at random
	Criterion float64 // for yes/no and video tasks
	// Height is an expression for a triangle's height, and NoObject one for that flag. Both may be empty.
	Height, NoObject string
	HeightNoise      float64 // the sd of the noise in that height
	Seed             int
}

// Simulate returns the responses of so many simulated observers, in the table that [Responses] would
// give for people. It needs no browser and stores nothing. The rows are marked as simulated, and so
// is every table, result and figure that is made from them.
func (e *Experiment) Simulate(ctx context.Context, observer Observer, count int) (responses *table.Table, err error) {
	d, err := e.design()
	if err != nil {
		return nil, err
	}
	defer prefix(&err)
	if count < 1 || count > maxSimulatedTrials/d.length() {
		return nil, fmt.Errorf("this experiment takes from 1 to %d simulated observers, not %d", maxSimulatedTrials/d.length(), count)
	}
	s := simulation{design: d, Observer: observer}
	if err := table.Try(func() error { return s.look(ctx, e.stimuli.Factors) }); err != nil {
		return nil, err
	}
	var answers []answer
	for i := range count {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s.random = rand.New(rand.NewPCG(uint64(observer.Seed), uint64(i)))
		name := fmt.Sprintf("simulated %d", i+1)
		if observer.Seed != 0 { // so that two simulations can be stacked
			name = fmt.Sprintf("simulated %d-%d", observer.Seed, i+1)
		}
		for at, step := range d.schedule(sourceOf(d.Settings.Seed, i)) {
			a := answer{name, step.trial, step.clips, reply{Schedule: i, Step: at, Details: make([]string, len(d.Settings.Details))}}
			s.respond(&a)
			answers = append(answers, a)
		}
	}
	return d.tabulate(answers, true), nil
}

type simulation struct {
	*design
	Observer
	// impressions has one for each clip. With Apart, a match's or foil's is its distance from its sample.
	impressions, heights, flags []float64
	least, most                 float64
	random                      *rand.Rand
}

func (s *simulation) look(ctx context.Context, factors *table.Table) (err error) {
	switch given := number(s.Sees != "") + number(s.Image != nil) + number(s.Video != nil) + number(s.Apart != nil); {
	case given != 1 || s.Apart != nil && s.Settings.Task != match:
		return errors.New("an observer has one of Sees, Image, Video and, for a match, Apart")
	case !(min(s.Noise, s.HeightNoise) >= 0 && s.Noise+s.HeightNoise < math.MaxFloat64 && s.Lapse >= 0 && s.Lapse <= 1) || math.IsNaN(s.Criterion):
		return errors.New("an observer's noise is not negative, their lapse rate is from 0 to 1, and their criterion is a number")
	}
	s.heights, s.flags = valuesOf(factors, cmp.Or(s.Height, "0")), valuesOf(factors, cmp.Or(s.NoObject, "0"))
	seen := valuesOf(factors, cmp.Or(s.Sees, "0"))
	if slices.ContainsFunc(s.heights, math.IsNaN) {
		return fmt.Errorf("%q is missing for an image", s.Height)
	}
	samples := map[int]int{}
	for _, t := range s.Trials {
		for _, clip := range t.Clips {
			samples[clip] = t.Clips[0]
		}
	}
	for clip, images := range s.Clips {
		if images[0] >= len(seen) { // catch trials and examples come last
			break
		}
		impression := seen[images[0]]
		if s.Sees == "" {
			if impression, err = s.impressionOf(images, s.Clips[samples[clip]][0]); err != nil {
				return err
			}
		}
		if math.IsNaN(impression) || math.IsInf(impression, 0) {
			return fmt.Errorf("the observer's impression of image %d is %v", images[0], impression)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		s.impressions = append(s.impressions, impression)
	}
	s.least, s.most = slices.Min(s.impressions), slices.Max(s.impressions)
	if s.least == s.most && (s.Settings.Task == rating || s.Settings.Task == triangle) {
		return errors.New("the observer has the same impression of every image, and so no scale")
	}
	return nil
}

func (s *simulation) impressionOf(images []int, sample int) (float64, error) {
	switch {
	case s.Apart != nil:
		images = []int{sample, images[0]}
	case s.Image != nil:
		images = images[:1]
	}
	frames := make([]*img.Image, len(images))
	for i, image := range images {
		var err error
		if frames[i], err = s.image(image); err != nil {
			return 0, err
		}
	}
	switch {
	case s.Apart != nil:
		return s.Apart(frames[0], frames[1]), nil
	case s.Image != nil:
		return s.Image(frames[0]), nil
	}
	return s.Video(frames), nil
}

func (s *simulation) respond(a *answer) {
	switch t := s.Trials[a.Trial]; {
	case s.random.Float64() < s.Lapse:
		a.Answer = s.guess(len(a.Clips))
	case t.Catch && s.Settings.Task == order:
		a.Answer = rising(a.Clips)
	case t.Catch:
		for a.Answer = s.guess(len(a.Clips)); s.correct(a) != 1; {
			a.Answer = s.guess(len(a.Clips))
		}
	default:
		a.Answer = s.judge(a.Clips)
	}
}

// rising lists positions from that of the least value to that of the most.
func rising[T cmp.Ordered](values []T) []int {
	return slices.SortedStableFunc(slices.Values(lists.UpTo(len(values))), func(a, b int) int { return cmp.Compare(values[a], values[b]) })
}

func (s *simulation) guess(clips int) []int {
	switch s.Settings.Task {
	case rating:
		return []int{1 + s.random.IntN(s.Settings.Points)}
	case yesNo, video:
		return []int{s.random.IntN(2), 0}
	case triangle:
		return inTriangle(s.random.Float64(), s.random.Float64())
	case order:
		return s.random.Perm(clips)
	}
	return []int{s.random.IntN(2)}
}

func inTriangle(across, height float64) []int {
	height = min(max(height, 0), 1)
	across = min(max(across, height/2), 1-height/2)
	return []int{int(math.Round(across * triangleSteps)), int(math.Round(height * triangleSteps))}
}

func (s *simulation) judge(clips []int) []int {
	felt := make([]float64, len(clips))
	for i, clip := range clips {
		felt[i] = s.impressions[clip] + s.Noise*s.random.NormFloat64()
	}
	image, share := s.Clips[clips[0]][0], (felt[0]-s.least)/(s.most-s.least)
	switch s.Settings.Task {
	case rating:
		return []int{1 + int(math.Round(min(max(share, 0), 1)*float64(s.Settings.Points-1)))}
	case yesNo, video:
		return []int{int(number(felt[0] > s.Criterion)), int(number(s.Settings.NoObject && s.flags[image] == 1))}
	case triangle:
		return inTriangle(share, s.heights[image]+s.HeightNoise*s.random.NormFloat64())
	case order:
		return rising(felt)
	case match:
		if s.Apart == nil {
			felt[0], felt[2] = math.Abs(felt[0]-felt[1]), math.Abs(felt[2]-felt[1])
		}
		return []int{int(number(felt[2] < felt[0]))}
	}
	return []int{int(number(felt[1] > felt[0]))}
}
