package dense

import (
	"context"
	"math"
	"math/rand/v2"
)

// An Operator sets each row of dst to a symmetric matrix times that row of src. It finds dst cleared.
type Operator func(dst, src Matrix[float64])

// Leading returns the greatest eigenvalues of an operator, and their vectors as rows, by the block Lanczos
// method with full reorthogonalisation. It stops once each ‖A·v − λ·v‖ is under tolerance·λ. A block has
// at least count vectors, so that no copy of a repeated eigenvalue is missed.
func Leading(ctx context.Context, size, count int, tolerance float64, apply Operator) ([]float64, Matrix[float64], error) {
	return leadingWithin(ctx, size, size, count, tolerance, apply)
}

// LeadingIfQuick is [Leading] for a matrix of which it is given the lower triangle, and fills in the rest. It
// returns no values if they lie so close together that [NewEigen] would find them sooner.
func LeadingIfQuick[T Float](ctx context.Context, a Matrix[T], count int, tolerance float64) ([]float64, Matrix[float64], error) {
	const tile = 64
	if count == 0 || a.Rows < 12*BlockWidth(count) {
		return nil, Matrix[float64]{}, nil
	}
	for top := 0; top < a.Rows; top += tile {
		end := min(top+tile, a.Rows)
		if top > 0 {
			Transpose(a.view(0, top, top, end), a.view(top, end, 0, top))
		}
		for i := top; i < end; i++ {
			for j := top; j < i; j++ {
				a.Row(j)[i] = a.Row(i)[j]
			}
		}
	}
	return leadingWithin(ctx, a.Rows/3, a.Rows, count, tolerance, func(dst, src Matrix[float64]) {
		Transpose(dst, Product(ctx, a, Transposed[T](src), 0))
	})
}

// leadingWithin gives up once the basis has more than so many vectors.
func leadingWithin(ctx context.Context, most, size, count int, tolerance float64, apply Operator) ([]float64, Matrix[float64], error) {
	width := BlockWidth(count)
	if size <= 6*width {
		width = size
	}
	random := rand.New(rand.NewPCG(3, 4))
	basis, image := New[float64](min(8*width, size), size), New[float64](width, size)
	var projected [][]float64 // the lower triangle of the operator in the basis
	for known, nextCheck := 0, min(3*width, size); ; {
		end := min(known+width, size)
		if end > basis.Rows {
			larger := New[float64](min(2*basis.Rows, size), size)
			copy(larger.Values, basis.Values)
			basis = larger
		}
		block := basis.Slice(known, end)
		copy(block.Values, image.Values[:block.Rows*block.Stride])
		orthonormalize(ctx, block, basis.Slice(0, known), random)
		image = image.Slice(0, block.Rows)
		clear(image.Values)
		apply(image, block)
		overlaps := Transposed[float64](project(ctx, image, basis.Slice(0, end)))
		for i := range block.Rows {
			projected = append(projected, overlaps.Row(i)[:known+i+1])
		}
		if err := ctx.Err(); err != nil {
			return nil, block, err
		}
		if known = end; known < nextCheck {
			continue
		}
		nextCheck = min(known+known/8, size)
		small := New[float64](known, known)
		for i, row := range projected {
			copy(small.Row(i), row)
		}
		eigen := NewEigen(ctx, small)
		mixtures := eigen.Vectors(ctx, count)
		residuals := Product(ctx, mixtures.view(0, count, known-block.Rows, known), image, 0)
		settled, floor := true, 1e-13*max(eigen.Values[0], -eigen.Values[known-1])
		for i, value := range eigen.Values[:count] {
			settled = settled && math.Sqrt(Dot(residuals.Row(i), residuals.Row(i))) <= max(tolerance*math.Abs(value), floor)
		}
		if settled || known == size {
			return eigen.Values[:count], Product(ctx, mixtures, basis.Slice(0, known), 0), ctx.Err()
		}
		if known > most {
			return nil, block, ctx.Err()
		}
	}
}

// BlockWidth is how many vectors [Leading] applies its operator to at once: enough to fill the kernels' vectors.
func BlockWidth(count int) int { return ceilDiv(count, 16) * 16 }

// project removes from the rows of block what lies in the span of basis, and returns basis·blockᵀ.
func project(ctx context.Context, block, basis Matrix[float64]) Matrix[float64] {
	overlaps := Product(ctx, basis, block, TransposeB)
	for i, v := range overlaps.Values {
		overlaps.Values[i] = -v
	}
	Mul(ctx, block, overlaps, basis, TransposeA|Add)
	for i, v := range overlaps.Values {
		overlaps.Values[i] = -v
	}
	return overlaps
}

// orthonormalize makes the rows of block, which have been projected off the basis once, orthonormal to it and
// to each other. A row that adds nothing is replaced by a random one.
func orthonormalize(ctx context.Context, block, basis Matrix[float64], random *rand.Rand) {
	for round, sound := 0, false; (round < 2 || !sound) && ctx.Err() == nil; round++ {
		if round > 0 && basis.Rows > 0 {
			project(ctx, block, basis)
		}
		sound = true
		for i := range block.Rows {
			row := block.Row(i)
			for j := range i {
				AddScaled(row, -Dot(block.Row(j), row), block.Row(j))
			}
			length := normalize(row)
			sound = sound && length > 0.5
			if !(length > 0) || round > 0 && length < 1e-6 {
				for j := range row {
					row[j] = random.Float64() - 0.5
				}
				normalize(row)
			}
		}
	}
}
