package nn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/progress"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// setAside returns the examples for validation, if any, and takes them out of those for training.
func (t *Trainer) setAside() (*examples, error) {
	s := t.settings
	switch {
	case s.holdout > 0:
		return t.holdOut()
	case s.validation != nil:
		held, err := t.openValidation()
		if err != nil {
			return nil, fmt.Errorf("the validation data: %w", err)
		}
		return held, nil
	case s.patience > 0 || s.keepBest:
		return nil, errors.New("nn.EarlyStopping and nn.KeepBest need nn.Validation or nn.Holdout")
	}
	return nil, nil
}

func (t *Trainer) openValidation() (*examples, error) {
	s := *t.settings
	if _, named := s.labels.(string); !named {
		s.labels = nil
	}
	switch s.targets.(type) {
	case string, []string:
	default:
		s.targets = nil
	}
	own, err := s.with(s.validationOptions)
	if err != nil {
		return nil, err
	}
	held, err := openExamples(s.validation, t.exampleShape(), own, t.data.classes)
	if err == nil && t.data.inputs.set != nil {
		err = held.inputs.fitSpace(new(t.data.inputs.set.Space()))
	}
	switch {
	case err != nil:
		return nil, err
	case (held.targets == nil) != (t.data.targets == nil):
		return nil, errors.New("they need labels or targets just as the training data do, as in nn.Validation(data, nn.Labels(classes))")
	case !slices.Equal(held.classes, t.data.classes):
		return nil, fmt.Errorf("they have the classes %.40q, but the training data have %.40q", held.classes, t.data.classes)
	}
	return held, nil
}

// A validator takes the mean of every measure over some examples.
type validator struct {
	names []string
	data  *examples
	parts []*part // whole batches, and what is left over
}

type part struct {
	rows    []int
	batch   int
	graph   *Graph
	program *program
}

func (t *Trainer) layValidator(data *examples, locate func(*parameter) place) (*validator, error) {
	v, objectives := &validator{data: data}, t.model.settledObjectives(t.settings)
	for rows := data.rows; len(rows) > 0; {
		p := &part{batch: min(t.settings.batch, len(rows))}
		whole := len(rows) / p.batch * p.batch
		if t.settings.batchStatistics && whole < len(rows) { // a few examples alone have poor statistics
			if whole -= p.batch; whole == 0 {
				p.batch, whole = len(rows), len(rows)
			}
		}
		p.rows, rows = rows[:whole], rows[whole:]
		var measures []named
		var err error
		p.graph, err = t.model.trace(mode{batchStatistics: t.settings.batchStatistics, locate: locate}, func(g *Graph) {
			for _, o := range objectives {
				measures = append(measures, g.measure(o, data, p.batch, len(objectives))...)
			}
			g.outputNumbers(measures)
		})
		if err != nil {
			return nil, err
		}
		v.parts, v.names = append(v.parts, p), nil
		for _, measure := range measures {
			v.names = append(v.names, measure.name)
		}
	}
	return v, nil
}

// measure makes the same random draws every time, so that checks differ only by the weights.
func (v *validator) measure(ctx context.Context, run arrays, s *settings, done func(examples int)) (means []float64, err error) {
	means, results, batches := make([]float64, len(v.names)), make([]float32, len(v.names)), 0
	for _, p := range v.parts {
		if p.program == nil {
			if p.program, err = p.graph.compile(run, arrays{}, s); err != nil {
				return nil, err
			}
		}
		for rows := range slices.Chunk(p.rows, p.batch) {
			if err := v.data.feed(p.program, rows); err != nil {
				return nil, err
			}
			p.program.set(stepName, float64(maxSteps-1-batches%maxSteps))
			if err := p.program.Run(ctx); err != nil {
				return nil, err
			}
			p.program.arrays[resultName].Read(results)
			for i, result := range results {
				means[i] += float64(result) * float64(p.batch) / float64(len(v.data.rows))
			}
			batches++
			done(p.batch)
		}
	}
	return means, nil
}

func (v *validator) close() {
	if v == nil {
		return
	}
	v.data.release()
	for _, p := range v.parts {
		if p.program != nil {
			p.program.Close()
			p.program = nil
		}
	}
}

// check validates the current step, and decides on the best weights and on stopping. A check that
// only marks the end is undone by the next, so that where a run was paused leaves no trace.
func (t *Trainer) check(ctx context.Context) error {
	r, s := t.run, t.settings
	means, err := t.validator.measure(ctx, r.arrays, s, func(int) {})
	if err != nil {
		return fmt.Errorf("validation: %w", err)
	}
	if last := len(r.Checks) - 1; last >= 0 && !r.scheduled(r.Checks[last]) {
		r.Checks, r.validated = r.Checks[:last], r.validated[:last*len(means)]
		for _, p := range t.model.parameters {
			if earlier := r.arrays[displacedPrefix+p.name]; earlier != nil {
				p.buffer.Write(contents(earlier))
				delete(r.arrays, displacedPrefix+p.name)
			}
		}
	}
	check := len(r.Checks)
	r.Checks, r.validated = append(r.Checks, r.steps()), append(r.validated, toFloat32(means)...)
	least, scheduled := r.validation(r.Best, 0), r.scheduled(r.steps())
	best := check == 0 || r.validation(check, 0) < least || math.IsNaN(least)
	if scheduled {
		if best {
			r.Best = check
		}
		r.Stopped = s.patience > 0 && check-r.Best >= s.patience
	}
	if !best || !s.keepBest {
		return nil
	}
	for _, p := range t.model.parameters {
		if !scheduled {
			if err := r.arrays.keep(t.model.device, displacedPrefix+p.name, contents(p.buffer)); err != nil {
				return err
			}
		}
	}
	for _, p := range t.model.parameters {
		p.buffer.Write(contents(r.arrays[t.averaged(p).name]))
	}
	return nil
}

// displacedPrefix names the weights that were the best before a check that only marks the end.
const displacedPrefix = "displaced/"

// Evaluate returns one row with the loss and all that it reports, such as accuracy, as means over
// the data. It takes the options of [Train] that say what the loss is, and changes nothing.
func (m *Model) Evaluate(ctx context.Context, data any, options ...Option) (*table.Table, error) {
	t, err := openTraining(m, data, options)
	if err != nil {
		return nil, err
	}
	if m.classes != nil && t.data.classes != nil && !slices.Equal(m.classes, t.data.classes) {
		return nil, fmt.Errorf("the labels have the classes %.40q, but the model learned %.40q", t.data.classes, m.classes)
	}
	if err := t.data.inputs.fitSpace(m.inputSpace); err != nil {
		return nil, err
	}
	v, err := t.layValidator(t.data, nil)
	if err != nil {
		return nil, err
	}
	defer v.close()
	bar := progress.New("Evaluating "+m.defaults.name, len(t.data.rows))
	defer bar.Finish()
	means, err := v.measure(ctx, nil, t.settings, bar.Add)
	if err != nil {
		return nil, err
	}
	result := table.New(table.Ints("n", len(t.data.rows)))
	for i, name := range v.names {
		result = result.Put(table.Numbers(name, means[i]))
	}
	return result, nil
}
