package linear

import (
	"context"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/dense"
)

// Ridge minimises ½‖w‖² + cost·½ Σ (y − score)², and returns the weights and that minimum.
func Ridge(ctx context.Context, d Design, y []float64, cost float64) (w []float64, objective float64, err error) {
	hessian := curvature{Design: d, ctx: ctx}
	hessian.set(slices.Repeat([]float64{1}, len(y)), cost)
	w, residuals := d.newWeights(), slices.Clone(y)
	for range 3 { // the later steps mend the rounding of the first
		step := d.newWeights()
		dense.AddScaled(step, -1, withoutBias(w))
		for i := range residuals {
			residuals[i] *= cost
		}
		d.accumulate(step, residuals)
		hessian.solve(step)
		dense.AddScaled(w, 1, step)
		d.scores(residuals, w)
		for i := range residuals {
			residuals[i] = y[i] - residuals[i]
		}
	}
	return w, penaltyOf(w) + cost*dense.Dot(residuals, residuals)/2, ctx.Err()
}
