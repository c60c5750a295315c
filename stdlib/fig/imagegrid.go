package fig

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/table"
)

const maxGridImages = 2500

// An ImageGrid shows images in rows and columns, alone or as a panel of a [Layout]. It never changes.
type ImageGrid struct {
	page
	album   album
	places  []int // the image in each cell, row by row, or -1; nil for all in order
	columns int
	// names label the columns and the rows, and titles say what those are.
	names   [2][]string
	titles  [2]string
	labels  []string
	mistake error
}

// Images starts a grid of up to 2,500 images: an image set, one image, a []*img.Image or an
// []image.Image. They fill it row by row.
func Images(images any) *ImageGrid {
	a, err := albumOf(images)
	return &ImageGrid{album: a, mistake: err}
}

func (g *ImageGrid) with(change func(*ImageGrid)) *ImageGrid {
	changed := *g
	change(&changed)
	return &changed
}

// Columns sets how many images stand side by side.
func (g *ImageGrid) Columns(count int) *ImageGrid {
	return g.with(func(g *ImageGrid) { g.columns = count })
}

// ColumnLabels writes a name above each column, and so sets their number.
func (g *ImageGrid) ColumnLabels(names ...string) *ImageGrid {
	return g.with(func(g *ImageGrid) { g.names[horizontal] = slices.Clone(names) })
}

// RowLabels writes a name to the left of each row.
func (g *ImageGrid) RowLabels(names ...string) *ImageGrid {
	return g.with(func(g *ImageGrid) { g.names[vertical] = slices.Clone(names) })
}

// Labels writes a text under each image.
func (g *ImageGrid) Labels(texts ...string) *ImageGrid {
	return g.with(func(g *ImageGrid) { g.labels = slices.Clone(texts) })
}

// By arranges and labels the images by two columns of a table that has a row for each, such as a
// set's Factors. No two images may fall in one cell.
func (g *ImageGrid) By(factors *table.Table, rows, columns string) *ImageGrid {
	return g.with(func(g *ImageGrid) { g.mistake = cmp.Or(g.mistake, g.arrangeBy(factors, [2]string{columns, rows})) })
}

func (g *ImageGrid) arrangeBy(factors *table.Table, names [2]string) error {
	if factors == nil {
		return errors.New("By needs a table with a row for each image")
	}
	images, err := g.album.imagesOf(factors)
	if err != nil {
		return fmt.Errorf("By needs a table of the images: %w", err)
	}
	var codes [2][]int
	for d, name := range names {
		column, err := factors.Lookup(name)
		if err != nil {
			return err
		}
		var l levels
		codes[d] = l.code(column)
		g.names[d], g.titles[d] = l.names, name
	}
	across := len(g.names[horizontal])
	if across*len(g.names[vertical]) > maxGridImages {
		return fmt.Errorf("the grid would be %d × %d, and the limit is %d images", len(g.names[vertical]), across, maxGridImages)
	}
	g.places = slices.Repeat([]int{-1}, across*len(g.names[vertical]))
	for i, x := range codes[horizontal] {
		place := &g.places[codes[vertical][i]*across+x]
		if *place >= 0 {
			return fmt.Errorf("images %d and %d have the same %s and %s; keep one image for each cell", *place, images[i], names[vertical], names[horizontal])
		}
		*place = images[i]
	}
	return nil
}

// XLabel says what the columns are, above their labels.
func (g *ImageGrid) XLabel(text string) *ImageGrid {
	return g.with(func(g *ImageGrid) { g.titles[horizontal] = text })
}

// YLabel says what the rows are, beside their labels.
func (g *ImageGrid) YLabel(text string) *ImageGrid {
	return g.with(func(g *ImageGrid) { g.titles[vertical] = text })
}

// Title writes a heading above the grid.
func (g *ImageGrid) Title(text string) *ImageGrid {
	return g.with(func(g *ImageGrid) { g.title = text })
}

// Caption writes a note under the grid.
func (g *ImageGrid) Caption(text string) *ImageGrid {
	return g.with(func(g *ImageGrid) { g.caption = text })
}

// Size is as for [Figure.Size]. Images keep their proportions.
func (g *ImageGrid) Size(width, height float64) *ImageGrid {
	return g.with(func(g *ImageGrid) { g.width, g.height = width, height })
}

