package engine

import (
	"errors"
	"fmt"
	"go/token"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/engine/control"
	"github.com/sheen-lab/sheen/kernel/engine/interpret"
	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/kernel/kit"
)

const (
	maxErrors = 10
	maxFrames = 12
	maxWidth  = 200 // characters quoted of a line
)

func (e *Engine) source(file string) Source {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.cells[file]
}

// locate says where a position is, and returns its line and the text before it.
func (e *Engine) locate(at token.Position) (where, line, before string) {
	from := e.source(at.Filename)
	lines := strings.Split(from.Code, "\n")
	line = strings.TrimRight(lines[min(max(at.Line, 1), len(lines))-1], "\r")
	where = fmt.Sprintf("cell %d, line %d", from.Count, at.Line)
	if at.Column > 0 {
		before = line[:min(at.Column-1, len(line))]
		where += fmt.Sprint(", column ", utf8.RuneCountInString(before)+1)
	}
	return where, line, before
}

func quoted(line string) string { return fmt.Sprintf("    %.*s", maxWidth, line) }

var notTab = regexp.MustCompile(`[^\t]`)

// describe reports why a cell could not be made ready to run.
func (e *Engine) describe(err error) *cell.Failure {
	faults, ok := errors.AsType[source.Errors](err)
	if !ok {
		faults = e.compilerFaults(err)
	}
	if faults == nil {
		message := e.catalog.Readable(err.Error())
		return &cell.Failure{Name: "KernelError", Message: message, Traceback: strings.Split("The cell could not be run: "+message, "\n")}
	}
	failure := &cell.Failure{Name: "CompileError"}
	for _, fault := range faults[:min(len(faults), maxErrors)] {
		fault.Message = citedPosition.ReplaceAllStringFunc(fault.Message, func(cited string) string {
			match := citedPosition.FindStringSubmatch(cited)
			return fmt.Sprintf("cell %d, line %s", e.source(match[1]).Count, match[2])
		})
		lines := []string{fault.Message}
		if fault.Position.IsValid() {
			where, line, before := e.locate(fault.Position)
			lines = []string{where + ": " + fault.Message, quoted(line)}
			if utf8.RuneCountInString(before) < maxWidth {
				lines = append(lines, quoted(notTab.ReplaceAllString(before, " ")+"^"))
			}
		}
		failure.Traceback = append(failure.Traceback, lines...)
	}
	if failure.Message = failure.Traceback[0]; len(faults) > maxErrors {
		failure.Traceback = append(failure.Traceback, fmt.Sprintf("and %d more errors", len(faults)-maxErrors))
	}
	failure.Traceback = append(failure.Traceback, e.cures(faults[:min(len(faults), maxErrors)])...)
	return failure
}

var (
	citedPosition = regexp.MustCompile(`(` + source.FilePrefix + `\w+):(\d+)(?::\d+)?`)
	compilerLine  = regexp.MustCompile(`(?m)^` + citedPosition.String() + `: (.*)$`)
)

// compilerFaults finds the few errors that the compiler sees and the checker does not.
func (e *Engine) compilerFaults(err error) (faults source.Errors) {
	if failed, ok := errors.AsType[*kit.ToolError](err); ok {
		for _, match := range compilerLine.FindAllStringSubmatch(failed.Output, -1) {
			line, _ := strconv.Atoi(match[2])
			message := e.catalog.Readable(source.StripSuffixes(match[3]))
			faults = append(faults, source.Error{Position: token.Position{Filename: match[1], Line: line, Column: 1}, Message: message})
		}
	}
	return faults
}

// describeFault reports why a running cell stopped, with the lines of cells that led there.
func (e *Engine) describeFault(fault *control.Fault, script *interpret.Script) *cell.Failure {
	var places []token.Position
	interpreted := false
	for _, frame := range fault.Frames {
		if strings.HasPrefix(frame.File, source.FilePrefix) {
			places = append(places, token.Position{Filename: frame.File, Line: frame.Line})
		}
		interpreted = interpreted || strings.Contains(frame.Function, "yaegi/interp.")
	}
	if script != nil && (interpreted || len(places) == 0) && script.Position().Line > 0 {
		places = append(places, token.Position{Filename: script.Position().Filename, Line: script.Position().Line})
	}
	message := source.StripSuffixes(fault.Message) // a few of the runtime's errors name symbols
	failure := &cell.Failure{Name: fault.Name, Message: message, Traceback: strings.Split(fault.Name+": "+message, "\n")}
	places = slices.Compact(places)
	for _, place := range places[:min(len(places), maxFrames)] {
		where, line, _ := e.locate(place)
		failure.Traceback = append(failure.Traceback, "  at "+where, quoted(strings.TrimSpace(line)))
	}
	failure.Traceback = append(failure.Traceback, pathCures(message)...)
	if fault.Abandoned && fault.Name == control.Interrupted {
		failure.Traceback = append(failure.Traceback, "The cell was in a call that cannot be stopped. It goes on in the background, "+
			"and may still change what was passed to it; its result will be dropped.")
	}
	return failure
}

// reportLate tells of a goroutine that failed after its cell had ended.
func (e *Engine) reportLate(fault *control.Fault) {
	fmt.Fprintln(os.Stderr, strings.Join(e.describeFault(fault, nil).Traceback, "\n"))
}

func (e *Engine) notify(notices source.Errors) {
	for _, notice := range notices {
		notice.Position.Column = 0
		where, _, _ := e.locate(notice.Position)
		fmt.Fprintf(os.Stderr, "Note: %s: %s\n", where, notice.Message)
	}
}
