package engine

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/sheen-lab/sheen/kernel/engine/control"
)

// callbackGrace is how long a callback whose context has ended has to return by itself.
const callbackGrace = 750 * time.Millisecond

// CallBack runs a function of an earlier cell under the same control as a cell, and returns what
// stopped it. If ctx ends first, so does the function's context, and the error is the cause.
func (e *Engine) CallBack(ctx context.Context, body func(context.Context)) error {
	run := control.NewRun(e.reportLate)
	defer run.Finish()
	finish, err := e.stdin.Serve(nil, run.Stopped()) // a read that was left waiting would take a later cell's line
	if err != nil {
		return err
	}
	defer finish()
	spare := context.AfterFunc(ctx, func() {
		run.Cancel()
		time.AfterFunc(callbackGrace, run.Interrupt)
	})
	fault := run.Do(func() { body(run.Context()) })
	if !spare() {
		return context.Cause(ctx)
	} else if fault != nil {
		return errors.New(strings.Join(e.describeFault(fault, nil).Traceback, "\n"))
	}
	return nil
}
