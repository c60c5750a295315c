// Package display shows values: richly under a notebook's cell, and as text in a terminal.
//
// A type chooses its look by implementing [Displayer]. The last expression of a cell is shown
// without any call; [Show] shows more, and [Live] shows something that changes.
package display

import (
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
)

// Content is one thing to show, in several forms, keyed by MIME type as Jupyter wants them.
// Binary forms are in base64. There is always a "text/plain" form.
type Content struct {
	Data     map[string]any `json:"data"`
	Metadata map[string]any `json:"metadata,omitempty"`
}

// Text returns the plain-text form.
func (c Content) Text() string {
	text, _ := c.Data["text/plain"].(string)
	return text
}

// Display makes a Content show as itself.
func (c Content) Display() (Content, error) { return c, nil }

// A Displayer knows how to show itself.
type Displayer interface {
	Display() (Content, error)
}

// A Sink is where shown content goes. Its methods may be called from any goroutine.
type Sink interface {
	// Show adds content. An id that is not empty lets Update replace it.
	Show(content Content, id string)
	Update(content Content, id string)
}

var sink atomic.Pointer[Sink]

// SetSink sends all later content to s and returns the sink it replaces. The kernel calls it;
// a plain program prints to the terminal.
func SetSink(s Sink) Sink {
	replaced := currentSink()
	sink.Store(&s)
	return replaced
}

func currentSink() Sink {
	if s := sink.Load(); s != nil {
		return *s
	}
	return terminal{}
}

type terminal struct{}

func (terminal) Show(content Content, id string) {
	if content.Text() != "" || id == "" { // a place that is still empty takes no line
		_, _ = fmt.Fprintln(os.Stdout, strings.TrimSuffix(content.Text(), "\n"))
	}
}

func (t terminal) Update(content Content, id string) { t.Show(content, id) }

// Show displays each value in turn.
func Show(values ...any) error {
	for _, value := range values {
		content, err := Of(value)
		if err != nil {
			return err
		}
		currentSink().Show(content, "")
	}
	return nil
}

// A Handle is a place in the output whose content can be replaced, also from a later cell.
type Handle struct{ id string }

// Live shows value and returns its place.
func Live(value any) (*Handle, error) {
	content, err := Of(value)
	if err != nil {
		return nil, err
	}
	handle := &Handle{id: rand.Text()}
	currentSink().Show(content, handle.id)
	return handle, nil
}

// Update replaces what the handle shows. A notebook shows about twenty states a second and skips
// the rest, but never the last.
func (h *Handle) Update(value any) error {
	content, err := Of(value)
	if err != nil {
		return err
	}
	currentSink().Update(content, h.id)
	return nil
}
