package ui

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sheen-lab/sheen/stdlib/display"
)

const (
	// patience is how long a call may take and still be shown, although its values have changed.
	// With none, a slider would show nothing until it came to rest.
	patience = 250 * time.Millisecond
	// framePeriod is the least time from one call to the next.
	framePeriod = 25 * time.Millisecond
	// attempts is how often a call is begun that cells keep stopping.
	attempts = 3
	// maxClicks is how many clicks may wait.
	maxClicks = 1000
)

// A schedule is the calls that a panel owes. One goroutine at a time makes them.
type schedule struct {
	mutex   sync.Mutex
	busy    bool
	changed bool // since the latest call began
	clicks  []*ButtonControl
	// outdate tells the running call, if it is not a click's, that it is stale.
	outdate func()
}

// owe notes a click, or a change if that is nil, and reports whether the caller is now the one to
// make the calls.
func (s *schedule) owe(clicked *ButtonControl) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if clicked == nil {
		s.changed = true
	} else if len(s.clicks) < maxClicks {
		s.clicks = append(s.clicks, clicked)
	}
	if s.outdate != nil {
		s.outdate()
		s.outdate = nil
	}
	wasBusy := s.busy
	s.busy = true
	return !wasBusy
}

// next returns the cause of the next call. If none is owed, the caller's turn is over.
func (s *schedule) next() (clicked *ButtonControl, owed bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.busy, s.outdate = s.changed || len(s.clicks) > 0, nil
	if len(s.clicks) > 0 {
		clicked, s.clicks = s.clicks[0], s.clicks[1:]
	}
	return clicked, s.busy
}

// begin says that a call is about to read the controls. cancel ends it if it gets stale.
func (s *schedule) begin(cancel func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.changed = false
	if due := time.Now().Add(patience); cancel != nil {
		s.outdate = func() { time.AfterFunc(time.Until(due), cancel) }
	}
}

// callNow calls the function as part of the running cell.
func (p *panel) callNow() (pieces []display.Content, err error) {
	var results []display.Content
	pieces = p.host.Call(func(ctx context.Context) { results, err = p.function.call(ctx, nil) })
	return append(pieces, results...), err
}

// redrawNow follows a change that code has made.
func (p *panel) redrawNow() {
	if p.function == nil || !p.owe(nil) {
		return
	}
	defer func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if p.busy = p.changed || len(p.clicks) > 0; p.busy {
			go p.follow()
		}
	}()
	p.begin(nil)
	p.draw(p.callNow())
}

// redrawSoon follows a click, or a change that the user has made.
func (p *panel) redrawSoon(clicked *ButtonControl) {
	if p.function != nil && p.owe(clicked) {
		go p.follow()
	}
}

func (p *panel) follow() {
	for p.life.Err() == nil {
		clicked, owed := p.next()
		if !owed {
			return
		}
		due := time.Now().Add(framePeriod)
		p.callBack(clicked)
		time.Sleep(time.Until(due))
	}
}

// callBack makes one call between cells, and draws what comes of it unless that is stale.
func (p *panel) callBack(clicked *ButtonControl) {
	type outcome struct {
		results []display.Content
		err     error
	}
	unwanted, cancel := context.WithCancel(p.life)
	defer cancel()
	for attempt := 1; ; attempt++ {
		returned := make(chan outcome, 1) // a call that was given up may return at any time
		pieces, err := p.host.CallBack(unwanted, func(ctx context.Context) {
			if clicked == nil {
				p.begin(cancel)
			} else {
				p.begin(nil)
			}
			results, err := p.function.call(ctx, clicked)
			returned <- outcome{results, err}
		})
		if unwanted.Err() != nil {
			p.owe(nil) // a second attempt may have taken up the change that ended it
			return
		}
		if errors.Is(err, display.ErrCellBegan) && clicked == nil && attempt < attempts {
			continue
		}
		if err == nil {
			call := <-returned
			pieces, err = append(pieces, call.results...), call.err
		}
		p.draw(pieces, err)
		return
	}
}
