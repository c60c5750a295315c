package table

import (
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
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
	ragged             bool
	header             []string
	text, missing      []string
	formatSettings
}

// Separator sets the character between fields. A space stands for any number of spaces.
func Separator(separator rune) ReadOption { return func(s *readSettings) { s.separator = separator } }

// Decimal sets the decimal mark, '.' or ','. The other one, a space or an apostrophe may then separate thousands.
func Decimal(mark rune) ReadOption { return func(s *readSettings) { s.decimal = mark } }

// Encoding sets the encoding of a file without a byte-order mark, such as "windows-1252".
// The default is UTF-8, in which a byte that does not fit is kept as it is.
func Encoding(name string) ReadOption { return func(s *readSettings) { s.encoding = name } }

// Skip ignores that many lines, and takes the next row for the header.
func Skip(lines int) ReadOption { return func(s *readSettings) { s.skip = max(lines, 0) } }

// Rows reads that many rows of each file, and ignores whatever is below them.
func Rows(rows int) ReadOption { return func(s *readSettings) { s.rows = max(rows, 0) } }

// Ragged accepts rows of different lengths, and takes the values that one lacks to be its last.
// Without it such a row is an error, since it may have been cut short or shifted.
func Ragged() ReadOption { return func(s *readSettings) { s.ragged = true } }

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

func settingsOf(options []ReadOption) readSettings {
	settings := readSettings{encoding: "utf-8", skip: -1, rows: -1}
	for _, option := range options {
		option(&settings)
	}
	return settings
}

// readDelimited reads CSV and TSV files as one table, and says how many rows each gave. The kinds
// of the columns are decided over all files together.
func readDelimited(paths []string, settings readSettings) (t *Table, rowsOfFile []int, err error) {
	return readSources(len(paths), settings, func(i int) (source, error) { return openSource(paths[i], settings.encoding) })
}

// readDelimitedText is readDelimited for text in memory. The names are for messages.
func readDelimitedText(names, texts []string, settings readSettings) (t *Table, rowsOfFile []int, err error) {
	return readSources(len(names), settings, func(i int) (source, error) { return sourceOf(names[i], texts[i]), nil })
}

func readSources(count int, settings readSettings, open func(int) (source, error)) (*Table, []int, error) {
	if !slices.Contains([]rune{0, '.', ','}, settings.decimal) {
		return nil, nil, fmt.Errorf("table: the decimal mark is '.' or ',', not %q", settings.decimal)
	}
	if r := settings.separator; r < 0 || r >= utf8.RuneSelf || r == '"' || r == '\n' || r == '\r' {
		return nil, nil, fmt.Errorf("table: the separator is an ASCII character other than a quote or a line end, not %q", r)
	}
	s := &sheet{readSettings: settings, files: make([]*layout, count)}
	err := parallel.For(context.Background(), count, func(i int) error {
		from, err := open(i)
		if err != nil {
			return err
		}
		if s.files[i], err = findLayout(from, settings); err != nil {
			return fmt.Errorf("%s: %w", from.name, err)
		}
		return nil
	})
	var t *Table
	if err == nil {
		t, err = s.table()
	}
	if err != nil {
		return nil, nil, fmt.Errorf("table: %w", err)
	}
	return t, mapSlice(s.files, func(f *layout) int { return f.rows }), nil
}
