package gpu

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"
	"weak"

	"github.com/sheen-lab/sheen/stdlib/cuda"
	"github.com/sheen-lab/sheen/stdlib/internal/ir"
)

// A claim is what a Go value holds on the card. It is given back when that is closed or collected.
type claim struct {
	abandoned func() bool
	undo      []func() // called last first, with the device's lock
}

// newClaim and the other methods of this file that do not take the device's lock need it to be held.
func newClaim[T any](d *Device, owner *T) *claim {
	pointer := weak.Make(owner)
	c := &claim{abandoned: func() bool { return pointer.Value() == nil }}
	d.claims[c] = true
	runtime.AddCleanup(owner, d.release, c)
	return c
}

func (d *Device) release(c *claim) {
	_ = d.exclusively(func() error { // a card that has failed holds nothing worth having
		d.undo(c)
		return nil
	})
}

func (d *Device) undo(c *claim) {
	for i := range c.undo {
		c.undo[len(c.undo)-1-i]()
	}
	c.undo = nil
	delete(d.claims, c)
}

// reserve returns zeros. Go's collector does not feel the card filling, so it is run when that is full.
// A lack of room is told as the end of a sentence.
func (d *Device) reserve(c *claim, bytes int64) (cuda.Pointer, error) {
	bytes = max(bytes, 4)
	at, err := d.card.Allocate(bytes)
	if errors.Is(err, cuda.ErrOutOfMemory) {
		runtime.GC()
		for other := range d.claims {
			if other != c && other.abandoned() {
				d.undo(other)
			}
		}
		at, err = d.card.Allocate(bytes)
	}
	if errors.Is(err, cuda.ErrOutOfMemory) {
		free, total, _ := d.card.Memory() // the sizes only adorn the error
		return 0, fmt.Errorf("needs %.3g GB, and %w, with %.3g GB of %.3g GB free", float64(bytes)/1e9, cuda.ErrOutOfMemory, float64(free)/1e9, float64(total)/1e9)
	} else if err != nil {
		return 0, fmt.Errorf("cannot be had: %w", broken(err))
	}
	c.undo = append(c.undo, func() { _ = d.card.Free(at) })
	if err := errors.Join(d.card.Zero(d.stream, at, bytes), d.card.Synchronize(d.stream)); err != nil {
		return 0, fmt.Errorf("cannot be cleared: %w", broken(err))
	}
	return at, nil
}

// longestDeferred is the most values whose upload waits for the next run, to share its one wait for the card.
const longestDeferred = 1 << 16

type buffer struct {
	device  *Device
	at      cuda.Pointer
	length  int
	changes uint64

	// At most one of these is newer than what is on the card.
	written   []float32
	unsent    bool
	gathering *gathering
	gathered  *gathering // to be used again
}

// Allocate is as for [ir.Device].
func (d *Device) Allocate(values int) (ir.Buffer, error) {
	if values < 0 {
		return nil, fmt.Errorf("an array cannot have %d values", values)
	}
	b := &buffer{device: d, length: values}
	err := d.exclusively(func() (err error) {
		b.at, err = d.reserve(newClaim(d, b), 4*int64(values))
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("an array of %d values %w", values, err)
	}
	return b, nil
}

func (b *buffer) Len() int { return b.length }

func (b *buffer) Write(from []float32) {
	from = from[:min(len(from), b.length)]
	if b.changes++; len(from) == b.length && b.length <= longestDeferred {
		b.written, b.unsent, b.gathering = append(b.written[:0], from...), true, nil
		return
	}
	b.now(func() error { return upload(b.device, b.device.stream, b.at, from) })
}

func (b *buffer) Read(into []float32) {
	to := into[:min(len(into), b.length)]
	if b.length <= longestDeferred { // a few values may be part of a struct with pointers, which cgo refuses
		b.written = slices.Grow(b.written[:0], b.length)[:b.length]
		to = b.written
	}
	if !b.unsent && len(to) > 0 {
		b.now(func() error {
			return b.device.card.Download(b.device.stream, unsafe.Pointer(&to[0]), b.at, 4*int64(len(to)))
		})
	}
	copy(into, b.written)
}

func upload[T any](d *Device, s cuda.Stream, to cuda.Pointer, from []T) error {
	if len(from) == 0 {
		return nil
	}
	return d.card.Upload(s, to, unsafe.Pointer(&from[0]), int64(len(from))*int64(unsafe.Sizeof(from[0])))
}

// now does a copy and waits for it. That fails only if the card has, and then it panics, lest values
// that were never read be saved as a model's.
func (b *buffer) now(queue func() error) {
	d := b.device
	if err := d.bound(func() error { return errors.Join(b.flush(d.stream), queue(), d.card.Synchronize(d.stream)) }); err != nil {
		panic(broken(err))
	}
	runtime.KeepAlive(b)
}

// flush queues whatever has been put off.
func (b *buffer) flush(s cuda.Stream) error {
	unsent, gathering := b.unsent, b.gathering
	b.unsent, b.gathering = false, nil
	switch {
	case unsent:
		return upload(b.device, s, b.at, b.written)
	case gathering != nil:
		return gathering.queue(s)
	}
	return nil
}
