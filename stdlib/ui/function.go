package ui

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/display"
)

// A function is the user's, tied to its controls.
type function struct {
	value        reflect.Value
	takesContext bool
	returnsError bool
	// arguments make the values of the other parameters, given the button that was clicked, if any.
	arguments []func(clicked *ButtonControl) reflect.Value
}

func tie(f any, controls []Control) (*function, error) {
	value := reflect.ValueOf(f)
	if value.Kind() != reflect.Func || value.IsNil() {
		return nil, fmt.Errorf("the first argument must be a function that is not nil, but is a %T", f)
	}
	t := value.Type()
	if t.IsVariadic() {
		return nil, fmt.Errorf("%s has no fixed number of parameters", t)
	}
	parameters := slices.Collect(t.Ins())
	tied := &function{value: value, returnsError: t.NumOut() > 0 && t.Out(t.NumOut()-1) == reflect.TypeFor[error]()}
	if tied.takesContext = len(parameters) > 0 && parameters[0] == reflect.TypeFor[context.Context](); tied.takesContext {
		parameters = parameters[1:]
	}
	given := len(controls)
	if len(parameters) < given {
		controls = slices.DeleteFunc(slices.Clone(controls), isButton)
	}
	if len(parameters) != len(controls) {
		return nil, fmt.Errorf("%s needs one control for each parameter but a context, which makes %d, not %d", t, len(parameters), given)
	}
	for i, c := range controls {
		parameter := parameters[i]
		if isButton(c) && parameter.Kind() == reflect.Bool {
			tied.arguments = append(tied.arguments, func(clicked *ButtonControl) reflect.Value {
				return reflect.ValueOf(c == Control(clicked)).Convert(parameter)
			})
			continue
		}
		argument, err := c.argument(parameter)
		if err != nil {
			return nil, fmt.Errorf("the control %q gives %w, but its parameter in %s is of type %s", c.shared().name, err, t, parameter)
		}
		tied.arguments = append(tied.arguments, func(*ButtonControl) reflect.Value { return argument() })
	}
	return tied, nil
}

func isButton(c Control) bool {
	_, is := c.(*ButtonControl)
	return is
}

// converter returns a function that gives the current value as a t, provided that each of the
// extremes can be one. Its error is the text gives.
func converter[T any](t reflect.Type, gives string, current func() T, extremes ...T) (func() reflect.Value, error) {
	for _, extreme := range extremes {
		if _, ok := convert(extreme, t); !ok {
			return nil, errors.New(gives)
		}
	}
	return func() reflect.Value {
		value, _ := convert(current(), t)
		return value
	}, nil
}

// convert makes a t of whatever could be assigned to one if it were an untyped constant, except
// that a float never becomes an integer.
func convert(value any, t reflect.Type) (converted reflect.Value, ok bool) {
	v, zero := reflect.ValueOf(value), reflect.Zero(t)
	switch {
	case value == nil:
		return zero, slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Interface, reflect.Func, reflect.Slice, reflect.Map}, t.Kind())
	case v.Type().AssignableTo(t):
		return v, true
	case v.CanInt() && zero.CanInt():
		ok = !t.OverflowInt(v.Int())
	case v.CanInt() && zero.CanUint():
		ok = v.Int() >= 0 && !t.OverflowUint(uint64(v.Int()))
	case zero.CanFloat():
		ok = v.CanInt() || v.CanFloat() && !t.OverflowFloat(v.Float())
	default:
		ok = v.Kind() == t.Kind() && (t.Kind() == reflect.String || t.Kind() == reflect.Bool)
	}
	if !ok {
		return zero, false
	}
	return v.Convert(t), true
}

// call runs the function on the controls' present values, and returns how its results look.
func (f *function) call(ctx context.Context, clicked *ButtonControl) (looks []display.Content, err error) {
	var arguments []reflect.Value
	if f.takesContext {
		arguments = append(arguments, reflect.ValueOf(ctx))
	}
	for _, argument := range f.arguments {
		arguments = append(arguments, argument(clicked))
	}
	results := f.value.Call(arguments)
	if last := len(results) - 1; f.returnsError {
		if !results[last].IsNil() {
			return nil, results[last].Interface().(error)
		}
		results = results[:last]
	}
	for _, result := range results {
		if text, ok := result.Interface().(string); ok {
			looks = append(looks, display.Text(text))
		} else if result.Interface() != nil {
			look, err := display.Of(result.Interface())
			if err != nil {
				return nil, err
			}
			looks = append(looks, look)
		}
	}
	return looks, nil
}
