package conv

import (
	"math"
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A guard hands out arrays of NaN that touch a forbidden page, at their start or at their end, so that any
// access beyond that end is a fault.
type guard struct {
	atEnd    bool
	mappings [][]byte
}

func (g *guard) values(t testing.TB, n int) []float32 {
	t.Helper()
	page := os.Getpagesize()
	size := roundUp(4*n+1, page)
	memory, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil {
		err = unix.Mprotect(memory[page:page+size], unix.PROT_READ|unix.PROT_WRITE)
	}
	if err != nil {
		t.Fatal(err)
	}
	g.mappings = append(g.mappings, memory)
	all := unsafe.Slice((*float32)(unsafe.Pointer(&memory[page])), size/4)
	for i := range all {
		all[i] = float32(math.NaN())
	}
	if g.atEnd {
		return all[len(all)-n:]
	}
	return all[:n:n]
}

func (g *guard) copied(t testing.TB, values []float32) []float32 {
	t.Helper()
	if values == nil {
		return nil
	}
	guarded := g.values(t, len(values))
	copy(guarded, values)
	return guarded
}

func (g *guard) release(t testing.TB) {
	t.Helper()
	for _, memory := range g.mappings {
		if err := unix.Munmap(memory); err != nil {
			t.Fatal(err)
		}
	}
}
