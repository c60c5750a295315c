package table

import "slices"

// Join pairs each row with every row of other that has the same values in the key columns, and
// drops rows that have no partner. A missing key matches nothing. Apart from the keys, the two
// tables must not share a column's name.
func (t *Table) Join(other *Table, key string, moreKeys ...string) *Table {
	return join(t, other, append([]string{key}, moreKeys...), false)
}

// LeftJoin is like [Table.Join], but keeps a row of t that has no partner, with missing values.
func (t *Table) LeftJoin(other *Table, key string, moreKeys ...string) *Table {
	return join(t, other, append([]string{key}, moreKeys...), true)
}

// Cross pairs each row with every row of other.
func (t *Table) Cross(other *Table) *Table { return join(t, other, nil, false) }

func join(left, right *Table, keys []string, keepUnmatched bool) *Table {
	added := right.Drop(keys...)
	for _, c := range added.columns {
		if left.Has(c.name) {
			fail("both tables have a column %q; make it a key, or rename or drop one", c.name)
		}
	}
	leftRows, rightRows := match(left, right, keys, keepUnmatched)
	return left.take(leftRows).Put(added.take(rightRows).columns...)
}

// match returns the pairs of rows whose keys agree, in the order of left and then of right.
func match(left, right *Table, keys []string, keepUnmatched bool) (leftRows, rightRows []int32) {
	both := mapSlice(keys, func(key string) *Column { return concat(key, left.Col(key), right.Col(key)) })
	p := partitionBy(left.rows+right.rows, both)
	candidates := membersOf(p.ids[left.rows:], len(p.firsts))
	complete := mapSlice(p.firsts, func(row int32) bool { return !anyMissing(both, int(row)) })
	unmatched := []int32{absent}
	partners := func(id int32) []int32 {
		if rows := candidates.of(int(id)); complete[id] && len(rows) > 0 {
			return rows
		}
		if keepUnmatched {
			return unmatched
		}
		return nil
	}
	total := 0
	for _, id := range p.ids[:left.rows] {
		total += len(partners(id))
	}
	checkRows(total)
	leftRows, rightRows = slices.Grow(leftRows, total), slices.Grow(rightRows, total)
	for row, id := range p.ids[:left.rows] {
		for _, partner := range partners(id) {
			leftRows, rightRows = append(leftRows, int32(row)), append(rightRows, partner)
		}
	}
	return leftRows, rightRows
}
