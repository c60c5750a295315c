package cpu

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/internal/simd"
	"github.com/sheen-lab/sheen/stdlib/internal/team"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/compiler"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/vm"
)

// A kernel runs one step.
type kernel interface {
	// bind is called once the arrays have their places.
	bind(*binder)
	run(context.Context, *team.Team) error
	fmt.Stringer
}

type plan struct {
	kernels        []kernel
	frozen, commit int // as in the schedule
	bases          *bases
	claim          *claim
	cleanup        runtime.Cleanup
	profile        *profile

	assigned, watched []*buffer
	changes           []uint64 // of the watched buffers, when the frozen steps last ran
	fresh             bool
}

// bases are the addresses from which a plan's kernels find their memory.
type bases struct {
	working, kept unsafe.Pointer
	workers       []worker
	scratchStart  int // of the workers' scratch in the working memory, in values
	scratchLength int // for each
}

// forgetWorking drops the pointers into a workspace. Once that is unmapped, Go's heap may grow into its place,
// and the collector aborts on a pointer into a free part of the heap.
func (b *bases) forgetWorking() {
	b.working = nil
	for _, w := range b.workers {
		clear(w.slots)
	}
}

// A location is where an array is, once the plan has borrowed its memory.
type location struct {
	base           *unsafe.Pointer
	offset, length int
}

func (l location) at(index int) unsafe.Pointer { return advance(*l.base, l.offset+index) }

func (l location) values() []float32 {
	if l.base == nil {
		return nil
	}
	return unsafe.Slice((*float32)(l.at(0)), l.length)
}

func advance(p unsafe.Pointer, values int) unsafe.Pointer { return unsafe.Add(p, 4*values) }

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// A binder is what kernels share while they are bound.
type binder struct {
	*bases
	shared
	slots int
	kept  int // values
}

func (b *binder) locate(array *compiler.Array) location {
	switch {
	case array == nil:
		return location{}
	case array.Buffer != nil:
		return location{new(unsafe.Pointer(unsafe.SliceData(array.Buffer.(*buffer).values))), 0, array.Len}
	case array.Kept:
		return location{&b.bases.kept, array.Offset, array.Len}
	}
	return location{&b.working, array.Offset, array.Len}
}

func newPlan(schedule *compiler.Schedule, options ir.Options, set simd.Set, threads int) (*plan, error) {
	p := &plan{frozen: schedule.Frozen, commit: schedule.Commit, bases: &bases{workers: make([]worker, threads)}}
	buffers, err := compiler.Bind[*buffer](schedule)
	if err != nil {
		return nil, err
	}
	p.assigned, p.watched, p.changes = buffers.Assigned, buffers.Watched, make([]uint64, len(buffers.Watched))
	for _, step := range schedule.Steps {
		if step.Loop != nil {
			p.kernels = append(p.kernels, newLoop(step, set))
		} else {
			p.kernels = append(p.kernels, newProduct(step, options, threads))
		}
	}
	footprint := schedule.Place(alignment)
	b := &binder{bases: p.bases, shared: newShared(), kept: footprint.Kept}
	for _, k := range p.kernels {
		k.bind(b)
	}
	for i := range b.workers {
		b.workers[i] = newWorker(b.slots)
	}
	b.scratchStart = footprint.Working
	if b.kept > 0 {
		b.kept += vm.Overrun
	}
	if p.claim, err = newClaim(4*(b.scratchStart+threads*b.scratchLength+vm.Overrun), 4*b.kept, threads); err != nil {
		return nil, fmt.Errorf("the network %w; layer %q needs the most, and a smaller batch needs less", err, footprint.Layer)
	}
	p.bases.kept, p.profile = p.claim.kept.start(), newProfile(schedule)
	p.cleanup = runtime.AddCleanup(p, (*claim).release, p.claim)
	return p, nil
}

func (p *plan) Run(ctx context.Context) error {
	if p.claim == nil {
		return errors.New("the plan is closed")
	}
	w, err := p.claim.borrow()
	if err != nil {
		return err
	}
	defer w.giveBack()
	p.bases.working = w.memory.start()
	defer p.bases.forgetWorking()

	for i, b := range p.watched {
		if changes := b.changes.Load(); changes != p.changes[i] {
			p.changes[i], p.fresh = changes, false
		}
	}
	if !p.fresh {
		if err := p.runSteps(ctx, w.team, 0, p.frozen); err != nil {
			return err
		}
		for _, k := range p.kernels {
			if product, ok := k.(*product); ok {
				product.prepared = false
			}
		}
		p.fresh = true
	}
	if err := p.runSteps(ctx, w.team, p.frozen, p.commit); err != nil {
		return err
	}
	err = p.runSteps(context.Background(), w.team, p.commit, len(p.kernels))
	for _, b := range p.assigned {
		b.changes.Add(1)
	}
	return err
}

func (p *plan) runSteps(ctx context.Context, t *team.Team, from, to int) error {
	for i := from; i < to && ctx.Err() == nil; i++ {
		start := p.profile.start()
		if err := p.kernels[i].run(ctx, t); err != nil {
			return err
		}
		p.profile.record(i, start)
	}
	return ctx.Err()
}

func (p *plan) Bytes() int64 {
	if p.claim == nil {
		return 0
	}
	return int64(p.claim.working + len(p.claim.kept))
}

func (p *plan) Close() {
	if p.claim != nil {
		p.profile.print(p)
		p.cleanup.Stop()
		p.claim.release()
		p.claim, p.kernels = nil, nil
	}
}