// Resolution is as for [Figure.Resolution].
func (g *ImageGrid) Resolution(dpi float64) *ImageGrid {
	return g.with(func(g *ImageGrid) { g.dpi = dpi })
}

// Display draws the grid for a notebook.
func (g *ImageGrid) Display() (display.Content, error) { return show(g) }

// Save is as for [Figure.Save].
func (g *ImageGrid) Save(path string) error { return save(g, path) }

// String describes the grid in words.
func (g *ImageGrid) String() string { return describe(g) }

// A sheet is an image grid that is ready to be drawn.
type sheet struct {
	ImageGrid
	letter string
	rows   int
	aspect vg.Length // of the first image: height over width
}

func (g *ImageGrid) prepare(next *rune) (block, error) {
	if g == nil {
		return nil, errors.New("an image grid is nil")
	}
	s := &sheet{ImageGrid: *g}
	return s, lettered(next, &s.letter, cmp.Or(g.mistake, g.check()), s.plan)
}

func (s *sheet) plan() error {
	count := s.album.count
	if count == 0 || count > maxGridImages || s.columns < 0 {
		return fmt.Errorf("a grid holds from 1 to %d images in one or more columns, not %d in %d", maxGridImages, count, s.columns)
	}
	for i := len(s.places); i < count; i++ {
		s.places = append(s.places, i)
	}
	natural := count
	if rows := len(s.names[vertical]); rows > 0 {
		natural = (count + rows - 1) / rows
	} else if count > 8 {
		natural = int(math.Ceil(math.Sqrt(1.5 * float64(count))))
	}
	s.columns = min(cmp.Or(s.columns, len(s.names[horizontal]), natural), len(s.places))
	s.rows = (len(s.places) + s.columns - 1) / s.columns
	for i, want := range []int{s.columns, s.rows, count} {
		if given := len([][]string{s.names[horizontal], s.names[vertical], s.labels}[i]); given != 0 && given != want {
			return fmt.Errorf("there are %d labels for %s", given, spell.Count(want, []string{"column", "row", "image"}[i]))
		}
	}
	first, err := s.album.picture(0)
	if err == nil {
		s.aspect = vg.Length(first.Bounds().Dy()) / vg.Length(first.Bounds().Dx())
	}
	return err
}

func (s *sheet) String() string {
	return s.describe(s.letter, fmt.Sprintf("%s in a grid of %d × %d", spell.Count(s.album.count, "image"), s.rows, s.columns))
}

func (s *sheet) traits() traits {
	words := slices.Concat([]string{s.title, s.caption}, s.titles[:], s.names[horizontal], s.names[vertical], s.labels)
	return traits{photographs: true, words: words}
}

func (s *sheet) rowLabel(row int) string {
	return tickText.wrap(s.names[vertical][row], 22*vg.Millimeter)
}

func (s *sheet) naturalWidth() vg.Length {
	if s.width > 0 {
		return millimetres(s.width)
	}
	side := max(20*vg.Millimeter, 50*vg.Millimeter/vg.Length(max(s.columns, s.rows)))
	side = min(side, 220*vg.Millimeter/(vg.Length(s.rows)*s.aspect))
	return min(fullWidth, max(vg.Length(s.columns)*side+s.rowLabelWidth()+2*pageMargin+labelText.height(s.titles[vertical]), 30*vg.Millimeter))
}

func (s *sheet) rowLabelWidth() (width vg.Length) {
	for row := range s.names[vertical] {
		width = max(width, tickText.width(s.rowLabel(row))+4)
	}
	return width
}

// A sheetPlan says where the images go at one size.
type sheetPlan struct {
	insets
	heading      heading
	cell, step   vg.Point
	above, below vg.Length // the heights of columns' and images' labels
	titles       [2]string
}

func (p sheetPlan) span(s *sheet) vg.Point {
	return vg.Point{X: vg.Length(s.columns-1)*p.step.X + p.cell.X, Y: vg.Length(s.rows-1)*p.step.Y + p.cell.Y}
}

