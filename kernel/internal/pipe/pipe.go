// Package pipe defines the messages between the supervisor and its worker, which travel as JSON,
// one to a line.
//
// An order that wants a reply has an ID, and any number may be open at once. The worker runs
// cells in turn, and answers every other order beside them.
package pipe

import (
	"encoding/json"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/stdlib/display"
)

// The worker's file descriptors, beyond the usual three.
const (
	Orders = 3 + iota
	Events
	// Dying gets a copy of the runtime's report of a crash, which tells that report from text on
	// standard error that only reads like one.
	Dying
)

// An Order goes to the worker. One field is set, besides ID.
type Order struct {
	ID uint64 `json:",omitempty"`

	Start    *Start               `json:",omitempty"`
	Execute  *Execute             `json:",omitempty"`
	Complete *Place               `json:",omitempty"`
	Inspect  *Place               `json:",omitempty"`
	Notify   *display.WidgetEvent `json:",omitempty"`
	// Line answers the Event's Prompt that has this ID.
	Line      *Line `json:",omitempty"`
	Interrupt bool  `json:",omitempty"`
	// InterruptCallback is an interrupt while no cell is running.
	InterruptCallback bool `json:",omitempty"`
	// Delivered answers an Event's Output, or its Text with all that has been held. Until then the
	// cell waits, so that what it prints next cannot overtake the event.
	Delivered *string `json:",omitempty"`
}

// Start is the first order.
type Start struct {
	KitDir, TempDir string
	// Memory is the last that an earlier worker sent, if there was one.
	Memory json.RawMessage `json:",omitempty"`
}

// Execute asks for a cell to be run.
type Execute struct {
	cell.Request
	// Prompts says that the cell may ask for input.
	Prompts bool
}

// A Place is where the cursor is.
type Place struct {
	Code   string
	Offset int
	Detail bool `json:",omitempty"`
}

// A Line is what the user typed, or why there is nothing.
type Line struct {
	Text  string
	End   bool
	Error string
}

// An Event comes from the worker. One field is set.
type Event struct {
	Output *cell.Output `json:",omitempty"`
	Memory *Memory      `json:",omitempty"`
	Reply  *Reply       `json:",omitempty"`
	// Prompt asks for a line of input. It is the ID of the running cell's order.
	Prompt uint64 `json:",omitempty"`
	Text   Text   `json:",omitempty"`
}

// Text says what to do with all that the worker prints from now on.
type Text int

// What can be done with text.
const (
	Hold Text = iota + 1
	Pass
)

// Memory is what the supervisor keeps in case the worker crashes.
type Memory struct {
	Variables []string
	// Engine is for the next worker.
	Engine json.RawMessage
}

// A Reply ends the order with its ID.
type Reply struct {
	ID         uint64
	Failure    *cell.Failure `json:",omitempty"`
	Compiled   bool
	Completion cell.Completion `json:",omitzero"`
	Help       string          `json:",omitempty"`
}
