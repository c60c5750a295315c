package table

import (
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// Join pairs each row with every row of other that has the same values in the key columns, and
// drops rows that have no partner. Rows keep their order. A missing key matches nothing, not even
// another missing key. Apart from the keys, the two tables must not share a column's name: see
// [Table.Suffix].
func (t *Table) Join(other *Table, key string, moreKeys ...string) *Table {
	joined, _ := join(t, other, append([]string{key}, moreKeys...), false)
	return joined
}

// LeftJoin is like [Table.Join], but keeps a row of t that has no partner, with missing values.
func (t *Table) LeftJoin(other *Table, key string, moreKeys ...string) *Table {
	joined, _ := join(t, other, append([]string{key}, moreKeys...), true)
	return joined
}

// OuterJoin is like [Table.LeftJoin], and then adds the rows of other that have no partner.
func (t *Table) OuterJoin(other *Table, key string, moreKeys ...string) *Table {
	joined, partners := join(t, other, append([]string{key}, moreKeys...), true)
	used := make([]bool, other.rows+1)
	for _, row := range partners {
		used[row+1] = true
	}
	if !slices.Contains(used[1:], false) {
		return joined
	}
	return Stack(joined, other.keep(func(row int) bool { return !used[row+1] }))
}

// SemiJoin keeps the rows that have a partner in other, each once, and adds no column.
func (t *Table) SemiJoin(other *Table, key string, moreKeys ...string) *Table {
	m := match(t, other, append([]string{key}, moreKeys...))
	return t.keep(func(row int) bool { return len(m.partners(row)) > 0 }).from(other)
}

// AntiJoin keeps the rows that have no partner in other, which are those that [Table.Join] drops.
func (t *Table) AntiJoin(other *Table, key string, moreKeys ...string) *Table {
	m := match(t, other, append([]string{key}, moreKeys...))
	return t.keep(func(row int) bool { return len(m.partners(row)) == 0 }).from(other)
}

// Cross pairs each row with every row of other.
func (t *Table) Cross(other *Table) *Table {
	joined, _ := join(t, other, nil, false)
	return joined
}

// join also returns, for each row of the result, its row in right.
func join(left, right *Table, keys []string, keepUnmatched bool) (*Table, []int32) {
	m := match(left, right, keys)
	added := right.Drop(keys...)
	for _, c := range added.columns {
		if left.Has(c.name) {
			fail(`both tables have a column %q; make it a key, drop it from one, or tell them apart with Suffix("_2", %[1]q)`, c.name)
		}
	}
	leftRows, rightRows := m.pairs(keepUnmatched)
	return left.takeOrAll(leftRows).Put(added.take(rightRows).columns...).from(right), rightRows
}

// takeOrAll is take, for which nil means every row.
func (t *Table) takeOrAll(rows []int32) *Table {
	if rows == nil {
		return t
	}
	return t.take(rows)
}

// A matching says which rows on the right have the key of each row on the left.
type matching struct {
	left, right []int32 // codes; on the right, absent for a key with a missing value
	count       int
	candidates  *members
}

func match(left, right *Table, keys []string) *matching {
	if right == nil {
		fail("the table to join is nil")
	}
	if len(keys) == 0 {
		return &matching{left: make([]int32, left.rows), right: make([]int32, right.rows), count: 1}
	}
	sought, known := left.Select(keys...).columns, right.cols(keys)
	for i, c := range sought {
		switch {
		case c.allMissing():
			sought[i] = c.as(known[i].kind)
		case known[i].allMissing():
			known[i] = known[i].as(c.kind)
		case c.kind != known[i].kind:
			failToCombine(c, known[i])
		}
	}
	c := encodeAll(known, sought)
	if c.borrowed {
		c.codes = slices.Clone(c.codes)
	}
	for _, key := range known {
		for row := range c.codes {
			if key.IsMissing(row) {
				c.codes[row] = absent
			}
		}
	}
	return &matching{left: c.others, right: c.codes, count: c.count}
}

// partners returns the rows on the right that match one on the left.
func (m *matching) partners(row int) []int32 {
	if m.candidates == nil {
		m.candidates = new(membersOf(m.right, m.count))
	}
	if m.left[row] == absent {
		return nil
	}
	return m.candidates.of(int(m.left[row]))
}

// lookUp returns the row on the right that has each code, unless some code has several.
func (m *matching) lookUp() (rows []int32, unique bool) {
	rows = allocate[int32](m.count)
	fill(rows, absent)
	for row, code := range m.right {
		if code != absent {
			if rows[code] != absent {
				return nil, false
			}
			rows[code] = int32(row)
		}
	}
	return rows, true
}

// pairs uses up the matching, and returns the pairs of rows in the order of left and then of right.
// leftRows is nil if it would list each row once.
func (m *matching) pairs(keepUnmatched bool) (leftRows, rightRows []int32) {
	rowOfCode, unique := m.lookUp()
	if !unique {
		return m.manyPairs(keepUnmatched)
	}
	rightRows = m.left
	gatherInto(rightRows, rowOfCode, m.left, absent)
	if keepUnmatched || !anyAbsent(rightRows) {
		return nil, rightRows
	}
	leftRows = allocate[int32](len(rightRows))
	kept := 0
	for row, partner := range rightRows {
		leftRows[kept], rightRows[kept] = int32(row), partner
		kept += int(uint32(^partner) >> 31) // without a branch, which would often be mispredicted
	}
	return leftRows[:kept], rightRows[:kept]
}

func (m *matching) manyPairs(keepUnmatched bool) (leftRows, rightRows []int32) {
	m.candidates = new(membersOf(m.right, m.count))
	least := int(truth(keepUnmatched))
	starts := make([]int, len(m.left)/grain+2)
	parallel.Spans(len(m.left), grain, func(from, to int) {
		total := 0
		for row := from; row < to; row++ {
			total += max(least, len(m.partners(row)))
		}
		starts[from/grain+1] = total
	})
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	total := checkRows(starts[len(starts)-1])
	leftRows, rightRows = allocate[int32](total), allocate[int32](total)
	parallel.Spans(len(m.left), grain, func(from, to int) {
		at := starts[from/grain]
		for row := from; row < to; row++ {
			partners := m.partners(row)
			if len(partners) < least {
				partners = []int32{absent}
			}
			for _, partner := range partners {
				leftRows[at], rightRows[at] = int32(row), partner
				at++
			}
		}
	})
	return leftRows, rightRows
}
