package nn

import (
	"fmt"
	"math"
	"slices"
)

// holdOut takes whole groups of examples out of training, as near to the share as they allow.
func (t *Trainer) holdOut() (*examples, error) {
	share, total := t.settings.holdout, len(t.data.rows)
	wanted := int(math.Round(share * float64(total)))
	if wanted == 0 || wanted == total {
		return nil, fmt.Errorf("holding out %v of %d examples leaves none for training or none for validation", share, total)
	}
	together := t.keptTogether()
	groups, err := t.data.inputs.groups(together)
	if err != nil {
		return nil, fmt.Errorf("nn.Holdout: %w", err)
	}
	order := slices.Clone(t.data.rows[:len(groups)])
	t.shuffle(order, -1)
	held := *t.data
	held.rows, t.data.rows = nil, nil
	for _, group := range order {
		if rows := groups[group]; len(rows) <= 2*(wanted-len(held.rows)) {
			held.rows = append(held.rows, rows...)
		} else {
			t.data.rows = append(t.data.rows, rows...)
		}
	}
	if len(held.rows) == 0 || len(t.data.rows) == 0 {
		return nil, fmt.Errorf(`the images form only %d groups by %q, too few to hold out %v of them; name what must stay together, as in nn.Holdout(%[3]v, "image")`,
			len(groups), together, share)
	}
	return &held, nil
}

func (t *Trainer) keptTogether() []string {
	s, set := t.settings, t.data.inputs.set
	if len(s.together) > 0 || set == nil {
		return s.together
	}
	for _, name := range []string{"scene", "image"} {
		if set.Factors.Has(name) && s.labels != name && s.targets != name {
			return []string{name}
		}
	}
	return nil
}

// groups lists the examples that agree in some factors. One that lacks a value is a group of its own.
func (s *source) groups(factors []string) ([][]int, error) {
	var levels [][]int
	for _, name := range factors {
		column, err := s.factor(name)
		if err != nil {
			return nil, err
		}
		_, index := column.Levels()
		levels = append(levels, index)
	}
	var groups [][]int
	numbers, values := map[string]int{}, make([]int, len(levels))
	for row := range s.count {
		for i, index := range levels {
			values[i] = index[row]
		}
		key := fmt.Sprint(values)
		number, known := numbers[key]
		if !known || len(values) == 0 || slices.Contains(values, -1) {
			number, numbers[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[number] = append(groups[number], row)
	}
	return groups, nil
}
