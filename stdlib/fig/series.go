package fig

import (
	"math"
	"slices"
)

// columns hold what a layer reads of each row; those it does not need are nil. They may share the
// table's memory, so nothing writes to them.
type columns struct {
	at, numbers        [2][]float64
	tones, areas, rows []float64
	units              []int
	texts              []string
}

// A series is the rows of one layer that share a facet, a colour, a marker and a group.
type series struct {
	columns
	facet         [2]int
	color, marker int
	// gaps are the positions of rows that were left out, and breaks the indices that they would have had.
	gaps   []float64
	breaks []int
}

func (c columns) point(i int) point { return point{c.at[horizontal][i], c.at[vertical][i]} }

func (c columns) points() []point {
	points := make([]point, len(c.at[horizontal]))
	for i, x := range c.at[horizontal] {
		points[i] = point{x, c.at[vertical][i]}
	}
	return points
}

func (c columns) take(rows []int32) columns {
	return columns{
		at:      [2][]float64{gather(c.at[0], rows), gather(c.at[1], rows)},
		numbers: [2][]float64{gather(c.numbers[0], rows), gather(c.numbers[1], rows)},
		tones:   gather(c.tones, rows), areas: gather(c.areas, rows), rows: gather(c.rows, rows),
		units: gather(c.units, rows), texts: gather(c.texts, rows),
	}
}

func gather[T any](values []T, rows []int32) []T {
	if values == nil {
		return nil
	}
	gathered := make([]T, len(rows))
	for i, row := range rows {
		gathered[i] = values[row]
	}
	return gathered
}

// keyColumns hold the levels that tell series apart; those that are not mapped are nil.
type keyColumns struct {
	facets          [2][]int
	colors, markers []int
	groups          [][]int
	fallback        int // the colour if there is no column of them
}

func (k keyColumns) seriesOf(row int32) series {
	level := func(codes []int, absent int) int {
		if codes == nil {
			return absent
		}
		return codes[row]
	}
	return series{
		facet: [2]int{level(k.facets[0], everyFacet), level(k.facets[1], everyFacet)},
		color: level(k.colors, k.fallback), marker: level(k.markers, noMarker),
	}
}

func split(all columns, keys keyColumns, leftOut []bool, count int, along direction) (parts []series) {
	mapped := slices.DeleteFunc(append(keys.groups, keys.facets[0], keys.facets[1], keys.colors, keys.markers), func(codes []int) bool { return codes == nil })
	if len(mapped) == 0 && leftOut == nil {
		whole := keys.seriesOf(0)
		whole.columns = all
		return []series{whole}
	}
	ids, distinct := make([]int32, count), 1
	for _, codes := range mapped {
		var n numbering
		for i, code := range codes {
			ids[i] = n.of(float64(code*distinct + int(ids[i])))
		}
		distinct = len(n.values)
	}
	for _, rows := range rowsOfEach(ids, distinct) {
		s, kept := keys.seriesOf(rows[0]), rows
		if leftOut != nil {
			kept = nil
			for _, row := range rows {
				if !leftOut[row] {
					kept = append(kept, row)
					continue
				}
				if s.breaks = append(s.breaks, len(kept)); all.at[along] != nil && drawable(all.at[along][row]) {
					s.gaps = append(s.gaps, all.at[along][row])
				}
			}
		}
		if len(kept) > 0 {
			s.columns = all.take(kept)
			parts = append(parts, s)
		}
	}
	return parts
}

// rowsOfEach lists the rows that have each id.
func rowsOfEach(ids []int32, distinct int) [][]int32 {
	next := make([]int32, distinct+1)
	for _, id := range ids {
		next[id+1]++
	}
	all, rows := make([][]int32, distinct), make([]int32, len(ids))
	for id := range all {
		next[id+1] += next[id]
		all[id] = rows[next[id]:next[id+1]]
	}
	for row, id := range ids {
		rows[next[id]] = int32(row)
		next[id]++
	}
	return all
}

// A numbering counts distinct values in order of first appearance.
type numbering struct {
	values []float64
	small  [256]int32 // for whole numbers, which need no map; one more than the number
	others map[float64]int32
}

func (n *numbering) of(value float64) int32 {
	if whole := uint8(int(value)); float64(whole) == value {
		if n.small[whole] == 0 {
			n.values = append(n.values, value)
			n.small[whole] = int32(len(n.values))
		}
		return n.small[whole] - 1
	}
	number, ok := n.others[value]
	if !ok {
		if n.others == nil {
			n.others = map[float64]int32{}
		}
		number = int32(len(n.values))
		n.others[value], n.values = number, append(n.values, value)
	}
	return number
}

// countDistinct stops counting at limit.
func countDistinct(values []float64, limit int) int {
	var n numbering
	for i := 0; i < len(values) && len(n.values) < limit; i++ {
		if !math.IsNaN(values[i]) {
			n.of(values[i])
		}
	}
	return len(n.values)
}
