package notebook

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/stdlib/display"
)

type printer struct {
	stdout, stderr io.Writer

	mu      sync.Mutex
	updates []cell.Output // the latest of each display, not yet printed
}

// Print returns a Sink that writes the plain-text form of each output. A display that is
// updated is printed when it appears, and again as it stands when the cell ends. Help,
// progress bars and status lines go to stderr.
func Print(stdout, stderr io.Writer) Sink { return &printer{stdout: stdout, stderr: stderr} }

func (p *printer) Begin(Cell, int) {}

func (p *printer) Output(output cell.Output) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch output.Kind {
	case cell.Stdout:
		_, err = io.WriteString(p.stdout, output.Text)
	case cell.Stderr:
		_, err = io.WriteString(p.stderr, output.Text)
	case cell.Clear: // what is printed stays
	case cell.Update:
		p.updates = slices.DeleteFunc(p.updates, func(o cell.Output) bool { return o.DisplayID == output.DisplayID })
		p.updates = append(p.updates, output)
	default:
		err = p.show(output)
	}
	return err
}

func (p *printer) show(output cell.Output) error {
	to := p.stdout
	if output.DisplayID != "" && output.Content.Text() == "" { // a place that is still empty takes no line
		return nil
	} else if output.Kind == cell.Help || strings.HasPrefix(output.DisplayID, display.StatusPrefix) {
		to = p.stderr
	}
	_, err := fmt.Fprintln(to, strings.TrimSuffix(output.Content.Text(), "\n"))
	return err
}

func (p *printer) End(failure *cell.Failure, tolerated bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, update := range p.updates {
		_ = p.show(update) // a broken stdout stops the run at the next output
	}
	p.updates = nil
	if failure != nil && tolerated { // any other is the run's error
		_, _ = fmt.Fprintln(p.stderr, traceback(failure))
	}
}

func (p *printer) Close() { p.End(nil, false) }
