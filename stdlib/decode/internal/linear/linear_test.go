package linear

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/internal/dense"
)

type problem struct {
	Design
	name         string
	signs, costs []float64
}

// randomProblem may be tall or wide, separable or hopeless, correlated, coarse, repeated or unbalanced.
func randomProblem(seed uint64) problem {
	random := rand.New(rand.NewPCG(seed, 0))
	choose := func(values ...float64) float64 { return values[random.IntN(len(values))] }
	n, p := int(choose(2, 7, 30, 150, 600, 2500)), int(choose(1, 2, 5, 20, 70, 200))
	cost, blur, shared, threshold := choose(1e-4, 0.03, 1, 1, 50, 1e4), choose(0, 0.3, 1, 100), choose(0, 1, 30), choose(0, 0, 1.5)
	coarse, repeats := random.IntN(4) == 0, int(choose(1, 1, 3))
	x, signs := dense.New[float32](n, p), make([]float64, n)
	d := Design{X: x}
	for i := range n {
		common, first := shared*random.NormFloat64(), random.NormFloat64()
		for j, own := 0, first; j < p; j, own = j+1, random.NormFloat64() {
			if x.Row(i)[j] = float32((common + own) / math.Hypot(shared, 1)); coarse {
				x.Row(i)[j] = float32(math.Round(float64(x.Row(i)[j])))
			}
		}
		signs[i] = math.Copysign(1, first+blur*random.NormFloat64()-threshold*math.Hypot(blur, 1))
		d.Rows = append(d.Rows, i/repeats*repeats)
	}
	signs[0], signs[n-1] = 1, -1
	name := fmt.Sprintf("seed %d: %d × %d, cost %v, blur %v, shared %v, threshold %v, coarse %v, repeats %d", seed, n, p, cost, blur, shared, threshold, coarse, repeats)
	return problem{d, name, signs, slices.Repeat([]float64{cost}, n)}
}

const problems = 150

// The conditions of Karush, Kuhn and Tucker prove a minimum, however it was found.
func TestSVMMeetsItsOptimalityConditions(t *testing.T) {
	for seed := range uint64(problems) {
		p := randomProblem(seed)
		m := newMachine(t.Context(), p.Design, p.signs, p.costs)
		if err := m.train(); err != nil {
			t.Errorf("%s: %v", p.name, err)
			continue
		}
		m.measure()
		factors, sum := make([]float64, len(p.signs)), p.newWeights()
		var worst, total float64
		for i, alpha := range m.alphas {
			if factors[i], total = p.signs[i]*alpha, total+alpha; alpha > 0 {
				worst = max(worst, -m.shortfalls[i])
			}
			if alpha < p.costs[i] {
				worst = max(worst, m.shortfalls[i])
			}
		}
		p.accumulate(sum, factors)
		dense.AddScaled(sum, -1, withoutBias(m.w))
		if miss := math.Sqrt(dense.Dot(sum, sum)) / total; !(worst < 10*marginTolerance && miss < 1e-4) {
			t.Errorf("%s: a margin is off by %v, and the weights by %v", p.name, worst, miss)
		}
	}
}

func TestLogisticRegressionHasNoGradientLeft(t *testing.T) {
	for seed := range uint64(problems) {
		p := randomProblem(seed)
		count, classes := min(2+int(seed%2), len(p.signs)), make([]int, len(p.signs))
		for i, sign := range p.signs {
			classes[i] = int(sign+1) / 2
		}
		for i := 1; count > 2 && i < len(classes)-1; i += 5 {
			classes[i] = 2
		}
		weights, _, err := Logistic(t.Context(), p.Design, classes, count, p.costs)
		if err != nil {
			t.Errorf("%s: %v", p.name, err)
			continue
		}
		last, factors := weights[len(weights)-1], make([]float64, len(classes))
		for i, class := range classes {
			total := float64(count-len(weights)) * math.Exp(-p.score(i, last))
			for _, w := range weights {
				total += math.Exp(p.score(i, w) - p.score(i, last))
			}
			if factors[i] = p.costs[i] / total; class == count-1 {
				factors[i] -= p.costs[i]
			}
		}
		gradient := append(slices.Clone(withoutBias(last)), 0)
		p.accumulate(gradient, factors)
		if miss := math.Sqrt(dense.Dot(gradient, gradient)) / (p.costs[0] * float64(len(classes))); !(miss < 1e-7) {
			t.Errorf("%s: the gradient is %v", p.name, miss)
		}
	}
}
