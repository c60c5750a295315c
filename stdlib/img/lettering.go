package img

import (
	"image"
	"image/color"
	"strings"
	"sync"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

var captionFont = sync.OnceValue(func() *opentype.Font {
	parsed, _ := opentype.Parse(goregular.TTF) // it is part of the program
	return parsed
})

// lettering sets text at one size. It is for one goroutine.
type lettering struct {
	face font.Face
	size int
}

func newLettering(pixels int) lettering {
	face, _ := opentype.NewFace(captionFont(), &opentype.FaceOptions{Size: float64(pixels), DPI: 72, Hinting: font.HintingFull}) // it never fails
	return lettering{face, pixels}
}

func (l lettering) width(text string) int { return font.MeasureString(l.face, text).Ceil() }

// height returns the room that lines take, with a little below the last.
func (l lettering) height(lines int) int { return lines*(l.size+2) + min(lines, 1)*5 }

// wrap breaks text into at most a dozen lines that fit a width.
func (l lettering) wrap(text string, width int) []string {
	const mostLines = 12
	var lines []string
	for paragraph := range strings.Lines(text) {
		lines = append(lines, "")
		for word := range strings.FieldsSeq(paragraph) {
			last := &lines[len(lines)-1]
			if word = l.shorten(word, width); *last == "" {
				*last = word
			} else if l.width(*last+" "+word) <= width {
				*last += " " + word
			} else {
				lines = append(lines, word)
			}
			if len(lines) > mostLines {
				return append(lines[:mostLines-1], "…")
			}
		}
	}
	return lines
}

// shorten cuts the middle from a word, since file names tend to differ at their ends.
func (l lettering) shorten(word string, width int) string {
	letters := []rune(word)
	for kept := min(len(letters)-1, width/2); kept >= 0 && l.width(word) > width; kept-- {
		word = string(letters[:kept/3]) + "…" + string(letters[len(letters)-(kept-kept/3):])
	}
	return word
}

// write sets lines below a corner, centred if they are narrower than width.
func (l lettering) write(page *image.RGBA, lines []string, corner image.Point, width int) {
	pen := font.Drawer{Dst: page, Src: image.NewUniform(color.Gray{0x18}), Face: l.face}
	for i, line := range lines {
		pen.Dot = fixed.P(corner.X+max(width-l.width(line), 0)/2, corner.Y+(i+1)*(l.size+2)-1)
		pen.DrawString(line)
	}
}
