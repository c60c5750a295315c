// Package control runs a cell's goroutines, and stops them.
//
// Go cannot kill a goroutine, so compiled code polls a flag, and a goroutine whose cell was
// stopped ends itself with runtime.Goexit: that runs its deferred calls, and no recover can undo
// it. A goroutine finds its cell through its profiler labels, which its children inherit.
package control

import (
	"context"
	"runtime"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
	"weak"

	"github.com/sheen-lab/sheen/kernel/engine/abi"
	"github.com/sheen-lab/sheen/kernel/engine/bridge"
)

const (
	// courtesy is how long a cell that uses ctx has to act on an interrupt by itself.
	courtesy = 250 * time.Millisecond
	// grace is how long a stopped cell has to end before it is abandoned.
	grace = time.Second
	// straggle is how long a finished cell waits for goroutines that may be about to fail: one that
	// panics releases its WaitGroup first.
	straggle = 20 * time.Millisecond
)

// A Run is one execution of a cell, with the goroutines that it starts.
type Run struct {
	// Value is the caller's, and lets a hook find the cell that it was called for.
	Value any

	ctx         context.Context
	cancel      context.CancelFunc
	usesContext atomic.Bool
	working     role
	leaving     role
	late        func(*Fault)

	mutex     sync.Mutex
	fault     *Fault
	live      int
	idle      chan struct{} // closed while live is zero
	finished  bool
	abandoned bool
}

// A role is what a goroutine's labels stand for: working for a run, or running deferred calls on
// its way out.
type role struct {
	run    *Run
	labels context.Context
	// text is the label's value. Since it lies in the run, any goroutine with the labels keeps that alive.
	text   [4]byte
	listed sync.Once
	// end is closed when goroutines in this role must end.
	end chan struct{}
}

var roles sync.Map // weak pointers, by the address of the labels

// NewRun prepares a run. late receives the faults of goroutines that outlive the cell.
func NewRun(late func(*Fault)) *Run {
	r := &Run{late: late}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	for _, role := range []*role{&r.working, &r.leaving} {
		role.run, role.end = r, make(chan struct{})
		role.labels = pprof.WithLabels(context.Background(), pprof.Labels("sheen", unsafe.String(&role.text[0], copy(role.text[:], "cell"))))
	}
	return r
}

func (role *role) assume() {
	pprof.SetGoroutineLabels(role.labels)
	role.listed.Do(func() {
		address, pointer := uintptr(abi.Labels()), weak.Make(role)
		roles.Store(address, pointer)
		// By then the address may be another role's.
		runtime.AddCleanup(role.run, func(address uintptr) { roles.CompareAndDelete(address, pointer) }, address)
	})
}

func currentRole() *role {
	found, _ := roles.Load(uintptr(abi.Labels()))
	pointer, _ := found.(weak.Pointer[role])
	return pointer.Value()
}

// Current returns the run that the calling goroutine works for, or nil.
func Current() *Run {
	if role := currentRole(); role != nil {
		return role.run
	}
	return nil
}

// Context is cancelled when the run is interrupted or stopped, but not when it merely finishes.
func (r *Run) Context() context.Context { return r.ctx }

// Cancel ends the run's context, and stops nothing.
func (r *Run) Cancel() { r.cancel() }

// Stopped is closed when the run's goroutines must end.
func (r *Run) Stopped() <-chan struct{} { return r.working.end }

// Do runs body in a goroutine of its own, and returns what stopped it, or nil.
func (r *Run) Do(body func()) *Fault {
	done := make(chan struct{})
	r.enter()
	go func() {
		defer close(done)
		r.guard(body, true)
	}()
	select {
	case <-done:
		r.await(straggle)
	case <-r.working.end:
	}
	if isClosed(r.working.end) {
		r.windUp(done)
	}
	return r.Fault()
}

// Finish says that the cell is over. Unless it was stopped its goroutines run on, out of reach of
// interrupts.
func (r *Run) Finish() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.finished = true; !isClosed(r.working.end) {
		return
	}
	// Goroutines that libraries started are not counted, and need a moment to see the flag too.
	time.AfterFunc(straggle, func() { lower(&bridge.Attention) })
	if r.abandoned = r.live > 0; !r.abandoned {
		lower(&bridge.Stopping)
	}
}

// windUp gives the goroutines of a stopped run time to end, and abandons those that do not.
func (r *Run) windUp(done chan struct{}) {
	if !r.await(grace) {
		close(r.leaving.end) // a deferred call may be what does not end
		r.await(straggle)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.fault.Abandoned = !isClosed(done)
}

func (r *Run) await(patience time.Duration) bool {
	r.mutex.Lock()
	idle := r.idle
	r.mutex.Unlock()
	select {
	case <-idle:
		return true
	case <-time.After(patience):
		return false
	}
}

// A flag of package bridge counts the reasons for which it is up.
func raise(flag *uint32) { atomic.AddUint32(flag, 1) }
func lower(flag *uint32) { atomic.AddUint32(flag, ^uint32(0)) }

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// Fault returns the first thing that went wrong, or nil.
func (r *Run) Fault() *Fault {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.fault == nil {
		return nil
	}
	fault := *r.fault
	return &fault
}

// Interrupt stops the run, unless it has finished.
func (r *Run) Interrupt() {
	if !r.record(&Fault{Name: Interrupted, Message: "the cell was interrupted; all variables are kept"}) {
		return
	}
	if r.usesContext.Load() {
		r.cancel()
		time.AfterFunc(courtesy, r.stop)
	} else {
		r.stop()
	}
}

// record keeps the first fault, and reports whether the cell is still running.
func (r *Run) record(fault *Fault) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.fault == nil && !r.finished {
		r.fault = fault
	}
	return !r.finished
}

func (r *Run) stop() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !r.finished && !isClosed(r.working.end) {
		// The flags go up first: a goroutine that ends may wake others, by a deferred Done or close.
		raise(&bridge.Attention)
		raise(&bridge.Stopping)
		close(r.working.end)
		r.cancel()
	}
}

// fail ends the whole cell for a fault in one of its goroutines, or reports it if that is too late.
func (r *Run) fail(fault *Fault) {
	if r.record(fault) {
		r.stop()
	} else if !isClosed(r.working.end) {
		r.late(fault)
	}
}

func (r *Run) enter() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.live++; r.live == 1 {
		r.idle = make(chan struct{})
	}
	watchStacks(+1)
}

func (r *Run) exit() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	watchStacks(-1)
	if r.live--; r.live > 0 {
		return
	}
	close(r.idle)
	if r.abandoned {
		r.abandoned = false
		lower(&bridge.Stopping)
	}
}

// guard runs body as a goroutine of the run, which has been entered for it.
func (r *Run) guard(body func(), main bool) {
	defer r.exit()
	returned := false
	defer func() {
		switch value := recover(); {
		case value != nil && main: // the goroutines that it has started go on, as after any cell
			r.record(panicFault(value))
		case value != nil:
			fault := panicFault(value)
			fault.Message += " (in a goroutine)"
			r.fail(fault)
		case main && !returned:
			r.record(newFault("Exit", "the cell called runtime.Goexit"))
		}
	}()
	r.working.assume()
	waitIfPaused()
	if !isClosed(r.working.end) {
		body()
	}
	returned = true
}

// leave ends the calling goroutine, letting its deferred calls run undisturbed.
func (r *Run) leave() {
	r.mutex.Lock()
	if r.fault != nil && r.fault.Frames == nil {
		r.fault.Frames = callers()
	}
	r.mutex.Unlock()
	r.leaving.assume()
	runtime.Goexit()
}
