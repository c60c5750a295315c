package workbook

import (
	"archive/zip"
	"bufio"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// Limits of a sheet.
const (
	maxRows       = 1 << 20
	maxColumns    = 1 << 14
	maxCharacters = 1<<15 - 1
)

const (
	application   = "sheen"
	schemas       = "http://schemas.openxmlformats.org/"
	relationships = schemas + "officeDocument/2006/relationships"
	contentType   = "application/vnd.openxmlformats-"
	namespace     = ` xmlns="` + schemas + `spreadsheetml/2006/main"`
)

// relations lists the parts to which one refers, each as its kind and its path.
func relations(parts ...[2]string) string {
	var list strings.Builder
	for i, part := range parts {
		fmt.Fprintf(&list, `<Relationship Id="rId%d" Type="%s/%s" Target="%s"/>`, i+1, relationships, part[0], part[1])
	}
	return `<Relationships xmlns="` + schemas + `package/2006/relationships">` + list.String() + `</Relationships>`
}

func override(part, kind string) string {
	return `<Override PartName="/xl/` + part + `" ContentType="` + contentType + `officedocument.spreadsheetml.` + kind + `+xml"/>`
}

// CellName returns a name such as "B3" for a row and column counted from 0.
func CellName(row, column int) string {
	name := fmt.Sprint(row + 1)
	for ; column >= 0; column = column/26 - 1 {
		name = string(rune('A'+column%26)) + name
	}
	return name
}

// Write saves a workbook of one sheet, whose rows it asks for in order.
func Write(w io.Writer, rows int, cellsOf func(row int) []Cell) error {
	if rows > maxRows || len(cellsOf(0)) > maxColumns {
		return fmt.Errorf("a sheet holds %d rows of %d columns; write .parquet or .csv instead", maxRows, maxColumns)
	}
	const sheet, texts, properties = "worksheets/sheet1.xml", "sharedStrings.xml", "docProps/app.xml"
	out := &writer{Writer: bufio.NewWriter(io.Discard), zipped: zip.NewWriter(w), places: map[string]int{}}
	out.begin("[Content_Types].xml", `<Types xmlns="`+schemas+`package/2006/content-types">`+
		`<Default Extension="rels" ContentType="`+contentType+`package.relationships+xml"/>`+
		override("workbook.xml", "sheet.main")+override(sheet, "worksheet")+override(texts, "sharedStrings")+
		`<Override PartName="/`+properties+`" ContentType="`+contentType+`officedocument.extended-properties+xml"/></Types>`)
	out.begin("_rels/.rels", relations([2]string{"officeDocument", "xl/workbook.xml"}, [2]string{"extended-properties", properties}))
	out.begin(properties, `<Properties xmlns="`+schemas+`officeDocument/2006/extended-properties"><Application>`+application+`</Application></Properties>`)
	out.begin("xl/_rels/workbook.xml.rels", relations([2]string{"worksheet", sheet}, [2]string{"sharedStrings", texts}))
	out.begin("xl/workbook.xml", `<workbook`+namespace+` xmlns:r="`+relationships+`"><sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`)
	out.begin("xl/"+sheet, `<worksheet`+namespace+`><sheetData>`)
	for row := 0; row < rows && out.err == nil; row++ {
		fmt.Fprintf(out, `<row r="%d">`, row+1)
		for column, cell := range cellsOf(row) {
			out.err = cmp.Or(out.err, out.cell(CellName(row, column), cell))
		}
		fmt.Fprint(out, "</row>")
	}
	fmt.Fprint(out, "</sheetData></worksheet>")
	out.begin("xl/"+texts, `<sst`+namespace+`>`+out.shared.String()+`</sst>`)
	return cmp.Or(out.err, out.Flush(), out.zipped.Close())
}

// A writer keeps its first error. Text goes into the shared list, since openpyxl, and so pandas,
// undoes escapes only there.
type writer struct {
	*bufio.Writer
	zipped *zip.Writer
	shared strings.Builder
	places map[string]int // in the shared list
	err    error
}

// begin ends one part of the file and starts the next.
func (w *writer) begin(name, start string) {
	w.err = cmp.Or(w.err, w.Flush())
	part, err := w.zipped.Create(name)
	if w.err = cmp.Or(w.err, err); w.err == nil {
		w.Reset(part)
		fmt.Fprint(w, xml.Header, start)
	}
}

func (w *writer) cell(name string, cell Cell) (err error) {
	switch {
	case cell.Text == "":
	case cell.Kind == Number:
		_, err = fmt.Fprintf(w, `<c r="%s"><v>%s</v></c>`, name, cell.Text)
	case cell.Kind == Boolean:
		_, err = fmt.Fprintf(w, `<c r="%s" t="b"><v>%s</v></c>`, name, cell.Text)
	case cell.Kind == Gap:
		_, err = fmt.Fprintf(w, `<c r="%s" t="e"><v>%s</v></c>`, name, cell.Text)
	case len(cell.Text) > maxCharacters && len(utf16.Encode([]rune(cell.Text))) > maxCharacters:
		err = fmt.Errorf("the text for %s has more than the %d characters that a cell holds", name, maxCharacters)
	default:
		_, err = fmt.Fprintf(w, `<c r="%s" t="s"><v>%d</v></c>`, name, w.share(cell.Text))
	}
	return err
}

// needsEscape matches what XML cannot hold, and what would be taken for an escape.
var needsEscape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]|_x[0-9A-Fa-f]{4}`)
})

// share returns the place of a text in the shared list.
func (w *writer) share(text string) int {
	place, known := w.places[text]
	if !known {
		place = len(w.places)
		w.places[text] = place
		text = needsEscape().ReplaceAllStringFunc(text, func(found string) string {
			first, size := utf8.DecodeRuneInString(found)
			return fmt.Sprintf("_x%04X_%s", first, found[size:])
		})
		w.shared.WriteString(`<si><t xml:space="preserve">`)
		_ = xml.EscapeText(&w.shared, []byte(text)) // a Builder takes everything
		w.shared.WriteString(`</t></si>`)
	}
	return place
}
