package nn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/fingerprint"
)

// version changes whenever the same recipe would train to other weights.
const version = 1

// A Trainer takes single steps, for a training loop of your own. It shows nothing, caches nothing
// and does not validate; [Train] does.
type Trainer struct {
	model     *Model
	settings  *settings
	data      *examples
	batch     int
	turns     []*turn
	validator *validator
	measurer  *program // of statistics
	run       *run

	order    []int // of the examples in the current epoch
	epoch    int
	shuffler *rand.Rand
	pcg      rand.PCG
}

// A turn is an objective with its compiled update.
type turn struct {
	Objective
	graph     *Graph
	program   *program
	usesBatch bool
	column    int       // of its first measure
	results   []float32 // whether all was finite, and then its measures
}

// NewTrainer compiles a step with the options of [Train]. Close it to give its memory back at once.
func NewTrainer(network Network, data any, options ...Option) (*Trainer, error) {
	unchecked := option(func(s *settings) { s.patience, s.keepBest = 0, false })
	t, err := planTraining(network, data, append(slices.Clone(options), unchecked))
	if err != nil {
		return nil, err
	}
	if err := t.begin(); err != nil {
		return nil, err
	}
	return t, nil
}

// openTraining reads the options and the data of a call that computes the model's objectives.
func openTraining(network Network, data any, options []Option) (*Trainer, error) {
	if v := reflect.ValueOf(network); network == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, errors.New("the model is nil")
	}
	t := &Trainer{model: network.Core(), epoch: -1}
	err := t.model.check()
	if err != nil {
		return nil, err
	}
	if t.settings, err = t.model.defaults.with(options); err != nil {
		return nil, err
	}
	if err := t.model.settle(t.settings); err != nil {
		return nil, err
	}
	t.shuffler = rand.New(&t.pcg)
	t.data, err = openExamples(data, t.exampleShape(), t.settings, t.model.classes)
	return t, err
}

func (t *Trainer) exampleShape() []int {
	if t.settings.examples != nil {
		return t.settings.examples
	}
	return t.model.input
}

// planTraining lays out the graphs and finds the run that they belong to. The model keeps its own for now.
func planTraining(network Network, data any, options []Option) (*Trainer, error) {
	t, err := openTraining(network, data, options)
	if err != nil {
		return nil, err
	}
	heldOut, err := t.setAside()
	if err != nil {
		return nil, err
	}
	m, s := t.model, t.settings
	t.batch, t.order = min(s.batch, len(t.data.rows)), slices.Clone(t.data.rows)
	r := &run{Batches: len(t.order) / t.batch, CheckEvery: s.checkEvery, arrays: arrays{}}
	recipe := []any{version, s.bfloat16, s.seed, s.average, s.checkEvery, s.patience, s.keepBest, t.data.digest()}
	objectives := m.settledObjectives(s)
	for _, o := range objectives {
		turn, err := t.layTurn(o, len(objectives), r)
		if err != nil {
			return nil, err
		}
		t.turns, recipe = append(t.turns, turn), append(recipe, turn.graph.digest(), o.Optimizer, o.Turns)
	}
	if r.BatchesPerStep == 0 {
		return nil, errors.New("no loss depends on the data")
	}
	if heldOut != nil {
		if t.validator, err = t.layValidator(heldOut, t.averaged); err != nil {
			return nil, fmt.Errorf("validation: %w", err)
		}
		for _, name := range t.validator.names {
			r.Validations = append(r.Validations, "validation_"+name)
		}
		recipe = append(recipe, heldOut.digest(), t.validator.parts[0].graph.digest())
	}
	columns := slices.Concat([]string{"epoch", "step"}, r.Measures, r.Validations)
	if slices.Contains(columns, "") || len(slices.Compact(slices.Sorted(slices.Values(columns)))) < len(columns) {
		return nil, fmt.Errorf("objectives and reports need different names, but the history's columns would be %q", columns)
	}
	if r.Recipe = fingerprint.Of(append(recipe, columns)...); m.run != nil && m.run.Recipe == r.Recipe {
		r = m.run
	} else {
		r.Start, r.Blank = m.weightDigest(), m.hasBlankStatistics()
	}
	t.run = r
	return t, nil
}

