package decode

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// columnOf returns the column that a key stands for: itself, or the first of that name in the tables, any of which may be nil.
func columnOf(key any, rows int, tables ...*table.Table) (*table.Column, error) {
	switch key := key.(type) {
	case *table.Column:
		if key == nil {
			return nil, errors.New("a column is nil")
		}
		if key.Len() != rows {
			return nil, fmt.Errorf("%q has %d rows, where %d are needed", key.Name(), key.Len(), rows)
		}
		return key, nil
	case string:
		tables = slices.DeleteFunc(tables, func(t *table.Table) bool { return t == nil })
		if len(tables) == 0 {
			return nil, fmt.Errorf("there is no table in which to find %q; give the column itself", key)
		}
		return tables[max(slices.IndexFunc(tables, func(t *table.Table) bool { return t.Has(key) }), 0)].Lookup(key)
	}
	return nil, fmt.Errorf("a column is given by itself or by its name, not by a %T", key)
}

// A grouping joins rows into groups. Each row points towards the first of its group.
type grouping []int

func (g grouping) first(i int) int {
	for g[i] != i {
		g[i] = g[g[i]]
		i = g[i]
	}
	return i
}

// join reports whether the rows were apart.
func (g grouping) join(i, j int) bool {
	i, j = g.first(i), g.first(j)
	g[max(i, j)] = min(i, j)
	return i != j
}

// joinEqual joins the rows that agree in all the keys. A row that lacks one stays alone.
func (g grouping) joinEqual(rows []int, keys ...*table.Column) {
	leaders := make([]int, len(g)) // the first row that agrees in the keys so far, or −1
	for _, key := range keys {
		_, levelOf := key.Levels()
		firsts := map[[2]int]int{}
		for _, i := range rows {
			combination := [2]int{leaders[i], levelOf[i]}
			if _, ok := firsts[combination]; !ok {
				firsts[combination] = i
			}
			if leaders[i] = firsts[combination]; min(combination[0], combination[1]) < 0 {
				leaders[i] = -1
			}
		}
	}
	for _, i := range rows {
		if leaders[i] >= 0 {
			g.join(i, leaders[i])
		}
	}
}

// members lists each group's rows.
func (g grouping) members(rows []int) (groups [][]int) {
	numbers := make([]int, len(g)) // by first row, from 1
	for _, i := range rows {
		first := g.first(i)
		if numbers[first] == 0 {
			groups = append(groups, nil)
			numbers[first] = len(groups)
		}
		groups[numbers[first]-1] = append(groups[numbers[first]-1], i)
	}
	return groups
}

// group returns the rows that must stay together, and says why.
func (t *task) group(ctx context.Context) (groups [][]int, reason string, err error) {
	g := grouping(lists.UpTo(t.features.rows))
	if t.has("Ungrouped") {
		return g.members(t.labelled), "not grouped", nil
	}
	var keys []*table.Column
	var names []string
	for _, key := range t.groups {
		column, err := columnOf(key, len(g), t.target.Source(), t.features.about)
		if err != nil {
			return nil, "", err
		}
		keys, names = append(keys, column), append(names, column.Name())
	}
	if keys != nil {
		g.joinEqual(t.labelled, keys...)
		return g.members(t.labelled), "grouped by " + strings.Join(names, " × "), nil
	}
	// A row with no scene, as in a stack of tables of which only some have them, still stays with its image.
	loose := t.labelled
	for _, name := range []string{sceneColumn, imageColumn} {
		if column := t.describing(name); column != nil && len(loose) > 0 {
			g.joinEqual(loose, column)
			names = append(names, column.Name())
			loose = slices.DeleteFunc(slices.Clone(loose), func(i int) bool { return !column.IsMissing(i) })
		}
	}
	if joined, err := g.joinCopies(ctx, t.features, t.labelled); err != nil {
		return nil, "", err
	} else if joined {
		names = append(names, "identical features")
	}
	if names == nil {
		return g.members(t.labelled), `not grouped, since the labels came with no "scene"`, nil
	}
	return g.members(t.labelled), "grouped by " + strings.Join(names, " and by "), nil
}

// describing returns the column of this name, in either case, beside the labels or the features. It is nil if there
// is none but the target.
func (t *task) describing(name string) *table.Column {
	for _, about := range []*table.Table{t.target.Source(), t.features.about} {
		if about == nil {
			continue
		}
		for _, other := range about.Names() {
			if strings.EqualFold(other, name) && other != t.target.Name() {
				return about.Col(other)
			}
		}
	}
	return nil
}

// joinCopies joins rows whose features are identical, and reports whether any were apart. Rows of a few coarse
// features, such as ratings, are often identical without being copies. So nothing is joined unless identical
// pairs are three times as common as they would be if the features were independent.
func (g grouping) joinCopies(ctx context.Context, f *features, rows []int) (joined bool, err error) {
	const sampled = 32 // more features than this do not agree by chance
	hashes, sample := make([]uint64, len(rows)), make([]float64, len(rows)*min(f.columns, sampled))
	err = f.each(ctx, rows, 1, func(_, k int, values []float64) {
		var hash uint64
		for _, v := range values {
			hash = (hash ^ hash>>32 ^ math.Float64bits(v+0)) * 0x9e3779b97f4a7c15 // adding 0 makes −0 into 0
		}
		hashes[k] = hash
		if len(values) <= sampled {
			copy(sample[k*len(values):], values)
		}
	})
	if err != nil {
		return false, err
	}
	observed := equalPairs(hashes)
	if observed == 0 {
		return false, nil
	}
	if f.columns <= sampled {
		all := float64(len(rows)) * float64(len(rows)-1) / 2
		expected, column := all, make([]float64, len(rows))
		for j := range f.columns {
			for k := range column {
				column[k] = sample[k*f.columns+j]
			}
			expected *= equalPairs(column) / all
		}
		if observed < 3*expected {
			return false, nil
		}
	}
	firsts := map[uint64]int{}
	for k, i := range rows {
		if first, ok := firsts[hashes[k]]; !ok {
			firsts[hashes[k]] = i
		} else if g.join(first, i) {
			joined = true
		}
	}
	return joined, nil
}

func equalPairs[T comparable](values []T) (pairs float64) {
	counts := make(map[T]float64, len(values))
	for _, v := range values {
		pairs += counts[v]
		counts[v]++
	}
	return pairs
}
