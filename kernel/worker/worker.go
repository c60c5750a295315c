// Package worker is the process that holds a notebook's values. The installer generates its main
// function, together with the table of symbols; a supervisor starts it and gives it orders.
package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/engine"
	"github.com/sheen-lab/sheen/kernel/export"
	exportorder "github.com/sheen-lab/sheen/kernel/export/order"
	"github.com/sheen-lab/sheen/kernel/internal/pipe"
	"github.com/sheen-lab/sheen/kernel/kit"
	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/symbols"
)

type worker struct {
	engine    *engine.Engine
	events    *json.Encoder
	sending   sync.Mutex
	showing   sync.Mutex
	delivered chan string

	hosting
}

// Main serves the supervisor until it goes away.
func Main(table symbols.Table) {
	if len(os.Args) == 2 && os.Args[1] == exportorder.Argument {
		if err := export.Serve(os.Stdin, os.Stdout); err != nil {
			log.Fatal(err)
		}
		return
	}
	if len(os.Args) > 2 && os.Args[1] == kit.StudyCommand {
		os.Exit(serveStudy(os.Args[2:]))
	}
	for _, descriptor := range []int{pipe.Orders, pipe.Events, pipe.Dying} {
		syscall.CloseOnExec(descriptor)
	}
	orders := json.NewDecoder(os.NewFile(pipe.Orders, "orders"))
	var first pipe.Order
	if err := orders.Decode(&first); err != nil || first.Start == nil {
		log.Fatal("this program is started by sheen; run `sheen lab` or `sheen run`")
	}
	dying := os.NewFile(pipe.Dying, "dying")
	if err := errors.Join(debug.SetCrashOutput(dying, debug.CrashOptions{}), dying.Close()); err != nil {
		log.Fatal(err)
	}
	standard := []*os.File{os.Stdin, os.Stdout, os.Stderr}
	_, _ = memlimit.Set() // outside a container there is no limit to follow

	w := &worker{events: json.NewEncoder(os.NewFile(pipe.Events, "events")), delivered: make(chan string, 1)}
	w.updates.send, w.callbacks = w.output, make(chan func())
	display.SetSink(display.Host(w))
	introduce(kit.Kit{Dir: first.Start.KitDir})
	var err error
	w.engine, err = engine.New(engine.Config{
		Kit: kit.Kit{Dir: first.Start.KitDir}, Symbols: table, Dir: first.Start.TempDir,
		AlwaysCompile: os.Getenv("SHEEN_ENGINE") == "compiled",
		Output:        w.output,
		Remember:      w.remember,
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, "fatal error:", err)
		os.Exit(1)
	}
	jobs := make(chan func(), 2)
	jobs <- func() { w.restore(first.Start.Memory) }
	go func() {
		for {
			select {
			case job := <-jobs:
				job()
			case callback := <-w.callbacks:
				if callback(); len(jobs) > 0 { // a cell that has waited goes first
					(<-jobs)()
				}
			}
		}
	}()
	w.obey(orders, jobs)

	// The supervisor is gone, and nothing that cells started may outlive it. Its warden sees to
	// that too, but may have been killed with it.
	_ = syscall.Kill(0, syscall.SIGKILL)
	runtime.KeepAlive(standard) // once replaced, the collector would close their descriptors
}

// obey never waits for a cell: that goes to jobs, and each other order to a goroutine of its own.
func (w *worker) obey(orders *json.Decoder, jobs chan<- func()) {
	var latest *prompter
	for {
		var order pipe.Order
		switch err := orders.Decode(&order); {
		case err != nil:
			return
		case order.Interrupt:
			w.engine.Interrupt()
		case order.InterruptCallback:
			w.interruptCallback()
		case order.Delivered != nil:
			w.delivered <- *order.Delivered
		case order.Line != nil && order.ID == latest.id:
			latest.lines <- *order.Line
		case order.Execute != nil:
			latest = &prompter{w, order.ID, make(chan pipe.Line, 1)}
			if order.Execute.Prompts {
				order.Execute.Input = latest.ask
			}
			execute := w.engine.Begin(order.Execute.Request)
			w.changeTurn(func() { w.cellWaits = true })
			jobs <- func() {
				w.changeTurn(func() { w.cellWaits = false })
				w.release(nil, true) // a goroutine's call must not take this cell's text
				failure, compiled := execute()
				w.release(nil, true)
				w.updates.flush()
				w.reply(pipe.Reply{ID: order.ID, Failure: failure, Compiled: compiled})
			}
		case order.Notify != nil:
			go func() {
				w.notify(*order.Notify)
				w.reply(pipe.Reply{ID: order.ID})
			}()
		case order.Complete != nil:
			go func() {
				w.reply(pipe.Reply{ID: order.ID, Completion: w.engine.Complete(order.Complete.Code, order.Complete.Offset)})
			}()
		case order.Inspect != nil:
			go func() {
				w.reply(pipe.Reply{ID: order.ID, Help: w.engine.Inspect(order.Inspect.Code, order.Inspect.Offset, order.Inspect.Detail)})
			}()
		}
	}
}

// A prompter gets lines of input for one cell, one at a time.
type prompter struct {
	worker *worker
	id     uint64
	lines  chan pipe.Line
}

func (p *prompter) ask(ctx context.Context) (string, error) {
	if err := p.worker.send(pipe.Event{Prompt: p.id}); err != nil {
		return "", err
	}
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case line := <-p.lines:
		if line.End {
			return "", io.EOF
		} else if line.Error != "" {
			return "", errors.New(line.Error)
		}
		return line.Text, nil
	}
}

func (w *worker) send(event pipe.Event) error {
	w.sending.Lock()
	defer w.sending.Unlock()
	return w.events.Encode(event)
}

func (w *worker) reply(reply pipe.Reply) {
	_ = w.send(pipe.Event{Reply: &reply}) // it fails only if the supervisor is gone
}

func (w *worker) output(output cell.Output) { w.exchange(pipe.Event{Output: &output}) }

// exchange sends an event, and waits until it has been delivered.
func (w *worker) exchange(event pipe.Event) (held string) {
	w.showing.Lock()
	defer w.showing.Unlock()
	if err := w.send(event); err != nil {
		fmt.Fprintln(os.Stderr, "cannot display this value:", err)
		return ""
	}
	return <-w.delivered
}

func (w *worker) remember(memory engine.Memory) {
	encoded, _ := json.Marshal(memory) // strings and numbers only
	_ = w.send(pipe.Event{Memory: &pipe.Memory{Variables: memory.Variables, Engine: encoded}})
}

func (w *worker) restore(encoded json.RawMessage) {
	if encoded == nil {
		return
	}
	var memory engine.Memory
	err := json.Unmarshal(encoded, &memory)
	if err == nil {
		err = w.engine.Restore(memory)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "The types and functions could not be restored; run their cells again:", err)
	}
}
