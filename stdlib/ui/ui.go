// Package ui ties Go functions to sliders, menus, checkboxes and buttons in a notebook.
//
//	ui.Interact(func(sigma float64) *img.Image { return photo.Blur(sigma) }, ui.Slider("sigma", 0.5, 8))
//
// The controls are those of ipywidgets 8, whose extension the front end needs. The picture is an
// ordinary output, so it shows wherever the controls cannot. Calls that return no error panic with
// one if given impossible limits or values.
package ui

import (
	"fmt"
	"reflect"

	"github.com/sheen-lab/sheen/stdlib/display"
)

// Interact shows the controls and what f makes of their values, and calls f again whenever one
// changes.
//
// f has a parameter for each control, in order, and may take a [context.Context] first, which ends
// when newer values have made the call stale. All that f prints, shows and returns is displayed. A
// last result of type error is returned if the first call gives it, and later is shown in place of
// the picture, as a panic is.
//
// Values that change faster than f can follow are skipped, but never the last. Calls and cells take
// turns, so f may use the notebook's variables freely: it waits for a running cell, and is stopped
// if it keeps one waiting. Outside a notebook, only code can move a control, and each result is printed.
func Interact(f any, controls ...Control) error {
	for i, c := range controls {
		if c == nil || reflect.ValueOf(c).IsNil() {
			return fmt.Errorf("ui: control %d is nil", i+1)
		}
	}
	tied, err := tie(f, controls)
	if err != nil {
		return fmt.Errorf("ui: %w", err)
	}
	p := newPanel(controls, tied)
	_, unheld := p.host.(noHost)
	if unheld { // what f prints cannot be held back until they are shown
		p.showControls()
	}
	pieces, err := p.callNow()
	if err != nil {
		if len(pieces) > 0 {
			_ = display.Show(joined(pieces)) // content always shows
		}
		return err
	}
	if !unheld {
		p.showControls()
	}
	return p.show(joined(pieces))
}

// alone returns the look of a control that is tied to no function.
func alone(c Control) (display.Content, error) {
	p := newPanel([]Control{c}, nil)
	defer p.start()
	return p.open(), nil
}
