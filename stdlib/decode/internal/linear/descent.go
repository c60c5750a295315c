package linear

import (
	"math"
	"math/rand/v2"

	"github.com/sheen-lab/sheen/stdlib/internal/dense"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// descend runs dual coordinate descent with shrinking (Hsieh, Chang, Lin, Keerthi and Sundararajan 2008), and
// reports whether it reached the minimum. The bias is the multiplier of the constraint Σ sign·alpha = 0, which
// an augmented Lagrangian enforces.
func (m *machine) descend() bool {
	n, p := len(m.signs), m.X.Columns
	lengths := m.squaredLengths()
	var total float64
	for _, length := range lengths {
		total += length
	}
	firmness, imbalance := max(total/float64(n*p), 1/(m.costs[0]*float64(n))), 0.0
	random := rand.New(rand.NewPCG(5, 6))
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	// In visits to a case, what a few of Newton's steps would cost.
	side := float64(min(n, p))
	budget := float64(n) + side*side*side/float64(p+200)/40
	live, slack := n, math.Inf(1)
	for spent := 0.0; spent < budget && m.ctx.Err() == nil; {
		spent += float64(live + 8)
		random.Shuffle(live, func(i, j int) { order[i], order[j] = order[j], order[i] })
		whole, worst := live == n, 0.0
		for k := 0; k < live; k++ {
			i := order[k]
			shortfall, alpha := 1-m.signs[i]*m.score(i, m.w), m.alphas[i]
			if alpha == 0 && shortfall <= 0 || alpha == m.costs[i] && shortfall >= 0 {
				if math.Abs(shortfall) > slack {
					live--
					order[k], order[live] = order[live], i
					k--
				}
				continue
			}
			worst = max(worst, math.Abs(shortfall))
			m.alphas[i] = clip(alpha+shortfall/(lengths[i]+firmness), m.costs[i])
			change := m.signs[i] * (m.alphas[i] - alpha)
			dense.AddScaled(m.w, change, m.row(i))
			m.w[p] += firmness * change
			imbalance += change
		}
		m.w[p] += firmness * imbalance
		if slack = worst; max(worst, firmness*math.Abs(imbalance)) <= marginTolerance {
			if whole {
				return true
			}
			live, slack = n, math.Inf(1)
		}
	}
	return false
}

func (m *machine) squaredLengths() []float64 {
	lengths := make([]float64, len(m.signs))
	parallel.Spans(len(lengths), taskValues/m.X.Columns, func(from, to int) {
		wide := m.newWeights()
		for i := from; i < to; i++ {
			clear(wide)
			dense.AddScaled(wide, 1, m.row(i))
			lengths[i] = dense.Dot(m.row(i), wide)
		}
	})
	return lengths
}
