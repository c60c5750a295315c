package fig

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/sheen-lab/sheen/stdlib/display"
)

const gutter vg.Length = 10

// A Part is a [*Figure] or a [*Layout].
type Part interface {
	display.Displayer
	settings() page
	// prepare takes the letters for its figures from next, if that is not nil.
	prepare(next *rune) (block, error)
}

// A Layout is several figures as one, lettered a, b, c in the order given. It never changes.
type Layout struct {
	page
	parts   []Part
	along   direction
	weights []float64
	mistake error
}

// Row puts figures or layouts side by side, with their panels level.
func Row(parts ...Part) *Layout { return &Layout{parts: slices.Clone(parts), along: horizontal} }

// Column puts figures or layouts one above another.
func Column(parts ...Part) *Layout { return &Layout{parts: slices.Clone(parts), along: vertical} }

// Grid puts figures in rows of the given number.
func Grid(columns int, parts ...Part) *Layout {
	if columns < 1 {
		return &Layout{mistake: fmt.Errorf("a grid cannot have %d columns", columns)}
	}
	grid := Column()
	for row := range slices.Chunk(parts, columns) {
		grid.parts = append(grid.parts, Row(row...).Shares(slices.Repeat([]float64{1}, min(columns, len(parts)))...))
	}
	return grid
}

func (l *Layout) with(change func(*Layout)) *Layout {
	changed := *l
	change(&changed)
	return &changed
}

// Shares divides a row's width, or a column's height, among its parts in these proportions.
// Shares beyond the last part are left empty.
func (l *Layout) Shares(weights ...float64) *Layout {
	return l.with(func(l *Layout) { l.weights = slices.Clone(weights) })
}

// Title writes a heading above all panels.
func (l *Layout) Title(text string) *Layout { return l.with(func(l *Layout) { l.title = text }) }

// Caption writes a note under all panels.
func (l *Layout) Caption(text string) *Layout { return l.with(func(l *Layout) { l.caption = text }) }

// Size is as for [Figure.Size]. Unless told otherwise, a row is at most 180 mm wide.
func (l *Layout) Size(width, height float64) *Layout {
	return l.with(func(l *Layout) { l.width, l.height = width, height })
}

// Display draws the layout for a notebook.
func (l *Layout) Display() (display.Content, error) { return show(l) }

// Save is as for [Figure.Save].
func (l *Layout) Save(path string) error { return save(l, path) }

// String describes the layout in words.
func (l *Layout) String() string { return describe(l) }

func (p page) settings() page { return p }

func (f *Figure) prepare(next *rune) (block, error) {
	if f == nil {
		return nil, errors.New("a figure is nil")
	}
	if err := f.check(); err != nil {
		return nil, err
	}
	c, err := newChart(f)
	switch {
	case next == nil:
		return c, err
	case *next > 'z':
		return nil, errors.New("a layout holds at most 26 figures; use Facet for more panels")
	case err != nil:
		return nil, fmt.Errorf("panel %c: %w", *next, err)
	}
	c.letter = string(*next)
	*next++
	return c, nil
}

func (l *Layout) prepare(next *rune) (block, error) {
	switch {
	case l != nil && l.mistake != nil:
		return nil, l.mistake
	case l == nil || len(l.parts) == 0 || slices.Contains(l.parts, nil):
		return nil, errors.New("a layout is empty, or has a part that is nil")
	case l.weights != nil && (len(l.weights) < len(l.parts) || !(slices.Min(l.weights) > 0 && slices.Max(l.weights) < maxMagnitude)):
		return nil, fmt.Errorf("the shares %v do not give each of %d parts a share above zero", l.weights, len(l.parts))
	}
	if next == nil {
		next = new('a')
	}
	s := &stack{Layout: l}
	for _, part := range l.parts {
		b, err := part.prepare(next)
		if err != nil {
			return nil, err
		}
		s.blocks = append(s.blocks, b)
	}
	return s, l.check()
}

// A stack is a layout whose parts are ready to be drawn.
type stack struct {
	*Layout
	blocks []block
}

func (s *stack) String() string {
	parts := make([]string, len(s.blocks))
	for i, b := range s.blocks {
		parts[i] = b.String()
	}
	return s.describe(strings.Join(parts, "\n"))
}

func (s *stack) naturalWidths() []vg.Length {
	widths := make([]vg.Length, len(s.blocks))
	for i, b := range s.blocks {
		widths[i] = b.naturalWidth()
	}
	return widths
}

func (s *stack) naturalWidth() vg.Length {
	if s.width > 0 {
		return millimetres(s.width)
	}
	widths := s.naturalWidths()
	if s.along == vertical {
		return slices.Max(widths)
	}
	return max(min(total(widths), fullWidth), slices.Max(widths))
}

func total(lengths []vg.Length) (sum vg.Length) {
	for _, length := range lengths {
		sum += length
	}
	return sum
}

// share divides a length by the layout's weights, or else in proportion to the natural lengths.
func (s *stack) share(length vg.Length, natural []vg.Length) []vg.Length {
	shares := slices.Clone(natural)
	if s.weights != nil {
		shares = nil
		for _, weight := range s.weights {
			shares = append(shares, vg.Length(weight))
		}
	}
	unit := (length - gutter*vg.Length(len(shares)-1)) / total(shares)
	for i := range shares {
		shares[i] *= unit
	}
	return shares[:len(natural)]
}

// fit returns each part's size at a width, and the insets that line their panels up.
func (s *stack) fit(width vg.Length) (widths, heights []vg.Length, common insets, err error) {
	widths, heights = slices.Repeat([]vg.Length{width}, len(s.blocks)), make([]vg.Length, len(s.blocks))
	if s.along == horizontal {
		widths = s.share(width, s.naturalWidths())
	}
	if slices.Min(widths) < smallestPanel {
		return nil, nil, common, errTooSmall
	}
	for range 2 { // the second pass measures with the insets that the first found
		for i, b := range s.blocks {
			var own insets
			if own, heights[i], err = b.measure(widths[i], common); err != nil {
				return nil, nil, common, err
			}
			if s.along == horizontal {
				common = common.atLeast(insets{top: own.top, bottom: own.bottom})
			} else {
				common = common.atLeast(insets{left: own.left, right: own.right})
			}
		}
	}
	return widths, heights, common, nil
}

func (s *stack) measure(width vg.Length, _ insets) (insets, vg.Length, error) {
	_, heights, _, err := s.fit(width)
	if err != nil {
		return insets{}, 0, err
	}
	height := slices.Max(heights)
	if s.along == vertical {
		height = total(heights) + gutter*vg.Length(len(heights)-1)
	}
	h := s.heading("", width)
	return insets{}, h.above + height + h.below, nil
}

func (s *stack) draw(c draw.Canvas, _ insets) error {
	h := s.heading("", c.Size().X)
	h.draw(c)
	c = draw.Crop(c, 0, 0, h.below, -h.above)
	widths, heights, common, err := s.fit(c.Size().X)
	if err != nil {
		return err
	}
	if s.along == vertical {
		heights = s.share(c.Size().Y, heights)
	}
	for i, b := range s.blocks {
		part := c
		if s.along == horizontal {
			part.Max.X = c.Min.X + widths[i]
			c.Min.X = part.Max.X + gutter
		} else {
			part.Min.Y = c.Max.Y - heights[i]
			c.Max.Y = part.Min.Y - gutter
		}
		if part.Size().Y < smallestPanel {
			return errTooSmall
		}
		if err := b.draw(part, common); err != nil {
			return err
		}
	}
	return nil
}
