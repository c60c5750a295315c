package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// formatSettings are the options of the formats other than CSV.
type formatSettings struct{ sheets, members []string }

// Sheet picks the sheets of a workbook by name; "*" is all that are not hidden or empty. With "*"
// or several names, a column "sheet" says where each row came from.
func Sheet(names ...string) ReadOption {
	return func(s *readSettings) { s.sheets = append(s.sheets, names...) }
}

// Member picks the parts of a file that make the table: variables or fields of a MAT-file, such as
// "results(2).rt"; members of JSON, such as "sessions[0].trials"; arrays of an .npz file; or columns
// of Parquet.
func Member(paths ...string) ReadOption {
	return func(s *readSettings) { s.members = append(s.members, paths...) }
}

// A format is a kind of file.
type format int

const (
	delimitedFormat format = iota
	workbookFormat
	jsonFormat
	parquetFormat
	npyFormat
	npzFormat
	matFormat
)

var formatOfExtension = map[string]format{
	".csv": delimitedFormat, ".tsv": delimitedFormat, ".xlsx": workbookFormat, ".xlsm": workbookFormat,
	".json": jsonFormat, ".jsonl": jsonFormat, ".ndjson": jsonFormat, ".parquet": parquetFormat, ".pq": parquetFormat,
	".npy": npyFormat, ".npz": npzFormat, ".mat": matFormat,
}

func extensionOf(path string) string { return strings.ToLower(filepath.Ext(path)) }

func formatOf(path string) format { return formatOfExtension[extensionOf(path)] }

// Read reads a table from a file, in the format that its extension names, in any letter case: .xlsx,
// .json or .jsonl, .parquet, .npy, .npz or .mat. Any other file is taken for CSV or TSV.
//
// In CSV it finds the separator (comma, semicolon, tab or bar) and the decimal mark. There and in a
// workbook it passes over title rows and empty rows. A column is of numbers or booleans if all its
// values are, and otherwise text; ids with leading zeros stay text. Empty cells, NA, N/A and NaN
// are missing. The other formats say themselves what each column holds; see [FromMAT] for how
// arrays become columns.
//
// Whatever could be read in two ways is an error that names the option that settles it.
func Read(path string, options ...ReadOption) (*Table, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("table: %s is not a file; table.ReadAll reads a folder", path)
	}
	t, _, err := readAlike([]string{path}, settingsOf(options))
	return t, err
}

// readAlike reads files of one format as one table, and says how many rows each gave.
func readAlike(paths []string, settings readSettings) (t *Table, rowsOfFile []int, err error) {
	kind := formatOf(paths[0])
	if err := settings.checkFor(kind, extensionOf(paths[0])); err != nil {
		return nil, nil, fmt.Errorf("table: %s: %w", paths[0], err)
	}
	switch kind {
	case delimitedFormat:
		return readDelimited(paths, settings)
	case workbookFormat:
		return readWorkbooks(paths, settings)
	}
	read := map[format]func(path string, members []string) (*Table, error){
		jsonFormat: readJSON, parquetFormat: readParquet, npyFormat: readNPY, npzFormat: readNPZ, matFormat: readMAT,
	}[kind]
	tables := make([]*Table, len(paths))
	err = parallel.For(context.Background(), len(paths), func(i int) error {
		return inFile(paths[i], Try(func() (err error) {
			if tables[i], err = read(paths[i], settings.members); err == nil {
				tables[i] = settings.trim(tables[i])
			}
			return err
		}))
	})
	if err != nil {
		return nil, nil, err
	}
	err = inFile(paths[0], Try(func() error {
		t = settings.retype(stackLoosely(tables))
		return nil
	}))
	return t, mapSlice(tables, (*Table).Len), err
}

// inFile names the file in an error, unless that does so already.
func inFile(path string, err error) error {
	if mistake, ok := errors.AsType[*Error](err); ok {
		err = errors.New(mistake.message)
	} else if err == nil || strings.Contains(err.Error(), ": "+path+": ") {
		return err
	}
	return fmt.Errorf("table: %s: %w", path, err)
}

func (s readSettings) checkFor(kind format, extension string) error {
	switch hasLines := kind == delimitedFormat || kind == workbookFormat; {
	case slices.Contains([]string{".xls", ".xlsb", ".ods", ".numbers"}, extension):
		return errors.New("this kind of spreadsheet cannot be read; save it as .xlsx or .csv")
	case s.sheets != nil && kind != workbookFormat:
		return errors.New("only a workbook has sheets")
	case s.members != nil && (hasLines || kind == npyFormat):
		return errors.New("table.Member does not apply to this format; use Select on the table")
	case s.skip > 0 && !hasLines:
		return errors.New("table.Skip applies only to CSV, TSV and workbooks")
	}
	return nil
}

