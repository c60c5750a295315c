package cpu

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sys/unix"

	"github.com/sheen-lab/sheen/stdlib/internal/pages"
	"github.com/sheen-lab/sheen/stdlib/internal/team"
)

// MemoryLimit is the container's limit in bytes, or the machine's memory if that is less.
var MemoryLimit = sync.OnceValue(func() float64 {
	limit := uint64(1) << 47
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if bytes, err := provider(); err == nil {
			limit = min(limit, bytes)
		}
	}
	return float64(limit)
})

// mapped counts the bytes held outside Go's heap.
var mapped atomic.Int64

// checkRoom returns the end of a sentence if so many more bytes do not fit.
func checkRoom(bytes float64) error {
	free := func() float64 {
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(heap)
		return MemoryLimit() - float64(heap[0].Value.Uint64()) - float64(mapped.Load())
	}
	if bytes <= free() {
		return nil
	}
	if runtime.GC(); bytes <= free() {
		return nil
	}
	return fmt.Errorf("needs %.3g GB more memory, and %.3g GB of %.3g GB are free", bytes/1e9, max(free(), 0)/1e9, MemoryLimit()/1e9)
}

// A mapping is memory outside Go's heap. It can be given back at once, and does not entitle the
// collector to keep as much again in garbage.
type mapping []byte

func newMapping(bytes int) (mapping, error) {
	if bytes == 0 {
		return nil, nil
	}
	memory, err := unix.Mmap(-1, 0, bytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, fmt.Errorf("asking for %.3g GB of memory: %w", float64(bytes)/1e9, err)
	}
	pages.PreferHuge(memory)
	mapped.Add(int64(bytes))
	return memory, nil
}

func (m mapping) start() unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(m)) }

func (m mapping) free() {
	if m != nil {
		_ = unix.Munmap(m) // fails only for memory that is not mapped
		mapped.Add(-int64(len(m)))
	}
}

// A workspace is what a plan needs only while it runs. Plans that take turns, such as the two of a GAN,
// share one, and so need the memory of the larger and not of both.
type workspace struct {
	memory mapping
	team   *team.Team
}

// A claim is what an open plan holds, and may ask for.
type claim struct {
	working, threads int
	kept             mapping
}

var pool struct {
	sync.Mutex
	idle   []*workspace
	claims []*claim
}

// newClaim fails unless there is room for the plan to run. Its error is the end of a sentence.
func newClaim(working, kept, threads int) (*claim, error) {
	pool.Lock()
	defer pool.Unlock()
	reusable := 0
	for _, w := range pool.idle {
		reusable = max(reusable, len(w.memory))
	}
	if more := kept + max(working-reusable, 0); more >= pages.Huge {
		if err := checkRoom(float64(more)); err != nil {
			return nil, err
		}
	}
	memory, err := newMapping(kept)
	if err != nil {
		return nil, fmt.Errorf("failed %w", err)
	}
	c := &claim{working, threads, memory}
	pool.claims = append(pool.claims, c)
	return c, nil
}

// release gives back whatever the other plans have no use for.
func (c *claim) release() {
	pool.Lock()
	defer pool.Unlock()
	c.kept.free()
	pool.claims = slices.DeleteFunc(pool.claims, func(other *claim) bool { return other == c })
	wanted := 0
	for _, other := range pool.claims {
		wanted = max(wanted, other.working)
	}
	spare := len(pool.idle) - len(pool.claims)
	pool.idle = slices.DeleteFunc(pool.idle, func(w *workspace) bool {
		if spare <= 0 && len(w.memory) <= wanted {
			return false
		}
		spare--
		w.memory.free()
		w.team.Close()
		return true
	})
}

// borrow allocates only if no idle workspace suits the claim.
func (c *claim) borrow() (*workspace, error) {
	w := takeIdle(c)
	if len(w.memory) < c.working {
		w.memory.free()
		w.memory = nil
		err := checkRoom(float64(c.working))
		if err == nil {
			w.memory, err = newMapping(c.working)
		}
		if err != nil {
			w.team.Close()
			return nil, fmt.Errorf("running the network: %w", err)
		}
	}
	return w, nil
}

func takeIdle(c *claim) *workspace {
	pool.Lock()
	defer pool.Unlock()
	if len(pool.idle) == 0 {
		return &workspace{team: team.New(c.threads)}
	}
	best := len(pool.idle) - 1
	for i, w := range pool.idle {
		if len(pool.idle[best].memory) < min(len(w.memory), c.working) {
			best = i
		}
	}
	w := pool.idle[best]
	pool.idle = slices.Delete(pool.idle, best, best+1)
	if w.team.Size() != c.threads {
		w.team.Close()
		w.team = team.New(c.threads)
	}
	return w
}

func (w *workspace) giveBack() {
	pool.Lock()
	defer pool.Unlock()
	pool.idle = append(pool.idle, w)
}
