package nn

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/imageset"
)

// An Option changes how a model is made, trained or run. Calls ignore those that do not concern
// them. An [Optimizer] and an [Objective] are options too.
type Option interface{ apply(*settings) }

type settings struct {
	name     string
	recorded any
	examples []int // the shape of training examples, if not the input's
	seed     int
	batch    int
	bfloat16 bool
	device   string

	labels, targets any
	loss            func(output, target Tensor) Tensor
	objectives      []Objective
	inherited       bool // the objectives are the model's own
	trains          []string
	optimizer       *Optimizer
	rate            float64
	average         float64
	epochs, steps   int

	validation        any
	validationOptions []Option
	holdout           float64
	together          []string
	checkEvery        int
	patience          int
	keepBest          bool

	checkpoint     string
	noCache, quiet bool
	onStep         func(step, total int)

	through         func(Tensor) Tensor
	layer           string
	saliency        *int
	batchStatistics bool

	mistake error
}

var defaultSettings = settings{name: "model", batch: 32}

type option func(*settings)

func (o option) apply(s *settings) { o(s) }

func (s settings) with(options []Option) (*settings, error) {
	s.objectives, s.inherited = slices.Clone(s.objectives), true
	for _, o := range options {
		if o == nil {
			return nil, errors.New("an option is nil")
		}
		o.apply(&s)
	}
	return &s, s.mistake
}

func (s *settings) require(ok bool, format string, args ...any) {
	if !ok && s.mistake == nil {
		s.mistake = fmt.Errorf(format, args...)
	}
}

func counting(name string, count int, set func(*settings)) Option {
	return option(func(s *settings) {
		s.require(count >= 1 && count <= maxSteps, "nn.%s takes from 1 to %d, not %d", name, maxSteps, count)
		set(s)
	})
}

func share(name string, value float64, set func(*settings)) Option {
	return option(func(s *settings) {
		s.require(value >= 0 && value < 1, "nn.%s takes at least 0 and less than 1, not %v", name, value)
		set(s)
	})
}

// Name says what a model is called in its table, its progress and `sheen cache list`.
func Name(name string) Option { return option(func(s *settings) { s.name = name }) }

// Settings gives [New] a value to keep in the model's checkpoints as JSON, for [ReadSettings].
// [Model.Load] refuses a file in which one of its fields differs.
func Settings(value any) Option { return option(func(s *settings) { s.recorded = value }) }

// Examples tells [New] the shape of the images that the model is trained on, where those are not
// its input. A GAN's input is a latent vector.
func Examples(shape imageset.Shape) Option {
	return option(func(s *settings) { s.examples = []int{shape.Height, shape.Width, shape.Channels} })
}

// Seed decides the order of examples and every random draw, and in [New] the starting weights. It is 0 by default.
func Seed(seed int) Option { return option(func(s *settings) { s.seed = seed }) }

// BatchSize is how many examples are taken at once: by default 32, and never more than there are.
func BatchSize(examples int) Option {
	return counting("BatchSize", examples, func(s *settings) { s.batch = examples })
}

// BFloat16 lets convolutions and products round their operands to bfloat16. Sums and weights stay
// in float32. A GPU rounds their results too, and keeps activations so. It is an error on a device without such instructions.
func BFloat16() Option { return option(func(s *settings) { s.bfloat16 = true }) }

// Labels gives each example's class: the name of a column of the set's factors, or a *table.Column,
// []string, []int, []float64 or []bool. A loss sees batch × classes, with 1 for the class and 0 for the others.
// Classes are in alphabetical or numerical order; see [Model.Classes].
func Labels(classes any) Option {
	return option(func(s *settings) {
		s.require(classes != nil, "nn.Labels was given nil")
		s.labels, s.targets = classes, nil
	})
}

// Targets gives the numbers that each example should produce: the name of a column of the set's
// factors, a []string of several, or any kind of data, images included.
func Targets(numbers any) Option {
	return option(func(s *settings) {
		s.require(numbers != nil, "nn.Targets was given nil")
		s.labels, s.targets = nil, numbers
	})
}

// Loss sets what training minimises, as a mean over the batch. The target is the [Labels], the
// [Targets], or else the input. By default it is [CrossEntropy] for labels and otherwise [SquaredError].
func Loss(loss func(output, target Tensor) Tensor) Option {
	return option(func(s *settings) {
		s.require(loss != nil, "nn.Loss was given nil")
		s.loss, s.objectives = loss, nil
	})
}