// trim applies [Rows] and [Header] to one file whose columns have kinds of their own.
func (s readSettings) trim(t *Table) *Table {
	if s.rows >= 0 {
		t = t.Head(s.rows)
	}
	if s.header == nil {
		return t
	}
	columns := t.Columns()
	if len(columns) != len(s.header) {
		fail("table.Header gives %d names for %d columns", len(s.header), len(columns))
	}
	for i, name := range s.header {
		columns[i] = columns[i].Named(name)
	}
	return New(columns...)
}

// retype applies [Missing] and [AsText] to columns that have kinds of their own.
func (s readSettings) retype(t *Table) *Table {
	for _, c := range t.Columns() {
		if len(s.missing) > 0 {
			t = t.Put(withMissing(c, s.missing))
		}
	}
	for _, name := range s.text {
		t = t.Put(Texts(name, t.Col(name).Texts()...))
	}
	return t
}

func withMissing(c *Column, missing []string) *Column {
	numbers := mapSlice(missing, func(text string) float64 { number, _ := parseNumber(text); return number })
	rows := make([]int32, c.Len())
	for row := range rows {
		if rows[row] = int32(row); c.Kind() == Number && slices.Contains(numbers, c.Float(row)) || c.Kind() != Number && slices.Contains(missing, c.Text(row)) {
			rows[row] = absent
		}
	}
	kept := c.take(rows)
	if c.Kind() != Text || !slices.Contains(rows, absent) {
		return kept
	}
	// The mark for missing may have been all that made it text.
	cells := mapSlice(kept.Texts(), func(text string) float64 { number, _ := parseNumber(text); return number })
	if asNumbers := Numbers(c.Name(), cells...); slices.Equal(asNumbers.Texts(), kept.Texts()) {
		return asNumbers
	}
	return kept
}

// Write saves the table in the format that the extension names: .csv, .tsv, .xlsx, .json, .jsonl,
// .parquet, .npy, .npz or .mat. Numbers keep every digit. The file is replaced whole or not at all.
//
// CSV is UTF-8, with NA for missing values. Text that a spreadsheet would run as a formula gets an
// apostrophe before it there, which [Read] takes off again, and is a cell of text in a workbook.
// NPY has a record for each row. NPZ and MAT have an array for each column; in MAT, what a name may
// not contain becomes an underscore.
func (t *Table) Write(path string) error {
	t = t.withSimulatedColumn()
	var write func(io.Writer) error
	var err error
	if formatOf(path) != delimitedFormat {
		if word, found := t.strayBytes(); found {
			return fmt.Errorf(`table: cannot write %s: %q is not UTF-8, and would be changed; read its file with table.Encoding("windows-1252"), or the like`, path, spell.Clip(word))
		}
	}
	switch extension := extensionOf(path); extension {
	case ".csv":
		write = func(w io.Writer) error { return t.writeDelimited(w, ',') }
	case ".tsv":
		write = func(w io.Writer) error { return t.writeDelimited(w, '\t') }
	case ".xlsx":
		write = t.writeWorkbook
	case ".json", ".jsonl", ".ndjson":
		write = func(w io.Writer) error { return t.writeJSON(w, extension != ".json") }
	case ".parquet", ".pq":
		write = t.writeParquet
	case ".npy", ".npz", ".mat":
		if len(t.Names()) > 0 {
			return map[string]func(string) error{".npy": t.writeNPY, ".npz": t.writeNPZ, ".mat": t.writeMAT}[extension](path)
		}
		err = errNoColumns
	default:
		err = errors.New("the name must end in .csv, .tsv, .xlsx, .json, .jsonl, .parquet, .npy, .npz or .mat")
	}
	if err == nil {
		err = wholefile.Stream(path, write)
	}
	if err != nil {
		return fmt.Errorf("table: cannot write %s: %w", path, err)
	}
	return nil
}

// strayBytes returns any name or word that only CSV and TSV can hold.
func (t *Table) strayBytes() (word string, found bool) {
	for _, c := range t.columns {
		words := []string{c.name}
		if c.kind == Text {
			levels, _, _ := c.Codes()
			words = append(words, levels...)
		}
		if i := slices.IndexFunc(words, func(word string) bool { return !utf8.ValidString(word) }); i >= 0 {
			return words[i], true
		}
	}
	return "", false
}

var errNoColumns = errors.New("the table has no columns")
