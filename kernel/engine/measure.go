package engine

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/engine/bridge"
	"github.com/sheen-lab/sheen/kernel/engine/control"
	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/kernel/engine/timing"
	"github.com/sheen-lab/sheen/kernel/magic"
)

// do runs statements, and adds their time to what the cell has spent.
func (current *execution) do(body func()) *control.Fault {
	spent := make(chan timing.Usage, 1)
	fault := current.run.Do(func() {
		began := timing.Now()
		body()
		spent <- timing.Now().Minus(began)
	})
	select {
	case usage := <-spent:
		current.spent = current.spent.Plus(usage)
	default: // they were stopped
	}
	return fault
}

func (e *Engine) time(current *execution, step magic.Step, shows bool) *cell.Failure {
	before := current.spent
	failure := e.perform(current, step.Body, shows)
	if failure == nil {
		fmt.Println(current.spent.Minus(before))
	}
	return failure
}

// profile also reports on code that was interrupted, since that is how one finds what is slow.
func (e *Engine) profile(current *execution, step magic.Step, shows bool) (failure *cell.Failure) {
	defer func(before bool) { current.mustCompile = before }(current.mustCompile)
	current.mustCompile = true // the interpreter's stack has no lines of cells
	described := map[token.Position][2]string{}
	report, err := timing.Profile(func() { failure = e.perform(current, step.Body, shows) }, func(at token.Position) (line, function string) {
		if _, ok := described[at]; !ok {
			where, text, _ := e.locate(at)
			described[at] = [2]string{fmt.Sprintf("%s:  %.80s", where, strings.TrimSpace(text)), e.functionAt(at)}
		}
		return described[at][0], described[at][1]
	})
	if err != nil {
		return e.describeStep(current, step, err)
	}
	if failure == nil || failure.Name == control.Interrupted {
		fmt.Println(strings.TrimSpace(report))
	}
	return failure
}

// functionAt names the declared function that holds a line, or else its cell.
func (e *Engine) functionAt(at token.Position) string {
	var names []string
	for name, decl := range e.world.Decls {
		if first := decl.Position; (decl.Kind == source.Func || decl.Kind == source.Method) &&
			first.Filename == at.Filename && first.Line <= at.Line && at.Line <= first.Line+strings.Count(decl.Text, "\n") {
			names = append(names, e.world.Called(name))
		}
	}
	if names == nil {
		return fmt.Sprint("cell ", e.source(at.Filename).Count)
	}
	return slices.Min(names)
}

func (e *Engine) timeit(current *execution, step magic.Step) *cell.Failure {
	trial, err := timing.NewTrial(step, lineOf(current.request.Code, step.Start))
	if err != nil {
		return e.describeStep(current, step, err)
	}
	if failure := e.runGo(current, trial.Setup); failure != nil {
		return failure
	}
	change, err := e.catalog.Apply(e.world, trial.Timed)
	if err != nil {
		return e.describe(err)
	}
	bridge.Laps = trial.Laps
	failure := e.runGo(current, &source.Cell{Statements: []string{timedLoop(change.Run, trial.Timed.Statements)}})
	if failure == nil {
		fmt.Println(trial.Stopwatch)
	}
	return failure
}

// timedLoop returns a loop around statements, in which the compiler must compute every value
// although nothing uses it.
func timedLoop(checked *scope.Checked, statements []string) string {
	bridged, body := source.Alias(scope.BridgePath), ""
	keep := func(name string) string {
		return source.Nowhere + source.Alias("runtime") + ".KeepAlive(" + name + ");"
	}
	for i, text := range statements {
		expression, _ := checked.Statements[i].(*ast.ExprStmt)
		if expression == nil || len(checked.Results(expression.X)) == 0 {
			body += text + "\n"
			for _, name := range source.DeclaredNames(checked.Statements[i]) {
				if name.Name != "_" {
					body += keep(source.StripSuffixes(name.Name))
				}
			}
			continue
		}
		var results []string
		uses := ""
		for n := range checked.Results(expression.X) {
			results = append(results, fmt.Sprint(source.Mark, "t", n))
			uses += keep(results[n])
		}
		if checked.DropsError(expression) {
			uses += checked.Directive(expression.Pos()) + bridged + ".Must0(" + results[len(results)-1] + ");"
		}
		body += "{" + strings.Join(results, ", ") + " := " + text + "\n" + uses + "}\n"
	}
	return fmt.Sprintf("%sfor %[2]s := %[3]s.Laps(); %[2]s > 0; %[2]s = %[3]s.Laps() { for range %[2]s {%[4]s%[1]s}}",
		source.Nowhere, source.Mark+"laps", bridged, body)
}
