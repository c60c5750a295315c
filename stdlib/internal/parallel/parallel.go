// Package parallel spreads loops over the cores.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// helpers counts the goroutines at work for all loops, so that a loop inside another runs in
// place instead of crowding the cores.
var helpers atomic.Int32

// For calls do for each index from 0 to n − 1, starting them in order, on whatever cores are idle.
// It stops early if ctx ends or a call fails, and then returns the error of the lowest index. A
// panic in any call is raised again in the caller.
func For(ctx context.Context, n int, do func(index int) error) error {
	l := loop{ctx: ctx, n: n, do: do, failedAt: n}
	var group sync.WaitGroup
	for range n - 1 {
		if int(helpers.Add(1)) >= runtime.GOMAXPROCS(0) {
			helpers.Add(-1)
			break
		}
		group.Go(func() {
			defer helpers.Add(-1)
			l.work()
		})
	}
	l.work()
	group.Wait()
	if l.panicked != nil {
		panic(l.panicked)
	}
	return l.err
}

// Spans calls do for each span of at most grain indices in 0 to n − 1. The spans do not depend on
// the number of cores.
func Spans(n, grain int, do func(from, to int)) {
	grain = max(grain, 1)
	if n <= grain {
		do(0, n)
		return
	}
	_ = For(context.Background(), (n+grain-1)/grain, func(i int) error { // nothing here can fail
		do(i*grain, min((i+1)*grain, n))
		return nil
	})
}

type loop struct {
	ctx     context.Context
	n       int
	do      func(int) error
	next    atomic.Int64
	stopped atomic.Bool

	mutex    sync.Mutex
	failedAt int
	err      error
	panicked any
}

func (l *loop) work() {
	defer func() {
		if cause := recover(); cause != nil {
			l.stopped.Store(true)
			l.mutex.Lock()
			defer l.mutex.Unlock()
			l.panicked = cause
		}
	}()
	for !l.stopped.Load() {
		index := int(l.next.Add(1)) - 1
		if index >= l.n {
			return
		}
		err := l.ctx.Err()
		if err == nil {
			err = l.do(index)
		}
		if err != nil {
			l.fail(index, err)
		}
	}
}

func (l *loop) fail(index int, err error) {
	l.stopped.Store(true)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if index < l.failedAt {
		l.failedAt, l.err = index, err
	}
}
