package table

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// isProse reports whether a cell that stands alone on its line is more like a note than a value.
func isProse(cell string) bool { return strings.ContainsAny(cell, " #`") }

// dropFooter ends the table before notes that are narrower than it and set off by an empty line.
func (l *layout) dropFooter() error {
	width := len(l.headings)
	from := max(l.start, l.end-max(4<<10, 100*width))
	text, err := l.read(from, l.end, new([]byte))
	if err != nil {
		return err
	}
	bottom := scanner{text: text, separator: l.separator}
	if from > l.start {
		bottom.at = afterLine(text)
	}
	records, err := bottom.records(len(text))
	if err != nil || len(records) < 2 {
		return nil //nolint:nilerr // the text may start inside quotes; a true fault is found with the rows
	}
	isShort := func(r record) bool { return len(r.fields) < width }
	notes := len(records)
	for ; notes > 1; notes-- {
		r := records[notes-1]
		if r.strayQuotes || width == 1 || !isShort(r) && (r.extent > 1 || !isProse(r.fields[0])) {
			break
		}
	}
	if slices.ContainsFunc(records[:notes], isShort) {
		return nil // the rows themselves are ragged
	}
	for i := notes; i < len(records); i++ {
		if r := records[i]; classify(r.fields[0]).form == word && (r.afterGap && !records[i-1].afterGap || isComment(r)) {
			l.end, records = from+r.from, records[:i]
		}
	}
	last := records[len(records)-1]
	if len(records) > 1 {
		l.meantLast = last.guarded || last.stressesBeside(records[len(records)-2], l.separator)
	}
	l.cutShort = notes == len(records)-1 && isShort(last) && countLineEnds(text[last.to-1:last.to]) == 0
	return nil
}

// checkLastRows refuses a file whose last row would pass for an observation, and may be none.
func (s *sheet) checkLastRows(t *Table) error {
	end := 0
	for _, f := range s.files {
		end += f.rows
		problem, keep := "", fmt.Sprintf("table.Rows(%d)", f.rows)
		if label := summaryLabel(t, end-f.rows, end); label != nil && !f.meantLast {
			problem = fmt.Sprintf("says %q, as a row that sums up the others would", label.Text(end-1))
		} else if f.cutShort && !s.ragged {
			problem, keep = fmt.Sprintf("has fewer than %d fields, as if the file were cut short", len(f.headings)), "table.Ragged()"
		}
		if problem != "" && s.rows < 0 {
			return fmt.Errorf("%s %s; give table.Rows(%d) to leave it out, or %s to keep it", s.locate(end-1), problem, f.rows-1, keep)
		}
	}
	return nil
}

var (
	totalLabel = regexp.MustCompile(`(?i)^((grand )?totals?|sum):?$`)
	meanLabel  = regexp.MustCompile(`(?i)^((grand )?mean|average):?$`)
)

// summaryLabel returns the column, if any, that calls the last of some rows their total or mean.
func summaryLabel(t *Table, from, to int) *Column {
	last := to - 1
	isMean := func(c *Column) bool {
		if c.kind != Number {
			return false
		}
		mean := New(&Column{name: "x", numbers: c.numbers[from:last]}).Summarise("x", "mean(x)").Value("x")
		return math.Abs(c.numbers[last]-mean) <= 0.02*math.Abs(mean) // it may be rounded
	}
	for _, c := range t.columns {
		if c.kind != Text || last <= from {
			continue
		}
		label := c.Text(last)
		if (totalLabel.MatchString(label) || meanLabel.MatchString(label) && slices.ContainsFunc(t.columns, isMean)) &&
			!slices.Contains(c.codes[from:last], c.codes[last]) {
			return c
		}
	}
	return nil
}
