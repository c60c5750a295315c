package psy

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// A Session takes answers to an experiment in the background, until it is closed or the kernel ends.
// It displays as the link that observers open.
type Session struct {
	// URL is the link. It is empty for [Experiment.Share].
	URL string

	others []string // further links, if this computer is on several networks
	class  bool
	shared string

	folder    *folder // nil for Join
	plan      *plan
	journal   *journal
	collector *collector
	closed    chan struct{}
	close     func()
	watching  context.CancelFunc
	mutex     sync.Mutex
}

// sessions holds each folder's session, so that running a cell again takes the place of the last one.
var sessions sync.Map

func closeSessionAt(path string) {
	if earlier, ok := sessions.LoadAndDelete(path); ok {
		earlier.(*Session).Close()
	}
}

func (s *Session) register(path string, release func()) *Session {
	s.closed = make(chan struct{})
	s.close = sync.OnceFunc(func() {
		release()
		close(s.closed)
		sessions.CompareAndDelete(path, s)
	})
	sessions.Store(path, s)
	return s
}

// Run serves the experiment to this computer alone, and keeps its stimuli and answers in a folder.
// Running it again with the same folder, also in a new kernel, gives the same link, and observers go
// on where they were. A changed experiment needs a new folder once anyone has answered.
func (e *Experiment) Run(ctx context.Context, folder string, options ...Option) (*Session, error) {
	return e.start(ctx, folder, place{}, options)
}

// Class is like [Experiment.Run], but serves anyone who has the link and can reach this computer.
// The session displays with a QR code.
func (e *Experiment) Class(ctx context.Context, folder string, options ...Option) (*Session, error) {
	return e.start(ctx, folder, place{class: true}, options)
}

func (e *Experiment) start(ctx context.Context, path string, at place, options []Option) (s *Session, err error) {
	defer prefix(&err)
	for _, option := range options {
		option(&at)
	}
	p, s, err := e.open(ctx, path)
	if err != nil {
		return nil, err
	}
	listener, token, err := at.listen(p.file(secretsName))
	if err != nil {
		s.journal.close()
		return nil, err
	}
	site := newSite(token, p.page, p.stimuli, s.store)
	for _, a := range s.journal.stored() {
		site.arrivals.Store(max(site.arrivals.Load(), int64(a.Schedule+1)))
	}
	server, links := serve(listener, site), at.links(listener, token)
	s.URL, s.others, s.class = links[0], links[1:], at.class
	return s.register(p.path, func() {
		_, _ = server.Close(), listener.Close() // a page sends again what was not acknowledged
		s.journal.close()
	}), nil
}

// open takes charge of an experiment's folder.
func (e *Experiment) open(ctx context.Context, path string) (*publication, *Session, error) {
	p, err := e.publish(ctx, path, false)
	if err != nil {
		return nil, nil, err
	}
	closeSessionAt(p.path)
	j, err := openJournal(p.folder)
	if err != nil {
		return nil, nil, err
	}
	return p, &Session{folder: p.folder, plan: p.plan, journal: j, collector: newCollector(p.folder, p.plan)}, nil
}

func (s *Session) store(r report) (feedback float64, err error) {
	a, err := s.plan.check(r)
	if err != nil {
		return 0, refusal{err}
	}
	if a, err = s.journal.store(a); err != nil {
		complainUnstored(err)
		return 0, err
	}
	if !s.plan.Settings.Feedback {
		return math.NaN(), nil
	}
	return s.plan.correct(&a), nil
}

var complaints sync.Map

// complain tells the experimenter of a fault in the background, once.
func complain(err error) {
	if _, told := complaints.LoadOrStore(err.Error(), true); !told && !errors.Is(err, errClosed) {
		fmt.Fprintln(os.Stderr, "psy:", err)
	}
}

func complainUnstored(err error) {
	complain(fmt.Errorf("answers cannot be stored, and wait in the observers' browsers: %w", err))
}

// Close stops taking answers. Those that were given stay in the folder.
func (s *Session) Close() { s.close() }

func (s *Session) answers() ([]answer, error) {
	if s.folder == nil {
		return nil, fmt.Errorf("only the experimenter can read the answers that are left in %s", s.shared)
	}
	collected, err := s.collector.collect()
	return slices.Concat(s.journal.stored(), collected), err
}

// Responses returns the answers so far, as [Responses] does for the session's folder.
func (s *Session) Responses() (*table.Table, error) {
	if s.folder == nil {
		_, err := s.answers()
		return nil, fmt.Errorf("psy: %w", err)
	}
	return Responses(s.folder.path)
}

// Wait returns the responses once so many observers have finished. An interrupt ends the wait, and
// not the session.
func (s *Session) Wait(ctx context.Context, observers int) (*table.Table, error) {
	for {
		answers, err := s.answers()
		if err != nil {
			return nil, fmt.Errorf("psy: %w", err)
		}
		finished := s.plan.progress(answers).Filter("finished").Len()
		if finished >= observers {
			return s.Responses()
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-s.closed:
			return nil, fmt.Errorf("psy: the session was closed when %d observers had finished", finished)
		case <-time.After(watchInterval):
		}
	}
}
