// Package pipe defines the messages between the supervisor and its worker, which travel as JSON,
// one to a line.
package pipe

import (
	"encoding/json"

	"github.com/sheen-lab/sheen/kernel/cell"
)

// The worker's file descriptors, beyond the usual three. Descriptor 2 is left to the runtime and
// to C code, so that the report of a crash can be told from what cells write to os.Stderr.
const (
	Orders = 3 + iota
	Events
	Stderr
)

// An Order goes to the worker. One field is set.
type Order struct {
	Start     *Start        `json:",omitempty"`
	Execute   *cell.Request `json:",omitempty"`
	Complete  *Complete     `json:",omitempty"`
	Interrupt bool          `json:",omitempty"`
	// Delivered answers an Event's Output. Until then the cell waits, so that what it prints next
	// cannot overtake the output.
	Delivered bool `json:",omitempty"`
}

// Start is the first order.
type Start struct {
	KitDir, TempDir string
	// Memory is the last that an earlier worker sent, if there was one.
	Memory json.RawMessage `json:",omitempty"`
}

// Complete asks for a completion.
type Complete struct {
	Code   string
	Offset int
}

// An Event comes from the worker. One field is set.
type Event struct {
	Output *cell.Output `json:",omitempty"`
	Memory *Memory      `json:",omitempty"`
	Reply  *Reply       `json:",omitempty"`
}

// Memory is what the supervisor keeps in case the worker crashes.
type Memory struct {
	Variables []string
	// Engine is for the next worker.
	Engine json.RawMessage
}

// A Reply ends an Execute or a Complete.
type Reply struct {
	Failure    *cell.Failure `json:",omitempty"`
	Compiled   bool
	Completion cell.Completion
}
