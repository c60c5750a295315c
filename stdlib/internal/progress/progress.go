// Package progress shows a bar for work that may be over at once.
package progress

import (
	"sync"
	"time"

	"github.com/sheen-lab/sheen/stdlib/display"
)

const patience = 300 * time.Millisecond

// A Bar appears only once the work has proved slow. It is safe for concurrent use.
type Bar struct {
	label string
	due   time.Time

	mutex       sync.Mutex
	done, total int
	shown       *display.Progress
}

// New starts the clock for total steps.
func New(label string, total int) *Bar {
	return &Bar{label: label, total: total, due: time.Now().Add(patience)}
}

// Add counts more steps as done.
func (b *Bar) Add(steps int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.done += steps; b.shown == nil {
		if b.done >= b.total || time.Now().Before(b.due) {
			return
		}
		b.shown = display.NewProgress(b.label, b.total)
	}
	b.shown.Set(int64(b.done))
}

// Finish draws the bar for the last time, if it has appeared.
func (b *Bar) Finish() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.shown != nil {
		b.shown.Finish()
	}
}
