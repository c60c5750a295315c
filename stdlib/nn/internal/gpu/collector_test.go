//go:build cu

package gpu

import (
	"runtime"
	"testing"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/cuda"
)

// What C has freed may look like a pointer to what Go has freed. The collector aborts the program if Go
// code stores a pointer over that.
func TestLaunchesSurviveLitterInTheHeapOfC(t *testing.T) {
	var libc struct {
		Allocate func(bytes int) *uintptr `c:"malloc"`
		Free     func(*uintptr)           `c:"free"`
	}
	if err := cuda.Bind("libc.so.6", &libc); err != nil {
		t.Fatal(err)
	}
	d := must(Open())
	s, batch, got := d.Keep(2000, 1), must(d.Allocate(1)), []float32{0}
	defer s.Close()
	freed := make([]byte, 1<<28)
	stale := uintptr(unsafe.Pointer(&freed[len(freed)/2]))
	go func() {
		for t.Context().Err() == nil {
			runtime.GC()
		}
	}()
	runtime.LockOSThread() // each thread is given back what it last freed
	defer runtime.UnlockOSThread()
	for example := range 2000 {
		s.Put(example, []float32{float32(example)})
		var blocks []*uintptr
		for i := range 64 {
			words := unsafe.Slice(libc.Allocate(8*(1+i%8)), 1+i%8)
			for j := range words {
				words[j] = stale
			}
			blocks = append(blocks, &words[0])
		}
		for _, block := range blocks {
			libc.Free(block)
		}
		err := s.Gather(batch, []int{example})
		if batch.Read(got); err != nil || got[0] != float32(example) {
			t.Fatalf("example %d came as %g, with %v", example, got[0], err)
		}
	}
}
