package decode

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/internal/lists"
)

// strata returns a number for each row, by which folds are balanced: its class, or the tenth of the values that it is in.
func (t *task) strata() (stratumOf []int, count int) {
	if t.classOf != nil {
		return t.classOf, len(t.blank.Classes)
	}
	sorted := lists.Pick(t.values, t.labelled)
	slices.Sort(sorted)
	stratumOf, count = make([]int, len(t.values)), min(max(len(sorted)/t.folds, 1), 10)
	for _, i := range t.labelled {
		rank, _ := slices.BinarySearch(sorted, t.values[i])
		stratumOf[i] = rank * count / len(sorted)
	}
	return stratumOf, count
}

// shares returns the part of the rows that each fold should get. Of a holdout's two folds only the first is tested.
func (t *task) shares(groups [][]int, reason string) ([]float64, error) {
	if !t.has("Folds") {
		t.folds = max(min(t.folds, len(groups)), 2)
	}
	if len(groups) < t.folds {
		return nil, fmt.Errorf("the rows (%s) form %d groups, too few for %d folds; see decode.Folds and decode.Groups", reason, len(groups), t.folds)
	}
	if t.classOf != nil {
		for class, count := range t.groupsOfClasses(groups) {
			if count < 2 {
				return nil, fmt.Errorf("the class %q is in only one group of rows (%s), so it cannot be both learnt and tested", t.blank.Classes[class], reason)
			}
		}
	}
	if t.holdout > 0 {
		return []float64{t.holdout, 1 - t.holdout}, nil
	}
	return slices.Repeat([]float64{1 / float64(t.folds)}, t.folds), nil
}

// groupsOfClasses counts the groups that have each class.
func (t *task) groupsOfClasses(groups [][]int) []int {
	counts, last := make([]int, len(t.blank.Classes)), make([]int, len(t.blank.Classes))
	for number, rows := range groups {
		for _, i := range rows {
			if class := t.classOf[i]; last[class] != number+1 {
				counts[class]++
				last[class] = number + 1
			}
		}
	}
	return counts
}

// deal returns each row's fold, or −1 for a row without a label. The groups are dealt in random order, but the
// larger ones first, each to the fold that is least filled with its strata.
func (t *task) deal(groups [][]int, shares []float64, random *rand.Rand) []int {
	stratumOf, strata := t.strata()
	totals, filled, sizes := make([]float64, strata), make([]float64, len(shares)*strata), make([]float64, len(shares))
	for _, i := range t.labelled {
		totals[stratumOf[i]]++
	}
	groups = lists.Pick(groups, random.Perm(len(groups)))
	// Sizes within a factor of two count as equal, so that repeats differ.
	slices.SortStableFunc(groups, func(a, b []int) int { return cmp.Compare(math.Ilogb(float64(len(b))), math.Ilogb(float64(len(a)))) })
	foldOf := slices.Repeat([]int{-1}, t.features.rows)
	for _, rows := range groups {
		best, least := 0, math.Inf(1)
		for fold, share := range shares {
			var fullness float64
			for _, i := range rows {
				total := totals[stratumOf[i]]
				fullness += filled[fold*strata+stratumOf[i]] / (share * total * total)
			}
			if sizes[fold] == 0 {
				fullness = -1
			}
			if fullness < least || fullness == least && sizes[fold]/share < sizes[best]/shares[best] {
				best, least = fold, fullness
			}
		}
		for _, i := range rows {
			foldOf[i] = best
			filled[best*strata+stratumOf[i]]++
		}
		sizes[best] += float64(len(rows))
	}
	return foldOf
}

// split returns the rows outside a fold and those in it.
func (t *task) split(foldOf []int, fold int) (train, test []int, err error) {
	for _, i := range t.labelled {
		if foldOf[i] == fold {
			test = append(test, i)
		} else {
			train = append(train, i)
		}
	}
	for class, name := range t.blank.Classes {
		has := func(i int) bool { return t.classOf[i] == class }
		if !slices.ContainsFunc(train, has) || t.holdout > 0 && !slices.ContainsFunc(test, has) {
			return nil, nil, fmt.Errorf("the class %q is in too few groups to be both learnt and tested; try more Folds", name)
		}
	}
	return train, test, nil
}
