package display

import (
	"context"
	"errors"
)

// WidgetView is the MIME type of the form that names a widget's model.
const WidgetView = "application/vnd.jupyter.widget-view+json"

// A Host is a [Sink] that also has widgets. The kernel is one, and package ui is its user.
type Host interface {
	Sink
	// OpenWidget makes a model of the ipywidgets protocol. receive, unless nil, gets its events,
	// and must not wait for a cell.
	OpenWidget(widget Widget, receive func(WidgetEvent))
	// UpdateWidget changes the attributes that widget has.
	UpdateWidget(widget Widget)
	CloseWidget(id string)

	// Call runs body here and now, with the cell's context. What body prints and shows is
	// returned, and not shown.
	Call(body func(context.Context)) []Content
	// CallBack is like Call, but waits until no cell is running, and returns a panic as an error.
	// When unwanted ends, so does the context of body, which is stopped if it goes on regardless.
	CallBack(unwanted context.Context, body func(context.Context)) ([]Content, error)
}

// ErrCellBegan is why a [Host] stops a callback that keeps a cell waiting.
var ErrCellBegan = errors.New("the function was stopped so that a cell could run")

// CurrentHost returns the host, or nil outside a notebook.
func CurrentHost() Host {
	host, _ := currentSink().(Host)
	return host
}

// A Widget is the attributes of a model.
type Widget struct {
	ID    string
	State map[string]any
	// Shown marks a model that a cell's output names, as opposed to a part of one.
	Shown bool
}

// WidgetChange says what has happened to a model.
type WidgetChange int

// What can happen to a model.
const (
	WidgetUpdated  WidgetChange = iota // the user has changed the attributes in State
	WidgetClicked                      // the user has pressed the button
	WidgetClosed                       // by the front end, or because the cell that showed it has run again
	WidgetReloaded                     // a page other than the one that it was shown on has asked for it
)

// A WidgetEvent comes from the front end.
type WidgetEvent struct {
	ID     string
	Change WidgetChange
	State  map[string]any
}
