package linear

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/dense"
)

// marginTolerance is how far a margin may be on the wrong side of 1 for its multiplier. LIBSVM allows 1e-3.
const marginTolerance = 1e-5

// A machine is a support vector machine in training.
type machine struct {
	Design
	ctx          context.Context
	signs, costs []float64
	tolerance    float64
	w            []float64
	fixed        []float64 // Σ sign·alpha·x over any cases that have been set aside
	alphas       []float64 // the dual's variables, from 0 to cost
	shortfalls   []float64 // 1 − sign·score
}

func newMachine(ctx context.Context, d Design, signs, costs []float64) *machine {
	n := len(signs)
	return &machine{d, ctx, signs, costs, marginTolerance, d.newWeights(), d.newWeights(), make([]float64, n), make([]float64, n)}
}

// SVM minimises ½‖w‖² + Σ cost·max(0, 1 − sign·score), and returns the weights and that minimum.
func SVM(ctx context.Context, d Design, signs, costs []float64) (w []float64, objective float64, err error) {
	m := newMachine(ctx, d, signs, costs)
	err = m.train()
	objective = penaltyOf(m.w)
	for i, shortfall := range m.shortfalls {
		objective += costs[i] * max(shortfall, 0)
	}
	return m.w, objective, cmp.Or(ctx.Err(), err)
}

// train has a way to begin for each shape of problem. With far more cases than features, a sample of them shows
// which matter. Otherwise coordinate descent on the dual is the quickest method if the features are not much
// correlated, and hopeless if they are. So it runs while it does well, and Newton's method finishes what it leaves.
func (m *machine) train() error {
	if len(m.signs) >= 12*sampleStep*(m.X.Columns+1) && m.guess() {
		m.measure()
		return m.refine(10 * m.typicalAlpha())
	}
	settled := m.descend()
	if m.measure(); settled {
		return nil
	}
	return m.refine(m.typicalAlpha())
}

func (m *machine) measure() {
	m.scores(m.shortfalls, m.w)
	for i, score := range m.shortfalls {
		m.shortfalls[i] = 1 - m.signs[i]*score
	}
}

func clip(x, limit float64) float64 { return min(max(x, 0), limit) }

// refine is the semismooth Newton augmented Lagrangian method (Niu, Wang, Tang, Wang and Dong 2019).
// The hinge is rounded over a band of width cost/stiffness, placed by the multipliers. Only the cases in that band
// bend the objective, so Newton's steps are cheap, and the band narrows as the multipliers settle.
func (m *machine) refine(stiffness float64) error {
	n, p := len(m.signs), m.X.Columns
	hessian := curvature{Design: m.Design, ctx: m.ctx}
	pulls, proposed, changes, inBand := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	sum, step := slices.Clone(m.fixed), m.newWeights() // sum is Σ sign·proposed·x
	stiffened, caution := false, 3.0
	var search lineSearch
	for range 2000 {
		banded := 0
		for i := range pulls {
			pulls[i] = m.alphas[i] + stiffness*m.shortfalls[i]
			alpha := clip(pulls[i], m.costs[i])
			changes[i], proposed[i], inBand[i] = m.signs[i]*(alpha-proposed[i]), alpha, 0
			// The cases that a narrower band has just lost will mostly be back, and the step is far better for knowing it.
			if alpha == pulls[i] || stiffened && m.alphas[i] > 0 && m.alphas[i] < m.costs[i] {
				inBand[i] = 1
				banded++
			}
		}
		m.accumulate(sum, changes)
		copy(step, sum)
		dense.AddScaled(step, -1, withoutBias(m.w))
		downhill := slices.Clone(step)
		if banded > 0 {
			hessian.set(inBand, stiffness)
			hessian.solve(step)
		} else if math.Abs(step[p]) > 1e-9*m.costs[0] { // nothing holds the bias, so the line search must place it
			step[p] = math.Copysign(1, step[p])
		}
		if m.ctx.Err() != nil {
			return nil
		}
		m.scores(changes, step)
		floats.Mul(changes, m.signs)
		gain := dense.Dot(step, downhill)
		size := search.best(m, pulls, changes, stiffness, gain, 2*penaltyOf(step))
		dense.AddScaled(m.w, size, step)
		dense.AddScaled(m.shortfalls, -size, changes)

		var drift, worst, longest float64 // of the multipliers, in margins; and of the step
		for i, alpha := range m.alphas {
			pulls[i] = clip(alpha+stiffness*m.shortfalls[i], m.costs[i])
			move := math.Abs(pulls[i] - alpha)
			if drift += move * move; move > worst {
				worst = move
			}
			if change := math.Abs(changes[i]); change > longest {
				longest = change
			}
		}
		exact := longest <= m.tolerance/1000 || banded > 0 && !stiffened && len(search.crossers) == 0 && size > 0.999
		if exact && worst <= stiffness*m.tolerance {
			copy(m.alphas, pulls)
			return nil
		}
		if stiffened = exact || gain <= drift/stiffness/2; stiffened {
			copy(m.alphas, pulls)
			stiffness = min(2*stiffness, 1e7*m.costs[0])
			tried, settled := m.narrow(stiffness, caution*worst/stiffness+longest)
			if settled {
				return nil
			}
			if tried {
				caution *= 4
			}
		}
	}
	return errUnsettled
}

// typicalAlpha is the stiffness that makes the band about as wide as the margin.
func (m *machine) typicalAlpha() float64 {
	var total, count float64
	for _, alpha := range m.alphas {
		if alpha > 0 {
			total, count = total+alpha, count+1
		}
	}
	if count == 0 {
		return m.costs[0]
	}
	return total / count
}

// A lineSearch minimises the rounded objective along a step.
type lineSearch struct {
	crossers []int // the cases that enter or leave the band within the whole step
}

// best returns the share of the step at which the slope is 0, or 1 if it is still falling there. The slope
// starts at −gain, and the penalty alone would raise it by bend.
func (s *lineSearch) best(m *machine, pulls, changes []float64, stiffness, gain, bend float64) float64 {
	s.crossers = s.crossers[:0]
	for i, start := range pulls {
		end, cost := start-stiffness*changes[i], m.costs[i]
		switch {
		case start < 0 && end < 0, start > cost && end > cost:
		case start >= 0 && end >= 0 && start <= cost && end <= cost:
			bend += stiffness * changes[i] * changes[i]
		default:
			s.crossers = append(s.crossers, i)
		}
	}
	low, high, size := 0.0, 1.0, 1.0
	for range 60 {
		slope, rise := size*bend-gain, bend
		for _, i := range s.crossers {
			pull := pulls[i] - size*stiffness*changes[i]
			alpha := clip(pull, m.costs[i])
			if slope += changes[i] * (clip(pulls[i], m.costs[i]) - alpha); alpha == pull {
				rise += stiffness * changes[i] * changes[i]
			}
		}
		if math.Abs(slope) <= 1e-3*gain || slope <= 0 && size == 1 {
			break
		}
		if slope > 0 {
			high = size
		} else {
			low = size
		}
		if size -= slope / rise; !(size > low && size < high) {
			size = (low + high) / 2
		}
	}
	return size
}
