package models

import (
	"context"
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/nn"
)

// A strip holds two neighbouring rows of a tensor, which is all that the decoder looks back on.
type strip struct {
	batch, width, channels int
	values                 []float32 // row (even or odd) × batch × width × channels
}

func (s *strip) at(image, row, column int) []float32 {
	return s.values[((row%2*s.batch+image)*s.width+column)*s.channels:]
}

// A patch ties an array of a compiled function to a rectangle of a strip, which is placed relative to
// the row or pixel that is being computed.
type patch struct {
	*strip
	array                    string
	scale                    int
	top, left, rows, columns int
	staging                  []float32
}

// pair visits each row of the patch: its part inside the image, and the same in the strip.
func (p *patch) pair(y, x int, visit func(ofPatch, ofStrip []float32)) {
	top, left := y>>p.scale+p.top, x>>p.scale+p.left
	from, to := max(left, 0), min(left+p.columns, p.width)
	for image := range p.batch {
		for row := max(top, 0); row < top+p.rows && from < to; row++ {
			start := ((image*p.rows+row-top)*p.columns + from - left) * p.channels
			visit(p.staging[start:][:(to-from)*p.channels], p.at(image, row, from))
		}
	}
}

// A rasterStep is the view of one row or one pixel. Whatever lies outside it is recalled from strips,
// in which earlier steps kept it, so that no value is computed twice.
type rasterStep struct {
	*nn.Function
	graph           *nn.Graph
	strips          map[string]*strip
	batch, width    int
	wholeRow        bool
	deepest         int // the coarsest scale at which a new row or pixel begins here
	recalled, saved []*patch
}

func (r *rasterStep) span(scale int) int {
	if r.wholeRow {
		return r.width >> scale
	}
	return 1
}

// strip returns the strip of a name. The first call for each name gives its channels.
func (r *rasterStep) strip(scale int, name string, channels int) *strip {
	if r.strips[name] == nil {
		width := r.width >> scale
		r.strips[name] = &strip{r.batch, width, channels, make([]float32, 2*r.batch*width*channels)}
	}
	return r.strips[name]
}

func (r *rasterStep) patch(s *strip, scale, top, left, rows, columns int) *patch {
	array := fmt.Sprint("patch", len(r.recalled)+len(r.saved))
	return &patch{s, array, scale, top, left, rows, columns, make([]float32, s.batch*rows*columns*s.channels)}
}

// recall returns part of one row, with zeros outside the image.
func (r *rasterStep) recall(s *strip, scale, top, left, columns int) nn.Tensor {
	p := r.patch(s, scale, top, left, 1, columns)
	r.recalled = append(r.recalled, p)
	return r.graph.Array(p.array, s.batch, 1, columns, s.channels)
}

func (r *rasterStep) lend(scale int, name string, x nn.Tensor) {
	p := r.patch(r.strip(scale, name, x.Size(-1)), scale, 0, 0, x.Size(1), x.Size(2))
	r.saved = append(r.saved, p)
	r.graph.Set(p.array, x)
}

func (r *rasterStep) borrow(scale int, name string) nn.Tensor {
	return r.recall(r.strips[name], scale, 0, 0, r.span(scale))
}

// window joins a convolution's input to its neighbours. Those to the right are needed only by whole
// rows, for which they are zeros.
func (r *rasterStep) window(scale, rows, columns int, _ nn.LayerOption) []nn.LayerOption {
	before, after := columns/2, (columns-1)/2
	return []nn.LayerOption{nn.Kernel(rows, columns), nn.Padding(0, 0, 0, 0), nn.Causal(), nn.Surround(func(layer string, x nn.Tensor) nn.Tensor {
		r.lend(scale, layer, x)
		s := r.strips[layer]
		if before > 0 {
			x = nn.Concat(2, r.recall(s, scale, 0, -before, before), x).Pad(2, 0, after)
		}
		if rows > 1 {
			x = nn.Concat(1, r.recall(s, scale, -1, -before, x.Size(2)), x)
		}
		return x
	})}
}

// coarser takes the detour once for each two rows or 2 × 2 pixels, all of which it gives at once.
func (r *rasterStep) coarser(scale int, halve string, x nn.Tensor, detour func() nn.Tensor) nn.Tensor {
	name := "after " + halve
	if scale == r.deepest {
		r.lend(scale, halve, x)
		return r.borrow(scale, name)
	}
	doubled := detour()
	r.lend(scale, name, doubled)
	return doubled.Slice(1, 0, 1).Slice(2, 0, r.span(scale))
}

// runAt computes the row or pixel that begins at a place in the full-size image.
func (r *rasterStep) runAt(ctx context.Context, y, x int) error {
	for _, p := range r.recalled {
		if y>>p.scale+p.top < 0 || x>>p.scale+p.left < 0 {
			clear(p.staging)
		}
		p.pair(y, x, func(ofPatch, ofStrip []float32) { copy(ofPatch, ofStrip) })
		if err := r.Write(p.array, p.staging); err != nil {
			return err
		}
	}
	if err := r.Run(ctx); err != nil {
		return err
	}
	for _, p := range r.saved {
		if err := r.Read(p.array, p.staging); err != nil {
			return err
		}
		p.pair(y, x, func(ofPatch, ofStrip []float32) { copy(ofStrip, ofPatch) })
	}
	return nil
}
