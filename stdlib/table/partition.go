package table

import "math"

// A partition assigns rows to groups, numbered in order of first appearance.
type partition struct {
	ids    []int32 // the group of each row
	firsts []int32 // the first row of each group
}

// partitionBy groups rows that agree in every key. Missing values agree with each other.
// Without keys there is one group, even of no rows.
func partitionBy(rows int, keys []*Column) partition {
	p := partition{ids: make([]int32, rows), firsts: []int32{0}}
	if rows == 0 {
		p.firsts[0] = absent
	}
	for _, key := range keys {
		p.refine(key.encode())
	}
	return p
}

// refine splits each group by a code that runs from -1 to count-1.
func (p *partition) refine(codes []int32, count int) {
	width := count + 1
	cells := len(p.firsts) * width
	p.firsts = nil
	// Both tables hold a group's number plus one, so that zero means not yet seen.
	var dense []int32
	sparse := map[int]int32{}
	if cells <= denseLimit(len(codes)) {
		dense = make([]int32, cells)
	}
	for row, code := range codes {
		cell := int(p.ids[row])*width + int(code) + 1
		var seen int32
		if dense != nil {
			seen = dense[cell]
		} else {
			seen = sparse[cell]
		}
		if seen == 0 {
			p.firsts = append(p.firsts, int32(row))
			seen = int32(len(p.firsts))
			if dense != nil {
				dense[cell] = seen
			} else {
				sparse[cell] = seen
			}
		}
		p.ids[row] = seen - 1
	}
}

// denseLimit is the size up to which an array is cheaper than a map, for that many rows.
func denseLimit(rows int) int { return 4*rows + 1024 }

// encode gives equal values equal codes below count, and missing values the code -1.
func (c *Column) encode() (codes []int32, count int) {
	if c.kind == Text {
		return c.codes, len(c.words)
	}
	codes = make([]int32, len(c.numbers))
	low, span, whole := wholeRange(c.numbers)
	seen := map[float64]int32{}
	for i, v := range c.numbers {
		switch {
		case math.IsNaN(v):
			codes[i] = absent
		case whole:
			codes[i] = int32(v - low)
		default:
			code, ok := seen[v]
			if !ok {
				code = int32(len(seen))
				seen[v] = code
			}
			codes[i] = code
		}
	}
	return codes, max(span, len(seen))
}

// wholeRange reports whether the values are integers close enough together to index an array.
func wholeRange(values []float64) (low float64, span int, ok bool) {
	low, high := math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if math.IsNaN(v) {
			continue
		}
		if v != math.Trunc(v) {
			return 0, 0, false
		}
		low, high = min(low, v), max(high, v)
	}
	if width := high - low; width >= 0 && width < float64(denseLimit(len(values))) {
		return low, int(width) + 1, true
	}
	return 0, 0, false
}

// members lists rows group by group: those of group g are rows[starts[g]:starts[g+1]].
type members struct{ rows, starts []int32 }

func membersOf(ids []int32, groups int) members {
	starts := make([]int32, groups+2)
	for _, id := range ids {
		starts[id+2]++
	}
	for g := 2; g < len(starts); g++ {
		starts[g] += starts[g-1]
	}
	rows := make([]int32, len(ids))
	for row, id := range ids {
		rows[starts[id+1]] = int32(row)
		starts[id+1]++
	}
	return members{rows, starts[:groups+1]}
}

func (m members) of(group int) []int32 { return m.rows[m.starts[group]:m.starts[group+1]] }
