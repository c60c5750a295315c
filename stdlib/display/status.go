package display

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
)

// InNotebook reports whether pictures can be shown, and replaced in place.
func InNotebook() bool { return currentSink() != terminal{} }

// StatusPrefix begins the id under which a [Sink] gets a status line or a progress bar, neither of
// which is a result.
const StatusPrefix = "status-"

// A Status is a line of text that is rewritten in place. Outside a notebook it goes to standard
// error, and only if that is a terminal.
type Status struct {
	sink Sink
	id   string
}

// NewStatus shows a line.
func NewStatus(text string) *Status {
	s := &Status{rewritingSink(), StatusPrefix + rand.Text()}
	s.sink.Show(Text(text), s.id)
	return s
}

// Set replaces the line.
func (s *Status) Set(text string) { s.sink.Update(Text(text), s.id) }

// Finish replaces the line for the last time.
func (s *Status) Finish(text string) {
	s.Set(text)
	endLine(s.sink)
}

func rewritingSink() Sink {
	if sink := currentSink(); sink != (terminal{}) {
		return sink
	}
	if info, err := os.Stderr.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
		return statusLine{os.Stderr}
	}
	return statusLine{io.Discard}
}

func endLine(sink Sink) {
	if line, ok := sink.(statusLine); ok {
		fmt.Fprintln(line)
	}
}

// A statusLine rewrites the last line of a terminal.
type statusLine struct{ io.Writer }

func (l statusLine) Show(content Content, _ string) { fmt.Fprintf(l, "\r%s\x1b[K", content.Text()) }

func (l statusLine) Update(content Content, id string) { l.Show(content, id) }
