// Package align matches the rows of two tables that describe the same things, such as an image set's factors
// and a table that was made from them and then sorted, filtered or joined.
package align

import (
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/table"
)

// Rows returns the row of things that each row of wanted is about. It goes by the columns that can name a row and
// that both tables have, apart from those to ignore. The result is nil if there is no such column, or if they agree
// row by row. Either table may be nil.
func Rows(wanted, things *table.Table, ignore ...string) ([]int, error) {
	if wanted == nil || things == nil || wanted == things {
		return nil, nil
	}
	var keys []string
	agree := true
	for _, own := range things.Columns() {
		if !wanted.Has(own.Name()) || slices.Contains(ignore, own.Name()) {
			continue
		}
		if other := wanted.Col(own.Name()); own.Kind() == other.Kind() && canName(own) && canName(other) {
			keys, agree = append(keys, own.Name()), agree && equal(own, other)
		}
	}
	if agree {
		return nil, nil
	}
	if things.Select(keys...).Distinct(keys...).Len() < things.Len() {
		return nil, fmt.Errorf("the rows differ in %q, which do not tell them apart; join the two tables", keys)
	}
	const place = "\x00place"
	found := wanted.Select(keys...).LeftJoin(things.Select(keys...).Put(table.Range(place, things.Len())), keys[0], keys[1:]...).Col(place)
	rows := make([]int, wanted.Len())
	for i, row := range found.SharedFloats() {
		if math.IsNaN(row) {
			return nil, fmt.Errorf("row %d, counted from 0, has no partner with the same %q; drop any of those that does not mean the same in both", i, keys)
		}
		rows[i] = int(row)
	}
	return rows, nil
}

// canName is false for fractions, which a file may have rounded, and where a value is missing.
func canName(c *table.Column) bool {
	if c.Kind() == table.Number {
		return !slices.ContainsFunc(c.SharedFloats(), func(v float64) bool { return v != math.Floor(v) })
	}
	_, codes, _ := c.Codes()
	return !slices.Contains(codes, -1)
}

func equal(a, b *table.Column) bool {
	if a.Kind() == table.Text {
		return slices.Equal(a.Texts(), b.Texts())
	}
	return slices.Equal(a.SharedFloats(), b.SharedFloats())
}
