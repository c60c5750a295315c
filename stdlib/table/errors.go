package table

import "fmt"

// An Error is a mistake in a call, such as a misspelt column. Verbs panic with it.
type Error struct{ message string }

func (e *Error) Error() string { return "table: " + e.message }

func fail(format string, args ...any) { panic(&Error{fmt.Sprintf(format, args...)}) }

// Try calls f and returns its error, or the [*Error] with which a verb inside it panicked.
func Try(f func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Error:
			err = cause
		default:
			panic(cause)
		}
	}()
	return f()
}
