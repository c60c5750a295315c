package decode

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/internal/lists"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// featureNames chooses a table's columns of numbers, without those that describe its rows. The target may be nil.
func featureNames(t *table.Table, s *settings, target *table.Column) (names []string, err error) {
	others := []string{"simulated"}
	for _, key := range append(slices.Clone(s.groups), s.by, target) {
		if name, ok := key.(string); ok {
			others = append(others, name)
		} else if column, ok := key.(*table.Column); ok && column != nil {
			others = append(others, column.Name())
		}
	}
	shared, err := describingColumns(t, s.labelsOf(target), others)
	if err != nil {
		return nil, err
	}
	others = append(others, shared...)
	for _, c := range t.Columns() {
		if c.Kind() != table.Text && !slices.Contains(others, c.Name()) {
			names = append(names, c.Name())
		}
	}
	if names == nil {
		return nil, errors.New("the table has no columns of numbers to serve as features")
	}
	return names, nil
}

// describingColumns returns the columns of t that the labels' table, which may be nil, has too, unless it has all
// the numbers. Such a column is known not to be a feature, or is an image set's factor or an id, or else is in doubt.
func describingColumns(t, labels *table.Table, known []string) (shared []string, err error) {
	separate := false
	for _, c := range t.Columns() {
		if labels != nil && labels.Has(c.Name()) {
			shared = append(shared, c.Name())
		} else if c.Kind() != table.Text && !slices.Contains(known, c.Name()) {
			separate = true
		}
	}
	if !separate {
		shared = nil
	}
	ofImages := func(name string) bool {
		return strings.EqualFold(name, imageColumn) || strings.EqualFold(name, sceneColumn)
	}
	if all := t.Names(); slices.ContainsFunc(all, ofImages) {
		if !slices.Equal(all[:len(shared)], shared) || slices.ContainsFunc(all[len(shared):], ofImages) {
			return nil, errors.New("the table has the factors of images among its columns; name the features with decode.Columns")
		}
		return shared, nil
	}
	for _, name := range shared {
		if c := t.Col(name); c.Kind() != table.Text && !slices.Contains(known, name) && (!whole(c.SharedFloats()) || equalPairs(c.SharedFloats()) > 0) {
			return nil, fmt.Errorf("the labels' table has %q too, so it may not be a feature; name the features with decode.Columns", name)
		}
	}
	return shared, nil
}

func whole(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v != math.Floor(v) })
}

// refuseGiveaways looks among features that nobody named for one that sorts the labels without a fault, as a
// code for them does, or what they were derived from, or the number of a row where they come in order.
// A measured fraction may well divide classes, so one that the labels' table lacks is let through.
func (t *task) refuseGiveaways(data *table.Table) error {
	labels, most := t.values, len(t.labelled)
	if t.classOf != nil {
		labels, most = make([]float64, len(t.classOf)), len(t.blank.Classes)
		for i, class := range t.classOf {
			labels[i] = float64(class)
		}
	}
	var sample []int
	for k := 0; k < len(t.labelled); k += 1 + len(t.labelled)/64 {
		sample = append(sample, t.labelled[k])
	}
	for _, name := range t.features.names {
		values := data.Col(name).SharedFloats()
		if t.features.order != nil {
			values = lists.Pick(values, t.features.order)
		}
		runs := t.runs(values, labels, sample)
		if runs == nil || len(runs) > most {
			continue
		}
		// Few rows may be sorted by chance, by one feature or another.
		if runs = t.runs(values, labels, t.labelled); runs == nil || len(runs) > most || t.chanceOf(runs)*float64(t.features.columns) > 1e-3 {
			continue
		}
		source := t.target.Source()
		if t.classOf == nil || source != nil && source.Has(name) || whole(values) {
			return fmt.Errorf("the column %q alone gives %q away; drop it if it is a code, an id or the labels' source, or else name the features with decode.Columns", name, t.target.Name())
		}
	}
	return nil
}

// runs sorts the rows by the values, and returns the lengths of the runs of one label. It is nil if one value has
// two labels, or if a quantity both rises and falls.
func (t *task) runs(values, labels []float64, rows []int) []int {
	rows = slices.Clone(rows)
	slices.SortFunc(rows, func(i, j int) int { return cmp.Compare(values[i], values[j]) })
	lengths, rises := []int{1}, 0
	for k, i := range rows[1:] {
		switch before := rows[k]; {
		case labels[i] == labels[before]:
			lengths[len(lengths)-1]++
		case !(values[i] > values[before]):
			return nil
		default:
			if lengths = append(lengths, 1); labels[i] > labels[before] {
				rises++
			}
		}
	}
	if t.classOf == nil && rises > 0 && rises < len(lengths)-1 {
		return nil
	}
	return lengths
}

// chanceOf is the share of all orders of the rows that have such runs.
func (t *task) chanceOf(runs []int) float64 {
	logOrders := func(n int) float64 { value, _ := math.Lgamma(float64(n + 1)); return value }
	sum := math.Ln2
	if t.classOf != nil {
		sum = logOrders(len(runs))
	}
	for _, length := range runs {
		sum += logOrders(length)
	}
	return math.Exp(sum - logOrders(len(t.labelled)))
}
