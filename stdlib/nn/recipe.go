package nn

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/sheen-lab/sheen/stdlib/imageset"
)

// A Recipe is the options of [Train] as plain data, for another process to follow. As an [Option]
// it stands for all of them but [Validation], whose images have to travel by themselves.
type Recipe struct {
	Version   int                        `json:"version"` // of the algorithms
	Settings  map[string]json.RawMessage `json:"settings"`
	Optimizer map[string]json.RawMessage `json:"optimizer,omitempty"`
	Overrides bool                       `json:"overrides,omitempty"` // the optimiser is for every objective
	Loss      string                     `json:"loss,omitempty"`      // if not the model's own
}

var namedLosses = map[string]func(output, target Tensor) Tensor{
	"CrossEntropy": CrossEntropy, "SquaredError": SquaredError, "AbsoluteError": AbsoluteError, "LogisticMixture": LogisticMixture,
}

// fields are pointers, by the names that they are stored under.
type fields map[string]any

func (s *settings) fields() fields {
	return fields{
		"seed": &s.seed, "batch": &s.batch, "bfloat16": &s.bfloat16, "device": &s.device, "labels": &s.labels, "targets": &s.targets,
		"only": &s.trains, "rate": &s.rate, "average": &s.average, "epochs": &s.epochs, "steps": &s.steps,
		"holdout": &s.holdout, "together": &s.together, "check_every": &s.checkEvery, "patience": &s.patience,
		"keep_best": &s.keepBest, "batch_statistics": &s.batchStatistics,
	}
}

func (o *Optimizer) fields() fields {
	return fields{
		"adam": &o.adam, "rate": &o.rate, "momentum": &o.momentum, "beta2": &o.beta2, "epsilon": &o.epsilon,
		"epsilon_inside": &o.epsilonInside, "weight_decay": &o.weightDecay, "decayed": &o.decayed, "clip": &o.clip,
		"decay": &o.decay, "decay_every": &o.decayEvery, "warmup": &o.warmup, "cosine": &o.cosineOver,
	}
}

// encode leaves out zeros, so that a recipe stays the same when a field is added.
func (f fields) encode() (encoded map[string]json.RawMessage, err error) {
	encoded = map[string]json.RawMessage{}
	for name, field := range f {
		if !reflect.ValueOf(field).Elem().IsZero() {
			if encoded[name], err = json.Marshal(field); err != nil {
				return nil, fmt.Errorf("the setting %q: %w", name, err)
			}
		}
	}
	return encoded, nil
}

func (f fields) decode(encoded map[string]json.RawMessage, s *settings) {
	for _, field := range f {
		reflect.ValueOf(field).Elem().SetZero()
	}
	for name, value := range encoded {
		s.require(f[name] != nil && json.Unmarshal(value, f[name]) == nil, "this sheen cannot follow the setting %q: %s", name, value)
	}
}

// NewRecipe returns what some options make of a model's defaults, and their validation images, if
// any. It checks the labels or targets against the images. An option that holds code, or values for
// each example, is an error.
func NewRecipe(images *imageset.Set, defaults, options []Option) (r Recipe, validation *imageset.Set, err error) {
	given, err := settings{}.with(options)
	if err != nil {
		return r, nil, err
	}
	r = Recipe{Version: version, Overrides: given.optimizer != nil}
	if r.Loss, err = given.checkIsData(); err != nil {
		return r, nil, err
	}
	s, err := defaultSettings.with(defaults)
	if err == nil {
		s, err = s.with(options)
	}
	if err == nil {
		_, err = openExamples(images, nil, s, nil)
	}
	if validation, _ = given.validation.(*imageset.Set); err == nil && given.validation != nil {
		if _, err = openExamples(validation, nil, s, nil); err != nil {
			err = fmt.Errorf("the validation data: %w", err)
		}
	}
	if err == nil {
		r.Settings, err = s.fields().encode()
	}
	if err == nil && s.optimizer != nil {
		r.Optimizer, err = s.optimizer.fields().encode()
	}
	return r, validation, err
}

// checkIsData also returns the name of the loss, if there is one.
func (s *settings) checkIsData() (loss string, err error) {
	for name, known := range namedLosses {
		if reflect.ValueOf(known).Pointer() == reflect.ValueOf(s.loss).Pointer() {
			loss = name
		}
	}
	_, labelsNamed := s.labels.(string)
	_, targetNamed := s.targets.(string)
	_, targetsNamed := s.targets.([]string)
	_, validatesOnImages := s.validation.(*imageset.Set)
	switch {
	case s.loss != nil && loss == "" || len(s.objectives) > 0 || s.through != nil:
		return "", errors.New("a loss or objective of your own is code, and cannot be written down as data")
	case s.labels != nil && !labelsNamed || s.targets != nil && !targetNamed && !targetsNamed:
		return "", errors.New("give labels and targets by their factors' names; a set's WithFactors adds one")
	case s.validation != nil && !validatesOnImages || len(s.validationOptions) > 0:
		return "", errors.New("give nn.Validation an image set, and no options")
	case s.checkpoint != "":
		return "", errors.New("leave out nn.Checkpoint: each run gets its own")
	}
	return loss, nil
}

func (r Recipe) apply(s *settings) {
	s.require(r.Version == version, "the recipe is for version %d of the training algorithms, and this sheen has version %d", r.Version, version)
	if r.Optimizer != nil {
		s.optimizer = &Optimizer{}
		s.optimizer.fields().decode(r.Optimizer, s)
		if r.Overrides {
			s.optimizer.apply(s)
		}
	}
	s.fields().decode(r.Settings, s)
	if list, ok := s.targets.([]any); ok {
		names := make([]string, len(list))
		for i, name := range list {
			names[i] = fmt.Sprint(name)
		}
		s.targets = names
	}
	if r.Loss != "" {
		Loss(namedLosses[r.Loss]).apply(s)
	}
}
