package fig

import (
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// An outlineCanvas fills text as paths. Gonum's raster canvas resamples a picture of each letter,
// which blurs text that is turned.
type outlineCanvas struct{ vg.Canvas }

func (c outlineCanvas) FillString(face font.Face, at vg.Point, text string) {
	var buffer sfnt.Buffer
	var path vg.Path
	unitsPerEm := fixed.Int26_6(face.Face.UnitsPerEm())
	unit := face.Font.Size / vg.Length(unitsPerEm)
	place := func(p fixed.Point26_6) vg.Point {
		return at.Add(vg.Point{X: vg.Length(p.X), Y: -vg.Length(p.Y)}.Scale(unit))
	}
	previous := ""
	for _, letter := range text {
		// The width of a pair includes its kerning.
		at.X += face.Width(previous+string(letter)) - face.Width(string(letter))
		previous = string(letter)
		// A letter that the font cannot outline is left blank.
		glyph, _ := face.Face.GlyphIndex(&buffer, letter)
		segments, _ := face.Face.LoadGlyph(&buffer, glyph, unitsPerEm, nil)
		for _, s := range segments {
			switch s.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(place(s.Args[0]))
			case sfnt.SegmentOpLineTo:
				path.Line(place(s.Args[0]))
			case sfnt.SegmentOpQuadTo:
				path.QuadTo(place(s.Args[0]), place(s.Args[1]))
			case sfnt.SegmentOpCubeTo:
				path.CubeTo(place(s.Args[0]), place(s.Args[1]), place(s.Args[2]))
			}
		}
	}
	c.Fill(path)
}
