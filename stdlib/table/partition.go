package table

import (
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
)

// A partition assigns rows to groups, numbered in order of first appearance.
type partition struct {
	ids    []int32 // the group of each row
	firsts []int32 // the first row of each group
}

// partitionBy groups rows that agree in every key. Missing values agree with each other.
// Without keys there is one group, even of no rows.
func partitionBy(rows int, keys []*Column) partition {
	if len(keys) == 0 {
		return partition{allocate[int32](rows), []int32{int32(min(0, rows-1))}}
	}
	c := encodeAll(keys, mapSlice(keys, func(key *Column) *Column { return &Column{kind: key.kind} }))
	if c.firsts != nil {
		return partition{c.codes, c.firsts}
	}
	p := partition{ids: c.codes, firsts: allocate[int32](min(rows, c.count+1))}
	if c.borrowed {
		p.ids = allocate[int32](rows)
	}
	// Once every code has appeared, the order of the remaining rows does not matter.
	next := allocate[int32](c.count + 1) // for each code plus one, its group plus one
	groups, row := int32(0), 0
	for unseen := c.count + int(truth(c.gaps)); row < rows && unseen > 0; row++ {
		group := &next[c.codes[row]+1]
		if *group == 0 {
			p.firsts[groups] = int32(row)
			groups++
			unseen--
			*group = groups
		}
		p.ids[row] = *group - 1
	}
	parallel.Spans(rows-row, grain, func(from, to int) {
		ids := p.ids[row+from : row+to]
		for i, code := range c.codes[row+from : row+to] {
			ids[i] = next[code+1] - 1
		}
	})
	p.firsts = p.firsts[:groups]
	return p
}

// A coding gives equal keys equal codes, from -1 to count-1. It codes the keys of one table, and in
// the same way those of another, which are looked up in the first: one that is not there gets
// a code that no complete key of the first has.
type coding struct {
	codes, others []int32
	count         int
	gaps          bool    // some code may be -1
	firsts        []int32 // the first row of each code, if codes first appear in rising order from 0
	borrowed      bool    // codes belongs to a column; others never does
}

// denseLimit is the size up to which an array is cheaper than a hash table, for that many rows.
func denseLimit(rows int) int { return 2*rows + 1024 }

func encodeAll(keys, others []*Column) coding {
	all := encode(keys[0], others[0])
	for i := 1; i < len(keys); i++ {
		all = all.combine(encode(keys[i], others[i]))
	}
	return all
}

// encode codes a column, and another of its kind. Missing values get the code -1, or one of their own.
func encode(c, other *Column) coding {
	if c.kind == Text {
		c, other = c.compact(), other.compact()
		result := coding{codes: c.codes, count: len(c.words), gaps: anyAbsent(c.codes), borrowed: true}
		if other.Len() > 0 {
			var d dictionary
			d.reserve(len(c.words))
			d.add(c.words, allocate[int32](len(c.words)))
			result.others = gather(d.find(other.words), other.codes, absent)
		}
		return result
	}
	result := coding{codes: allocate[int32](c.Len()), others: allocate[int32](other.Len())}
	// Usually the lowest number is among the first, and one sweep finds both the range and the codes.
	limit := float64(denseLimit(c.Len() + other.Len()))
	r := rangeOf(c.numbers[:min(c.Len(), 1024)], 0, result.codes)
	guess := r.low
	if r.high-r.low < limit {
		r = rangeOf(c.numbers, guess, result.codes)
	}
	if r.whole && r.high-r.low < limit {
		if r.low != guess {
			r.offsets(c.numbers, result.codes)
		}
		r.offsets(other.numbers, result.others)
		result.count, result.gaps = int(r.high-r.low)+1, r.gaps
		return result
	}
	var n numbering
	n.add(result.codes, numberKeys(c.numbers))
	n.find(result.others, numberKeys(other.numbers))
	result.count, result.firsts = len(n.firsts), n.firsts
	return result
}

func anyAbsent(codes []int32) bool {
	var signs int32
	for ; len(codes) >= 4; codes = codes[4:] {
		signs |= codes[0] | codes[1] | codes[2] | codes[3]
	}
	return signs < 0 || slices.Contains(codes, absent)
}

func numberKeys(numbers []float64) keyFunc {
	return func(from int, keys []uint64) {
		for i, v := range numbers[from:][:len(keys)] {
			if keys[i] = math.Float64bits(v); v == 0 {
				keys[i] = 0 // −0 too
			} else if math.IsNaN(v) {
				keys[i] = math.MaxUint64
			}
		}
	}
}

// combine codes pairs of keys. It uses up both codings.
func (a coding) combine(b coding) coding {
	both := coding{codes: a.codes, others: a.others}
	if a.borrowed {
		both.codes = allocate[int32](len(a.codes))
	}
	// Room is left for -1 only where it can occur.
	shiftA, shiftB := int32(truth(a.gaps || len(a.others) > 0)), int32(truth(b.gaps || len(b.others) > 0))
	width := b.count + int(shiftB)
	if cells := (a.count + int(shiftA)) * width; cells <= denseLimit(len(a.codes)+len(a.others)) {
		mix := func(mixed, x, y []int32) {
			parallel.Spans(len(x), grain, func(from, to int) {
				mixed, y := mixed[from:to], y[from:to]
				for i, code := range x[from:to] {
					mixed[i] = (code+shiftA)*int32(width) + y[i] + shiftB
				}
			})
		}
		mix(both.codes, a.codes, b.codes)
		mix(both.others, a.others, b.others)
		both.count = cells
		return both
	}
	pairs := func(x, y []int32) keyFunc {
		return func(from int, keys []uint64) {
			for i := range keys {
				keys[i] = uint64(x[from+i])<<32 | uint64(uint32(y[from+i]))
			}
		}
	}
	var n numbering
	n.add(both.codes, pairs(a.codes, b.codes))
	n.find(both.others, pairs(a.others, b.others))
	both.count, both.firsts = len(n.firsts), n.firsts
	return both
}

// members lists rows group by group: those of group g are rows[starts[g]:starts[g+1]].
type members struct{ rows, starts []int32 }

// membersOf leaves out the rows whose group is absent.
func membersOf(ids []int32, groups int) members {
	starts := allocate[int32](groups + 3)
	for _, id := range ids {
		starts[id+3]++
	}
	for g := 3; g < len(starts); g++ {
		starts[g] += starts[g-1]
	}
	rows := allocate[int32](len(ids))
	for row, id := range ids {
		rows[starts[id+2]] = int32(row)
		starts[id+2]++
	}
	return members{rows, starts[1 : groups+2]}
}

func (m members) of(group int) []int32 { return m.rows[m.starts[group]:m.starts[group+1]] }
