package prokott

import (
	"fmt"
	"runtime"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// attempt returns the error of f, or the one with which it panicked, as the verbs of tables and image sets do.
func attempt(f func() error) (err error) {
	defer func() {
		cause := recover()
		mistake, isError := cause.(error)
		if _, isBug := cause.(runtime.Error); isError && !isBug {
			err = fmt.Errorf("prokott: %w", mistake)
		} else if cause != nil {
			panic(cause)
		}
	}()
	return f()
}

// try is [attempt] for verbs that give a table.
func try(verbs func() *table.Table) (result *table.Table, err error) {
	err = attempt(func() error { result = verbs(); return nil })
	return result, err
}
