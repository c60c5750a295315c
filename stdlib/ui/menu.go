package ui

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/display"
)

const (
	maxChoices = 10_000
	labelWidth = 60
)

// A MenuControl is a menu.
type MenuControl struct {
	control
	choices []any
	labels  []string
	index   int
}

// Menu returns a menu of values of any type, or of the elements of one slice, that starts at the
// first. It gives a function the chosen value. Choices are labelled with the first line of the
// text that they display as.
func Menu(name string, choices ...any) *MenuControl {
	if len(choices) == 1 && reflect.ValueOf(choices[0]).Kind() == reflect.Slice {
		list := reflect.ValueOf(choices[0])
		choices = nil
		for i := range min(list.Len(), maxChoices+1) {
			choices = append(choices, list.Index(i).Interface())
		}
	}
	if len(choices) == 0 || len(choices) > maxChoices {
		refuse("the menu %q needs from 1 to %d choices", name, maxChoices)
	}
	m := &MenuControl{control: control{name: name}, choices: slices.Clone(choices)}
	for _, choice := range choices {
		m.labels = append(m.labels, label(choice))
	}
	return m
}

func label(choice any) (text string) {
	if _, named := choice.(fmt.Stringer); named || reflect.ValueOf(choice).Kind() == reflect.String {
		text = fmt.Sprint(choice)
	} else if content, err := display.Of(choice); err == nil {
		text = content.Text()
	} else {
		text = fmt.Sprintf("%T", choice)
	}
	text, _, _ = strings.Cut(text, "\n")
	return fmt.Sprintf("%.*s", labelWidth, text)
}

// Labels names the choices.
func (m *MenuControl) Labels(labels ...string) *MenuControl {
	if len(labels) != len(m.choices) {
		refuse("the menu %q has %d choices, but is given %d labels", m.name, len(m.choices), len(labels))
	}
	m.change(func() { m.labels = slices.Clone(labels) })
	return m
}

// Value returns the chosen value.
func (m *MenuControl) Value() any { return m.choices[m.Index()] }

// Index returns the place of the chosen value, from 0.
func (m *MenuControl) Index() int { return read(&m.control, &m.index) }

// At chooses a value, or else the one with that label.
func (m *MenuControl) At(choice any) *MenuControl {
	labels := read(&m.control, &m.labels)
	index := slices.IndexFunc(m.choices, func(c any) bool { return reflect.DeepEqual(c, choice) })
	if index < 0 {
		index = slices.Index(labels, label(choice))
	}
	if index < 0 {
		refuse("the menu %q has no choice %q", m.name, label(choice))
	}
	m.change(func() { m.index = index })
	return m
}

func (m *MenuControl) String() string { return m.name + " = " + read(&m.control, &m.labels)[m.Index()] }

// Display shows the menu by itself.
func (m *MenuControl) Display() (display.Content, error) { return alone(m) }

func (m *MenuControl) look() (model, style state) {
	return controlModel("Dropdown", state{"_options_labels": read(&m.control, &m.labels), "index": float64(m.Index())}), styleModel("Description")
}

func (m *MenuControl) take(s state) {
	if index, ok := s["index"].(float64); ok && index >= 0 && index < float64(len(m.choices)) {
		m.locked(func() { m.index = int(index) })
	}
}

func (m *MenuControl) argument(t reflect.Type) (func() reflect.Value, error) {
	for _, choice := range m.choices {
		if _, ok := convert(choice, t); !ok {
			return nil, fmt.Errorf("%s (%T)", label(choice), choice)
		}
	}
	return converter(t, "", m.Value)
}
