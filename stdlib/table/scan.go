package table

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// A span is where a field lies in a text. It leaves out spaces around the field, and its quotes
// unless there are more inside: those are for [cellText].
type span struct{ from, to int32 }

// A scanner cuts text into records and fields as RFC 4180 does, but takes any line end, and a quote
// in the middle of a field for an ordinary character, as in 24" screen.
type scanner struct {
	text      string
	separator byte
	at        int
}

var (
	errOpenQuote  = errors.New("a quote is never closed; put the field in quotes, and double each quote inside it")
	errAfterQuote = errors.New("a field goes on after its closing quote; put all of it in quotes, and double each quote inside it")
)

func (s *scanner) done() bool { return s.at == len(s.text) }

func (s *scanner) field(f span) string { return s.text[f.from:f.to] }

func (s *scanner) isQuoted(f span) bool {
	return f.from > 0 && s.text[f.from-1] == '"' || strings.HasPrefix(s.field(f), `"`)
}

// Multiples of ones repeat a byte eight times, so that one operation works on eight bytes of text.
const ones, highs = 0x0101010101010101, 0x80 * 0x0101010101010101

func eightBytes(b string) uint64 {
	_ = b[7]
	return uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
		uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
}

// scan appends the fields of the next record. After an error the scanner has not moved.
func (s *scanner) scan(fields []span) ([]span, error) {
	text, i, separator := s.text, s.at, s.separator
	separators := ones * uint64(separator)
	for {
		for i < len(text) && text[i] == ' ' {
			i++
		}
		from, to := i, 0
		if i < len(text) && text[i] == '"' {
			var err error
			if from, to, i, err = s.quoted(i); err != nil {
				return fields, err
			}
		} else {
			for ; i < len(text); i++ {
				// Eight bytes at a time, pass over all that are neither the separator nor a control code.
				for i+8 < len(text) {
					eight := eightBytes(text[i:])
					others := eight ^ separators
					if stops := ((others-ones)&^others | (eight-ones*('\r'+1))&^eight) & highs; stops != 0 {
						i += bits.TrailingZeros64(stops) >> 3
						break
					}
					i += 8
				}
				if c := text[i]; c == separator || c == '\n' || c == '\r' {
					break
				}
			}
			for to = i; to > from && text[to-1] == ' '; {
				to--
			}
		}
		fields = append(fields, span{int32(from), int32(to)})
		if i < len(text) {
			end := text[i]
			if i++; end == separator {
				continue
			}
			if end == '\r' && i < len(text) && text[i] == '\n' {
				i++
			}
		}
		s.at = i
		return fields, nil
	}
}

// quoted returns the span of the field whose quote opens at an offset, and where the field ends.
func (s *scanner) quoted(open int) (from, to, end int, err error) {
	text, doubled := s.text, false
	for end = open + 1; ; end++ {
		length := strings.IndexByte(text[end:], '"')
		if length < 0 {
			return 0, 0, 0, errOpenQuote
		}
		if end += length + 1; end == len(text) || text[end] != '"' {
			break
		}
		doubled = true
	}
	if from, to = open+1, end-1; doubled {
		from, to = open, end
	}
	for ; end < len(text) && text[end] != s.separator && text[end] != '\n' && text[end] != '\r'; end++ {
		if text[end] != ' ' {
			return 0, 0, 0, errAfterQuote
		}
	}
	return from, to, end, nil
}

func (s *scanner) isEmpty(f span) bool { return f.from == f.to || strings.TrimSpace(s.field(f)) == "" }

// isBlank reports whether a record is no row. A lone "" is how Python writes a row of one missing value.
func (s *scanner) isBlank(fields []span) bool {
	for _, f := range fields {
		if !s.isEmpty(f) {
			return false
		}
	}
	return len(fields) > 1 || !s.isQuoted(fields[0])
}

// A record is a row near the top or bottom of a file, from which its layout is worked out.
type record struct {
	fields      []string
	quoted      []bool
	extent      int  // the number of fields up to the last one that is not empty
	from, to    int  // offsets in the scanner's text
	line        int  // counted from 0 at the start of that text
	afterGap    bool // an empty row comes before it
	guarded     bool // some field has both quotes and an apostrophe
	strayQuotes bool // as when a quoted field is cut at the wrong separator
}

// records returns at most that many records, up to any that cannot be read.
func (s scanner) records(most int) ([]record, error) {
	records := make([]record, 0, min(most, sampleSize))
	var fields []span
	var texts []string // room for the fields of several records
	var quoted []bool
	line, afterGap := countLineEnds(s.text[:s.at]), false
	for len(records) < most && !s.done() {
		r := record{from: s.at, line: line, afterGap: afterGap}
		var err error
		if fields, err = s.scan(fields[:0]); err != nil {
			return records, fmt.Errorf("line %d: %w", line+1, err)
		}
		r.to, line = s.at, line+countLineEnds(s.text[r.from:s.at])
		if afterGap = s.isBlank(fields); afterGap {
			continue
		}
		n := len(fields)
		if len(texts) < n {
			texts, quoted = make([]string, max(n, 256)), make([]bool, max(n, 256))
		}
		r.fields, r.quoted, texts, quoted = texts[:n:n], quoted[:n:n], texts[n:], quoted[n:]
		for i, f := range fields {
			text, guarded := cellText(s.field(f))
			if r.fields[i], r.quoted[i] = text, s.isQuoted(f); text != "" {
				r.extent = i + 1
			}
			r.guarded = r.guarded || guarded && r.quoted[i]
			r.strayQuotes = r.strayQuotes || !r.quoted[i] && strings.Contains(r.fields[i], `"`)
		}
		records = append(records, r)
	}
	return records, nil
}

// cell returns field i, which is empty if the record is too short.
func (r record) cell(i int) string {
	if i < len(r.fields) {
		return r.fields[i]
	}
	return ""
}

func (r record) isQuoted(i int) bool { return i < len(r.quoted) && r.quoted[i] }

// stresses reports whether field i has quotes that it does not need.
func (r record) stresses(i int, separator byte) bool {
	return r.isQuoted(i) && !strings.ContainsAny(r.fields[i], string(separator)+"\"\r\n")
}

// stressesBeside reports whether some field has quotes that it does not need, and that its column
// lacks in another record.
func (r record) stressesBeside(other record, separator byte) bool {
	return slices.ContainsFunc(firstRows(r.extent), func(i int32) bool {
		return r.stresses(int(i), separator) && !other.isQuoted(int(i))
	})
}
