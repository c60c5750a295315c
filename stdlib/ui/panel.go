package ui

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/sheen-lab/sheen/stdlib/display"
)

// maxPanels is how many panels live at once. One more closes the oldest.
const maxPanels = 200

var living struct {
	sync.Mutex
	panels []*panel
}

// A panel is one showing of some controls, with the picture that their function makes.
type panel struct {
	host     display.Host
	controls []Control
	function *function // nil if a control shows by itself
	id       string    // of the box that holds the rest
	life     context.Context
	end      context.CancelFunc

	showing  sync.Mutex       // guards what follows, and keeps messages in order
	models   []string         // all that are open
	views    []display.Widget // each control's model, as the front end has it
	children []string
	picture  *display.Handle
	latest   display.Content
	mirror   string

	schedule
}

func newPanel(controls []Control, f *function) *panel {
	p := &panel{host: cmp.Or[display.Host](display.CurrentHost(), noHost{}), controls: slices.Clone(controls), function: f, id: rand.Text()}
	p.life, p.end = context.WithCancel(context.Background())
	return p
}

// open makes the models, and returns the output that shows them.
func (p *panel) open() display.Content {
	var values []string
	width := 0
	for _, c := range p.controls {
		if values = append(values, c.String()); !isButton(c) {
			width = max(width, utf8.RuneCountInString(c.shared().name))
		}
	}
	p.showing.Lock()
	defer p.showing.Unlock()
	plain, wide := p.openLayout(nil), p.openLayout(state{"width": fmt.Sprintf("calc(%dch + 320px)", width)})
	p.children = []string{}
	for i, c := range p.controls {
		look, style := c.look()
		model := maps.Clone(look)
		if model["layout"] = plain; !isButton(c) {
			model["layout"], style["description_width"] = wide, fmt.Sprintf("%dch", width+2)
		}
		model["description"], model["style"] = c.shared().name, reference(p.openPart(style, nil))
		id := p.openPart(model, func(event display.WidgetEvent) { p.receive(i, event) })
		p.views, p.children = append(p.views, display.Widget{ID: id, State: look}), append(p.children, reference(id))
	}
	p.models = append(p.models, p.id)
	box := controlsModule.model("VBox", state{"children": p.children, "layout": plain, "box_style": ""})
	p.host.OpenWidget(display.Widget{ID: p.id, State: box, Shown: true}, func(event display.WidgetEvent) {
		switch event.Change {
		case display.WidgetClosed:
			p.close()
		case display.WidgetReloaded:
			p.openMirror()
		}
	})
	content := display.Text("Controls, at first: " + strings.Join(values, ", "))
	content.Data[display.WidgetView] = state{"version_major": 2, "version_minor": 0, "model_id": p.id}
	return content
}

func (p *panel) openPart(model state, receive func(display.WidgetEvent)) (id string) {
	id = rand.Text()
	p.models = append(p.models, id)
	p.host.OpenWidget(display.Widget{ID: id, State: model}, receive)
	return id
}

func (p *panel) openLayout(attributes state) string {
	return reference(p.openPart(baseModule.model("Layout", attributes), nil))
}

func (p *panel) showControls() { _ = display.Show(p.open()) } // content always shows

// show puts the first picture under the controls.
func (p *panel) show(first display.Content) (err error) {
	defer p.start()
	p.showing.Lock()
	defer p.showing.Unlock()
	p.latest = first
	p.picture, err = display.Live(first)
	return err
}

// start makes the panel follow its controls.
func (p *panel) start() {
	for _, c := range p.controls {
		c.shared().attach(p)
	}
	living.Lock()
	living.panels = append(living.panels, p)
	oldest, tooMany := living.panels[0], len(living.panels) > maxPanels
	living.Unlock()
	if tooMany {
		oldest.close()
	}
}

func (p *panel) close() {
	p.end()
	living.Lock()
	living.panels = slices.DeleteFunc(living.panels, func(other *panel) bool { return other == p })
	living.Unlock()
	for _, c := range p.controls {
		c.shared().detach(p)
	}
	p.showing.Lock()
	defer p.showing.Unlock()
	for _, id := range slices.Backward(p.models) {
		p.host.CloseWidget(id)
	}
	p.models = nil
}

// receive takes an event of control i.
func (p *panel) receive(i int, event display.WidgetEvent) {
	c := p.controls[i]
	if button, ok := c.(*ButtonControl); ok && event.Change == display.WidgetClicked {
		button.click()
	}
	if event.Change != display.WidgetUpdated {
		return
	}
	before, _ := c.look()
	p.showing.Lock()
	maps.Copy(p.views[i].State, event.State)
	c.take(event.State)
	p.showing.Unlock()
	after, _ := c.look()
	for _, other := range c.shared().attached() {
		if other.refresh(); !reflect.DeepEqual(before, after) {
			other.redrawSoon(nil)
		}
	}
}

// refresh tells the front end where the controls differ from what it has, and reports whether any did.
func (p *panel) refresh() (differed bool) {
	p.showing.Lock()
	defer p.showing.Unlock()
	for i, view := range p.views {
		changes, _ := p.controls[i].look()
		maps.DeleteFunc(changes, func(name string, value any) bool { return reflect.DeepEqual(view.State[name], value) })
		if len(changes) > 0 {
			maps.Copy(view.State, changes)
			p.host.UpdateWidget(display.Widget{ID: view.ID, State: changes})
			differed = true
		}
	}
	return differed
}

// draw replaces the picture.
func (p *panel) draw(pieces []display.Content, err error) {
	if err != nil {
		pieces = append(pieces, failure(err))
	}
	p.showing.Lock()
	defer p.showing.Unlock()
	if p.life.Err() != nil {
		return
	}
	p.latest = joined(pieces)
	_ = p.picture.Update(p.latest) // content always shows
	if p.mirror != "" {
		p.host.UpdateWidget(display.Widget{ID: p.mirror, State: state{"outputs": outputsOf(p.latest)}})
	}
}

// hideSaved hides the output that follows a mirror's.
const hideSaved = "<style>.jp-OutputArea-child:has(.sheen-mirror) + .jp-OutputArea-child { display: none }</style>"

// openMirror shows the picture in a widget too, and that in place of the ordinary output, which
// JupyterLab cannot update once it has been read from a file.
func (p *panel) openMirror() {
	p.showing.Lock()
	defer p.showing.Unlock()
	if p.mirror != "" || p.picture == nil || p.life.Err() != nil {
		return
	}
	// The new page has none of the earlier models yet, so these must not refer to any.
	plain, hidden := p.openLayout(nil), p.openLayout(state{"display": "none"})
	style := p.openPart(controlsModule.model("HTML", state{"value": hideSaved, "layout": hidden}), nil)
	p.mirror = p.openPart(outputModule.model("Output", state{
		"outputs": outputsOf(p.latest), "msg_id": "", "layout": plain, "_dom_classes": []string{"sheen-mirror"},
	}), nil)
	p.host.UpdateWidget(display.Widget{ID: p.id, State: state{"children": append(slices.Clone(p.children), reference(style), reference(p.mirror))}})
}

func outputsOf(content display.Content) []state {
	metadata := state{}
	maps.Copy(metadata, content.Metadata)
	return []state{{"output_type": "display_data", "data": content.Data, "metadata": metadata}}
}
