package engine

import (
	"errors"
	"fmt"
	"go/token"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/engine/assist"
	"github.com/sheen-lab/sheen/kernel/engine/control"
	"github.com/sheen-lab/sheen/kernel/engine/shell"
	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/kernel/engine/timing"
	"github.com/sheen-lab/sheen/kernel/magic"
	"github.com/sheen-lab/sheen/stdlib/display"
)

// perform runs steps until one fails. Only the cell's last shows its value.
func (e *Engine) perform(current *execution, steps []magic.Step, last bool) (failure *cell.Failure) {
	for i, step := range steps {
		if i > 0 && current.run.Fault() != nil { // interrupted between steps
			return e.describeStep(current, step, nil)
		}
		shows := last && i == len(steps)-1
		switch step.Name {
		case magic.Go:
			step.Go.Quiet = step.Go.Quiet || !shows
			failure = e.runGo(current, step.Go)
		case "time":
			failure = e.time(current, step, shows)
		case "timeit":
			failure = e.timeit(current, step)
		case "prun", "profile":
			failure = e.profile(current, step, shows)
		default:
			text, err := e.command(current, step)
			if failure = e.describeStep(current, step, err); failure == nil && text != "" {
				fmt.Println(text)
			}
		}
		if failure != nil {
			return failure
		}
	}
	return nil
}

// describeStep reports why a step that is not Go failed, or returns nil if it did not.
func (e *Engine) describeStep(current *execution, step magic.Step, err error) *cell.Failure {
	fault := current.run.Fault()
	if fault == nil && err == nil {
		return nil
	} else if fault == nil {
		fault = &control.Fault{Name: "Error", Message: err.Error()}
	}
	failure := e.describeFault(fault, nil)
	where, line, _ := e.locate(lineOf(current.request.Code, step.Start))
	failure.Traceback = append(failure.Traceback, "  at "+where, quoted(strings.TrimSpace(line)))
	return failure
}

// command does a step that takes no code, and returns what it has to print.
func (e *Engine) command(current *execution, step magic.Step) (text string, err error) {
	switch step.Name {
	case magic.Shell, "bash":
		began := timing.Now()
		err = shell.Run(current.run.Context(), step.Name, step.Text)
		current.spent = current.spent.Plus(timing.Now().Minus(began))
	case magic.Help:
		help := ""
		if e.consult(func(notebook assist.Notebook) { help, err = notebook.Explain(step) }); err == nil {
			e.config.Output(cell.Output{Kind: cell.Help, Content: display.Text(help)})
		}
	case "who", "whos":
		text = e.who(step.Name == "whos")
	case "reset":
		err = e.reset(step.Text)
	case "cd":
		defer e.rememberShell()
		return shell.ChangeFolder(step.Text)
	case "env":
		defer e.rememberShell()
		return shell.Environment(step.Text)
	case "pwd":
		return os.Getwd()
	case "replay":
		err = e.replay(step.Text)
	case "clear":
		e.config.Output(cell.Output{Kind: cell.Clear})
	}
	return text, err
}

var cellRange = regexp.MustCompile(`^(?:(\d{1,9})(-(\d{1,9})?)?)?$`)

func (e *Engine) replay(cells string) error {
	match := cellRange.FindStringSubmatch(cells)
	if match == nil {
		return errors.New("%replay takes a cell's number, a range such as 3-7 or 3-, or nothing")
	}
	first, _ := strconv.Atoi(match[1]) // none is 0
	last, err := strconv.Atoi(match[3])
	if match[1] != "" && match[2] == "" {
		last = first
	} else if err != nil {
		last = math.MaxInt
	}
	e.config.Output(cell.Output{Kind: cell.Replay, First: first, Last: last})
	return nil
}

func (e *Engine) rememberShell() {
	e.shell, e.remembered = shell.Current(), nil
	e.remember()
}

func (e *Engine) who(withTypes bool) string {
	declared := e.world.Declared()
	if len(declared) == 0 {
		return "Nothing is declared."
	}
	var names []string
	var rows strings.Builder
	aligned := tabwriter.NewWriter(&rows, 0, 0, 2, ' ', 0)
	for _, choice := range declared {
		names = append(names, choice.Name)
		fmt.Fprintf(aligned, "%s\t%s\t%s\n", choice.Name, choice.Kind, e.catalog.TypeOf(e.world, choice.Name))
	}
	if !withTypes {
		return strings.Join(names, "  ")
	}
	_ = aligned.Flush() // a builder takes anything
	return strings.TrimSpace(rows.String())
}

func (e *Engine) reset(options string) error {
	if options != "" && options != "-f" {
		return errors.New("%reset forgets every name, and takes no argument but -f")
	}
	e.advancing.Lock()
	defer e.advancing.Unlock()
	defer e.publishTables()
	if err := e.declare(e.catalog.Reset(e.world)); err != nil {
		return err
	}
	// Functions can reach the variables that are left, so those are emptied and not freed.
	if e.releaseReplaced(); control.Goroutines() == 0 {
		e.mutex.Lock()
		defer e.mutex.Unlock()
		for _, pointer := range e.variables {
			pointer.Elem().SetZero()
		}
	}
	return nil
}

func lineOf(code string, offset int) token.Position {
	position := source.PositionOf(code, offset)
	position.Column = 0
	return position
}
