package texture

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/img"
)

const maxNeighborhood = 31

// A Model says which of Portilla and Simoncelli's statistics to compute. It is a measure, for
// measure.Of, measure.Table and measure.Matrix. Its methods return a changed copy.
//
// An image's sides must be divisible by 2^(scales+1), and at least twice that. No value is ever NaN:
// whatever is flat has skewness 0 and kurtosis 3.
//
// Reference: Portilla & Simoncelli (2000), International Journal of Computer Vision 40, 49–71.
type Model struct {
	layout  *layout
	stored  bool
	omitted []Class
	places  []int // in the layout, of the values given
	names   []string
	mistake error // in the calls that made the model
}

// Grey returns the model of the 2000 paper, which has 710 values for 4 scales, 4 orientations and a
// neighbourhood of 7. It takes 1 to 10 scales, 2 to 16 orientations, and an odd neighbourhood of up
// to 31. A colour image is made grey.
func Grey(scales, orientations, neighborhood int) *Model {
	return newModel(settings{1, scales, orientations, neighborhood})
}

// Color returns the authors' model for colour, which has 3,993 distinct values for (4, 4, 7). It
// analyses the image's three principal components of colour, each scaled to a variance of 1. They
// are in falling order of variance, and signed so as to rise with luma. One that is no more than
// rounding, as the second and third of a grey image are, counts as flat.
func Color(scales, orientations, neighborhood int) *Model {
	return newModel(settings{3, scales, orientations, neighborhood})
}

func newModel(s settings) *Model {
	if err := checkSettings(s.scales, s.orientations, true); err != nil {
		return &Model{mistake: err}
	}
	if s.neighborhood < 1 || s.neighborhood > maxNeighborhood || s.neighborhood%2 == 0 {
		return &Model{mistake: fmt.Errorf("the neighbourhood must be odd and from 1 to %d, not %d", maxNeighborhood, s.neighborhood)}
	}
	return Model{layout: layoutOf(s)}.settled()
}

// settled chooses the values that the model gives.
func (m Model) settled() *Model {
	m.places, m.names = nil, nil
	if m.layout != nil {
		for place, e := range m.layout.entries {
			if (m.stored || e.distinct) && !slices.Contains(m.omitted, e.class) {
				m.places, m.names = append(m.places, place), append(m.names, e.name)
			}
		}
	}
	return &m
}

// Stored returns the model with every value that the authors' MATLAB programs store, in their order,
// with symmetric copies and zero padding: 1,373 for Grey(3, 4, 7), and 8,400 for Color(4, 4, 7).
func (m *Model) Stored() *Model {
	changed := *m
	changed.stored = true
	return changed.settled()
}

// Without returns the model without some classes.
func (m *Model) Without(classes ...Class) *Model { return m.omit(classes, true) }

// Only returns the model with no other classes than these.
func (m *Model) Only(classes ...Class) *Model { return m.omit(classes, false) }

func (m *Model) omit(classes []Class, named bool) *Model {
	if m.layout == nil {
		return m
	}
	changed := *m
	changed.omitted = slices.Clone(m.omitted)
	for _, class := range classes {
		if _, has := m.layout.arrays[class]; !has {
			return &Model{mistake: fmt.Errorf("the model has no class %q", class)}
		}
	}
	for class := range m.layout.arrays {
		if slices.Contains(classes, class) == named {
			changed.omitted = append(changed.omitted, class)
		}
	}
	return changed.settled()
}

// Names returns the name of each value, in order.
func (m *Model) Names() []string { return slices.Clone(m.names) }

// String describes the model.
func (m *Model) String() string {
	if m.layout == nil {
		return m.check().Error()
	}
	kind := "grey"
	if m.layout.isColor() {
		kind = "colour"
	}
	return fmt.Sprintf("%d %s texture statistics: %d scales, %d orientations, neighbourhood %d",
		len(m.names), kind, m.layout.scales, m.layout.orientations, m.layout.neighborhood)
}

func (m *Model) check() error {
	switch {
	case m != nil && m.mistake != nil:
		return m.mistake
	case m == nil || m.layout == nil:
		return errors.New("the model is empty; make one with texture.Grey or texture.Color")
	case len(m.names) == 0:
		return errors.New("the chosen classes have no values; some have them only in a model that is Stored")
	}
	return nil
}

// Apply computes the statistics of a frame's picture. The caller must not change the names.
func (m *Model) Apply(frame *img.Frame) (names []string, values []float64, err error) {
	if frame == nil {
		return nil, nil, errors.New("the frame is nil")
	}
	if values, err = m.values(frame.Image); err != nil {
		return nil, nil, fmt.Errorf("texture statistics: %w", err)
	}
	return slices.Clip(m.names), values, nil
}

func (m *Model) values(image *img.Image) ([]float64, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	l := m.layout
	if err := checkImage(image, l.scales, l.channels*l.orientations); err != nil {
		return nil, err
	}
	if step := 2 << l.scales; image.Width%step != 0 || image.Height%step != 0 {
		return nil, fmt.Errorf("%d scales need sides that are divisible by %d, not %d × %d; crop or resize the image to %d × %d",
			l.scales, step, image.Width, image.Height, image.Width/step*step, image.Height/step*step)
	}
	all := analyze(l, image)
	values := make([]float64, len(m.places))
	for i, place := range m.places {
		values[i] = all[place]
	}
	return values, nil
}
