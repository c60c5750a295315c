// Package linear fits linear models with a ridge penalty and a free bias, by Newton's method.
//
// Features are stored in float32, and all sums are taken in float64. A vector of weights has the bias last.
package linear

import (
	"github.com/sheen-lab/sheen/stdlib/internal/dense"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// A Design is some rows of a matrix of centred features. Each case has a further feature of 1, for the bias.
type Design struct {
	X    dense.Matrix[float32]
	Rows []int
}

// taskValues is enough work to be worth waking a core.
const taskValues = 1 << 18

func (d Design) row(i int) []float32 { return d.X.Row(d.Rows[i]) }

func (d Design) newWeights() []float64 { return dense.Aligned[float64](d.X.Columns + 1) }

func (d Design) score(i int, w []float64) float64 { return dense.Dot(d.row(i), w) + w[d.X.Columns] }

// scores sets each of dst to that case's score.
func (d Design) scores(dst, w []float64) {
	parallel.Spans(len(dst), taskValues/(d.X.Columns+16), func(from, to int) {
		for i := from; i < to; i++ {
			dst[i] = d.score(i, w)
		}
	})
}

// accumulate adds each case times its factor to w.
func (d Design) accumulate(w, factors []float64) {
	used := 0
	for _, factor := range factors {
		if factor != 0 {
			used++
		}
	}
	parts := make([][]float64, min(1+used*d.X.Columns/(2*taskValues), 8))
	parallel.Spans(len(parts), 1, func(part, _ int) {
		sum := d.newWeights()
		for i, end := len(factors)*part/len(parts), len(factors)*(part+1)/len(parts); i < end; i++ {
			if factors[i] != 0 {
				dense.AddScaled(sum, factors[i], d.row(i))
				sum[d.X.Columns] += factors[i]
			}
		}
		parts[part] = sum
	})
	for _, part := range parts {
		dense.AddScaled(w, 1, part)
	}
}

// withoutBias returns the weights that are penalised.
func withoutBias(w []float64) []float64 { return w[:len(w)-1] }

func penaltyOf(w []float64) float64 { return dense.Dot(withoutBias(w), w) / 2 }
