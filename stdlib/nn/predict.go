package nn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/internal/progress"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/graph"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A pass takes data through a program, a batch at a time.
type pass struct {
	*program
	settings *settings
	data     *examples
	batch    int
	shape    []int // of one example's result
	done     int
	results  []float32
}

// newPass compiles a function of a batch, whose result has a part for each example.
func (m *Model) newPass(data any, options []Option, build func(s *settings, x, target Tensor) Tensor) (*pass, error) {
	s, err := m.inferenceSettings(options)
	if err != nil {
		return nil, err
	}
	p, shape := &pass{settings: s}, m.input
	if s.through != nil {
		shape = nil
	}
	if p.data, err = openExamples(data, shape, s, m.classes); err != nil {
		return nil, err
	}
	if err := p.data.inputs.fitSpace(m.inputSpace); err != nil {
		return nil, err
	}
	p.batch = min(s.batch, len(p.data.rows))
	p.program, err = m.compile(s, func(g *Graph) {
		x, target := p.data.lay(g, p.batch)
		result := build(s, x, target)
		if len(result.Shape()) == 0 || result.Size(0) != p.batch {
			graph.Fail("the result for a batch of %d is %v, which has no part for each example", p.batch, result)
		}
		p.shape = result.Shape()[1:]
		g.output(resultName, result)
	})
	if err != nil {
		return nil, err
	}
	p.results = make([]float32, p.arrays[resultName].Len())
	return p, nil
}

// chosenOutput follows the options Through, Layer and Saliency.
func (m *Model) chosenOutput(s *settings, x, _ Tensor) Tensor {
	function := m.forward
	if s.through != nil {
		function = s.through
	}
	output := x.graph.tensor(function(x))
	if s.layer != "" {
		output = x.graph.Layer(s.layer)
	}
	if unit := s.saliency; unit != nil {
		if units := output.Flatten().Size(1); *unit < 0 || *unit >= units {
			graph.Fail("there is no unit %d among %d; they are counted from 0", *unit, units)
		}
		return output.Flatten().Slice(1, *unit, *unit+1).Gradient(x)
	}
	return output
}

// next returns the results of the next batch. The last batch reaches back over examples that are
// done, so that it is as full as the others.
func (p *pass) next(ctx context.Context, run func(context.Context) error) ([]float32, error) {
	first := min(p.done, len(p.data.rows)-p.batch)
	if err := p.data.feed(p.program, p.data.rows[first:first+p.batch]); err != nil {
		return nil, err
	}
	p.set(stepName, float64(p.done/p.batch%maxSteps))
	if err := run(ctx); err != nil {
		return nil, err
	}
	p.arrays[resultName].Read(p.results)
	fresh := p.results[(p.done-first)*ir.Shape(p.shape).Len():]
	p.done = first + p.batch
	return fresh, nil
}

func (p *pass) matrix(ctx context.Context, label string, run func(context.Context) error) (*mat.Dense, error) {
	rows, columns := len(p.data.rows), ir.Shape(p.shape).Len()
	if bytes, room := 8*int64(rows)*int64(columns), memoryLimit(); bytes > room/2 {
		return nil, fmt.Errorf("a result of %d × %d needs %s, over half of the %s of memory; take fewer examples at a time",
			rows, columns, display.Bytes(bytes), display.Bytes(room))
	}
	values := make([]float64, 0, rows*columns)
	bar := progress.New(label, rows)
	defer bar.Finish()
	for p.done < rows {
		results, err := p.next(ctx, run)
		if err != nil {
			return nil, err
		}
		for _, value := range results {
			values = append(values, float64(value))
		}
		bar.Add(len(results) / columns)
	}
	return mat.NewDense(rows, columns, values), nil
}

// Predict returns the model's output, flattened, with a row for each example. It takes [Layer],
// [Saliency], [Through], [BatchSize], [BatchStatistics], [BFloat16], [CPU], [GPU] and [Seed].
func (m *Model) Predict(ctx context.Context, data any, options ...Option) (*mat.Dense, error) {
	p, err := m.newPass(data, options, m.chosenOutput)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	return p.matrix(ctx, "Running "+m.defaults.name, p.Run)
}

// Activations is [Model.Predict] for a layer. A layer's name stands for its own output, before any
// activation function; use [Tensor.Named] to read what comes after.
func (m *Model) Activations(ctx context.Context, data any, layer string, options ...Option) (*mat.Dense, error) {
	return m.Predict(ctx, data, append(slices.Clone(options), Layer(layer))...)
}

// Classify returns a row for each example: the set's factors, the class "predicted", and the
// probability of each class, as in "p_glossy". The model must have been trained on [Labels].
func (m *Model) Classify(ctx context.Context, data any, options ...Option) (*table.Table, error) {
	p, err := m.newPass(data, options, func(s *settings, x, target Tensor) Tensor {
		output := m.chosenOutput(s, x, target)
		if output.isSoftmax() {
			return output.Flatten()
		}
		return output.Flatten().Softmax()
	})
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if p.shape[0] != len(m.classes) {
		return nil, fmt.Errorf("the model has %d outputs but knows %d classes; train it with nn.Labels first", p.shape[0], len(m.classes))
	}
	probabilities, err := p.matrix(ctx, "Running "+m.defaults.name, p.Run)
	if err != nil {
		return nil, err
	}
	predicted := make([]string, len(p.data.rows))
	for i := range predicted {
		predicted[i] = m.classes[floats.MaxIdx(probabilities.RawRowView(i))]
	}
	columns := []*table.Column{table.Texts("predicted", predicted...)}
	for j, class := range m.classes {
		columns = append(columns, table.Numbers("p_"+class, mat.Col(nil, j, probabilities)...))
	}
	if set := p.data.inputs.set; set != nil {
		return set.Factors.Put(columns...), nil
	}
	return table.New(columns...), nil
}

// Images is [Model.Predict] for an output of one or three channels, and keeps a set's factors. The
// model's own output is taken to be in the space of the images that it learned from, with white at
// 1; that of a [Layer] or [Saliency] is plain data.
func (m *Model) Images(ctx context.Context, data any, options ...Option) (*imageset.Set, error) {
	p, err := m.newPass(data, options, m.chosenOutput)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if len(p.shape) != 3 || p.shape[2] != 1 && p.shape[2] != 3 {
		return nil, errors.New("an image is height × width × 1 or 3, but the result is " + graph.Describe(p.shape))
	}
	space := m.space
	if p.settings.layer != "" || p.settings.saliency != nil {
		space = img.Data
	}
	var mutex sync.Mutex
	waiting := map[int][]float32{} // images are asked for nearly in order
	set, err := imageset.Make(ctx, imageset.Recipe{Scenes: len(p.data.rows), Draw: func(ctx context.Context, i int) ([]imageset.Item, error) {
		mutex.Lock()
		defer mutex.Unlock()
		for p.done <= i {
			index := p.done
			results, err := p.next(ctx, p.Run)
			if err != nil {
				return nil, err
			}
			for pixels := range slices.Chunk(slices.Clone(results), ir.Shape(p.shape).Len()) {
				waiting[index] = pixels
				index++
			}
		}
		defer delete(waiting, i)
		image := &img.Image{Height: p.shape[0], Width: p.shape[1], Channels: p.shape[2], Space: space, Pix: waiting[i]}
		return []imageset.Item{{Frame: &img.Frame{Image: image}}}, nil
	}})
	if err == nil && p.data.inputs.set != nil {
		set.Factors = p.data.inputs.set.Factors // with its own image numbers, if it is a view
	}
	return set, err
}
