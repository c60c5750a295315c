package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// sampleSize is the number of records from which a file's layout is worked out.
const sampleSize = 200

// A record is a row of a file that is not empty.
type record struct {
	fields []string // trimmed
	line   int
	extent int // the number of fields up to the last one that is not empty
}

// A recordReader gives a file's records, from a given line on.
type recordReader struct {
	csv     *csv.Reader
	skipped int
}

func newRecordReader(text string, separator rune, skip int) recordReader {
	for line := 0; line < skip && text != ""; line++ {
		_, text, _ = strings.Cut(text, "\n")
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = separator != '\t'
	reader.ReuseRecord = true
	return recordReader{reader, skip}
}

// next returns a record whose fields last until the next call, or io.EOF.
func (r recordReader) next() (record, error) {
	for {
		fields, err := r.csv.Read()
		if cause, ok := errors.AsType[*csv.ParseError](err); ok {
			return record{}, fmt.Errorf(`line %d: %w; put the field in quotes, and double each quote inside it`,
				cause.StartLine+r.skipped, cause.Err)
		} else if err != nil {
			return record{}, err
		}
		extent := 0
		for i, field := range fields {
			if fields[i] = strings.TrimSpace(field); fields[i] != "" {
				extent = i + 1
			}
		}
		if extent > 0 {
			line, _ := r.csv.FieldPos(0)
			return record{fields, line + r.skipped, extent}, nil
		}
	}
}

// sample returns the first records, up to any that cannot be read.
func (r recordReader) sample() (records []record, err error) {
	for len(records) < sampleSize {
		next, err := r.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return records, err
		}
		next.fields = slices.Clone(next.fields)
		records = append(records, next)
	}
	return records, nil
}

// commonest returns the most frequent size among records, the largest of any that tie, and its count.
func commonest(records []record, size func(record) int) (value, count int) {
	counts := map[int]int{}
	for _, r := range records {
		v := size(r)
		if counts[v]++; counts[v] > count || counts[v] == count && v > value {
			value, count = v, counts[v]
		}
	}
	return value, count
}

// findSeparator picks the separator that cuts the most records into the same number of fields.
// The comma loses a tie, since it also occurs in numbers and prose.
func findSeparator(text string, skip int) rune {
	best, bestCount := ',', 0
	for _, separator := range "\t;,|" {
		records, _ := newRecordReader(text, separator, skip).sample()
		width, count := commonest(records, func(r record) int { return len(r.fields) })
		if width > 1 && count > bestCount {
			best, bestCount = separator, count
		}
	}
	return best
}

// A layout is where the table lies in a file.
type layout struct {
	separator rune
	names     []string // empty for a column without a heading
	rest      recordReader
}

var excelSeparatorLine = regexp.MustCompile(`\A"?sep=([^\n])"?\n`)

func findLayout(text string, settings readSettings) (layout, error) {
	separator, skip := settings.separator, max(settings.skip, 0)
	if found := excelSeparatorLine.FindStringSubmatch(text); found != nil {
		separator, skip = []rune(found[1])[0], max(skip, 1)
	}
	if separator == 0 {
		separator = findSeparator(text, skip)
	}
	if settings.header != nil {
		return layout{separator, slices.Clone(settings.header), newRecordReader(text, separator, skip)}, nil
	}
	records, err := newRecordReader(text, separator, skip).sample()
	if len(records) == 0 {
		if err == nil {
			err = errors.New("there is no table: the file is empty")
		}
		return layout{}, err
	}
	if settings.skip < 0 {
		records = records[preambleLength(records):]
	}
	rest := newRecordReader(text, separator, records[0].line-1)
	if _, err := rest.next(); err != nil {
		return layout{}, err
	}
	names, err := headings(records, separator, settings.skip >= 0)
	return layout{separator, names, rest}, err
}

// preambleLength counts the records above the header: titles, which fill one cell, and notes that
// are narrower than the table and set off from it by an empty line.
func preambleLength(records []record) int {
	usual, _ := commonest(records, func(r record) int { return r.extent })
	firstFull := slices.IndexFunc(records, func(r record) bool { return r.extent >= usual })
	length := 0
	for i, r := range records[:firstFull] {
		lastLine := r.line + strings.Count(strings.Join(r.fields, ""), "\n")
		if i == length && r.extent == 1 || records[i+1].line > lastLine+1 {
			length = i + 1
		}
	}
	return length
}

// headings returns the names in the first record. Unless the caller chose that record, it must
// look like a header.
func headings(records []record, separator rune, chosen bool) ([]string, error) {
	header := records[0]
	names := header.fields[:header.extent]
	if len(names) > MaxColumns {
		return nil, fmt.Errorf("line %d has %d columns, and the limit is %d", header.line, len(names), MaxColumns)
	}
	if number, found := numberInData(names, records[1:]); found && !chosen {
		return nil, fmt.Errorf(`line %d has numbers, such as %q, where the names of columns should be; give table.Header("a", "b", ...) if there is no header, or table.Skip(%d) if this is it`,
			header.line, spell.Clip(number), header.line-1)
	}
	if len(records) > 1 && len(header.fields) > len(records[1].fields) {
		names = rejoinBrackets(names, separator)
	}
	if names[0] == "" {
		names[0] = "index" // as pandas and R leave their row labels
	}
	return mapSlice(names, unescapeFormula), nil
}

// numberInData returns a number among the names, and whether they look like a row of data: they
// have no word, or beside a number a word that recurs in its own column.
func numberInData(names []string, below []record) (number string, found bool) {
	words, recurs := false, false
	for i, name := range names {
		switch {
		case name == "":
		case classify(name).form != word:
			number = name
		default:
			words = true
			recurs = recurs || slices.ContainsFunc(below, func(r record) bool { return i < len(r.fields) && r.fields[i] == name })
		}
	}
	return number, number != "" && (!words || recurs)
}

// rejoinBrackets mends names such as "id (two digits, e.g. 01)", which PsychoPy writes without quotes.
func rejoinBrackets(pieces []string, separator rune) []string {
	var names []string
	open := 0
	for _, piece := range pieces {
		if open > 0 {
			names[len(names)-1] += string(separator) + " " + piece
		} else {
			names = append(names, piece)
		}
		open = max(0, open+strings.Count(piece, "(")-strings.Count(piece, ")"))
	}
	if open > 0 {
		return pieces
	}
	return names
}
