package decode

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/sheen-lab/sheen/stdlib/decode/internal/layout"
	"github.com/sheen-lab/sheen/stdlib/internal/dense"
	"github.com/sheen-lab/sheen/stdlib/internal/summary"
)

// TSNE places points so that neighbours in the data, which are features or an [RDM], stay neighbours. The sizes
// of clusters and the gaps between them mean little.
//
// Each row's affinities are Gaussian, over its 3·perplexity + 1 nearest others. In the embedding they follow
// Student's t with max(dimensions − 1, 1) degrees of freedom, and the Loss is the Kullback-Leibler divergence
// between the two. The repulsion is summed over all pairs, in any number of dimensions, so time grows as the square
// of the rows. The points start from the principal components, or at random if there is a [Seed].
//
// The other options are [Dimensions], [Perplexity], [Iterations], [Measure], [Standardize], [Labels] and [Columns].
//
// Reference: van der Maaten and Hinton (2008), Journal of Machine Learning Research 9, 2579–2605.
func TSNE(ctx context.Context, data any, options ...Option) (*Embedding, error) {
	a := analysis{"TSNE", spaceOptions("Dimensions", "Perplexity", "Iterations", "Seed")}
	return run(ctx, a, options, func(s *settings) (*Embedding, error) {
		sp, err := spaceOf(ctx, data, s, MaxPoints)
		if err == nil {
			err = sp.checkDimensions(s.dimensions)
		}
		if err != nil {
			return nil, err
		}
		others := sp.items - 1
		perplexity := cmp.Or(s.perplexity, min(30, max(float64(others)/3, 1)))
		if perplexity >= float64(others) {
			return nil, fmt.Errorf("a perplexity of %v needs more than %v items, not %d", perplexity, perplexity+1, sp.items)
		}
		neighbors, err := sp.nearest(ctx, min(int(3*perplexity+1), others))
		if err != nil {
			return nil, err
		}
		for _, row := range neighbors {
			farthest := cmp.Or(row[len(row)-1].Value, 1)
			for j, n := range row {
				row[j].Value = (n.Value / farthest) * (n.Value / farthest)
			}
		}
		points, err := sp.firstPoints(ctx, s)
		if err != nil {
			return nil, err
		}
		points = dense.Compact(points, 1) // so that all the neighbours stay in the cache
		iterations := cmp.Or(s.iterations, 1000)
		bar := newProgressBar("t-SNE", iterations)
		defer bar.Finish()
		divergence := layout.TSNE(ctx, points, layout.Affinities(neighbors, perplexity), iterations, func() { bar.Add(1) })
		return sp.embedding(points, 1, divergence, iterations), nil
	})
}

// firstPoints are so close together that the affinities alone decide how they part.
func (sp *space) firstPoints(ctx context.Context, s *settings) (scores layout.Points, err error) {
	const sd = 1e-4
	random := rand.New(rand.NewPCG(s.seed, 0))
	switch {
	case s.has("Seed"):
		return startFrom(dense.New[float64](sp.items, 0), 1, s.dimensions, sd, random), nil
	case sp.given != nil:
		scores, err = torgerson(ctx, sp.given, s.dimensions)
	default:
		scores, err = sp.principalScores(ctx, s.dimensions)
	}
	if err != nil {
		return scores, err
	}
	return startFrom(scores, summary.PopulationSD(dense.Transposed[float64](scores).Row(0))/sd, s.dimensions, sd/100, random), nil
}
