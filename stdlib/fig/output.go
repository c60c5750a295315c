package fig

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

const (
	printDPI = 300
	// A notebook shows a figure a quarter larger than print, with two pixels to each of the
	// screen's nominal 96 an inch.
	screenDPI = 240
)

func init() {
	display.Register(func(p *plot.Plot) display.Displayer { return gonumPlot{p} })
}

func describe(part Part) string {
	b, err := prepareWhole(part)
	if err != nil {
		return "fig: " + err.Error()
	}
	return "Figure. " + b.String()
}

// show gives pixels, because JupyterLab does not show SVG in a notebook that came from someone else.
func show(part Part) (display.Content, error) {
	d, err := newDrawing(part, false)
	if err != nil {
		return display.Content{}, fmt.Errorf("fig: %w", err)
	}
	return d.Display()
}

func (d drawing) Display() (display.Content, error) {
	picture, err := d.raster(screenDPI)
	if err != nil {
		return display.Content{}, fmt.Errorf("fig: %w", err)
	}
	mediaType, encoded, err := encodeSmall(picture, d.traits())
	if err != nil {
		return display.Content{}, fmt.Errorf("fig: %w", err)
	}
	content := display.Text("Figure. " + d.String())
	content.Data[mediaType] = base64.StdEncoding.EncodeToString(encoded)
	// With no height given, a narrow window shrinks the picture without squashing it.
	content.Metadata = map[string]any{mediaType: map[string]any{"width": picture.Rect.Dx() / 2}}
	return content, nil
}

func save(part Part, path string) error {
	ending := strings.ToLower(filepath.Ext(path))
	encode, ok := map[string]func(drawing) ([]byte, error){
		".svg": drawing.svg, ".pdf": drawing.pdf, ".png": drawing.png,
	}[ending]
	if !ok {
		return fmt.Errorf("fig: cannot save %s: the name must end in .svg, .pdf or .png", path)
	}
	var content []byte
	d, err := newDrawing(part, ending == ".svg")
	if err == nil {
		content, err = encode(d)
	}
	if err == nil {
		err = wholefile.Write(path, content)
	}
	if err != nil {
		return fmt.Errorf("fig: saving %s: %w", path, err)
	}
	return nil
}

func (d drawing) svg() ([]byte, error) {
	canvas := vgsvg.New(d.size.X, d.size.Y)
	if err := d.paint(canvas); err != nil {
		return nil, err
	}
	var content bytes.Buffer
	if _, err := canvas.WriteTo(&content); err != nil {
		return nil, err
	}
	// Without more families, a machine that lacks Liberation Sans would use a serif font of other
	// widths. Gonum calls its PNG images JPEG, and lets a viewer shrink them to keep their proportions.
	// Quotes in text are escaped, so no text can match.
	const family = `style="font-family:Liberation Sans`
	return []byte(strings.NewReplacer(
		family, family+",Arial,Helvetica,sans-serif",
		`xlink:href="data:image/jpg`, `preserveAspectRatio="none" xlink:href="data:image/png`,
	).Replace(content.String())), nil
}

// A gonumPlot is a plot made with gonum alone, as a painter.
type gonumPlot struct{ plot *plot.Plot }

func (g gonumPlot) Display() (display.Content, error) {
	return drawing{painter: g, size: vg.Point{X: millimetres(120), Y: millimetres(85)}}.Display()
}

func (g gonumPlot) traits() traits { return traits{ramps: true} }

func (g gonumPlot) String() string { return g.plot.Title.Text }

func (g gonumPlot) draw(c draw.Canvas, _ insets) error {
	g.plot.Draw(c)
	return nil
}