// averaged locates the weights that are validated, which are the model's own unless it keeps the best.
func (t *Trainer) averaged(p *parameter) place {
	if t.settings.keepBest {
		return place{ofRun, "candidate/" + p.name}
	}
	return place{ofModel, p.name}
}

// learning locates the weights and statistics that a step changes.
func (t *Trainer) learning(p *parameter) place {
	if t.settings.average > 0 {
		return place{ofRun, "latest/" + p.name}
	}
	return t.averaged(p)
}

const mixName = "/mix"

func (t *Trainer) layTurn(o Objective, among int, r *run) (*turn, error) {
	var measures []named
	g, err := t.model.trace(mode{training: true, grows: true, locate: t.learning}, func(g *Graph) {
		measures = g.measure(o, t.data, t.batch, among)
		trained, gradients := g.gradients(measures[0].value, o.Trains, t.settings.trains)
		decayed := matching(g.used, o.Optimizer.decayed)
		var variables []variable
		for i, p := range trained {
			variables = append(variables, variable{t.learning(p), place{ofRun, "optimizer/" + o.Name + "/" + p.name}, gradients[i], slices.Contains(decayed, p)})
		}
		finite := o.Optimizer.update(g, measures[0].value, variables, func() {
			for _, p := range g.used {
				if at := t.averaged(p); at != t.learning(p) && g.updateOf(t.learning(p)) >= 0 {
					average := g.leaf(at, p.shape, p.layer())
					g.assign(at, average.Add(g.latest(t.learning(p)).Sub(average).Mul(g.input(mixName))))
				}
			}
		})
		g.outputNumbers(append([]named{{value: finite}}, measures...))
	})
	if err != nil {
		return nil, err
	}
	turn := &turn{Objective: o, graph: g, usesBatch: g.reads(inputName, targetName), column: len(r.Measures), results: make([]float32, 1+len(measures))}
	r.UpdatesPerStep, r.Losses = r.UpdatesPerStep+o.Turns, append(r.Losses, o.Name)
	if turn.usesBatch {
		r.BatchesPerStep += o.Turns
	}
	for _, measure := range measures {
		r.Measures = append(r.Measures, measure.name)
	}
	return turn, nil
}

// begin compiles the turns, and only then makes the run the model's.
func (t *Trainer) begin() (err error) {
	m, r := t.model, t.run
	for _, p := range m.parameters {
		for _, at := range []place{t.averaged(p), t.learning(p)} {
			if at.owner == ofRun && r.arrays[at.name] == nil {
				if err := r.arrays.keep(m.device, at.name, contents(p.buffer)); err != nil {
					return err
				}
			}
		}
	}
	own := arrays{}
	for _, turn := range t.turns {
		if turn.program, err = turn.graph.compile(r.arrays, own, t.settings); err != nil {
			t.Close()
			return err
		}
		turn.graph, own = nil, arrays{inputName: own[inputName]} // the turns share the largest array
	}
	t.data.keepOn(m.device)
	if t.validator != nil {
		t.validator.data.keepOn(m.device)
	}
	const ahead = 1 << 14 // steps; beyond them the record grows by a quarter at a time
	r.measured = slices.Grow(r.measured, ahead*len(r.Measures))
	m.run, m.classes = r, t.data.classes
	if set := t.data.inputs.set; set != nil {
		m.space, m.inputSpace = set.Space(), new(set.Space())
	}
	if t.data.targets != nil && t.data.targets.set != nil {
		m.space = t.data.targets.set.Space()
	}
	return nil
}

// MemoryShare is [Trainer.Memory] as a fraction of this machine's. It is for a trainer on the processor.
func (t *Trainer) MemoryShare() float64 { return float64(t.Memory()) / float64(memoryLimit()) }

