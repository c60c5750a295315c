package stats

import (
	"fmt"
	"math"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A factor is a column of labels.
type factor struct {
	name   string
	levels []string
	codes  []int32 // each row's level, or −1; it may be the table's own
}

// factorOf gives the levels in no particular order.
func factorOf(data *table.Table, name string) factor {
	levels, codes, _ := data.Col(name).Codes()
	return factor{name, levels, codes}
}

// sortedFactor gives the levels as they sort, so that no sign depends on the order of rows.
func sortedFactor(data *table.Table, name string) factor {
	levels, codes, order := data.Col(name).Codes()
	return factor{name, levels, codes}.reordered(order)
}

// reordered keeps the given levels, in that order.
func (f factor) reordered(order []int32) factor {
	renamed := slices.Repeat([]int32{-1}, len(f.levels)+1)
	for to, from := range order {
		renamed[from+1] = int32(to)
	}
	codes := make([]int32, len(f.codes))
	for row, code := range f.codes {
		codes[row] = renamed[code+1]
	}
	return factor{f.name, lists.Pick(f.levels, order), codes}
}

// take keeps some rows, which must all have a level, and the levels that they use.
func (f factor) take(rows []int32) factor {
	f.codes = lists.Pick(f.codes, rows)
	used := make([]bool, len(f.levels))
	for _, code := range f.codes {
		used[code] = true
	}
	var order []int32
	for level := range used {
		if used[level] {
			order = append(order, int32(level))
		}
	}
	return f.reordered(order)
}

func (f factor) find(level string) (int, error) {
	index := slices.Index(f.levels, level)
	if index < 0 {
		return 0, fmt.Errorf("%q is not a level of %q%s", level, f.name, spell.Suggest(level, f.levels))
	}
	return index, nil
}

func (f factor) mustVary() error {
	if len(f.levels) < 2 {
		return fmt.Errorf("at least 2 levels of %q must have data; there are %d", f.name, len(f.levels))
	}
	return nil
}

// split divides values by level.
func (f factor) split(values []float64) [][]float64 {
	parts := make([][]float64, len(f.levels))
	for row, code := range f.codes {
		if code >= 0 {
			parts[code] = append(parts[code], values[row])
		}
	}
	return parts
}

// A crossing numbers every combination of some factors' levels, with the last changing fastest.
type crossing struct {
	factors []factor
	size    int
	codes   []int32 // each row's combination, or −1
}

func cross(rows int, factors ...factor) (crossing, error) {
	const mostCombinations = 5_000_000
	if len(factors) == 0 {
		return crossing{size: 1, codes: make([]int32, rows)}, nil
	}
	c := crossing{factors, len(factors[0].levels), factors[0].codes}
	if len(factors) > 1 {
		c.codes = slices.Clone(c.codes)
	}
	for _, f := range factors[1:] {
		if c.size *= len(f.levels); c.size > mostCombinations {
			return c, fmt.Errorf("with the %d levels of %q there are more than %d combinations of levels", len(f.levels), f.name, mostCombinations)
		}
		for row, code := range f.codes {
			c.codes[row] = (c.codes[row]*int32(len(f.levels)) + code) | (c.codes[row]|code)>>31 // −1 if either is
		}
	}
	return c, nil
}

// over gives the factors with a row for each of some combinations.
func (c crossing) over(combinations []int32) []factor {
	factors := slices.Clone(c.factors)
	stride := c.size
	for i, f := range factors {
		stride /= max(1, len(f.levels))
		f.codes = make([]int32, c.size)
		for _, combination := range combinations {
			f.codes[combination] = int32(int(combination) / stride % len(f.levels))
		}
		factors[i] = f.take(combinations)
	}
	return factors
}

// A tally sums values less the first of them, which keeps their digits in one pass.
type tally struct{ n, first, sum, squares float64 }

// tallies skips missing values and codes.
func tallies(values []float64, codes []int32, size int) []tally {
	all := make([]tally, size)
	for row, code := range codes {
		if v := values[row]; code >= 0 && !math.IsNaN(v) {
			t := &all[code]
			if t.n == 0 {
				t.first = v
			}
			v -= t.first
			t.n, t.sum, t.squares = t.n+1, t.sum+v, t.squares+v*v
		}
	}
	return all
}

// meanAbove is the mean less an origin.
func (t tally) meanAbove(origin float64) float64 { return t.first - origin + t.sum/t.n }

// scatter is the sum of squares about the mean.
func (t tally) scatter() float64 { return max(0, t.squares-t.sum*t.sum/t.n) }

// occupied lists the tallies that have values.
func occupied(all []tally) (codes []int32) {
	for code, t := range all {
		if t.n > 0 {
			codes = append(codes, int32(code))
		}
	}
	return codes
}
