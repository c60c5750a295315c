// Package worker is the process that holds a notebook's values. The installer generates its main
// function, together with the table of symbols; a supervisor starts it and gives it orders.
package worker

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"sync"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/engine"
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
	delivered chan struct{}
}

// Main serves the supervisor until it goes away.
func Main(table symbols.Table) {
	for _, descriptor := range []int{pipe.Orders, pipe.Events, pipe.Stderr} {
		syscall.CloseOnExec(descriptor)
	}
	crashLog := os.Stderr
	orders := json.NewDecoder(os.NewFile(pipe.Orders, "orders"))
	var first pipe.Order
	if err := orders.Decode(&first); err != nil || first.Start == nil {
		log.Fatal("this program is started by sheen; run `sheen lab` or `sheen run`")
	}
	os.Stderr = os.NewFile(pipe.Stderr, "/dev/stderr")
	log.SetOutput(os.Stderr)
	_, _ = memlimit.Set() // outside a container there is no limit to follow

	w := &worker{events: json.NewEncoder(os.NewFile(pipe.Events, "events")), delivered: make(chan struct{}, 1)}
	display.SetSink(w)
	var err error
	w.engine, err = engine.New(engine.Config{
		Kit: kit.Kit{Dir: first.Start.KitDir}, Symbols: table, Dir: first.Start.TempDir,
		AlwaysCompile: os.Getenv("SHEEN_ENGINE") == "compiled",
		Result:        func(content display.Content) { w.output(cell.Output{Kind: cell.Result, Content: content}) },
		Remember:      w.remember,
	})
	if err != nil {
		fmt.Fprintln(crashLog, "fatal error:", err)
		os.Exit(1)
	}
	jobs := make(chan func(), 2)
	jobs <- func() { w.restore(first.Start.Memory) }
	go func() {
		for job := range jobs {
			job()
		}
	}()
	w.obey(orders, jobs)

	// The supervisor is gone, and nothing that cells started may outlive it.
	_ = os.RemoveAll(first.Start.TempDir)
	_ = syscall.Kill(0, syscall.SIGKILL)
	_ = crashLog.Close() // kept until now, or the collector would have closed descriptor 2
}

func (w *worker) obey(orders *json.Decoder, jobs chan<- func()) {
	for {
		var order pipe.Order
		switch err := orders.Decode(&order); {
		case err != nil:
			return
		case order.Interrupt:
			w.engine.Interrupt()
		case order.Delivered:
			w.delivered <- struct{}{}
		case order.Execute != nil:
			execute := w.engine.Begin(*order.Execute)
			jobs <- func() {
				failure, compiled := execute()
				w.reply(pipe.Reply{Failure: failure, Compiled: compiled})
			}
		case order.Complete != nil:
			jobs <- func() { w.reply(pipe.Reply{Completion: w.engine.Complete(order.Complete.Code, order.Complete.Offset)}) }
		}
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

func (w *worker) output(output cell.Output) {
	w.showing.Lock()
	defer w.showing.Unlock()
	if err := w.send(pipe.Event{Output: &output}); err != nil {
		fmt.Fprintln(os.Stderr, "cannot display this value:", err)
		return
	}
	<-w.delivered
}

func (w *worker) Show(content display.Content, id string) {
	w.output(cell.Output{Kind: cell.Display, Content: content, DisplayID: id})
}

func (w *worker) Update(content display.Content, id string) {
	w.output(cell.Output{Kind: cell.Update, Content: content, DisplayID: id})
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
