// Package team spreads short tasks over threads, with a hand-off of about a microsecond.
package team

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A Task is work in numbered parts. Calls with the same worker, from 0 to Size − 1, never overlap, so
// a worker's scratch memory needs no lock.
type Task interface{ Do(worker, index int) }

// A Team is the caller of [Team.Run] and some helping threads. It serves one caller at a time.
type Team struct {
	task       Task
	members    []member
	round      atomic.Int64 // counts calls of Run; negative once closed
	sharers    atomic.Int64 // members with a range in this round
	_          [cacheLine]byte
	unfinished atomic.Int64
	failure    atomic.Pointer[any]
}

// A member has a range of indices, so that successive tasks find their data in the same core's cache.
// Whoever finishes early takes from the others' ranges.
type member struct {
	end    int
	left   atomic.Int64
	asleep atomic.Bool
	alarm  chan struct{}
	_      [cacheLine]byte
}

const (
	cacheLine = 128
	// patience is how long a thread spins before it sleeps: a few times what waking it would cost.
	patience = 150 * time.Microsecond
)

// New starts a team of at least one thread, which must be closed.
func New(threads int) *Team {
	t := &Team{members: make([]member, max(threads, 1))}
	for worker := range t.members {
		t.members[worker].alarm = make(chan struct{}, 1)
	}
	for worker := 1; worker < len(t.members); worker++ {
		go t.help(worker)
	}
	return t
}

// Size returns the number of threads, the caller's included.
func (t *Team) Size() int { return len(t.members) }

// Close ends the helping threads.
func (t *Team) Close() {
	t.round.Store(-1)
	t.wakeHelpers(len(t.members))
}

// Run calls task.Do once for each index below count, and allocates nothing. Denormal numbers count as
// zero in those calls, since some processors take a hundred times longer over them. If a call panics,
// the parts not yet begun are dropped and Run panics with the same value.
func (t *Team) Run(count int, task Task) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer setFloatMode(flushDenormals())

	if count <= 1 || len(t.members) == 1 {
		for index := range count {
			task.Do(0, index)
		}
		return
	}
	t.task = task
	t.unfinished.Store(int64(count))
	sharers := min(count, len(t.members))
	for worker := range sharers {
		m := &t.members[worker]
		m.end = count * (worker + 1) / sharers
		m.left.Store(int64(m.end - count*worker/sharers))
	}
	t.sharers.Store(int64(sharers))
	t.round.Add(1)
	t.wakeHelpers(sharers)
	t.work(0)
	t.members[0].await(func() bool { return t.unfinished.Load() == 0 })
	t.task = nil
	if t.failure.Load() != nil {
		panic(*t.failure.Swap(nil))
	}
}

func (t *Team) wakeHelpers(sharers int) {
	for worker := 1; worker < sharers; worker++ {
		t.members[worker].wake()
	}
}

func (t *Team) help(worker int) {
	runtime.LockOSThread() // never unlocked, so the thread ends with its altered mode
	flushDenormals()
	for seen := int64(0); seen >= 0; {
		t.members[worker].await(func() bool { return t.round.Load() != seen })
		seen = t.round.Load()
		t.work(worker)
	}
}

// work may be late by any number of rounds: it reads a round's settings only while it holds one of
// that round's indices.
func (t *Team) work(worker int) {
	done, sharers := int64(0), int(t.sharers.Load())
	for i := 0; i < sharers && worker < sharers; i++ {
		m := &t.members[(worker+i)%sharers]
		for m.left.Load() > 0 {
			if left := m.left.Add(-1); left >= 0 {
				t.do(worker, m.end-1-int(left))
				done++
			}
		}
	}
	if done > 0 && t.unfinished.Add(-done) == 0 && worker != 0 {
		t.members[0].wake()
	}
}

func (t *Team) do(worker, index int) {
	defer func() {
		if value := recover(); value != nil {
			failure := value // escapes only on this path
			t.failure.CompareAndSwap(nil, &failure)
		}
	}()
	if t.failure.Load() == nil {
		t.task.Do(worker, index)
	}
}

func (m *member) await(ready func() bool) {
	var start time.Time
	for spins := 1; !ready(); spins++ {
		if spins%64 != 0 {
			pause()
			continue
		}
		if start.IsZero() {
			start = time.Now()
		}
		if time.Since(start) > patience {
			m.asleep.Store(true)
			if !ready() || !m.asleep.Swap(false) {
				<-m.alarm
			}
		}
	}
}

func (m *member) wake() {
	if m.asleep.Load() && m.asleep.Swap(false) {
		m.alarm <- struct{}{}
	}
}
