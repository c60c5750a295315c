package conv

import (
	"iter"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/conv/recipe"
	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
)

// A chooser lists the methods that may serve a pass.
type chooser struct {
	op ir.Op
	layer
	Options
	set simd.Set
}

// cheapest returns a method for each problem of a pass. It goes by a model of the cost, and never by
// timing or by the number of threads, so that a rerun gives the same bits.
func cheapest(op ir.Op, l layer, options Options, set simd.Set) (best []method) {
	l.Causal = l.Causal && op != ir.ConvWeight // which has no earlier and later outputs
	c := chooser{op, l, options, set}
	least := math.Inf(1)
	for _, f := range c.folds() {
		var methods []method
		total := 0.0
		for _, p := range l.problems(op, f) {
			m, cost := method{}, math.Inf(1)
			for candidate := range c.methods(p) {
				if estimate := candidate.cost(); estimate < cost {
					m, cost = *candidate, estimate
				}
			}
			methods, total = append(methods, m), total+cost
		}
		if total < least {
			best, least = methods, total
		}
	}
	return best
}

// exact reports whether no output may be touched by an input outside its window.
func (c *chooser) exact() bool { return c.Causal && (!c.Training || c.BFloat16) }

// folds lists those that may serve the layer, beginning with none.
func (c *chooser) folds() []fold {
	if min(c.x[3], c.y[3]) >= lineValues {
		return []fold{{}}
	}
	out, multiple := c.y[3], 1
	if c.op == ir.ConvInput {
		out, multiple = c.x[3], c.StrideX
	}
	groups := []int{1, 2, 4, 8, 16, max(16/(out*multiple), 1), max(32/(out*multiple), 1)}
	slices.Sort(groups)
	folds := []fold{{}, {overlaid: true}}
	for _, group := range slices.Compact(groups) {
		for _, whole := range []bool{true, false} {
			folds = append(folds, fold{pixels: group * multiple, whole: whole})
			if c.op == ir.ConvWeight && c.StrideY*c.StrideX == 1 && c.y[3] < c.x[3] {
				folds = append(folds, fold{pixels: group, whole: whole, swapped: true})
			}
		}
	}
	return slices.DeleteFunc(folds, func(f fold) bool { return f != fold{} && !c.allows(f) })
}

func (c *chooser) allows(f fold) bool {
	banded := !f.overlaid && (f.pixels > 1 || !f.whole) // and so has zeros, which would pass on a NaN
	problems := c.problems(c.op, f)
	mixesImages := c.Height*c.Width == 1 && f.pixels > 1 // whose pixels may have been flattened into one row
	if problems == nil || banded && c.exact() || mixesImages {
		return false
	}
	if o := problems[0].overlay; o != nil && overlayGroup*o.source[2]*roundUp(problems[0].out, lineValues)+o.sumCount() > workerLimit {
		return false
	}
	widest := 512
	if f.pixels > 1 {
		widest = 128
	}
	return !slices.ContainsFunc(problems, func(p problem) bool {
		return p.out > widest || p.in > 512 || p.weightCount() > 64<<10 || p.columns.taps < 1 || p.in < p.source.step
	})
}

// schemes lists those that may serve an axis.
func (c *chooser) schemes(e extent) (schemes []*recipe.Scheme) {
	for _, s := range recipe.Toom().Schemes {
		short := slices.ContainsFunc(e.parts(s), func(p part) bool { return p.taps < s.Taps })
		switch {
		case s.Taps > ceilDiv(e.taps, e.stride):
		case c.exact() && (short || !s.Local()):
		case c.Causal && s.Points > 6: // their rounding would leak too much
		default:
			schemes = append(schemes, s)
		}
	}
	return schemes
}

// blockSizes cuts a length into even blocks of at most each limit, rounded up to a multiple.
func blockSizes(length, multiple int, limits ...int) (sizes []int) {
	for _, limit := range limits {
		sizes = append(sizes, min(roundUp(ceilDiv(length, ceilDiv(length, limit)), multiple), length))
	}
	return slices.Compact(sizes)
}

// workerLimit bounds the values in a worker's stacks.
const workerLimit = 1 << 20

// methods yields the same variable with each method that may serve a problem.
func (c *chooser) methods(p problem) iter.Seq[*method] {
	return func(yield func(*method) bool) {
		m := &method{problem: p, set: c.set, gradient: c.op == ir.ConvWeight, frozen: c.Frozen && c.op != ir.ConvWeight}
		horizontals := c.schemes(p.columns)
		for _, m.vertical = range c.schemes(p.rows) {
			for _, m.horizontal = range horizontals {
				local := m.vertical.Local() && m.horizontal.Local()
				m.shortSums, m.bfloat16 = c.Causal && !m.gradient && !local, false
				if !m.eachBlocking(yield) {
					return
				}
				// Larger tiles would magnify bfloat16's rounding about fivefold.
				m.bfloat16 = c.BFloat16 && c.set.BFloat16() && local && p.overlay == nil
				if m.bfloat16 && !m.eachBlocking(yield) {
					return
				}
			}
		}
	}
}

func (m *method) eachBlocking(yield func(*method) bool) bool {
	m.measureParts()
	tiles := m.tileCount()
	heights := blockSizes(tiles, 4, 16, 32, 64, 128, 256)
	if !m.gradient {
		heights = blockSizes(tiles, 6, 12, 24, 36, 48, 96, 192)
	}
	widths := blockSizes(m.out, lineValues, 16, 32, 64, 128, 256, 512)
	if m.folded() {
		widths = []int{m.out}
		for pieces := 1; m.horizontal.Points == 1 && pieces <= 8; pieces *= 2 { // see readsStrips
			if height := m.tilesAcross() / pieces; height >= 8 && height <= 256 && height*pieces == m.tilesAcross() {
				heights = append(heights, height)
			}
		}
	}
	depths := blockSizes(m.parts*m.in, lineValues, 16, 32, 64, 128, 256, 512)
	if m.folded() && !slices.Contains(depths, m.in) {
		depths = append(depths, m.in)
	}
	if m.overlay != nil {
		depths = []int{m.in}
	}
	for _, m.height = range heights {
		for _, m.width = range widths {
			for _, m.depth = range depths {
				smallest := m.height == heights[0] && m.width == widths[0] && m.depth == depths[0]
				channels, pieces := m.pieceWidth(m.parts)
				if depth := channels * pieces; !smallest && m.points()*(m.height*(depth+m.width)+depth*m.width) > workerLimit {
					continue
				}
				for m.slices = 1; m.slices == 1 || m.maySlice(); m.slices *= 2 {
					if !yield(m) {
						return false
					}
				}
			}
		}
	}
	return true
}

func (m *method) maySlice() bool {
	if m.slices > 64 || m.slices*m.summed() > sharedLimit {
		return false
	}
	if m.gradient {
		return m.slices <= ceilDiv(m.tileCount(), m.height)
	}
	dense := m.overlay == nil && !m.empty && m.evenly(&m.result, m.out) && m.result.step == m.out
	return dense && m.slices <= m.chunkCount()/8
}
