package fig

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"math"
	"time"

	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// A pdfCanvas is a [vg.Canvas]. Gonum's own garbles text outside ASCII, such as "R²", fails on
// bold text and darkens translucent colours.
type pdfCanvas struct {
	doc    *fpdf.Fpdf
	height float64
	fonts  map[string]bool
	// pen is applied before each mark, because fpdf does not know what Pop restores.
	pen    pen
	saved  []pen
	images int
}

type pen struct {
	ink    color.NRGBA
	width  vg.Length
	dashes []float64
	offset vg.Length
}

func (d drawing) pdf() ([]byte, error) {
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: d.size.X.Points(), Ht: d.size.Y.Points()}})
	// A fixed date and order make the file the same on every run.
	doc.SetCreationDate(time.Unix(0, 0).UTC())
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	doc.SetCatalogSort(true)
	doc.AddPage()
	doc.SetLineJoinStyle("round")
	canvas := &pdfCanvas{doc: doc, height: d.size.Y.Points(), fonts: map[string]bool{}}
	vg.Initialize(canvas)
	canvas.Push()
	if err := d.paint(canvas); err != nil {
		return nil, err
	}
	canvas.Pop()
	var content bytes.Buffer
	err := doc.Output(&content)
	return content.Bytes(), err
}

// flip converts to fpdf's coordinates, which run downwards.
func (c *pdfCanvas) flip(p vg.Point) (x, y float64) { return p.X.Points(), c.height - p.Y.Points() }

func (c *pdfCanvas) SetLineWidth(width vg.Length) { c.pen.width = width }

func (c *pdfCanvas) SetLineDash(pattern []vg.Length, offset vg.Length) {
	c.pen.dashes, c.pen.offset = nil, offset
	for _, length := range pattern {
		c.pen.dashes = append(c.pen.dashes, length.Points())
	}
}

func (c *pdfCanvas) SetColor(ink color.Color) {
	if ink == nil {
		ink = color.Black
	}
	c.pen.ink = color.NRGBAModel.Convert(ink).(color.NRGBA)
}

func (c *pdfCanvas) Rotate(angle float64) {
	sin, cos := math.Sincos(angle)
	c.doc.Transform(fpdf.TransformMatrix{A: cos, B: sin, C: -sin, D: cos})
}

func (c *pdfCanvas) Translate(by vg.Point) {
	c.doc.Transform(fpdf.TransformMatrix{A: 1, D: 1, E: by.X.Points(), F: by.Y.Points()})
}

func (c *pdfCanvas) Scale(x, y float64) { c.doc.Transform(fpdf.TransformMatrix{A: x, D: y}) }

func (c *pdfCanvas) Push() {
	c.saved = append(c.saved, c.pen)
	c.doc.TransformBegin()
}

func (c *pdfCanvas) Pop() {
	c.pen, c.saved = c.saved[len(c.saved)-1], c.saved[:len(c.saved)-1]
	c.doc.TransformEnd()
}

func (c *pdfCanvas) applyInk() {
	r, g, b := int(c.pen.ink.R), int(c.pen.ink.G), int(c.pen.ink.B)
	c.doc.SetDrawColor(r, g, b)
	c.doc.SetFillColor(r, g, b)
	c.doc.SetTextColor(r, g, b)
	c.doc.SetAlpha(float64(c.pen.ink.A)/255, "Normal")
}

func (c *pdfCanvas) Stroke(path vg.Path) {
	if c.pen.width > 0 {
		c.doc.SetLineWidth(c.pen.width.Points())
		c.doc.SetDashPattern(c.pen.dashes, c.pen.offset.Points())
		c.trace(path, "D")
	}
}

func (c *pdfCanvas) Fill(path vg.Path) { c.trace(path, "F") }

func (c *pdfCanvas) trace(path vg.Path, style string) {
	c.applyInk()
	for _, step := range path {
		x, y := c.flip(step.Pos)
		switch step.Type {
		case vg.MoveComp:
			c.doc.MoveTo(x, y)
		case vg.LineComp:
			c.doc.LineTo(x, y)
		case vg.ArcComp:
			const degrees = 180 / math.Pi
			c.doc.ArcTo(x, y, step.Radius.Points(), step.Radius.Points(), 0, step.Start*degrees, (step.Start+step.Angle)*degrees)
		case vg.CurveComp:
			x0, y0 := c.flip(step.Control[0])
			if len(step.Control) == 1 {
				c.doc.CurveTo(x0, y0, x, y)
			} else {
				x1, y1 := c.flip(step.Control[1])
				c.doc.CurveBezierCubicTo(x0, y0, x1, y1, x, y)
			}
		case vg.CloseComp:
			c.doc.ClosePath()
		}
	}
	c.doc.DrawPath(style)
}

func (c *pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	name := face.Name()
	if !c.fonts[name] {
		var source bytes.Buffer
		_, err := face.Face.WriteSourceTo(nil, &source)
		c.doc.SetError(err)
		c.doc.AddUTF8FontFromBytes(name, "", source.Bytes())
		c.fonts[name] = true
	}
	c.applyInk()
	c.doc.SetFont(name, "", face.Font.Size.Points())
	x, y := c.flip(at)
	c.doc.Text(x, y, text)
}

func (c *pdfCanvas) DrawImage(box vg.Rectangle, picture image.Image) {
	encoded, err := encodePNG(picture)
	c.doc.SetError(err)
	c.images++
	name, options := fmt.Sprint("image", c.images), fpdf.ImageOptions{ImageType: "png", AllowNegativePosition: true}
	if info := c.doc.RegisterImageOptionsReader(name, options, bytes.NewReader(encoded)); info != nil {
		c.doc.SetError(rankImage(info, encoded))
	}
	c.doc.SetAlpha(1, "Normal")
	x, y := c.flip(vg.Point{X: box.Min.X, Y: box.Max.Y})
	c.doc.ImageOptions(name, x, y, box.Size().X.Points(), box.Size().Y.Points(), false, options, 0, "")
}

// rankImage gives an image a fixed place in the file. Fpdf sorts images by width, and leaves those of one
// width in the random order of a map. It writes only the whole part, so a fraction can break the tie.
func rankImage(info *fpdf.ImageInfoType, content []byte) error {
	var width float64
	fields := []any{new([]byte), new([]byte), new(int), &width, new(float64), new(string), new([]byte), new(int), new(string), new(string), new([]int), new(float64), new(float64)}
	before, err := info.GobEncode()
	var after bytes.Buffer
	decoder, encoder := gob.NewDecoder(bytes.NewReader(before)), gob.NewEncoder(&after)
	for _, field := range fields {
		if err = errors.Join(err, decoder.Decode(field)); field == &width {
			width += float64(crc32.ChecksumIEEE(content)) / (1 << 32)
		}
		err = errors.Join(err, encoder.Encode(field))
	}
	return errors.Join(err, info.GobDecode(after.Bytes()))
}
