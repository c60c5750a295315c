package layout

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/dense"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// A Scaling places points so that their distances approach some dissimilarities, by the SMACOF algorithm
// (de Leeuw 1977). Its unit of length is the root mean square of the dissimilarities. It must be closed.
type Scaling struct {
	Unit float64

	field           *field
	dissimilarities Triangle
	ordered         []Pair // by rising dissimilarity, if only that order matters
	pools           []pool
}

// A pool is a run of ordered pairs that share one target.
type pool struct {
	sum   float64
	count int
}

// NewScaling prepares for points with so many axes. The dissimilarities must not all be 0.
func NewScaling(ctx context.Context, dissimilarities Triangle, axes int, ordinal bool) *Scaling {
	n := len(dissimilarities)
	s := &Scaling{field: newField(ctx, n, axes, springs), dissimilarities: dissimilarities}
	s.Unit = math.Sqrt(sumRows(n, func(i int) float64 { return dense.Dot(dissimilarities[i], dissimilarities[i]) }) / s.pairs())
	s.field.targets = dense.Aligned[float32](targetPlace(s.field.blocks*side, 0))
	parallel.Spans(n, side, func(from, to int) {
		for i := from; i < to; i++ {
			for j, d := range dissimilarities[i] {
				s.setTarget(i, j, d/s.Unit)
			}
		}
	})
	if ordinal {
		s.ordered = dissimilarities.Sorted(ctx)
	}
	return s
}

// Close ends the threads.
func (s *Scaling) Close() { s.field.team.Close() }

func (s *Scaling) pairs() float64 { return float64(s.field.n) * float64(s.field.n-1) / 2 }

func (s *Scaling) setTarget(i, j int, target float64) {
	if s.field.targets[targetPlace(i, j)] = float32(target); i/side == j/side {
		s.field.targets[targetPlace(j, i)] = float32(target)
	}
}

func sumRows(n int, value func(i int) float64) float64 {
	parts := make([]float64, n)
	parallel.Spans(n, 128, func(from, to int) {
		for i := from; i < to; i++ {
			parts[i] = value(i)
		}
	})
	return floats.Sum(parts)
}

// regress sets the targets to the rising function of the dissimilarities that is nearest to the distances, by
// pooling adjacent violators, scaled to a mean square of 1. Equal dissimilarities get equal targets. It returns
// the sum of their squares before that scaling.
func (s *Scaling) regress(y Points) (squares float64) {
	pools := s.pools[:0]
	for k := 0; k < len(s.ordered); {
		var p pool
		for ; p.count == 0 || k < len(s.ordered) && s.ordered[k].Value == s.ordered[k-1].Value; k++ {
			p.sum += math.Sqrt(SquaredDistance(y.Row(int(s.ordered[k].I)), y.Row(int(s.ordered[k].J))))
			p.count++
		}
		for last := len(pools) - 1; last >= 0 && pools[last].sum*float64(p.count) > p.sum*float64(pools[last].count); last-- {
			p, pools = pool{p.sum + pools[last].sum, p.count + pools[last].count}, pools[:last]
		}
		pools = append(pools, p)
	}
	for _, p := range pools {
		squares += p.sum * p.sum / float64(p.count)
	}
	rest, scale := s.ordered, math.Sqrt(s.pairs()/squares)
	for _, p := range pools {
		for _, pair := range rest[:p.count] {
			s.setTarget(int(pair.I), int(pair.J), scale*p.sum/float64(p.count))
		}
		rest = rest[p.count:]
	}
	s.pools = pools
	return squares
}

// Run improves y, which must be centred, until an iteration lowers the raw stress by under a millionth of the
// sum of the squared distances. It returns Kruskal's stress-1 and the number of iterations, and calls stepped after each.
func (s *Scaling) Run(y Points, iterations int, stepped func()) (stress float64, done int) {
	n := y.Rows
	forces, last := dense.New[float64](n, y.Columns), math.Inf(1)
	spread := func() float64 { return float64(n) * dense.Dot(y.Values, y.Values) } // Σ d², since y is centred
	for settled := false; !settled && done < iterations && s.field.ctx.Err() == nil; done++ {
		if s.ordered != nil {
			s.regress(y)
		}
		s.field.sum(forces, y, 1)
		raw := s.pairs() + spread() - 2*dense.Dot(y.Values, forces.Values) // the last term is Σ target·d
		settled, last = last-raw < 1e-6*spread(), raw
		floats.ScaleTo(y.Values, 1/float64(n), forces.Values) // the Guttman transform
		stepped()
	}
	if s.ordered != nil {
		return math.Sqrt(max(1-s.regress(y)/spread(), 0)), done
	}
	return Stress(s.dissimilarities, y, s.Unit), done
}

// Stress returns √(Σ (d − dissimilarity)² / Σ d²), where d is the distance between two points, in some unit.
func Stress(dissimilarities Triangle, y Points, unit float64) float64 {
	squares := make([]float64, y.Rows)
	misfit := sumRows(y.Rows, func(i int) (sum float64) {
		own, total := y.Row(i), 0.0
		for j, dissimilarity := range dissimilarities[i] {
			d := unit * math.Sqrt(SquaredDistance(own, y.Row(j)))
			sum, total = sum+(d-dissimilarity)*(d-dissimilarity), total+d*d
		}
		squares[i] = total
		return sum
	})
	return math.Sqrt(misfit / floats.Sum(squares))
}
