package worker

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sheen-lab/sheen/kernel/cell"
)

const (
	// updatePeriod is the time between rounds of updates, but for a burst after a pause.
	updatePeriod = 50 * time.Millisecond
	burst        = 4 * updatePeriod
	// perUpdate lengthens a round of many, since Jupyter's server drops messages beyond 1,000 a second.
	perUpdate = 4 * time.Millisecond
)

// A throttle skips the states of a display or widget that come too fast to be seen, but never the last.
type throttle struct {
	send func(cell.Output)

	mutex   sync.Mutex
	pending []cell.Output
	due     time.Time // of the next round, if there were no bursts
	timer   *time.Timer
}

func (t *throttle) update(output cell.Output) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	same := func(o cell.Output) bool { return o.DisplayID == output.DisplayID && o.Widget.ID == output.Widget.ID }
	if i := slices.IndexFunc(t.pending, same); i >= 0 {
		t.pending[i].Content = output.Content
		maps.Copy(t.pending[i].Widget.State, output.Widget.State)
		return
	}
	t.pending = append(t.pending, output)
	if wait := time.Until(t.due.Add(-burst)); wait <= 0 {
		t.sendPending()
	} else if t.timer == nil {
		t.timer = time.AfterFunc(wait, t.flush)
	}
}

// flush sends what has been held back.
func (t *throttle) flush() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if len(t.pending) > 0 {
		t.sendPending()
	}
}

func (t *throttle) sendPending() {
	if t.timer != nil {
		t.timer.Stop()
	}
	for _, output := range t.pending {
		t.send(output)
	}
	t.due = time.Now().Add(max(time.Until(t.due), 0) + max(updatePeriod, time.Duration(len(t.pending))*perUpdate))
	t.pending, t.timer = nil, nil
}
