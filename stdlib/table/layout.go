package table

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// sampleSize is the number of records from which a file's layout is worked out.
const sampleSize = 200

// A layout is where the table lies in a source, and what its first rows suggest.
type layout struct {
	source
	separator byte
	headings  []heading
	chunks    []chunk // of the rows
	meantLast bool    // the last row has quotes to say that it is no row of totals
	cutShort  bool    // the last row alone lacks fields, and its line has no end
	rowShape

	columns, lacking []*rawColumn // for each heading, nil if it has no name; and those of other files
	rows             int
}

// A heading is a column of one file.
type heading struct {
	name            string // empty if the column is to have no values
	numbers, others bool   // what its first rows hold
	text            bool   // its quotes say that it is text
}

var excelSeparatorLine = regexp.MustCompile(`\A"?sep=([\t -!#-~])"?[\r\n]`)

func findLayout(from source, settings readSettings) (*layout, error) {
	chunks, err := from.cut()
	if err != nil {
		return nil, err
	}
	head, err := headOf(from, chunks, settings.skip)
	if err != nil {
		return nil, err
	}
	top, skip := scanner{text: head, separator: byte(settings.separator)}, settings.skip
	if found := excelSeparatorLine.FindStringSubmatch(head); found != nil {
		top.separator, skip = found[1][0], max(skip, 1)
	}
	for ; skip > 0 && !top.done(); skip-- {
		top.at += afterLine(head[top.at:])
	}
	var records []record
	if top.separator == 0 {
		top.separator, records = findSeparator(top)
	}
	if records == nil {
		records, err = top.records(sampleSize)
	}
	if len(records) == 0 && (err != nil || settings.header == nil) {
		return nil, cmp.Or(err, errors.New("there is no table: the file is empty"))
	}
	header := record{fields: settings.header, extent: len(settings.header), to: top.at}
	if settings.header == nil {
		if settings.skip < 0 {
			records = withoutPreamble(records)
		}
		header, records = records[0], records[1:]
	}
	if settings.rows >= 0 {
		records = records[:min(len(records), settings.rows)]
	}
	l := &layout{source: from, separator: top.separator}
	if l.headings, err = headingsOf(header, records, top.separator, settings); err != nil {
		return nil, err
	}
	l.rowShape = shapeOf(l.headings, records, l.separator)
	l.start += header.to
	if settings.rows < 0 {
		if err := l.dropFooter(); err != nil {
			return nil, err
		}
	}
	l.keep(chunks, 1+countLineEnds(head[:header.to]))
	return l, nil
}

// headOf returns enough whole lines to sample, after some that are skipped.
func headOf(from source, chunks []chunk, skip int) (string, error) {
	end, sampled := from.start, 0
	for _, c := range chunks {
		if c.line-sampleSize > skip && sampled > 0 || sampled > maxRecordSize {
			break
		}
		if end = c.to; c.line+c.lines > skip {
			sampled += c.to - c.from
		}
	}
	return from.read(from.start, end, new([]byte))
}

// keep takes what lies between the header and the footer, starting on the given line.
func (l *layout) keep(chunks []chunk, line int) {
	for _, c := range chunks {
		if c.from < l.start {
			c.from, c.line, c.lines = l.start, line, c.line+c.lines-line
		}
		if c.to = min(c.to, l.end); c.from < c.to {
			l.chunks = append(l.chunks, c)
		}
	}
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

// separators are those that are looked for. The comma loses a tie, since it also occurs in numbers and prose.
const separators = "\t;,|"

// findSeparator picks the separator that cuts the most records into the same number of fields.
// Failing those, spaces separate if they cut every row into several numbers. It also returns the sample
// that the separator gives, if it has that at hand.
func findSeparator(top scanner) (best byte, sample []record) {
	bestScore := 0
	for _, top.separator = range []byte(separators) {
		if strings.IndexByte(top.text, top.separator) < 0 {
			continue
		}
		records, _ := top.records(sampleSize)
		width, count := commonest(records, func(r record) int { return len(r.fields) })
		score := 2 * count
		if slices.ContainsFunc(records, func(r record) bool { return r.strayQuotes }) {
			score--
		}
		if width > 1 && score > bestScore {
			best, sample, bestScore = top.separator, records, score
		}
	}
	if best != 0 {
		return best, sample
	}
	top.separator = ' '
	records, _ := top.records(sampleSize)
	records = slices.DeleteFunc(records, isComment)
	if len(records) > 1 && records[0].extent > 1 && !slices.ContainsFunc(records[1:], func(r record) bool { return countNumbers(r.fields) < 2 }) {
		return ' ', nil
	}
	return ',', nil
}

func countNumbers(cells []string) int {
	count := 0
	for _, cell := range cells {
		if classify(cell).form.hasDigits() {
			count++
		}
	}
	return count
}

func isComment(r record) bool { return strings.HasPrefix(r.fields[0], "#") && !r.quoted[0] }

// withoutPreamble drops the records above the header: comments, titles, which fill one cell, and
// notes that are narrower than the table and set off from it by an empty line.
func withoutPreamble(records []record) []record {
	usual, _ := commonest(slices.DeleteFunc(slices.Clone(records), isComment), func(r record) int { return r.extent })
	for len(records) > 1 && isComment(records[0]) && (records[0].fields[0] == "#" || strings.HasPrefix(records[0].fields[0], "# ")) {
		if first, next := &records[0], records[1]; !isComment(next) && (first.extent >= usual && countNumbers(next.fields) > 0 || len(records) == 2) {
			if first.extent > usual && first.fields[0] == "#" { // NumPy's header, between spaces
				first.fields, first.quoted, first.extent = first.fields[1:], first.quoted[1:], first.extent-1
			}
			return records
		}
		records = records[1:]
	}
	length := 0
	for i := range max(0, slices.IndexFunc(records, func(r record) bool { return r.extent >= usual })) {
		if i == length && records[i].extent == 1 || records[i+1].afterGap {
			length = i + 1
		}
	}
	return records[length:]
}
