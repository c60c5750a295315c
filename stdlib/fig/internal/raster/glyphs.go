package raster

import (
	"sync"

	xfont "golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// A glyph is a letter at a size of one point.
type glyph struct {
	outline vg.Path
	advance vg.Length
}

type glyphKey struct {
	font   *sfnt.Font
	letter rune
}

var glyphs sync.Map // from glyphKey to *glyph

// glyphOf gives the font's empty box for a letter that it lacks.
func glyphOf(typeface *sfnt.Font, letter rune) *glyph {
	if known, ok := glyphs.Load(glyphKey{typeface, letter}); ok {
		return known.(*glyph)
	}
	var buffer sfnt.Buffer
	em := fixed.Int26_6(typeface.UnitsPerEm())
	place := func(p fixed.Point26_6) vg.Point {
		return vg.Point{X: vg.Length(p.X), Y: -vg.Length(p.Y)}.Scale(1 / vg.Length(em))
	}
	// These fail only for a damaged font, and then leave the letter blank.
	index, _ := typeface.GlyphIndex(&buffer, letter)
	advance, _ := typeface.GlyphAdvance(&buffer, index, em, xfont.HintingNone)
	segments, _ := typeface.LoadGlyph(&buffer, index, em, nil)
	g := &glyph{advance: vg.Length(advance) / vg.Length(em)}
	for _, s := range segments {
		switch s.Op {
		case sfnt.SegmentOpMoveTo:
			g.outline.Move(place(s.Args[0]))
		case sfnt.SegmentOpLineTo:
			g.outline.Line(place(s.Args[0]))
		case sfnt.SegmentOpQuadTo:
			g.outline.QuadTo(place(s.Args[0]), place(s.Args[1]))
		case sfnt.SegmentOpCubeTo:
			g.outline.CubeTo(place(s.Args[0]), place(s.Args[1]), place(s.Args[2]))
		}
	}
	glyphs.Store(glyphKey{typeface, letter}, g)
	return g
}

// TextWidth is the length of a line without kerning, as a canvas and a PDF set it.
func TextWidth(face font.Face, text string) (width vg.Length) {
	for _, letter := range text {
		width += glyphOf(face.Face, letter).advance
	}
	return width * face.Font.Size
}

// FillString implements [vg.Canvas].
func (c *Canvas) FillString(face font.Face, at vg.Point, text string) {
	c.Push()
	defer c.Pop()
	c.Translate(at)
	c.Scale(face.Font.Size.Points(), face.Font.Size.Points())
	for _, letter := range text {
		g := glyphOf(face.Face, letter)
		c.flatten(g.outline, func(corners []spot, _ bool) { c.cover.polygon(corners...) })
		c.Translate(vg.Point{X: g.advance})
	}
	c.paint()
}
