package ui

import (
	"fmt"
	"math"
	"reflect"

	"github.com/sheen-lab/sheen/stdlib/display"
)

// largestInt is the largest whole number that a browser holds exactly.
const largestInt = 1 << 53

// A FloatControl is a slider of real numbers.
type FloatControl struct {
	control
	low, high, step, value float64
	logarithmic            bool
}

// Slider returns a slider from low to high that starts in the middle. Its step is the power of ten
// that gives it from 100 to 1,000 positions. It gives a function a float64 or float32.
func Slider(name string, low, high float64) *FloatControl {
	if !(low < high) || math.IsInf(high-low, 0) {
		refuse("the slider %q needs finite limits, the lower first, not %g and %g", name, low, high)
	}
	step := math.Pow10(int(math.Floor(math.Log10(high-low)+1e-9)) - 2)
	return &FloatControl{control: control{name: name}, low: low, high: high, step: step, value: low + (high-low)/2}
}

// LogSlider is like [Slider], but equal distances along it are equal ratios. It starts at
// √(low·high), and its step is a hundredth of a decade, or less if it spans less than one.
func LogSlider(name string, low, high float64) *FloatControl {
	if !(0 < low && low < high) || math.IsInf(high, 0) {
		refuse("the logarithmic slider %q needs finite limits above 0, the lower first, not %g and %g", name, low, high)
	}
	exponents := Slider(name, math.Log10(low), math.Log10(high))
	return &FloatControl{
		control: control{name: name}, low: low, high: high, logarithmic: true,
		step: min(exponents.step, 0.01), value: math.Pow(10, exponents.value),
	}
}

// Value returns where the slider is.
func (f *FloatControl) Value() float64 { return read(&f.control, &f.value) }

// At moves the slider.
func (f *FloatControl) At(value float64) *FloatControl {
	if !(f.low <= value && value <= f.high) {
		refuse("the slider %q goes from %g to %g, and cannot be at %g", f.name, f.low, f.high, value)
	}
	f.change(func() { f.value = value })
	return f
}

// Step sets the distance between positions, which for a logarithmic slider is in decades.
func (f *FloatControl) Step(step float64) *FloatControl {
	if low, high := f.ends(); !(0 < step && step <= high-low) {
		refuse("the step of the slider %q must be above 0 and at most %g, not %g", f.name, high-low, step)
	}
	f.change(func() { f.step = step })
	return f
}

// ends returns the limits as the model has them.
func (f *FloatControl) ends() (low, high float64) {
	if f.logarithmic {
		return math.Log10(f.low), math.Log10(f.high)
	}
	return f.low, f.high
}

func (f *FloatControl) String() string { return fmt.Sprintf("%s = %.6g", f.name, f.Value()) }

// Display shows the slider by itself.
func (f *FloatControl) Display() (display.Content, error) { return alone(f) }

func (f *FloatControl) look() (model, style state) {
	low, high := f.ends()
	step := read(&f.control, &f.step)
	if f.logarithmic {
		model = sliderModel("FloatLogSlider", low, high, step, f.Value(), ".3g")
		model["base"] = 10.0
		return model, styleModel("Slider")
	}
	decimals := 0
	for scaled := step; decimals < 15 && math.Abs(scaled-math.Round(scaled)) > 1e-3*scaled; scaled *= 10 {
		decimals++
	}
	return sliderModel("FloatSlider", low, high, step, f.Value(), fmt.Sprintf(".%df", decimals)), styleModel("Slider")
}

func (f *FloatControl) take(s state) {
	if value, ok := s["value"].(float64); ok {
		f.locked(func() { f.value = min(max(value, f.low), f.high) })
	}
}

func (f *FloatControl) argument(t reflect.Type) (func() reflect.Value, error) {
	return converter(t, "a float64", f.Value, f.low, f.high)
}

// An IntControl is a slider of whole numbers.
type IntControl struct {
	control
	low, high, step, value int
}

// IntSlider returns a slider from low to high, both included, that starts at low. It gives a
// function any type of number that holds both.
func IntSlider(name string, low, high int) *IntControl {
	if low > high || low < -largestInt || high > largestInt {
		refuse("the slider %q needs limits within ±2^53, the lower first, not %d and %d", name, low, high)
	}
	return &IntControl{control: control{name: name}, low: low, high: high, step: 1, value: low}
}

// Value returns where the slider is.
func (i *IntControl) Value() int { return read(&i.control, &i.value) }

// At moves the slider.
func (i *IntControl) At(value int) *IntControl {
	if value < i.low || value > i.high {
		refuse("the slider %q goes from %d to %d, and cannot be at %d", i.name, i.low, i.high, value)
	}
	i.change(func() { i.value = value })
	return i
}

// Step sets the distance between positions.
func (i *IntControl) Step(step int) *IntControl {
	if step < 1 {
		refuse("the step of the slider %q must be at least 1, not %d", i.name, step)
	}
	i.change(func() { i.step = step })
	return i
}

func (i *IntControl) String() string { return fmt.Sprintf("%s = %d", i.name, i.Value()) }

// Display shows the slider by itself.
func (i *IntControl) Display() (display.Content, error) { return alone(i) }

func (i *IntControl) look() (model, style state) {
	step := read(&i.control, &i.step)
	return sliderModel("IntSlider", float64(i.low), float64(i.high), float64(step), float64(i.Value()), "d"), styleModel("Slider")
}

func (i *IntControl) take(s state) {
	if value, ok := s["value"].(float64); ok {
		i.locked(func() { i.value = int(math.Round(min(max(value, float64(i.low)), float64(i.high)))) })
	}
}

func (i *IntControl) argument(t reflect.Type) (func() reflect.Value, error) {
	return converter(t, fmt.Sprintf("an int from %d to %d", i.low, i.high), i.Value, i.low, i.high)
}
