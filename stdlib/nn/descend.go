package nn

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/nn/internal/graph"
)

// Descend changes inputs, and not the weights, to lower a loss. It returns where each start ends
// up, a row each. With a generator and images as [Targets], it finds their latent vectors.
//
// The [Loss] compares the output, or that of a [Layer] or [Through], with the targets, and is by
// default [SquaredError]. Without targets its second argument is empty. It must be a mean over the
// batch; each input then follows the gradient of its own loss, whatever the [BatchSize]. The
// defaults are 200 [Steps] of Adam(0.05).
func (m *Model) Descend(ctx context.Context, starts any, options ...Option) (*mat.Dense, error) {
	const finiteName, stateName = "/finite", "/state"
	var optimizer Optimizer
	p, err := m.newPass(starts, options, func(s *settings, x, target Tensor) Tensor {
		g, at := x.graph, place{ofProgram, inputName}
		if optimizer = s.optimizerOr(Adam(0.05)); optimizer.clip > 0 {
			graph.Fail("Descend cannot Clip, which would tie together the inputs of a batch")
		}
		loss := g.asLoss(s.compare(m.chosenOutput(s, x, target), target))
		input := variable{at, place{ofProgram, stateName}, loss.Mul(x.Size(0)).Gradient(x), true}
		g.output(finiteName, optimizer.update(g, loss, []variable{input}, func() {}))
		return g.latest(at)
	})
	if err != nil {
		return nil, err
	}
	defer p.Close()
	steps, zeros := cmp.Or(p.settings.steps, 200), make([]float32, len(p.results))
	return p.matrix(ctx, "Descending", func(ctx context.Context) error {
		for name, state := range p.arrays {
			if strings.HasPrefix(name, stateName) {
				state.Write(zeros)
			}
		}
		for step := range steps {
			optimizer.prepare(p.program, step, step+1)
			p.set(stepName, float64((p.done/p.batch*steps+step)%maxSteps))
			if err := p.Run(ctx); err != nil {
				return err
			}
			if p.arrays[finiteName].Read(p.scalar[:]); p.scalar[0] == 0 {
				return fmt.Errorf("at step %d of the batch from input %d, the loss or its gradient is %w", step+1, p.done, ErrNotFinite)
			}
		}
		return nil
	})
}
