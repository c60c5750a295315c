package layout

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/dense"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
)

func TestForcesFollowTheirFormulas(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, size := range [][2]int{{2, 1}, {70, 5}, {256, 3}, {530, 2}, {260, 10}} {
		n, axes := size[0], size[1]
		y, targets := dense.New[float64](n, axes), NewTriangle(n)
		for i := range n {
			for axis := range axes {
				y.Row(i)[axis] = random.NormFloat64() / 2
			}
			for j := range i {
				targets[i][j] = random.Float64()
			}
		}
		for _, set := range simd.Available() {
			restore := simd.Use(set)
			scaling, repulsion := NewScaling(t.Context(), targets, axes, false), newField(t.Context(), n, axes, student)
			repulsion.power, repulsion.half = max(axes, 2)/2, max(axes, 2)%2
			restore()
			density := func(square float64) float64 { return math.Pow(1+square, -float64(max(axes, 2))/2) }
			checkForces(t, scaling.field, y, func(i, j int, square float64) (weight, q float64) {
				return targets.At(i, j) / scaling.Unit / math.Sqrt(square), 0
			})
			checkForces(t, repulsion, y, func(_, _ int, square float64) (weight, q float64) {
				return density(square) / (1 + square), density(square)
			})
		}
	}
}

func checkForces(t *testing.T, f *field, y Points, law func(i, j int, square float64) (weight, q float64)) {
	defer f.team.Close()
	got, want := dense.New[float64](y.Rows, y.Columns), dense.New[float64](y.Rows, y.Columns)
	total, wantTotal := f.sum(got, y, 1), 0.0
	for i := range y.Rows {
		for j := range y.Rows {
			if i != j {
				weight, q := law(i, j, SquaredDistance(y.Row(i), y.Row(j)))
				dense.AddScaled(want.Row(i), weight, y.Row(i))
				dense.AddScaled(want.Row(i), -weight, y.Row(j))
				wantTotal += q
			}
		}
	}
	miss := floats.Distance(got.Values, want.Values, 2) / floats.Norm(want.Values, 2)
	if !(miss < 1e-5) || f.law == student && !(math.Abs(total/wantTotal-1) < 1e-5) {
		t.Errorf("law %d on %v, %d points of %d axes: forces are off by %v, and the total is %v for %v", f.law, f.set, y.Rows, y.Columns, miss, total, wantTotal)
	}
}
