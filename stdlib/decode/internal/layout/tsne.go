package layout

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/dense"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// A Neighbor is another point, with its squared distance or its affinity.
type Neighbor struct {
	Index int
	Value float64
}

// Affinities turns each point's squared distances to its neighbours into t-SNE's symmetric probabilities, which
// sum to 1. It overwrites the distances.
func Affinities(neighbors [][]Neighbor, perplexity float64) [][]Neighbor {
	parallel.Spans(len(neighbors), 64, func(from, to int) {
		for _, row := range neighbors[from:to] {
			calibrate(row, math.Log(perplexity))
		}
	})
	joint := make([][]Neighbor, len(neighbors))
	for i, row := range neighbors {
		for _, n := range row {
			p := n.Value / float64(2*len(neighbors))
			joint[i], joint[n.Index] = append(joint[i], Neighbor{n.Index, p}), append(joint[n.Index], Neighbor{i, p})
		}
	}
	parallel.Spans(len(joint), 64, func(from, to int) {
		for i := from; i < to; i++ {
			slices.SortFunc(joint[i], func(a, b Neighbor) int { return cmp.Compare(a.Index, b.Index) })
			merged := joint[i][:0]
			for _, n := range joint[i] {
				if last := len(merged) - 1; last >= 0 && merged[last].Index == n.Index {
					merged[last].Value += n.Value
				} else {
					merged = append(merged, n)
				}
			}
			joint[i] = slices.Clone(merged)
		}
	})
	return joint
}

// calibrate replaces squared distances, in rising order, by the Gaussian probabilities that have this entropy.
func calibrate(row []Neighbor, entropy float64) {
	nearest, spread := row[0].Value, max(row[len(row)-1].Value-row[0].Value, 1e-300)
	weights := make([]float64, len(row))
	low, high, precision, total := 0.0, math.Inf(1), 4.0, 0.0
	for range 100 {
		var moment float64
		total = 0
		for j, n := range row {
			energy := precision * ((n.Value - nearest) / spread)
			weights[j] = math.Exp(-energy)
			total, moment = total+weights[j], moment+weights[j]*energy
		}
		excess := math.Log(total) + moment/total - entropy
		if math.Abs(excess) < 1e-5 {
			break
		}
		if excess > 0 {
			low = precision
		} else {
			high = precision
		}
		precision = min((low+high)/2, 2*precision)
	}
	for j := range row {
		row[j].Value = weights[j] / total
	}
}

// TSNE moves the points y down the gradient of the divergence between the affinities and a Student kernel with
// max(axes − 1, 1) degrees of freedom, and returns that divergence. It calls stepped after each iteration.
//
// The schedule is scikit-learn's: 250 iterations with the affinities exaggerated 12 times, or a quarter of fewer than
// 1,000; momentum 0.5 and then 0.8; and a gain for each coordinate.
func TSNE(ctx context.Context, y Points, affinities [][]Neighbor, iterations int, stepped func()) (divergence float64) {
	n, axes := y.Rows, y.Columns
	freedom := float64(max(axes-1, 1))
	f := newField(ctx, n, axes, student)
	defer f.team.Close()
	f.power, f.half = max(axes, 2)/2, max(axes, 2)%2
	scale, early := 1/math.Sqrt(freedom), min(250, iterations/4)
	rate := max(float64(n)/48, 50) * 2 * (freedom + 1) / freedom
	repulsion, gradient := dense.New[float64](n, axes), dense.New[float64](n, axes)
	velocities, gains := make([]float64, n*axes), make([]float64, n*axes)
	for step := 0; step < iterations && ctx.Err() == nil; step++ {
		exaggeration, momentum := 1.0, 0.8
		if step < early {
			exaggeration, momentum = 12, 0.5
		}
		if step == 0 || step == early {
			clear(velocities)
			for i := range gains {
				gains[i] = 1
			}
		}
		total := max(f.sum(repulsion, y, scale), 1e-12)
		f.eachPoint(func(from, to int) {
			for i := from; i < to; i++ {
				g := gradient.Row(i)
				attract(g, y, i, affinities[i], 1/freedom)
				for axis, push := range repulsion.Row(i) {
					g[axis] = exaggeration*g[axis] - push/(scale*total)
				}
			}
		})
		f.eachPoint(func(from, to int) {
			for i := from; i < to; i++ {
				for axis, g := range gradient.Row(i) {
					velocity, gain := &velocities[i*axes+axis], &gains[i*axes+axis]
					if *velocity*g < 0 {
						*gain += 0.2
					} else {
						*gain = max(0.8**gain, 0.01)
					}
					*velocity = momentum**velocity - rate**gain*g
					y.Row(i)[axis] += *velocity
				}
			}
		})
		stepped()
	}
	total, parts := f.sum(repulsion, y, scale), make([]float64, n)
	f.eachPoint(func(from, to int) {
		for i := from; i < to; i++ {
			for _, a := range affinities[i] {
				if a.Value > 1e-300 {
					t := 1 / (1 + SquaredDistance(y.Row(i), y.Row(a.Index))/freedom)
					parts[i] += a.Value * (math.Log(a.Value*total) - (freedom+1)/2*math.Log(t))
				}
			}
		}
	})
	return floats.Sum(parts)
}

// attract sets g to Σ affinity·(yᵢ − yⱼ) / (1 + softness·d²).
func attract(g []float64, y Points, i int, affinities []Neighbor, softness float64) {
	own := y.Row(i)
	if len(g) == 2 { // the usual case, in registers
		var gx, gy float64
		for _, a := range affinities {
			other := (*[2]float64)(y.Values[a.Index*y.Stride:])
			dx, dy := own[0]-other[0], own[1]-other[1]
			weight := a.Value / (1 + softness*(dx*dx+dy*dy))
			gx, gy = gx+weight*dx, gy+weight*dy
		}
		g[0], g[1] = gx, gy
		return
	}
	clear(g)
	for _, a := range affinities {
		other := y.Row(a.Index)[:len(g)]
		weight := a.Value / (1 + softness*SquaredDistance(own, other))
		for axis, v := range own[:len(g)] {
			g[axis] += weight * (v - other[axis])
		}
	}
}
