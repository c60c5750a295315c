package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// headingsOf names a file's columns, and notes what the first rows hold in each.
func headingsOf(header record, below []record, separator byte, settings readSettings) ([]heading, error) {
	if header.extent > MaxColumns {
		return nil, fmt.Errorf("line %d has %d columns, and the limit is %d", header.line+1, header.extent, MaxColumns)
	}
	widest, filled := 0, 0
	for _, r := range below {
		widest, filled = max(widest, len(r.fields)), max(filled, r.extent)
	}
	names := slices.Clone(header.fields[:header.extent])
	trailing := len(header.fields) - header.extent
	if len(below) > 0 && len(header.fields) > widest {
		names = rejoinBrackets(names, separator)
	}
	tooMany := len(below) > 0 && len(names)+trailing > widest && len(names) > filled
	switch {
	case settings.header != nil && (tooMany && !settings.ragged || len(names) == 0):
		return nil, fmt.Errorf("table.Header has %d names, and the rows have %d fields", len(names), widest)
	case settings.header != nil || settings.skip >= 0:
	case tooMany && !settings.ragged:
		return nil, fmt.Errorf("line %d has more names than any row has fields; put quotes around a name that holds the separator, or give table.Ragged() if the last columns are empty",
			header.line+1)
	default:
		if err := checkHeader(header, below, separator); err != nil {
			return nil, err
		}
	}
	if widest <= len(names)+trailing && filled <= MaxColumns {
		names = append(names, make([]string, max(0, filled-len(names)))...)
	}
	if settings.header == nil && len(names) > 0 && !header.quoted[0] {
		names[0] = strings.TrimPrefix(names[0], "# ") // as NumPy writes a header
	}
	headings := make([]heading, len(names))
	selective := slices.Contains(header.quoted[:min(len(header.quoted), header.extent)], false)
	for i, name := range names {
		h := heading{name: name, text: selective && header.isQuoted(i)}
		for _, r := range below {
			f := settings.classify(r.cell(i)).form
			h.numbers = h.numbers || f.isNumber()
			h.others = h.others || !f.fitsNumbers()
			h.text = h.text && r.stresses(i, separator)
		}
		switch {
		case name != "":
		case i == 0:
			h.name = "index" // as pandas and R leave their row labels
		case slices.ContainsFunc(below, func(r record) bool { return r.cell(i) != "" }):
			h.name = "column" + strconv.Itoa(i+1)
		}
		headings[i] = h
	}
	numberRepeats(headings)
	return headings, nil
}

// numberRepeats makes rt, rt_2 and rt_3 of three columns named rt.
func numberRepeats(headings []heading) {
	taken, uses := map[string]bool{}, map[string]int{}
	for _, h := range headings {
		taken[h.name] = true
	}
	for i, h := range headings {
		if uses[h.name]++; uses[h.name] == 1 || h.name == "" {
			continue
		}
		for ; taken[headings[i].name]; uses[h.name]++ {
			headings[i].name = h.name + "_" + strconv.Itoa(uses[h.name])
		}
		uses[h.name]--
		taken[headings[i].name] = true
	}
}

// checkHeader refuses a first row that may be data, or the upper of two rows of headings.
func checkHeader(header record, below []record, separator byte) error {
	names := header.fields[:header.extent]
	var first record
	if len(below) > 0 {
		first = below[0]
	}
	if value, found := valueAmong(names, below); found && !header.guarded && !header.stressesBeside(first, separator) {
		return fmt.Errorf(`line %d has values, such as %q, but the first row should name the columns; give table.Header("a", "b", ...) if there is no header, or table.Skip(%d) if this is it`,
			header.line+1, spell.Clip(value), header.line)
	}
	if len(below) < 2 || len(names) == 0 || first.extent < len(names) {
		return nil
	}
	lower := first.fields[:first.extent]
	patchy := len(names) < len(lower) || slices.Contains(names[1:], "") || !areDistinct(names)
	wordy := areDistinct(lower) && !slices.ContainsFunc(lower[1:], func(cell string) bool { return classify(cell).form != word })
	if patchy && wordy && countNumbers(lower) == 0 && (countNumbers(below[1].fields) > 0 || len(lower) > len(names)+1) {
		return fmt.Errorf("lines %d and %d both look like headings; give table.Skip(%d) to name the columns by the second, or table.Skip(%d) by the first",
			header.line+1, first.line+1, first.line, header.line)
	}
	return nil
}

// rejoinBrackets mends names such as "id (two digits, e.g. 01)", which PsychoPy writes without quotes.
func rejoinBrackets(pieces []string, separator byte) []string {
	var names []string
	open := 0
	for _, piece := range pieces {
		if open > 0 {
			names[len(names)-1] += strings.TrimSuffix(string(separator), " ") + " " + piece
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
