// Package workbook reads and writes the values in an .xlsx file (ECMA-376, part 1).
//
// docs/files.md says why this is not left to excelize.
package workbook

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
)

// A Book is an open workbook.
type Book struct {
	Sheets []Sheet
	// Own is whether [Write] was the last to save it, so that each cell means just what it holds.
	Own bool

	parts    map[string]*zip.File // by lower-case name
	budget   *packed.Budget
	shared   []string
	styles   []display // by a cell's style
	from1904 bool
}

// A Sheet is a worksheet that has not been read.
type Sheet struct {
	Name   string
	Hidden bool
	part   string
}

// Open reads the list of sheets, and what they share.
func Open(file io.ReaderAt, size int64) (*Book, error) {
	zipped, err := zip.NewReader(file, size)
	if err != nil {
		return nil, errors.New("this is not an .xlsx workbook, or it is cut short or has a password; open it in a spreadsheet and save it as .xlsx")
	}
	b := &Book{parts: map[string]*zip.File{}, budget: packed.NewBudget(size)}
	for _, part := range zipped.File {
		b.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	roots, _, err := b.relations("")
	if err != nil {
		return nil, err
	}
	if part, ok := roots["extended-properties"]; ok {
		// Properties that cannot be read are not those of Write, and the cells may still be.
		_ = b.scan(part, func(e element) error {
			if e.Name.Local == "Application" {
				token, err := e.decoder.RawToken()
				name, _ := token.(xml.CharData)
				b.Own = string(name) == application
				return err
			}
			return nil
		})
	}
	main := roots["officeDocument"]
	byType, byID, err := b.relations(main)
	if err != nil {
		return nil, err
	}
	err = b.scan(main, func(e element) error {
		switch e.Name.Local {
		case "workbookPr":
			b.from1904 = e.get("date1904") == "1" || e.get("date1904") == "true"
		case "sheet":
			b.Sheets = append(b.Sheets, Sheet{e.get("name"), strings.HasSuffix(strings.ToLower(e.get("state")), "hidden"), byID[e.get("id")]})
		}
		return nil
	})
	if part, ok := byType["styles"]; ok && err == nil {
		err = b.readStyles(part)
	}
	if part, ok := byType["sharedStrings"]; ok && err == nil {
		err = b.scan(part, func(e element) error {
			if e.Name.Local != "si" {
				return nil
			}
			text, _, err := e.content()
			b.shared = append(b.shared, text)
			return err
		})
	}
	return b, err
}

// relations returns the parts to which a part refers.
func (b *Book) relations(part string) (byType, byID map[string]string, err error) {
	folder, name := path.Split(part)
	byType, byID = map[string]string{}, map[string]string{}
	return byType, byID, b.scan(folder+"_rels/"+name+".rels", func(e element) error {
		target, isAbsolute := strings.CutPrefix(e.get("Target"), "/")
		if !isAbsolute {
			target = path.Join(folder, target)
		}
		byType[path.Base(e.get("Type"))], byID[e.get("Id")] = target, target
		return nil
	})
}

// An element is the start of one in XML.
type element struct {
	xml.StartElement
	decoder *xml.Decoder
}

func (e element) get(attribute string) string {
	for _, a := range e.Attr {
		if a.Name.Local == attribute {
			return a.Value
		}
	}
	return ""
}

// content reads to the end of a cell or string. It joins the text in v and t elements, without
// the phonetic guides.
func (e element) content() (text string, isFormula bool, err error) {
	var joined []byte
	wanted, inGuide := false, false
	for depth := 1; depth > 0; {
		token, err := e.decoder.RawToken()
		if err != nil {
			return "", false, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			name := token.Name.Local
			depth, isFormula, inGuide = depth+1, isFormula || name == "f", inGuide || name == "rPh"
			wanted = !inGuide && (name == "v" || name == "t")
		case xml.EndElement:
			depth, wanted, inGuide = depth-1, false, inGuide && token.Name.Local != "rPh"
		case xml.CharData:
			if wanted {
				joined = append(joined, token...)
			}
		}
	}
	return unescape(string(joined)), isFormula, nil
}

// scan visits each element of a part, except those inside one whose content the visitor reads.
func (b *Book) scan(name string, visit func(element) error) error {
	// Real sheets shrink about tenfold, and none that is large by more than this.
	const large, mostShrinkage = 16 << 20, 200
	part := b.parts[strings.ToLower(name)]
	if part == nil {
		return fmt.Errorf("this is not an .xlsx workbook: it has no part %q", name)
	} else if size := part.UncompressedSize64; size > large && size/mostShrinkage > part.CompressedSize64 {
		return fmt.Errorf("%s unpacks to more than %d times its size, which no spreadsheet writes", name, mostShrinkage)
	} else if _, err := b.budget.Spend(1, int(size)); err != nil {
		return err
	}
	r, err := part.Open()
	if err != nil {
		return fmt.Errorf("%s is damaged: %w", name, err)
	}
	defer r.Close()
	for decoder := xml.NewDecoder(r); ; {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s is damaged: %w", name, err)
		}
		if start, ok := token.(xml.StartElement); ok {
			if err := visit(element{start, decoder}); err != nil {
				return err
			}
		}
	}
}
