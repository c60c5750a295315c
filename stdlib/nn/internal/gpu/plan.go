package gpu

import (
	"context"
	"errors"
	"runtime"

	"github.com/sheen-lab/sheen/stdlib/cuda"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/compiler"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/nvidia"
)

// A plan has a stream and an arena of its own, so plans run side by side.
type plan struct {
	device *Device
	claim  *claim // nil once it is closed
	stream cuda.Stream
	arena  cuda.Pointer
	kept   int // values at the start of the arena
	bytes  int64

	steps   []*step
	frozen  int              // how many steps depend only on frozen buffers
	graphs  [2]*nvidia.Graph // of those and of the rest, or nil if there are none
	profile profile

	bindings compiler.Bindings[*buffer]
	changes  []uint64 // of the watched buffers, when the frozen steps last ran
	fresh    bool
}

// Run heeds ctx only before it begins, since a graph cannot be stopped.
func (p *plan) Run(ctx context.Context) error {
	if p.claim == nil {
		return errors.New("the plan is closed")
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	for i, b := range p.bindings.Watched {
		if b.changes != p.changes[i] {
			p.changes[i], p.fresh = b.changes, false
		}
	}
	err := p.device.bound(func() error { return errors.Join(p.replay(), p.device.card.Synchronize(p.stream)) })
	p.fresh = err == nil
	for _, b := range p.bindings.Assigned {
		b.changes++
	}
	runtime.KeepAlive(p)
	return broken(err)
}

func (p *plan) replay() error {
	for _, b := range p.bindings.All {
		if err := b.flush(p.stream); err != nil {
			return err
		}
	}
	if p.profile != nil {
		return p.timeSteps()
	}
	for i, graph := range p.graphs {
		if graph != nil && (i > 0 || !p.fresh) {
			if err := graph.Launch(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *plan) Bytes() int64 { return p.bytes }

func (p *plan) Close() {
	if p.claim != nil {
		p.printProfile()
		p.device.release(p.claim)
		*p = plan{}
	}
}
