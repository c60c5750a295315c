package dense

import (
	"context"
	"math"
)

// Cholesky overwrites the lower triangle of a positive definite matrix with L, where a = L·Lᵀ. The caller
// knows that no pivot is below floor, and one that rounding takes lower is raised to it.
func Cholesky(ctx context.Context, a Matrix[float64], floor float64) {
	n, width := a.Rows, 64
	if n > 2000 {
		width = 128
	}
	var inverse, below Matrix[float64]
	if n > width {
		both := borrowZeros[float64](n, width, true)
		defer both.Release()
		inverse, below = both.Slice(0, width), both.Slice(width, n)
	}
	for left := 0; left < n && ctx.Err() == nil; left += width {
		right := min(left+width, n)
		if left > 0 {
			Mul(ctx, a.view(left, n, left, right), a.view(left, n, 0, left), a.view(left, right, 0, left), TransposeB|Subtract)
		}
		corner := a.view(left, right, left, right)
		for j := range corner.Rows {
			row := corner.Row(j)
			row[j] = math.Sqrt(max(row[j]-Dot(row[:j], row), floor))
			for i := j + 1; i < corner.Rows; i++ {
				other := corner.Row(i)
				other[j] = (other[j] - Dot(row[:j], other)) / row[j]
			}
		}
		if right == n {
			return
		}
		for i := range width {
			row, factors := inverse.Row(i)[:i+1], corner.Row(i)
			clear(row)
			row[i] = 1 / factors[i]
			for j := range i {
				AddScaled(row, -factors[j]*row[i], inverse.Row(j)[:j+1])
			}
		}
		panel := a.view(right, n, left, right)
		for i := range panel.Rows {
			copy(below.Row(i), panel.Row(i))
		}
		Mul(ctx, panel, below.Slice(0, panel.Rows), inverse, TransposeB)
	}
}

// Solve overwrites each b with a⁻¹·b, given the factor that [Cholesky] made of a.
func Solve(factor Matrix[float64], bs ...[]float64) {
	for i := range factor.Rows {
		row := factor.Row(i)
		for _, b := range bs {
			b[i] = (b[i] - Dot(row[:i], b)) / row[i]
		}
	}
	for i := factor.Rows - 1; i >= 0; i-- {
		row := factor.Row(i)
		for _, b := range bs {
			b[i] /= row[i]
			AddScaled(b, -b[i], row[:i])
		}
	}
}
