package team

import (
	"math"
	"runtime"
	"sync/atomic"
	"testing"
	"time"
)

type taskFunc func(worker, index int)

func (f taskFunc) Do(worker, index int) { f(worker, index) }

func TestEveryIndexRunsOnceAndWorkersDoNotOverlap(t *testing.T) {
	for _, threads := range []int{0, 1, 2, 7} {
		team := New(threads)
		busy := make([]atomic.Bool, team.Size())
		for round := range 300 {
			calls := make([]int, round%37)
			team.Run(len(calls), taskFunc(func(worker, index int) {
				if busy[worker].Swap(true) {
					t.Errorf("worker %d ran twice at once", worker)
				}
				calls[index]++
				busy[worker].Store(false)
			}))
			for index, n := range calls {
				if n != 1 {
					t.Fatalf("%d threads: index %d of %d ran %d times", threads, index, len(calls), n)
				}
			}
			if round%50 == 0 {
				time.Sleep(4 * patience)
			}
		}
		team.Close()
	}
}

// meet returns a task of two parts that must run on two threads.
func meet(then func(worker int)) Task {
	var arrived atomic.Int32
	return taskFunc(func(worker, _ int) {
		for arrived.Add(1); arrived.Load() < 2; {
			time.Sleep(patience)
		}
		then(worker)
	})
}

func TestAHelpersPanicReachesTheCaller(t *testing.T) {
	team := New(2)
	defer team.Close()
	for range 2 {
		func() {
			defer func() {
				if got := recover(); got != "broken" {
					t.Errorf("recovered %v", got)
				}
			}()
			team.Run(2, meet(func(worker int) {
				if worker == 1 {
					panic("broken")
				}
			}))
		}()
	}
}

var half = float32(0.5)

func TestDenormalsAreZeroOnlyInsideTasks(t *testing.T) {
	team := New(2)
	defer team.Close()
	tiny := func() uint32 { return math.Float32bits(0x1p-126 * half) }
	flushes := runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64"
	team.Run(2, meet(func(worker int) {
		if (tiny() == 0) != flushes {
			t.Errorf("worker %d got %#x", worker, tiny())
		}
	}))
	if tiny() == 0 {
		t.Error("the caller's mode was not restored")
	}
}

func TestRunAllocatesNothing(t *testing.T) {
	team := New(3)
	defer team.Close()
	var task Task = taskFunc(func(int, int) {})
	if n := testing.AllocsPerRun(100, func() { team.Run(9, task) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
