package compiler

import (
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

// Max pooling is elementwise work on slices that skip, one for each cell of the window, so it fuses
// with its neighbours and no device needs a kernel for it.

// A sweep is a window's path along one axis of an image.
type sweep struct{ size, stride, padding, image, pooled int }

func sweeps(w ir.Window, image, pooled ir.Shape) (down, across sweep) {
	return sweep{w.Height, w.StrideY, w.Top, image[1], pooled[1]}, sweep{w.Width, w.StrideX, w.Left, image[2], pooled[2]}
}

// A span is consecutive places of the window at which the same cells lie on the image.
type span struct{ start, count, firstCell, endCell int }

func (s sweep) spans() []span {
	var spans []span
	for place := range s.pooled {
		first, end := max(0, -s.pixel(place, 0)), min(s.size, s.image-s.pixel(place, 0))
		if first >= end {
			first, end = 0, 0
		}
		if n := len(spans) - 1; n >= 0 && spans[n].firstCell == first && spans[n].endCell == end {
			spans[n].count++
		} else {
			spans = append(spans, span{place, 1, first, end})
		}
	}
	return spans
}

func (s sweep) pixel(place, cell int) int { return place*s.stride + cell - s.padding }

// separate splits a large or overlapping window into a row and a column, which pick the same winner.
func separate(w ir.Window) (row, column ir.Window, ok bool) {
	row = ir.Window{Height: 1, Width: w.Width, StrideY: 1, StrideX: w.StrideX, Left: w.Left}
	column = ir.Window{Height: w.Height, Width: 1, StrideY: w.StrideY, StrideX: 1, Top: w.Top}
	return row, column, w.Height > 1 && w.Width > 1 && (w.Height*w.Width > mostPieces || w.Height > w.StrideY || w.Width > w.StrideX)
}

// cells slices an image once for each cell of the windows in two spans, in row-major order.
func (b *builder) cells(image *value, down, across sweep, y, x span) []*value {
	var cells []*value
	for u := y.firstCell; u < y.endCell; u++ {
		for v := x.firstCell; v < x.endCell; v++ {
			r := regionAt(0, down.pixel(y.start, u), across.pixel(x.start, v))
			r.steps[1], r.steps[2] = down.stride, across.stride
			cells = append(cells, b.slice(image, r, spanShape(image, y, x)))
		}
	}
	return cells
}

func spanShape(image *value, y, x span) ir.Shape {
	return ir.Shape{image.shape[0], y.count, x.count, image.shape[3]}
}

// contest returns the greatest of the cells, and the number of the first that has that value.
func (b *builder) contest(cells []*value) (best, winner *value) {
	best, winner = cells[0], b.constant(0)
	for i, cell := range cells[1:] {
		winner = b.apply(ir.Select, b.apply(ir.Greater, cell, best), b.constant(float32(i+1)), winner)
		best = b.apply(ir.Maximum, best, cell)
	}
	return best, winner
}

func (b *builder) ifWinner(winner *value, number int, yes, no *value) *value {
	return b.apply(ir.Select, b.apply(ir.Sub, winner, b.constant(float32(number))), no, yes)
}

// tile joins a part for each pair of spans.
func (b *builder) tile(like *value, ys, xs []span, part func(y, x span) *value) *value {
	rows := make([]*value, len(ys))
	for i, y := range ys {
		parts := make([]*value, len(xs))
		for j, x := range xs {
			parts[j] = b.broadcast(part(y, x), spanShape(like, y, x))
		}
		rows[i] = b.concat(2, parts...)
	}
	return b.concat(1, rows...)
}

func (b *builder) poolGather(image, from *value, w ir.Window, shape ir.Shape) *value {
	if row, column, ok := separate(w); ok {
		narrow := with(image.shape, 2, shape[2])
		return b.poolGather(b.poolGather(image, image, row, narrow), b.poolGather(image, from, row, narrow), column, shape)
	}
	down, across := sweeps(w, image.shape, shape)
	return b.tile(image, down.spans(), across.spans(), func(y, x span) *value {
		cells := b.cells(image, down, across, y, x)
		if cells == nil {
			return b.constant(0)
		}
		best, winner := b.contest(cells)
		if from == image {
			return best
		}
		cells = b.cells(from, down, across, y, x)
		result := cells[0]
		for i, cell := range cells[1:] {
			result = b.ifWinner(winner, i+1, cell, result)
		}
		return result
	})
}

// poolScatter works in rounds, in each of which a pixel hears from one cell of the window at most.
func (b *builder) poolScatter(image, from *value, w ir.Window) *value {
	if row, column, ok := separate(w); ok {
		narrow := b.poolGather(image, image, row, with(image.shape, 2, from.shape[2]))
		return b.poolScatter(image, b.poolScatter(narrow, from, column), row)
	}
	down, across := sweeps(w, image.shape, from.shape)
	s := scatter{b, image, from, down, across, map[[2]span]*value{}}
	var rounds []*value
	for u := 0; u < down.size; u += down.stride {
		for v := 0; v < across.size; v += across.stride {
			rounds = append(rounds, s.round(u, v))
		}
	}
	return b.combine(ir.Sum, image.shape, rounds)
}

type scatter struct {
	*builder
	image, from  *value
	down, across sweep
	winners      map[[2]span]*value
}

// A phase is the pixels that leave one remainder on division by the stride, with the cell that feeds them.
type phase struct {
	cell, pixels int
	spans        []span // in which that cell is on the image
}

func (s sweep) phase(remainder, firstCell int) phase {
	p := phase{cell: firstCell + ((remainder+s.padding)%s.stride+s.stride)%s.stride, pixels: (s.image - remainder + s.stride - 1) / s.stride}
	p.spans = slices.DeleteFunc(s.spans(), func(sp span) bool { return p.cell < sp.firstCell || p.cell >= sp.endCell })
	return p
}

func (s scatter) round(u, v int) *value {
	var pieces []*value
	var regions []region
	for row := range min(s.down.stride, s.down.image) {
		for column := range min(s.across.stride, s.across.image) {
			r := regionAt(0, row, column)
			r.steps[1], r.steps[2] = s.down.stride, s.across.stride
			pieces, regions = append(pieces, s.feed(s.down.phase(row, u), s.across.phase(column, v))), append(regions, r)
		}
	}
	return s.assemble(s.image.shape, pieces, regions, 0)
}

func (s scatter) feed(rows, columns phase) *value {
	shape := ir.Shape{s.image.shape[0], rows.pixels, columns.pixels, s.image.shape[3]}
	if len(rows.spans) == 0 || len(columns.spans) == 0 {
		return s.zeros(shape)
	}
	won := s.tile(s.image, rows.spans, columns.spans, func(y, x span) *value {
		key := [2]span{y, x}
		if s.winners[key] == nil {
			_, s.winners[key] = s.contest(s.cells(s.image, s.down, s.across, y, x))
		}
		number := (rows.cell-y.firstCell)*(x.endCell-x.firstCell) + columns.cell - x.firstCell
		return s.ifWinner(s.winners[key], number, s.slice(s.from, regionAt(0, y.start, x.start), spanShape(s.image, y, x)), s.constant(0))
	})
	top, left := s.down.pixel(rows.spans[0].start, rows.cell), s.across.pixel(columns.spans[0].start, columns.cell)
	return s.pad(won, []int{0, top / s.down.stride, left / s.across.stride, 0}, shape)
}
