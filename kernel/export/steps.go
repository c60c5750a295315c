package export

import (
	"fmt"
	"go/ast"
	"slices"
	"strconv"
	"strings"

	"github.com/sheen-lab/sheen/kernel/engine/scope"
	"github.com/sheen-lab/sheen/kernel/engine/shell"
	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/kernel/engine/timing"
	"github.com/sheen-lab/sheen/kernel/magic"
)

// addSteps translates the Go and the magics of a cell. Only its last step shows a value.
func (x *exporter) addSteps(into *block, steps []magic.Step, page *layout, last bool) (err error) {
	for i, step := range steps {
		shows := last && i == len(steps)-1
		if step.Name != magic.Go {
			into.say(page.commentsBefore(step.Start))
		}
		switch step.Name {
		case magic.Go:
			step.Go.Quiet = step.Go.Quiet || !shows
			err = x.addGo(into, step.Go, page.until(step.End))
		case "time":
			began, clock := x.newName("began", invented), x.pkg("time")
			into.say(fmt.Sprintf("%s := %s.Now()", began, clock))
			err = x.addSteps(into, step.Body, page, shows)
			into.say(fmt.Sprintf(`%s.Println("Wall time:", %s.Since(%s))`, x.pkg("fmt"), clock, began))
		case "prun", "profile":
			into.say(comment("%" + step.Name))
			err = x.addSteps(into, step.Body, page, shows)
		case "timeit":
			err = x.addTimeit(into, step, page)
		default:
			into.say(x.command(step))
		}
		if err != nil {
			return err
		}
	}
	if last {
		into.say(page.commentsBefore(len(x.cell.Source)))
	}
	return nil
}

// addTimeit runs what the kernel times, since later cells may need what that does.
func (x *exporter) addTimeit(into *block, step magic.Step, page *layout) error {
	page.commentsBefore(step.End)
	at := source.PositionOf(x.cell.Source, step.Start)
	trial, err := timing.NewTrial(step, at)
	if err != nil {
		return compileError{refusal(at, "%v", err)}
	}
	into.say(comment("%timeit " + step.Text))
	if err := x.addGo(into, trial.Setup, page.until(step.End)); err != nil {
		return err
	}
	change, err := x.catalog.Apply(x.world, trial.Timed)
	if err != nil {
		return compileError{err}
	}
	loop := fmt.Sprintf("%sfor range %d {\n", source.Directive(at), trial.Planned())
	for i, text := range trial.Timed.Statements {
		if statement, ok := change.Run.Statements[i].(*ast.ExprStmt); ok && !change.Run.DropsError(statement) {
			if results := len(change.Run.Results(statement.X)); results > 0 {
				loop += strings.Repeat("_, ", results-1) + "_ = "
			}
		}
		loop += text + "\n"
	}
	return x.addGo(into, &source.Cell{Statements: []string{loop + "}"}}, page.until(step.End))
}

// command translates a step that takes no code.
func (x *exporter) command(step magic.Step) string {
	printLine := func(value string) string { return x.pkg("fmt") + ".Println(" + value + ")" }
	switch step.Name {
	case magic.Shell, "bash":
		return fmt.Sprintf("%s(%q, %s)", x.helper("shell"), step.Name, quote(step.Text))
	case "cd":
		return x.helper("cd") + "(" + x.folder(step.Text) + ")"
	case "pwd":
		return printLine(x.must(1) + "(" + x.pkg("os") + ".Getwd())")
	case "env":
		if variable, value, said, ok := shell.Setting(step.Text); ok {
			return fmt.Sprintf("%s(%s.Setenv(%q, %s))\n%s", x.must(0), x.pkg("os"), variable, quote(value), printLine(quote(said)))
		} else if step.Text != "" {
			return printLine(fmt.Sprintf("%s(%q)", x.helper("env"), step.Text))
		}
	case "reset":
		x.world = x.catalog.Reset(x.world).World
	}
	return comment(x.cell.Source[step.Start:step.End])
}

