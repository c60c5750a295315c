package texture

import (
	"fmt"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/fft"
)

// A Class is one kind of statistic. The names of its values start with it.
type Class string

// The classes, in the order in which their values come. A partial image is what one scale and all
// coarser ones reconstruct. Magnitudes have their means removed, and a correlation is a mean product.
const (
	Pixels                   Class = "pixel"                     // mean, variance, skewness, kurtosis, minimum and maximum
	Components               Class = "component"                 // the last four of those, for each colour component
	PartialMoments           Class = "partial_moment"            // skewness and kurtosis of each partial image
	PartialAutocorrelation   Class = "partial_autocorrelation"   // of each partial image, and each whole colour component
	MagnitudeAutocorrelation Class = "magnitude_autocorrelation" // of each band's magnitude
	MagnitudeMeans           Class = "magnitude_mean"            // of each band and residual
	MagnitudeCousins         Class = "magnitude_cousin"          // magnitude with magnitude, within a scale
	MagnitudeParents         Class = "magnitude_parent"          // magnitude with that of the next coarser scale
	RealCousins              Class = "real_cousin"               // real part with real part, within a scale
	RealParents              Class = "real_parent"               // real part with the coarser scale at doubled phase
	HighVariance             Class = "high_variance"             // of the high residual
	ColorCovariance          Class = "color_covariance"          // of red, green and blue
)

type settings struct{ channels, scales, orientations, neighborhood int }

func (s settings) isColor() bool { return s.channels == 3 }

// A layout places every value as the authors' programs store it: one array after another, each with
// its first index running fastest.
type layout struct {
	settings
	entries []entry
	arrays  map[Class]array
}

type entry struct {
	class    Class
	name     string
	distinct bool // not a copy or padding, nor, in grey, something that the 2000 paper leaves out
}

type array struct {
	offset int
	shape  []int
}

// from returns the values of an array from an index on.
func (a array) from(values []float64, index ...int) []float64 {
	offset, stride := a.offset, 1
	for axis, i := range index {
		offset += i * stride
		stride *= a.shape[axis]
	}
	return values[offset:]
}

func layoutOf(s settings) *layout {
	return fft.Cached(s, func() (*layout, int) {
		l := &layout{settings: s, arrays: map[Class]array{}}
		l.addMoments()
		l.addAutocorrelations()
		l.addMagnitudes()
		l.addRealParts()
		l.add(HighVariance, func(i []int) ([]string, bool) { return []string{l.component(i[0])}, true }, s.channels)
		if s.isColor() {
			l.add(ColorCovariance, func(i []int) ([]string, bool) { return []string{colors[i[0]], colors[i[1]]}, i[0] <= i[1] }, 3, 3)
		}
		return l, 100 * len(l.entries)
	})
}

// add appends an array. describe gives the words that name the value at an index, or nil for padding.
func (l *layout) add(class Class, describe func(index []int) (words []string, distinct bool), shape ...int) {
	l.arrays[class] = array{len(l.entries), shape}
	size, index := 1, make([]int, len(shape))
	for _, length := range shape {
		size *= length
	}
	for place := range size {
		rest := place
		for axis, length := range shape {
			index[axis], rest = rest%length, rest/length
		}
		words, distinct := describe(index)
		if words == nil {
			words, distinct = []string{fmt.Sprint("padding", place)}, false
		}
		name := strings.Join(strings.Fields(string(class)+" "+strings.Join(words, " ")), "_")
		l.entries = append(l.entries, entry{class, name, distinct})
	}
}

var (
	colors      = [...]string{"red", "green", "blue"}
	momentNames = [...]string{"mean", "variance", "skewness", "kurtosis", "minimum", "maximum"}
	// lowShifts are the copies of the low residual that stand in for parents at the coarsest scale.
	lowShifts = [...]struct {
		name   string
		dx, dy int
	}{{"", 0, 0}, {"right", 1, 0}, {"left", -1, 0}, {"down", 0, 1}, {"up", 0, -1}}
)

func (s settings) component(c int) string {
	if s.isColor() {
		return fmt.Sprint("pc", c+1)
	}
	return ""
}

// scale names a scale or, past the coarsest, the low residual and then the whole image.
func (s settings) scale(scale int) string {
	if scale >= s.scales {
		return [...]string{"low", "whole"}[scale-s.scales]
	}
	return fmt.Sprint("s", scale)
}

// band names one of the bands of a scale, counted through all components.
func (s settings) band(i int) string {
	return fmt.Sprint(s.component(i/s.orientations), " o", i%s.orientations)
}

