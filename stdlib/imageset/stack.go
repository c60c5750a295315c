package imageset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Stack returns the pictures of several sets of one shape and space, one set after another, with their
// factors as [table.Stack] gives them. Images are numbered afresh. So are scenes, if any set has them:
// those of different sets are different scenes.
func Stack(ctx context.Context, sets ...*Set) (*Set, error) {
	if len(sets) == 0 {
		return nil, errors.New("there are no sets to stack")
	}
	var firsts, scenes []int
	var factors []*table.Table
	recipe, sceneCount := Recipe{bytes: []img.Pass{img.Picture}}, 0
	for i, s := range sets {
		if err := s.checkFilled(); err != nil {
			return nil, fmt.Errorf("set %d: %w", i, err)
		}
		if s.Shape() != sets[0].Shape() || s.Space() != sets[0].Space() {
			return nil, fmt.Errorf("set 0 has images of %v in %v, but set %d of %v in %v", sets[0].Shape(), sets[0].Space(), i, s.Shape(), s.Space())
		}
		if s.layers[0].Type != bytesType {
			recipe.bytes = []img.Pass{}
		}
		own := table.Range(sceneColumn, s.count)
		if s.Factors.Has(sceneColumn) {
			own = s.Factors.Col(sceneColumn)
		}
		levels, index := own.Levels()
		for _, scene := range index {
			if scene < 0 { // it has none, so it stands alone
				scene, levels = len(levels), append(levels, "")
			}
			scenes = append(scenes, sceneCount+scene)
		}
		firsts, factors = append(firsts, recipe.Scenes), append(factors, s.Factors.Put(table.Range(imageColumn, s.count), table.Range(sceneColumn, s.count)))
		recipe.Scenes, sceneCount = recipe.Scenes+s.count, sceneCount+len(levels)
	}
	var all *table.Table
	if err := table.Try(func() error { all = table.Stack(factors...); return nil }); err != nil {
		return nil, err
	}
	recipe.Draw = func(_ context.Context, i int) ([]Item, error) {
		after, _ := slices.BinarySearch(firsts, i+1)
		m, err := sets[after-1].At(i - firsts[after-1])
		return []Item{{Frame: &img.Frame{Image: m}}}, err
	}
	stacked, err := recipe.make(ctx)
	if err != nil {
		return nil, err
	}
	stacked.Factors = all.Put(table.Range(imageColumn, all.Len()), table.Ints(sceneColumn, scenes...))
	if !slices.ContainsFunc(sets, func(s *Set) bool { return s.Factors.Has(sceneColumn) }) {
		stacked.Factors = stacked.Factors.Drop(sceneColumn)
	}
	return stacked, nil
}
