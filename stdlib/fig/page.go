package fig

import (
	"cmp"
	"fmt"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/table"
)

const (
	maxSide              = 1000 // millimetres
	pageMargin vg.Length = 4
)

// A page holds what figures and layouts have in common.
type page struct {
	title, caption string
	width, height  float64 // in millimetres; 0 to choose
	dpi            float64
}

func millimetres(length float64) vg.Length { return vg.Length(length) * vg.Millimeter }

func (p page) check() error {
	if p.dpi != 0 && !(p.dpi >= 50 && p.dpi <= 2400) {
		return fmt.Errorf("Resolution(%v) is not from 50 to 2400 pixels an inch", p.dpi)
	}
	for _, side := range []float64{p.width, p.height} {
		if side != 0 && !(side >= 10 && side <= maxSide) {
			return fmt.Errorf("Size(%v, %v) is not from 10 to %d millimetres each way", p.width, p.height, maxSide)
		}
	}
	return nil
}

func (p page) describe(letter, content string) string {
	if p.title != "" {
		content = p.title + ": " + content
	}
	if letter != "" {
		content = "(" + letter + ") " + content
	}
	return strings.TrimSpace(content + "\n" + p.caption)
}

// A heading is a page's letter, title and caption, wrapped to a width.
type heading struct {
	letter, title, caption string
	indent, above, below   vg.Length
}

func (p page) heading(letter string, width vg.Length) heading {
	h := heading{letter: letter, caption: captionText.wrap(p.caption, width)}
	if letter != "" {
		h.indent = letterText.width(letter) + 6
	}
	h.title = titleText.wrap(p.title, width-h.indent)
	if h.above = max(titleText.height(h.title), letterText.height(letter)); h.title != "" {
		h.above += 2
	}
	if h.caption != "" {
		h.below = captionText.height(h.caption) + 4
	}
	return h
}

func (h heading) draw(c draw.Canvas) {
	letterText.draw(c, h.letter, vg.Point{X: c.Min.X, Y: c.Max.Y}, topLeft, 0)
	titleText.draw(c, h.title, vg.Point{X: c.Min.X + h.indent, Y: c.Max.Y - 0.5}, topLeft, 0)
	captionText.draw(c, h.caption, c.Min, anchor{}, 0)
}

// traits say what a drawing holds anywhere in it.
type traits struct {
	ramps, photographs, simulated bool
	words                         []string // all that come from the user
}

// A painter draws something, and describes it in words.
type painter interface {
	fmt.Stringer
	traits() traits
	draw(c draw.Canvas, least insets) error
}

// A block is a figure or layout that is ready to be drawn at any size.
type block interface {
	painter
	naturalWidth() vg.Length
	addCaption(text string)
	// measure returns the insets and the height that suit a width.
	measure(width vg.Length, least insets) (insets, vg.Length, error)
}

// A drawing is a painter at its final size.
type drawing struct {
	painter
	size vg.Point
	dpi  float64 // of a saved PNG
}

func (p *page) addCaption(text string) { p.caption = strings.TrimSpace(p.caption + "\n" + text) }

func (c *chart) addCaption(text string) { c.figure.addCaption(text) }

// prepareWhole prepares what is not part of anything else.
func prepareWhole(part Part) (block, error) {
	b, err := part.prepare(nil)
	if err == nil && b.traits().simulated {
		b.addCaption(table.SimulatedNote)
	}
	return b, err
}

// newDrawing says under the figure which letters the font lacks, unless the viewer will find other fonts.
func newDrawing(part Part, viewerFonts bool) (drawing, error) {
	b, err := prepareWhole(part)
	if err != nil {
		return drawing{}, err
	}
	if lacking := lackingLetters(b.traits().words); lacking != nil && !viewerFonts {
		b.addCaption(fmt.Sprintf("Boxes stand for %s that the font lacks, such as %U; save as SVG to keep them.", spell.Count(len(lacking), "character"), lacking[0]))
	}
	d := drawing{painter: b, size: vg.Point{X: b.naturalWidth(), Y: millimetres(part.settings().height)}, dpi: cmp.Or(part.settings().dpi, printDPI)}
	if d.size.Y == 0 {
		if _, d.size.Y, err = b.measure(d.size.X-2*pageMargin, insets{}); err != nil {
			return drawing{}, err
		}
		d.size.Y += 2 * pageMargin
	}
	if longest := max(d.size.X, d.size.Y); longest > millimetres(maxSide) {
		return drawing{}, fmt.Errorf("a side would be %.0f mm long, and the limit is %d", longest/vg.Millimeter, maxSide)
	}
	return d, nil
}

// paint gives the drawing a white ground, so that it reads the same in a dark theme.
func (d drawing) paint(target vg.Canvas) error {
	c := draw.NewCanvas(target, d.size.X, d.size.Y)
	if rasterOf(c) == nil {
		c.SetColor(white)
		c.Fill(c.Path())
	}
	return d.draw(draw.Crop(c, pageMargin, -pageMargin, pageMargin, -pageMargin), insets{})
}
