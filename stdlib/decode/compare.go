package decode

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/sheen-lab/sheen/stdlib/decode/internal/layout"
	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/internal/parallel"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Compare correlates two dissimilarity matrices over their pairs of items. If both name their items by the same
// column, the items are matched by name, and otherwise by order. It takes [Method], [Permutations] and [Seed].
//
// The result is one row: method, items, r, p and permutations. Kendall's τa is (concordant − discordant) / all pairs
// of pairs, so a model gains nothing by predicting ties. Pairs that share an item are not independent, so p comes
// from relabelling the items of one matrix: it is the share of labellings, the real one among them, that
// correlate at least as highly. All are tried if there are no more than Permutations.
//
// Reference: Nili et al. (2014), PLoS Computational Biology 10, e1003553.
func Compare(ctx context.Context, a, b *RDM, options ...Option) (*table.Table, error) {
	return run(ctx, analysis{"Compare", []string{"Method", "Permutations", "Seed"}}, options, func(s *settings) (*table.Table, error) {
		x, y, err := aligned(a, b)
		if err != nil {
			return nil, err
		}
		var correlate func(labelling []int) float64
		switch {
		case s.method == "pearson":
			correlate = pearson(x, y)
		case len(x) > MaxRanked:
			return nil, fmt.Errorf("ranks take at most %d items, not %d; the method \"pearson\" takes more", MaxRanked, len(x))
		case s.method == "spearman":
			correlate = pearson(ranked(ctx, x), ranked(ctx, y))
		default:
			correlate = kendall(ctx, x.Sorted(ctx), ranked(ctx, y))
		}
		r := correlate(lists.UpTo(len(x)))
		p, tried, err := relabel(ctx, len(x), s, func(labelling []int) bool { return correlate(labelling) >= r-1e-12 })
		return markedIf(simulated(a, b), table.New(table.Texts("method", s.method), table.Ints("items", len(x)), table.Numbers("r", r),
			table.Numbers("p", p), table.Ints("permutations", tried))), err
	})
}

func aligned(a, b *RDM) (x, y layout.Triangle, err error) {
	if a == nil || b == nil {
		return nil, nil, errors.New("a matrix is nil")
	}
	if x, y = a.values, b.values; len(x) != len(y) || len(x) < 3 {
		return nil, nil, fmt.Errorf("the matrices have %d and %d items, and need the same three or more", len(x), len(y))
	}
	for _, r := range []*RDM{a, b} {
		first := r.values[1][0]
		if !slices.ContainsFunc(r.values[1:], func(row []float64) bool { return max(floats.Max(row)-first, first-floats.Min(row)) > 1e-12*first }) {
			return nil, nil, fmt.Errorf("the dissimilarities (%s) are all equal, so they have no correlation", r.Measure)
		}
	}
	key, otherKey := a.key(), b.key()
	if key == nil || otherKey == nil || key.Name() != otherKey.Name() || slices.Equal(key.Texts(), otherKey.Texts()) {
		return x, y, nil
	}
	places, order := map[string]int{}, make([]int, len(x))
	for place, name := range otherKey.Texts() {
		places[name] = place
	}
	for i, name := range key.Texts() {
		place, ok := places[name]
		if !ok {
			return nil, nil, fmt.Errorf("the first matrix has the %s %q, and the second does not", key.Name(), name)
		}
		order[i] = place
	}
	return x, y.Take(order), nil
}

// ranked gives ties their mean rank, from 1.
func ranked(ctx context.Context, t layout.Triangle) layout.Triangle {
	pairs, ranks := t.Sorted(ctx), layout.NewTriangle(len(t))
	eachTie(len(pairs), func(k int) float64 { return pairs[k].Value }, func(from, to int) {
		for _, pair := range pairs[from:to] {
			ranks[pair.I][pair.J] = float64(from+to+1) / 2
		}
	})
	return ranks
}

func pearson(x, y layout.Triangle) func(labelling []int) float64 {
	moments := func(t layout.Triangle) (mean, length float64) {
		for _, row := range t {
			mean += floats.Sum(row)
		}
		mean /= float64(len(t) * (len(t) - 1) / 2)
		for _, row := range t {
			for _, d := range row {
				length += (d - mean) * (d - mean)
			}
		}
		return mean, math.Sqrt(length)
	}
	xMean, xLength := moments(x)
	yMean, yLength := moments(y)
	return func(labelling []int) (sum float64) {
		for i, row := range x {
			var part float64
			for j, d := range row {
				part += (d - xMean) * (y.At(labelling[i], labelling[j]) - yMean)
			}
			sum += part
		}
		return max(min(sum/xLength/yLength, 1), -1)
	}
}

// kendall goes through the pairs in the order of x, and keeps the ranks in y of those passed in a Fenwick tree.
// The whole part of a mean rank still tells unequal values apart.
func kendall(ctx context.Context, sorted []layout.Pair, ranks layout.Triangle) func(labelling []int) float64 {
	return func(labelling []int) float64 {
		m := len(sorted)
		tree, equal, ys := make([]int32, m+1), make([]int32, m+1), make([]int32, m)
		for k, pair := range sorted {
			ys[k] = int32(ranks.At(labelling[pair.I], labelling[pair.J]))
		}
		balance, stopped := 0, false
		eachTie(m, func(k int) float64 { return sorted[k].Value }, func(from, to int) {
			if stopped = stopped || from>>16 != to>>16 && ctx.Err() != nil; stopped {
				return
			}
			for _, y := range ys[from:to] {
				below := 0
				for at := y - 1; at > 0; at &= at - 1 {
					below += int(tree[at])
				}
				balance += below - (from - below - int(equal[y]))
			}
			for _, y := range ys[from:to] {
				equal[y]++
				for at := int(y); at <= m; at += at & -at {
					tree[at]++
				}
			}
		})
		return float64(balance) / (float64(m) * float64(m-1) / 2)
	}
}

// relabel returns the share of the labellings of n items that reach the observed correlation, and how many it tried.
func relabel(ctx context.Context, n int, s *settings, reaches func(labelling []int) bool) (p float64, tried int, err error) {
	if s.permutations == 0 {
		return math.NaN(), 0, nil
	}
	tried, own := s.permutations, 1
	labelling := func(k int) []int { return rand.New(rand.NewPCG(s.seed, uint64(k))).Perm(n) }
	if n <= 10 && combin.NumPermutations(n, n) <= tried {
		tried, own = combin.NumPermutations(n, n), 0
		labelling = func(k int) []int { return combin.IndexToPermutation(nil, k, n, n) }
	}
	bar := newProgressBar("Permutations", tried)
	defer bar.Finish()
	var reached atomic.Int64
	err = parallel.For(ctx, tried, func(k int) error {
		if reaches(labelling(k)) {
			reached.Add(1)
		}
		bar.Add(1)
		return nil
	})
	return float64(int(reached.Load())+own) / float64(tried+own), tried, err
}
