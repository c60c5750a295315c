package timing

import (
	"bytes"
	"cmp"
	"fmt"
	"go/token"
	"maps"
	"path"
	"regexp"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/google/pprof/profile"
	"github.com/sheen-lab/sheen/kernel/engine/source"
	"github.com/sheen-lab/sheen/stdlib/symbols"
)

const shownRows = 12

// A Locator describes a line of a cell, and names the function that it is in.
type Locator func(token.Position) (line, function string)

// Profile samples the CPU while work runs, and returns a report.
func Profile(work func(), locate Locator) (string, error) {
	var encoded bytes.Buffer
	if err := pprof.StartCPUProfile(&encoded); err != nil {
		return "", err
	}
	func() {
		defer pprof.StopCPUProfile()
		work()
	}()
	samples, err := profile.Parse(&encoded)
	if err != nil {
		return "", err
	}
	lines, functions := tally{}, tally{}
	var total time.Duration
	for _, sample := range samples.Sample {
		inLines, inFunctions := stackOf(sample, locate)
		if len(inFunctions) > 0 {
			spent := time.Duration(sample.Value[len(sample.Value)-1])
			total += spent
			lines.add(inLines, spent)
			functions.add(inFunctions, spent)
		}
	}
	period := format(time.Duration(samples.Period).Seconds())
	if total == 0 {
		return "The code used too little CPU time to be sampled, which is done every " + period + ".", nil
	}
	return fmt.Sprintf("%s of CPU time, sampled every %s. Total includes what is called.\n", format(total.Seconds()), period) +
		lines.table("line", total) + functions.table("function", total), nil
}

var (
	// What the compiler adds to the names of instances, literals and wrappers.
	decoration = regexp.MustCompile(`\[.*\]|(\.(func|gowrap|deferwrap)\d+|-range\d+|-fm).*`)
	machinery  = regexp.MustCompile(`^` + regexp.QuoteMeta(symbols.Module) + `/kernel/|^runtime\.(goexit|asyncPreempt)|` + source.Mark)
)

// stackOf returns the cells' lines and the functions that a sample was in, the innermost first.
// There are none if it is of the kernel's own work.
func stackOf(sample *profile.Sample, locate Locator) (lines, functions []string) {
	for _, location := range sample.Location {
		for _, frame := range location.Line {
			name, file := decoration.ReplaceAllString(frame.Function.Name, ""), frame.Function.Filename
			switch {
			case name == "runtime.gcBgMarkWorker":
				return nil, []string{"the garbage collector"}
			case strings.HasPrefix(file, source.FilePrefix):
				line, function := locate(token.Position{Filename: file, Line: int(frame.Line)})
				lines, functions = append(lines, line), append(functions, function)
			case !machinery.MatchString(name) && strings.Contains(file, ".") && !strings.HasPrefix(file, "/generated"):
				functions = append(functions, path.Base(strings.ReplaceAll(name, "/v2.", ".")))
			}
		}
	}
	if len(lines) == 0 && sample.Label["sheen"] == nil {
		return nil, nil
	}
	return lines, functions
}

type share struct{ self, total time.Duration }

// A tally is the time spent in each line or function.
type tally map[string]share

func (t tally) add(stack []string, spent time.Duration) {
	for i, name := range stack {
		if share := t[name]; !slices.Contains(stack[:i], name) { // recursion counts once
			if share.total += spent; i == 0 {
				share.self += spent
			}
			t[name] = share
		}
	}
}

// table lists the rows that are highest in either column.
func (t tally) table(heading string, whole time.Duration) string {
	ranked := func(by func(share) time.Duration) []string {
		return slices.SortedFunc(maps.Keys(t), func(a, b string) int { return cmp.Or(cmp.Compare(by(t[b]), by(t[a])), cmp.Compare(a, b)) })
	}
	busiest := ranked(func(s share) time.Duration { return s.self })[:min(len(t), shownRows)]
	text := fmt.Sprintf("\n%6s %6s  %s\n", "total", "self", heading)
	for i, name := range ranked(func(s share) time.Duration { return s.total }) {
		if i < shownRows || t[name].self > 0 && slices.Contains(busiest, name) {
			text += fmt.Sprintf("%5.1f%% %5.1f%%  %s\n", 100*float64(t[name].total)/float64(whole), 100*float64(t[name].self)/float64(whole), name)
		}
	}
	return text
}
