package fft

import (
	"context"
	"math/bits"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/sheen-lab/sheen/stdlib/internal/lanes"
)

// pools holds spare buffers, in four sizes to the octave.
var pools [4 * bits.UintSize]sync.Pool

// Memory lends buffers until it is released, so that measuring a set leaves the collector no work.
// The buffers hold whatever their last user left. It is not safe for concurrent use.
type Memory struct {
	lent     []*[]float32
	reserved int64
}

const reservableBytes = 4 << 30

var reservations = semaphore.NewWeighted(reservableBytes)

// Reserve waits until there is room to work with so many values, so that a set of large photographs
// on many cores does not run out of memory. It is for the outermost Memory of a job, once.
func (m *Memory) Reserve(values int) {
	m.reserved = min(4*int64(values), reservableBytes)
	_ = reservations.Acquire(context.Background(), m.reserved) // only a context can make it fail
}

// sizeClass returns the pool for n values, and the size of its buffers.
func sizeClass(n int) (class, size int) {
	last := max(n, 256) - 1
	shift := bits.Len(uint(last)) - 3
	return 4*shift + last>>shift, (last>>shift + 1) << shift
}

// Floats lends n values.
func (m *Memory) Floats(n int) []float32 {
	class, size := sizeClass(n)
	buffer, ok := pools[class].Get().(*[]float32)
	if !ok {
		buffer = new(make([]float32, size))
	}
	m.lent = append(m.lent, buffer)
	return (*buffer)[:n:n]
}

// Plane lends a plane.
func (m *Memory) Plane(rows, columns int) Plane {
	return planeIn(m.Floats(2*rows*columns+planeGap), rows, columns)
}

// Channels lends the three channels of colour pixels, each on its own.
func (m *Memory) Channels(colors []float32) [][]float32 {
	n := len(colors) / 3
	red, green, blue := m.Floats(n), m.Floats(n), m.Floats(n)
	for i := range red {
		pixel := (*[3]float32)(colors[3*i:])
		red[i], green[i], blue[i] = pixel[0], pixel[1], pixel[2]
	}
	return [][]float32{red, green, blue}
}

// Release takes back all that was lent.
func (m *Memory) Release() {
	for _, buffer := range m.lent {
		class, _ := sizeClass(len(*buffer))
		pools[class].Put(buffer)
	}
	if m.reserved > 0 {
		reservations.Release(m.reserved)
	}
	*m = Memory{}
}

// planeGap lies between the two parts of a plane, which would otherwise compete for the same sets
// of the processor's cache when the sides are powers of two.
const planeGap = 3 * lanes.Width

// NewPlane returns a plane of zeros, to keep.
func NewPlane(rows, columns int) Plane {
	return planeIn(make([]float32, 2*rows*columns+planeGap), rows, columns)
}

func planeIn(values []float32, rows, columns int) Plane {
	n := rows * columns
	return Plane{rows, columns, lanes.Complex{Re: values[:n:n], Im: values[n+planeGap:]}}
}
