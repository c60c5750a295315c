// Package scripted is a stand-in for the cell engine, for tests of what drives one.
//
// Each line of a cell is a command and its argument:
//
//	print TEXT, warn TEXT    write a line to stdout or stderr
//	flood N                  write N numbered lines of 64 KB
//	value TEXT               make TEXT the cell's value
//	show ID TEXT             display TEXT, updatably unless ID is "-"
//	update ID TEXT           replace what was shown
//	dir                      print the runner's folder
//	env NAME                 print a variable of the environment
//	help TEXT                offer TEXT as help
//	clear                    remove the outputs so far
//	replay FIRST LAST        ask for the outputs of earlier cells
//	widget ID                open a model whose value is 1
//	read                     print a line of input, or why there is none
//	fail TEXT                stop with a Panic
//	block                    print "blocked", and wait for an interrupt or for Close
//	hang                     print "blocked", and wait for Close alone
//
// Any other line is printed as it is.
package scripted

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/stdlib/display"
)

// A Runner is a cell.Runner that follows scripts.
type Runner struct {
	// Output is where outputs go. A test calls it to play a goroutine that outlives its cell.
	Output func(cell.Output)
	// Closed is closed by Close.
	Closed chan struct{}

	dir        string
	interrupts chan struct{}
	closing    sync.Once
	ran        int
}

// New returns a runner that takes dir for its folder.
func New(dir string, output func(cell.Output)) *Runner {
	return &Runner{Output: output, Closed: make(chan struct{}), dir: dir, interrupts: make(chan struct{}, 1)}
}

// FloodLine returns line i of what flood writes.
func FloodLine(i int) string { return fmt.Sprintf("%65535d\n", i) }

// Execute follows a script.
func (r *Runner) Execute(request cell.Request) *cell.Failure {
	r.ran++
	select {
	case <-r.interrupts: // no cell was running
	default:
	}
	for line := range strings.Lines(request.Code) {
		if name, message := r.follow(strings.TrimSuffix(line, "\n"), request.Input); name != "" {
			where := fmt.Sprintf("cell %d", request.Count)
			return &cell.Failure{Name: name, Message: message, Traceback: []string{name + ": " + message, where}}
		}
	}
	return nil
}

func (r *Runner) follow(line string, input cell.Input) (failure, message string) {
	switch command, argument, _ := strings.Cut(line, " "); command {
	case "print":
		r.print(argument)
	case "warn":
		r.Output(cell.Output{Kind: cell.Stderr, Text: argument + "\n"})
	case "flood":
		n, _ := strconv.Atoi(argument)
		for i := range n {
			r.Output(cell.Output{Kind: cell.Stdout, Text: FloodLine(i)})
		}
	case "value":
		r.Output(cell.Output{Kind: cell.Result, Content: display.Text(argument)})
	case "show":
		r.show(cell.Display, argument)
	case "update":
		r.show(cell.Update, argument)
	case "help":
		r.Output(cell.Output{Kind: cell.Help, Content: display.Text(argument)})
	case "clear":
		r.Output(cell.Output{Kind: cell.Clear})
	case "replay":
		output := cell.Output{Kind: cell.Replay}
		_, _ = fmt.Sscan(argument, &output.First, &output.Last)
		r.Output(output)
	case "widget":
		r.Output(cell.Output{Kind: cell.OpenWidget, Widget: display.Widget{ID: argument, Shown: true, State: map[string]any{"_model_name": "M", "value": 1}}})
	case "read":
		if input == nil {
			return "Error", "no input"
		}
		text, err := input(context.Background())
		r.print(fmt.Sprint(text, " ", err))
	case "dir":
		r.print(r.dir)
	case "env":
		r.print(os.Getenv(argument))
	case "fail":
		return "Panic", argument
	case "block":
		return r.await(r.interrupts)
	case "hang":
		return r.await(nil)
	default:
		r.print(line)
	}
	return "", ""
}

func (r *Runner) print(line string) { r.Output(cell.Output{Kind: cell.Stdout, Text: line + "\n"}) }

func (r *Runner) show(kind cell.OutputKind, argument string) {
	id, text, _ := strings.Cut(argument, " ")
	r.Output(cell.Output{Kind: kind, DisplayID: strings.TrimPrefix(id, "-"), Content: display.Text(text)})
}

func (r *Runner) await(interrupts <-chan struct{}) (failure, message string) {
	r.print("blocked")
	select {
	case <-interrupts:
		return "Interrupted", "the cell was interrupted"
	case <-r.Closed:
		return "Closed", "the runner was closed"
	}
}

// Interrupt ends a block.
func (r *Runner) Interrupt() {
	select {
	case r.interrupts <- struct{}{}:
	default:
	}
}

// Complete offers the word before the offset, doubled.
func (r *Runner) Complete(code string, offset int) cell.Completion {
	start := strings.LastIndexByte(code[:offset], ' ') + 1
	if start == offset {
		return cell.Completion{}
	}
	return cell.Completion{Matches: []cell.Match{{Text: strings.Repeat(code[start:offset], 2), Kind: "word"}}, Start: start, End: offset}
}

// Inspect returns the code before the offset.
func (r *Runner) Inspect(code string, offset int, _ bool) string { return code[:offset] }

// Notify prints the event.
func (r *Runner) Notify(event display.WidgetEvent) { r.print(fmt.Sprint(event)) }

// Close ends a block or a hang.
func (r *Runner) Close() error {
	r.closing.Do(func() { close(r.Closed) })
	return nil
}

// Counts calls every cell interpreted.
func (r *Runner) Counts() (interpreted, compiled int) { return r.ran, 0 }
