package table

import "slices"

// Levels returns the distinct values that are not missing, as text: words in order of first
// appearance or as [Table.Order] set them, numbers and booleans in rising order. For each row it
// also returns the index of its level, or -1 where the value is missing.
func (c *Column) Levels() (levels []string, index []int) {
	p := partitionBy(c.Len(), []*Column{c})
	firsts := slices.DeleteFunc(slices.Clone(p.firsts), func(row int32) bool { return c.IsMissing(int(row)) })
	if c.kind != Text || c.ordered {
		firsts = gather(firsts, c.take(firsts).sortedRows(), absent)
	}
	levelOfGroup := slices.Repeat([]int{absent}, len(p.firsts))
	for level, row := range firsts {
		levelOfGroup[p.ids[row]] = level
	}
	return c.take(firsts).Texts(), mapSlice(p.ids, func(id int32) int { return levelOfGroup[id] })
}

// Codes is a quicker [Column.Levels], for libraries. The levels come in no particular order, and
// order lists their indices as [Table.Sort] would. Nothing may write to the results.
func (c *Column) Codes() (levels []string, codes, order []int32) {
	if c.kind == Text && c.usesAllWords() {
		distinct := *c
		distinct.codes = firstRows(len(c.words))
		return c.words, c.codes, distinct.sortedRows()
	}
	p := partitionBy(c.Len(), []*Column{c})
	if gap := slices.IndexFunc(p.firsts, func(row int32) bool { return c.IsMissing(int(row)) }); gap >= 0 {
		p.firsts = slices.Delete(p.firsts, gap, gap+1)
		gatherInto(p.ids, slices.Insert(firstRows(len(p.firsts)), gap, absent), p.ids, absent)
	}
	distinct := c.take(p.firsts)
	return distinct.Texts(), p.ids, distinct.sortedRows()
}

func (c *Column) usesAllWords() bool {
	used, unused := make([]bool, len(c.words)), len(c.words)
	for _, code := range c.codes {
		if code != absent && !used[code] {
			if used[code], unused = true, unused-1; unused == 0 {
				break
			}
		}
	}
	return unused == 0
}
