package nn

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func (s *source) factor(name string) (*table.Column, error) {
	if s.set == nil {
		return nil, fmt.Errorf("only an image set has factors such as %q; for other data give the values themselves", name)
	}
	return s.set.Factors.Lookup(name)
}

// openLabels keeps the known classes if they cover the labels, so that a part of a set means the same as the whole.
func (s *source) openLabels(labels any, known []string) (targets *source, classes []string, err error) {
	var column *table.Column
	switch labels := labels.(type) {
	case string:
		if column, err = s.factor(labels); err != nil {
			return nil, nil, err
		}
	case *table.Column:
		column = labels
	case []string:
		column = table.Texts("labels", labels...)
	case []int:
		column = table.Ints("labels", labels...)
	case []float64:
		column = table.Numbers("labels", labels...)
	case []bool:
		column = table.Bools("labels", labels...)
	}
	if column == nil {
		return nil, nil, fmt.Errorf("labels are a factor's name, a column, or a []string, []int, []float64 or []bool, not this %T", labels)
	}
	levels, index := column.Levels()
	if missing := slices.Index(index, -1); missing >= 0 {
		return nil, nil, fmt.Errorf("example %d has no value in %q; leave such examples out, as with a set's Filter(`!missing(col(%[2]q))`)",
			missing, column.Name())
	}
	classes = levels
	if column.Kind() == table.Text {
		classes = slices.Sorted(slices.Values(levels))
	}
	if !slices.ContainsFunc(levels, func(level string) bool { return !slices.Contains(known, level) }) {
		classes = known
	}
	numbers := map[string]int{}
	for i, class := range classes {
		numbers[class] = i
	}
	targets = &source{count: len(index), shape: []int{len(classes)}, classes: make([]int, len(index))}
	for i, level := range index {
		targets.classes[i] = numbers[levels[level]]
	}
	return targets, classes, nil
}

func (s *source) openTargets(targets any) (*source, error) {
	switch names := targets.(type) {
	case string:
		return s.openTargets([]string{names})
	case []string:
		if len(names) == 0 {
			return nil, errors.New("nn.Targets was given no names")
		}
		numbers := mat.NewDense(s.count, len(names), nil)
		for j, name := range names {
			column, err := s.factor(name)
			if err == nil {
				_, err = open(column) // refuses text
			}
			if err != nil {
				return nil, err
			}
			numbers.SetCol(j, column.Floats())
		}
		return open(numbers)
	}
	opened, err := open(targets)
	if err != nil {
		return nil, fmt.Errorf("the targets: %w", err)
	}
	return opened, nil
}

// checkOrder refuses labels or targets that are plainly this set's own, from before it was sorted.
func (s *source) checkOrder(given any) error {
	if s.set == nil {
		return nil
	}
	own := s.set.Factors
	switch given := given.(type) {
	case *table.Column:
		if own.Has(given.Name()) && isRearranged(own.Col(given.Name()), given) {
			return fmt.Errorf("the column %q is in another order than the set's own; give its name, or a slice if that order is meant", given.Name())
		}
	case *imageset.Set:
		theirs := given.Factors
		if !own.Has("image") || !theirs.Has("image") || !isRearranged(own.Col("image"), theirs.Col("image")) || !slices.Equal(own.Names(), theirs.Names()) {
			return nil
		}
		own, theirs = own.Sort("image"), theirs.Sort("image")
		// Bare numbers do not show that two sets belong together, and a set may well predict others of its own images.
		if len(own.Names()) > 2 && !slices.ContainsFunc(own.Names(), func(name string) bool { return !slices.Equal(own.Col(name).Texts(), theirs.Col(name).Texts()) }) &&
			s.set.Sort("image").PixelDigest() != given.Sort("image").PixelDigest() {
			return errors.New("the targets have the same factors as the images, but in another order; sort both sets alike")
		}
	}
	return nil
}

func isRearranged(a, b *table.Column) bool {
	first, second := a.Texts(), b.Texts()
	return !slices.Equal(first, second) && slices.Equal(slices.Sorted(slices.Values(first)), slices.Sorted(slices.Values(second)))
}
