package ui

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/sheen-lab/sheen/stdlib/display"
)

// A Control is a slider, menu, checkbox or button. It keeps its value for later cells, can serve
// several functions, and is safe for concurrent use. As a cell's last value it shows by itself.
type Control interface {
	display.Displayer
	fmt.Stringer

	shared() *control
	// look returns the control's model and that of its style, as they stand.
	look() (model, style state)
	// take accepts what the front end says of the model, as far as it is valid.
	take(state)
	// argument returns how to make a value of type t, or says what the control gives instead.
	argument(t reflect.Type) (func() reflect.Value, error)
}

// A mistake is the panic of a call that cannot return an error.
type mistake struct{ error }

func refuse(format string, values ...any) { panic(mistake{fmt.Errorf("ui: "+format, values...)}) }

// control is what all kinds of control have.
type control struct {
	name string

	mutex  sync.Mutex // also guards the fields of the kind
	panels map[*panel]bool
}

func (c *control) shared() *control { return c }

func (c *control) attach(p *panel) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.panels == nil {
		c.panels = map[*panel]bool{}
	}
	c.panels[p] = true
}

func (c *control) detach(p *panel) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.panels, p)
}

func (c *control) attached() []*panel {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Collect(maps.Keys(c.panels))
}

// change is how code alters a control. The panels that have it are redrawn before it returns.
func (c *control) change(alter func()) {
	c.locked(alter)
	for _, p := range c.attached() {
		if p.refresh() {
			p.redrawNow()
		}
	}
}

func (c *control) locked(work func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	work()
}

func read[T any](c *control, field *T) T {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return *field
}

// A BoolControl is a checkbox.
type BoolControl struct {
	control
	value bool
}

// Checkbox returns a box that is not ticked. It gives a function a bool.
func Checkbox(name string) *BoolControl { return &BoolControl{control: control{name: name}} }

// Value reports whether the box is ticked.
func (b *BoolControl) Value() bool { return read(&b.control, &b.value) }

// At ticks or clears the box.
func (b *BoolControl) At(value bool) *BoolControl {
	b.change(func() { b.value = value })
	return b
}

func (b *BoolControl) String() string { return fmt.Sprintf("%s = %t", b.name, b.Value()) }

// Display shows the checkbox by itself.
func (b *BoolControl) Display() (display.Content, error) { return alone(b) }

func (b *BoolControl) look() (model, style state) {
	return controlModel("Checkbox", state{"value": b.Value(), "indent": true}), styleModel("Checkbox")
}

func (b *BoolControl) take(s state) {
	if value, ok := s["value"].(bool); ok {
		b.locked(func() { b.value = value })
	}
}

func (b *BoolControl) argument(t reflect.Type) (func() reflect.Value, error) {
	return converter(t, "a bool", b.Value, true)
}

// A ButtonControl is a button.
type ButtonControl struct {
	control
	clicks int
}

// Button returns a button, each click of which runs the function once. The function may take an
// int for it, the number of clicks so far; a bool, true only in the run that a click caused; or,
// for all its buttons, nothing.
func Button(name string) *ButtonControl { return &ButtonControl{control: control{name: name}} }

// Value returns the number of clicks so far.
func (b *ButtonControl) Value() int { return read(&b.control, &b.clicks) }

func (b *ButtonControl) String() string { return "[" + b.name + "]" }

// Display shows the button by itself.
func (b *ButtonControl) Display() (display.Content, error) { return alone(b) }

func (b *ButtonControl) look() (model, style state) {
	return controlModel("Button", state{"button_style": "", "icon": ""}), styleModel("Button")
}

func (b *ButtonControl) take(state) {}

func (b *ButtonControl) click() {
	b.locked(func() { b.clicks++ })
	for _, p := range b.attached() {
		p.redrawSoon(b)
	}
}

func (b *ButtonControl) argument(t reflect.Type) (func() reflect.Value, error) {
	return converter(t, "an int or a bool", b.Value, 1<<30)
}
