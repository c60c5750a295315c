package control

import (
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/sheen-lab/sheen/kernel/engine/bridge"
)

// A stack overflow kills a Go process. So the runtime is allowed four times what a cell is, and while
// stacks take much memory each poll checks its own.

// stackLimit allows some ten million calls. Time to reach it grows with it, and with each plugin.
var stackLimit uintptr = 256 << 20

const watchPeriod = 10 * time.Millisecond

func limitStacks() {
	debug.SetMaxStack(4 * int(stackLimit))
	for stackLimit > 16<<20 && int64(stackLimit) > debug.SetMemoryLimit(-1)/8 {
		stackLimit /= 2
	}
}

var watch struct {
	sync.Mutex
	goroutines     int
	armed, alarmed bool
}

// watchStacks counts the cells' goroutines. An idle kernel sets no timer.
func watchStacks(change int) {
	watch.Lock()
	defer watch.Unlock()
	if watch.goroutines += change; watch.goroutines > 0 && !watch.armed {
		watch.armed = true
		time.AfterFunc(watchPeriod, checkStacks)
	}
}

// Goroutines counts the living goroutines that cells have started.
func Goroutines() int {
	watch.Lock()
	defer watch.Unlock()
	return watch.goroutines
}

func checkStacks() {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(sample)
	watch.Lock()
	defer watch.Unlock()
	if watch.armed = watch.goroutines > 0; watch.armed {
		time.AfterFunc(watchPeriod, checkStacks)
	}
	alarmed := watch.armed && sample[0].Value.Uint64() >= uint64(stackLimit)
	if alarmed && !watch.alarmed {
		raise(&bridge.Attention)
	} else if !alarmed && watch.alarmed {
		lower(&bridge.Attention)
		go debug.FreeOSMemory()
	}
	watch.alarmed = alarmed
}
