package gpu

import (
	"fmt"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/cuda"
	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/compiler"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/cudac"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/nvidia"
)

const (
	alignment = 64 // values, as cuBLASLt assumes
	// Arrays up to this many values share no memory, so that the many small steps around the weights need
	// not wait for each other or for the large ones.
	largestUnshared = 1 << 17
)

// A step is a kernel or a library's method.
type step struct {
	*compiler.Step
	kernel *cudac.Kernel
	source int // the kernel's, among the plan's
	launch *nvidia.Launch
	method nvidia.Method
}

// Compile is as for [ir.Device].
func (d *Device) Compile(program ir.Program, options ir.Options) (ir.Plan, error) {
	if options.BFloat16 && d.card.Capability() < ampere {
		return nil, fmt.Errorf("the %s has no bfloat16 instructions", d)
	}
	p := &plan{device: d}
	if err := p.compile(program, options); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// compile holds the device's lock only while it must, so that plans are compiled side by side.
func (p *plan) compile(program ir.Program, options ir.Options) error {
	d := p.device
	m := &methods{device: d, options: options, chosen: map[product]chosen{}}
	if err := d.exclusively(func() error {
		p.claim = newClaim(d, p)
		m.claim = p.claim
		program = m.rewrite(program)
		return nil
	}); err != nil {
		return broken(err)
	}
	schedule, err := compiler.Compile(program, compiler.Options{Frozen: options.Frozen, BareProducts: true})
	if err != nil {
		return err
	}
	if p.bindings, err = compiler.Bind[*buffer](schedule); err != nil {
		return err
	}
	p.changes = make([]uint64, len(p.bindings.Watched))
	if err := d.exclusively(func() error { return p.divide(schedule, m) }); err != nil {
		return err
	}
	if err := d.exclusively(p.place); err != nil {
		return err
	}
	sources := p.sources()
	images, err := d.images(sources)
	if err != nil {
		return err
	}
	return d.exclusively(func() error {
		kernels, err := d.load(p.claim, images, len(sources))
		if err != nil {
			return err
		}
		return p.capture(kernels)
	})
}

// divide turns each step of a schedule into kernels or a method.
func (p *plan) divide(schedule *compiler.Schedule, m *methods) error {
	m.markNarrow(schedule)
	for i, s := range schedule.Steps {
		if s.Loop != nil {
			p.addLoop(s)
		} else if err := p.addProduct(s, m); err != nil {
			return fmt.Errorf("layer %q: %w", s.Layer, err)
		}
		if i < schedule.Frozen {
			p.frozen = len(p.steps)
		}
	}
	return nil
}

func (p *plan) addLoop(s *compiler.Step) {
	for _, kernel := range cudac.Kernels(s.Loop) {
		p.steps = append(p.steps, &step{Step: &compiler.Step{Layer: s.Layer, Loop: kernel.Loop}, kernel: kernel})
	}
}

func (p *plan) addProduct(s *compiler.Step, m *methods) error {
	method, err := m.of(scheduled(s.Product))
	if err != nil {
		return err
	}
	if bytes := method.Workspace(); bytes > 0 {
		s.Scratch = &compiler.Array{Len: (bytes + 3) / 4, Layer: s.Layer}
	}
	for _, operand := range []**compiler.Array{&s.Product.A, &s.Product.B} {
		if narrow := *operand; narrow.Narrow && !s.Product.Result.Narrow {
			*operand = &compiler.Array{Len: narrow.Len, Layer: s.Layer}
			p.addLoop(compiler.CopyStep(*operand, narrow))
		}
	}
	p.steps = append(p.steps, &step{Step: s, method: method})
	return nil
}

// written lists all that a step may change.
func (s *step) written() []*compiler.Array {
	if s.Scratch != nil {
		return append(s.Writes(), s.Scratch)
	}
	return s.Writes()
}

// place finds every array room in one arena, the kept ones first.
func (p *plan) place() (err error) {
	var schedule compiler.Schedule
	for _, s := range p.steps {
		schedule.Steps = append(schedule.Steps, s.Step)
		for _, array := range s.written() {
			array.Kept = array.Kept || array.Buffer == nil && array.Room() <= largestUnshared
		}
	}
	footprint := schedule.Place(alignment)
	p.kept, p.bytes = footprint.Kept, 4*int64(footprint.Kept+footprint.Working)
	if p.arena, err = p.device.reserve(p.claim, p.bytes); err != nil {
		return fmt.Errorf("the network %w; layer %q needs the most, and a smaller batch needs less", err, footprint.Layer)
	}
	return nil
}

func (p *plan) address(array *compiler.Array) cuda.Pointer {
	switch {
	case array == nil:
		return 0
	case array.Buffer != nil:
		return array.Buffer.(*buffer).at
	case array.Kept:
		return p.arena + cuda.Pointer(4*array.Offset)
	}
	return p.arena + cuda.Pointer(4*(p.kept+array.Offset))
}

// sources prints each different kernel once.
func (p *plan) sources() (sources []string) {
	const unnamed = "@"
	numbers := map[string]int{}
	for _, s := range p.steps {
		if s.kernel == nil {
			continue
		}
		source := s.kernel.Source(unnamed)
		if _, known := numbers[source]; !known {
			numbers[source] = len(sources)
			sources = append(sources, strings.Replace(source, unnamed, kernelName(len(sources)), 1))
		}
		s.source = numbers[source]
	}
	return sources
}

func (p *plan) capture(kernels []cuda.Function) (err error) {
	d := p.device
	stream, err := d.card.NewStream()
	if err != nil {
		return err
	}
	p.stream, p.claim.undo = stream, append(p.claim.undo, func() { _ = d.card.DestroyStream(stream) })
	warm := map[nvidia.Method]bool{}
	for _, s := range p.steps {
		if s.kernel != nil {
			s.launch = d.graphs.NewLaunch(kernels[s.source], s.kernel.Blocks, s.kernel.Threads, p.arguments(s.kernel))
		} else if !warm[s.method] { // a library may set itself up on first use, which it must not in a capture
			warm[s.method] = true
			if err := p.queue(s); err != nil {
				return err
			}
		}
	}
	if err := d.card.Synchronize(stream); err != nil {
		return broken(err)
	}
	if p.profile = newProfile(len(p.steps)); p.profile != nil {
		return nil
	}
	for i, steps := range [][]*step{p.steps[:p.frozen], p.steps[p.frozen:]} {
		if len(steps) == 0 {
			continue
		}
		if p.graphs[i], err = d.graphs.Capture(stream, p.dependencies(steps), func(j int) error { return p.queue(steps[j]) }); err != nil {
			return fmt.Errorf("capturing a graph: %w", err)
		}
		p.claim.undo = append(p.claim.undo, p.graphs[i].Close)
	}
	return nil
}

func (p *plan) arguments(k *cudac.Kernel) (arguments []uint64) {
	for _, array := range k.Arrays {
		arguments = append(arguments, uint64(p.address(array)))
	}
	for _, stream := range k.Streams() {
		arguments = append(arguments, uint64(stream))
	}
	return arguments
}

func (p *plan) queue(s *step) (err error) {
	if s.kernel != nil {
		err = s.launch.Queue(p.stream)
	} else {
		err = s.method.Queue(p.stream, p.address(s.Product.Result), p.address(s.Product.A), p.address(s.Product.B), p.address(s.Scratch))
	}
	if err != nil {
		return fmt.Errorf("layer %q, %v: %w", s.Layer, s, err)
	}
	return nil
}