// Only trains the weights that match a pattern, as in [Objective], and leaves the others. Running
// statistics still follow the data.
func Only(patterns ...string) Option {
	return option(func(s *settings) { s.trains = slices.Clone(patterns) })
}

// Rate replaces the learning rate of every optimiser, and keeps their other settings.
func Rate(rate float64) Option {
	return option(func(s *settings) {
		s.require(isPositive(rate), "nn.Rate must be positive, not %v", rate)
		s.rate = rate
	})
}

// Average makes the model an exponential average of the weights that training passes through.
// After t updates, those of k updates ago count (1 − decay) decayᵏ / (1 − decayᵗ), so the starting
// weights count for nothing. Running statistics are averaged with them. A decay of 0 turns it off.
func Average(decay float64) Option {
	return share("Average", decay, func(s *settings) { s.average = decay })
}

// Epochs is how many passes over the data the run should have had in all. The default is 1.
func Epochs(epochs int) Option {
	return counting("Epochs", epochs, func(s *settings) { s.epochs, s.steps = epochs, 0 })
}

// Steps is how many steps the run should have had in all. In a step every objective has its turns.
func Steps(steps int) Option {
	return counting("Steps", steps, func(s *settings) { s.epochs, s.steps = 0, steps })
}

// Validation gives data on which the loss is checked, without learning from them. If the labels or
// targets of training are not columns of the set's factors, give these data's own as an option.
func Validation(data any, options ...Option) Option {
	return option(func(s *settings) {
		s.require(data != nil, "nn.Validation was given nil")
		s.validation, s.validationOptions, s.holdout = data, options, 0
	})
}

// Holdout sets aside a share of the data, chosen by the [Seed], for [Validation]. 0 turns off
// validation, and with it [EarlyStopping] and [KeepBest].
//
// Images that agree in the named factors stay on one side. By default that is "scene" where a set
// has it and it is not what is learned, and otherwise "image", so twins and repeats are never parted.
func Holdout(fraction float64, together ...string) Option {
	return share("Holdout", fraction, func(s *settings) {
		s.together = slices.Clone(together)
		if s.validation, s.holdout = nil, fraction; fraction == 0 {
			s.patience, s.keepBest = 0, false
		}
	})
}

// CheckEvery sets the steps between validations and rows of the history. The default is an epoch.
func CheckEvery(steps int) Option {
	return counting("CheckEvery", steps, func(s *settings) { s.checkEvery = steps })
}

// EarlyStopping ends training after so many checks in a row without a new least validation loss.
// With several objectives that is the first one's. 0 turns it off.
func EarlyStopping(checks int) Option {
	return option(func(s *settings) {
		s.require(checks >= 0, "nn.EarlyStopping cannot wait for %d checks", checks)
		s.patience = checks
	})
}

// KeepBest leaves the model with the weights that had the least validation loss, not the last ones.
func KeepBest() Option { return option(func(s *settings) { s.keepBest = true }) }

// Checkpoint saves the run to a file of your own in place of the cache: about once a minute, on an
// interrupt and at the end. If the file is there, training goes on from it. A file that holds
// another run is an error, and is left alone.
func Checkpoint(path string) Option { return option(func(s *settings) { s.checkpoint = path }) }

// NoCache trains without reading or writing the cache.
func NoCache() Option { return option(func(s *settings) { s.noCache = true }) }

// Quiet trains without showing anything.
func Quiet() Option { return option(func(s *settings) { s.quiet = true }) }

// OnStep has [Train] say how far it is as it goes, at least once for each step.
func OnStep(tell func(step, total int)) Option { return option(func(s *settings) { s.onStep = tell }) }

// Layer takes the activations of a layer in place of the model's output.
func Layer(name string) Option { return option(func(s *settings) { s.layer = name }) }

// Through runs another function on the model's weights in place of its own, such as a GAN's critic.
// The data may then have any shape that the function accepts.
func Through(function func(x Tensor) Tensor) Option {
	return option(func(s *settings) { s.through = function })
}

// Saliency takes the gradient of one unit of the output or [Layer] with respect to the input, in
// place of the output. Units are counted from 0, as the columns of [Model.Predict] are.
func Saliency(unit int) Option { return option(func(s *settings) { s.saliency = &unit }) }

// BatchStatistics normalises by each batch's own statistics also outside training. An example's
// result then depends on the others in its batch.
func BatchStatistics() Option { return option(func(s *settings) { s.batchStatistics = true }) }
