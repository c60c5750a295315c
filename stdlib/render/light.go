package render

import (
	"errors"
	"fmt"
)

// A Light is a [*Probe] or a [Lamp].
type Light interface {
	// Name returns the name under which the light appears in a table of factors.
	Name() string
	check() error
}

// A Lamp is a small light far away, like the sun or Unity's directional light.
type Lamp struct {
	Elevation float64 // degrees above the horizon; 90 is overhead
	Azimuth   float64 // degrees clockwise, seen from above, from −z: the top of an unrolled view of a sheet
	// Color is the light that white paper reflects when it faces the lamp. Zero means white, 1.
	Color Color
}

// Name returns "lamp".
func (Lamp) Name() string { return "lamp" }

// direction points towards the lamp.
func (l Lamp) direction() Vector { return panoramaDirection(0.5+l.Azimuth/360, 0.5-l.Elevation/180) }

func (l Lamp) light() Color {
	if l.Color == (Color{}) {
		return Grey(1)
	}
	return l.Color
}

func (l Lamp) check() error {
	return errors.Join(inRange("the lamp's elevation", l.Elevation, -180, 180), inRange("the lamp's azimuth", l.Azimuth, -maxAngle, maxAngle),
		l.Color.inRange("the lamp's colour", 1e6))
}

func (p *Probe) check() error {
	if p == nil || p.paint == nil {
		return errNoLight
	}
	return nil
}

var errNoLight = errors.New("there is no light: give a probe, such as render.Outdoor(1), or a render.Lamp")

func checkLight(light Light) error {
	if lamp, ok := lampOf(light); ok {
		return lamp.check()
	}
	switch light := light.(type) {
	case *Probe:
		return light.check()
	case nil, *Lamp:
		return errNoLight
	}
	return fmt.Errorf("the light is a %T, but must be a probe or a render.Lamp itself", light)
}

// lampOf returns the lamp that a light is or points to.
func lampOf(light Light) (Lamp, bool) {
	if pointer, ok := light.(*Lamp); ok && pointer != nil {
		return *pointer, true
	}
	lamp, ok := light.(Lamp)
	return lamp, ok
}

const maxAngle = 1e6

// inRange refuses NaN too.
func inRange(what string, value, low, high float64) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s is %g, but must be from %g to %g", what, value, low, high)
}

func (a Color) inRange(what string, high float64) error {
	for _, value := range [...]float32{a.R, a.G, a.B} {
		if !(value >= 0 && float64(value) <= high) {
			return fmt.Errorf("%s is %v, but each channel must be from 0 to %g", what, a, high)
		}
	}
	return nil
}