// Memory estimates the bytes that training needs: the weights, the optimisers' state and the working memory of a step.
func (t *Trainer) Memory() int64 {
	values, working := t.model.ParameterCount(), int64(0)
	for _, buffer := range t.run.arrays {
		values += buffer.Len()
	}
	for _, turn := range t.turns {
		working = max(working, turn.program.Bytes()) // turns share it
	}
	return 4*int64(values) + working
}

// Step gives each objective its turns, and allocates nothing. After an error the weights are as
// the last whole update left them, and another Step goes on from there.
func (t *Trainer) Step(ctx context.Context) error {
	r := t.run
	if t.turns == nil {
		return errClosed
	}
	if t.model.run != r {
		return errors.New("the model has been loaded, changed or trained in another way since this trainer was made")
	}
	step := r.steps()
	update, batch := step*r.UpdatesPerStep, step*r.BatchesPerStep
	if update+r.UpdatesPerStep > maxSteps {
		return fmt.Errorf("a run has at most %d updates", maxSteps)
	}
	for len(r.measured) < (step+1)*len(r.Measures) {
		r.measured = append(r.measured, 0)
	}
	for _, turn := range t.turns {
		for i := range turn.Turns {
			if update == r.Updates {
				if err := t.update(ctx, turn, step, step*turn.Turns+i+1, batch); err != nil {
					return err
				}
			}
			if update++; turn.usesBatch {
				batch++
			}
		}
	}
	return nil
}

// update makes an objective's count-th update.
func (t *Trainer) update(ctx context.Context, turn *turn, step, count, batch int) error {
	r, p, rows := t.run, turn.program, t.order[:t.batch]
	if turn.usesBatch {
		rows = t.rowsOf(batch)
		if err := t.data.feed(p, rows); err != nil {
			return err
		}
	}
	p.set(stepName, float64(r.Updates))
	p.set(mixName, (1-t.settings.average)/(1-math.Pow(t.settings.average, float64(count))))
	if r.Blank {
		p.set(leastShareName, 4/float64(count+3))
	}
	turn.Optimizer.prepare(p, step, count)
	if err := p.Run(ctx); err != nil {
		return err
	}
	if p.arrays[resultName].Read(turn.results); turn.results[0] == 0 {
		return t.diagnose(ctx, turn, rows)
	}
	for i, value := range turn.results[1:] {
		r.measured[step*len(r.Measures)+turn.column+i] += value / float32(turn.Turns)
	}
	r.Updates++
	return nil
}

// rowsOf returns the examples of a batch, counted over the whole run. Each epoch has its own order,
// and leaves out those that do not fill a batch.
func (t *Trainer) rowsOf(batch int) []int {
	if epoch := batch / t.run.Batches; epoch != t.epoch {
		t.epoch = epoch
		copy(t.order, t.data.rows)
		t.shuffle(t.order, epoch)
	}
	return t.order[batch%t.run.Batches*t.batch:][:t.batch]
}

func (t *Trainer) shuffle(rows []int, epoch int) {
	t.pcg.Seed(uint64(t.settings.seed), uint64(epoch))
	t.shuffler.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
}

// Loss returns the first objective's loss in the last whole step, or NaN before there is one.
func (t *Trainer) Loss() float64 {
	steps := t.run.steps()
	return t.run.mean(0, max(steps-1, 0), steps)
}

// Operations is like [Function.Operations], for a step.
func (t *Trainer) Operations() float64 {
	sum := 0.0
	for _, turn := range t.turns {
		sum += float64(turn.Turns) * turn.program.operations
	}
	return sum
}

// Close frees the trainer's memory. The model keeps its run, and can go on with it.
func (t *Trainer) Close() {
	for _, turn := range t.turns {
		if turn.program != nil {
			turn.program.Close()
		}
	}
	if t.measurer != nil {
		t.measurer.Close()
	}
	t.turns, t.measurer = nil, nil
	t.validator.close()
	t.data.release()
}
