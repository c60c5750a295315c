package jupyter

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sheen-lab/sheen/kernel/cell"
)

// A page keeps all the output that it gets, and while no page is open Jupyter's server keeps it, both
// without limit. So once much has been sent with no word from a client, only the latest is sent, at
// a rate that halves with every few megabytes more.
const (
	// DefaultFreeBytes is how much output the kernel sends before that.
	DefaultFreeBytes = 64 << 20
	firstRate        = 1 << 20 // bytes a second
	halvingBytes     = 4 << 20
	shortestPause    = time.Second
	longestPause     = 30 * 24 * time.Hour
	heldTextBytes    = 64 << 10
)

// A flow bounds the output that goes unasked for.
type flow struct {
	freeBytes int64 // 0 for no limit
	send      func(cell.Output)
	sent      atomic.Int64 // since a client was heard from or a cell began

	mu    sync.Mutex // keeps outputs in order
	held  *transcript
	timer *time.Timer
	pause time.Duration
}

func (f *flow) write(output cell.Output) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.freeBytes == 0 || f.sent.Load() < f.freeBytes {
		f.sendHeld()
		f.pause = 0
		f.sent.Add(int64(sizeOf(output)))
		f.send(output)
		return
	}
	if f.held == nil {
		f.held = &transcript{textLimit: heldTextBytes}
		f.timer = time.AfterFunc(max(f.pause, shortestPause), f.flush)
	}
	f.held.add(output)
}

// flush sends what has been held back.
func (f *flow) flush() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sendHeld()
}

func (f *flow) sendHeld() {
	if f.held == nil {
		return
	}
	f.timer.Stop()
	size := 0
	for _, output := range f.held.outputs() {
		size += sizeOf(output)
		f.send(output)
	}
	rate := firstRate * math.Exp2(-float64(f.sent.Add(int64(size))-f.freeBytes)/halvingBytes)
	f.held, f.pause = nil, time.Duration(min(float64(size)/rate, longestPause.Seconds())*float64(time.Second))
}

// renew lets output run freely again. It never waits.
func (f *flow) renew() { f.sent.Store(0) }
