package notebook

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/jupyter"
	"github.com/sheen-lab/sheen/stdlib/display"
)

// Cell tags, as nbconvert names them.
const (
	tagSkip    = "skip-execution"
	tagMayFail = "raises-exception"
)

// Runs reports whether the cell is one that a run executes and counts.
func (c Cell) Runs() bool {
	return c.Type() == "code" && !c.HasTag(tagSkip) && strings.TrimSpace(c.Source()) != ""
}

// MayFail reports whether a run goes on if the cell fails.
func (c Cell) MayFail() bool { return c.HasTag(tagMayFail) }

// interruptGrace is how long an interrupted cell has to stop before its runner is closed.
const interruptGrace = 3 * time.Second

// A Sink takes what the cells of a run produce. Output is called from the runner's goroutine,
// possibly at the same time as the other methods.
type Sink interface {
	// Begin says that a cell is about to run, with the given execution count.
	Begin(c Cell, count int)
	// Output takes an output for the cell that began last. An error stops the run.
	Output(cell.Output) error
	// End says that the cell has ended, with a nil failure if it succeeded.
	End(failure *cell.Failure, tolerated bool)
	// Close follows the last output.
	Close()
}

// A CellError is the failure that stopped a run.
type CellError struct {
	Count int // the cell's place among those that ran
	*cell.Failure
}

func (e *CellError) Error() string {
	return fmt.Sprintf("cell %d failed:\n%s", e.Count, traceback(e.Failure))
}

func traceback(failure *cell.Failure) string {
	return strings.Join(jupyter.Traceback(failure), "\n")
}

// Run clears the notebook's outputs and runs its code cells in a runner of their own, until one
// fails or ctx ends. A cell tagged "skip-execution" is left out, and one tagged
// "raises-exception" may fail.
func (n *Notebook) Run(ctx context.Context, start func(output func(cell.Output)) (cell.Runner, error), sink Sink) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	runner, err := start(func(output cell.Output) {
		// Nobody could use a widget, and no output is lost that would need replaying.
		if output.Kind.IsWidget() || output.Kind == cell.Replay {
			return
		}
		delete(output.Content.Data, display.WidgetView)
		if err := sink.Output(output); err != nil {
			cancel(err)
		}
	})
	if err != nil {
		return err
	}
	n.reset()
	finished, closed := make(chan struct{}), make(chan error)
	go func() {
		select {
		case <-finished:
		case <-ctx.Done():
			runner.Interrupt()
			select {
			case <-finished:
			case <-time.After(interruptGrace):
			}
		}
		closed <- runner.Close()
	}()
	err = n.runCells(ctx, runner, sink)
	close(finished)
	err = errors.Join(err, <-closed)
	sink.Close()
	return err
}

func (n *Notebook) reset() {
	n.nameKernel()
	for _, c := range n.Cells {
		if c.Type() == "code" {
			c.Object["outputs"], c.Object["execution_count"] = []any{}, nil
		}
	}
}

func (n *Notebook) runCells(ctx context.Context, runner cell.Runner, sink Sink) error {
	count := 0
	for _, c := range n.Cells {
		if ctx.Err() != nil {
			break
		}
		if !c.Runs() {
			continue
		}
		count++
		c.Object["execution_count"] = count
		sink.Begin(c, count)
		failure := runner.Execute(cell.Request{Code: c.Source(), Count: count})
		sink.End(failure, c.MayFail())
		if failure != nil && !c.MayFail() && ctx.Err() == nil {
			return &CellError{Count: count, Failure: failure}
		}
	}
	if cause := context.Cause(ctx); cause != nil {
		return fmt.Errorf("stopped at cell %d: %w", count, cause)
	}
	return nil
}