func (s settings) lowShift(i int) string {
	return s.component(i/len(lowShifts)) + " low " + lowShifts[i%len(lowShifts)].name
}

func (l *layout) addMoments() {
	l.add(Pixels, func(i []int) ([]string, bool) {
		if l.isColor() {
			return []string{colors[i[0]], momentNames[i[1]]}, true
		}
		return []string{momentNames[i[1]]}, true
	}, l.channels, len(momentNames))
	if l.isColor() {
		l.add(Components, func(i []int) ([]string, bool) { return []string{l.component(i[0]), momentNames[2+i[1]]}, true }, 3, 4)
	}
	l.add(PartialMoments, func(i []int) ([]string, bool) {
		return []string{l.scale(i[0]), l.component(i[2]), momentNames[2+i[1]]}, true
	}, l.scales+1, 2, l.channels)
}

func (l *layout) addAutocorrelations() {
	m := l.neighborhood
	lag := func(i []int, words ...string) ([]string, bool) {
		signed := func(lag int, forwards, backwards string) string {
			if lag < 0 {
				return fmt.Sprint(backwards, -lag)
			}
			return fmt.Sprint(forwards, lag)
		}
		dy, dx := i[0]-m/2, i[1]-m/2
		return append(words, signed(dx, "right", "left"), signed(dy, "down", "up")), dy > 0 || dy == 0 && dx >= 0
	}
	images := l.scales + 1
	if l.isColor() {
		images++
	}
	l.add(PartialAutocorrelation, func(i []int) ([]string, bool) { return lag(i, l.scale(i[2]), l.component(i[3])) },
		m, m, images, l.channels)
	l.add(MagnitudeAutocorrelation, func(i []int) ([]string, bool) { return lag(i, l.scale(i[2]), l.band(i[4]*l.orientations+i[3])) },
		m, m, l.scales, l.orientations, l.channels)
}

func (l *layout) addMagnitudes() {
	bands, cousinScales, parentScales := l.channels*l.orientations, l.scales+1, l.scales
	if l.isColor() {
		cousinScales, parentScales = l.scales, l.scales-1
	}
	l.add(MagnitudeMeans, func(i []int) ([]string, bool) {
		switch band := i[0] - 1; band {
		case -1:
			return []string{"high", l.component(i[1])}, l.isColor()
		case l.scales * l.orientations:
			return []string{"low", l.component(i[1])}, l.isColor()
		default:
			return []string{l.scale(band / l.orientations), l.band(i[1]*l.orientations + band%l.orientations)}, l.isColor()
		}
	}, l.scales*l.orientations+2, l.channels)
	l.add(MagnitudeCousins, func(i []int) ([]string, bool) {
		if i[2] == l.scales {
			return nil, false
		}
		return []string{l.scale(i[2]), l.band(i[0]), l.band(i[1])}, i[0] < i[1] || i[0] == i[1] && l.isColor()
	}, bands, bands, cousinScales)
	l.add(MagnitudeParents, func(i []int) ([]string, bool) {
		if i[2] == l.scales-1 {
			return nil, false
		}
		return []string{l.scale(i[2]), l.band(i[0]), l.band(i[1])}, true
	}, bands, bands, parentScales)
}

func (l *layout) addRealParts() {
	bands, shifts := l.channels*l.orientations, l.channels*len(lowShifts)
	side, children := max(2*bands, shifts), 2*bands
	if l.isColor() {
		children = bands
	}
	l.add(RealCousins, func(i []int) ([]string, bool) {
		distinct := l.isColor() && i[0] <= i[1]
		switch last := max(i[0], i[1]); {
		case i[2] < l.scales && last < bands:
			return []string{l.scale(i[2]), l.band(i[0]), l.band(i[1])}, distinct
		case i[2] == l.scales && last < shifts:
			return []string{l.lowShift(i[0]), l.lowShift(i[1])}, distinct
		}
		return nil, false
	}, side, side, l.scales+1)
	l.add(RealParents, func(i []int) ([]string, bool) {
		k, coarsest := l.orientations, i[2] == l.scales-1
		switch {
		case i[0] < bands && coarsest && i[1] < shifts:
			return []string{l.scale(i[2]), l.band(i[0]), l.lowShift(i[1])}, l.isColor()
		case i[0] < bands && !coarsest && i[1] < 2*bands:
			return []string{l.scale(i[2]), l.band(i[0]), l.band(i[1]/(2*k)*k + i[1]%k), [...]string{"real", "imag"}[i[1]/k%2]}, true
		}
		return nil, false
	}, children, side, l.scales)
}
