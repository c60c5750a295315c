package linear

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/dense"
)

var errUnsettled = errors.New("the fit did not converge; standardise the features, or raise the penalty")

// A softmax model has a vector of weights for each class, end to end. Of two classes the first has none, and scores 0.
type softmax struct {
	Design
	classes     []int
	costs       []float64
	count, free int
	chances     [][]float64 // of each free class, for each case
}

// Logistic minimises ½‖w‖² − Σ cost·log p(class), and returns the weights and that minimum. With two classes there
// is one vector of weights, for the log odds of the second; otherwise there is one for each class.
func Logistic(ctx context.Context, d Design, classes []int, count int, costs []float64) ([][]float64, float64, error) {
	s := softmax{Design: d, classes: classes, costs: costs, count: count, free: count}
	if count == 2 {
		s.free = 1
	}
	s.chances = s.perCase()
	w, scores := make([]float64, s.free*(d.X.Columns+1)), s.perCase()
	hessian := curvature{Design: d, ctx: ctx}
	objective := s.evaluate(w, scores)
	for range 200 {
		downhill := s.back(w, func(k, i int) float64 {
			if classes[i] == k+count-s.free {
				return costs[i] * (s.chances[k][i] - 1)
			}
			return costs[i] * s.chances[k][i]
		})
		floats.Scale(-1, downhill)
		hessian.set(s.meanCurvature(), 1)
		step := s.newtonStep(ctx, &hessian, downhill, objective)
		if err := ctx.Err(); err != nil {
			return nil, 0, err
		}
		gain, change := floats.Dot(step, downhill), s.forward(step)
		last := gain <= 1e-10*objective
		for size, moved := 1.0, 0.0; ; size /= 2 {
			floats.AddScaled(w, size-moved, step)
			for k := range scores {
				floats.AddScaled(scores[k], size-moved, change[k])
			}
			if next := s.evaluate(w, scores); last || next <= objective-1e-4*size*gain {
				objective = next
				break
			}
			if moved = size; size < 1e-12 {
				return nil, 0, errUnsettled
			}
		}
		if last {
			return s.split(w), objective, nil
		}
	}
	return nil, 0, errUnsettled
}

func (s *softmax) perCase() [][]float64 {
	return slices.Collect(slices.Chunk(make([]float64, s.free*len(s.Rows)), len(s.Rows)))
}

func (s *softmax) split(w []float64) [][]float64 {
	return slices.Collect(slices.Chunk(w, s.X.Columns+1))
}

func (s *softmax) forward(w []float64) [][]float64 {
	scores := s.perCase()
	for k, weights := range s.split(w) {
		s.scores(scores[k], weights)
	}
	return scores
}

// back returns w without its biases, plus the cases times their factors.
func (s *softmax) back(w []float64, factor func(class, i int) float64) []float64 {
	sum, factors := slices.Clone(w), make([]float64, len(s.Rows))
	for k, weights := range s.split(sum) {
		for i := range factors {
			factors[i] = factor(k, i)
		}
		weights[s.X.Columns] = 0
		s.accumulate(weights, factors)
	}
	return sum
}

// evaluate returns the objective, and sets the chances.
func (s *softmax) evaluate(w []float64, scores [][]float64) (objective float64) {
	for _, weights := range s.split(w) {
		objective += penaltyOf(weights)
	}
	all, fixed := make([]float64, s.count), s.count-s.free
	for i, class := range s.classes {
		all[0] = 0
		for k := range scores {
			all[fixed+k] = scores[k][i]
		}
		best, own, rest := floats.MaxIdx(all), all[class], 0.0
		top := all[best]
		for k := range all {
			if all[k] = math.Exp(all[k] - top); k != best {
				rest += all[k]
			}
		}
		for k := range scores {
			s.chances[k][i] = all[fixed+k] / (1 + rest)
		}
		objective += s.costs[i] * (top - own + math.Log1p(rest))
	}
	return objective
}

// meanCurvature weighs each case by its curvature averaged over the classes, which for two classes is exact.
func (s *softmax) meanCurvature() []float64 {
	weights := make([]float64, len(s.Rows))
	for _, chances := range s.chances {
		for i, p := range chances {
			weights[i] += s.costs[i] * max(p*(1-p), 1e-30) / float64(s.count-1)
		}
	}
	return weights
}

// newtonStep solves with the Hessian by conjugate gradients, with the mean curvature as the preconditioner.
func (s *softmax) newtonStep(ctx context.Context, hessian *curvature, downhill []float64, objective float64) []float64 {
	precondition := func(v []float64) []float64 {
		v = slices.Clone(v)
		for _, weights := range s.split(v) {
			hessian.solve(weights)
		}
		return v
	}
	direction := precondition(downhill)
	if s.free == 1 {
		return direction
	}
	step, residual := make([]float64, len(downhill)), slices.Clone(downhill)
	size := dense.Dot(residual, direction)
	enough := size * max(min(1e-3, size/objective), 1e-8) // only the last steps need to be precise
	for turn := 0; size > enough && turn < 250 && ctx.Err() == nil; turn++ {
		changes, means := s.forward(direction), make([]float64, len(s.Rows))
		for k := range changes {
			for i, change := range changes[k] {
				means[i] += s.chances[k][i] * change
			}
		}
		bent := s.back(direction, func(k, i int) float64 { return s.costs[i] * s.chances[k][i] * (changes[k][i] - means[i]) })
		bend := dense.Dot(direction, bent)
		if bend <= 0 {
			break
		}
		dense.AddScaled(step, size/bend, direction)
		dense.AddScaled(residual, -size/bend, bent)
		next := precondition(residual)
		nextSize := dense.Dot(residual, next)
		dense.AddScaled(next, nextSize/size, direction)
		direction, size = next, nextSize
	}
	return step
}
