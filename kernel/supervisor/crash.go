package supervisor

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/engine/source"
)

var (
	causeLine = regexp.MustCompile(`(?m)^(?:panic: |fatal error: |SIG[A-Z]+: ).*`)
	cellFrame = regexp.MustCompile(`\t(` + source.FilePrefix + `\w+):(\d+)`)
)

// crashReport says why a worker died, where, and what went with it.
func crashReport(state *os.ProcessState, lastWords string, counts map[string]int, variables []string) *cell.Failure {
	cause := source.StripSuffixes(causeLine.FindString(lastWords))
	if status, ok := state.Sys().(syscall.WaitStatus); cause == "" && ok && status.Signal() == syscall.SIGKILL {
		cause = "it was killed, most likely for using too much memory"
	} else if cause == "" {
		cause = strings.TrimSpace(state.String() + " " + strings.SplitN(lastWords, "\n", 2)[0])
	}
	lines := []string{"Crash: the process that runs cells ended: " + cause}
	// The goroutine at fault is the first in the report.
	_, stacks, _ := strings.Cut(lastWords, "\ngoroutine ")
	culprit, _, _ := strings.Cut(stacks, "\n\n")
	if frame := cellFrame.FindStringSubmatch(culprit); frame != nil {
		lines = append(lines, fmt.Sprintf("  at cell %d, line %s", counts[frame[1]], frame[2]))
	}
	lost := "No variables were lost."
	if len(variables) > 0 {
		lost = "These variables are lost; run their cells again: " + strings.Join(variables, ", ") + "."
	}
	lines = append(lines, lost, "Imports, constants, types and functions are restored.")
	return &cell.Failure{Name: "Crash", Message: cause + ". " + lost, Traceback: lines}
}
