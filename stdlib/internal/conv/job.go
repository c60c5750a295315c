package conv

import (
	"context"

	"github.com/sheen-lab/sheen/stdlib/internal/team"
)

// A job is one run of a kernel's plans, and the task that its team is doing.
type job struct {
	ctx      context.Context
	team     *team.Team
	operands Operands
	used     int // of operands.Prepared, by earlier plans

	*plan
	arrays
	stage   stage
	workers address
	sums    address // of the slices, if there are several
}

type stage int

const (
	preparing stage = iota
	convolving
	overlaying
	summingTiles
	summingSlices
)

// sumValues is how many values a task sums over the slices.
const sumValues = 4 << 10

// The memory that workers share holds the folded weights, the repeated bias and the slices' sums.

func (p *plan) foldedSize() int { return roundUp(len(p.origins), lineValues) }

func (p *plan) biasSize() int {
	switch {
	case p.gradient:
		return 0
	case p.overlay != nil:
		return roundUp(p.overlay.result[2]*p.overlay.result[3], lineValues)
	case p.scattersFlat():
		return roundUp(p.run*p.horizontal.Outputs*p.out, lineValues)
	}
	return roundUp(p.out, lineValues)
}

func (p *plan) sliceSize() int { return roundUp(p.summed(), lineValues) }

func (p *plan) sharedSize() int {
	size := p.foldedSize() + p.biasSize()
	if p.slices > 1 {
		size += p.slices * p.sliceSize()
	}
	return size
}

// start finds a plan's arrays.
func (j *job) start(p *plan) {
	o := &j.operands
	scratch := addressOf(o.Scratch)
	j.plan, j.workers, j.sums = p, scratch.plus(p.sharedSize()), scratch.plus(p.foldedSize()+p.biasSize())
	j.arrays = arrays{
		sourceAt: addressOf(o.A), weightsAt: addressOf(o.B), resultAt: addressOf(o.B),
		target: addressOf(o.Result), addend: addressOf(o.Addend), prepared: addressOf(o.Prepared).plus(j.used),
	}
	if p.swapped {
		j.sourceAt, j.resultAt = j.resultAt, j.sourceAt
	}
	j.used += p.preparedSize()
}

func (j *job) spread(s stage, count int) {
	j.stage = s
	j.team.Run(count, j)
}

func (j *job) fold() {
	if j.folded() {
		foldWeights(j.operands.Scratch, j.operands.B, j.origins)
		j.weightsAt = addressOf(j.operands.Scratch)
	}
}

func (j *job) prepare() {
	if j.prepares {
		j.fold()
		j.spread(preparing, j.outBlocks*len(j.chunks))
	}
}

func (j *job) convolve() {
	if j.preparedSize() == 0 {
		j.fold()
	}
	if j.private() {
		for thread := range j.team.Size() {
			*(j.workers.plus(thread*j.workerSize) + j.held).value(0) = 0
		}
	}
	if bias := j.operands.Bias; bias != nil {
		repeated := j.operands.Scratch[j.foldedSize():][:j.biasSize()]
		for n := copy(repeated, bias); n < len(repeated); n *= 2 {
			copy(repeated[n:], repeated[:n])
		}
		j.bias = addressOf(repeated)
	}
	if j.overlay != nil {
		j.spread(overlaying, j.overlay.source[0]*j.overlay.bands())
	} else {
		j.spread(convolving, j.slices*j.outBlocks*j.tileBlocks)
		j.joinSlices()
	}
}

func (j *job) gradient() {
	o := &j.operands
	if j.gaps || j.folded() {
		if o.Addend == nil {
			clear(o.Result)
		}
		copy(o.Result, o.Addend)
	}
	if j.folded() {
		j.target, j.addend = addressOf(o.Scratch), 0
	} else if j.gaps && j.slices > 1 {
		clear(o.Scratch[:j.sharedSize()])
	}
	j.spread(summingTiles, j.slices*len(j.chunks)*j.outBlocks)
	j.joinSlices()
	if j.folded() {
		unfoldGradient(o.Result, o.Scratch, j.origins)
	}
}

func (j *job) joinSlices() {
	if j.slices > 1 {
		j.spread(summingSlices, ceilDiv(j.summed(), sumValues))
	}
}

// summed is how many values each slice has: the whole result, or the weights up to the end of the last tap.
func (m *method) summed() int {
	if !m.gradient {
		return m.batch * m.result.imagePitch
	}
	f := &m.weights
	return f.start + (m.rows.taps-1)*f.rowPitch + m.columns.taps*f.columnPitch
}

// Do does one task of the current stage.
func (j *job) Do(thread, index int) {
	if j.ctx.Err() != nil {
		return
	}
	w := worker{plan: j.plan, arrays: j.arrays, memory: j.workers.plus(thread * j.workerSize), zero: addressOf(j.zeros)}
	switch j.stage {
	case preparing:
		w.prepareChunk(&j.chunks[index%len(j.chunks)], index/len(j.chunks))
	case convolving:
		blocks := j.outBlocks * j.tileBlocks
		slice, block := index/blocks, index%blocks
		j.aim(&w, slice)
		w.convolve(j.ctx, block%j.tileBlocks, block/j.tileBlocks, len(j.chunks)*slice/j.slices, len(j.chunks)*(slice+1)/j.slices)
	case overlaying:
		w.overlayBand(index/j.overlay.bands(), index%j.overlay.bands())
	case summingTiles:
		blocks := len(j.chunks) * j.outBlocks
		j.sumTiles(&w, index/blocks, &j.chunks[index%blocks/j.outBlocks], index%j.outBlocks)
	case summingSlices:
		j.sumSlices(index * sumValues)
	}
}

// aim has a worker write its slice's own sum, if there are several.
func (j *job) aim(w *worker, slice int) {
	if j.slices > 1 {
		w.target, w.addend = j.sums.plus(slice*j.sliceSize()), 0
	}
	if slice > 0 {
		w.bias = 0
	}
}

func (j *job) sumTiles(w *worker, slice int, c *chunk, outBlock int) {
	start, end := j.tileBlocks*slice/j.slices, j.tileBlocks*(slice+1)/j.slices
	for block := start; block < end; block++ {
		if j.ctx.Err() != nil {
			return
		}
		w.addGradient(c, block, outBlock, block == start)
	}
	j.aim(w, slice)
	first, width := j.outputs(outBlock)
	for i := range c.pieces {
		w.scatterWeights(w.own(w.weightStack).from(c.pieces[i].at, 0), &c.pieces[i], first, width)
	}
}

func (j *job) sumSlices(first int) {
	slice := func(i int) address { return j.sums.plus(i*j.sliceSize() + first) }
	t := terms{to: j.target.plus(first), x: addressOf(j.zeros), counts: [2]int{1, 1}, bytes: 4 * min(sumValues, j.summed()-first)}
	if j.addend != 0 {
		t.x = j.addend.plus(first)
	}
	for i := 0; i < j.slices; i += 2 {
		t.y, t.z = slice(i), slice(i+1)
		combine(j.set, adding, &t)
		t.x = t.to
	}
}
