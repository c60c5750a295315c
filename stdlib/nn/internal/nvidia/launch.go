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
	graphs          *Graphs
	kernel          cuda.Function
	blocks, threads int
	addresses       []*uint64 // of the kernel's arguments
	call            [11]uintptr
}

// NewLaunch keeps the arguments.
func (g *Graphs) NewLaunch(kernel cuda.Function, blocks, threads int, arguments []uint64) *Launch {
	l := &Launch{graphs: g, kernel: kernel, blocks: blocks, threads: threads}
	for i := range arguments {
		l.addresses = append(l.addresses, &arguments[i])
	}
	return l
}

// Queue allocates nothing.
func (l *Launch) Queue(s cuda.Stream) error {
	const sharedBytes, extra = 0, 0
	arguments := uintptr(unsafe.Pointer(unsafe.SliceData(l.addresses))) // Go's heap does not move
	l.call = [...]uintptr{uintptr(l.kernel), uintptr(l.blocks), 1, 1, uintptr(l.threads), 1, 1, sharedBytes, uintptr(s), arguments, extra}
	result := cuda.Call(l.graphs.f.Kernel, l.call[:])
	runtime.KeepAlive(l)
	return l.graphs.errors.Check("cuLaunchKernel", result)
}
