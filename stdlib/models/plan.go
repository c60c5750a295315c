package models

import (
	"encoding/json"
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/nn"
)

// A Plan is a model and its training as plain data, with every default filled in. It is how package
// study hands them to another process.
type Plan struct {
	Model    json.RawMessage `json:"model"`
	Revision int             `json:"revision,omitempty"` // of the network's code
	Training nn.Recipe       `json:"training"`
}

// revisions counts, for each kind, the changes to its layers, starting weights or loss after which the
// same settings train to other weights. Raise one, and studies run that kind's jobs again.
var revisions = map[string]int{}

// NewPlan checks the options of [New] and of [nn.Train], and makes no weights. It also returns the
// images of any [nn.Validation].
func NewPlan(kind string, images *imageset.Set, options []Option, training []nn.Option) (p Plan, validation *imageset.Set, err error) {
	if err := images.Check(); err != nil {
		return p, nil, err
	}
	f, err := familyOf(kind)
	if err != nil {
		return p, nil, err
	}
	s, err := f.settle(kind, images.Shape(), options)
	if err != nil {
		return p, nil, err
	}
	p.Revision = revisions[kind]
	d, err := f.draft(&s)
	if err == nil {
		p.Training, validation, err = nn.NewRecipe(images, d.training, training)
	}
	if err == nil {
		p.Model, err = json.Marshal(s)
	}
	if err != nil {
		return p, nil, fmt.Errorf("%s: %w", kind, err)
	}
	return p, validation, nil
}

// New makes the untrained model. Train it with the plan's Training as an option.
func (p Plan) New() (*Model, error) {
	var s settings
	if err := json.Unmarshal(p.Model, &s); err != nil {
		return nil, fmt.Errorf("the plan's model: %w", err)
	}
	f, err := familyOf(s.Kind)
	if err != nil {
		return nil, err
	}
	if p.Revision != revisions[s.Kind] {
		return nil, fmt.Errorf("the plan is for revision %d of %s, and this sheen has revision %d", p.Revision, s.Kind, revisions[s.Kind])
	}
	return f.build(s)
}
