package worker

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/sheen-lab/sheen/kernel/cell"
	"github.com/sheen-lab/sheen/kernel/engine/bridge"
	"github.com/sheen-lab/sheen/kernel/engine/control"
	"github.com/sheen-lab/sheen/kernel/internal/pipe"
	"github.com/sheen-lab/sheen/stdlib/display"
)

const (
	// cellPatience is how long a cell waits for a callback before that is told to stop.
	cellPatience = time.Second
	// maxPieces is how many of the latest things that a call has printed or shown are kept.
	maxPieces = 100
)

var errInterrupted = errors.New("the function was interrupted")

// hosting is the state of the worker as a [display.Host].
type hosting struct {
	updates   throttle
	receivers sync.Map // by the ID of a widget
	// callbacks are run by the goroutine that runs cells.
	callbacks chan func()

	turn         sync.Mutex // guards the next two
	cellWaits    bool
	stopCallback context.CancelCauseFunc // nil unless one is running

	capturing sync.Mutex // guards capture and its fields
	capture   *capture
}

// A capture gathers what one call prints and shows. Text is the supervisor's to hold back.
type capture struct {
	run    *control.Run
	pieces []cell.Output
}

func (c *capture) add(output cell.Output) {
	c.pieces = append(c.pieces[max(len(c.pieces)+1-maxPieces, 0):], output)
}

func (w *worker) Show(content display.Content, id string) {
	if output := (cell.Output{Kind: cell.Display, Content: content, DisplayID: id}); !w.captured(output) {
		w.output(output)
	}
}

func (w *worker) Update(content display.Content, id string) {
	if output := (cell.Output{Kind: cell.Update, Content: content, DisplayID: id}); !w.captured(output) {
		w.updates.update(output)
	}
}

func (w *worker) captured(output cell.Output) bool {
	w.capturing.Lock()
	defer w.capturing.Unlock()
	c := w.capture
	if c == nil || c.run != control.Current() {
		return false
	}
	if output.Kind == cell.Display {
		w.collectText(pipe.Hold)
		c.add(output)
		return true
	}
	i := slices.IndexFunc(c.pieces, func(piece cell.Output) bool { return piece.DisplayID == output.DisplayID })
	if i >= 0 {
		c.pieces[i].Content = output.Content
	}
	return i >= 0
}

// collectText adds what has been printed to the capture, and says what to do with later text.
func (w *worker) collectText(then pipe.Text) {
	if text := w.exchange(pipe.Event{Text: then}); text != "" {
		w.capture.add(cell.Output{Kind: cell.Display, Content: display.Text(text)})
	}
}

// beginCapture returns nil if a call is being captured already, which then gets this one's output.
func (w *worker) beginCapture() *capture {
	w.capturing.Lock()
	defer w.capturing.Unlock()
	if w.capture != nil {
		return nil
	}
	w.capture = &capture{run: control.Current()}
	w.collectText(pipe.Hold)
	return w.capture
}

// endCapture ends the capture c, or whichever there is if all is set.
func (w *worker) endCapture(c *capture, all bool) (pieces []display.Content) {
	w.capturing.Lock()
	defer w.capturing.Unlock()
	if w.capture == nil || w.capture != c && !all {
		return nil
	}
	w.collectText(pipe.Pass)
	for _, piece := range w.capture.pieces {
		pieces = append(pieces, piece.Content)
	}
	w.capture = nil
	return pieces
}

// release shows what was captured of a call that has not returned.
func (w *worker) release(c *capture, all bool) {
	for _, piece := range w.endCapture(c, all) {
		w.output(cell.Output{Kind: cell.Display, Content: piece})
	}
}

func (w *worker) Call(body func(context.Context)) []display.Content {
	c := w.beginCapture()
	defer w.release(c, false)
	body(bridge.Context().(context.Context))
	return w.endCapture(c, false)
}

func (w *worker) CallBack(unwanted context.Context, body func(context.Context)) (pieces []display.Content, err error) {
	ctx, stop := context.WithCancelCause(unwanted)
	defer stop(nil)
	done := make(chan struct{})
	call := func() {
		defer close(done)
		w.changeTurn(func() { w.stopCallback = stop })
		defer w.changeTurn(func() { w.stopCallback = nil })
		err = w.engine.CallBack(ctx, func(ctx context.Context) {
			w.beginCapture()
			body(ctx)
		})
		pieces = w.endCapture(nil, true)
	}
	select {
	case w.callbacks <- call:
		<-done
		return pieces, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// changeTurn changes who runs or waits, and sees to it that no cell waits long.
func (w *worker) changeTurn(change func()) {
	w.turn.Lock()
	defer w.turn.Unlock()
	change()
	if stop := w.stopCallback; stop != nil && w.cellWaits {
		time.AfterFunc(cellPatience, func() { stop(display.ErrCellBegan) })
	}
}

func (w *worker) interruptCallback() {
	w.turn.Lock()
	defer w.turn.Unlock()
	if w.stopCallback != nil {
		w.stopCallback(errInterrupted)
	}
}

func (w *worker) OpenWidget(widget display.Widget, receive func(display.WidgetEvent)) {
	if receive != nil {
		w.receivers.Store(widget.ID, receive)
	}
	w.output(cell.Output{Kind: cell.OpenWidget, Widget: widget})
}

func (w *worker) UpdateWidget(widget display.Widget) {
	w.updates.update(cell.Output{Kind: cell.UpdateWidget, Widget: widget})
}

func (w *worker) CloseWidget(id string) {
	w.receivers.Delete(id)
	w.output(cell.Output{Kind: cell.CloseWidget, Widget: display.Widget{ID: id}})
}

func (w *worker) notify(event display.WidgetEvent) {
	if receive, ok := w.receivers.Load(event.ID); ok {
		receive.(func(display.WidgetEvent))(event)
	}
	w.updates.flush() // a correction must not arrive after the user's next change
}
