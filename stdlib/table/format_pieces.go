package table

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

// maxCells bounds a table made by repeating or padding what a file holds, which could be vastly
// larger than the file.
const maxCells = 1 << 27

// A piece is a column of a file whose parts need not make a table, as in MAT, NPZ and JSON.
type piece struct {
	*Column
	member   string // what to give to [Member] for it
	fullName string // its name if another piece has the same
	repeats  bool   // it is a single value, or none
}

// single makes a piece of a variable that is one column.
func single(c *Column, member string) piece {
	return piece{c, member, cmp.Or(member, c.Name()), c.Len() <= 1}
}

// spread makes pieces of the columns that one variable gives.
func spread(columns []*Column, member string) []piece {
	return mapSlice(columns, func(c *Column) piece { return piece{Column: c, member: member, fullName: member + "." + c.Name()} })
}

// assemble puts pieces of one length side by side, and repeats single values down them.
func assemble(pieces []piece) *Table {
	rows, uses := 0, map[string]int{}
	membersOfLength := map[int][]string{}
	for _, p := range pieces {
		uses[p.Name()]++
		if members := membersOfLength[p.Len()]; !p.repeats && (members == nil || members[len(members)-1] != p.member) {
			membersOfLength[p.Len()] = append(members, p.member)
		}
		rows = max(rows, p.Len())
	}
	if len(membersOfLength) > 1 {
		fail("%s", differentLengths(membersOfLength))
	}
	for length := range membersOfLength {
		rows = length
	}
	checkCells(rows*countIf(pieces, func(p piece) bool { return p.repeats }), len(pieces))
	return New(mapSlice(pieces, func(p piece) *Column {
		c := p.Column
		if uses[c.Name()] > 1 {
			c = c.Named(p.fullName)
		}
		switch c.Len() {
		case rows:
			return c
		case 0:
			return blank(c.Name(), c.Kind(), rows)
		}
		return runs(c, []int{rows})
	})...)
}

func countIf[T any](values []T, counts func(T) bool) (n int) {
	for _, value := range values {
		if counts(value) {
			n++
		}
	}
	return n
}

func checkCells(added, columns int) {
	if columns > MaxColumns {
		fail("the table would have %d columns, and the limit is %d", columns, MaxColumns)
	} else if added > maxCells {
		fail("the table would have more than %d repeated or empty cells; give table.Member to read a part", maxCells)
	}
}

func differentLengths(membersOfLength map[int][]string) string {
	const listed = 6
	lengths := slices.SortedFunc(maps.Keys(membersOfLength), func(a, b int) int {
		return cmp.Or(len(membersOfLength[b])-len(membersOfLength[a]), b-a)
	})
	groups := mapSlice(lengths[:min(len(lengths), listed)], func(length int) string {
		return fmt.Sprintf("%d rows in %s", length, spell.Clip(strings.Join(membersOfLength[length], ", ")))
	})
	likeliest := membersOfLength[lengths[0]]
	return fmt.Sprintf("the columns differ in length: %s; pick some of one length, as with table.Member(%s)",
		strings.Join(groups, "; "), quoteAll(likeliest[:min(len(likeliest), 4*listed)]))
}

func quoteAll(names []string) string { return strings.Join(mapSlice(names, strconv.Quote), ", ") }

// numbered names column k of a matrix, as MATLAB's writetable does.
func numbered(name string, k int) string { return fmt.Sprintf("%s_%d", name, k+1) }

// stackLoosely is [Stack], except that a column that is of several kinds takes the widest.
func stackLoosely(tables []*Table) *Table {
	if len(tables) == 1 {
		return tables[0]
	}
	kinds, rows, cells := map[string]Kind{}, 0, 0
	names := map[string]bool{}
	for _, t := range tables {
		rows += t.Len()
		for _, c := range t.Columns() {
			names[c.Name()], cells = true, cells+c.Len()
			if kind, seen := kinds[c.Name()]; !c.allMissing() && (!seen || kind == Bool || c.Kind() == Text) {
				kinds[c.Name()] = c.Kind()
			}
		}
	}
	checkCells(rows*len(names)-cells, len(names))
	return Stack(mapSlice(tables, func(t *Table) *Table {
		for _, c := range t.Columns() {
			if kind, seen := kinds[c.Name()]; seen && kind != c.Kind() && kind == Text {
				t = t.Put(Texts(c.Name(), c.Texts()...))
			} else if seen && kind == Number && c.Kind() == Bool {
				t = t.Put(Numbers(c.Name(), c.Floats()...))
			}
		}
		return t
	})...)
}

// A mixture gathers a column from values that each have their own kind. Any text makes it all text,
// and otherwise any number makes it numbers.
type mixture struct {
	name    string
	kinds   [3]bool // seen, by Kind
	numbers []float64
	codes   []int32 // once there is text
	words   dictionary
}

func (m *mixture) len() int { return len(m.numbers) + len(m.codes) }

// addNumber takes a Number or a Bool.
func (m *mixture) addNumber(kind Kind, value float64) {
	if !math.IsNaN(value) {
		m.kinds[kind] = true
	}
	if m.kinds[Text] {
		m.codes = append(m.codes, m.code((&Column{kind: kind, numbers: []float64{value}}).Text(0)))
	} else {
		m.numbers = append(m.numbers, value)
	}
}

func (m *mixture) addText(text string) {
	if text == "" {
		m.addNumber(Number, math.NaN())
		return
	}
	m.becomeText()
	m.codes = append(m.codes, m.code(text))
}

func (m *mixture) code(text string) int32 {
	var code [1]int32
	m.words.add([]string{text}, code[:])
	return code[0]
}

func (m *mixture) becomeText() {
	if !m.kinds[Text] {
		m.codes = mapSlice(m.column().Texts(), m.code)
		m.kinds[Text], m.numbers = true, nil
	}
}

func (m *mixture) padTo(rows int) {
	for m.len() < rows {
		m.addText("")
	}
}

func (m *mixture) column() *Column {
	switch {
	case m.kinds[Text]:
		return &Column{name: m.name, kind: Text, codes: m.codes, words: m.words.words()}
	case m.kinds[Bool] && !m.kinds[Number]:
		return &Column{name: m.name, kind: Bool, numbers: m.numbers}
	}
	return &Column{name: m.name, numbers: m.numbers}
}