func (s *sheet) arrange(width, height vg.Length, least insets) (sheetPlan, error) {
	p := sheetPlan{insets: least, heading: s.heading(s.letter, width), cell: vg.Point{X: width, Y: width}, step: vg.Point{X: width, Y: width}}
	tallest := func(texts []string) (height vg.Length) {
		for _, text := range texts {
			height = max(height, tickText.height(tickText.wrap(text, p.cell.X))+2)
		}
		return height
	}
	const gap = 0.04 // of an image's width
	columns, rows := vg.Length(s.columns), vg.Length(s.rows)
	for range 4 { // labels wrap to the images' width, which depends on the labels
		p.above, p.below = tallest(s.names[horizontal]), tallest(s.labels)
		p.titles = [2]string{labelText.wrap(s.titles[horizontal], p.span(s).X), labelText.wrap(s.titles[vertical], p.span(s).Y+10)}
		p.insets = p.atLeast(insets{
			left: s.rowLabelWidth() + labelText.height(p.titles[vertical]), bottom: p.heading.below + p.below,
			top: p.heading.above + labelText.height(p.titles[horizontal]) + p.above,
		})
		side := (width - p.left - p.right) / (columns + gap*(columns-1))
		if height > 0 {
			side = min(side, (height-p.top-p.bottom-(rows-1)*p.below)/(rows*s.aspect+gap*(rows-1)))
		}
		if side < vg.Millimeter {
			return p, errTooSmall
		}
		p.cell = vg.Point{X: side, Y: side * s.aspect}
		p.step = p.cell.Add(vg.Point{X: gap * side, Y: gap*side + p.below})
	}
	for row := range s.names[vertical] {
		if tickText.height(s.rowLabel(row)) > p.step.Y+1 {
			return p, errTooSmall
		}
	}
	return p, nil
}

func (s *sheet) measure(width vg.Length, least insets) (insets, vg.Length, error) {
	p, err := s.arrange(width, millimetres(s.height), least)
	return p.insets, p.top + p.span(s).Y + p.bottom, err
}

func (s *sheet) draw(c draw.Canvas, least insets) error {
	p, err := s.arrange(c.Size().X, c.Size().Y+0.01, least)
	if err != nil {
		return err
	}
	p.heading.draw(c)
	corner, span := vg.Point{X: c.Min.X + p.left, Y: c.Max.Y - p.top}, p.span(s)
	middle := func(place int) vg.Point {
		return corner.Add(vg.Point{X: vg.Length(place%s.columns)*p.step.X + p.cell.X/2, Y: -vg.Length(place/s.columns)*p.step.Y - p.cell.Y/2})
	}
	labelText.draw(c, p.titles[horizontal], corner.Add(vg.Point{X: span.X / 2, Y: p.above}), bottomCentre, 0)
	labelText.draw(c, p.titles[vertical], corner.Sub(vg.Point{X: s.rowLabelWidth(), Y: span.Y / 2}), bottomCentre, math.Pi/2)
	for column, name := range s.names[horizontal] {
		tickText.draw(c, tickText.wrap(name, p.cell.X), vg.Point{X: middle(column).X, Y: corner.Y + 1}, bottomCentre, 0)
	}
	for row := range s.names[vertical] {
		tickText.draw(c, s.rowLabel(row), vg.Point{X: corner.X - 3, Y: middle(row * s.columns).Y}, middleRight, 0)
	}
	// A few are read at a time, so that large images need not all be in memory.
	const batch = 8
	for first := 0; first < len(s.places); first += batch {
		var pictures [batch]image.Image
		var errs [batch]error
		places := s.places[first:min(first+batch, len(s.places))]
		parallel.Spans(len(places), 1, func(k, _ int) {
			if places[k] >= 0 {
				pictures[k], errs[k] = s.album.picture(places[k])
			}
		})
		if err := cmp.Or(errs[:]...); err != nil {
			return err
		}
		for k, i := range places {
			if i < 0 {
				continue
			}
			drawPicture(c, fitted(pictures[k], centredOn(middle(first+k), p.cell)), pictures[k])
			if len(s.labels) > 0 {
				tickText.draw(c, tickText.wrap(s.labels[i], p.cell.X), middle(first+k).Sub(vg.Point{Y: p.cell.Y/2 + 1}), topCentre, 0)
			}
		}
	}
	return nil
}
