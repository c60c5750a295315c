package fig

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"image"
	"image/color"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/plot"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func shown(t *testing.T, value any) (picture image.Image, size int) {
	t.Helper()
	content, err := display.Of(value)
	if err != nil {
		t.Fatal(err)
	}
	encoded := content.Data["image/png"].(string)
	if picture, err = png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))); err != nil {
		t.Fatal(err)
	}
	return picture, len(encoded)
}

func saved(t *testing.T, part Part, name string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := save(part, path); err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestTheGalleryIsCompactAndOpaque(t *testing.T) {
	parts, total := gallery(), 0
	for name, part := range parts {
		picture, size := shown(t, part)
		if total += size; !picture.(*image.Paletted).Opaque() || color.NRGBAModel.Convert(picture.At(0, 0)) != white {
			t.Errorf("%s is not on white", name)
		}
		if pdf := saved(t, part, "figure.pdf"); !bytes.HasSuffix(bytes.TrimSpace(pdf), []byte("%%EOF")) {
			t.Errorf("%s is not a whole PDF", name)
		}
	}
	if fifteen := 15 * total / len(parts); fifteen > 1_200_000 {
		t.Errorf("fifteen such figures would take %d bytes", fifteen)
	}
	if _, size := shown(t, Of(noisy(counting("n", 100_000))).X("n").Y("noise")); size > 200_000 {
		t.Errorf("100,000 points take %d bytes", size)
	}
}

func TestBarsHaveTheHeightsOfTheirValues(t *testing.T) {
	data := table.New(table.Texts("name", "a", "b", "c"), table.Numbers("value", 1, 3, 9))
	picture, _ := shown(t, Of(data).X("name").Y("value").Color("name").Bars().YLim(0, 4))
	areas := map[color.Color]float64{}
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			areas[color.NRGBAModel.Convert(picture.At(x, y))]++
		}
	}
	for i, want := range []float64{1, 3, 4} { // the last is cut off at the limit
		if got := areas[swatches[i].ink] / areas[swatches[0].ink]; !(got > 0.96*want && got < 1.04*want) {
			t.Errorf("bar %d is %.2f times the first, want %v", i, got, want)
		}
	}
}

func TestFilesHaveTheirSizeAndKeepTextAsText(t *testing.T) {
	const title = `<script>"R²" & η</script>`
	f := Of(ratings()).X("trial").Y("rating").Title(title).Caption("bell\a 😀").Size(127, 50.8) // 5 × 2 inches

	raster := saved(t, f, "figure.PNG")
	picture, err := png.Decode(bytes.NewReader(raster))
	if err != nil || picture.Bounds().Size() != image.Pt(1500, 600) || !bytes.Contains(raster, []byte("pHYs\x00\x00\x2e\x23")) {
		t.Errorf("the PNG is not 1500 × 600 at 11,811 pixels a metre: %v", err)
	}
	if pdf := saved(t, f, "figure.pdf"); !bytes.Contains(pdf, []byte("/MediaBox [0 0 360.00 144.00]")) || !bytes.Contains(pdf, []byte("/FontFile2")) {
		t.Error("the PDF has another size, or no font")
	}
	svg := saved(t, f, "figure.svg")
	found := false
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		text, _ := token.(xml.CharData)
		found = found || string(text) == title
	}
	if !found || !bytes.Contains(svg, []byte(`width="360pt" height="144pt"`)) || !bytes.Contains(svg, []byte("Arial")) {
		t.Errorf("the SVG is %s", svg)
	}
}

func TestAFailedSaveKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "figure.svg")
	f := Of(ratings()).X("trial").Y("rating")
	if err := Row(f, f).Save(path); err != nil {
		t.Fatal(err)
	}
	before, _ := os.ReadFile(path)
	if f.Size(12, 12).Save(path) == nil || f.Save(path+".jpg") == nil || f.Save(filepath.Join(path, "figure.svg")) == nil {
		t.Error("a bad save succeeded")
	}
	after, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 || !bytes.Equal(before, after) {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestGonumPlotsShow(t *testing.T) {
	if picture, _ := shown(t, plot.New()); len(picture.(*image.Paletted).Palette) < 2 {
		t.Error("the picture is blank")
	}
}
