// Package cell holds what passes between those who ask for cells to be run (the Jupyter server
// and the headless runner) and those who run them.
package cell

import "github.com/sheen-lab/sheen/stdlib/display"

// A Runner runs cells one at a time, keeping their values.
type Runner interface {
	// Execute runs a cell and returns nil if it succeeded. All that the cell itself wrote has
	// been delivered when it returns; its goroutines may write more later.
	Execute(Request) *Failure
	// Interrupt stops the running cell, if any. It may be called from any goroutine.
	Interrupt()
	// Complete offers replacements for the name that ends at a byte offset in code.
	Complete(code string, offset int) Completion
	// Close ends the runner, and with it a running cell. It may be called from any goroutine.
	Close() error
}

// A Request asks for one cell to be run.
type Request struct {
	Code string
	// Count is the number that the front end shows beside the cell; errors cite it.
	Count int
	// ID tells the front end's cell from the others whatever its code, if the front end says.
	ID string
}

// OutputKind says which fields of an Output are set.
type OutputKind int

// The kinds of output.
const (
	Stdout  OutputKind = iota // Text
	Stderr                    // Text
	Display                   // Content, and DisplayID if it can be updated
	Update                    // Content and DisplayID
	Result                    // Content: the value of the cell's last expression
)

// An Output is something that a cell wrote or showed. Outputs are delivered one at a time, in
// order. Text comes in batches, and is valid UTF-8.
type Output struct {
	Kind      OutputKind
	Text      string
	Content   display.Content
	DisplayID string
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
	Matches    []string
	Start, End int
}
