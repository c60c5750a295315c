package npy

import (
	"strconv"
	"strings"
)

// A literal reads the Python in a header: strings, whole numbers, constants, and lists, tuples and
// dictionaries of them. Each of the last three becomes a []any, a dictionary with keys and values in turn.
type literal struct {
	rest   string
	failed bool
}

func (l *literal) value(depth int) any {
	const deepest = 32
	l.rest = strings.TrimLeft(l.rest, " \t\r\n")
	if strings.HasPrefix(l.rest, "u'") || strings.HasPrefix(l.rest, `u"`) { // from Python 2
		l.rest = l.rest[1:]
	}
	if l.failed = l.failed || l.rest == "" || depth > deepest; l.failed {
		return nil
	}
	if bracket := strings.IndexByte("([{", l.rest[0]); bracket >= 0 {
		return l.list(")]}"[bracket:bracket+1], depth)
	} else if l.rest[0] == '\'' || l.rest[0] == '"' {
		return l.text()
	}
	end := max(1, strings.IndexAny(l.rest+" ", " ,:)]}"))
	word := l.rest[:end]
	l.rest = l.rest[end:]
	if number, err := strconv.Atoi(strings.TrimSuffix(word, "L")); err == nil {
		return number
	} else if word == "True" || word == "False" {
		return word == "True"
	}
	return nil
}

func (l *literal) list(closer string, depth int) []any {
	items := []any{}
	for l.rest = l.rest[1:]; !l.failed; items = append(items, l.value(depth+1)) {
		var closed bool
		if l.rest, closed = strings.CutPrefix(strings.TrimLeft(l.rest, " \t\r\n,:"), closer); closed {
			break
		}
	}
	return items
}

func (l *literal) text() string {
	var text []rune
	quote := l.rest[0]
	for l.rest = l.rest[1:]; l.rest == "" || l.rest[0] != quote; {
		character, _, rest, err := strconv.UnquoteChar(l.rest, quote)
		if l.failed = err != nil; l.failed {
			return ""
		}
		text, l.rest = append(text, character), rest
	}
	l.rest = l.rest[1:]
	return string(text)
}
