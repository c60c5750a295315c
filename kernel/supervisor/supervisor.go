// Package supervisor runs cells in a worker process, and outlives its crashes.
package supervisor

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/kernel/internal/pipe"
	"github.com/sheen-lab/sheen/kernel/kit"
	"github.com/sheen-lab/sheen/stdlib/display"
)

// A Supervisor is a [cell.Runner].
type Supervisor struct {
	kit    kit.Kit
	dir    string
	temp   *folder
	output func(cell.Output)

	turn sync.Mutex // held for the whole of a cell

	mutex   sync.Mutex                 // guards what follows
	worker  *process                   // nil after a crash, until the next request
	open    map[uint64]chan pipe.Reply // the orders that await a reply
	lastID  uint64
	running *runningCell
	memory  pipe.Memory
	counts  map[string]int // each cell's number, by file name
	closed  bool

	interpreted, compiled int
}

// A runningCell is the open order to execute.
type runningCell struct {
	id    uint64
	input cell.Input
	ctx   context.Context // ends with the cell
}

// Start starts a worker in dir, or in the current folder if dir is "", and returns without
// waiting for it. output is called for one output at a time; while it blocks, so does the cell.
func Start(k kit.Kit, dir string, output func(cell.Output)) (*Supervisor, error) {
	temp, err := newFolder()
	if err != nil {
		return nil, err
	}
	s := &Supervisor{kit: k, dir: dir, temp: temp, output: output, counts: map[string]int{}, open: map[uint64]chan pipe.Reply{}}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err := s.ensureWorker(); err != nil {
		return nil, errors.Join(err, temp.remove())
	}
	return s, nil
}

func (s *Supervisor) ensureWorker() error {
	if s.closed {
		return errors.New("the kernel has been shut down")
	}
	if s.worker != nil {
		return nil
	}
	worker, err := spawn(s.kit.Worker(), s.dir, s.temp.path)
	if err != nil {
		return err
	}
	s.worker = worker
	go s.attend(worker)
	worker.order(pipe.Order{Start: &pipe.Start{KitDir: s.kit.Dir, TempDir: s.temp.path, Memory: s.memory.Engine}})
	return nil
}

// attend passes on all that a worker says, and then how it died.
func (s *Supervisor) attend(worker *process) {
	defer close(worker.done)
	text, hadWidgets := holder{output: s.output}, false
	lastWords := worker.listen(text.write, func(event pipe.Event) {
		if event.Output != nil {
			hadWidgets = hadWidgets || event.Output.Kind.IsWidget()
			s.output(*event.Output)
			worker.order(pipe.Order{Delivered: new("")})
			return
		}
		if event.Text != 0 {
			worker.order(pipe.Order{Delivered: new(text.take(event.Text == pipe.Hold))})
			return
		}
		s.mutex.Lock()
		defer s.mutex.Unlock()
		switch {
		case event.Memory != nil:
			s.memory = *event.Memory
		case event.Reply != nil:
			s.answer(*event.Reply)
		case s.running != nil && event.Prompt == s.running.id:
			go s.running.prompt(worker)
		}
	})
	state := worker.reap()
	if held := text.take(false); held != "" {
		s.output(cell.Output{Kind: cell.Stdout, Text: held})
	}
	if hadWidgets {
		s.output(cell.Output{Kind: cell.LostWidgets})
	}
	s.mutex.Lock()
	failure := crashReport(state, lastWords, s.counts, s.memory.Variables)
	if s.closed {
		failure = &cell.Failure{Name: "Interrupted", Message: "the kernel was shut down", Traceback: []string{"Interrupted: the kernel was shut down"}}
	}
	s.worker, s.memory.Variables = nil, nil
	unheard := s.running == nil && !s.closed
	for id := range s.open {
		s.answer(pipe.Reply{ID: id, Failure: failure})
	}
	s.mutex.Unlock()
	if unheard {
		s.output(cell.Output{Kind: cell.Stderr, Text: strings.Join(failure.Traceback, "\n") + "\n"})
	}
}

func (c *runningCell) prompt(worker *process) {
	text, err := c.input(c.ctx)
	line := &pipe.Line{Text: text, End: errors.Is(err, io.EOF)}
	if err != nil && !line.End {
		line.Error = err.Error()
	}
	worker.order(pipe.Order{ID: c.id, Line: line})
}

// answer ends an open order. The caller holds the mutex.
func (s *Supervisor) answer(reply pipe.Reply) {
	if waiting := s.open[reply.ID]; waiting != nil {
		waiting <- reply
		delete(s.open, reply.ID)
	}
	if s.running != nil && s.running.id == reply.ID {
		s.running = nil
	}
}

// ask gives an order and waits for its reply. running is nil unless the order is to execute.
func (s *Supervisor) ask(order pipe.Order, running *runningCell) pipe.Reply {
	reply := make(chan pipe.Reply, 1)
	s.mutex.Lock()
	if err := s.ensureWorker(); err != nil {
		reply <- pipe.Reply{Failure: &cell.Failure{Name: "KernelError", Message: err.Error(), Traceback: []string{err.Error()}}}
	} else {
		s.lastID++
		order.ID, s.open[s.lastID] = s.lastID, reply
		if running != nil {
			running.id, s.running = order.ID, running
		}
		s.worker.order(order)
	}
	s.mutex.Unlock()
	return <-reply
}

// Execute runs a cell.
func (s *Supervisor) Execute(request cell.Request) *cell.Failure {
	s.turn.Lock()
	defer s.turn.Unlock()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	s.mutex.Lock()
	s.counts[source.FileName(request.Code)] = request.Count
	s.mutex.Unlock()
	order := pipe.Order{Execute: &pipe.Execute{Request: request, Prompts: request.Input != nil}}
	reply := s.ask(order, &runningCell{input: request.Input, ctx: ctx})
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if reply.Compiled {
		s.compiled++
	} else {
		s.interpreted++
	}
	return reply.Failure
}

// Complete offers replacements for the name that ends at a byte offset in code.
func (s *Supervisor) Complete(code string, offset int) cell.Completion {
	return s.ask(pipe.Order{Complete: &pipe.Place{Code: code, Offset: offset}}, nil).Completion
}

// Inspect returns help on what is at a byte offset in code, or "".
func (s *Supervisor) Inspect(code string, offset int, detail bool) string {
	return s.ask(pipe.Order{Inspect: &pipe.Place{Code: code, Offset: offset, Detail: detail}}, nil).Help
}

// Notify passes on an event of a widget.
func (s *Supervisor) Notify(event display.WidgetEvent) { s.ask(pipe.Order{Notify: &event}, nil) }

// Interrupt stops the running cell, or else the function that a control is running.
func (s *Supervisor) Interrupt() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.running != nil {
		s.worker.order(pipe.Order{Interrupt: true})
	} else if s.worker != nil {
		s.worker.order(pipe.Order{InterruptCallback: true})
	}
}

// Counts says how many cells have needed the compiler, and how many have not.
func (s *Supervisor) Counts() (interpreted, compiled int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.interpreted, s.compiled
}

// Close ends the worker and all that it started, and removes its temporary files.
func (s *Supervisor) Close() error {
	s.mutex.Lock()
	worker := s.worker
	s.closed = true
	s.mutex.Unlock()
	if worker != nil {
		worker.kill()
		<-worker.done
	}
	return s.temp.remove()
}
