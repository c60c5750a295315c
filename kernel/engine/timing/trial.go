package timing

import (
	"errors"
	"fmt"
	"go/token"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/kernel/magic"
)

// A Trial is what a %timeit asks for.
type Trial struct {
	*Stopwatch
	// Setup runs once, and Timed, which has only statements, in a loop.
	Setup, Timed *source.Cell
}

// NewTrial reads a %timeit that begins at a position.
func NewTrial(step magic.Step, at token.Position) (Trial, error) {
	stopwatch, err := newStopwatch(step.Text)
	if err != nil {
		return Trial{}, err
	}
	if len(step.Body) != 1 || step.Body[0].Name != magic.Go || len(step.Body[0].Go.Statements) == 0 {
		return Trial{}, errors.New("%timeit needs statements of Go, and takes no commands or magics")
	}
	code := step.Body[0].Go
	setup, timed := &source.Cell{Imports: code.Imports, Decls: code.Decls, Quiet: true}, code.Statements
	// As in IPython, what shares the line of %%timeit prepares for the rest.
	for step.Whole && len(timed) > 1 && strings.HasPrefix(timed[0], fmt.Sprintf("/*line %s:%d:", at.Filename, at.Line)) {
		setup.Statements, timed = append(setup.Statements, timed[0]), timed[1:]
	}
	return Trial{stopwatch, setup, &source.Cell{Statements: timed, Quiet: code.Quiet}}, nil
}
