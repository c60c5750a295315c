package control

import (
	"context"
	"fmt"
	"log"
	"runtime"
	"time"

	"github.com/sheen-lab/sheen/kernel/engine/abi"
	"github.com/sheen-lab/sheen/kernel/engine/bridge"
)

// Install connects compiled cells to their runs. Call it once, before any cell.
func Install() {
	limitStacks()
	bridge.Poll, bridge.Stopped, bridge.Ended, bridge.Acquired = poll, stopped, ended, acquired
	bridge.Go, bridge.Guard, bridge.Context = start, guarded, cellContext
	bridge.StandIns = map[string]any{
		"os.Exit":      exit,
		"syscall.Exit": exit,
		"log.Fatal":    func(values ...any) { fatal(fmt.Sprint(values...)) },
		"log.Fatalf":   func(format string, values ...any) { fatal(fmt.Sprintf(format, values...)) },
		"log.Fatalln":  func(values ...any) { fatal(fmt.Sprintln(values...)) },
		"time.Sleep":   sleep,
	}
}

func poll() {
	role := currentRole()
	switch {
	case role == nil:
	case isClosed(role.end):
		role.run.leave()
	case abi.StackSize() > stackLimit && role == &role.run.working:
		role.run.fail(newFault("StackOverflow", fmt.Sprintf("the stack passed %d MB; does a function call itself without end?", stackLimit>>20)))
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

func cellContext() any {
	r := Current()
	if r == nil {
		return context.Background()
	}
	r.usesContext.Store(true)
	return r.ctx
}

func exit(code int) { quit(fmt.Sprintf("the cell called os.Exit(%d)", code)) }

func fatal(message string) {
	_ = log.Output(3, message) // as log.Fatal does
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
