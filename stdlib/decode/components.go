package decode

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/internal/dense"
)

// A componentRequest asks for a count of components, or else for a share of the variance.
type componentRequest struct {
	features *features
	rows     []int
	scaler   *scaler
	count    int
	share    float64
	bar      *progressBar // may be nil
}

const pcaStages = 3

func (r componentRequest) stageDone() {
	if r.bar != nil {
		r.bar.Add(1)
	}
}

type components struct {
	squares []float64 // of each component's scores, in the scaler's unit
	axes    dense.Matrix[float64]
	scores  dense.Matrix[float64] // compact, and not divided by that unit
}

func findComponents(ctx context.Context, r componentRequest) (components, error) {
	n, p := len(r.rows), r.features.columns
	side := min(n, p)
	if r.count = min(r.count, side); side > MaxItems && (r.count == 0 || r.count > 1000) {
		return components{}, fmt.Errorf("with over %d rows and features, ask for at most 1000 Components", MaxItems)
	}
	// Float32 is twice as quick, and good for components that are not dwarfed by the first.
	// A share of the variance often takes in some that are, so that is not risked unless the whole matrix must be held.
	if n*p*side > 1<<22 && (r.count > 0 || n < p) {
		c, err := decompose[float32](ctx, r, 1e-3)
		if err != nil || len(c.squares) >= r.count && c.squares[len(c.squares)-1] > 1e-4*c.squares[0] {
			return c, err
		}
		r.bar = nil
	}
	return decompose[float64](ctx, r, 1e-6)
}

// decompose finds the eigenvectors of XᵀX or of XXᵀ, whichever is smaller.
func decompose[T dense.Float](ctx context.Context, r componentRequest, tolerance float64) (c components, err error) {
	n, p := len(r.rows), r.features.columns
	wide, side := n < p, min(n, p)
	// Forming that matrix costs about as much as eight steps without it, where it has 32 blocks of rows.
	width := dense.BlockWidth(r.count)
	iterative := r.count > 0 && side > max(16*width, min(32*width, 4096))
	// The rows are copied a block at a time where they are many, and needed only twice.
	var x dense.Matrix[T]
	blocks := func(use func(int, dense.Matrix[T])) error { return eachBlock(ctx, r.features, r.rows, r.scaler, use) }
	if wide || iterative || n*p <= 1<<21 {
		if x, err = scaled[T](ctx, r.features, r.rows, r.scaler); err != nil {
			return c, err
		}
		defer x.Release()
		blocks = func(use func(int, dense.Matrix[T])) error { use(0, x); return nil }
	}
	r.stageDone()
	first, second, square := dense.Mode(0), dense.TransposeA, dense.TransposeA
	if wide {
		first, second, square = second, first, dense.TransposeB
	}
	if iterative {
		c.squares, c.axes, err = dense.Leading(ctx, side, r.count, tolerance, func(dst, src dense.Matrix[float64]) {
			dense.Transpose(dst, dense.Product(ctx, x, dense.Product(ctx, x, dense.Transposed[T](src), first), second))
		})
	} else {
		gram := dense.New[T](side, side)
		if err := blocks(func(_ int, x dense.Matrix[T]) { dense.Mul(ctx, gram, x, x, square|dense.Lower|dense.Add) }); err != nil {
			return c, err
		}
		if c.squares, c.axes, err = dense.LeadingIfQuick(ctx, gram, r.count, tolerance); c.squares == nil && err == nil {
			eigen := dense.NewEigen(ctx, dense.Converted[float64](gram))
			c.squares, c.axes = eigen.Values, eigen.Vectors(ctx, r.kept(eigen.Values))
		}
	}
	if err != nil {
		return c, err
	}
	r.stageDone()
	c.squares = c.squares[:r.kept(c.squares)]
	c.axes = c.axes.Slice(0, len(c.squares))
	if wide {
		c.axes = dense.Transposed[float64](dense.Product(ctx, x, dense.Transposed[T](c.axes), dense.TransposeA))
	}
	for k := range c.axes.Rows {
		orient(c.axes.Row(k), 1)
	}
	scores, axes := dense.Borrow[T](n, c.axes.Rows, true), dense.Transposed[T](c.axes)
	defer scores.Release()
	err = blocks(func(from int, x dense.Matrix[T]) { dense.Mul(ctx, scores.Slice(from, from+x.Rows), x, axes, 0) })
	c.scores = dense.Compact(scores, r.scaler.unit)
	r.stageDone()
	return c, cmp.Or(err, ctx.Err())
}

// kept returns how many of the falling eigenvalues answer the request: at least one.
func (r componentRequest) kept(values []float64) int {
	count, total := 1, values[0]
	for count < len(values) && values[count] > 1e-13*values[0] && (count < r.count || total < r.share*r.scaler.squares) {
		count, total = count+1, total+values[count]
	}
	return count
}

// orient gives a vector this length, and the sign that makes its largest value positive.
func orient(v []float64, length float64) {
	if high, low := floats.Max(v), floats.Min(v); high != 0 || low != 0 {
		floats.Scale(math.Copysign(length, high+low)/math.Sqrt(dense.Dot(v, v)), v)
	}
}
