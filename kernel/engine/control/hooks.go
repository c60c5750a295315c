package control

import (
	"context"
	"fmt"
	"log"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/sheen-lab/sheen/kernel/engine/abi"
	"github.com/sheen-lab/sheen/kernel/engine/bridge"
)

// Install connects compiled cells to their runs. Call it once, before any cell.
func Install() {
	limitStacks()
	bridge.Poll, bridge.Stopped, bridge.Ended, bridge.Acquired = poll, stopped, ended, acquired
	bridge.Go, bridge.Guard, bridge.Context = start, guarded, cellContext
	bridge.Unguarded, bridge.Rescue = unguarded, rescue
	bridge.StandIns = map[string]any{
		"os.Exit":      exit,
		"syscall.Exit": exit,
		"log.Fatal":    logger{log.Default()}.fatal,
		"log.Fatalf":   logger{log.Default()}.fatalf,
		"log.Fatalln":  logger{log.Default()}.fatalln,
		"time.Sleep":   sleep,

		"(*log.Logger).Fatal":   func(l *log.Logger) func(...any) { return logger{l}.fatal },
		"(*log.Logger).Fatalf":  func(l *log.Logger) func(string, ...any) { return logger{l}.fatalf },
		"(*log.Logger).Fatalln": func(l *log.Logger) func(...any) { return logger{l}.fatalln },
	}
}

func poll() {
	waitIfPaused()
	role := currentRole()
	switch {
	case role == nil:
	case isClosed(role.end):
		role.run.leave()
	case abi.StackUsed() > stackLimit-stackLimit/16 && role == &role.run.working:
		// A little short of the limit, so that the stack is not first doubled.
		role.run.fail(newFault("StackOverflow", fmt.Sprintf("the stack is full at %d MB; does a function call itself without end?", stackLimit>>20)))
		role.run.leave()
	}
}

func stopped() <-chan struct{} {
	if role := currentRole(); role != nil {
		return role.end
	}
	return nil
}

func ended() { Current().leave() }

func acquired(release func()) {
	waitIfPaused()
	if isClosed(stopped()) {
		release()
		ended()
	}
}

func start(body func()) {
	r := Current()
	if r == nil {
		go body()
		return
	}
	r.enter()
	go r.guard(body, false)
}

func guarded(body func()) func() {
	r := Current()
	if r == nil || body == nil {
		return body
	}
	return func() {
		r.enter()
		r.guard(body, false)
	}
}

// unguarded reports whether a library started the calling goroutine for a cell, so that nothing
// of ours would recover its panic.
func unguarded() bool {
	counters := make([]uintptr, 1<<12)
	n := runtime.Callers(0, counters)
	return n < len(counters) && Current() != nil && !slices.ContainsFunc(counters[:n], func(counter uintptr) bool {
		return strings.HasSuffix(runtime.FuncForPC(counter).Name(), "control.(*Run).guard")
	})
}

func rescue(value any) {
	if value != nil {
		Current().fail(panicFault(value))
		Current().leave()
	}
}

func cellContext() any {
	r := Current()
	if r == nil {
		return context.Background()
	}
	r.usesContext.Store(true)
	return r.ctx
}

func exit(code int) { quit(fmt.Sprintf("the cell called os.Exit(%d)", code)) }

type logger struct{ *log.Logger }

func (l logger) fatal(values ...any)                 { l.die(fmt.Sprint(values...)) }
func (l logger) fatalf(format string, values ...any) { l.die(fmt.Sprintf(format, values...)) }
func (l logger) fatalln(values ...any)               { l.die(fmt.Sprintln(values...)) }

func (l logger) die(message string) {
	_ = l.Output(3, message) // as log.Fatal does
	quit("the cell called log.Fatal")
}

func quit(message string) {
	r := Current()
	if r == nil {
		runtime.Goexit()
	}
	r.fail(newFault("Exit", message))
	r.leave()
}

func sleep(duration time.Duration) {
	timer := time.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-stopped():
		ended()
	}
}
