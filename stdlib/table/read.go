package table

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	textencoding "golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// Limits on a file that is read.
const (
	MaxFileSize = 2 << 30 // bytes
	MaxColumns  = 20_000
)

// FileColumn names the column in which [ReadAll] says where each row came from.
const FileColumn = "file"

// A ReadOption settles something that reading would otherwise work out, or refuse to guess.
type ReadOption func(*readSettings)

type readSettings struct {
	separator, decimal rune
	encoding           string
	skip, rows         int // -1 when not set
	header             []string
	text, missing      []string
}

// Separator sets the character between fields.
func Separator(separator rune) ReadOption { return func(s *readSettings) { s.separator = separator } }

// Decimal sets the decimal mark, '.' or ','.
func Decimal(mark rune) ReadOption { return func(s *readSettings) { s.decimal = mark } }

// Encoding sets the encoding of a file without a byte-order mark, such as "windows-1252".
// The default is UTF-8, in which a byte that does not fit is kept as it is.
func Encoding(name string) ReadOption { return func(s *readSettings) { s.encoding = name } }

// Skip ignores that many lines, and takes the next row for the header.
func Skip(lines int) ReadOption { return func(s *readSettings) { s.skip = max(lines, 0) } }

// Rows reads that many rows of each file, and ignores whatever is below them.
func Rows(rows int) ReadOption { return func(s *readSettings) { s.rows = max(rows, 0) } }

// Header names the columns of a file that has no header.
func Header(names ...string) ReadOption { return func(s *readSettings) { s.header = names } }

// AsText reads the named columns as text, just as they are written.
func AsText(names ...string) ReadOption {
	return func(s *readSettings) { s.text = append(s.text, names...) }
}

// Missing adds to the values that mean missing, such as "-999".
func Missing(values ...string) ReadOption {
	return func(s *readSettings) { s.missing = append(s.missing, values...) }
}

// Read reads a CSV or TSV file as programs, spreadsheets and people save them.
//
// It finds the separator (comma, semicolon, tab or bar) and the decimal mark, and passes over title
// rows, empty rows and trailing separators. A column is of numbers or booleans if all its values
// are, and otherwise text; ids with leading zeros stay text. Empty cells, NA, N/A and NaN are
// missing. Whatever could be read in two ways is an error that gives the line, the value and the
// option that settles it.
func Read(path string, options ...ReadOption) (*Table, error) {
	cells, err := readFiles([]string{path}, options)
	if err != nil {
		return nil, err
	}
	return cells.table()
}

// ReadAll reads, as one table, the .csv and .tsv files in a folder or the files that match a pattern
// such as "results/*/trials.csv". Columns are matched by name, and their kinds are decided over all
// files together. A first column, [FileColumn], has each file's path below the folder that they
// share, unless the files have a column of that name.
func ReadAll(folderOrPattern string, options ...ReadOption) (*Table, error) {
	paths, err := listFiles(folderOrPattern)
	if err != nil {
		return nil, err
	}
	cells, err := readFiles(paths, options)
	if err != nil {
		return nil, err
	}
	t, err := cells.table()
	if err != nil || t.Has(FileColumn) {
		return t, err
	}
	files := Texts(FileColumn, withoutSharedFolder(paths)...)
	return New(files.take(mapSlice(cells.origins, func(o origin) int32 { return o.file }))).Put(t.columns...), nil
}

func listFiles(folderOrPattern string) ([]string, error) {
	var paths []string
	if entries, err := os.ReadDir(folderOrPattern); err == nil {
		for _, entry := range entries {
			if extension := strings.ToLower(filepath.Ext(entry.Name())); extension == ".csv" || extension == ".tsv" {
				paths = append(paths, filepath.Join(folderOrPattern, entry.Name()))
			}
		}
	} else if os.IsPermission(err) {
		return nil, fmt.Errorf("table: %w", err)
	} else if paths, err = filepath.Glob(folderOrPattern); err != nil {
		return nil, fmt.Errorf("table: %s: %w", folderOrPattern, err)
	}
	// macOS leaves a hidden "._name.csv" beside each file on a memory stick.
	paths = slices.DeleteFunc(paths, func(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") })
	if len(paths) == 0 {
		return nil, fmt.Errorf("table: %s is neither a folder with .csv or .tsv files nor a pattern that matches a file", folderOrPattern)
	}
	return paths, nil
}

func withoutSharedFolder(paths []string) []string {
	shared, _ := filepath.Split(paths[0])
	for _, path := range paths {
		for !strings.HasPrefix(path, shared) {
			shared, _ = filepath.Split(shared[:len(shared)-1])
		}
	}
	return mapSlice(paths, func(path string) string { return path[len(shared):] })
}

func readFiles(paths []string, options []ReadOption) (*sheet, error) {
	settings := readSettings{encoding: "utf-8", skip: -1, rows: -1}
	for _, option := range options {
		option(&settings)
	}
	if !slices.Contains([]rune{0, '.', ','}, settings.decimal) {
		return nil, fmt.Errorf("table: the decimal mark is '.' or ',', not %q", settings.decimal)
	}
	cells := &sheet{readSettings: settings, byName: map[string]*rawColumn{}}
	for _, path := range paths {
		text, err := readText(path, settings.encoding)
		if err != nil {
			return nil, fmt.Errorf("table: %w", err)
		}
		if err := cells.add(path, text); err != nil {
			return nil, fmt.Errorf("table: %s: %w", path, err)
		}
	}
	return cells, nil
}

// readText returns a file as composed text, in which every line ends in "\n".
func readText(path, encodingName string) (string, error) {
	encoding, err := htmlindex.Get(encodingName)
	if err != nil {
		return "", fmt.Errorf("no encoding is named %q", encodingName)
	}
	if encoding == unicode.UTF8 {
		// Its decoder gives U+FFFD for every stray byte, which would make one observer of Müller and Möller.
		encoding = textencoding.Nop
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a file; table.ReadAll reads a folder", path)
	case info.Size() > MaxFileSize:
		return "", fmt.Errorf("%s has %d bytes, and the limit is %d", path, info.Size(), int64(MaxFileSize))
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var decoded strings.Builder
	if _, err := io.Copy(&decoded, transform.NewReader(file, unicode.BOMOverride(encoding.NewDecoder()))); err != nil {
		return "", err
	}
	text := strings.ReplaceAll(strings.ReplaceAll(decoded.String(), "\r\n", "\n"), "\r", "\n")
	if before, _, found := strings.Cut(text, "\x00"); found {
		return "", fmt.Errorf(`%s: line %d has a zero byte, so this is not plain text; save it as CSV, or give table.Encoding("utf-16le")`,
			path, strings.Count(before, "\n")+1)
	}
	return norm.NFC.String(text), nil
}
