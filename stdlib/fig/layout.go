package fig

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/sheen-lab/sheen/stdlib/display"
)

const gutter vg.Length = 10

// A Part is a [*Figure], an [*ImageGrid] or a [*Layout].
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
	columns int
	weights []float64
	mistake error
}

// Row puts figures or layouts side by side, with their panels level.
func Row(parts ...Part) *Layout { return &Layout{parts: slices.Clone(parts), columns: len(parts)} }

// Column puts figures or layouts one above another.
func Column(parts ...Part) *Layout { return &Layout{parts: slices.Clone(parts), columns: 1} }

// Grid puts figures in rows of the given number, lined up both ways.
func Grid(columns int, parts ...Part) *Layout {
	if columns < 1 {
		return &Layout{mistake: fmt.Errorf("a grid cannot have %d columns", columns)}
	}
	return &Layout{parts: slices.Clone(parts), columns: min(columns, len(parts))}
}

func (l *Layout) with(change func(*Layout)) *Layout {
	changed := *l
	change(&changed)
	return &changed
}

// Shares divides the width of a row or grid, or a column's height, among its parts in these proportions.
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

// Resolution is as for [Figure.Resolution].
func (l *Layout) Resolution(dpi float64) *Layout { return l.with(func(l *Layout) { l.dpi = dpi }) }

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
	c := &chart{}
	return c, lettered(next, &c.letter, cmp.Or(f.mistake, f.check()), func() error { return c.build(f) })
}

// lettered gives a panel the next letter, if there are letters, and builds it unless it has a mistake.
func lettered(next *rune, letter *string, mistake error, build func() error) error {
	if mistake == nil {
		mistake = build()
	}
	switch {
	case next == nil:
		return mistake
	case *next > 'z':
		return errors.New("a layout holds at most 26 figures; use Facet for more panels")
	case mistake != nil:
		return fmt.Errorf("panel %c: %w", *next, mistake)
	}
	*letter = string(*next)
	*next++
	return nil
}

// shared is how many lengths the shares divide.
func (l *Layout) shared() int {
	if l.columns > 1 {
		return l.columns
	}
	return len(l.parts)
}

func (l *Layout) prepare(next *rune) (block, error) {
	switch {
	case l != nil && l.mistake != nil:
		return nil, l.mistake
	case l == nil || len(l.parts) == 0 || slices.Contains(l.parts, nil):
		return nil, errors.New("a layout is empty, or has a part that is nil")
	case l.weights != nil && (len(l.weights) < l.shared() || !(slices.Min(l.weights) > 0 && slices.Max(l.weights) < maxMagnitude)):
		return nil, fmt.Errorf("the shares %v do not give each of %d parts a share above zero", l.weights, l.shared())
	}
	if next == nil {
		next = new('a')
	}
	s := &stack{Layout: *l}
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
	Layout
	blocks []block
}

func (s *stack) String() string {
	parts := make([]string, len(s.blocks))
	for i, b := range s.blocks {
		parts[i] = b.String()
	}
	return s.describe("", strings.Join(parts, "\n"))
}

func (s *stack) traits() (all traits) {
	all.words = []string{s.title, s.caption}
	for _, b := range s.blocks {
		own := b.traits()
		all = traits{all.ramps || own.ramps, all.photographs || own.photographs, all.simulated || own.simulated, append(all.words, own.words...)}
	}
	return all
}

// naturalWidths returns those of the columns.
func (s *stack) naturalWidths() []vg.Length {
	widths := make([]vg.Length, s.columns)
	for i, b := range s.blocks {
		widths[i%s.columns] = max(widths[i%s.columns], b.naturalWidth())
	}
	return widths
}

func (s *stack) naturalWidth() vg.Length {
	if s.width > 0 {
		return millimetres(s.width)
	}
	widths := s.naturalWidths()
	return max(min(total(widths), fullWidth), slices.Max(widths))
}

func total(lengths []vg.Length) (sum vg.Length) {
	for _, length := range lengths {
		sum += length
	}
	return sum
}

// share divides a length by the layout's weights if they apply, or else in proportion to the natural lengths.
func (s *stack) share(length vg.Length, natural []vg.Length, weighted bool) []vg.Length {
	shares := slices.Clone(natural)
	if weighted && s.weights != nil {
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

// A lattice holds the sizes of a stack's columns and rows, and the insets that line their panels up.
type lattice struct {
	heading           heading
	widths, heights   []vg.Length
	ofColumns, ofRows []insets
}

func (l lattice) insets(i int) insets {
	return l.ofColumns[i%len(l.widths)].atLeast(l.ofRows[i/len(l.widths)])
}

func (s *stack) fit(width vg.Length, least insets) (lattice, error) {
	rows := (len(s.blocks) + s.columns - 1) / s.columns
	l := lattice{
		heading: s.heading("", width), widths: s.share(width, s.naturalWidths(), s.columns > 1),
		heights: make([]vg.Length, rows), ofColumns: make([]insets, s.columns), ofRows: make([]insets, rows),
	}
	if slices.Min(l.widths) < smallestPanel {
		return l, errTooSmall
	}
	l.ofColumns[0].left, l.ofColumns[s.columns-1].right = least.left, least.right
	l.ofRows[0].top, l.ofRows[rows-1].bottom = least.top-l.heading.above, least.bottom-l.heading.below
	for range 2 { // the second pass measures with the insets that the first found
		for i, b := range s.blocks {
			column, row := i%s.columns, i/s.columns
			own, height, err := b.measure(l.widths[column], l.insets(i))
			if err != nil {
				return l, err
			}
			l.heights[row] = max(l.heights[row], height)
			l.ofColumns[column] = l.ofColumns[column].atLeast(insets{left: own.left, right: own.right})
			l.ofRows[row] = l.ofRows[row].atLeast(insets{top: own.top, bottom: own.bottom})
		}
	}
	return l, nil
}

// inherited keeps a row of several parts from giving up much of one part's width to line up with
// its neighbours above and below.
func (s *stack) inherited(width vg.Length, least insets) insets {
	if limit := width / vg.Length(s.columns) / 3; s.columns > 1 {
		if least.left > limit {
			least.left = 0
		}
		least.right = 0
	}
	return least
}

func (s *stack) measure(width vg.Length, least insets) (insets, vg.Length, error) {
	l, err := s.fit(width, s.inherited(width, least))
	if err != nil {
		return insets{}, 0, err
	}
	rows := len(l.heights)
	outer := insets{left: l.ofColumns[0].left, top: l.heading.above + l.ofRows[0].top, bottom: l.heading.below + l.ofRows[rows-1].bottom}
	return outer, l.heading.above + total(l.heights) + gutter*vg.Length(rows-1) + l.heading.below, nil
}

func (s *stack) draw(c draw.Canvas, least insets) error {
	l, err := s.fit(c.Size().X, s.inherited(c.Size().X, least))
	if err != nil {
		return err
	}
	l.heading.draw(c)
	c = draw.Crop(c, 0, 0, l.heading.below, -l.heading.above)
	heights := s.share(c.Size().Y, l.heights, s.columns == 1)
	for i, b := range s.blocks {
		column, row, part := i%s.columns, i/s.columns, c
		part.Min.X += total(l.widths[:column]) + gutter*vg.Length(column)
		part.Max.Y -= total(heights[:row]) + gutter*vg.Length(row)
		part.Max.X, part.Min.Y = part.Min.X+l.widths[column], part.Max.Y-heights[row]
		if heights[row] < smallestPanel {
			return errTooSmall
		}
		if err := b.draw(part, l.insets(i)); err != nil {
			return err
		}
	}
	return nil
}
