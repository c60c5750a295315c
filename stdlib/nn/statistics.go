package nn

import (
	"context"
	"math"
	"slices"
)

// leastShareName is the least share by which a batch moves the running statistics.
const leastShareName = "/least share"

func (g *Graph) track(name string, statistic Tensor, tracking float64) {
	at, share := g.placeOf(g.model.byName[name]), g.input(leastShareName).Maximum(tracking)
	g.assign(at, g.latest(at).Mul(share.Neg().Add(1)).Add(statistic.Mul(share)))
}

// hasBlankStatistics reports whether there are running statistics, all as they were made.
func (m *Model) hasBlankStatistics() bool {
	var values []float32
	for _, p := range m.parameters {
		if p.statistic {
			values = append(values, contents(p.buffer)...)
		}
	}
	return values != nil && !slices.ContainsFunc(values, func(value float32) bool { return value != 0 && value != 1 })
}

// remeasure replaces the running statistics, which lag behind weights that move fast, with those of
// the present weights on some training batches. Updates never read them, so it leaves no trace.
func (t *Trainer) remeasure(ctx context.Context) error {
	const mostBatches = 16
	if t.measurer == nil {
		g, err := t.model.trace(mode{training: true, locate: t.averaged}, func(g *Graph) {
			for _, turn := range t.turns {
				g.measure(turn.Objective, t.data, t.batch, 1)
			}
			for i, u := range g.updates {
				g.updates[i].value = u.value.Abs().Less(math.MaxFloat32).Where(u.value, g.leaves[u.place])
			}
		})
		if err != nil {
			return err
		}
		if t.measurer, err = g.compile(t.run.arrays, arrays{}, t.settings); err != nil {
			return err
		}
	}
	for batch := range min(t.run.Batches, mostBatches) {
		if err := t.data.feed(t.measurer, t.rowsOf(batch)); err != nil {
			return err
		}
		t.measurer.set(stepName, float64(batch))
		t.measurer.set(leastShareName, 1/float64(batch+1))
		if err := t.measurer.Run(ctx); err != nil {
			return err
		}
	}
	t.run.Remeasured = t.run.Updates
	return nil
}
