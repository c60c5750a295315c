package table

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// Extract cuts a column of text into new columns, one for each parenthesised part of a regular
// expression. Name them in order, or in the expression with (?P<name>...).
//
//	t.Extract("file", `(\w+)_(\d+)-(\d+)\.csv`, "observer", "run", "block")
//
// A part is a column of numbers if all its values are numbers, and ids such as 01 stay text, as in
// [Read]. Text that does not match is taken for a mistake; the function extract allows it.
func (t *Table) Extract(column, pattern string, names ...string) *Table {
	c, compiled := t.column(column).mustBeText(), compile(pattern)
	if len(names) == 0 {
		names = compiled.SubexpNames()[1:]
	}
	if len(names) == 0 || len(names) != compiled.NumSubexp() || slices.Contains(names, "") {
		fail("%q has %d parenthesised parts; Extract needs at least one, and a name for each", pattern, compiled.NumSubexp())
	}
	values := partitionBy(t.rows, []*Column{c})
	found := mapSlice(values.firsts, func(row int32) []string {
		if c.IsMissing(int(row)) {
			return make([]string, len(names)+1)
		}
		parts := compiled.FindStringSubmatch(c.Text(int(row)))
		if parts == nil {
			fail("%q in row %d of %q does not match `%s`", spell.Clip(c.Text(int(row))), row, column, pattern)
		}
		return parts
	})
	columns := make([]*Column, len(names))
	for i, name := range names {
		part := Texts(name, mapSlice(found, func(parts []string) string { return parts[i+1] })...)
		columns[i] = numbersIfAll(part).take(values.ids)
	}
	return t.Put(New(columns...).columns...)
}

// numbersIfAll converts text of which every word is a number, and none an id such as 01.
func numbersIfAll(c *Column) *Column {
	if slices.ContainsFunc(c.words, func(text string) bool { f := classify(text).form; return f != whole && f != withPoint }) {
		return c
	}
	return toNumber(c).Named(c.name)
}

func compile(pattern string) *regexp.Regexp {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		fail("%v", err)
	}
	return compiled
}

func (c *Column) mustBeText() *Column {
	if c.kind != Text {
		fail("%q holds %v values where text is needed; convert it with text(...)", c.name, c.kind)
	}
	return c
}

func toNumber(c ...*Column) *Column {
	x := c[0]
	if x.kind != Text {
		return &Column{numbers: x.numbers}
	}
	numbers := x.mapWords(func(word string) float64 {
		number, _ := parseNumber(word)
		if math.Abs(number) >= largestExact && classify(strings.TrimLeft(word, "0")).form == id {
			return math.NaN()
		}
		return number
	})
	for row, number := range numbers {
		if math.IsNaN(number) && !x.IsMissing(row) {
			if _, ok := parseNumber(x.Text(row)); ok {
				fail("%q in row %d of %s has more digits than a number keeps", spell.Clip(x.Text(row)), row, x.name)
			}
			fail("%q in row %d of %s is not a number", spell.Clip(x.Text(row)), row, x.name)
		}
	}
	return &Column{numbers: numbers}
}

func toText(c ...*Column) *Column {
	values := partitionBy(c[0].Len(), c)
	return Texts("", c[0].take(values.firsts).Texts()...).take(values.ids)
}

// rewrite applies f once to each distinct word.
func (x operand) rewrite(f func(string) string) operand {
	c := x.mustBeText().compact()
	return operand{Texts("", mapSlice(c.words, f)...).take(c.codes), x.scope}
}

func (x operand) test(holds func(string) bool) operand {
	return operand{&Column{kind: Bool, numbers: x.mustBeText().mapWords(func(word string) float64 { return truth(holds(word)) })}, x.scope}
}

func ofText(f func(string) string) function {
	return function{1, 1, func(_ evaluator, args []operand) operand { return args[0].rewrite(f) }}
}

func textTest(holds func(text, part string) bool) function {
	return function{2, 2, func(_ evaluator, args []operand) operand {
		part := args[1].word()
		return args[0].test(func(word string) bool { return holds(word, part) })
	}}
}

func matches(_ evaluator, args []operand) operand {
	return args[0].test(compile(args[1].word()).MatchString)
}

// extract gives the pattern's last parenthesised part, or the whole match if it has none.
func extract(_ evaluator, args []operand) operand {
	pattern := compile(args[1].word())
	return args[0].rewrite(func(word string) string {
		if found := pattern.FindStringSubmatch(word); found != nil {
			return found[len(found)-1]
		}
		return ""
	})
}

func replace(_ evaluator, args []operand) operand {
	pattern, replacement := compile(args[1].word()), args[2].word()
	return args[0].rewrite(func(word string) string { return pattern.ReplaceAllString(word, replacement) })
}

// split gives one piece of the text, counted from 0, or back from -1.
func split(_ evaluator, args []operand) operand {
	separator, index := args[1].word(), args[2].integer(-MaxRows)
	return args[0].rewrite(func(word string) string {
		pieces, i := strings.Split(word, separator), index
		if i < 0 {
			i += len(pieces)
		}
		if i < 0 || i >= len(pieces) {
			return ""
		}
		return pieces[i]
	})
}
