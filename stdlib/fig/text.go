package fig

import (
	"image/color"
	"strconv"
	"strings"
	"unicode"

	xfont "golang.org/x/image/font"
	"golang.org/x/text/unicode/norm"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"

	"github.com/sheen-lab/sheen/stdlib/fig/internal/raster"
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
	centred      = anchor{0.5, 0.5}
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
	}, norm.NFC.String(withMinus(text))), "\n")
}

// withMinus gives a negative number a true minus sign, and leaves other text as it is.
func withMinus(text string) string {
	if size, ok := strings.CutPrefix(text, "-"); ok && size != "" && strings.Trim(size, "0123456789.") == "" {
		return "−" + size
	}
	return text
}

// lackingLetters returns those that the font draws as a box, once each.
func lackingLetters(words []string) (lacking []rune) {
	seen := map[rune]bool{}
	for _, word := range words {
		if !strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII }) {
			continue
		}
		for _, r := range tickText.runs(strings.Join(splitLines(word), " ")) {
			for _, letter := range r.text {
				if index, _ := r.face.Face.GlyphIndex(nil, letter); index == 0 && !seen[letter] {
					lacking, seen[letter] = append(lacking, letter), true
				}
			}
		}
	}
	return lacking
}

const (
	superscripts = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺⁽⁾ⁿⁱ"
	subscripts   = "₀₁₂₃₄₅₆₇₈₉₋₊₍₎ₐₑₒₓₕₖₗₘₙₚₛₜᵢⱼᵣᵤᵥ"
)

func superscript(number int) string {
	return strings.Map(func(r rune) rune { return []rune(superscripts)[strings.IndexRune("0123456789-", r)] }, strconv.Itoa(number))
}

// A run is a part of a line in one size, at one height.
type run struct {
	text string
	face font.Face
	rise vg.Length
}

// runs sets superscripts and subscripts as small letters, because the font lacks most of them.
// A lone square or cube after a letter, as in R², stays as it is.
func (s textStyle) runs(line string) (all []run) {
	face, letters := *s.face(), []rune(line)
	rise := func(i int) vg.Length {
		switch {
		case letters[i] < '²':
			return 0
		case letters[i] <= '³' && i > 0 && unicode.IsLetter(letters[i-1]) && (i+1 == len(letters) || !strings.ContainsRune(superscripts, letters[i+1])):
			return 0
		case strings.ContainsRune(superscripts, letters[i]):
			return 0.33 * s.size
		case strings.ContainsRune(subscripts, letters[i]):
			return -0.12 * s.size
		default:
			return 0
		}
	}
	for start, end := 0, 1; start < len(letters); end++ {
		if end < len(letters) && rise(end) == rise(start) {
			continue
		}
		r := run{string(letters[start:end]), face, rise(start)}
		if r.rise != 0 {
			r.text, r.face.Font.Size = norm.NFKC.String(r.text), 0.72*s.size
		}
		all, start = append(all, r), end
	}
	return all
}

func (s textStyle) leading() vg.Length { return 1.2 * s.size }

func (s textStyle) height(text string) vg.Length {
	return vg.Length(len(splitLines(text))) * s.leading()
}

func (s textStyle) width(text string) (widest vg.Length) {
	for _, line := range splitLines(text) {
		var width vg.Length
		for _, r := range s.runs(line) {
			width += raster.TextWidth(r.face, r.text)
		}
		widest = max(widest, width)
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
		x := at.X - a.x*s.width(line)
		for _, r := range s.runs(line) {
			c.FillString(r.face, vg.Point{X: x, Y: baseline + r.rise}, r.text)
			x += raster.TextWidth(r.face, r.text)
		}
		baseline -= s.leading()
	}
}