// folder returns an expression for the argument of %cd.
func (x *exporter) folder(argument string) string {
	folder := shell.Folder(argument)
	below, atHome := strings.CutPrefix(folder+"/", "~/")
	switch {
	case argument == "-":
		return x.helper("env") + `("OLDPWD")`
	case !atHome:
		return quote(folder)
	case below == "":
		return x.helper("env") + `("HOME")`
	}
	return x.helper("env") + `("HOME") + ` + quote(folder[1:])
}

func quote(text string) string {
	if strings.ContainsAny(text, "\"\\\n") && strconv.CanBackquote(strings.ReplaceAll(text, "\n", "")) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}

// addGo translates a stretch of Go.
func (x *exporter) addGo(into *block, cell *source.Cell, page *layout) error {
	for _, imported := range cell.Imports {
		prebound, err := x.prepare(imported.Path)
		if err != nil {
			return compileError{refusal(imported.Position, "%v", err)}
		}
		if imported.Name == "_" || !prebound {
			x.effects[imported.Path] = true
		}
	}
	change, err := x.catalog.Apply(x.world, cell)
	if err != nil {
		return compileError{err}
	}
	before := x.world
	x.world = change.World
	notes := page.annotate(change, source.FileName(x.cell.Source))
	if err := x.declare(into, change, notes); err != nil {
		return err
	}
	if change.Run != nil {
		if err := x.addStatements(into, before, change, notes); err != nil {
			return err
		}
	}
	into.say(page.commentsBefore(page.end))
	return nil
}

func (x *exporter) addStatements(cell *block, before *scope.World, change *scope.Change, notes map[ast.Node]note) error {
	into, run := cell, x.newCopier(change.Run, change)
	defers, returns := false, false
	labels := source.Set{}
	for _, statement := range change.Run.Statements {
		ast.Inspect(statement, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.DeferStmt:
				defers = true
			case *ast.ReturnStmt:
				returns = true
			case *ast.LabeledStmt:
				labels[node.Label.Name] = true
			}
			return !scope.IsFunction(node)
		})
	}
	clashes := false
	for label := range labels {
		clashes, x.labels[label] = clashes || x.labels[label], true
	}
	if defers || returns || clashes {
		into = cell.nest("func() {", "}()")
	}
	for _, define := range change.Defines {
		// Later cells were checked for the new type, but would find the old one if it is not reached.
		if old := before.Variables[define.Variable.Name()]; (returns || x.cell.MayFail) && old != "" && old != define.Type {
			return refusal(change.Run.Fset.Position(define.Variable.Pos()), "%s changes its type in a cell that may end early, so "+
				"its type afterwards is not known; give it a new name", source.StripSuffixes(define.Variable.Name()))
		}
		run.defined[define.Variable] = x.slotOf(change.Run, define.Variable).newVariable(x, change.Run.Fset.Position(define.Variable.Pos()))
	}
	for _, index := range change.Order() {
		statement := change.Run.Statements[index]
		into.add(run.statement(statement, notes[statement]))
		if err := x.advance(into, change, index, run.facts); err != nil {
			return err
		}
	}
	did := x.ran.include(run.facts)
	if did.exits && x.cell.MayFail {
		return refusal(change.Run.Fset.Position(change.Run.Statements[0].Pos()), "this cell is allowed to fail, and may call os.Exit or "+
			"log.Fatal, after which a program cannot go on; panic instead")
	}
	if did.updates {
		cell.say(x.helper("showUpdates") + "()")
	}
	if did.polls { // an interrupt that a cell deals with still ends the run
		cell.say(x.must(0) + "(" + x.helper("ctx") + ".Err())")
	}
	return nil
}

// advance lets functions follow the variables that a statement of a staged cell has made.
func (x *exporter) advance(into *block, change *scope.Change, statement int, soFar *facts) error {
	for _, define := range slices.DeleteFunc(slices.Clone(change.Defines), func(d scope.Define) bool { return !change.Staged || d.Statement != statement }) {
		x.ran.include(soFar)
		next, err := x.catalog.Advance(x.world, define)
		if next != nil && err == nil {
			x.world = next.World
			err = x.declare(into, next, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
