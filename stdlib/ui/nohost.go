package ui

import (
	"context"

	"github.com/sheen-lab/sheen/stdlib/display"
)

// noHost stands in for the kernel in a plain program, where nothing shows a widget.
type noHost struct{ display.Sink }

func (noHost) OpenWidget(display.Widget, func(display.WidgetEvent)) {}

func (noHost) UpdateWidget(display.Widget) {}

func (noHost) CloseWidget(string) {}

func (noHost) Call(body func(context.Context)) []display.Content {
	body(context.Background())
	return nil
}

func (noHost) CallBack(unwanted context.Context, body func(context.Context)) ([]display.Content, error) {
	body(unwanted)
	return nil, nil
}
