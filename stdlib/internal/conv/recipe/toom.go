// Package recipe holds what the generator of the kernels and their callers must agree on: the
// Toom-Cook matrices and the shapes of the products.
package recipe

import (
	"math"
	"slices"
	"sync"
)

// A Matrix maps In vectors to Out vectors.
type Matrix struct {
	Variant int // of the transform kernel
	In, Out int
	Rows    [][]float32
}

// MaxPoints bounds both sides of every matrix.
const MaxPoints = 8

// A Scheme is Winograd's F(Outputs, Taps) along one axis: Points = Outputs + Taps − 1 multiplications in
// place of Outputs × Taps. With the three forward matrices B, G and A,
//
//	Σ x[i+u]·w[u]·y[i] = Σ (B x)[e] · (G w)[e] · (A y)[e]
//
// so any one of the three has the other two's product as its gradient, taken back by its transpose.
// The last point is infinity, which sees only the last tap.
//
// Reference: Lavin & Gray (2016), Fast algorithms for convolutional neural networks.
type Scheme struct {
	Outputs, Taps, Points   int
	Source, Weights, Result *Matrix
	WeightsBack, ResultBack *Matrix
}

// Local reports whether each output is computed from the inputs of its own window alone. With two outputs
// it is: the points 0 and infinity serve one each, and the others read only the inputs that both share.
func (s *Scheme) Local() bool { return s.Outputs <= 2 }

// EvenPoint returns the point that counts once in every output, or −1 if there is none.
func (s *Scheme) EvenPoint() int {
	return slices.IndexFunc(s.Result.Rows, func(row []float32) bool { return slices.Min(row) == 1 && slices.Max(row) == 1 })
}

// finitePoints gives the points for each count. Those of 5 and more minimise the growth of rounding
// errors among symmetric sets of sixteenths, and so their powers are exact.
func finitePoints(count int) []float64 {
	return map[int][]float64{
		3: {0, 1},
		4: {0, 1, -1},
		5: {0.4375, -0.4375, 1.25, -1.25},
		6: {0, 0.6875, -0.6875, 1.5, -1.5},
		7: {0.25, -0.25, 0.875, -0.875, 1.75, -1.75},
		8: {0, 0.5, -0.5, 1, -1, 2, -2},
	}[count]
}

// A Book lists the schemes and their distinct matrices. The first of each is the identity.
type Book struct {
	Schemes  []*Scheme
	Matrices []*Matrix
}

// Toom returns the one book.
var Toom = sync.OnceValue(func() *Book {
	b := &Book{}
	for _, size := range [][2]int{{1, 1}, {2, 2}, {2, 3}, {4, 2}, {4, 3}, {4, 4}, {4, 5}, {6, 3}} {
		s := &Scheme{Outputs: size[0], Taps: size[1], Points: size[0] + size[1] - 1}
		points := finitePoints(s.Points)
		weights, result := powers(points, s.Taps), powers(points, s.Outputs)
		s.Source, s.Weights, s.Result = b.add(lagrange(points)), b.add(weights), b.add(result)
		s.WeightsBack, s.ResultBack = b.add(transposed(weights)), b.add(transposed(result))
		b.Schemes = append(b.Schemes, s)
	}
	return b
})

func (b *Book) add(rows [][]float32) *Matrix {
	for _, m := range b.Matrices {
		if slices.EqualFunc(m.Rows, rows, slices.Equal) {
			return m
		}
	}
	m := &Matrix{Variant: len(b.Matrices), In: len(rows[0]), Out: len(rows), Rows: rows}
	b.Matrices = append(b.Matrices, m)
	return m
}

// powers evaluates a polynomial of n coefficients at the points and at infinity.
func powers(points []float64, n int) [][]float32 {
	rows := make([][]float32, len(points)+1)
	for e := range rows {
		rows[e] = make([]float32, n)
	}
	for e, point := range points {
		for i := range n {
			rows[e][i] = float32(math.Pow(point, float64(i)))
		}
	}
	rows[len(points)][n-1] = 1
	return rows
}

// lagrange gives the coefficients of the polynomial that is 1 at each point and 0 at the others, and
// last of the monic one that is 0 at all.
func lagrange(points []float64) [][]float32 {
	rows := make([][]float32, len(points)+1)
	for e := range rows {
		polynomial, scale := make([]float64, len(rows)), 1.0
		polynomial[0] = 1
		for other, root := range points {
			if other == e {
				continue
			}
			below := 0.0
			for i, c := range polynomial {
				polynomial[i], below = below-root*c, c
			}
			if e < len(points) {
				scale *= points[e] - root
			}
		}
		for _, c := range polynomial {
			rows[e] = append(rows[e], float32(c/scale))
		}
	}
	return rows
}

func transposed(rows [][]float32) [][]float32 {
	columns := make([][]float32, len(rows[0]))
	for _, row := range rows {
		for i, c := range row {
			columns[i] = append(columns[i], c)
		}
	}
	return columns
}
