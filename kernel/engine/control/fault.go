package control

import (
	"fmt"
	"reflect"
	"runtime"

	"github.com/sheen-lab/sheen/kernel/engine/bridge"
	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/symbols"
)

// Interrupted is the name of the fault that an interrupt causes.
const Interrupted = "Interrupted"

// A Fault is why a run stopped.
type Fault struct {
	Name, Message string
	// Frames is the stack of the goroutine at fault, innermost first.
	Frames []runtime.Frame
	// Abandoned says that the cell is inside a call which could not be stopped.
	Abandoned bool
}

func newFault(name, message string) *Fault {
	return &Fault{Name: name, Message: message, Frames: callers()}
}

func callers() []runtime.Frame {
	counters := make([]uintptr, 200)
	var frames []runtime.Frame
	for iterator, more := runtime.CallersFrames(counters[:runtime.Callers(2, counters)]), true; more; {
		var frame runtime.Frame
		frame, more = iterator.Next()
		frames = append(frames, frame)
	}
	return frames
}

// panicFault must be called while the panic's frames are still on the stack.
func panicFault(value any) *Fault {
	switch value := value.(type) {
	case bridge.Failure, bridge.Broken:
		return newFault("Error", fmt.Sprint(value))
	case error:
		t := reflect.TypeOf(value)
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if symbols.Ours(t.PkgPath()) { // our libraries' way to refuse a mistake in a chain of calls
			return newFault("Error", fmt.Sprint(value))
		}
		return newFault("Panic", fmt.Sprint(value))
	case string:
		return newFault("Panic", value)
	}
	content, err := display.Of(value) // unlike fmt, it survives cyclic values
	if err != nil {
		return newFault("Panic", fmt.Sprintf("a value of type %T", value))
	}
	return newFault("Panic", content.Text())
}
