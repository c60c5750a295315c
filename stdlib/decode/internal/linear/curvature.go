package linear

import (
	"context"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/dense"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// A curvature solves with the Hessian of every model here, I + scale·Σ weight·x·xᵀ, where I leaves out the bias.
// It works among the features or among the cases that have weight, whichever are fewer, and keeps the
// products of one call for the next.
type curvature struct {
	Design
	ctx context.Context

	active         []int // the cases that have weight
	factor, buffer dense.Matrix[float64]

	// Among features.
	gram dense.Matrix[float64]
	held []float64 // the weights that gram was made with

	// Among cases.
	kernel      [][]float64 // a lower triangle of dot products
	cached      []int       // the case in each of its rows
	slots       map[int]int // the reverse
	roots, lift []float64   // √(scale·weight), and the factored matrix's inverse times that
}

func (c *curvature) amongCases() bool { return len(c.active) <= c.X.Columns }

// set factors the Hessian. At least one weight must be positive.
func (c *curvature) set(weights []float64, scale float64) {
	c.active = c.active[:0]
	for i, weight := range weights {
		if weight > 0 {
			c.active = append(c.active, i)
		}
	}
	if c.amongCases() {
		c.factorCases(weights, scale)
	} else {
		c.factorFeatures(weights, scale)
	}
}

// resize makes m a matrix of that size, with any content, in the same memory if it fits.
func resize(m *dense.Matrix[float64], rows, columns int) {
	if columns > m.Stride || rows*m.Stride > len(m.Values) {
		*m = dense.New[float64](rows, columns)
	}
	m.Rows, m.Columns = rows, columns
}

func (c *curvature) factorFeatures(weights []float64, scale float64) {
	size := c.X.Columns + 1
	if c.held == nil {
		c.gram, c.held = dense.New[float64](size, size), make([]float64, len(weights))
	}
	var gained, lost []int
	for i, weight := range weights {
		if weight > c.held[i] {
			gained = append(gained, i)
		} else if weight < c.held[i] {
			lost = append(lost, i)
		}
	}
	if len(gained)+len(lost) >= len(c.active) {
		gained, lost = c.active, nil
		clear(c.held)
		clear(c.gram.Values)
	}
	c.changeGram(gained, weights, dense.Add)
	c.changeGram(lost, weights, dense.Subtract)
	resize(&c.factor, size, size)
	for i := range size {
		row := c.factor.Row(i)[:i+1]
		clear(row)
		if dense.AddScaled(row, scale, c.gram.Row(i)[:i+1]); i < size-1 {
			row[i]++
		}
	}
	dense.Cholesky(c.ctx, c.factor, min(1, 1e-12*c.factor.Row(size - 1)[size-1]))
}

func (c *curvature) changeGram(cases []int, weights []float64, mode dense.Mode) {
	p := c.X.Columns
	for part := range slices.Chunk(cases, 3072) {
		c.fill(part, 0, p, p+1, func(i int) float64 { return math.Sqrt(math.Abs(weights[i] - c.held[i])) })
		dense.Mul(c.ctx, c.gram, c.buffer, c.buffer, dense.TransposeA|dense.Lower|mode)
		for _, i := range part {
			c.held[i] = weights[i]
		}
	}
}

// fill puts a range of the features of some cases in the buffer, scaled. A further column takes the scale itself.
func (c *curvature) fill(cases []int, from, to, columns int, scaleOf func(i int) float64) {
	resize(&c.buffer, len(cases), columns)
	parallel.Spans(len(cases), taskValues/columns, func(first, end int) {
		for k := first; k < end; k++ {
			row, scale := c.buffer.Row(k), scaleOf(cases[k])
			clear(row[:min(c.buffer.Stride, columns+8)])
			if dense.AddScaled(row, scale, c.row(cases[k])[from:to]); columns > to-from {
				row[columns-1] = scale
			}
		}
	})
}

// cacheActive extends the kernel to the active cases, and puts those in its order.
func (c *curvature) cacheActive() {
	if c.slots == nil || len(c.cached) > 2*c.X.Columns {
		c.kernel, c.cached, c.slots = nil, nil, map[int]int{}
	}
	known := len(c.cached)
	for _, i := range c.active {
		if _, ok := c.slots[i]; !ok {
			c.slots[i], c.cached = len(c.cached), append(c.cached, i)
		}
	}
	slices.SortFunc(c.active, func(i, j int) int { return c.slots[i] - c.slots[j] })
	all := len(c.cached)
	if all == known {
		return
	}
	products, mode := dense.New[float64](all, all-known), dense.TransposeB|dense.Add
	if known == 0 {
		mode |= dense.Lower
	}
	for from := 0; from < c.X.Columns && c.ctx.Err() == nil; from += 768 {
		to := min(from+768, c.X.Columns)
		c.fill(c.cached, from, to, to-from, func(int) float64 { return 1 })
		dense.Mul(c.ctx, products, c.buffer, c.buffer.Slice(known, all), mode)
	}
	if known > 0 {
		products = dense.Transposed[float64](products)
	}
	for i := range products.Rows {
		c.kernel = append(c.kernel, products.Row(i))
	}
}

// factorCases factors I + R·K·R, where K is the kernel and R has the roots on its diagonal.
func (c *curvature) factorCases(weights []float64, scale float64) {
	c.cacheActive()
	n := len(c.active)
	slots := make([]int, n)
	c.roots = make([]float64, n)
	for k, i := range c.active {
		slots[k], c.roots[k] = c.slots[i], math.Sqrt(scale*weights[i])
	}
	resize(&c.factor, n, n)
	parallel.Spans(n, 256, func(from, to int) {
		for k := from; k < to; k++ {
			row, products := c.factor.Row(k), c.kernel[slots[k]]
			for j, slot := range slots[:k+1] {
				row[j] = c.roots[k] * c.roots[j] * products[slot]
			}
			row[k]++
		}
	})
	dense.Cholesky(c.ctx, c.factor, 1)
	c.lift = slices.Clone(c.roots)
	dense.Solve(c.factor, c.lift)
}

// solve overwrites g with the Hessian's inverse times g.
func (c *curvature) solve(g []float64) {
	if !c.amongCases() {
		dense.Solve(c.factor, g)
		return
	}
	// By Woodbury's identity, with the bias eliminated.
	active := Design{c.X, make([]int, len(c.active))}
	for k, i := range c.active {
		active.Rows[k] = c.Rows[i]
	}
	p, z := c.X.Columns, make([]float64, len(c.active))
	gBias := g[p]
	g[p] = 0
	active.scores(z, g)
	for k := range z {
		z[k] *= c.roots[k]
	}
	bias := (gBias - dense.Dot(c.lift, z)) / dense.Dot(c.lift, c.roots)
	dense.Solve(c.factor, z)
	for k := range z {
		z[k] = -c.roots[k] * (z[k] + bias*c.lift[k])
	}
	active.accumulate(g, z)
	g[p] = bias
}
