// Package cell holds what passes between those who ask for cells to be run (the Jupyter server
// and the headless runner) and those who run them.
package cell

import (
	"context"

	"github.com/sheen-lab/sheen/stdlib/display"
)

// A Runner runs cells one at a time, keeping their values. All its methods but Execute may be
// called from any goroutine, and do not wait for a running cell.
type Runner interface {
	// Execute runs a cell and returns nil if it succeeded. All that the cell itself wrote has
	// been delivered when it returns; its goroutines may write more later.
	Execute(Request) *Failure
	// Interrupt stops the running cell, or else the function that a control is running.
	Interrupt()
	// Complete offers replacements for the name that ends at a byte offset in code.
	Complete(code string, offset int) Completion
	// Inspect returns help on what is at a byte offset in code, or "". With detail it includes
	// the source of the user's own declarations.
	Inspect(code string, offset int, detail bool) string
	// Notify passes on an event of a widget, and returns once cells can see its effect.
	Notify(display.WidgetEvent)
	// Close ends the runner, and with it a running cell.
	Close() error
}

// A Request asks for one cell to be run.
type Request struct {
	Code string
	// Count is the number that the front end shows beside the cell; errors cite it.
	Count int
	// ID tells the front end's cell from the others whatever its code, if the front end says.
	ID string
	// Input is nil if nobody can be asked for the cell's standard input.
	Input Input `json:"-"`
}

// An Input asks the user for a line, and returns it without its end. It gives up when ctx ends.
// Its error is [io.EOF] if the user ended the input.
type Input func(ctx context.Context) (string, error)

// OutputKind says which fields of an Output are set.
type OutputKind int

// The kinds of output.
const (
	Stdout       OutputKind = iota // Text
	Stderr                         // Text
	Display                        // Content, and DisplayID if it can be updated
	Update                         // Content and DisplayID
	Result                         // Content: the value of the cell's last expression
	Help                           // Content: what `name?` asked for
	Clear                          // nothing: the cell's outputs so far are to be removed
	Replay                         // First and Last: the numbers of the cells whose outputs are to be shown again
	OpenWidget                     // Widget
	UpdateWidget                   // Widget, with the attributes that have changed
	CloseWidget                    // Widget, with its ID
	LostWidgets                    // nothing: all have gone with a crash
)

// IsWidget reports whether the output is about widgets' models, and so shows nothing itself.
func (k OutputKind) IsWidget() bool { return k >= OpenWidget }

// An Output is something that a cell wrote or showed. Outputs are delivered one at a time, in
// order. Text comes in batches, and is valid UTF-8.
type Output struct {
	Kind        OutputKind
	Text        string
	Content     display.Content
	DisplayID   string
	Widget      display.Widget `json:",omitzero"`
	First, Last int            `json:",omitempty"`
}

// A Failure is why a cell stopped.
type Failure struct {
	Name    string // such as "CompileError", "Panic" or "Interrupted"
	Message string
	// Traceback is the whole report, a line each, without colour; it repeats Message.
	Traceback []string
}

func (f *Failure) Error() string { return f.Name + ": " + f.Message }

// A Completion lists what could replace the bytes of the code from Start to End.
type Completion struct {
	Matches    []Match
	Start, End int
}

// A Match is one replacement.
type Match struct {
	Text      string
	Kind      string // such as "function", "field" or "column"
	Signature string `json:",omitempty"`
}
