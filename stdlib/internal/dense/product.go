package dense

import (
	"context"

	"github.com/sheen-lab/sheen/stdlib/internal/conv"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// A Mode changes what [Mul] computes. Modes combine with |.
type Mode uint8

// The modes.
const (
	TransposeA Mode = 1 << iota
	TransposeB
	Add      // the product to c
	Subtract // it from c
	Lower    // only the lower triangle of c is wanted; the rest may hold anything
)

const (
	chunkDepth = 384 // of the sums that stay in registers
	panelBytes = 256 // of a row of b, as the widest kernel takes it
	groupWidth = 32  // panels in a task
	maxSlices  = 8
)

// Product returns a·b, with either transposed as the mode says.
func Product[T Float](ctx context.Context, a, b Matrix[T], mode Mode) Matrix[T] {
	rows, columns := a.Rows, b.Columns
	if mode&TransposeA != 0 {
		rows = a.Columns
	}
	if mode&TransposeB != 0 {
		columns = b.Rows
	}
	c := New[T](rows, columns)
	Mul(ctx, c, a, b, mode)
	return c
}

// Mul sets c to a·b, on all cores. None of the three may be empty.
func Mul[T Float](ctx context.Context, c, a, b Matrix[T], mode Mode) {
	p := product[T]{conv.Panel[T]{Values: a.Values, Down: a.Stride, Across: 1}, b, mode}
	depth := a.Columns
	if mode&TransposeA != 0 {
		p.a.Down, p.a.Across, depth = 1, a.Stride, a.Rows
	}
	slices := min(depth/chunkDepth, maxSlices)
	if slices < 2 || c.Rows*c.Columns*sizeOf[T]() > 640<<10 {
		p.run(ctx, c, 0, depth, mode&(Add|Subtract) != 0)
		return
	}
	// A small result gives the cores too little to share, so each takes a part of the depth.
	parts := make([]Matrix[T], slices)
	parallel.Spans(slices, 1, func(i, _ int) {
		if parts[i] = c; i > 0 {
			parts[i] = New[T](c.Rows, c.Columns)
		}
		p.run(ctx, parts[i], depth*i/slices, depth*(i+1)/slices, i == 0 && mode&(Add|Subtract) != 0)
	})
	for _, part := range parts[1:] {
		for i := range c.Rows {
			sums := c.Row(i)
			if mode&Lower != 0 {
				sums = sums[:i+1]
			}
			for j, v := range part.Row(i)[:len(sums)] {
				sums[j] += v
			}
		}
	}
}

type product[T Float] struct {
	a    conv.Panel[T]
	b    Matrix[T]
	mode Mode
}

// run multiplies over a range of the depth, a chunk at a time.
func (p product[T]) run(ctx context.Context, c Matrix[T], from, to int, add bool) {
	width := panelBytes / sizeOf[T]()
	panels, step := ceilDiv(c.Columns, width), ceilDiv(to-from, ceilDiv(to-from, chunkDepth))
	var packed []T
	if p.mode&(TransposeB|Subtract) != 0 || panels > 4 {
		room := borrowZeros[T](panels*step, width, false)
		defer room.Release()
		packed = room.Values
	}
	height := 96
	if c.Rows < 1024 {
		height = 48
	}
	if c.Rows <= 2*width && p.mode&Lower != 0 {
		height = 16 // so that more of a small triangle's other half is passed over
	}
	groups := ceilDiv(panels, groupWidth)
	for at := from; at < to && ctx.Err() == nil; at += step {
		depth := min(step, to-at)
		panel := func(i int) Matrix[T] {
			columns := min(width, c.Columns-i*width)
			if packed == nil {
				return p.b.view(at, at+depth, i*width, i*width+columns)
			}
			return Matrix[T]{depth, columns, width, packed[i*step*width:]}
		}
		if packed != nil {
			parallel.Spans(panels, 8, func(first, end int) {
				for i := first; i < end; i++ {
					p.pack(panel(i), at, i*width)
				}
			})
		}
		grain := 1 + 2_000_000/(height*depth*c.Columns) // enough work to be worth waking a core
		parallel.Spans(ceilDiv(c.Rows, height)*groups, grain, func(first, end int) {
			for task := first; task < end; task++ {
				top, group := task/groups*height, task%groups
				rows, a := min(height, c.Rows-top), p.a
				a.Values = a.Values[top*a.Down+at*a.Across:]
				for i := group * groupWidth; i < min((group+1)*groupWidth, panels); i++ {
					b := panel(i)
					if p.mode&Lower != 0 {
						if b.Columns = min(b.Columns, top+rows-i*width); b.Columns <= 0 {
							break
						}
					}
					conv.Multiply(vectorSet, conv.Panel[T]{Values: c.Values[top*c.Stride+i*width:], Down: c.Stride, Across: 1},
						a, conv.Panel[T]{Values: b.Values, Down: b.Stride, Across: 1}, rows, depth, b.Columns, add || at > from)
				}
			}
		})
	}
}

// pack fills a panel from b, starting at a place along the depth and a column of the result.
func (p product[T]) pack(panel Matrix[T], at, left int) {
	if p.mode&TransposeB != 0 {
		Transpose(panel, p.b.view(left, left+panel.Columns, at, at+panel.Rows))
	} else {
		for k := range panel.Rows {
			copy(panel.Row(k), p.b.Row(at + k)[left:])
		}
	}
	if p.mode&Subtract != 0 {
		values := panel.Values[:panel.Rows*panel.Stride]
		for i, v := range values {
			values[i] = -v
		}
	}
}
