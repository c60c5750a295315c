package workbook

import (
	"archive/zip"
	"bufio"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"
)

// Limits of a sheet.
const (
	maxRows       = 1 << 20
	maxColumns    = 1 << 14
	maxCharacters = 1<<15 - 1
)

const (
	schemas       = "http://schemas.openxmlformats.org/"
	relationships = schemas + "officeDocument/2006/relationships"
	contentType   = "application/vnd.openxmlformats-"
	namespace     = ` xmlns="` + schemas + `spreadsheetml/2006/main"`
)

func relation(kind, target string) string {
	return `<Relationships xmlns="` + schemas + `package/2006/relationships"><Relationship Id="rId1" Type="` +
		relationships + "/" + kind + `" Target="` + target + `"/></Relationships>`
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
	zipped := zip.NewWriter(w)
	var out *bufio.Writer
	for _, part := range [][2]string{
		{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
			`<Default Extension="rels" ContentType="` + contentType + `package.relationships+xml"/>` +
			`<Override PartName="/xl/workbook.xml" ContentType="` + contentType + `officedocument.spreadsheetml.sheet.main+xml"/>` +
			`<Override PartName="/xl/worksheets/sheet1.xml" ContentType="` + contentType + `officedocument.spreadsheetml.worksheet+xml"/></Types>`},
		{"_rels/.rels", relation("officeDocument", "xl/workbook.xml")},
		{"xl/_rels/workbook.xml.rels", relation("worksheet", "worksheets/sheet1.xml")},
		{"xl/workbook.xml", `<workbook` + namespace + ` xmlns:r="` + relationships + `"><sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`},
		{"xl/worksheets/sheet1.xml", `<worksheet` + namespace + `><sheetData>`},
	} {
		member, err := zipped.Create(part[0])
		if err == nil {
			_, err = io.WriteString(member, xml.Header+part[1])
		}
		if err != nil {
			return err
		}
		out = bufio.NewWriter(member)
	}
	for row := range rows {
		fmt.Fprintf(out, `<row r="%d">`, row+1)
		for column, cell := range cellsOf(row) {
			if err := writeCell(out, CellName(row, column), cell); err != nil {
				return err
			}
		}
		fmt.Fprint(out, "</row>")
	}
	fmt.Fprint(out, "</sheetData></worksheet>")
	if err := out.Flush(); err != nil {
		return err
	}
	return zipped.Close()
}

// needsEscape matches what XML cannot hold, and what would be taken for an escape.
var needsEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f]|_x[0-9A-Fa-f]{4}`) })

func writeCell(out io.Writer, name string, cell Cell) (err error) {
	switch {
	case cell.Text == "":
	case cell.Kind == Number:
		_, err = fmt.Fprintf(out, `<c r="%s"><v>%s</v></c>`, name, cell.Text)
	case cell.Kind == Boolean:
		_, err = fmt.Fprintf(out, `<c r="%s" t="b"><v>%s</v></c>`, name, cell.Text)
	case len(cell.Text) > maxCharacters && len(utf16.Encode([]rune(cell.Text))) > maxCharacters:
		err = fmt.Errorf("the text for %s has more than the %d characters that a cell holds", name, maxCharacters)
	default:
		text := needsEscape().ReplaceAllStringFunc(cell.Text, func(found string) string { return fmt.Sprintf("_x%04X_%s", found[0], found[1:]) })
		var escaped strings.Builder
		_ = xml.EscapeText(&escaped, []byte(text)) // a Builder takes everything
		_, err = fmt.Fprintf(out, `<c r="%s" t="inlineStr"><is><t xml:space="preserve">%s</t></is></c>`, name, escaped.String())
	}
	return err
}
