package dense

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// An Eigen has all the eigenvalues of a symmetric matrix, and gives as many eigenvectors as are wanted.
// Gonum's finds every vector, which takes minutes for a few thousand rows.
type Eigen struct {
	Values []float64 // from the greatest down

	reflectors     Matrix[float64] // row i has v, of length i, for the reflection I − v·vᵀ
	diagonal, side []float64       // of the tridiagonal form
}

// NewEigen reads and overwrites the lower triangle of a.
func NewEigen(ctx context.Context, a Matrix[float64]) *Eigen {
	e := &Eigen{reflectors: a}
	e.diagonal, e.side = tridiagonalize(ctx, a)
	e.Values = slices.Clone(e.diagonal)
	if ctx.Err() == nil {
		gonum.Implementation{}.Dsterf(a.Rows, e.Values, slices.Clone(e.side))
		slices.Reverse(e.Values)
	}
	return e
}

// tridiagonalize applies Householder's reflections, from the last row up. Each step's update is put off until
// the next step reads the matrix, which halves the traffic to memory.
func tridiagonalize(ctx context.Context, a Matrix[float64]) (diagonal, side []float64) {
	const bands = 8
	n := a.Rows
	diagonal, side = make([]float64, n), make([]float64, n-1)
	v, w, parts := make([]float64, n), Aligned[float64](n), New[float64](bands, n)
	for i := n - 1; i >= 0 && ctx.Err() == nil; i-- {
		u := a.Row(i)[:i]
		AddScaled(u, -v[i], w[:i])
		AddScaled(u, -w[i], v[:i])
		if diagonal[i] = a.Row(i)[i] - 2*v[i]*w[i]; i == 0 {
			break
		}
		if length := floats.Norm(u, 2); length > 1e-150 {
			side[i-1] = -math.Copysign(length, u[i-1])
			u[i-1] -= side[i-1]
			floats.Scale(1/math.Sqrt(length*math.Abs(u[i-1])), u)
		} else {
			clear(u)
		}
		count := 1
		if i > 1000 {
			count = bands
		}
		edge := func(band int) int { return int(float64(i) * math.Sqrt(float64(band)/float64(count))) }
		parallel.Spans(count, 1, func(band, _ int) {
			p := parts.Row(band)[:i]
			clear(p)
			for r, end := edge(band), edge(band+1); r < end; r++ {
				row := a.Row(r)
				row[r] -= 2 * v[r] * w[r]
				p[r] += reflectRow(row[:r], v, w, u, p) + row[r]*u[r]
			}
		})
		copy(w, parts.Row(0)[:i])
		for band := 1; band < count; band++ {
			AddScaled(w, 1, parts.Row(band)[:i])
		}
		AddScaled(w, -Dot(u, w)/2, u)
		v = u
	}
	return diagonal, side
}

// Vectors returns the eigenvectors of the greatest values, as rows.
func (e *Eigen) Vectors(ctx context.Context, count int) Matrix[float64] {
	n := len(e.Values)
	vectors := New[float64](count, n)
	e.iterate(ctx, vectors)
	parallel.Spans(count, max(8, 200_000/(n*n)), func(from, to int) {
		for i := 1; i < n && ctx.Err() == nil; i++ {
			v := e.reflectors.Row(i)[:i]
			for k := from; k < to; k++ {
				AddScaled(vectors.Row(k), -Dot(v, vectors.Row(k)), v)
			}
		}
	})
	return vectors
}

// iterate finds eigenvectors of the tridiagonal form by inverse iteration.
func (e *Eigen) iterate(ctx context.Context, vectors Matrix[float64]) {
	n := len(e.Values)
	norm := max(e.Values[0], -e.Values[n-1], 1e-150)
	lower, middle, upper := make([]float64, n-1), make([]float64, n), make([]float64, n-1)
	random := rand.New(rand.NewPCG(1, 2))
	for k := 0; k < vectors.Rows && ctx.Err() == nil; k++ {
		x := vectors.Row(k)
		// A shift that is a little off favours no one vector of a repeated eigenvalue.
		offset := 2e-15
		for round := 0; round < 3; round++ {
			for i := range x {
				if middle[i] = (e.diagonal[i]-e.Values[k])/norm - offset; round == 0 {
					x[i] = random.Float64() - 0.5
				}
			}
			copy(upper, floats.ScaleTo(lower, 1/norm, e.side))
			if !(gonum.Implementation{}).Dgtsv(n, 1, lower, middle, upper, x, 1) {
				round, offset = -1, 2*offset
				continue
			}
			for j := k - 1; j >= 0 && e.Values[j]-e.Values[k] < 1e-3*norm; j-- {
				AddScaled(x, -Dot(vectors.Row(j), x), vectors.Row(j))
			}
			normalize(x)
		}
	}
}

// normalize scales x to length 1, if it has any, and returns what that was.
func normalize(x []float64) float64 {
	length := math.Sqrt(Dot(x, x))
	if length > 0 {
		floats.Scale(1/length, x)
	}
	return length
}
