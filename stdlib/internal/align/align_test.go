package align

import (
	"slices"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/table"
)

func TestRows(t *testing.T) {
	things := table.New(table.Texts("who", "a", "a", "b", "b"), table.Ints("trial", 1, 2, 1, 2), table.Numbers("rt", 0.51, 0.62, 0.73, 0.84))
	for name, c := range map[string]struct {
		wanted  *table.Table
		want    []int
		mistake string
	}{
		"the same order":    {wanted: things.Derive("rt", "round(rt, 1)", "more", "1")},
		"nothing shared":    {wanted: table.New(table.Ints("id", 3, 2))},
		"sorted":            {wanted: things.Sort("-trial"), want: []int{1, 3, 0, 2}},
		"some, repeated":    {wanted: things.Take(3, 3, 0), want: []int{3, 3, 0}},
		"a part of the key": {wanted: things.Sort("-who").Drop("trial"), mistake: "do not tell them apart"},
		"other things":      {wanted: things.Derive("trial", "trial + 1"), mistake: "row 1, counted from 0, has no partner"},
	} {
		got, err := Rows(c.wanted, things)
		if !slices.Equal(got, c.want) || (err == nil) != (c.mistake == "") || err != nil && !strings.Contains(err.Error(), c.mistake) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}
