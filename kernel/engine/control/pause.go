package control

import (
	"sync/atomic"
	"time"

	"github.com/sheen-lab/sheen/kernel/engine/bridge"
)

// settle is how long Paused waits for goroutines that do not answer. Those are blocked, and will
// answer when they wake.
const settle = 100 * time.Millisecond

type pause struct {
	over   chan struct{}
	parked atomic.Int64
}

var currentPause atomic.Pointer[pause]

// Paused calls work while the cells' goroutines wait at their next poll, so that it can read the
// maps that they write.
func Paused(work func()) {
	p := &pause{over: make(chan struct{})}
	currentPause.Store(p)
	raise(&bridge.Attention)
	raise(&bridge.Stopping)
	defer func() {
		lower(&bridge.Attention)
		lower(&bridge.Stopping)
		currentPause.Store(nil)
		close(p.over)
	}()
	for began := time.Now(); int(p.parked.Load()) < Goroutines() && time.Since(began) < settle; {
		time.Sleep(time.Millisecond)
	}
	work()
}

func waitIfPaused() {
	if p := currentPause.Load(); p != nil {
		p.parked.Add(1)
		<-p.over
	}
}
