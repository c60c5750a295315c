package table_test

import (
	"archive/zip"
	"bytes"
	"io"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/table"
)

func TestAwkwardTextInAWorkbook(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.xlsx")
	original := table.New(table.Texts("image", "pos_x1024.png", "a_x0041_x0042_", "bell\a<&>\uffff", "=1+1"), table.Ints("n", 1, 2, 3, 4))
	must(0, original.Write(path))
	check(t, must(table.Read(path)), compact(original))

	// openpyxl takes "x005F_" out of shared strings, and leaves it in those within a sheet.
	zipped := must(zip.OpenReader(path))
	defer zipped.Close()
	shared := string(must(io.ReadAll(must(zipped.Open("xl/sharedStrings.xml")))))
	if !strings.Contains(strings.ReplaceAll(shared, "x005F_", ""), ">a_x0041_x0042_<") {
		t.Errorf("the shared strings are %s", shared)
	}
}

func TestAWorkbookGivesBackWhatWasWritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.xlsx")
	for _, original := range []*table.Table{
		table.New(table.Texts("id", "1", "2", ""), table.Texts("word", "NA", " a ", ""), table.Numbers("x", math.Inf(-1), 1e300, math.NaN())).Derive("big", "x > 1"),
		table.New(table.Numbers("0.1", 1, 2), table.Numbers("0.2", 3, 4)),
		table.New(table.Texts("blur", "none", "1", "2"), table.Texts("who", "a", "b", "total")),
		table.New(table.Texts("a", "x", "y"), table.Texts("b", "a", "b")),
	} {
		must(0, original.Write(path))
		check(t, must(table.Read(path)), compact(original))
	}
}

func TestNoFormatMergesNamesThatAreNotUTF8(t *testing.T) {
	names := table.New(table.Texts("who", "ann", "M\xfcller", "M\xf6ller"))
	for extension := range strings.FieldsSeq("xlsx json parquet npy npz mat") {
		path := filepath.Join(t.TempDir(), "a."+extension)
		if err := names.Write(path); err == nil || !strings.Contains(err.Error(), "table.Encoding") {
			t.Errorf("%s gave %v", extension, err)
		}
		must(0, names.Head(1).Write(path))
	}
}

// withSheet saves a workbook whose sheet has that XML and claims that size, or its true one for 0.
func withSheet(t *testing.T, rows string, claimed uint64) string {
	path := filepath.Join(t.TempDir(), "a.xlsx")
	must(0, table.New(table.Ints("n", 1)).Write(path))
	original := must(zip.OpenReader(path))
	defer original.Close()
	var alone, whole bytes.Buffer
	w := zip.NewWriter(&alone)
	must(io.WriteString(must(w.Create("xl/worksheets/sheet1.xml")), "<worksheet><sheetData>"+rows+"</sheetData></worksheet>"))
	must(0, w.Close())
	sheet := must(zip.NewReader(bytes.NewReader(alone.Bytes()), int64(alone.Len()))).File[0]
	if claimed > 0 {
		sheet.UncompressedSize64 = claimed
	}
	w = zip.NewWriter(&whole)
	for _, part := range original.File {
		if part.Name == sheet.Name {
			part = sheet
		}
		must(0, w.Copy(part))
	}
	must(0, w.Close())
	return save(t, path, whole.String())
}

func TestAWorkbookThatWouldFillMemoryIsRefused(t *testing.T) {
	const small = `<row><c t="str"><v>n</v></c></row><row><c><v>7</v></c></row>`
	check(t, must(table.Read(withSheet(t, small, 0))), "n:7")
	padded := small + strings.Repeat(" ", 17<<20)
	refuses(t, "more than 200 times its size", withSheet(t, padded, 0))
	refuses(t, "more than 200 times its size", withSheet(t, small, 1<<63))
	refuses(t, "damaged", withSheet(t, padded, 1000))
	refuses(t, "the limit for a file of this size", withSheet(t, small+`<row><c r="XFD1048576"><v>1</v></c></row>`, 0))
}
