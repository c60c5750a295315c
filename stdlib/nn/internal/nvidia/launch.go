package nvidia

import (
	"runtime"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/cuda"
)

// A Launch is a kernel with its arguments, for one goroutine at a time.
//
// cu's own launch stores pointers in memory from malloc that it has not cleared. Go's collector looks
// at what they replace, and aborts the program if that seems to point at memory that Go has freed.
type Launch struct {
	graphs    *Graphs
	addresses []*uint64   // of the kernel's arguments
	call      [11]uintptr // the arguments of cuLaunchKernel
}

// NewLaunch keeps the arguments.
func (g *Graphs) NewLaunch(kernel cuda.Function, blocks, threads int, arguments []uint64) *Launch {
	l := &Launch{graphs: g}
	for i := range arguments {
		l.addresses = append(l.addresses, &arguments[i])
	}
	const sharedBytes, streamToCome, extra = 0, 0, 0
	list := uintptr(unsafe.Pointer(unsafe.SliceData(l.addresses))) // Go's heap does not move
	l.call = [...]uintptr{uintptr(kernel), uintptr(blocks), 1, 1, uintptr(threads), 1, 1, sharedBytes, streamToCome, list, extra}
	return l
}

// Queue allocates nothing.
func (l *Launch) Queue(s cuda.Stream) error {
	const stream = 8
	l.call[stream] = uintptr(s)
	result := cuda.Call(l.graphs.f.Kernel, l.call[:])
	runtime.KeepAlive(l)
	return l.graphs.errors.Check("cuLaunchKernel", result)
}
