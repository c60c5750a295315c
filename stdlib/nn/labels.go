package nn

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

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
	case []bool:
		column = table.Bools("labels", labels...)
	}
	if column == nil {
		return nil, nil, fmt.Errorf("labels are a factor's name, a column, or a []string, []int or []bool, not this %T", labels)
	}
	levels, index := column.Levels()
	if missing := slices.Index(index, -1); missing >= 0 {
		return nil, nil, fmt.Errorf("example %d has no value in %q", missing, column.Name())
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
