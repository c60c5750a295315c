// Package bridge is what compiled cells call to reach the kernel. Each cell links it again, so it
// imports nothing, and leaves the real work to hooks that the kernel sets.
package bridge

import "unsafe"

// Pointer lets generated code read [Slots] without an import of its own.
type Pointer = unsafe.Pointer

// Slots hold the address of each variable of the notebook, and the current body of each function.
var Slots [1 << 16]Pointer

// Versions hold, for the slot of each function, the version of the form that may be inlined.
var Versions [len(Slots)]uint64

// Flags that generated code tests, so that it pays one load and a branch while nothing is wrong.
var (
	Attention uint32 // some goroutine must stop: call Poll
	Stopping  uint32 // some goroutine of a stopped cell may yet wake: call Poll after what can block
	Retyped   uint32 // some type has been replaced by a later version of itself: call As
)

// Hooks into the kernel.
var (
	// Poll ends the calling goroutine if its cell was stopped or its stack is too deep.
	Poll func()
	// Stopped returns a channel that is closed when Poll would end the calling goroutine.
	Stopped func() <-chan struct{}
	// Ended is Stopped for a goroutine that has to give up at once: it does not return.
	Ended func()
	// Acquired calls release before Poll, if Poll is about to end the calling goroutine.
	Acquired func(release func())
	// Go starts a goroutine whose panic is an error of the cell.
	Go func(func())
	// Guard prepares a function that a library will run in a goroutine, as Go does.
	Guard func(func()) func()
	// Unguarded reports whether a panic in the calling goroutine would end the process.
	Unguarded func() bool
	// Rescue makes a recovered value, unless it is nil, the cell's error, and ends the goroutine.
	Rescue func(value any)
	// Context returns the calling cell's context.Context.
	Context func() any
	// Define says that the cell's nth variable now exists, at pointer.
	Define func(n int, pointer any)
	// Show receives the value of the cell's last expression.
	Show func(values ...any)
	// Retag returns the first word of an interface value, changed to the version of its type that
	// cases lists among its parameters, or else to the latest. static points to the interface type.
	Retag func(word uintptr, static, cases any) uintptr
	// Laps returns how many more times %timeit wants its statements run, which at last is 0.
	Laps func() int
	// StandIns replace library functions that would end or stall the kernel; see control.
	StandIns map[string]any
)

// Failure is the panic with which an error stops a cell.
type Failure struct{ Err error }

func (f Failure) Error() string { return f.Err.Error() }

// Broken is the panic of a function that a redefinition has left unable to compile.
type Broken string

func (b Broken) Error() string { return string(b) }

// Must0 stops the cell if err is not nil.
func Must0(err error) {
	if err != nil {
		panic(Failure{err})
	}
}

// Must1 returns a, or stops the cell.
func Must1[A any](a A, err error) A {
	Must0(err)
	return a
}

// Must2 returns a and b, or stops the cell.
func Must2[A, B any](a A, b B, err error) (A, B) {
	Must0(err)
	return a, b
}

// Must3 returns a, b and c, or stops the cell.
func Must3[A, B, C any](a A, b B, c C, err error) (A, B, C) {
	Must0(err)
	return a, b, c
}

// Woke1 passes on the result of a call that may have blocked, unless the cell was stopped
// meanwhile.
func Woke1[A any](a A) A {
	if Stopping != 0 {
		Poll()
	}
	return a
}

// Woke2 is Woke1 for two results.
func Woke2[A, B any](a A, b B) (A, B) { return Woke1(a), b }

// Woke3 is Woke1 for three results.
func Woke3[A, B, C any](a A, b B, c C) (A, B, C) { return Woke1(a), b, c }

// Woke4 is Woke1 for four results.
func Woke4[A, B, C, D any](a A, b B, c C, d D) (A, B, C, D) { return Woke1(a), b, c, d }

// As returns v with its dynamic type as Retag says.
func As[I any](v I, cases any) I {
	word := (*uintptr)(unsafe.Pointer(&v))
	*word = Retag(*word, (*I)(nil), cases)
	return v
}

// Like returns storage as a pointer like the first, for types that source cannot name.
func Like[T any](_ *T, storage Pointer) *T { return (*T)(storage) }
