package linear

import (
	"math"
	"math/rand/v2"
	"slices"
)

const sampleStep = 8 // a sample has one in so many cases

// part returns a machine for some of the cases, which shares the weights.
func (m *machine) part(cases []int) *machine {
	part, n := *m, len(cases)
	part.Rows, part.signs, part.costs = make([]int, n), make([]float64, n), make([]float64, n)
	part.alphas, part.shortfalls = make([]float64, n), make([]float64, n)
	for k, i := range cases {
		part.Rows[k], part.signs[k], part.costs[k] = m.Rows[i], m.signs[i], m.costs[i]
		part.alphas[k], part.shortfalls[k] = m.alphas[i], m.shortfalls[i]
	}
	return &part
}

// guess sets the weights roughly, from a sample. It reports false if that has too few of a class.
func (m *machine) guess() bool {
	random, cases := rand.New(rand.NewPCG(7, 8)), make([]int, len(m.signs)/sampleStep)
	positives := 0
	for k := range cases {
		if cases[k] = k*sampleStep + random.IntN(sampleStep); m.signs[cases[k]] > 0 {
			positives++
		}
	}
	if min(positives, len(cases)-positives) < 2*(m.X.Columns+1) {
		return false
	}
	sample := m.part(cases)
	for k := range cases {
		sample.costs[k] *= sampleStep
	}
	sample.tolerance = 0.1
	_ = sample.train() // any weights will do for a guess
	for i, cost := range m.costs {
		m.alphas[i] = cost / 2 // which centres the rounding of the hinge
	}
	return true
}

// narrow goes on with only the cases within reach of the margin, if they are few, and fixes the multipliers of the
// others. It reports whether it did so, and whether those others all stayed on their sides, which ends the training.
func (m *machine) narrow(stiffness, reach float64) (tried, settled bool) {
	n := len(m.signs)
	if n < 20*(m.X.Columns+5) { // the steps' cost is then in the Hessian
		return false, false
	}
	near, factors := make([]int, 0, n/2), make([]float64, n)
	var positive, negative float64 // how much of an imbalance the near cases can make up for
	for i, shortfall := range m.shortfalls {
		if math.Abs(shortfall) > reach && m.agrees(i) {
			factors[i] = m.signs[i] * m.alphas[i]
			continue
		}
		if near = append(near, i); len(near) == n/2 {
			return false, false
		}
		positive += m.costs[i] * max(m.signs[i], 0)
		negative -= m.costs[i] * min(m.signs[i], 0)
	}
	part := m.part(near)
	part.fixed = slices.Clone(m.fixed)
	m.accumulate(part.fixed, factors)
	if imbalance := part.fixed[m.X.Columns]; 1.1*imbalance >= negative || -1.1*imbalance >= positive {
		return false, false
	}
	settled = part.refine(stiffness) == nil
	m.measure()
	for i := range factors {
		if len(near) > 0 && near[0] == i {
			m.alphas[i], near, part.alphas = part.alphas[0], near[1:], part.alphas[1:]
		} else if !m.agrees(i) {
			settled = false
		}
	}
	return true, settled
}

// agrees reports whether a case's multiplier is at the bound that belongs to its side of the margin.
func (m *machine) agrees(i int) bool { return m.alphas[i] == clip(m.shortfalls[i]*1e300, m.costs[i]) }
