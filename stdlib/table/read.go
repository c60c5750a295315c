package table

import (
	"fmt"
	"io"
	"os"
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

// A ReadOption settles something that reading would otherwise work out, or refuse to guess.
type ReadOption func(*readSettings)

type readSettings struct {
	separator, decimal rune
	encoding           string
	skip, rows         int // -1 when not set
	header             []string
	text, missing      []string
	formatSettings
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

// readDelimited reads CSV and TSV files as one table, and says how many rows each gave. The kinds
// of the columns are decided over all files together.
func readDelimited(paths []string, settings readSettings) (t *Table, rowsOfFile []int, err error) {
	cells, err := readFiles(paths, settings)
	if err != nil {
		return nil, nil, err
	}
	rowsOfFile = make([]int, len(paths))
	for _, o := range cells.origins {
		rowsOfFile[o.file]++
	}
	t, err = cells.table()
	return t, rowsOfFile, err
}

func settingsOf(options []ReadOption) readSettings {
	settings := readSettings{encoding: "utf-8", skip: -1, rows: -1}
	for _, option := range options {
		option(&settings)
	}
	return settings
}

func readFiles(paths []string, settings readSettings) (*sheet, error) {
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
