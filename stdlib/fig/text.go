package fig

import (
	"image/color"
	"strings"
	"unicode"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// A textStyle writes in Liberation Sans, whose letters are as wide as Arial's and Helvetica's.
type textStyle struct {
	size vg.Length
	bold bool
	ink  color.NRGBA
}

var (
	tickText    = textStyle{size: 7, ink: black}
	labelText   = textStyle{size: 8, ink: black}
	titleText   = textStyle{size: 8.5, bold: true, ink: black}
	letterText  = textStyle{size: 9, bold: true, ink: black}
	captionText = textStyle{size: 7, ink: darkGrey}
)

// An anchor is the place in a text's box that is put on a point: 0 is left or bottom, 1 right or top.
type anchor struct{ x, y vg.Length }

var (
	topLeft      = anchor{0, 1}
	topCentre    = anchor{0.5, 1}
	bottomCentre = anchor{0.5, 0}
	middleLeft   = anchor{0, 0.5}
	middleRight  = anchor{1, 0.5}
)

func (s textStyle) face() *font.Face {
	wanted := font.Font{Typeface: "Liberation", Variant: "Sans"}
	if s.bold {
		wanted.Weight = xfont.WeightBold
	}
	face := font.DefaultCache.Lookup(wanted, s.size)
	return &face
}

// splitLines also replaces the characters that SVG or PDF cannot hold.
func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.Map(func(r rune) rune {
		switch {
		case r > unicode.ReplacementChar:
			return unicode.ReplacementChar
		case r != '\n' && unicode.IsControl(r):
			return ' '
		default:
			return r
		}
	}, text), "\n")
}

func (s textStyle) leading() vg.Length { return 1.2 * s.size }

func (s textStyle) height(text string) vg.Length {
	return vg.Length(len(splitLines(text))) * s.leading()
}

func (s textStyle) width(text string) (widest vg.Length) {
	for _, line := range splitLines(text) {
		widest = max(widest, s.face().Width(line))
	}
	return widest
}

// wrapWords breaks lines at spaces. A long word stays whole.
func (s textStyle) wrapWords(text string, width vg.Length) string {
	var wrapped []string
	for _, paragraph := range splitLines(text) {
		line := ""
		for word := range strings.FieldsSeq(paragraph) {
			if line != "" && s.width(line+" "+word) > width {
				wrapped, line = append(wrapped, line), ""
			}
			line = strings.TrimPrefix(line+" "+word, " ")
		}
		wrapped = append(wrapped, line)
	}
	return strings.Join(wrapped, "\n")
}

// wrap is wrapWords, but it breaks a word that is too long for a line.
func (s textStyle) wrap(text string, width vg.Length) string {
	var wrapped []string
	for _, line := range splitLines(s.wrapWords(text, width)) {
		rest := []rune(line)
		for len(rest) > 1 && s.width(string(rest[:min(len(rest), 2000)])) > width {
			count := 1
			for s.width(string(rest[:count+1])) <= width {
				count++
			}
			wrapped, rest = append(wrapped, string(rest[:count])), rest[count:]
		}
		wrapped = append(wrapped, string(rest))
	}
	return strings.Join(wrapped, "\n")
}

// shorten makes text one line, and cuts out its middle, because long names tend to differ at their ends.
func (s textStyle) shorten(text string, width vg.Length) string {
	runes := []rune(strings.Join(splitLines(text), " "))
	short := string(runes)
	for kept := min(len(runes)/2, 100); kept > 0 && s.width(short) > width; kept-- {
		short = string(runes[:kept]) + "…" + string(runes[len(runes)-kept:])
	}
	return short
}

func (s textStyle) draw(c vg.Canvas, text string, at vg.Point, a anchor, angle float64) {
	if angle != 0 {
		c.Push()
		defer c.Pop()
		c.Translate(at)
		c.Rotate(angle)
		at = vg.Point{}
	}
	c.SetColor(s.ink)
	// This baseline puts the middle of a digit in the middle of its line.
	baseline := at.Y + (1-a.y)*s.height(text) - 0.95*s.size
	for _, line := range splitLines(text) {
		c.FillString(*s.face(), vg.Point{X: at.X - a.x*s.width(line), Y: baseline}, line)
		baseline -= s.leading()
	}
}
