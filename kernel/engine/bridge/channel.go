package bridge

// Cells use channels through these, so that an interrupt ends a goroutine that is waiting. Left
// to wait, it would take a value meant for a later cell.

// Receive is <-c.
func Receive[T any](c <-chan T) T {
	value, _ := ReceiveOK(c)
	return value
}

// ReceiveOK is value, ok := <-c.
func ReceiveOK[T any](c <-chan T) (value T, ok bool) {
	select {
	case value, ok = <-c:
		return Woke2(value, ok)
	default:
	}
	select {
	case value, ok = <-c:
	case <-Stopped():
		Ended()
	}
	return Woke2(value, ok)
}

// Values is range c.
func Values[T any](c <-chan T) func(func(T) bool) {
	return func(yield func(T) bool) {
		for {
			if value, ok := ReceiveOK(c); !ok || !yield(value) {
				return
			}
		}
	}
}

// A Sender takes its type from the channel alone, so that values convert as in a send statement.
type Sender[T any] struct{ c chan<- T }

// To begins c <- value.
func To[T any](c chan<- T) Sender[T] { return Sender[T]{c} }

// Send completes c <- value.
func (s Sender[T]) Send(value T) {
	select {
	case s.c <- value:
		return
	default:
	}
	select {
	case s.c <- value:
	case <-Stopped():
		Ended()
	}
	Woke1(0)
}
